"""What every encoder provides."""

from abc import ABC, abstractmethod

import numpy as np

from bagstudio.core.arrays import Array


class Encoder(ABC):
    """Pictures are float32 (height, width, 3), 0 for black and 1 for white, in whole patches.

    Making an encoder is cheap: weights are fetched by ``prepare`` or at the first picture.
    """

    name: str
    #: Names everything that the features depend on, for the cache.
    identity: str
    width: int
    #: The side, in pixels, to which a tile is scaled.
    patch: int
    #: The longest side of a window, and how far windows overlap, in tiles.
    window = 40
    overlap = 8
    #: Whether a tile that is partly mirrored at the image's edge looks odd to the encoder.
    sensitive_to_padding = False
    #: Rough speed on one core, for estimates.
    tiles_per_second: float

    def prepare(self) -> None:
        """Fetch and load what the encoder needs."""
        return

    @abstractmethod
    def tiles(self, picture: Array) -> Array:
        """(rows, columns, width): the features of each tile."""

    @property
    def whole_width(self) -> int:
        return 2 * self.width

    def whole(self, picture: Array) -> Array:
        """One vector for the whole picture."""
        tiles = self.tiles(picture)
        return np.concatenate([tiles.mean(axis=(0, 1)), tiles.std(axis=(0, 1))])

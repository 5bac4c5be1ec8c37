"""The grid of tiles on an image. It covers every pixel, so the last tiles may be narrower."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.media.images.io.resample import Region, Size
from bagstudio.media.images.options import ImageOptions


@dataclass(frozen=True)
class TileGrid:
    width: int
    height: int
    side: int

    @classmethod
    def of(cls, ref: Source, recipe: ImageOptions) -> "TileGrid":
        """Tiles that span as many microns on every slide; one tile for ``whole``."""
        if not isinstance(recipe.tile, int):
            return cls(ref.width, ref.height, max(ref.width, ref.height))
        scale = 1.0
        if recipe.microns_per_pixel and ref.microns_per_pixel:
            scale = recipe.microns_per_pixel / ref.microns_per_pixel
        return cls(ref.width, ref.height, max(round(recipe.tile * scale), 1))

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return -(-self.height // self.side), -(-self.width // self.side)

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1]

    def boxes(self, cells: Array | None = None) -> Array:
        """x, y, width and height of the tiles, which are counted along the rows."""
        row, column = np.divmod(np.arange(len(self)) if cells is None else cells, self.shape[1])
        corner = np.column_stack([column, row]) * self.side
        size = np.minimum(self.side, (self.width, self.height) - corner)
        return np.hstack([corner, size], dtype=np.int32)

    def part(self, rows: slice, columns: slice, patch: int) -> tuple[Region, Size]:
        """The pixels under some tiles, and their size once a tile is ``patch`` pixels wide."""
        x, y = columns.start * self.side, rows.start * self.side
        width = min(columns.stop * self.side, self.width) - x
        height = min(rows.stop * self.side, self.height) - y
        scale = patch / self.side
        return (x, y, width, height), (max(round(width * scale), 1), max(round(height * scale), 1))

"""A raster much finer than the tiles, on which outlines are drawn."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.media.images.findings.pieces import Cells
from bagstudio.media.images.findings.scene import MAX_SIDE, Scene
from bagstudio.media.images.io.pixels import as_rgb
from bagstudio.media.images.search_region import SearchedPicture

_MOST_CELLS_A_SIDE = 32
Part = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class TileCanvas:
    """Each tile of a scene in ``fineness`` × ``fineness`` cells, which on most photos are pixels.

    A part of it is given as rows and columns of tiles.
    """

    scene: Scene

    @cached_property
    def fineness(self) -> int:
        assert self.scene.layout.tile is not None
        affordable = MAX_SIDE / math.sqrt(self.scene.exact.index.size)
        return max(int(min(*self.scene.layout.tile, _MOST_CELLS_A_SIDE, affordable)), 1)

    @cached_property
    def cells(self) -> Cells:
        tiles, lines = self.scene.exact.cells, []
        assert self.scene.layout.tile is not None
        for edges, side in zip((tiles.xs, tiles.ys), self.scene.layout.tile, strict=True):
            steps = np.arange((len(edges) - 1) * self.fineness)
            starts = np.rint(edges[0] + steps * side / self.fineness).astype(np.int32)
            lines.append(np.append(starts[starts < edges[-1]], edges[-1]))
        return Cells(*lines)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cells.ys) - 1, len(self.cells.xs) - 1

    def around(self, part: Part, margin: int) -> Part:
        """A part with ``margin`` more tiles on each side."""
        rows, columns = (
            slice(max(span.start - margin, 0), min(span.stop + margin, count))
            for span, count in zip(part, self.scene.exact.index.shape, strict=True)
        )
        return rows, columns

    def fine(self, part: Part) -> Part:
        """The rows and columns of a part's cells."""
        rows, columns = (
            slice(span.start * self.fineness, min(span.stop * self.fineness, count))
            for span, count in zip(part, self.shape, strict=True)
        )
        return rows, columns

    def blocks(self, values: Array, part: Part) -> Array:
        """The values of a part's tiles, repeated for each of their cells."""
        width, height = self._size(part)
        return values.repeat(self.fineness, axis=0).repeat(self.fineness, axis=1)[:height, :width]

    def smooth(self, values: Array, part: Part) -> Array:
        """The values of a part's tiles, interpolated to its cells."""
        width, height = size = self._size(part)
        box = 0, 0, width / self.fineness, height / self.fineness
        tiles = Image.fromarray(values.astype(np.float32))
        return np.asarray(tiles.resize(size, Image.Resampling.BICUBIC, box))

    def pixels(self, part: Part) -> Array:
        """uint8 RGB for each cell of a part."""
        return as_rgb(self._picture.read(self.cells[self.fine(part)].box, self._size(part)))

    def _size(self, part: Part) -> tuple[int, int]:
        rows, columns = self.fine(part)
        return columns.stop - columns.start, rows.stop - rows.start

    @cached_property
    def _picture(self) -> SearchedPicture:
        return SearchedPicture(self.scene.ref, self.scene.options)

"""A raster much finer than the tiles, on which outlines are drawn."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.media.images.findings.pieces import Cells
from bagstudio.media.images.findings.pixel_evidence import evidence
from bagstudio.media.images.findings.scene import MAX_SIDE, Scene
from bagstudio.media.images.io.pixels import as_rgb
from bagstudio.media.images.search_region import SearchedPicture

_MOST_CELLS_A_SIDE = 32
# The pixels of a large spot are judged on a reduced copy: of about this many pixels, unless a tile
# would be left fewer a side than the second, and never longer than the third.
_JUDGED_PIXELS, _FEWEST_A_TILE, _LONGEST_SIDE = 1 << 15, 8, 640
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

    def evidence(self, heights: Array, part: Part) -> Array:
        """``pixel_evidence.evidence`` for each cell of a part, given a spot's heights on them."""
        scale = max(math.sqrt(_JUDGED_PIXELS / heights.size), _FEWEST_A_TILE / self.fineness)
        scale = min(scale, _LONGEST_SIDE / max(heights.shape), 1)
        height, width = shape = tuple(math.ceil(side * scale) for side in heights.shape)
        pixels = as_rgb(self._picture.read(self.cells[self.fine(part)].box, (width, height)))
        found = evidence(pixels, _stretched(heights, shape), self.fineness * scale)
        return _stretched(found, heights.shape)

    def _size(self, part: Part) -> tuple[int, int]:
        rows, columns = self.fine(part)
        return columns.stop - columns.start, rows.stop - rows.start

    @cached_property
    def _picture(self) -> SearchedPicture:
        return SearchedPicture(self.scene.ref, self.scene.options)


def _stretched(plane: Array, shape: tuple[int, ...]) -> Array:
    """A float32 plane, interpolated to another shape."""
    if plane.shape == shape:
        return plane
    return np.asarray(
        Image.fromarray(plane).resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    )

"""One bag's instances on one image, as the rasters that a search works on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset, Source
from bagstudio.media.images.findings.pieces import Cells
from bagstudio.media.images.io.arrays import ArrayImage
from bagstudio.media.images.options import ImageOptions, image_options
from bagstudio.media.images.overlay.geometry import Layout, Window
from bagstudio.media.images.search_region import searched

#: Up to this many pixels a side, an image is rastered at its full size.
MAX_SIDE = 4096
# Superpixels are told to be neighbours on a raster where each is about this many cells wide.
_CELLS_A_REGION = 4


@dataclass(frozen=True, eq=False)
class InstanceRaster:
    """The instance in each cell, as a position in the layout's rows, or -1."""

    index: Array
    cells: Cells

    def under(self, cells: Cells) -> Array:
        """The instance under the centre of each cell of another raster."""
        picks = [
            (np.searchsorted(own, (other[:-1] + other[1:]) / 2, "right") - 1).clip(0, len(own) - 2)
            for own, other in ((self.cells.ys, cells.ys), (self.cells.xs, cells.xs))
        ]
        return np.asarray(self.index[picks[0]][:, picks[1]])


@dataclass(frozen=True, eq=False)
class Scene:
    """One bag's instances on one image, laid out for the search for findings.

    Where instances share a cell of a raster, the one with the highest ``priority`` has it.
    """

    dataset: Dataset
    image: int
    layout: Layout
    priority: Array

    @classmethod
    def each(cls, dataset: Dataset, bag: int, priority: Array) -> Iterator["Scene"]:
        """The scenes of a bag, given a priority for each instance of the dataset."""
        assert dataset.bags.frames is not None
        own = dataset.bags.rows(bag)
        order = own.start + np.argsort(dataset.bags.frames[own], kind="stable")
        images, starts = np.unique(dataset.bags.frames[order], return_index=True)
        for image, rows in zip(images.tolist(), np.split(order, starts[1:]), strict=True):
            yield cls(dataset, image, Layout.of(dataset, image, rows), priority[rows])

    @property
    def ref(self) -> Source:
        return self.layout.ref

    @property
    def options(self) -> ImageOptions:
        return image_options(self.dataset.recipe)

    @property
    def is_photo(self) -> bool:
        """Whether all its pixels can be read at once."""
        if isinstance(self.ref, ArrayImage):
            return True
        return self.ref.path is not None and not self.ref.slide and self.ref.path.is_file()

    @property
    def holds_objects(self) -> bool:
        """Whether each instance is a thing by itself, which joins no neighbour."""
        return self.layout.separate or self.options.instances == "objects"

    @cached_property
    def exact(self) -> InstanceRaster:
        """The instances in their own shapes: a cell for each tile, or else for each pixel."""
        tile, size = self.layout.tile, np.array([self.ref.width, self.ref.height])
        if tile is None:
            return self._raster(Window.of(self.ref, None, MAX_SIDE))
        # Tiles from a table need not start at the image's corner.
        start = self.layout.boxes[:, :2].min(axis=0) % tile
        counts = np.ceil((size - start) / tile).astype(int)
        (x, y), (width, height) = start, counts * tile
        return self._raster(Window(x, y, width, height, (counts[1], counts[0])))

    @cached_property
    def coarse(self) -> InstanceRaster:
        """A raster that is only fine enough to tell which instances touch."""
        if self.layout.tile is not None:
            return self.exact
        width = math.sqrt(np.median(self.layout.boxes[:, 2:].prod(axis=1)))
        side = max(self.ref.width, self.ref.height) * _CELLS_A_REGION / width
        return self._raster(Window.of(self.ref, None, min(math.ceil(side), MAX_SIDE)))

    def searched_part(self, mask: Array, cells: Cells) -> tuple[Array, Cells]:
        """The part of a mask in the search region; to the pixel, unless it is huge."""
        x, y, width, height = box = cells.box
        exact = width * height <= MAX_SIDE**2
        inside = searched(self.ref, self.options, box, None if exact else mask.shape[::-1])
        if inside is None:
            return mask, cells
        if exact:
            mask = mask.repeat(np.diff(cells.ys), axis=0).repeat(np.diff(cells.xs), axis=1)
            cells = Cells.of(Window(x, y, width, height, (height, width)))
        return mask & inside, cells

    def area(self) -> int:
        """The pixels that are searched."""
        mask, cells = self.searched_part(self.exact.index >= 0, self.exact.cells)
        return cells.area(mask)

    def _raster(self, window: Window) -> InstanceRaster:
        cells = Cells.of(window)
        cells = Cells(cells.xs.clip(max=self.ref.width), cells.ys.clip(max=self.ref.height))
        return InstanceRaster(self.layout.index(window, self.priority), cells)

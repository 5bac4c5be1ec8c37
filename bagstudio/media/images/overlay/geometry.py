"""Which instance lies under each pixel of a raster."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset, Source
from bagstudio.media.images.instances.regions import region_map
from bagstudio.media.images.io.resample import Region

_PIXELS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Window:
    """A rectangle of an image, and the size of the raster that shows it."""

    x: float
    y: float
    width: float
    height: float
    shape: tuple[int, int]

    @classmethod
    def of(cls, ref: Source, region: Region | None = None, max_side: int | None = None) -> "Window":
        """The region, or the whole image, reduced to at most ``max_side`` pixels a side."""
        x, y, width, height = region or (0, 0, ref.width, ref.height)
        scale = min(1.0, max_side / max(width, height)) if max_side else 1.0
        shape = max(1, round(height * scale)), max(1, round(width * scale))
        return cls(x, y, width, height, shape)

    @property
    def scale(self) -> Array:
        """Raster pixels per image pixel, across and down."""
        return np.array([self.shape[1] / self.width, self.shape[0] / self.height])

    def sample(self, raster: Array, source: "Window") -> Array:
        """The nearest pixels of a raster that shows ``source``, repeating its border beyond it."""
        picks = []
        for axis, start in enumerate([self.x - source.x, self.y - source.y]):
            centres = start + (np.arange(self.shape[1 - axis]) + 0.5) / self.scale[axis]
            nearest = (centres * source.scale[axis]).astype(np.intp)
            picks.append(np.clip(nearest, 0, source.shape[1 - axis] - 1))
        return np.asarray(raster.take(picks[1], axis=0).take(picks[0], axis=1))


@dataclass(frozen=True, eq=False)
class Layout:
    """The instances on one image.

    Parameters
    ----------
    rows : their positions in the dataset, ascending.
    boxes : where each is drawn. A point is given a dot large enough to see.
    regions : for superpixels and objects, each pixel's row of the dataset, or -1.
    dots : whether the instances are points.
    """

    ref: Source
    rows: Array
    boxes: Array
    regions: Array | None = None
    dots: bool = False

    @classmethod
    def of(cls, dataset: Dataset, image: int, rows: Array | None = None) -> "Layout":
        """The instances on an image, or only those of these ascending ``rows``."""
        ref, bags = dataset.sources[image], dataset.bags
        if bags.frames is None or bags.boxes is None:
            return cls(ref, np.zeros(0, np.intp), np.zeros((0, 4)))
        rows = np.flatnonzero(bags.frames == image) if rows is None else rows
        boxes = bags.boxes[rows].astype(float)
        if len(rows) and boxes[:, 2:].max() <= 1:
            spacing = np.sqrt(ref.width * ref.height / len(rows))
            side = min(spacing / 2, max(ref.width, ref.height) / 40)
            boxes[:, :2] += (boxes[:, 2:] - side) / 2
            boxes[:, 2:] = side
            return cls(ref, rows, boxes, dots=True)
        return cls(ref, rows, boxes, region_map(dataset, image))

    @cached_property
    def tile(self) -> Array | None:
        """The width and height of a tile, if the instances are tiles: those short of that size end
        at the image's edge."""
        if self.dots or self.regions is not None or len(self.rows) < 2:
            return None
        corners, sizes = self.boxes[:, :2], self.boxes[:, 2:]
        full = sizes.max(axis=0)
        regular = (sizes == full) | (corners + sizes >= (self.ref.width, self.ref.height))
        if not regular.all() or full.min() <= 0:
            return None
        # Equal boxes that lie apart, such as the characters on a card, are objects and not tiles.
        steps = [np.diff(np.unique(corners[:, axis])) for axis in range(2)]
        touching = any((step <= side).any() for step, side in zip(steps, full, strict=True))
        return np.asarray(full) if touching else None

    @property
    def separate(self) -> bool:
        """Whether the instances are points or boxes, with no outline of their own on the image."""
        return self.tile is None and self.regions is None

    def only(self, kept: Array) -> "Layout":
        return replace(self, rows=self.rows[kept], boxes=self.boxes[kept])

    def index(self, window: Window, priority: Array | None = None) -> Array:
        """Each pixel's instance, as a position in ``rows``, or -1.

        Where instances are smaller than a pixel, the one with the highest ``priority`` gets it, so
        that one hot tile still shows on the overview of a slide.
        """
        if self.regions is not None:
            whole = Window(0, 0, self.ref.width, self.ref.height, self.regions.shape[:2])
            rows = window.sample(self.regions, whole)
            places = np.searchsorted(self.rows, rows).astype(np.int32)
            return np.where(np.append(self.rows, -2)[places] == rows, places, -1)
        size = np.array(window.shape[::-1])
        corner = (self.boxes[:, :2] - (window.x, window.y)) * window.scale
        extent = self.boxes[:, 2:] * window.scale
        seen = np.flatnonzero(((corner < size) & (corner + extent > 0)).all(axis=1))
        corner, extent = corner[seen], extent[seen]
        low = np.clip(np.ceil(corner - 0.5), 0, size - 1).astype(np.intp)
        sides = np.clip(np.ceil(corner + extent - 0.5), low + 1, size).astype(np.intp) - low
        out = np.full(window.shape, -1, np.int32)
        # Large boxes go first, so that a box inside another stays visible.
        kinds = sides[:, 0] * (size[1] + 1) + sides[:, 1]
        ranks = np.zeros(len(seen)) if priority is None else priority[seen]
        order = np.lexsort((ranks, -kinds))
        for run in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
            if len(run):
                _stamp(out, low[run], sides[run[0]], seen[run], self.dots)
        return out

    def at(self, x: float, y: float) -> int | None:
        """The dataset's row of the instance at a point of the image."""
        if self.regions is not None:
            if not (0 <= x < self.ref.width and 0 <= y < self.ref.height):
                return None
            found = int(self.index(Window(x - 0.5, y - 0.5, 1, 1, (1, 1)))[0, 0])
            return None if found < 0 else int(self.rows[found])
        offset = (x, y) - self.boxes[:, :2]
        holding = np.flatnonzero(((offset >= 0) & (offset < self.boxes[:, 2:])).all(axis=1))
        if not len(holding):
            return None
        off_centre = np.abs(offset[holding] - self.boxes[holding, 2:] / 2).sum(axis=1)
        return int(self.rows[holding[off_centre.argmin()]])


def _stamp(out: Array, corners: Array, size: Array, numbers: Array, round_off: bool) -> None:
    """Write each number into its box; the boxes are of one size."""
    width, height = size.tolist()
    if width * height > 200 and not round_off:
        for (x, y), number in zip(corners.tolist(), numbers.tolist(), strict=True):
            out[y : y + height, x : x + width] = number
        return
    down, across = np.mgrid[:height, :width]
    offsets = down * out.shape[1] + across
    if round_off:
        offsets = offsets[np.hypot((across + 0.5) / width - 0.5, (down + 0.5) / height - 0.5) < 0.5]
    starts = corners[:, 1] * out.shape[1] + corners[:, 0]
    step = max(1, _PIXELS_AT_ONCE // offsets.size)
    for first in range(0, len(starts), step):
        part = slice(first, first + step)
        out.reshape(-1)[starts[part, None] + offsets.ravel()] = numbers[part, None]

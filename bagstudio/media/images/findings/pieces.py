"""Outlines as rectangles, to and from rasters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.findings import Finding
from bagstudio.media.images.overlay.geometry import Window

# Half a step of 2° shortens a length by less than 0.02%.
_ANGLES = np.radians(np.arange(0, 180, 2))
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True, eq=False)
class Cells:
    """A raster on an image: the pixel at which each column and row starts, and the last ends."""

    xs: Array
    ys: Array

    @classmethod
    def of(cls, window: Window) -> "Cells":
        xs = np.linspace(window.x, window.x + window.width, window.shape[1] + 1)
        ys = np.linspace(window.y, window.y + window.height, window.shape[0] + 1)
        return cls(np.rint(xs).astype(np.int32), np.rint(ys).astype(np.int32))

    def __getitem__(self, part: tuple[slice, ...]) -> "Cells":
        rows, columns = part
        return Cells(self.xs[columns.start : columns.stop + 1], self.ys[rows.start : rows.stop + 1])

    @property
    def box(self) -> tuple[int, int, int, int]:
        x, y = int(self.xs[0]), int(self.ys[0])
        return x, y, int(self.xs[-1]) - x, int(self.ys[-1]) - y

    def pieces(self, mask: Array) -> Array:
        """The marked cells as rectangles x, y, width, height: one for each run along a row."""
        rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
        x, y = self.xs[columns[::2]], self.ys[rows[::2]]
        return np.column_stack([x, y, self.xs[columns[1::2]] - x, self.ys[rows[::2] + 1] - y])

    def area(self, mask: Array) -> int:
        """The pixels in the marked cells."""
        return int(np.diff(self.ys) @ (mask @ np.diff(self.xs).astype(np.int64)))


class Patch(NamedTuple):
    """A finding in the making: its cells, its class, and the highest value of its instances."""

    mask: Array
    cells: Cells
    code: int
    peak: float


def patches(regions: Array, cells: Cells) -> Iterator[tuple[int, Array, Cells]]:
    """The number of each region of a raster, in which 0 is none, and its mask within its box."""
    from scipy.ndimage import find_objects

    for number, part in enumerate(find_objects(regions), 1):
        if part is not None:
            yield number, regions[part] == number, cells[part]


def greatest_length(pieces: Array) -> float:
    """The distance between the two farthest corners: the greatest Feret diameter."""
    centres = (pieces[:, :2] + pieces[:, 2:] / 2) @ _DIRECTIONS
    reach = pieces[:, 2:] / 2 @ np.abs(_DIRECTIONS)
    return float(((centres + reach).max(axis=0) - (centres - reach).min(axis=0)).max())


def finding_raster(findings: Sequence[Finding], window: Window) -> Array:
    """Each pixel's finding, as a position in ``findings``, or -1.

    At full size the raster is exact. On a reduced one, a finding takes every pixel that it
    touches, so that a small one still shows.
    """
    out = np.full(window.shape, -1, np.int32)
    size = window.shape[::-1]
    for number, finding in reversed(list(enumerate(findings))):
        corners = finding.pieces[:, :2] - (window.x, window.y)
        low = np.clip(np.floor(corners * window.scale), 0, size).astype(int)
        high = np.clip(np.ceil((corners + finding.pieces[:, 2:]) * window.scale), 0, size)
        seen = np.hstack([low, high.astype(int)])[(high > low).all(axis=1)]
        for left, top, right, bottom in seen.tolist():
            out[top:bottom, left:right] = number
    return out


def class_raster(findings: Sequence[Finding], window: Window) -> Array:
    """Each pixel's class, or -1 where there is no finding."""
    codes = np.array([*(finding.code for finding in findings), -1], np.int16)
    return np.asarray(codes[finding_raster(findings, window)])


def cell_mask(finding: Finding) -> tuple[Array, Cells]:
    """A finding as the smallest raster that holds it exactly, however large it is in pixels."""
    low = finding.pieces[:, :2]
    high = low + finding.pieces[:, 2:]
    xs, ys = (np.union1d(low[:, axis], high[:, axis]) for axis in range(2))
    mask = np.zeros((len(ys) - 1, len(xs) - 1), bool)
    columns = np.searchsorted(xs, [low[:, 0], high[:, 0]]).tolist()
    rows = np.searchsorted(ys, [low[:, 1], high[:, 1]]).tolist()
    for left, right, top, bottom in zip(*columns, *rows, strict=True):
        mask[top:bottom, left:right] = True
    return mask, Cells(xs, ys)

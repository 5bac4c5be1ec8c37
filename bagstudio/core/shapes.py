"""Marks on an image, in its pixels, so that they outlive a change of tile size or encoder."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from bagstudio.core.arrays import Array


@dataclass(frozen=True)
class Shape:
    """A closed polygon, or a brush stroke of some ``radius``. Without a ``label`` it erases."""

    kind: Literal["polygon", "stroke"]
    points: tuple[tuple[float, float], ...]
    label: str | None = None
    radius: float = 0.0

    def contains(self, xy: Array) -> Array:
        """Whether each (x, y) lies in the shape."""
        points = np.array(self.points, float)
        low, high = points.min(axis=0) - self.radius, points.max(axis=0) + self.radius
        near = ((xy >= low) & (xy <= high)).all(axis=1)
        if self.kind == "polygon":
            near[near] = _in_polygon(xy[near], points)
        else:
            near[near] = _near_line(xy[near], points, self.radius)
        return np.asarray(near)

    def covers(self, boxes: Array) -> Array:
        """Whether each box is marked: its centre is in the shape, or the brush passed through it.

        A polygon too small to hold any centre marks the box that it lies in, and one that is too
        thin marks those that it runs through.
        """
        corner, size = boxes[:, :2], boxes[:, 2:]
        covered = self.contains(corner + size / 2)
        points = np.array(self.points, float)
        if self.kind == "polygon":
            points = points[:0] if covered.any() or not len(size) else _spots(points, size.max())
        if len(points):
            close = (corner <= points.max(axis=0)) & (corner + size > points.min(axis=0))
            rows = np.flatnonzero(close.all(axis=1))
            low, high = corner[rows], corner[rows] + size[rows]
            for point in points:
                covered[rows] |= ((low <= point) & (point < high)).all(axis=1)
        return covered


def _spots(points: Array, side: float) -> Array:
    """The middle of a polygon that is no longer than ``side``, else points along its rim."""
    if np.ptp(points, axis=0).max() <= side:
        return np.asarray(points.mean(axis=0, keepdims=True))
    ring = np.vstack([points, points[:1]])
    along = np.concatenate([[0], np.hypot(*np.diff(ring, axis=0).T).cumsum()])
    steps = np.linspace(0, along[-1], int(min(4 * along[-1] / side, 2000)) + 2)
    return np.column_stack([np.interp(steps, along, axis) for axis in ring.T])


def polygon_pixels(points: Array, shape: tuple[int, ...]) -> Array:
    """The pixels whose centres lie in a polygon: an odd number of edges cross their row before."""
    (x0, y0), (x1, y1) = points.T, np.roll(points, -1, axis=0).T
    first, last = np.clip(np.ceil(np.sort([y0, y1], axis=0) - 0.5), 0, shape[0]).astype(int)
    counts = last - first
    edge = np.repeat(np.arange(len(points)), counts)
    rows = np.arange(len(edge)) + (first - counts.cumsum() + counts)[edge]
    x = x0[edge] + (rows + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    crossings = np.zeros((shape[0], shape[1] + 1), np.uint8)
    np.bitwise_xor.at(crossings, (rows, np.clip(np.ceil(x - 0.5), 0, shape[1]).astype(int)), 1)
    return np.asarray(np.bitwise_xor.accumulate(crossings, axis=1)[:, :-1] > 0)


def _in_polygon(xy: Array, points: Array) -> Array:
    x, y = xy.T
    inside = np.zeros(len(xy), bool)
    for (x0, y0), (x1, y1) in pairwise([*points, points[0]]):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside


def _near_line(xy: Array, points: Array, radius: float) -> Array:
    near = np.zeros(len(xy), bool)
    for start, end in pairwise([points[0], *points]):
        step = end - start
        along = np.clip((xy - start) @ step / max(step @ step, 1e-12), 0, 1)
        near |= ((xy - start - along[:, None] * step) ** 2).sum(axis=1) <= radius**2
    return near

"""Which instances are neighbours: by links, by their boxes, by a sequence, or by their bag."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.sampling import sort_keys

_NEAREST_BOXES = 8
# A diagonal step on a grid is 1.41 steps, and the next tile but one is 2.
_REACH = 1.5
_MATES_EACH_WAY = 4
_QUERY_ROWS = 30_000
_SEQUENCE = "in the sequence"


@dataclass(frozen=True, eq=False)
class NeighbourGraph:
    """Weighted pairs among ``count`` instances, each pair once. The weights average 1.

    ``source`` says where the pairs come from, in words that follow "neighbours".
    """

    count: int
    pairs: Array
    weights: Array
    source: str

    @cached_property
    def matrix(self) -> Any:
        """The sparse, symmetric (instances, instances) matrix of weights."""
        from scipy.sparse import csr_array

        ends = self.pairs.T.ravel(), self.pairs[:, ::-1].T.ravel()
        return csr_array((np.tile(self.weights, 2), ends), shape=(self.count, self.count))

    @cached_property
    def degrees(self) -> Array:
        """The total weight of each instance's pairs."""
        return np.bincount(self.pairs.ravel(), np.repeat(self.weights, 2), self.count)

    def mean(self, values: Array) -> Array:
        """The weighted mean of the neighbours' rows; zeros for an instance without any."""
        checkpoint()
        total = self.matrix @ values
        total /= np.where(self.degrees > 0, self.degrees, 1).astype(total.dtype)[:, None]
        return np.asarray(total)

    def mixed(self, values: Array, part: float) -> Array:
        """Each row moved that ``part`` of the way to its neighbours' mean, if it has any."""
        moved = self.mean(values)
        moved -= values
        moved *= (part * (self.degrees > 0)).astype(moved.dtype)[:, None]
        moved += values
        return moved

    def lead(self, values: Array) -> Array:
        """In a sequence, the row before minus the row after; elsewhere, zeros."""
        difference = np.zeros_like(values)
        if self.source == _SEQUENCE:
            before, after = self.pairs.T
            difference[after] = values[before]
            difference[before] -= values[after]
        return difference


def neighbour_graph(bags: Bags) -> NeighbourGraph:
    """From the first that the bags have: links, boxes, an order. Without any of them, the
    instances of a bag are each other's neighbours; in a large bag, a few for each."""
    if bags.links is not None:
        return _graph(bags, bags.links, "along the links", bags.link_weights)
    if (
        bags.boxes is not None
        and not bags.in_sequence
        and len(pairs := _adjacent(bags, bags.boxes))
    ):
        return _graph(bags, pairs, "in the image")
    if bags.ordered:
        return _graph(bags, _following(bags, 1), _SEQUENCE)
    order = np.lexsort((sort_keys(bags), bags.bag_of))
    mates = [_following(bags, step) for step in range(1, _MATES_EACH_WAY + 1)]
    return _graph(bags, order[np.concatenate(mates)], "in the same bag")


def _graph(bags: Bags, pairs: Array, source: str, weights: Array | None = None) -> NeighbourGraph:
    """Drop loops, weightless pairs and repeats, whichever way round they are given."""
    pairs = np.asarray(pairs, np.int64).reshape(-1, 2)
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    weights = np.ones(len(low)) if weights is None else weights
    kept = np.flatnonzero((low < high) & (weights > 0))
    kept = kept[np.unique(low[kept] * bags.n_instances + high[kept], return_index=True)[1]]
    weights = weights[kept] / (weights[kept].mean() if len(kept) else 1)
    pairs = np.column_stack([low[kept], high[kept]])
    return NeighbourGraph(bags.n_instances, pairs, weights.astype(np.float32), source)


def _following(bags: Bags, step: int) -> Array:
    first = np.flatnonzero(bags.bag_of[step:] == bags.bag_of[:-step])
    return np.column_stack([first, first + step])


def _adjacent(bags: Bags, boxes: Array) -> Array:
    """Each box with those around it. Scattered objects reach as far as their nearest needs."""
    from scipy.spatial import KDTree

    boxes = boxes.astype(np.float64)
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    frames = bags.bag_of if bags.frames is None else bags.frames
    apart = 4 * (np.ptp(centres) + 1)
    points = np.column_stack([centres, frames * apart])
    tree, pairs = KDTree(points, balanced_tree=False), []
    for start in range(0, len(points), _QUERY_ROWS):
        checkpoint()
        rows = slice(start, start + _QUERY_ROWS)
        gaps, found = tree.query(points[rows], _NEAREST_BOXES + 1, distance_upper_bound=apart / 2)
        reach = _REACH * np.maximum(gaps[:, 1], boxes[rows, 2:].max(axis=1))
        first, rank = np.nonzero(np.isfinite(gaps) & (gaps <= reach[:, None]))
        pairs.append(np.column_stack([first + start, found[first, rank]]))
    joined = np.concatenate(pairs)
    return np.asarray(joined[joined[:, 0] != joined[:, 1]])

"""Distances between bags (Cheplygina, Tax and Loog 2015), and the pooling that they rest on."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from math import lcm
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.bags import Bags
from bagstudio.core.errors import TooLargeError
from bagstudio.core.progress import checkpoint
from bagstudio.learn.kernels.distances import (
    BLOCK_VALUES,
    DistanceTable,
    distance_blocks,
    nearest,
    squared_distances,
)
from bagstudio.learn.kernels.landmarks import prototypes
from bagstudio.learn.params import param
from bagstudio.learn.sampling import fair_cap
from bagstudio.learn.stored import require, shaped, stored

DISTANCES = ("min-min", "mean-min", "mean-mean", "hausdorff", "emd")
# The bags that others are compared with hold about this many instances at most.
REFERENCE_INSTANCES = 12_000
EMD_INSTANCES, EMD_PAIRS = 12, 1_000_000

Chunks = Iterable[tuple[slice, Array]]


def distance_param(default: str) -> Any:
    """The parameter ``distance`` of a method."""
    return param(default, "How two bags are compared.", choices=DISTANCES)


def reduce_by_bag(bags: Bags, chunks: Chunks, how: np.ufunc) -> Array:
    """Reduce a row of values per instance over each bag, given the rows run after run."""
    pooled: list[Array] = []
    for rows, values in chunks:
        first, last = bags.bag_of[rows.start], bags.bag_of[rows.stop - 1]
        cuts = np.clip(bags.offsets[first : last + 2] - rows.start, 0, len(values))
        part = _reduced(values, cuts, how)
        if bags.offsets[first] < rows.start:
            how(pooled[-1][-1], part[0], out=pooled[-1][-1])
            part = part[1:]
        if len(part):
            pooled.append(part)
    return np.concatenate(pooled)


def mean_by_bag(bags: Bags, chunks: Chunks) -> Array:
    return np.asarray(reduce_by_bag(bags, chunks, np.add) / bags.sizes[:, None].astype(np.float32))


def _reduced(values: Array, cuts: Array, how: np.ufunc) -> Array:
    # ``reduceat`` walks down the columns, which is several times slower than either of these.
    sizes = np.diff(cuts)
    if (sizes == sizes[0]).all():
        return np.asarray(how.reduce(values.reshape(len(sizes), sizes[0], -1), axis=1))
    out = np.empty((len(sizes), values.shape[1]), values.dtype)
    for row, start, stop in zip(out, cuts.tolist(), cuts[1:].tolist(), strict=False):
        how.reduce(values[start:stop], axis=0, out=row)
    return out


def closest(bags: Bags, points: Array) -> Array:
    """(bags, points): the squared distance from each point to the bag's nearest instance."""
    squared = reduce_by_bag(bags, DistanceTable(points).blocks(bags.X), np.minimum)
    return _without_rounding(np.maximum(squared, 0, out=squared), points)


def to_bags(X: Array, bags: Bags) -> Iterator[tuple[slice, Array]]:
    """Runs of X's rows, with each row's squared distance to the nearest instance of each bag."""
    step = min(max(BLOCK_VALUES // len(bags), 256), 2048)
    for start in range(0, len(X), step):
        rows = slice(start, min(start + step, len(X)))
        yield rows, np.ascontiguousarray(closest(bags, X[rows]).T)


def _without_rounding(squared: Array, points: Array) -> Array:
    """A point's distance to its own copy becomes 0; a square root would magnify the error."""
    squared *= squared > 1e-5 * (np.einsum("ij,ij->i", points, points) + 1)
    return squared


def same_bags(A: Bags, B: Bags) -> bool:
    return np.array_equal(A.offsets, B.offsets) and np.array_equal(A.X, B.X)


def bag_distances(A: Bags, B: Bags, name: str) -> Array:
    """(A, B) by one of ``DISTANCES``, between scaled instances. Each is symmetric: ``mean-min`` is
    the mean of both directions."""
    if name == "emd":
        return _earth_movers(A, B)
    if name == "mean-mean":
        chunks = distance_blocks(A.X, B.X)
        roots = ((rows, np.sqrt(_without_rounding(block, B.X))) for rows, block in chunks)
        return mean_by_bag(A, ((rows, B.mean(block.T).T) for rows, block in roots))
    forth = _directed(A, B, name)
    if name == "min-min":
        return forth
    back = (forth if same_bags(A, B) else _directed(B, A, name)).T
    return np.asarray((forth + back) / 2 if name == "mean-min" else np.maximum(forth, back))


def _directed(A: Bags, B: Bags, name: str) -> Array:
    chunks = ((rows, np.sqrt(squared)) for rows, squared in to_bags(A.X, B))
    if name == "mean-min":
        return mean_by_bag(A, chunks)
    return reduce_by_bag(A, chunks, np.minimum if name == "min-min" else np.maximum)


def _earth_movers(A: Bags, B: Bags) -> Array:
    """Each bag is a unit of mass, shared equally. Cut into equal grains, moving it is an
    assignment, which is exact and far quicker than a linear program on small bags."""
    from scipy.optimize import linear_sum_assignment

    out, same = np.zeros((len(A), len(B)), np.float32), same_bags(A, B)
    by_size = [np.flatnonzero(B.sizes == size) for size in np.unique(B.sizes)]
    for row, X in enumerate(A):
        costs = np.sqrt(_without_rounding(squared_distances(X, B.X), B.X), dtype=np.float64)
        for others in by_size:
            checkpoint()
            size = int(B.sizes[others[0]])
            grains = np.arange(lcm(len(X), size))
            others = others[others > row] if same else others
            columns = B.offsets[others, None, None] + grains % size
            tables = costs[(grains % len(X))[:, None], columns]
            out[row, others] = [table[linear_sum_assignment(table)].sum() for table in tables]
            out[row, others] /= len(grains)
    return out + out.T if same else out


def check_bags(points: Array, offsets: Array) -> None:
    """Refuse stored bags whose offsets do not cut their instances."""
    shaped(points, None, None)
    shaped(offsets, None, kinds="i")
    Bags(points, offsets)


@stored("reference-bags")
class ReferenceBags:
    """Training bags. As an embedding, a bag's distance to each."""

    points: Array
    offsets: Array
    distance: str

    def __post_init__(self) -> None:
        check_bags(self.points, self.offsets)
        require(self.distance in DISTANCES, "a distance is unknown")

    @classmethod
    def of(cls, bags: Bags, distance: str) -> "ReferenceBags":
        return cls(bags.X, bags.offsets, distance)

    @cached_property
    def bags(self) -> Bags:
        return Bags(self.points, self.offsets)

    def __call__(self, bags: Bags) -> Array:
        return bag_distances(bags, self.bags, self.distance)

    def contributions(self, X: Array, direction: Array) -> Array:
        return np.vstack([np.sqrt(squared) @ direction for _, squared in to_bags(X, self.bags)])


def most_instances(references: Array, n_bags: int, distance: str) -> int:
    """How many instances a bag may keep, given the sizes of the bags that it is compared with."""
    if distance == "emd":
        if n_bags * len(references) > EMD_PAIRS:
            raise TooLargeError(
                f"The distance emd would compare {n_bags * len(references):,} pairs of bags, and "
                f"its limit is {EMD_PAIRS:,}. Set distance to mean-min, or use set-kernel."
            )
        return EMD_INSTANCES
    if references.sum() <= REFERENCE_INSTANCES:
        return max(int(references.max()), 1000)
    return max(int(fair_cap(references, REFERENCE_INSTANCES)), 4)


def condense(bags: Bags, most: int, seed: int) -> tuple[Bags, Array]:
    """Bags in which one of more than ``most`` instances is replaced by its k-means prototypes, and
    for each instance the row that stands for it."""
    if bags.sizes.max() <= most:
        return bags, np.arange(bags.n_instances)
    kept, owners = [], []
    for _, block in bags.blocks():
        for X in block:
            small = len(X) <= most
            kept.append(X.copy() if small else prototypes(X, most, seed, rounds=1))
            owners.append(np.arange(len(X)) if small else nearest(X, kept[-1])[0][:, 0])
    offsets = offsets_of([len(X) for X in kept])
    rows = np.concatenate(owners) + offsets[bags.bag_of]
    return Bags(np.concatenate(kept), offsets, bags.groups), rows

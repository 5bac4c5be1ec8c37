"""Distances between instances, in blocks, and the nearest neighbours by them."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint

# Distances per block: few enough to stay in the processor's cache while they are reduced.
BLOCK_VALUES = 1 << 20


class DistanceTable:
    """Points with their squared norms, so that one matrix product gives the distances to them."""

    def __init__(self, points: Array) -> None:
        # Measuring from their middle keeps float32 exact enough for data far from the origin.
        few = np.sort(points[:: len(points) // 8 + 1], axis=0)
        self._middle = few[len(few) // 2]
        self._table = self._widened(points)
        self._table[:, :-2] *= -2
        self._table[:, -2:] = self._table[:, :-3:-1]

    def __len__(self) -> int:
        return len(self._table)

    @property
    def block_rows(self) -> int:
        """How many rows to measure at once."""
        return max(BLOCK_VALUES // max(len(self), self._table.shape[1]), 32)

    def squared(self, X: Array, first: int = 0) -> Array:
        """(rows of X, points from ``first`` on). Rounding may leave a zero slightly negative."""
        checkpoint()
        return np.asarray(self._widened(X) @ self._table[first:].T)

    def blocks(self, X: Array) -> Iterator[tuple[slice, Array]]:
        """Runs of X's rows, each with its ``squared`` distances."""
        for start in range(0, len(X), self.block_rows):
            rows = slice(start, min(start + self.block_rows, len(X)))
            yield rows, self.squared(X[rows])

    def _widened(self, X: Array) -> Array:
        wide = np.empty((len(X), X.shape[1] + 2), np.float32)
        centred = np.subtract(X, self._middle, out=wide[:, :-2])
        wide[:, -2] = np.einsum("ij,ij->i", centred, centred)
        wide[:, -1] = 1
        return wide


def distance_blocks(A: Array, B: Array) -> Iterator[tuple[slice, Array]]:
    """Runs of A's rows with their squared distances to all of B, which the caller may overwrite."""
    for rows, block in DistanceTable(B).blocks(A):
        yield rows, np.maximum(block, 0, out=block)


def squared_distances(A: Array, B: Array) -> Array:
    """The whole (A, B) matrix, for when one of them is small."""
    out = np.empty((len(A), len(B)), np.float32)
    for rows, block in distance_blocks(A, B):
        out[rows] = block
    return out


def gaussian(squared: Array, gamma: float) -> Array:
    """``exp(-gamma * squared)``, in place."""
    squared *= -gamma
    # Values near float32's smallest are many times slower to compute with.
    np.maximum(squared, -40, out=squared)
    return np.asarray(np.exp(squared, out=squared))


def nearest(A: Array, B: Array, k: int = 1, *, skip_self: bool = False) -> tuple[Array, Array]:
    """The positions in B of each row's nearest ``k``, nearest first, and the squared distances.

    With ``skip_self``, A is B and no row is its own neighbour. ``k`` is cut to what there is.
    """
    k = min(k, len(B) - skip_self)
    found, squared = np.empty((len(A), k), np.int64), np.empty((len(A), k), np.float32)
    for rows, block in distance_blocks(A, B):
        if skip_self:
            np.fill_diagonal(block[:, rows], np.inf)
        found[rows] = smallest(block, k)
        squared[rows] = np.take_along_axis(block, found[rows], axis=1)
    return found, squared


def smallest(values: Array, k: int) -> Array:
    """The columns of each row's ``k`` smallest values, the smallest first."""
    if k == 1:
        return np.asarray(values.argmin(axis=1))[:, None]
    chosen = np.argpartition(values, k - 1, axis=1)[:, :k]
    order = np.argsort(np.take_along_axis(values, chosen, axis=1), axis=1, kind="stable")
    return np.take_along_axis(chosen, order, axis=1)


def typical(distances: Array) -> float:
    """The median of the distances that are more than rounding; 1 if there is none."""
    apart = distances[distances > 1e-5 * distances.mean()]
    return float(np.median(apart)) if len(apart) else 1.0

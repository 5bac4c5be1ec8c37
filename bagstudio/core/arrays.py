"""Arrays cut into runs by offsets: run ``i`` is ``offsets[i]:offsets[i + 1]``."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

# Stored fields are checked against this when they load. In newer NumPy, NDArray is a ``type``
# alias, which hides the class from that check.
Array: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[Any]]


def offsets_of(sizes: ArrayLike) -> Array:
    """The offsets of consecutive runs with these sizes."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def run_of_row(offsets: Array) -> Array:
    """Each row's run."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def positions(key: Any, count: int) -> Array:
    """A slice, mask, list or number as an array of positions among ``count``.

    scikit-learn's splitters index with ``(positions, ...)``, which is taken too.
    """
    if isinstance(key, tuple):
        key = key[0]
    if isinstance(key, slice):
        return np.arange(*key.indices(count))
    return np.atleast_1d(np.arange(count)[key])


def select_runs(offsets: Array, runs: Array) -> tuple[Array, Array]:
    """The rows of the given runs, in that order, and the offsets of the runs among them."""
    sizes = offsets[runs + 1] - offsets[runs]
    selected = offsets_of(sizes)
    return np.arange(selected[-1]) + np.repeat(offsets[runs] - selected[:-1], sizes), selected


def runs_by_size(offsets: Array) -> Iterator[tuple[Array, Array]]:
    """For each size of run, those runs and their (runs, size) rows, so that they can be stacked."""
    sizes = np.diff(offsets)
    for size in np.unique(sizes):
        runs = np.flatnonzero(sizes == size)
        yield runs, offsets[runs, None] + np.arange(size)


def components(pairs: Array, count: int) -> Array:
    """For each of ``count`` items, the lowest item that a chain of these pairs joins it to.

    This spares an edit in the window the wait for importing ``scipy.sparse.csgraph``.
    """
    root = np.arange(count)
    while np.ptp(ends := root[pairs], axis=1).any():
        np.minimum.at(root, ends.max(axis=1), ends.min(axis=1))
        while (root != root[root]).any():
            root = root[root]
    return root


def take(values: Array | None, rows: Array) -> Array | None:
    """Index an array that may be absent."""
    return None if values is None else values[rows]

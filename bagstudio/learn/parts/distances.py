"""Distances between instances, in blocks, and the small sets of instances that stand for many."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.parts.stored import require, shaped, stored

# Distances per block: few enough to stay in the processor's cache while they are reduced.
BLOCK_VALUES = 1 << 20
_WIDTH_SAMPLE = 200
_JITTER = 1e-3


class Targets:
    """Points made ready so that one matrix product gives the squared distances to them."""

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

    def _widened(self, X: Array) -> Array:
        wide = np.empty((len(X), X.shape[1] + 2), np.float32)
        centred = np.subtract(X, self._middle, out=wide[:, :-2])
        wide[:, -2] = np.einsum("ij,ij->i", centred, centred)
        wide[:, -1] = 1
        return wide


def distance_blocks(A: Array, B: Array) -> Iterator[tuple[slice, Array]]:
    """Runs of A's rows with their squared distances to all of B, which the caller may overwrite."""
    targets = Targets(B)
    for start in range(0, len(A), targets.block_rows):
        rows = slice(start, min(start + targets.block_rows, len(A)))
        block = targets.squared(A[rows])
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


def rbf(A: Array, B: Array, gamma: float) -> Array:
    """The Gaussian kernel between the rows of A and of B."""
    return gaussian(squared_distances(A, B), gamma)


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


def sort_keys(data: Array | Bags, seed: int = 0) -> Array:
    """A number per instance that depends on its values alone: its place on a random line."""
    if isinstance(data, Bags):
        return np.concatenate([sort_keys(block.X, seed) for _, block in data.blocks()])
    line = np.random.default_rng(seed).standard_normal((data.shape[1],)).astype(np.float32)
    # Unlike BLAS, einsum rounds a row the same wherever it stands.
    return np.asarray(np.einsum("ij,j->i", data, line))


def sample_rows(data: Array | Bags, count: int, seed: int = 0) -> Array:
    """The rows of at most ``count`` random instances, in a random order. Which instances they are,
    and their order, does not depend on the order in which they are given."""
    order = np.argsort(sort_keys(data, seed), kind="stable")
    rng = np.random.default_rng(seed)
    return order[rng.choice(len(order), min(count, len(order)), replace=False)]


def sample(data: Array | Bags, count: int, seed: int = 0) -> Array:
    """The instances of ``sample_rows``."""
    values = data.values if isinstance(data, Bags) else data
    return np.asarray(values[sample_rows(data, count, seed)], dtype=np.float32)


def sample_evenly(bags: Bags, count: int, seed: int = 0) -> Array:
    """Like ``sample_rows``, but a small bag gives as many instances as a large one, if it can."""
    order = np.lexsort((sort_keys(bags, seed), bags.bag_of))
    turns = np.random.default_rng(seed).random(len(order)) * bags.sizes[bags.bag_of]
    return np.asarray(order[smallest(turns[None], min(count, len(order)))[0]])


def prototypes(data: Array | Bags, count: int, seed: int = 0, rounds: int = 8) -> Array:
    """At most ``count`` distinct k-means centres, found on a sample of the instances."""
    X = sample(data, max(2000, 16 * count), seed)
    centres = _spread_out(X, count, np.random.default_rng(seed))
    for _ in range(rounds):
        owner = nearest(X, centres)[0][:, 0]
        order = np.argsort(owner, kind="stable")
        starts = np.flatnonzero(np.diff(owner[order], prepend=-1))
        centres = np.stack([members.mean(axis=0) for members in np.split(X[order], starts[1:])])
    return centres


def _spread_out(X: Array, count: int, rng: np.random.Generator) -> Array:
    """k-means++ seeding. It stops early when every row is a centre's copy."""
    targets, chosen = Targets(X), [0]
    gaps = np.maximum(targets.squared(X[:1])[0], 0).astype(np.float64)
    noise = 1e-5 * gaps.mean()
    while len(chosen) < count and gaps.max() > noise:
        running = np.cumsum(np.where(gaps > noise, gaps, 0))
        chosen.append(int(np.searchsorted(running, rng.random() * running[-1], "right")))
        np.minimum(gaps, targets.squared(X[chosen[-1:]])[0], out=gaps)
    return X[chosen]


def kernel_gamma(data: Array | Bags, seed: int = 0) -> float:
    """A Gaussian kernel's gamma from the data: 1 over the median squared distance."""
    X = sample(data, _WIDTH_SAMPLE, seed)
    return 1 / typical(squared_distances(X, X))


def typical(distances: Array) -> float:
    """The median of the distances that are more than rounding; 1 if there is none."""
    apart = distances[distances > 1e-5 * distances.mean()]
    return float(np.median(apart)) if len(apart) else 1.0


@stored("nystroem")
@dataclass(frozen=True, eq=False)
class Nystroem:
    """Features whose inner products approximate a Gaussian kernel (Williams and Seeger 2001)."""

    landmarks: Array
    gamma: float
    whitening: Array

    def __post_init__(self) -> None:
        count = shaped(self.landmarks, None, None)[0]
        shaped(self.whitening, count, count)
        require(self.gamma > 0, "a kernel has no width")

    @classmethod
    def fit(
        cls, data: Array | Bags, count: int, gamma: float | None = None, seed: int = 0
    ) -> "Nystroem":
        """Take ``count`` random instances as landmarks."""
        landmarks = sample(data, count, seed)
        return cls.on(landmarks, gamma or kernel_gamma(landmarks, seed))

    @classmethod
    def on(cls, landmarks: Array, gamma: float) -> "Nystroem":
        """Use the given landmarks."""
        from scipy.linalg.lapack import dpotrf, dtrtri

        # In single precision the kernel of near-copies could fail to be positive definite.
        centred = (landmarks - landmarks.mean(axis=0, dtype=np.float64)) * np.sqrt(2 * gamma)
        kernel = centred @ centred.T
        halves = kernel.diagonal() / 2
        kernel -= halves
        kernel -= halves[:, None]
        np.exp(np.maximum(kernel, -40, out=kernel), out=kernel)
        np.fill_diagonal(kernel, 1 + _JITTER)
        whitening = dtrtri(dpotrf(kernel.T, overwrite_a=True)[0], overwrite_c=True)[0]
        return cls(landmarks, gamma, whitening.astype(np.float32, order="C"))

    @property
    def width(self) -> int:
        return len(self.landmarks)

    def __call__(self, X: Array) -> Array:
        out = np.empty((len(X), self.width), np.float32)
        for rows, block in distance_blocks(X, self.landmarks):
            np.matmul(gaussian(block, self.gamma), self.whitening, out=out[rows])
        return out

"""Kernels between bags and some reference bags, and the ensemble that weighs them."""

from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.kernels.bag_distances import check_bags, mean_by_bag, same_bags, to_bags
from bagstudio.learn.kernels.bag_embeddings import Embedding
from bagstudio.learn.kernels.distances import gaussian, squared_distances, typical
from bagstudio.learn.kernels.landmarks import kernel_gamma
from bagstudio.learn.solvers.kernel_ridge import RidgeFit
from bagstudio.learn.stored import require, shaped, stored

# With more training bags than this, a kernel is approximated through this many of them.
MAX_REFERENCES = 500
# The gamma, or rate, that stands for the linear kernel.
LINEAR = 0.0


def manhattan(A: Array, B: Array) -> Array:
    out, gaps = np.empty((len(A), len(B)), np.float32), np.empty_like(B)
    ones = np.ones(B.shape[1], B.dtype)
    for row, vector in zip(out, A, strict=True):
        checkpoint()
        row[:] = np.abs(np.subtract(B, vector, out=gaps), out=gaps) @ ones
    return out


def divergence(A: Array, B: Array) -> Array:
    """The symmetric Kullback–Leibler divergence between Gaussians with independent features, each
    a row of means and then variances."""

    def one_way(P: Array, Q: Array) -> Array:
        (mean, variance), (centre, spread) = (np.hsplit(M.astype(np.float64), 2) for M in (P, Q))
        mixed = (variance + mean**2) @ (1 / spread).T - 2 * mean @ (centre / spread).T
        return np.asarray((mixed + (centre**2 / spread - 1).sum(axis=1)) / 2)

    return np.asarray(np.maximum(one_way(A, B) + one_way(B, A).T, 0), np.float32)


def distance(A: Array, B: Array) -> Array:
    """The Euclidean distance itself, which gives a rougher kernel than its square does."""
    return np.asarray(np.sqrt(squared_distances(A, B)))


_METRICS = {
    "euclidean": squared_distances,
    "distance": distance,
    "manhattan": manhattan,
    "divergence": divergence,
}


@stored("embedding-kernels")
class EmbeddingKernels:
    """``exp(-gamma * metric)`` to the embedded ``references`` for each of ``gammas``; for
    ``LINEAR``, the inner product about their mean."""

    embedding: Embedding
    references: Array
    metric: str
    gammas: tuple[float, ...]

    def __post_init__(self) -> None:
        shaped(self.references, None, None)
        require(self.metric in _METRICS and min(self.gammas) >= 0, "a kernel is unknown")

    @classmethod
    def fit(
        cls, embedding: Embedding, references: Array, metric: str, rates: Sequence[float]
    ) -> "EmbeddingKernels":
        """Each gamma is a rate over the typical distance."""
        few = references[:: len(references) // 64 + 1]
        usual = typical(_METRICS[metric](few, few)) if any(rates) else 1
        return cls(embedding, references, metric, tuple(rate / usual for rate in rates))

    def __call__(self, bags: Bags) -> list[Array]:
        return self.of_vectors(self.embedding(bags))

    def of_vectors(self, vectors: Array) -> list[Array]:
        apart = _METRICS[self.metric](vectors, self.references) if any(self.gammas) else vectors
        return [gaussian(apart.copy(), g) if g else self.linear(vectors) for g in self.gammas]

    def linear(self, vectors: Array) -> Array:
        middle = self.references.mean(axis=0)
        return np.asarray((vectors - middle) @ (self.references - middle).T)

    def direction(self, fit: RidgeFit) -> Array:
        """(width, classes): the slopes of a fit to the linear kernel."""
        return np.asarray((self.references - self.references.mean(axis=0)).T @ fit.weights)


@stored("matching-kernels")
class MatchingKernels:
    """For each of ``gammas``, how well an instance of one bag is matched by its nearest in the
    other: the mean Gaussian similarity, over the instances and both directions."""

    points: Array
    offsets: Array
    gammas: tuple[float, ...]

    def __post_init__(self) -> None:
        check_bags(self.points, self.offsets)
        require(min(self.gammas) > 0, "a kernel has no width")

    @classmethod
    def fit(cls, references: Bags, rates: Sequence[float], seed: int) -> "MatchingKernels":
        gamma = kernel_gamma(references, seed)
        return cls(references.X, references.offsets, tuple(gamma * rate for rate in rates))

    def __call__(self, bags: Bags) -> list[Array]:
        references = Bags(self.points, self.offsets)
        forth = self._directed(bags, references)
        back = forth if same_bags(bags, references) else self._directed(references, bags)
        return [(one + other.T) / 2 for one, other in zip(forth, back, strict=True)]

    def _directed(self, A: Bags, B: Bags) -> list[Array]:
        chunks = (
            (rows, np.hstack([gaussian(squared.copy(), gamma) for gamma in self.gammas]))
            for rows, squared in to_bags(A.X, B)
        )
        return np.hsplit(mean_by_bag(A, chunks), len(self.gammas))


Kernels = EmbeddingKernels | MatchingKernels


@stored("kernel-ensemble")
class KernelEnsemble:
    """Scores for bags: a weighted sum over several kernels and their references."""

    kernels: Kernels
    weights: Array
    intercept: Array

    def __post_init__(self) -> None:
        shaped(self.weights, len(self.kernels.gammas), None, *shaped(self.intercept, None))

    @classmethod
    def of(
        cls, kernels: Kernels, fits: Sequence[RidgeFit], member_weights: Array
    ) -> "KernelEnsemble":
        """The weighted mean of one fit per kernel."""
        weights = np.stack([fit.weights for fit in fits]) * member_weights[:, None, None]
        return cls(kernels, weights, member_weights @ np.stack([fit.intercept for fit in fits]))

    def __call__(self, bags: Bags) -> Array:
        pairs = zip(self.kernels(bags), self.weights, strict=True)
        return np.asarray(sum(kernel @ weights for kernel, weights in pairs) + self.intercept)

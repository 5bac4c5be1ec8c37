"""Small sets of instances that stand for many, and the Gaussian kernel through them."""

import warnings

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.kernels.distances import (
    DistanceTable,
    distance_blocks,
    gaussian,
    squared_distances,
    typical,
)
from bagstudio.learn.sampling import sample, sample_evenly
from bagstudio.learn.stored import require, shaped, stored

_WIDTH_SAMPLE = 200
# Added to the diagonal, so that duplicate landmarks leave the kernel positive definite.
_JITTER = 1e-3


def landmarks_of(bags: Bags, count: int, seed: int) -> Array:
    """At most ``count`` instances, drawn evenly from the bags."""
    return np.asarray(bags.values[sample_evenly(bags, count, seed)], np.float32)


def prototypes(data: Array | Bags, count: int, seed: int = 0, rounds: int = 8) -> Array:
    """At most ``count`` k-means centres, found on a sample of the instances.

    This runs when large bags are predicted too, so it uses SciPy and not scikit-learn.
    """
    from scipy.cluster.vq import kmeans2

    X = sample(data, max(2000, 16 * count), seed)
    centres = _kmeans_seeds(X, count, np.random.default_rng(seed))
    # A centre that loses all its instances stays where it is, which does no harm.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for _ in range(rounds):
            checkpoint()
            centres = kmeans2(X, centres, 1, minit="matrix", check_finite=False)[0]
    return centres


def _kmeans_seeds(X: Array, count: int, rng: np.random.Generator) -> Array:
    """k-means++ seeding, which stops early when every row is a centre's copy.

    Saved models condense new bags with it, so other seeds would change their predictions.
    """
    table, chosen = DistanceTable(X), [0]
    gaps = np.maximum(table.squared(X[:1])[0], 0).astype(np.float64)
    noise = 1e-5 * gaps.mean()
    while len(chosen) < count and gaps.max() > noise:
        running = np.cumsum(np.where(gaps > noise, gaps, 0))
        chosen.append(int(np.searchsorted(running, rng.random() * running[-1], "right")))
        np.minimum(gaps, table.squared(X[chosen[-1:]])[0], out=gaps)
    return X[chosen]


def kernel_gamma(data: Array | Bags, seed: int = 0) -> float:
    """A Gaussian kernel's gamma from the data: 1 over the median squared distance."""
    X = sample(data, _WIDTH_SAMPLE, seed)
    return 1 / typical(squared_distances(X, X))


@stored("nystroem")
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

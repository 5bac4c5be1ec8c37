"""Bags as probability distributions."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.kernels.bag_distances import mean_by_bag
from bagstudio.learn.kernels.bag_embeddings import Embedding
from bagstudio.learn.methods.bag.base import KernelLearner, bag_info
from bagstudio.learn.params import param
from bagstudio.learn.stored import require, stored


@stored("gaussians")
class Gaussians:
    """Each feature's mean and variance. ``prior`` imagined instances draw the variance toward
    that of all data, 1, so that a bag of one is a distribution too."""

    prior: float

    def __post_init__(self) -> None:
        require(self.prior > 0, "a variance may be 0")

    def __call__(self, bags: Bags) -> Array:
        rows, sizes = slice(0, bags.n_instances), bags.sizes[:, None].astype(np.float32)
        mean = mean_by_bag(bags, [(rows, bags.X)])
        variance = mean_by_bag(bags, [(rows, (bags.X - mean[bags.bag_of]) ** 2)])
        return np.hstack([mean, (sizes * variance + self.prior) / (sizes + self.prior)])

    def contributions(self, X: Array, direction: Array) -> Array:
        by_mean, by_variance = np.split(direction.astype(np.float32), 2)
        return np.asarray(X @ by_mean + X**2 @ by_variance)


class DivergenceKernel(KernelLearner):
    """A Gaussian is fitted to each bag, and similarity falls exponentially with the symmetric
    Kullback–Leibler divergence (Moreno, Ho and Vasconcelos 2003)."""

    info = bag_info(
        "divergence-kernel",
        "Divergence kernel",
        "Treats a bag as a sample from a distribution, and compares the distributions.",
        stores_instances=False,
        numbers=True,
    )
    metric = "divergence"
    rates = (0.1, 0.5, 2.0)

    prior: float = param(
        5.0, "How many instances' worth of the overall variance each bag is given.", 1e-3, 1e6
    )

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        return Gaussians(self.prior)

"""The normalised convolution kernel."""

from typing import ClassVar

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.kernels.bag_embeddings import Embedding, KernelMean
from bagstudio.learn.methods.bag.base import KernelLearner, bag_info, gamma_param, landmarks_param


class SetKernel(KernelLearner):
    """Gärtner et al. (2002): the sum of a Gaussian kernel over all pairs of instances of two bags,
    normalised. It is computed through ``landmarks``, so time grows linearly with the instances."""

    info = bag_info(
        "set-kernel",
        "Set kernel",
        "Compares two bags by the similarity of all their instances.",
        numbers=True,
    )
    graph: ClassVar[bool] = False

    gamma: float | None = gamma_param()
    landmarks: int = landmarks_param(384)

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        return KernelMean.fit(bags, self.landmarks, self.gamma, self.random_state, graph=self.graph)

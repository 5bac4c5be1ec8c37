"""The normalised convolution kernel."""

from dataclasses import dataclass
from typing import ClassVar

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.bag.base import KernelLearner, bag_info, gamma_param, landmarks_param
from bagstudio.learn.methods.bag.embeddings import Embedding, KernelMean


@dataclass(kw_only=True, eq=False)
class SetKernel(KernelLearner):
    """Gärtner et al. (2002): the sum of a Gaussian kernel over all pairs of instances of two bags,
    normalised. It is computed through ``landmarks``, so time grows linearly with the instances."""

    info: ClassVar[MethodInfo] = bag_info(
        "set-kernel", "Set kernel", "Compares two bags by the similarity of all their instances."
    )
    graph: ClassVar[bool] = False

    gamma: float | None = gamma_param()
    landmarks: int = landmarks_param(384)

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        return KernelMean.fit(bags, self.landmarks, self.gamma, self.random_state, graph=self.graph)

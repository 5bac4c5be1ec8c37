"""The normalised convolution kernel."""

from dataclasses import replace
from typing import ClassVar

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.kernels.bag_embeddings import WIDE, Embedding, KernelMean
from bagstudio.learn.methods.bag.base import KernelLearner, bag_info, gamma_param, landmarks_param
from bagstudio.learn.params import param


class SetKernel(KernelLearner):
    """Gärtner et al. (2002): the sum of a Gaussian kernel over all pairs of instances of two bags,
    normalised, in a support vector machine. It is computed through ``landmarks``, so time grows
    linearly with the instances."""

    info = bag_info(
        "set-kernel",
        "Set kernel",
        "Compares two bags by the similarity of all their instances.",
        numbers=True,
    )
    graph: ClassVar[bool] = False

    gamma: float | None = gamma_param()
    landmarks: int = landmarks_param(384)
    normalise: str = param(
        "length",
        "Divide a bag's sum by its length in the kernel's space, or by its instances' weight.",
        choices=("length", "size"),
    )

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        # Landmarks stand poorly for new bags under a narrower kernel.
        sums = KernelMean.fit(
            bags, self.landmarks, self.gamma, self.random_state, graph=self.graph, rates=(WIDE,)
        )
        return replace(sums, averaged=self.normalise == "size")

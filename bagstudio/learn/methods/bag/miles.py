"""Bags as their similarity to training instances."""

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.kernels.bag_embeddings import Closeness, Embedding
from bagstudio.learn.kernels.bag_kernels import LINEAR
from bagstudio.learn.methods.bag.base import (
    EmbeddingLearner,
    bag_info,
    gamma_param,
    landmarks_param,
)


class MILES(EmbeddingLearner):
    """The embedding of Chen, Bi and Wang (2006), with a base classifier for their 1-norm SVM."""

    info = bag_info(
        "miles",
        "MILES",
        "Describes a bag by how close it comes to each training instance.",
        numbers=True,
    )
    rates = (LINEAR, 1.0)

    gamma: float | None = gamma_param()
    landmarks: int = landmarks_param(1500)

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        return Closeness.fit(bags, self.landmarks, self.gamma, self.random_state)

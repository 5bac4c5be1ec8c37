"""Bags as the minimum, maximum and mean of each feature."""

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.kernels.bag_embeddings import Embedding, Extremes
from bagstudio.learn.kernels.bag_kernels import LINEAR
from bagstudio.learn.methods.bag.base import EmbeddingLearner, bag_info


class Statistics(EmbeddingLearner):
    """The minimax representation of Gärtner et al. (2002), with the means added."""

    info = bag_info(
        "statistics",
        "Bag statistics",
        "Describes a bag by each feature's minimum, maximum and mean. The quickest.",
        stores_instances=False,
        numbers=True,
    )
    metric = "manhattan"
    rates = (LINEAR, 0.5, 2.0)

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        return Extremes()

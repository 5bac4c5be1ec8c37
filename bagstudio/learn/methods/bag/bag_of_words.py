"""Bags as histograms over a vocabulary of instances."""

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.kernels.bag_embeddings import Embedding, Vocabulary
from bagstudio.learn.methods.bag.base import EmbeddingLearner, bag_info
from bagstudio.learn.params import param


class BagOfWords(EmbeddingLearner):
    """k-means finds the words, and a bag is the share of its instances that is nearest to each."""

    info = bag_info(
        "bag-of-words",
        "Bag of words",
        "Clusters the instances, and describes a bag by its share in each cluster.",
        numbers=True,
    )

    words: int | None = param(None, "The number of clusters; by default from the data.", 2, 2000)

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        return Vocabulary.fit(bags, self.words, self.random_state)

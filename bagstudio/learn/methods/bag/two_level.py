"""Concepts first, then rules over how often a bag holds them."""

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.kernels.bag_embeddings import ConceptRules, Embedding
from bagstudio.learn.methods.bag.base import EmbeddingLearner, bag_info
from bagstudio.learn.params import param


class TwoLevel(EmbeddingLearner):
    """Weidmann, Frank and Pfahringer (2003). The concepts are k-means clusters at four levels of
    detail in place of their tree, so they use no label and held-out bags stay held out."""

    info = bag_info(
        "two-level",
        "Two-level",
        "Finds kinds of instance, then learns which of them a class needs together, and how many.",
        assumption="concepts",
    )

    concepts: int = param(32, "The number of kinds at the finest level.", 2, 256)
    rules: str = param(
        "count",
        "Whether a kind must be present, reach a threshold, or have a count within a band.",
        choices=("presence", "threshold", "count"),
    )

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        return ConceptRules.fit(bags, self.concepts, self.rules, self.random_state)

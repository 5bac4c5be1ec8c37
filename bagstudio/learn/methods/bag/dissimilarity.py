"""Bags as their distances to training bags."""

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.kernels.bag_distances import ReferenceBags, distance_param, most_instances
from bagstudio.learn.kernels.bag_embeddings import Embedding
from bagstudio.learn.kernels.bag_kernels import MAX_REFERENCES
from bagstudio.learn.methods.bag.base import EmbeddingLearner, bag_info


class Dissimilarity(EmbeddingLearner):
    """Cheplygina, Tax and Loog (2015, Pattern Recognition)."""

    info = bag_info(
        "dissimilarity",
        "Bag dissimilarities",
        "Describes a bag by its distance to each training bag.",
    )

    distance: str = distance_param("mean-min")

    def _most_instances(self, bags: Bags, targets: BagTargets) -> int:
        references = targets.pick(MAX_REFERENCES, self.random_state)
        return most_instances(bags.sizes[references], len(bags), self.distance)

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        return ReferenceBags.of(bags[references], self.distance)

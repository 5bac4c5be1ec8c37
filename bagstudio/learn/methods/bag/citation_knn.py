"""The nearest training bags vote, and so do those that count the bag among their own nearest."""

from bagstudio.core.arrays import Array
from bagstudio.learn.methods.bag.bag_knn import BagKNN, knn_radii
from bagstudio.learn.methods.bag.base import bag_info
from bagstudio.learn.params import learned, param


class CitationKNN(BagKNN):
    """Wang and Zucker (2000). Their minimal Hausdorff distance is ``min-min``; it is not the
    default, since any background that two bags share brings it near 0."""

    info = bag_info(
        "citation-knn",
        "Citation-kNN",
        "Asks a bag's nearest training bags, and those that have it among their own nearest.",
    )

    citers: int | None = param(
        None, "A training bag cites this many of its nearest; by default k + 2.", 1, 1000
    )

    radii_: Array = learned()

    def _prepare_voters(self, apart: Array) -> None:
        self.radii_ = knn_radii(apart, [self.citers or count + 2 for count in self.k_values_])

    def _vote_counts(self, distances: Array) -> Array:
        ballots = super()._vote_counts(distances)
        ballots += distances <= self.radii_[:, None]
        return ballots

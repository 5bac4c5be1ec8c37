"""The nearest training bags vote, and so do those that count the bag among their own nearest."""

from bagstudio.core.arrays import Array
from bagstudio.learn.kernels.bag_distances import distance_param
from bagstudio.learn.methods.bag.bag_knn import BagKNN, knn_radii
from bagstudio.learn.methods.bag.base import bag_info
from bagstudio.learn.params import learned, param


class CitationKNN(BagKNN):
    """Wang and Zucker (2000). A bag's ``k`` references and its citers vote, under their minimal
    Hausdorff distance, ``min-min``. Any background that two bags share brings that near 0; on such
    data ``mean-min`` does better."""

    info = bag_info(
        "citation-knn",
        "Citation-kNN",
        "Asks a bag's nearest training bags, and those that have it among their own nearest.",
    )

    distance: str = distance_param("min-min")
    k: int | None = param(
        2, "How many nearest bags vote; auto goes by held-out bags.", 1, 1000, takes_auto=True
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

"""The nearest training bags vote."""

from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.calibration.bag_scores import Calibration
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.kernels.bag_distances import (
    ReferenceBags,
    distance_param,
    most_instances,
    to_bags,
)
from bagstudio.learn.kernels.bag_embeddings import embed
from bagstudio.learn.kernels.landmarks import kernel_gamma
from bagstudio.learn.methods.bag.base import BagLearner, bag_info
from bagstudio.learn.params import learned, param
from bagstudio.learn.solvers.kernel_ridge import ensemble_weights

# With more training bags than this, a sample of this many votes.
MAX_VOTERS = 1500
_K_VALUES = (1, 2, 3, 5, 9, 15)
# Distances this close count as equal, so that rounding decides no vote.
_TIE = 1 + 1e-4


def knn_radii(distances: Array, counts: Sequence[int]) -> Array:
    """(counts, rows): the distance within which each row has that many neighbours, or all that it
    can have."""
    ordered = np.sort(distances, axis=1)
    most = np.isfinite(ordered).sum(axis=1).clip(1)
    places = np.minimum(np.array(counts)[:, None], most) - 1
    return np.asarray(np.nan_to_num(ordered[np.arange(len(ordered)), places], posinf=0) * _TIE)


class BagKNN(BagLearner):
    """Nearest neighbours under a bag distance. Without ``k``, the votes for several are averaged by
    how well each predicts held-out bags. With it, the majority decides, and a tie goes to the
    background. An instance's score is the vote of the bags near it."""

    info = bag_info(
        "bag-knn", "Nearest bags", "Gives a bag the class of the training bags nearest to it."
    )

    distance: str = distance_param("mean-min")
    k: int | None = param(None, "How many neighbours vote; by default from held-out bags.", 1, 1000)

    voters_: ReferenceBags = learned()
    weights_: Array = learned()
    votes_: Array = learned()
    gamma_: float = learned()
    k_values_: list[int] = learned()
    k_weights_: Array = learned()
    calibration_: Calibration = learned()

    def _most_instances(self, bags: Bags, targets: BagTargets) -> int:
        voters = targets.pick(MAX_VOTERS, self.random_state)
        return most_instances(bags.sizes[voters], len(voters), self.distance)

    def _learn(self, bags: Bags, targets: BagTargets) -> None:
        voters = targets.pick(MAX_VOTERS, self.random_state)
        bags, prior, targets = bags[voters], targets.values.mean(axis=0), targets[voters]
        self.voters_ = ReferenceBags.of(bags, self.distance)
        # Where a class was thinned, each of its voters stands for more bags.
        self.weights_ = (prior / targets.values.mean(axis=0).clip(1e-9))[targets.strata]
        by_majority = self.k is not None and not self.sets_
        self.votes_ = targets.values - (1 / len(prior) if by_majority else prior)
        self.gamma_ = 8 * kernel_gamma(bags, self.random_state)
        self.k_values_ = list(_K_VALUES) if self.k is None else [self.k]
        distances = embed(self.voters_, bags)
        apart = np.where(targets.groups[:, None] == targets.groups, np.inf, distances)
        self._prepare_voters(apart)
        held_out, lone = self._scores(apart), targets.lone
        held_out[:, lone] = self._scores(distances[lone])
        self.k_weights_ = ensemble_weights(held_out, targets.centred)
        self.calibration_ = Calibration.fit(np.tensordot(self.k_weights_, held_out, 1), targets)
        if by_majority:
            self.calibration_ = self.calibration_.unshifted(self.background_)

    def _prepare_voters(self, apart: Array) -> None:
        """Fit anything that needs the distances between voters, infinite within a group."""

    def _vote_counts(self, distances: Array) -> Array:
        """(values of k, bags, voters): how many votes each voter casts for each bag."""
        return (distances <= knn_radii(distances, self.k_values_)[:, :, None]).astype(np.float32)

    def _scores(self, distances: Array) -> Array:
        votes = np.column_stack([self.votes_, np.ones(len(self.votes_))]) * self.weights_[:, None]
        sums = (self._vote_counts(distances) @ votes.astype(np.float32)).astype(np.float64)
        return np.asarray(sums[..., :-1] / sums[..., -1:].clip(1e-9))

    def _bag_proba(self, bags: Bags) -> Array:
        distances = self.voters_(bags)
        runs = np.split(distances, range(512, len(distances), 512))
        scores = np.concatenate([self._scores(run) for run in runs], axis=1)
        return self.calibration_(np.tensordot(self.k_weights_, scores, 1))

    def _contributions(self, X: Array) -> Array:
        runs = to_bags(X, self.voters_.bags)
        return np.vstack([softmax(-self.gamma_ * squared) @ self.votes_ for _, squared in runs])

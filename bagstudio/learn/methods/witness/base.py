"""One class at a time against the background: what the classic "at least one" methods share."""

from collections.abc import Callable, Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.calibration.folds import calibration_folds
from bagstudio.learn.calibration.sigmoid import platt_curve, tempering
from bagstudio.learn.classifiers.combiners import sigmoid, softmax, with_empty_set
from bagstudio.learn.classifiers.fitting import widened
from bagstudio.learn.classifiers.predictors import RowScorer, scores_of
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.kernels.distances import squared_distances
from bagstudio.learn.params import learned
from bagstudio.learn.sampling import sample
from bagstudio.learn.scaling import Scaler

# These methods hold a few times this many values in memory while they train.
MAX_VALUES = 200_000_000
_CANDIDATES = 200
_FOLDS = 3

Curve = tuple[float, float]


def finder_info(id: str, name: str, summary: str, *, stores_instances: bool = False) -> MethodInfo:
    """The ``info`` of a method for "at least one"."""
    return MethodInfo(
        id=id,
        name=name,
        summary=summary,
        serves={"MI-SI": ("at-least-one",), "MI-MI": ("at-least-one",)},
        labels=("class", "set"),
        needs_background=True,
        stores_instances=stores_instances,
    )


def starting_points(bags: Bags, positive: Array, count: int, seed: int) -> tuple[Array, Array]:
    """Instances to start a search from: those that positive bags come nearer to than the others
    do. With each, its squared distance from a usual bag."""
    candidates = sample(bags.X[positive[bags.bag_of]], _CANDIDATES, seed)
    gaps = np.vstack(
        [block.min(squared_distances(block.X, candidates)) for _, block in bags.blocks(20_000)]
    )
    usual = np.median(gaps, axis=0) + 1e-3 * bags.n_features
    merit = (gaps[~positive].mean(axis=0) - gaps[positive].mean(axis=0)) / usual
    best = np.argsort(-merit, kind="stable")[:count]
    return candidates[best], usual[best]


class WitnessFinder(Learner):
    """A method gives ``_search`` or ``_find``. Each class is learned from the bags that hold it
    against all that do not, and a bag holds a class as surely as its best instance is of it."""

    targets_: Array = learned()
    in_every_bag_: Array = learned()
    scorers_: Sequence[RowScorer] = learned()
    curves_: Array = learned()

    def _search(self, bags: Bags, positive: Array) -> tuple[RowScorer, Array]:
        """A stored part that scores the instances, the higher the more like a witness; and the
        top scores of these bags."""
        raise NotImplementedError

    def _find(self, bags: Bags, holds: Array) -> tuple[Sequence[RowScorer], Array]:
        """For the (bags, targets) mask, the stored parts whose ``scores`` together have a column
        per target; and each target's curve from scores to log odds."""
        found = [self._search_and_calibrate(bags, positive) for positive in holds.T]
        return [scorer for scorer, _ in found], np.array([curve for _, curve in found])

    def _search_and_calibrate(self, bags: Bags, positive: Array) -> tuple[RowScorer, Curve]:
        """Each search has a scale of its own, which a curve on its training bags evens out. The
        held-out bags then show how far such a curve can be trusted."""
        scorer, tops = self._search(bags, positive)
        slope, shift = platt_curve(tops, positive)

        def logits(hidden: Array) -> Array:
            other, seen = self._search(bags[~hidden], positive[~hidden])
            curve, unseen = platt_curve(seen, positive[~hidden]), bags[hidden]
            return np.asarray(curve[0] * unseen.max(scores_of(other, unseen.X)[:, 0]) + curve[1])

        if (held_out := self._held_out(bags, positive, logits)) is None:
            return scorer, (slope, shift)
        factor, moved = tempering(*held_out)
        return scorer, (factor * slope, factor * shift + moved)

    def _held_out(
        self, bags: Bags, positive: Array, score: Callable[[Array], Array]
    ) -> tuple[Array, Array] | None:
        """The scores of held-out bags and whether they are positive, unless too few are labelled.
        ``score`` gives those of the bags of a mask, from a fit to the others."""
        folds = calibration_folds(positive, bags.groups, _FOLDS, self.random_state)
        if not folds:
            return None
        scores = np.concatenate([score(hidden) for hidden in folds])
        return scores, np.concatenate([positive[hidden] for hidden in folds])

    def _width(self, bags: Bags) -> int:
        """How many values training holds for each instance."""
        return bags.n_features

    def _scaler(self, bags: Bags) -> Scaler | None:
        self._check_size(bags, self._width(bags), MAX_VALUES)
        return super()._scaler(bags)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        holds = ((labels.values > 0) | (labels.instance_counts() > 0))[labels.stated]
        self.targets_ = np.asarray(holds.any(axis=0) & ~holds.all(axis=0))
        self.targets_[self.background_] = False
        if not self.targets_.any():
            raise LabelError(
                f"{self.info.name} needs bags that hold a class and bags that do not. "
                "Label some of each, or use the method joint."
            )
        # A class that every bag holds cannot be located, but can be expected.
        self.in_every_bag_ = np.asarray(holds.all(axis=0))
        self.scorers_, self.curves_ = self._find(bags[labels.stated], holds[:, self.targets_])

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        assert self.background_ is not None
        scores = np.hstack([scores_of(scorer, bags.values) for scorer in self.scorers_])
        logits = scores * self.curves_[:, 0] + self.curves_[:, 1]
        tops = bags.max(logits)
        if not self.sets_:
            return Outputs(self._exclusive(tops), self._exclusive(logits))
        present = np.tile(self.in_every_bag_.astype(float), (len(bags), 1))
        present[:, self.targets_] = sigmoid(tops)
        return Outputs(with_empty_set(present, self.background_), self._exclusive(logits))

    def _exclusive(self, logits: Array) -> Array:
        """Probabilities of all classes from the targets' log odds against the background."""
        assert self.background_ is not None
        used = self.targets_.copy()
        used[self.background_] = True
        logits = np.insert(logits, used[: self.background_].sum(), 0, axis=1)
        return np.asarray(softmax(widened(logits, used)) * used)

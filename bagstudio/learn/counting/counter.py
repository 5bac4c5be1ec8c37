"""The learner of a count on images, which says where the counted objects are."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.folds import assign_folds, ranked_strata
from bagstudio.core.labels import Labels
from bagstudio.learn.base import BagsLike, LabelsLike, Outputs
from bagstudio.learn.counting.crowding import Crowding, fit_crowding
from bagstudio.learn.counting.spotter import Spotter, SpotterTraining
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.params import learned
from bagstudio.learn.regression.candidates import LINEAR
from bagstudio.learn.regression.intervals import ErrorSpread
from bagstudio.learn.regression.problem import Problem
from bagstudio.learn.regression.regressor import Regressor, as_density
from bagstudio.learn.scaling import Scaler

BACKGROUND, OBJECT = "background", "object"
_FOLDS = 10
# Objects are learned from a sample of bags with about this many instances, but of no fewer bags.
_MOST_INSTANCES, _FEWEST_SAMPLED = 200_000, 12
# Marks that can be checked one by one are worth this many objects of mean error.
_SLIGHT = 0.25


class Counter(Regressor):
    """Counts objects one by one, or where that counts held-out images worse, by their density.

    Its classes are "background" and "object". The instance values of its estimates add up to the
    count: they are 1 at each object's highest instance, or else the density.

    Parameters
    ----------
    method : only "auto" tries objects one by one; any other gives their density.
    mixed_units : whether the features are measures of different things, and no embedding.
    separate : whether each instance is one whole object or none.
    """

    info = MethodInfo(
        id="counter",
        name="Counting",
        summary="Counts and marks the objects on images.",
        serves={"MI-MI": ("none",)},
        labels=("number",),
        instances="score",
    )

    mixed_units: bool = False
    separate: bool = False

    spotter_: Spotter | None = learned()
    crowding_: Crowding | None = learned()

    @property
    def fitted_info(self) -> MethodInfo:
        return self.info.storing(self.method == "auto" or super().fitted_info.stores_instances)

    def describe(self) -> str:
        if self.spotter_:
            return "Objects are found one by one, and an image's count is the number of marks."
        return "An image's count is the sum of a density, and as many marks lie where it peaks."

    def _prepare(self, bags: BagsLike, y: LabelsLike) -> tuple[Bags, Labels]:
        prepared = super()._prepare(bags, y)
        self.classes_, self.background_ = np.array([BACKGROUND, OBJECT]), 0
        return prepared

    def _scaler(self, bags: Bags) -> Scaler:
        # An embedding's large directions are its reliable ones, which equal scales would hide.
        scaler = super()._scaler(bags)
        even = np.full_like(scaler.factor, np.median(scaler.factor))
        return scaler if self.mixed_units else Scaler(scaler.centre, even)

    def _update(self, bags: Bags, labels: Labels) -> None:
        self._fit(bags, labels)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        self.spotter_ = self.crowding_ = None
        if self.method != "auto" and not self.separate:
            super()._fit(bags, labels)
            return
        self.kind_, self.logged_ = "count", False
        self.chosen_on_, self.chosen_, self.aggregates_ = len(bags), [LINEAR], ["sum"]
        # A linear model says best where the objects are, and ``Crowding`` how many.
        self._learn(bags, labels, self.aggregates_, self.chosen_)
        problem = Problem(*self._examples(bags, labels), self.random_state)
        self.crowding_, held_out = fit_crowding(problem)
        self.spread_ = ErrorSpread.fit(held_out, problem.bags.sizes, problem.y - held_out)
        self._try_spotting(problem, abs(held_out.round() - problem.y))

    def _try_spotting(self, problem: Problem, density_errors: Array) -> None:
        """Count one by one from now on, if that does as well on held-out bags."""
        rng = np.random.default_rng(self.random_state)
        some = rng.permutation(len(problem.y))
        fitting = np.cumsum(problem.bags.sizes[some]) <= _MOST_INSTANCES
        some = np.sort(some[: max(fitting.sum(), _FEWEST_SAMPLED)])
        bags, counts = problem.bags[some], problem.y[some]
        if not counts.any():
            return
        folds = assign_folds(ranked_strata(counts), problem.groups[some], _FOLDS, self.random_state)
        to_beat = np.inf if self.separate else density_errors[some].mean() + _SLIGHT
        density = self.values_.of_instances(bags)
        training = SpotterTraining(bags, counts, folds, self.separate, rng)
        if fitted := training.fit(density - density.mean(), hopeless=2 * to_beat):
            spotter, found = fitted
            if abs(found - counts).mean() <= to_beat:
                self.spotter_, self.crowding_ = spotter, None
                self.spread_ = ErrorSpread.fit(found, bags.sizes, counts - found)

    def _predict_run(self, bags: Bags) -> tuple[Array, Array]:
        if self.crowding_ is None:
            return super()._predict_run(bags)
        counts, values = self.crowding_(bags), self.values_.of_instances(bags) * self.unit_
        return counts, as_density(bags, values, counts.round()).astype(np.float32)

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        if self.spotter_ is None:
            estimates = super()._predict(bags, known).estimates
            assert estimates is not None
            heat = np.asarray(estimates.levels())
        else:
            heat, rows = self.spotter_(bags)
            marks = np.zeros(bags.n_instances, np.float32)
            marks[rows] = 1
            estimates = self._with_interval(bags.sum(marks).astype(float), marks, bags)
        empty = estimates.value == 0
        proba, scores = np.column_stack([empty, ~empty]), np.column_stack([1 - heat, heat])
        return Outputs(proba.astype(float), scores, estimates=estimates)

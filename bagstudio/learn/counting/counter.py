"""The learner of a count on images and recordings, which says where the counted objects are."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.folds import assign_folds, ranked_strata
from bagstudio.core.labels import Labels
from bagstudio.learn.auto.detector import Detector
from bagstudio.learn.base import BagsLike, LabelsLike, Outputs
from bagstudio.learn.counting.crowding import Crowding, fit_crowding
from bagstudio.learn.counting.peaks import ranks_in_bag
from bagstudio.learn.counting.spotter import Spotter, SpotterTraining
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.params import learned
from bagstudio.learn.regression.candidates import LINEAR
from bagstudio.learn.regression.instance_values import fit_additive, linear_basis
from bagstudio.learn.regression.intervals import ErrorSpread
from bagstudio.learn.regression.problem import Problem
from bagstudio.learn.regression.regressor import FEWEST_BAGS, Regressor, as_density
from bagstudio.learn.scaling import Scaler

BACKGROUND, OBJECT = "background", "object"
_FOLDS = 10
# Objects are learned from a sample of bags with about this many instances, but of no fewer bags.
_MOST_INSTANCES, _FEWEST_SAMPLED = 200_000, 12
# Marks that can be checked one by one are worth up to this many objects of mean error.
_SLIGHT = 0.25
# All bags have a say in which peaks are taken for objects, so among few objects some pattern fits
# by luck. Then the whole search is repeated without each of some folds, to see its true error.
_MANY_OBJECTS, _NESTED_FOLDS = 300, 4
# Few bags get more folds, this number over theirs, as they can spare none.
_NESTED_BAGS, _FEW_BAGS = 80, 10


class Counter(Regressor):
    """Counts objects one by one, or where that counts held-out images worse, by their density.

    Its classes are "background" and "object". The instance values of its estimates add up to the
    count: they are 1 at each object's highest instance, or else the density.

    Parameters
    ----------
    method : only "auto" tries objects one by one; any other gives their density.
    mixed_units : whether the features are measures of different things, and no embedding.
    separate : whether each instance is one whole object or none. The densest are then marked.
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
    #: Shows how long events last in a sequence or a film, as their onsets alone may be counted.
    extent_: Detector | None = learned(optional=True)

    @property
    def fitted_info(self) -> MethodInfo:
        return self.info.storing(self.method == "auto" or super().fitted_info.stores_instances)

    def describe(self) -> str:
        if self.separate:
            return "An image's count is that of the given objects which are marked."
        if self.spotter_:
            return "Objects are found one by one, and a bag's count is the number of marks."
        return "A bag's count is the sum of a density, and as many marks lie where it peaks."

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
        self._fit(bags, labels, quick=True)

    def _fit(self, bags: Bags, labels: Labels, quick: bool = False) -> None:
        self.spotter_ = self.crowding_ = self.extent_ = None
        if self.method != "auto" or self.separate:
            super()._fit(bags, labels)
            return
        self.kind_, self.logged_ = "count", False
        self.chosen_on_, self.chosen_, self.aggregates_ = len(bags), [LINEAR], ["sum"]
        # A linear model says best where the objects are, and ``Crowding`` how many.
        self._learn(bags, labels, self.aggregates_, self.chosen_)
        problem = Problem(*self._examples(bags, labels), self.random_state)
        self.crowding_, held_out = fit_crowding(problem)
        self.spread_ = ErrorSpread.fit(held_out, problem.bags.sizes, problem.y - held_out)
        self._try_spotting(problem, held_out.round(), quick)
        holds = labels.numbers > 0
        if self.spotter_ and (bags.in_sequence or bags.is_film) and (labels.numbers == 0).any():
            detector = Detector(mixed_units=self.mixed_units, random_state=self.random_state)
            counted = ~np.isnan(labels.numbers)
            names = np.where(holds, OBJECT, BACKGROUND)[counted].tolist()
            self.extent_ = detector.fit(bags[counted], names)

    def _try_spotting(self, problem: Problem, by_density: Array, quick: bool) -> None:
        """Count one by one from now on, if that does about as well on held-out bags."""
        some = np.random.default_rng(self.random_state).permutation(len(problem.y))
        fitting = np.cumsum(problem.bags.sizes[some]) <= _MOST_INSTANCES
        some = np.sort(some[: max(fitting.sum(), _FEWEST_SAMPLED)])
        counts, by_density = problem.y[some], by_density[some]
        error, guess = (abs(p - counts).mean() for p in (by_density, problem.baseline[some]))
        to_beat = error + np.clip((guess - error) / 2, 0, _SLIGHT)
        problem = _part_of(problem, some)
        fitted = self._spotter(problem, hopeless=2 * (to_beat + _SLIGHT))
        if fitted is None or abs(fitted[1] - counts).mean() > to_beat:
            return
        spotter, found = fitted
        hopeful = abs(found - counts).mean()
        if not quick and counts.sum() < _MANY_OBJECTS and problem.groups.max() >= FEWEST_BAGS:
            for train, test in problem.folds(max(_NESTED_FOLDS, _NESTED_BAGS // len(counts))):
                inner = self._spotter(_part_of(problem, train), np.inf)
                found[test] = inner[0].counts(problem.bags[test]) if inner else by_density[test]
        # The first error flatters. The second is harsh only if the bags were too few to spare any.
        doubt = min(_FEW_BAGS / len(counts), 1) / 2
        if doubt * hopeful + (1 - doubt) * abs(found - counts).mean() <= to_beat:
            self.spotter_, self.crowding_ = spotter, None
            self.spread_ = ErrorSpread.fit(found, problem.bags.sizes, counts - found)

    def _spotter(self, problem: Problem, hopeless: float) -> tuple[Spotter, Array] | None:
        bags, counts = problem.bags, problem.y
        if not counts.any() or not problem.groups.any():
            return None
        folds = assign_folds(ranked_strata(counts), problem.groups, _FOLDS, problem.seed)
        rng = np.random.default_rng(problem.seed)
        density = fit_additive(problem, LINEAR, linear_basis(problem), "sum").part.of_instances(
            bags
        )
        training = SpotterTraining(bags, counts, folds, rng)
        return training.fit(density - density.mean(), hopeless)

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
            if self.separate:
                wanted = ranks_in_bag(bags.bag_of, heat) < estimates.value[bags.bag_of]
                marks = wanted.astype(np.float32)
                estimates = self._with_interval(bags.sum(marks).astype(float), marks, bags)
        else:
            heat, rows = self.spotter_(bags)
            marks = np.zeros(bags.n_instances, np.float32)
            marks[rows] = 1
            extent = getattr(self, "extent_", None)
            if extent and (chances := extent.outputs(bags).instances) is not None:
                heat = np.maximum(heat, chances[:, 1])
            estimates = self._with_interval(bags.sum(marks).astype(float), marks, bags)
        empty = estimates.value == 0
        proba, scores = np.column_stack([empty, ~empty]), np.column_stack([1 - heat, heat])
        return Outputs(proba.astype(float), scores, estimates=estimates)


def _part_of(problem: Problem, bags: Array) -> Problem:
    groups = np.unique(problem.groups[bags], return_inverse=True)[1]
    return Problem(problem.bags[bags], problem.y[bags], groups, problem.seed)

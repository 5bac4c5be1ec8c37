"""The learner of counts, numbers and grades."""

from dataclasses import field, replace
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.errors import InputError, LabelError
from bagstudio.core.estimates import Estimates, Quantity
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import weighted_kappa
from bagstudio.core.quantities import Number
from bagstudio.core.taxonomy import AGGREGATES
from bagstudio.core.words import in_series
from bagstudio.learn.base import BagsLike, LabelsLike, Learner, Outputs
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.kernels.bag_embeddings import RUN_ROWS
from bagstudio.learn.params import learned
from bagstudio.learn.registry import create, learner_class, number_aggregates
from bagstudio.learn.regression.candidates import (
    KERNEL,
    LINEAR,
    MEANS,
    STATISTICS,
    choose_loosely,
    choose_strictly,
)
from bagstudio.learn.regression.instance_values import POOLS, InstanceValues
from bagstudio.learn.regression.intervals import ErrorSpread
from bagstudio.learn.regression.problem import Problem
from bagstudio.learn.regression.whole_bag import BagKernel, BagTrees
from bagstudio.learn.scaling import Scaler

FEWEST_BAGS = 3
# Past this many labelled bags, a sample of this many is learned from.
MAX_BAGS = 10_000
# An update keeps the last choice of members until the labels have grown or shrunk by this factor.
_RECHOOSE = 1.25
_LARGEST_LOG = 40.0
# An overlay's colours span the values of about so many training instances, between two quantiles.
# What raises a number is often rare, and a lower top would tint all the rest.
_SPAN_SAMPLE, _SPAN = 20_000, (0.05, 0.997)


class Regressor(Learner):
    """Predicts a count, a number or a grade for each bag, with a 90% interval, and gives each
    instance a value.

    Parameters
    ----------
    method : "auto", "joint", or a bag-level method whose ``labels`` include "number".
    aggregate : how a bag's number comes from its instances' values: "mean", "sum", "max", or
        "none" for the bag as a whole. By default, the one that predicts held-out bags best.
    params : the parameters of the method.
    loose_groups : whether new bags may belong to the groups of the training bags too. The fit is
        then tuned on single bags, and the groups only widen the intervals.

    Attributes
    ----------
    kind_ : "count", "number" or "grade".
    aggregate_ : the aggregate that was used.
    grades_ : the scale of a grade.

    Examples
    --------
    >>> bags = [[[x], [x + 1.0]] for x in range(12)]
    >>> regressor = Regressor(aggregate="sum").fit(bags, [2 * x + 1 for x in range(12)])
    >>> regressor.predict([[[2.0], [3.0], [4.0]]]).round().tolist()
    [9.0]
    """

    info = MethodInfo(
        id="regressor",
        name="Regression",
        summary="Predicts a count, a number or a grade.",
        serves={"MI-MI": ("none",)},
        labels=("number",),
        instances="nothing",
    )

    method: str = "auto"
    aggregate: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    loose_groups: bool = False

    kind_: Quantity = learned()
    grades_: tuple[str, ...] = learned()
    aggregate_: str = learned()
    values_: InstanceValues = learned()
    members_: list[InstanceValues | BagKernel | BagTrees] = learned()
    weights_: Array = learned()
    names_: list[str] = learned()
    # The numbers' mean and standard deviation, and the least and the most that one can be.
    origin_: float = learned()
    unit_: float = learned()
    limits_: Array = learned()
    stretch_: float = learned()
    spread_: ErrorSpread = learned()
    span_: Array = learned()
    # Whether all of the above is of the numbers' logarithms.
    logged_: bool = learned()
    # For updates: how many labels the last full fit had, and what it chose.
    chosen_on_: int = learned()
    chosen_: list[str] = learned()
    aggregates_: list[str] = learned()

    def predict(self, bags: BagsLike) -> Array:
        """Return an array of each bag's count or number, or of the name of its grade."""
        estimates = self.estimates(bags)
        return np.array(estimates.plain(estimates.value))

    def estimates(self, bags: BagsLike) -> Estimates:
        """Return the ``Estimates``: values, the ends of their intervals, and instance values."""
        estimates = self.outputs(bags).estimates
        assert estimates is not None
        return estimates

    def score(self, bags: BagsLike, y: LabelsLike) -> float:
        """Return the part of the numbers' variance that is explained (R²); for grades, the
        quadratically weighted kappa."""
        data = Bags.of(bags)
        labels = _labels(y, data.offsets).with_grades(self.grades_)
        given, found = labels.numbers[labels.measured], self.estimates(data).value[labels.measured]
        if self.kind_ == "grade":
            return weighted_kappa(given, found)
        return float(1 - np.mean((given - found) ** 2) / given.var())

    @property
    def fitted_info(self) -> MethodInfo:
        if self.method != "auto":
            return self.info.storing(learner_class(self.method).info.stores_instances)
        return self.info.storing(not {KERNEL, MEANS, STATISTICS}.isdisjoint(self.names_))

    def describe(self) -> str:
        how = f", learned by {in_series(self.names_)}" if self.names_ else ""
        how += ", on a logarithmic scale" * self.logged_
        aggregate = self._shown if self.logged_ else self.aggregate_
        return f"A bag's {self.kind_} is {AGGREGATES[aggregate]}{how}."

    def check_params(self) -> None:
        number_aggregates(self.method, self.aggregate)
        create(self.method, **self.params).check_params()
        if self.params.get("base", "ridge") != "ridge":
            raise InputError(f"For a number, the base of {self.method} can only be ridge.")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        tags = TargetTags(required=True)
        return Tags(estimator_type="regressor", target_tags=tags, regressor_tags=RegressorTags())

    def _prepare(self, bags: BagsLike, y: LabelsLike) -> tuple[Bags, Labels]:
        self.check_params()
        data = self._checked(bags)
        labels = _labels(y, data.offsets)
        self._check_labels(labels)
        self.classes_, self.background_, self.sets_ = np.array([], str), None, False
        self.n_features_in_ = data.n_features
        return data, labels

    def _check_labels(self, labels: Labels) -> None:
        phrases = [target.phrase for target in labels.by_target()]
        if len(phrases) > 1:
            raise LabelError(
                f"Some bags have {phrases[0]}, and others {phrases[-1]}. A model learns one of "
                "the two, so clear the labels of the other kind."
            )
        given = labels.numbers[labels.measured]
        if len(given) < FEWEST_BAGS:
            what = phrases[0] if len(given) else "a number"
            raise LabelError(f"Give {what} to at least {FEWEST_BAGS} bags first.")
        if not np.ptp(given):
            only = labels.words(int(labels.measured.argmax()))
            raise LabelError(f"Every label is '{only}'. Label bags that differ too.")

    def _scaler(self, bags: Bags) -> Scaler:
        return Scaler.bounded(bags)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        assert labels.quantity and labels.quantity.quantity
        self.kind_, numbers = labels.quantity.quantity, labels.numbers[labels.measured]
        aggregates = number_aggregates(self.method, self.aggregate)
        if self.kind_ == "count" and self.aggregate is None:
            aggregates = [name for name in aggregates if name in ("sum", "none")]
        self.logged_ = False
        error = self._learn(bags, labels, aggregates)
        # Of the aggregates, only these mean the same for logarithms.
        alike = [name for name in aggregates if name in ("max", "none")]
        if self.kind_ == "number" and alike and _spans_decades(numbers):
            plain, self.logged_ = dict(vars(self)), True
            if self._learn(bags, labels, ["mean"] * ("none" in alike[1:]) + alike) >= error:
                vars(self).update(plain)
        self.chosen_on_, self.chosen_ = len(numbers), [LINEAR, *self.names_]
        self.aggregates_ = list(dict.fromkeys([self.values_.aggregate, self.aggregate_]))
        self.aggregates_ = aggregates if len(aggregates) == 1 else self.aggregates_

    def _update(self, bags: Bags, labels: Labels) -> None:
        growth = labels.measured.sum() / self.chosen_on_
        same = labels.quantity and labels.quantity.quantity == self.kind_
        possible = not self.logged_ or np.nanmin(labels.numbers) > 0
        if same and possible and 1 / _RECHOOSE <= growth <= _RECHOOSE:
            self._learn(bags, labels, self.aggregates_, self.chosen_)
        else:
            self._fit(bags, labels)

    def _learn(
        self, bags: Bags, labels: Labels, aggregates: list[str], only: list[str] | None = None
    ) -> float:
        """Fit, and return the mean error on held-out bags."""
        bags, given, groups = self._examples(bags, labels)
        numbers = np.log(given) if self.logged_ else given
        self.origin_, self.unit_ = float(numbers.mean()), float(numbers.std()) or 1.0
        # The numbers are not centred, as a shifted sum is no longer a sum.
        problem = Problem(bags, numbers / self.unit_, groups, self.random_state)
        method = create(self.method, random_state=self.random_state, **self.params)
        choose = choose_loosely if self.loose_groups else choose_strictly
        choice = choose(problem, method, aggregates, only)
        self.aggregate_, self.values_ = choice.aggregate, choice.values
        self.members_ = choice.members if choice.aggregate == "none" else []
        self.weights_, self.names_ = choice.weights, list(dict.fromkeys(choice.names))
        self.grades_, self.stretch_ = labels.grades, 1.0
        most = len(self.grades_) - 1 if self.kind_ == "grade" else np.inf
        self.limits_ = np.array([0 if numbers.min() >= 0 else -np.inf, most], float)
        if self.logged_:
            self.limits_ = np.array([-_LARGEST_LOG, _LARGEST_LOG])
        held_out = choice.held_out * self.unit_
        if self.kind_ == "grade":
            self.stretch_ = self._best_stretch(held_out, numbers)
        found = self._finished(held_out)
        self.spread_ = ErrorSpread.fit(found, bags.sizes, choice.widening * (numbers - found))
        some = self._estimated(bags[:: -(-bags.n_instances // _SPAN_SAMPLE)])
        self.span_ = np.quantile(np.asarray(some.instances), _SPAN)
        return float(abs(given - (np.exp(found) if self.logged_ else found)).mean())

    def _examples(self, bags: Bags, labels: Labels) -> tuple[Bags, Array, Array]:
        """The bags to learn from, in memory, with their numbers and the groups to hold out."""
        chosen = np.flatnonzero(labels.measured)
        chosen = np.sort(np.random.default_rng(self.random_state).permutation(chosen)[:MAX_BAGS])
        bags = bags[chosen].loaded()
        groups = np.unique(bags.fold_groups, return_inverse=True)[1]
        if groups.max() + 1 < FEWEST_BAGS:
            groups = np.arange(len(bags))
        return bags, labels.numbers[chosen], groups

    def _best_stretch(self, held_out: Array, grades: Array) -> float:
        """Least squares draws estimates to the middle, so that the lowest and the highest grade
        are seldom given. Kappa says how far to undo that."""
        kappas = {}
        for self.stretch_ in (1.0, 1.15, 1.3, 1.5):
            kappas[self.stretch_] = weighted_kappa(grades, self._finished(held_out).round())
        return next(stretch for stretch, k in kappas.items() if k >= max(kappas.values()) - 0.01)

    def _finished(self, raw: Array) -> Array:
        return np.asarray((self.origin_ + self.stretch_ * (raw - self.origin_)).clip(*self.limits_))

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        least, most = self.span_.tolist()
        span = (0.0 if self.kind_ == "count" else least), most
        return Outputs(
            np.zeros((len(bags), 0)), estimates=replace(self._estimated(bags), span=span)
        )

    def _estimated(self, bags: Bags) -> Estimates:
        runs = [self._predict_run(block) for _, block in bags.blocks(RUN_ROWS)]
        value, instances = (np.concatenate(parts) for parts in zip(*runs, strict=True))
        return self._with_interval(value, instances, bags)

    def _with_interval(self, value: Array, instances: Array, bags: Bags) -> Estimates:
        reach = self.spread_(value, bags.sizes)
        low, high = (value - reach).clip(*self.limits_), (value + reach).clip(*self.limits_)
        if self.logged_:
            value, low, high = np.exp(value), np.exp(low), np.exp(high)
            instances = np.exp(instances.clip(*self.limits_), dtype=np.float32)
            scales = value / POOLS.get(self._shown, Bags.mean)(bags, instances)
            instances *= scales[bags.bag_of]
        if self.kind_ != "number":
            value = value.round()
            low, high = np.minimum(np.ceil(low), value), np.maximum(np.floor(high), value)
        return Estimates(self.kind_, value, low, high, instances, self._shown, self.grades_)

    @property
    def _shown(self) -> str:
        """The aggregate that the instance values are made to agree under."""
        if self.logged_ and self.aggregate_ == "mean":
            return "none"
        return "sum" if self.kind_ == "count" and self.aggregate_ == "none" else self.aggregate_

    def _predict_run(self, bags: Bags) -> tuple[Array, Array]:
        """The bags' numbers, and instance values that agree with them."""
        own = self.values_.aggregate
        values = self.values_.of_instances(bags) * self.unit_
        pooled = POOLS[own](bags, values)
        raw = pooled if self.aggregate_ != "none" else np.full(len(bags), self.origin_)
        for member, weight in zip(self.members_, self.weights_, strict=False):
            found = pooled if member is self.values_ else member(bags) * self.unit_
            raw = raw + weight * (found - self.origin_)
        number = self._finished(raw)
        if self._shown != "sum":
            values *= bags.sizes[bags.bag_of] if own == "sum" else 1
            values += (number - POOLS.get(self._shown, Bags.mean)(bags, values))[bags.bag_of]
        elif self.kind_ == "count":
            values = as_density(bags, values, number.round())
        else:
            values += ((number - pooled) / bags.sizes)[bags.bag_of]
        return number, values.astype(np.float32)


def _spans_decades(numbers: Array) -> bool:
    """Whether a few large numbers dwarf the rest, as among concentrations or incomes."""
    return bool(numbers.min() > 0 and numbers.mean() > 1.3 * np.median(numbers))


def as_density(bags: Bags, values: Array, totals: Array) -> Array:
    """The nearest values that are not negative and add up to the bags' totals (Michelot 1986).

    Merely clipping them would leave half of the background's noise as a haze.
    """
    kept = np.ones(len(values))
    for _ in range(20):
        levels = (bags.sum(values * kept) - totals) / bags.sum(kept).clip(1)
        above = np.maximum(values - levels[bags.bag_of], 0)
        kept, before = kept * (above > 0), kept
        if (kept == before).all():
            break
    above *= kept
    return np.asarray(above * (totals / bags.sum(above).clip(1e-30))[bags.bag_of])


def _labels(y: LabelsLike, offsets: Array) -> Labels:
    """The labels, where bare numbers are measurements even if they are whole."""
    if not isinstance(y, Labels):
        bare = (int, float, np.number)
        y = [(Number(float(n)) if n == n else None) if isinstance(n, bare) else n for n in y]
    return Labels.of(y, offsets)

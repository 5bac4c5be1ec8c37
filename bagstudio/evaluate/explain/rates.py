"""Rates by subgroup, with intervals, and with the bounds that known shares imply."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, run_of_row, select_runs
from bagstudio.core.dataset import Dataset
from bagstudio.core.nouns import Nouns
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, figure, percent, quoted
from bagstudio.evaluate.explain.outcome import Outcome, Values
from bagstudio.evaluate.explain.subgroups import MISSING, Span, subgroups_of
from bagstudio.media.lookup import medium_of

# Bounds this close differ only by the rounding of the shares.
_NARROW = 0.011
# A model can miss what sets a subgroup apart, which no resampling shows. This is the standard error
# that is allowed for that, in log-odds, by what was labelled. docs/benchmarks.md has the coverage.
_MISFIT = {"bags": 0.5, "instances": 0.25}


@dataclass(frozen=True)
class Rate:
    """The part of one subgroup that is of a class, or its mean value.

    Parameters
    ----------
    value, span : the subgroup; for a band of numbers, also its ends.
    size : how many instances, or bags, it has.
    rate, low, high : the estimate and its 95% interval.
    predicted : the rate by the model alone, without the labels.
    bounds : the lowest and the highest rate that the known shares allow, whatever the model.
    """

    value: str
    span: Span | None
    size: int
    rate: float
    low: float
    high: float
    predicted: float
    bounds: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class Rates:
    """One class's rates in the subgroups of one column.

    Parameters
    ----------
    of : the class; empty for a count, a number or a grade.
    unit : what is counted, "instance" or "bag".
    overall : the rate in all subgroups together.
    known : how many bags had a label that was used. Such rates are no test of the model.
    by_bag : the table of each subgroup's rate within each bag, if bags hold several subgroups.
    from_shares : whether differences within bags are inferred from the shares of whole bags.
    nouns : what bags and instances are called in the sentences.
    """

    column: str
    of: str
    unit: str
    rows: tuple[Rate, ...]
    overall: float
    known: int
    by_bag: dict[str, Array | Texts] | None
    from_shares: bool
    nouns: Nouns

    @property
    def title(self) -> str:
        what = f"Rate of {self.of}" if self.of else "Mean value"
        return f"{what} by {self.column}"

    @property
    def bounded(self) -> bool:
        return self.rows[0].bounds is not None

    @property
    def source(self) -> str:
        """What the rates rest on, in a sentence."""
        counts = self.nouns.say(f"Among {counted(sum(row.size for row in self.rows), self.unit)}")
        if not self.known:
            return f"{counts}, as the model predicts them."
        what = "known shares" if self.bounded else "labels"
        known = self.nouns.count_bags(self.known)
        return f"{counts}, using the {what} of {known}: no test of the model."

    @property
    def extremes(self) -> tuple[Rate, Rate] | None:
        """The two subgroups that differ most surely, the higher first."""
        rows = [row for row in self.rows if row.value != MISSING]
        if len(rows) < 2:
            return None
        high = max(rows, key=lambda row: (row.low, row.rate))
        low = min((row for row in rows if row is not high), key=lambda row: row.high)
        return (high, low) if high.rate >= low.rate else (low, high)

    @property
    def settled(self) -> bool | None:
        """Whether the bounds alone show which of the ``extremes`` is higher; None without any."""
        if (pair := self.extremes) is None or pair[0].bounds is None or pair[1].bounds is None:
            return None
        return pair[0].bounds[0] > pair[1].bounds[1]

    @property
    def unsettled(self) -> bool:
        """Whether it is the width of the bounds that leaves the order open."""
        wide = any(row.bounds and np.ptp(row.bounds) > _NARROW for row in self.extremes or ())
        return wide and not self.settled

    @property
    def conclusion(self) -> str:
        """What may be said of the differences, for a reader who sees nothing else."""
        if (pair := self.extremes) is None:
            return "There is only one subgroup, so there is nothing to compare."
        high, low = (f"{quoted(row.value)} ({self.text(row.rate)})" for row in pair)
        apart = pair[0].low > pair[1].high
        if self.settled:
            return f"{high} is above {low}. The known shares alone prove that order."
        found = f"{high} is above {low}" + ", though their intervals overlap" * (not apart)
        if not apart and self.text(pair[0].rate) == self.text(pair[1].rate):
            found = f"{high} and {low} are alike"
        if not (self.unsettled or (self.from_shares and not self.bounded)):
            return f"{found}." if apart else "No subgroup differs clearly from another."
        wide = "The bounds are too wide to settle which subgroup is higher. " * self.unsettled
        return f"{wide}By the model, {found}. " + self.nouns.say(
            "This assumes that what holds from bag to bag also holds within each, where it can be "
            "the reverse. Knowing the answer for some instances would tell."
        )

    def text(self, value: float) -> str:
        return percent(value) if self.of else figure(value)

    def records(self) -> list[dict[str, Any]]:
        records = []
        for row in self.rows:
            record: dict[str, Any] = {"column": self.column, "value": row.value, "class": self.of}
            record |= {"rate": row.rate, "low": row.low, "high": row.high}
            record |= {"bounds": list(row.bounds), "settled": self.settled} if row.bounds else {}
            record |= dict(zip(("from", "under"), row.span or (), strict=False))
            record |= {"size": row.size, "unit": self.unit, "predicted": row.predicted}
            records.append(record | {"uses_labels": bool(self.known)})
        return records


class _Cells:
    """The instances of each subgroup in each bag. Only cells that hold any are listed."""

    def __init__(self, offsets: Array, codes: Array, count: int, of_bags: bool) -> None:
        keys = run_of_row(offsets) * count + codes
        found, self.of_row, self.sizes = np.unique(keys, return_inverse=True, return_counts=True)
        self.bags, self.codes, self.count = found // count, found % count, count
        self.weights = np.ones(len(found)) if of_bags else self.sizes.astype(float)
        self.of_bags = of_bags

    def totals(self, values: Values, output: int) -> Array:
        if self.of_bags or values.instances is None:
            return np.asarray(values.bags[self.bags, output] * self.weights)
        return np.bincount(self.of_row, values.instances[:, output])

    def per_subgroup(self, per_cell: Array) -> Array:
        return np.bincount(self.codes, per_cell, self.count)

    def rates(self, totals: Array) -> Array:
        return np.asarray(self.per_subgroup(totals) / self.per_subgroup(self.weights).clip(1))


def rates_by(outcome: Outcome, dataset: Dataset, column: str) -> list[Rates]:
    """The rates of each explained class in the subgroups of a column.

    They are of instances. Where labels describe whole bags, they are of bags if the column is the
    same throughout each bag, or if the method says nothing about instances.
    """
    subgroups, bags = subgroups_of(dataset, column), dataset.bags
    codes, names = subgroups.cells.codes, subgroups.cells.values
    within = bool((bags.min(codes) != bags.max(codes)).any())
    lacking = outcome.corrected.instances is None
    of_bags = not outcome.of_instances and (lacking or not within)
    cells = _Cells(bags.offsets, codes, len(names), of_bags)
    rows, offsets = select_runs(bags.offsets, outcome.sample)
    sample = _Cells(offsets, codes[rows], len(names), of_bags)
    sizes = cells.per_subgroup(cells.weights)
    known = outcome.known_bags if of_bags or lacking else outcome.known_instances
    from_shares = within and outcome.of_instances and outcome.trained_on == "bags"
    results, nouns = [], medium_of(dataset).nouns
    for output, name in enumerate(outcome.names):
        totals = cells.totals(outcome.corrected, output)
        rates, predicted = cells.rates(totals), cells.rates(cells.totals(outcome.predicted, output))
        variance, clusters = _sampling_variance(cells, totals, bags.fold_groups)
        variance += _model_variance(
            [sample.rates(sample.totals(v, output)) for v in outcome.variants]
        )
        if name and not of_bags and outcome.corrected.instances is not None:
            p = outcome.corrected.instances[:, output]
            doubt = np.bincount(codes, p * (1 - p), len(names)) / sizes.clip(1)
            variance += doubt / sizes.clip(1)
            if within:
                unknown = np.bincount(codes, (p > 0) & (p < 1), len(names)) / sizes.clip(1)
                apart = unknown * (1 - sizes / sizes.sum())
                variance += (_MISFIT[outcome.trained_on] * apart * rates * (1 - rates)) ** 2
        ends = _interval(rates, variance, clusters, bool(name))
        limits, bounds = None, dict[int, tuple[float, float]]()
        if outcome.fewest is not None and outcome.most is not None and not of_bags:
            others = bags.sizes[cells.bags] - cells.sizes
            fewest, most = outcome.fewest[cells.bags, output], outcome.most[cells.bags, output]
            limits = (fewest - others).clip(0), np.minimum(most, cells.sizes)
            lowest, highest = map(cells.rates, limits)
            rates, ends = rates.clip(lowest, highest), ends.clip(lowest, highest)
            bounds = dict(enumerate(zip(lowest.tolist(), highest.tolist(), strict=True)))
        figures = zip(
            names, sizes, *(own.tolist() for own in (rates, *ends, predicted)), strict=True
        )
        listed = tuple(
            Rate(
                value,
                subgroups.spans.get(value),
                int(size),
                rate,
                low,
                high,
                plain,
                bounds.get(code),
            )
            for code, (value, size, rate, low, high, plain) in enumerate(figures)
            if size
        )
        by_bag = _by_bag(dataset, cells, names, totals, limits) if within and not of_bags else None
        overall, unit = float(totals.sum() / sizes.sum()), "bag" if of_bags else "instance"
        used, column = int(known.sum()), subgroups.column
        results.append(Rates(column, name, unit, listed, overall, used, by_bag, from_shares, nouns))
    return results


def _sampling_variance(cells: _Cells, totals: Array, groups: Array) -> tuple[Array, Array]:
    """The variance of each rate when whole groups of bags are drawn, and how many each has."""
    found, merged = np.unique(groups[cells.bags] * cells.count + cells.codes, return_inverse=True)
    errors = np.bincount(merged, totals - cells.rates(totals)[cells.codes] * cells.weights)
    clusters = np.bincount(found % cells.count, minlength=cells.count)
    squares = np.bincount(found % cells.count, errors**2, cells.count)
    sizes = cells.per_subgroup(cells.weights).clip(1)
    return squares * clusters / (clusters - 1).clip(1) / sizes**2, clusters


def _model_variance(by_fold: list[Array]) -> Array | float:
    """The jackknife's estimate, from the models that each lack one fold."""
    return np.var(by_fold, axis=0) * (len(by_fold) - 1) if by_fold else 0.0


def _interval(rates: Array, variance: Array, clusters: Array, is_part: bool) -> Array:
    """(2, subgroups). For a part it is Wilson's, on as many trials as would vary like this."""
    from scipy.special import stdtrit

    t = stdtrit(np.where(clusters > 1, clusters - 1, np.inf), 0.975)
    if not is_part:
        return np.asarray(rates + np.outer([-1, 1], t * np.sqrt(variance)))
    spread = (rates * (1 - rates)).clip(0)
    varies = (variance > 1e-12) & (spread > 1e-9)
    weight = np.where(varies, t**2 * variance / spread.clip(1e-9), 1.96**2 / clusters.clip(1))
    margin = np.sqrt(weight * spread + weight**2 / 4)
    low, high = (rates + weight / 2 + np.outer([-1, 1], margin)) / (1 + weight)
    return np.stack([np.minimum(low, rates), np.maximum(high, rates)]).clip(0, 1)


def _by_bag(
    dataset: Dataset,
    cells: _Cells,
    names: tuple[str, ...],
    totals: Array,
    limits: tuple[Array, Array] | None,
) -> dict[str, Array | Texts]:
    table: dict[str, Array | Texts] = {
        "bag": Texts(cells.bags, dataset.bag_names),
        "value": Texts(cells.codes, names),
        "size": cells.sizes,
        "rate": (totals if limits is None else totals.clip(*limits)) / cells.sizes,
    }
    if limits is not None:
        table |= {"lowest": limits[0] / cells.sizes, "highest": limits[1] / cells.sizes}
    return table

"""Which columns matter and in which direction, from shuffling each among held-out instances.

This is Breiman's permutation importance, so it serves every method. The features of a category or
a text move together.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.progress import report
from bagstudio.core.words import listed
from bagstudio.evaluate.explain.basis import Basis, sampled
from bagstudio.evaluate.explain.probe import (
    CodedColumn,
    ModelResponse,
    Probe,
    explained_outputs,
    labels_for,
    output_names,
)
from bagstudio.model.model import Model

# How many feature values the learners are shown in all, which sets the sample and the repeats.
_CELLS = 150_000_000
_MOST_ROWS, _FEWEST_BAGS, _MOST_REPEATS = 50_000, 60, 5
# Of a wider table, only the columns that vary most with the answers are shuffled.
MOST_COLUMNS = 200
# A direction is named if this much of the effect follows it, after what opposes it is subtracted.
_ONE_WAY = 0.3
# So many categories or words are named on each side, if they have this much of the top effect.
_NAMED_LEVELS, _NOTABLE = 3, {"category": 0.2, "text": 0.4}
_FLOOR = 1e-4


@dataclass(frozen=True)
class Feature:
    """How much one column matters to a model.

    Parameters
    ----------
    name, kind : the column, and "number", "category" or "text".
    importance, low, high : its part of what all columns contribute, with a 95% interval.
    direction : 1 if higher values favour ``towards``, -1 if lower ones do; 0 if the effect goes
        both ways, and for categories and text.
    towards : the class that the direction refers to; empty for a count, a number or a grade.
    raises, lowers : the categories or words that speak most for it, and most against it.
    """

    name: str
    kind: str
    importance: float
    low: float
    high: float
    direction: int
    towards: str
    raises: tuple[str, ...] = ()
    lowers: tuple[str, ...] = ()

    @property
    def clear(self) -> bool:
        """Whether it matters more than chance would explain."""
        return self.low > 0

    @property
    def effect(self) -> str:
        """The direction in words, such as "higher: more buyer"."""
        more, less = f"more {self.towards}", f"less {self.towards}"
        if not self.towards:
            more, less = "a higher value", "a lower value"
        if self.kind == "number":
            return (f"higher: {less}", "no single direction", f"higher: {more}")[self.direction + 1]
        sides = (self.raises, more), (self.lowers, less)
        return "; ".join(f"{listed(levels)}: {words}" for levels, words in sides if levels)

    def record(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind,
            "importance": self.importance,
            "low": self.low,
            "high": self.high,
            "clear": self.clear,
            "direction": self.direction,
            "class": self.towards,
            "raises": list(self.raises),
            "lowers": list(self.lowers),
            "effect": self.effect,
        }


@dataclass
class _Tally:
    """What the shuffles of one column did: the cost to each bag, and by feature and output, the
    sum of the change in the feature times the change in the answer, with and without its sign."""

    costs: list[Array] = field(default_factory=list)
    along: dict[str, Array] = field(default_factory=dict)
    either_way: Array | float = 0.0


def measure_features(model: Model, dataset: Dataset, basis: Basis) -> list[Feature]:
    """The columns, the most important first.

    With labels, a column is as important as the held-out error grows once it is shuffled. Without,
    it is as important as the answers move.
    """
    count = min(len(model.columns), MOST_COLUMNS)
    rows = min(_CELLS / (count * model.preprocess.width), _MOST_ROWS)
    share = 1 / len(basis.folds)
    samples = [
        sampled(dataset, fold.bags, rows * share, round(_FEWEST_BAGS * share))
        for fold in basis.folds
    ]
    shown = dataset.bags.sizes[np.concatenate(samples)].sum()
    repeats = int(np.clip(rows // shown, 1, _MOST_REPEATS))
    chosen = _likeliest_columns(Probe(basis.folds[0].model, dataset[samples[0]]))
    tallies = {place: _Tally() for place in chosen}
    done, rng = 0, np.random.default_rng(model.settings.seed)
    for fold, bags in zip(basis.folds, samples, strict=True):
        part = dataset[bags]
        probe = Probe(fold.model, part)
        for _ in _shuffle_each(
            probe, part.labels if basis.labelled else None, tallies, repeats, rng
        ):
            done += 1
            report("Shuffling each column", done, len(chosen) * len(samples))
    groups = dataset.bags.fold_groups[np.concatenate(samples)]
    means = {place: _mean(np.concatenate(t.costs), groups) for place, t in tallies.items()}
    total = sum(max(mean, 0) for mean, _ in means.values()) or 1
    ranked = sorted(means, key=lambda place: -means[place][0])
    return [
        _feature(model, place, tallies[place], *np.divide(means[place], total)) for place in ranked
    ]


def _likeliest_columns(probe: Probe) -> list[int]:
    if len(probe.columns) <= MOST_COLUMNS:
        return list(range(len(probe.columns)))
    bags = probe.bags
    answer = next(probe.answers([bags.X]))
    features = bags.mean(bags.X) if answer.instances is None else bags.X
    features = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-12)
    strength = np.abs(features.T @ probe.on_scale(answer.finest)).max(axis=1)
    best = [strength[column.features].max(initial=0) for column in probe.columns]
    return sorted(np.argsort(best)[-MOST_COLUMNS:].tolist())


def _shuffle_each(
    probe: Probe,
    labels: Labels | None,
    tallies: dict[int, _Tally],
    repeats: int,
    rng: np.random.Generator,
) -> Iterator[None]:
    """Add one fold to the tallies, and yield after each column."""
    bags = probe.bags
    # Every column meets the same shuffles, so that luck does not decide their order.
    orders = [rng.permutation(bags.n_instances) for _ in range(repeats)]
    before = next(probe.answers([bags.X]))
    level = probe.on_scale(before.finest)
    error = _Error(probe, labels) if labels is not None else None
    usual = error(before) if error else 0
    answers = probe.answers(
        _shuffled(bags.X, probe.columns[place], order) for place in tallies for order in orders
    )
    for place, tally in tallies.items():
        column, cost = probe.columns[place], np.zeros(len(bags))
        cells = bags.X[:, column.features]
        for order in orders:
            after = next(answers)
            moved, change = probe.on_scale(after.finest) - level, cells[order] - cells
            if error:
                cost += error(after) - usual
            else:
                squares = (moved**2).mean(axis=1)
                cost += squares if after.instances is None else bags.mean(squares)
            if after.instances is None:
                change = bags.mean(change)
            for name, along in zip(column.levels or [""], change.T @ moved, strict=False):
                tally.along[name] = tally.along.get(name, 0) + along
            if not column.levels:
                tally.either_way += np.abs(change).sum(axis=1) @ np.abs(moved)
        tally.costs.append(cost / repeats)
        yield


def _shuffled(features: Array, column: CodedColumn, order: Array) -> Array:
    copy = features.copy()
    copy[:, column.features] = features[order, column.features]
    return copy


class _Error:
    """Each bag's cross-entropy against its own and its instances' labels, or its squared error."""

    def __init__(self, probe: Probe, labels: Labels) -> None:
        self.bags, self.labels = probe.bags, labels_for(probe.model, labels)

    def __call__(self, answer: ModelResponse) -> Array:
        labels, bags, said = self.labels, self.bags, answer.bags
        if labels.measured.any():
            return np.asarray(np.nan_to_num((said[:, 0] - labels.numbers) ** 2))
        if answer.instances is not None:
            said = np.where(labels.has_shares[:, None], bags.mean(answer.instances), said)
        terms = labels.values * np.log(said + _FLOOR)
        terms += labels.multilabel[:, None] * (1 - labels.values) * np.log(1 - said + _FLOOR)
        error = -terms.sum(axis=1)
        known = labels.instances >= 0
        if known.any():
            values = answer.bags[bags.bag_of] if answer.instances is None else answer.instances
            own = np.log(values[np.arange(len(known)), labels.instances] + _FLOOR)
            error -= bags.sum(own * known) / np.maximum(bags.sum(known.astype(int)), 1)
        return np.asarray(error)


def _mean(costs: Array, groups: Array) -> tuple[float, float]:
    """The mean cost, and half the width of its 95% interval. Bags of a group vary together."""
    from scipy.special import stdtrit

    codes = np.unique(groups, return_inverse=True)[1]
    mean, count = costs.mean(), max(codes.max(), 1)
    spread = np.sqrt((np.bincount(codes, costs - mean) ** 2).sum() * (count + 1) / count)
    return float(mean), float(stdtrit(count, 0.975) * spread / len(costs))


def _feature(model: Model, place: int, tally: _Tally, part: float, margin: float) -> Feature:
    column, outputs = model.columns[place], explained_outputs(model)
    names = output_names(model)
    along = np.array([*tally.along.values()]).reshape(-1, len(names))
    output = outputs[int(np.abs(along[:, outputs]).sum(axis=0).argmax())]
    effects = dict(zip(tally.along, along[:, output].tolist(), strict=True))
    direction, raises, lowers = 0, [], []
    if column.kind == "number":
        whole = np.asarray(tally.either_way)[output]
        direction = int(np.sign(effects[""])) * bool(abs(effects[""]) > _ONE_WAY * whole)
    else:
        ranked = sorted(effects, key=lambda name: -abs(effects[name]))
        least = _NOTABLE[column.kind] * max(map(abs, effects.values()), default=0)
        strong = [name for name in ranked if abs(effects[name]) > least]
        raises = [name for name in strong if effects[name] > 0][:_NAMED_LEVELS]
        lowers = [name for name in strong if effects[name] < 0][:_NAMED_LEVELS]
    value, low, high = np.clip([part, part - margin, part + margin], 0, 1).tolist()
    return Feature(
        column.name, column.kind, value, low, high, direction, names[output], (*raises,), (*lowers,)
    )

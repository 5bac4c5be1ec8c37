"""A model beside its successor, which learned from more bags, on bags that neither trained on.

The successor is judged by cross-validation. On the added bags the old model answers itself. On
those that it trained on, it is trained again in the same folds without the added bags.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import LabelError
from bagstudio.core.prediction import Prediction
from bagstudio.core.words import counted, figure, points
from bagstudio.evaluate.crossval import checked_splits, run_splits
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.splitting import Protocol, Split
from bagstudio.model.model import Model

_CHANCE = 0.05
_CHANGES = 200


class Measure(NamedTuple):
    """One count of errors for both models, in words. ``gain`` is 1 if the new one makes fewer."""

    title: str
    old: str
    new: str
    gain: int


class ChangedBag(NamedTuple):
    """A bag on which one model does better than the other."""

    bag: str
    label: str
    old: str
    new: str
    mended: bool


@dataclass(frozen=True)
class Succession:
    """Two models' held-out errors.

    Parameters
    ----------
    added, earlier : the measures on the bags that are new to the old model, and on the others.
    mended, broken : on how many bags the new model is nearer to the label, and further from it.
    changes : the first of those bags, the broken ones first.
    split : how the bags were split, in words.
    """

    added: list[Measure]
    earlier: list[Measure]
    mended: int
    broken: int
    changes: list[ChangedBag]
    split: str

    def conclusion(self) -> str:
        """A sentence, which says so where a sign test cannot tell the difference from chance."""
        from scipy.special import bdtr

        if not (count := self.mended + self.broken):
            return "The new model does as well as the old one on every held-out bag."
        clear = 2 * bdtr(min(self.mended, self.broken), count, 0.5) < _CHANCE
        said = f"The new model does better on {counted(self.mended, 'bag')} and worse on"
        return f"{said} {self.broken:,}." + " That could be chance." * (not clear)


def compare_with_successor(
    dataset: Dataset, old: Model, new: Model, evaluation: Evaluation | None = None
) -> Succession:
    """Compare two models, each at its own thresholds, on the data that the new one learned from.

    ``evaluation`` is the new model's cross-validation with the usual folds, if it has been run.
    """
    (split,) = checked_splits(dataset, new.settings, Protocol())
    if split.sets is not None:
        raise LabelError("Single instances are tested in sets, which differ between two models.")
    evaluation = evaluation or run_splits(dataset, [split], new.settings)
    seen = old.recognises(dataset) & dataset.labels.labelled
    added = np.flatnonzero(dataset.labels.labelled & ~seen)
    after = replace(evaluation.prediction, thresholds=new.thresholds)
    parts: dict[str, tuple[Array, Prediction]] = {}
    if len(added):
        part = dataset[added]
        parts["added"] = added, old.predict(part, trained_on=seen[added], findings=False)
    if seen.any():
        with suppress(LabelError):
            before = replace(_refitted(dataset, split, seen, old), thresholds=old.thresholds)
            parts["earlier"] = np.flatnonzero(seen), before[seen]
    measures, changes = {}, []
    for name, (bags, before) in parts.items():
        rounds = [_round(dataset[bags], said, new) for said in (before, after[bags])]
        measures[name] = _measures(*rounds)
        changes += _changes(*rounds)
    if not any(measures.values()):
        raise LabelError("No held-out bag has a label to compare the two models on.")
    mended = sum(change.mended for change in changes)
    return Succession(
        measures.get("added", []),
        measures.get("earlier", []),
        mended,
        len(changes) - mended,
        sorted(changes, key=lambda change: change.mended)[:_CHANGES],
        evaluation.split,
    )


def _refitted(dataset: Dataset, split: Split, seen: Array, old: Model) -> Prediction:
    source = replace(split.source, labels=split.source.labels.hide(~seen))
    own = replace(split, source=source, tested_folds=np.where(seen, split.tested_folds, -1))
    return run_splits(dataset, [own], old.settings).prediction


def _round(dataset: Dataset, said: Prediction, model: Model) -> HeldOutRound:
    folds = np.zeros(len(dataset), int)
    return HeldOutRound.of(replace(dataset, truth=None), said, folds, model.settings)


def _errors(held: HeldOutRound) -> tuple[str, Array, Array]:
    """What the labels are, the bags that have such a label, and each one's error."""
    bags, given, found = held.numbers
    if len(bags):
        return "numbers", bags, abs(given - found)
    bags, given, found = held.shares
    if len(bags):
        return "shares", bags, abs(given - found)[:, held.foreground].mean(axis=1)
    cases = held.bags if len(held.bags) else held.instances
    wrong = (cases.wanted != cases.called).any(axis=1)
    bags, places = np.unique(cases.bags, return_inverse=True)
    return "classes" if len(held.bags) else "instances", bags, np.bincount(places, wrong)


def _measures(old: HeldOutRound, new: HeldOutRound) -> list[Measure]:
    (kind, bags, before), (other, same, after) = _errors(old), _errors(new)
    if kind != other or not len(bags) or not np.array_equal(bags, same):
        return []
    if kind in ("numbers", "shares"):
        words, means = figure if kind == "numbers" else points, (before.mean(), after.mean())
        title = f"Mean error on {counted(len(bags), 'bag')}"
        return [Measure(title, words(means[0]), words(means[1]), int(np.sign(means[0] - means[1])))]
    if kind == "instances":
        return [_counts("Wrong instances", before.sum(), after.sum(), len(new.instances))]
    measures = []
    if old.background is not None and new.background is not None:
        good = new.bags.wanted[:, new.background]
        passed = [held.bags.called[:, held.background] for held in (old, new)]
        misses, alarms = ([(p & ~good).sum() for p in passed], [(good & ~p).sum() for p in passed])
        measures += [_counts("Misses", misses[0], misses[1], (~good).sum())] * int((~good).any())
        measures += [_counts("False alarms", alarms[0], alarms[1], good.sum())] * int(good.any())
    if not measures or len(new.classes) > 2:
        measures.append(_counts("Wrong verdicts", before.sum(), after.sum(), len(bags)))
    return measures


def _counts(title: str, old: float, new: float, total: int) -> Measure:
    before, after = (f"{int(count):,} of {total:,}" for count in (old, new))
    return Measure(title, before, after, int(np.sign(int(old) - int(new))))


def _changes(old: HeldOutRound, new: HeldOutRound) -> list[ChangedBag]:
    (kind, bags, before), (other, same, after) = _errors(old), _errors(new)
    if kind != other or not np.array_equal(bags, same):
        return []
    differ = ~np.isclose(before, after)
    return [
        ChangedBag(
            new.prediction.bag_names[bag],
            new.labels.words(bag),
            old.prediction.verdict(bag),
            new.prediction.verdict(bag),
            mended,
        )
        for bag, mended in zip(
            bags[differ].tolist(), (after < before)[differ].tolist(), strict=True
        )
    ]

"""The scores of a held-out round, for bags and for instances, each beside a constant guess."""

from dataclasses import dataclass, field, replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.metrics import areas, tallies
from bagstudio.core.targets.base import Target
from bagstudio.core.thresholds import decide, decide_sets
from bagstudio.evaluate.held_out import Cases, HeldOutRound
from bagstudio.evaluate.intervals import Resampler, Score, defined_mean, interval_of, ratio
from bagstudio.evaluate.number_scores import number_scores

# The ranking is cut into this many steps for the resamples only; the figure itself is exact.
_STEPS = 512
# Fewer bags than this, of a class or in all, give no score, however many instances they hold.
FEWEST_BAGS = 3
# Labels are held in single precision.
_SLACK = 1e-6


@dataclass(frozen=True)
class Level:
    """The scores that could be computed on ``count`` bags or instances, and figures per class.

    ``findings`` counts the true objects and the findings, where there are true outlines.
    """

    count: int = 0
    scores: dict[str, Score] = field(default_factory=dict)
    classes: dict[str, dict[str, float | None]] = field(default_factory=dict)
    findings: dict[str, int] = field(default_factory=dict)


def score_round(held_out: HeldOutRound) -> dict[str, Level]:
    resampler = Resampler(held_out.groups, held_out.prediction.predicted)
    measured = held_out.numbers[0]
    of_numbers = number_scores(held_out, resampler) if _enough(measured) else {}
    if held_out.prediction.estimated:
        return {"bag": Level(len(measured), of_numbers), "instance": Level()}
    bag, instance = (
        _level(held_out, cases, resampler) for cases in (held_out.bags, held_out.instances)
    )
    bag.scores.pop("dice", None)
    if held_out.prediction.assigned is not None and len(held_out.instances):
        bag = _whole_sets(held_out.instances, resampler)
    for target, among in held_out.labels.by_target().items():
        bags, given, found = held_out.paired(among, target.predicted(held_out.prediction))
        if target.scores and len(bags):
            scores = bag.scores | _errors(target, bags, given, found, resampler)
            bag = Level(bag.count + len(bags), scores, bag.classes)
    if covered := _share_coverage(held_out, resampler):
        bag.scores["coverage"] = covered
    if hit_rate := _hit_rate(held_out, resampler):
        instance.scores["hit_rate"] = hit_rate
    return {"bag": replace(bag, scores=bag.scores | of_numbers), "instance": instance}


def score_guesses(held_out: HeldOutRound, values: Array) -> dict[str, Score]:
    """The scores of bags if ``values``, a row for each bag, had been predicted for their labels."""
    resampler, cases = Resampler(held_out.groups, held_out.prediction.predicted), held_out.bags
    guessed = values[cases.bags]
    called = decide(guessed, None)[:, None] == np.arange(values.shape[1])
    if held_out.prediction.sets:
        called = decide_sets(guessed, held_out.background)
    scores = _level(held_out, replace(cases, values=guessed, called=called), resampler).scores
    for target, among in held_out.labels.by_target().items():
        bags = np.flatnonzero(among & held_out.prediction.predicted)
        scores |= _errors(target, bags, held_out.labels.values[bags], values[bags], resampler)
    return scores


def mean_level(levels: list[Level]) -> Level:
    """The mean over repeats. The figures per class and the counts are those of the first."""
    scores = {}
    for name, first in levels[0].scores.items():
        same = [level.scores[name] for level in levels if name in level.scores]
        samples = np.mean([score.samples for score in same], axis=0)
        value = float(np.mean([score.value for score in same]))
        ends = np.array([score.interval or (np.nan, np.nan) for score in same]).mean(axis=0)
        interval = None if np.isnan(ends[0]) else (float(ends[0]), float(ends[1]))
        deviation = float(np.std([score.value for score in same], ddof=1)) if same[1:] else None
        scores[name] = Score(value, samples, first.guess, interval, deviation=deviation)
    return replace(levels[0], scores=scores)


def _level(held_out: HeldOutRound, cases: Cases, resampler: Resampler) -> Level:
    every = range(len(held_out.classes))
    members = [cases.bags[cases.wanted[:, code]] for code in every]
    enough = np.array([_enough(bags) for bags in members])
    # Apart from the commonest class there must be enough, though it may be of several rare ones.
    others = np.delete(cases.wanted, np.argmax([_bag_count(bags) for bags in members]), axis=1)
    if not _enough(cases.bags[others.any(axis=1)] if others.any() else cases.bags):
        return Level(len(cases))
    outcomes = 2 * cases.wanted + cases.called.astype(np.int8)
    counts = np.stack([resampler.sums(cases.bags, outcomes[:, code], 4) for code in every], -1)
    alarms, misses, hits = counts[:, 1], counts[:, 2], counts[:, 3]
    recall, precision = ratio(hits, hits + misses), ratio(hits, hits + alarms)
    ranked = np.stack([_ranking(cases, code, resampler) for code in every], -1)
    support = cases.wanted.sum(axis=0)
    present = np.flatnonzero(support)
    # Of two classes, or of sets, the background only mirrors the others.
    rated = held_out.foreground if len(every) == 2 or held_out.prediction.sets else list(every)
    found = np.intersect1d(held_out.foreground, present)
    right = (cases.wanted == cases.called).all(axis=1)
    commonest = support.max()
    if cases.wanted.sum() > len(cases):
        commonest = np.unique(cases.wanted, axis=0, return_counts=True)[1].max()
    prevalence = support[np.intersect1d(rated, present)] / len(cases)
    # A mean over classes is as uncertain as its rarest class makes it.
    trials = np.array([resampler.trials(bags) for bags in members])
    by_class = len(present) * trials[present].min()
    by_found = max(len(found), 1) * trials[found].min(initial=len(cases))
    overall = resampler.trials(cases.bags)
    scores = {
        "accuracy": _score(resampler.mean(cases.bags, right), commonest / len(cases), overall),
        "auc": _score(defined_mean(ranked[0][:, rated]), 0.5, by_class),
        "balanced_accuracy": _score(defined_mean(recall), 1 / len(present), by_class),
        "average_precision": _score(
            defined_mean(ranked[1][:, rated]), defined_mean(prevalence), by_found
        ),
        "dice": _score(
            defined_mean(ratio(2 * hits, 2 * hits + alarms + misses)[:, found]),
            defined_mean(2 * support[found] / (support[found] + len(cases))),
            by_found,
        ),
    }
    figures = {
        "precision": precision[0],
        "recall": recall[0],
        "auc": ranked[0, 0],
        "average_precision": ranked[1, 0],
    }
    classes = {
        held_out.classes[code]: {
            "count": int(support[code]),
            **{key: _defined(row[code]) if enough[code] else None for key, row in figures.items()},
        }
        for code in present
    }
    return Level(len(cases), {k: s for k, s in scores.items() if not np.isnan(s.value)}, classes)


def _ranking(cases: Cases, code: int, resampler: Resampler) -> Array:
    """(2, 1 + resamples): one class's AUC and average precision."""
    wanted, values = cases.wanted[:, code], cases.values[:, code]
    distinct, positives, negatives = tallies(wanted, values)
    # Steps hold equal numbers of the rarer side, which keeps both curves close to the exact ones.
    rarer = np.cumsum(positives if positives.sum() < negatives.sum() else negatives)
    ends = np.searchsorted(rarer, np.linspace(1, rarer[-1], _STEPS // 2)).clip(max=len(rarer) - 1)
    edges = np.unique(-distinct[np.concatenate([ends, np.maximum(ends - 1, 0)])])
    width = len(edges) + 1
    cells = np.searchsorted(edges, -values) + width * wanted
    sums = resampler.sums(cases.bags, cells, 2 * width)
    result = np.array(areas(sums[:, width:], sums[:, :width]))
    result[:, 0] = areas(positives, negatives)
    return result


def _whole_sets(cases: Cases, resampler: Resampler) -> Level:
    """A set whose classes are assigned jointly is right only if all of it is."""
    bags, bag_of = np.unique(cases.bags, return_inverse=True)
    wrong = np.bincount(bag_of, (cases.wanted != cases.called).any(axis=1))
    orders = np.cumprod(1 / np.arange(cases.wanted.shape[1], 0, -1))
    chance = orders[np.minimum(np.bincount(bag_of), len(orders)) - 1].mean()
    accuracy = _score(resampler.mean(bags, wrong == 0), chance, resampler.trials(bags))
    return Level(len(bags), {"accuracy": accuracy} if _enough(bags) else {})


def _hit_rate(held_out: HeldOutRound, resampler: Resampler) -> Score | None:
    cases, background = held_out.instances, held_out.background
    if background is None or not len(cases) or np.diff(held_out.labels.offsets).max() == 1:
        return None
    truly = ~cases.wanted[:, background]
    order = np.lexsort((-cases.values[:, held_out.foreground].sum(axis=1), cases.bags))
    bags, first, sizes = np.unique(cases.bags, return_index=True, return_counts=True)
    held = np.add.reduceat(truly.astype(int), first)
    by_label = held_out.labels.values[bags][:, held_out.foreground].any(axis=1)
    positive = np.where(held_out.labels.stated[bags], by_label, held > 0)
    if not _enough(bags[positive]):
        return None
    hit = truly[order[first]][positive]
    guess, trials = (held / sizes)[positive].mean(), resampler.trials(bags[positive])
    return _score(resampler.mean(bags[positive], hit), guess, trials)


def _errors(
    target: Target, bags: Array, given: Array, found: Array, resampler: Resampler
) -> dict[str, Score]:
    scores = {}
    for score in target.scores if _enough(bags) else ():
        guess = score.errors(given, given.mean(axis=0)).mean()
        means = resampler.mean(bags, score.errors(given, found))
        scores[score.name] = _score(means, guess, resampler.trials(bags), is_error=True)
    return scores


def _share_coverage(held_out: HeldOutRound, resampler: Resampler) -> Score | None:
    """The part of the labelled shares that lie within their intervals."""
    intervals, among = held_out.prediction.share_intervals, held_out.labels.has_shares
    if intervals is None or not _enough(held_out.shares[0]):
        return None
    bags, given, low = held_out.paired(among, intervals[..., 0])
    high = held_out.paired(among, intervals[..., 1])[2]
    inside = (low - _SLACK <= given) & (given <= high + _SLACK)
    return _score(resampler.mean(bags, inside.mean(axis=1)), np.nan, resampler.trials(bags))


def _enough(bags: Array) -> bool:
    return _bag_count(bags) >= FEWEST_BAGS


def _bag_count(bags: Array) -> int:
    return int(np.count_nonzero(np.bincount(bags)))


def _score(values: Array, guess: float | Array, trials: float, is_error: bool = False) -> Score:
    value, samples = float(values[0]), values[1:]
    interval = interval_of(value, samples, trials, is_error=is_error)
    return Score(value, samples, _defined(float(guess)), interval)


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)

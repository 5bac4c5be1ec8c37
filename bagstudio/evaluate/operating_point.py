"""Thresholds that keep a limit on the misses, or on the false alarms, of new bags.

A limit holds on average over training sets. A new score falls below the k-th lowest of n held-out
ones with probability k / (n + 1), whatever their distribution (split conformal prediction). Where
n is too small for that to reach the limit, the tail of the scores is extrapolated.
"""

import math

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.error_limit import ErrorLimit
from bagstudio.core.errors import LabelError
from bagstudio.core.words import counted
from bagstudio.evaluate.held_out import HeldOutRound

# No margin can promise a limit of 0, which would call every bag the same. It gets this one's.
_LEAST_LIMIT = 0.001
_SATURATED = 1e-9  # Probabilities nearer than this to 0 or 1 count as equal.
_NONE = np.empty(0)


def miss_threshold(
    positives: Array, limit: float, groups: Array | None = None, negatives: Array = _NONE
) -> float:
    """A threshold that, on average, at most ``limit`` of new positives fall short of.

    Parameters
    ----------
    positives, negatives : held-out probabilities of not being background. Where the two lie apart,
        the threshold stays in the lower half of the gap, which costs no held-out false alarm.
    groups : the group of each positive. Those of one group count for less, as far as they agree.
    """
    cut = _lower_bound(_log_odds(positives), limit, groups, _log_odds(negatives))
    return _beyond(cut, -1)


def false_alarm_threshold(
    negatives: Array, limit: float, groups: Array | None = None, positives: Array = _NONE
) -> float:
    """A threshold that, on average, at most ``limit`` of new background bags reach.

    It mirrors ``miss_threshold``, and needs no positives.
    """
    cut = _lower_bound(-_log_odds(negatives), limit, groups, -_log_odds(positives))
    return _beyond(-cut, 1)


class OperatingCurve:
    """Held-out misses and false alarms at any threshold on "not background"."""

    def __init__(self, held_out: HeldOutRound, level: str) -> None:
        cases = held_out.cases(level)
        background = held_out.background
        if background is None:
            raise LabelError(
                "A threshold needs a background class.", "Mark one, or set {background}."
            )
        scores, positive = 1 - cases.values[:, background], ~cases.wanted[:, background]
        if held_out.prediction.sets and level == "bag":
            scores = cases.values[:, held_out.foreground].max(axis=1)
        order = np.argsort(scores)
        scores, positive = scores[order], positive[order]
        self.positives: Array = scores[positive]
        self.negatives: Array = scores[~positive]
        groups = held_out.groups[cases.bags[order]]
        self._groups = {"miss": groups[positive], "false alarm": groups[~positive]}
        if not len(self.negatives):
            raise LabelError(f"A threshold needs held-out {level}s of the background.")

    def errors(self, threshold: float) -> tuple[int, int]:
        """How many positives are missed, and how many negatives raise an alarm."""
        passed = len(self.negatives) - int(np.searchsorted(self.negatives, threshold))
        return int(np.searchsorted(self.positives, threshold)), passed

    def threshold_for(self, limit: ErrorLimit) -> float:
        """A threshold that, on average, keeps the limit on new bags."""
        groups = self._groups[limit.kind]
        if limit.kind == "false alarm":
            return false_alarm_threshold(self.negatives, limit.rate, groups, self.positives)
        if not len(self.positives):
            raise LabelError(
                "A limit on misses needs labelled bags that are not background.",
                "Label some, or limit the false alarms instead.",
            )
        return miss_threshold(self.positives, limit.rate, groups, self.negatives)

    def describe(self, threshold: float) -> str:
        counts = zip(self.errors(threshold), (self.positives, self.negatives), strict=True)
        return ", ".join(
            f"{name} {wrong:,} of {len(cases):,} ({wrong / len(cases):.1%})"
            for name, (wrong, cases) in zip(("misses", "false alarms"), counts, strict=True)
            if len(cases)
        )

    def shortfall(self, limit: ErrorLimit) -> str:
        """What the held-out bags do show, where they are too few to show this limit; else ""."""
        scores, noun, cost = self.positives, "positive bag", "false alarms"
        if limit.kind == "false alarm":
            scores, noun, cost = self.negatives, "background bag", "misses"
        if not len(scores):
            return f"No {noun} is labelled yet, so this limit sets no threshold."
        rate, groups = limit.rate, self._groups[limit.kind]
        count = _effective_count(_log_odds(scores), groups)
        if _rank(rate, count):
            return ""
        have = counted(len(scores), noun)
        if count < len(scores):
            have += f" in {counted(len(np.unique(groups)), 'group')}"
        needed = f"takes {math.ceil(1 / rate - 1 - 1e-9):,}" if rate else "cannot be shown"
        return (
            f"{have} can only show a {limit.kind} rate of at most {1 / (count + 1):.1%}; "
            f"{100 * rate:g}% {needed}. So the threshold keeps a margin, at the cost of more "
            f"{cost}."
        )


def _lower_bound(scores: Array, limit: float, groups: Array | None, others: Array) -> float:
    """A value that on average at most ``limit`` of new scores lie below."""
    count = _effective_count(scores, groups)
    ranked = np.sort(scores)[((np.arange(count) + 0.5) * len(scores) / count).astype(int)]
    if rank := _rank(limit, count):
        bound = ranked[rank - 1]
    elif count > 1:
        bound = min(scores.min(), _tail_bound(ranked, limit or _LEAST_LIMIT))
    else:
        # One example shows no spread, so only the other side says how far scores can fall.
        bound = min(scores.min(), np.median(others)) if len(others) else scores.min()
    if len(others) and others.max() < bound:
        bound = min(bound, (others.max() + max(scores.min(), others.max())) / 2)
    return float(bound)


def _tail_bound(ranked: Array, limit: float) -> float:
    """The prediction bound of an exponential tail that is fitted to the lower half of the scores.

    With m scores below the pivot, by T in all, a new one lies more than cT below it with
    probability (m + 1) / (n + 1) / (1 + c) ** m. That allows for the error in the tail's scale.
    """
    below = len(ranked) // 2
    spread = (ranked[below] - ranked[:below]).sum()
    factor = ((below + 1) / (len(ranked) + 1) / limit) ** (1 / below) - 1
    return float(ranked[below] - factor * spread)


def _rank(limit: float, count: int) -> int:
    return min(int(limit * (count + 1) + 1e-9), count)


def _effective_count(scores: Array, groups: Array | None) -> int:
    """How many independent scores these are worth, by Kish's design effect."""
    if groups is None:
        return len(scores)
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    means = np.bincount(codes, scores) / sizes
    alike = means[codes].var() / scores.var() if np.ptp(scores) else 1
    return max(round(len(scores) / (1 + alike * (sizes[codes].mean() - 1))), 1)


def _log_odds(probabilities: Array) -> Array:
    inside = np.clip(np.asarray(probabilities, float), _SATURATED, 1 - _SATURATED)
    return np.asarray(np.log(inside / (1 - inside)))


def _beyond(log_odds: float, side: int) -> float:
    """The probability a hair to one side of these log odds, so that equal scores count as safe."""
    probability = (1 + math.tanh(log_odds / 2)) / 2
    return float(np.clip(probability + side * 2 * _SATURATED, 0, 1))

"""The score of a spot: how novel it is, and how much it resembles the witnesses."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.metrics import auc
from bagstudio.learn.detection.candidates import Candidates
from bagstudio.learn.detection.exemplars import Exemplars, fit_exemplars
from bagstudio.learn.stored import require, shaped, stored

# Novelty counts not at all up to the first held-out bag AUC, and fully from the second.
_USELESS_AUC, _USEFUL_AUC = 0.6, 0.8
# Until positive bags show otherwise it has the second, with the weight of this many bags.
_PRIOR_BAGS = 3
# The witnesses that a positive bag gives: where they are novel, and where they are common.
_RARE_WITNESSES, _COMMON_WITNESSES = 3, 10
# The most exemplars of each sort, which bounds the time that a fit and a prediction take.
_WITNESSES, _HARD, _TYPICAL = 800, 600, 250
_HARD_PER_BAG = 12
# The ridge penalty of an instance whose class is inferred, and of one that the user marked.
_PENALTY, _MARKED_PENALTY = 0.3, 0.1
# Novelty up to this many standard deviations is ordinary.
_ORDINARY = 2.0
_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Teaching:
    """What the labels say, with a column for each kind: a class other than the background.

    Attributes
    ----------
    clear : whether each bag is all background.
    holds : (bags, kinds), whether each bag has a witness of the kind.
    folds : each bag's fold.
    marks : each candidate's own label: a kind's column, ``CLEAR`` or ``UNMARKED``.
    """

    clear: Array
    holds: Array
    folds: Array
    marks: Array


CLEAR, UNMARKED = -1, -2


@stored("spot-scorer")
class SpotScorer:
    """Scores in standard deviations of the background's instances, which average 0.

    The first output of ``exemplars`` is the novelty of similar instances that the user marked as
    background, and each other one is the resemblance to a kind. ``mix`` holds the factors of the
    novelty, of that first output and of the others' sum, and a shift.
    """

    exemplars: Exemplars
    mix: Array

    def __post_init__(self) -> None:
        shaped(self.mix, 4)
        require(self.exemplars.weights.shape[1] > 1, "a scorer has no kind")

    def __call__(self, directions: Array, novelty: Array) -> tuple[Array, Array]:
        """Each instance's score, and (instances, kinds) its resemblances."""
        return self.combine(self.exemplars(directions), novelty)

    def combine(self, outputs: Array, novelty: Array) -> tuple[Array, Array]:
        terms = novelty, outputs[:, 0], outputs[:, 1:].sum(axis=1), np.ones_like(novelty)
        return self.mix @ terms, outputs[:, 1:]


def novelty_weight(found: Candidates, taught: Teaching) -> float:
    """From 0 to 1: how far the positive bags stand out by their most novel instance.

    Cracks and stains do. A kind of tissue does not, and has to be found by contrast.
    """
    positive = np.asarray(taught.holds.any(axis=1))
    if not positive.any():
        return 1.0
    known, count = positive | taught.clear, positive.sum()
    seen = auc(positive[known], found.novelty[found.peaks(found.novelty)][known])
    expected = (seen * count + 0.9 * _PRIOR_BAGS) / (count + _PRIOR_BAGS)
    return float(np.interp(expected, [_USELESS_AUC, _USEFUL_AUC], [0, 1]))


def fit_scorer(
    found: Candidates, taught: Teaching, weight: float, rng: np.random.Generator
) -> tuple[SpotScorer, Array, Array]:
    """Alternate between choosing exemplars by held-out scores and fitting them.

    Returns the scorer, and the held-out scores and resemblances of the candidates.
    """
    clear = np.where(taught.marks == UNMARKED, taught.clear[found.bags], taught.marks == CLEAR)
    usual = clear & found.typical & taught.clear[found.bags]
    factor, shift = _standardising(found.novelty[usual])
    novelty = found.novelty * factor + shift
    scores = weight * novelty
    scores += (1 - weight) * np.polyval(_standardising(found.contrast[usual]), found.contrast)
    kinds = np.zeros((len(scores), taught.holds.shape[1]), np.float32)
    count = round(np.interp(weight, [0, 1], [_COMMON_WITNESSES, _RARE_WITNESSES]))
    typical = _some(usual, rng.random(len(scores)), _TYPICAL)
    corrected = clear & np.isin(found.bags, found.bags[taught.marks == CLEAR])
    familiar = np.where(corrected, novelty - _ORDINARY, 0).clip(0)
    hard = np.zeros(len(scores), bool)
    for _ in range(_ROUNDS if taught.holds.any() else 1):
        targets = _witnesses(found, taught, scores, kinds, count, rng)
        high = clear & ~hard & (found.ranks(scores) < _HARD_PER_BAG)
        hard |= _some(high, scores, _HARD // _ROUNDS)
        marked = _some(taught.marks == CLEAR, novelty, _HARD)
        chosen = np.flatnonzero(targets.any(axis=1) | typical | hard | marked)
        exemplars, outputs = fit_exemplars(
            found.directions,
            taught.folds[found.bags],
            chosen,
            np.column_stack([familiar, targets]).astype(np.float32)[chosen],
            np.where(taught.marks[chosen] == UNMARKED, _PENALTY, _MARKED_PENALTY),
        )
        own = _standardising(outputs[usual, 1:].sum(axis=1))[0]
        scorer = SpotScorer(exemplars, np.array([weight * factor, -weight, own, 0]))
        scale, offset = _standardising(scorer.combine(outputs, found.novelty)[0][usual])
        scorer = SpotScorer(exemplars, scorer.mix * scale + [0, 0, 0, offset])
        scores, kinds = scorer.combine(outputs, found.novelty)
    return scorer, scores, kinds


def _witnesses(
    found: Candidates,
    taught: Teaching,
    scores: Array,
    kinds: Array,
    count: int,
    rng: np.random.Generator,
) -> Array:
    """(candidates, kinds) targets. A bag's witnesses of a kind are those that are marked so, or
    else its ``count`` highest. The rows of all others are 0."""
    targets = taught.marks[:, None] == np.arange(kinds.shape[1])
    turns = found.ranks(np.where(targets.any(axis=1), rng.random(len(scores)), -1)).astype(float)
    held = taught.holds[found.bags]
    # Of the kinds that its bag holds, an instance stands for the one that it resembles the most.
    resembled = np.where(held, kinds, -np.inf)
    free = (resembled == resembled.max(axis=1, keepdims=True)) & (taught.marks == UNMARKED)[:, None]
    for kind in np.flatnonzero(taught.holds.any(axis=0)):
        open_to = held[:, kind] & free[:, kind] & ~np.isin(found.bags, found.bags[targets[:, kind]])
        ranks = found.ranks(np.where(open_to, scores, -np.inf))
        taken = open_to & (ranks < count)
        targets[taken, kind], turns[taken] = True, ranks[taken]
    targets[~_some(targets.any(axis=1), -turns - rng.random(len(turns)), _WITNESSES)] = False
    return np.asarray(targets / targets.sum(axis=1, keepdims=True).clip(1))


def _some(mask: Array, priority: Array, most: int) -> Array:
    """The mask, thinned to at most ``most`` of the highest priority."""
    rows = np.flatnonzero(mask)
    kept = np.zeros_like(mask)
    kept[rows[np.argsort(-priority[rows])[:most]]] = True
    return kept


def _standardising(values: Array) -> tuple[float, float]:
    """The factor and the shift that give these values a mean of 0 and a deviation of 1."""
    factor = 1 / max(float(values.std()), 1e-3)
    return factor, -factor * float(values.mean())

"""The score of a spot: how novel it is, and how much it resembles the witnesses."""

from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.metrics import auc
from bagstudio.learn.detection.candidates import Candidates
from bagstudio.learn.detection.examples import (
    GLARING,
    Teaching,
    choose_examples,
    highest,
    witness_targets,
)
from bagstudio.learn.detection.exemplars import Exemplars, cross_fit
from bagstudio.learn.stored import require, shaped, stored

# Novelty counts not at all up to the first held-out bag AUC, and fully from the second.
_USELESS_AUC, _USEFUL_AUC = 0.55, 0.65
# Until positive bags show otherwise it has this AUC, with the weight of this many bags.
_PRIOR_AUC, _PRIOR_BAGS = 0.8, 2
# The witnesses that a positive bag gives: where they are novel, and where they are common.
_RARE_WITNESSES, _COMMON_WITNESSES = 3, 10
# The most background instances to learn from: those that score highest, and typical ones.
_HARD, _TYPICAL = 600, 200
_HARD_PER_BAG = 12
# The kernel's concentration, and how many standard deviations of novelty it is worth to look just
# like a witness. Past 10 positive bags, both grow with this power of their number.
_CONCENTRATION, _RESEMBLANCE, _GROWTH = 2.0, 14.0, 0.25
# The rounds of choosing examples grow likewise, up to the second number: among many bags, the
# first choices miss more of the faint witnesses and of the background that looks like them.
_ROUNDS, _MOST_ROUNDS = 2, 4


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
        # A discount never adds novelty, and a glaring instance's grows with its distance.
        discount = outputs[:, 0].clip(0) * np.minimum(self.mix[1], -self.mix[0] * novelty / GLARING)
        scores = self.mix[0] * novelty + discount + self.mix[2] * outputs[:, 1:].sum(axis=1)
        return scores + self.mix[3], outputs[:, 1:]


def novelty_weight(found: Candidates, taught: Teaching) -> float:
    """From 0 to 1: how far the positive bags stand out by their most novel instance.

    Cracks and stains do, both beside other bags' peaks and beside the rest of their own bag. A
    kind of tissue does not, and has to be found by contrast.
    """
    positive = np.asarray(taught.holds.any(axis=1))
    if not positive.any():
        return 1.0
    known, count = positive | taught.clear, positive.sum()
    peaks, owners = found.novelty[found.peaks(found.novelty)], found.bags[found.typical]
    levels = np.bincount(owners, found.novelty[found.typical]) / np.bincount(owners)
    seen = np.mean([auc(positive[known], v[known]) for v in (peaks, peaks / (levels + 1e-9))])
    expected = (seen * count + _PRIOR_AUC * _PRIOR_BAGS) / (count + _PRIOR_BAGS)
    return float(np.interp(expected, [_USELESS_AUC, _USEFUL_AUC], [0, 1]))


@dataclass(frozen=True, eq=False)
class Training:
    """A scorer with the examples that it was fitted to, so that those of a few bags can be changed.

    Attributes
    ----------
    owners, targets, penalties : for each exemplar. Its owner is the key of its bag.
    standard : the factor and the shift that put novelty in standard deviations.
    witnesses : how many a positive bag gives.
    """

    scorer: SpotScorer
    owners: Array
    targets: Array
    penalties: Array
    standard: tuple[float, float]
    witnesses: int

    def without(self, keys: Array) -> "Training":
        """Less the examples of these bags. Only ``extended`` fits the rest again."""
        kept, old = ~np.isin(self.owners, keys), self.scorer.exemplars
        exemplars = replace(old, directions=old.directions[kept], weights=old.weights[kept])
        return replace(
            self,
            scorer=replace(self.scorer, exemplars=exemplars),
            owners=self.owners[kept],
            targets=self.targets[kept],
            penalties=self.penalties[kept],
        )

    def extended(
        self, found: Candidates, taught: Teaching, keys: Array, rng: np.random.Generator
    ) -> "Training":
        """With examples from other bags, chosen by the present scores."""
        scores, kinds = self.scorer(found.directions, found.novelty)
        chosen, targets, penalties = choose_examples(
            found,
            taught,
            self.standard,
            witness_targets(found, taught, scores, kinds, self.witnesses, rng),
            taught.is_background(found) & (found.ranks(scores) < _RARE_WITNESSES),
        )
        old = self.scorer.exemplars
        directions = np.concatenate([old.directions, found.directions[chosen]])
        targets = np.concatenate([self.targets, targets])
        penalties = np.concatenate([self.penalties, penalties])
        exemplars = Exemplars.fit(directions, targets, penalties, old.concentration)
        return replace(
            self,
            scorer=replace(self.scorer, exemplars=exemplars),
            owners=np.concatenate([self.owners, keys[found.bags[chosen]]]),
            targets=targets,
            penalties=penalties,
        )


def fit_scorer(
    found: Candidates, taught: Teaching, keys: Array, rng: np.random.Generator
) -> tuple[Training, Array, Array]:
    """Alternate between choosing examples by held-out scores and fitting them.

    Returns the training, and the held-out scores and resemblances of the candidates.
    """
    weight, clear = novelty_weight(found, taught), taught.is_background(found)
    usual = found.typical & taught.clear[found.bags]
    standard = _standardising(found.novelty[usual])
    novelty = np.polyval(standard, found.novelty)
    contrast = np.polyval(_standardising(found.contrast[usual]), found.contrast)
    scores = weight * novelty + (1 - weight) * contrast
    kinds = np.zeros((len(scores), taught.holds.shape[1]), np.float32)
    count = round(np.interp(weight, [0, 1], [_COMMON_WITNESSES, _RARE_WITNESSES]))
    positives = int(np.count_nonzero(taught.holds.any(axis=1)))
    growth = max(positives / 10, 1) ** _GROWTH
    concentration, resemblance = _CONCENTRATION * growth, _RESEMBLANCE * growth
    negatives = highest(usual, rng.random(len(scores)), _TYPICAL)
    rounds = min(round(_ROUNDS * growth), _MOST_ROUNDS)
    for _ in range(rounds if positives else 1):
        high = clear & ~negatives & (found.ranks(scores) < _HARD_PER_BAG)
        negatives |= highest(high, scores, _HARD // rounds)
        witnesses = witness_targets(found, taught, scores, kinds, count, rng)
        chosen, targets, penalties = choose_examples(found, taught, standard, witnesses, negatives)
        exemplars, outputs = cross_fit(
            found.directions, taught.folds[found.bags], chosen, targets, penalties, concentration
        )
        scorer = SpotScorer(exemplars, np.array([weight * standard[0], -weight, resemblance, 0]))
        scale, offset = _standardising(scorer.combine(outputs, found.novelty)[0][usual])
        scorer = SpotScorer(exemplars, scorer.mix * scale + [0, 0, 0, offset])
        scores, kinds = scorer.combine(outputs, found.novelty)
    owners = keys[found.bags[chosen]]
    return Training(scorer, owners, targets, penalties, standard, count), scores, kinds


def _standardising(values: Array) -> tuple[float, float]:
    """The factor and the shift that give these values a mean of 0 and a deviation of 1."""
    factor = 1 / max(float(values.std()), 1e-3)
    return factor, -factor * float(values.mean())

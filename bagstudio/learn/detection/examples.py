"""Which instances the exemplars are fitted to, and their targets."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.detection.candidates import Candidates

# The most witnesses and marked background instances, which bounds the time of a fit.
_WITNESSES, _CORRECTIONS = 500, 600
# The ridge penalty of an instance whose class is inferred, and of one that the user marked.
_PENALTY, _MARKED_PENALTY = 0.3, 0.1
# Novelty up to this many standard deviations is ordinary.
_ORDINARY = 2.0
#: From this distance on, in standard deviations, a discount is learned as a part of the distance.
#: A little of each spills over to all instances, so a huge one would drown their own scores.
GLARING = 100.0
# A bag in sequence may hold one brief event. So only those beside its peak are witnesses too, and
# only if they reach this part of the peak's score.
_SAME_EVENT = 0.5


@dataclass(frozen=True, eq=False)
class Teaching:
    """What the labels say, with a column for each kind: a class other than the background.

    Attributes
    ----------
    clear : whether each bag is all background.
    holds : (bags, kinds), whether each bag has a witness of the kind.
    folds : each bag's fold.
    marks : each candidate's own label: a kind's column, ``CLEAR`` or ``UNMARKED``.
    in_sequence : whether successive rows of a bag are neighbours.
    is_film : whether a bag shows each thing many times, in the frames of a video.
    """

    clear: Array
    holds: Array
    folds: Array
    marks: Array
    in_sequence: bool = False
    is_film: bool = False

    def is_background(self, found: Candidates) -> Array:
        """Whether each candidate is known to be background, by its own label or its bag's."""
        return np.where(self.marks == UNMARKED, self.clear[found.bags], self.marks == CLEAR)


CLEAR, UNMARKED = -1, -2


def choose_examples(
    found: Candidates,
    taught: Teaching,
    standard: tuple[float, float],
    witnesses: Array,
    negatives: Array,
) -> tuple[Array, Array, Array]:
    """The positions of the examples among the candidates, their targets and their penalties.

    The first target is the novelty to discount, in bags where the user marked some background.

    Parameters
    ----------
    standard : the factor and the shift that put novelty in standard deviations.
    witnesses : from ``witness_targets``.
    negatives : the mask of the background's candidates to learn from, beside those marked so.
    """
    marked, novelty = taught.marks == CLEAR, np.polyval(standard, found.novelty)
    chosen = witnesses.any(axis=1) | negatives | highest(marked, novelty, _CORRECTIONS)
    corrected = taught.is_background(found) & np.isin(found.bags, found.bags[marked])
    discount = np.where(corrected, novelty - _ORDINARY, 0).clip(0)
    discount /= np.maximum(standard[0] * found.novelty / GLARING, 1)
    targets = np.column_stack([discount, witnesses]).astype(np.float32)
    penalties = np.where(taught.marks == UNMARKED, _PENALTY, _MARKED_PENALTY)
    return np.flatnonzero(chosen), targets[chosen], penalties[chosen]


def witness_targets(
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
        top = np.flatnonzero(ranks == 0)[found.bags]
        strong = scores >= _SAME_EVENT * scores[top]
        if taught.in_sequence:
            taken &= (ranks == 0) | (strong & (abs(found.rows - found.rows[top]) <= 1))
        elif taught.is_film and kinds.shape[1] > 1:
            # A view of a thing that no witness shows could be taken for any kind.
            taken |= open_to & strong
        targets[taken, kind], turns[taken] = True, ranks[taken]
    targets[~highest(targets.any(axis=1), -turns - rng.random(len(turns)), _WITNESSES)] = False
    return np.asarray(targets / targets.sum(axis=1, keepdims=True).clip(1))


def highest(mask: Array, priority: Array, most: int) -> Array:
    """The mask, thinned to at most ``most`` of the highest priority."""
    rows = np.flatnonzero(mask)
    kept = np.zeros_like(mask)
    kept[rows[np.argsort(-priority[rows])[:most]]] = True
    return kept

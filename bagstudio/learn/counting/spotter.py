"""Finding objects one by one, having been told only how many each image holds.

An image's highest peaks, as many as its count, are taken to be its objects, and teach the score
that the peaks of the other images are then found by. That only mends a start which is partly
right, so several starts are tried, and the one that counts best goes on.
"""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.classifiers.combiners import sigmoid
from bagstudio.learn.counting.peaks import best_cut, neighbours_of, peaks_of, ranks_in_bag
from bagstudio.learn.detection.candidates import spread_rows
from bagstudio.learn.detection.exemplars import Exemplars, cross_fit
from bagstudio.learn.detection.gaussian import Whitening, fit_whitenings
from bagstudio.learn.detection.peak_curve import PeakCurve
from bagstudio.learn.stored import require, stored

# How deep the valley between two objects must be: not at all, or to this part of the lower one.
_VALLEYS = (1.0, 0.6)
# The instances that the Gaussian is estimated from, and the most that are scored at once.
_SAMPLE, _BLOCK_ROWS = 20_000, 4096
# Training looks for peaks in this highest part of the instances, or in so many for each object.
_SEARCHED, _SEARCHED_PER_OBJECT = 0.1, 12
# Odd instances that are each tried as the pattern, on the oddest few of every bag.
_SEEDS, _ODDEST, _ODD_PER_OBJECT = 300, 20, 4
_MOST_ODD, _MOST_ALIKE = 4000, 30
# The most exemplars: objects, the highest other peaks, and any instances.
_OBJECTS, _HARD, _TYPICAL = 600, 500, 250
_PENALTY, _CONCENTRATION = 0.5, 2.0
_LINEAR_ROUNDS, _KERNEL_ROUNDS = 2, 3
_SLOPES = np.geomspace(5, 20, 7)


@stored("spotter")
class Spotter:
    """An object is a peak of the resemblance to ``exemplars`` that passes the curve's threshold.

    ``valley`` is that of ``peaks_of``.
    """

    whitening: Whitening
    exemplars: Exemplars
    curve: PeakCurve
    valley: float

    def __post_init__(self) -> None:
        require(0 < self.valley <= 1, "a valley is out of range")

    def __call__(self, bags: Bags) -> tuple[Array, Array]:
        """Each instance's score from 0 to 1, and the rows of the objects."""
        scores = np.empty(bags.n_instances)
        for start in range(0, len(scores), _BLOCK_ROWS):
            checkpoint()
            block = slice(start, start + _BLOCK_ROWS)
            scores[block] = self.exemplars(self.whitening(bags.values[block])[0])[:, 0]
        cut = self.curve.threshold
        rows = peaks_of(scores, neighbours_of(bags), self.valley, self.valley * cut)
        return sigmoid(self.curve.log_odds(scores)), rows[scores[rows] > cut]

    def counts(self, bags: Bags) -> Array:
        return np.bincount(bags.bag_of[self(bags)[1]], minlength=len(bags))


@dataclass(frozen=True, eq=False)
class Tally:
    """The peaks of a score in the training bags, and how well they count.

    ``wanted`` marks the highest peaks of each bag, as many as its count.
    """

    scores: Array
    valley: float
    rows: Array
    wanted: Array
    cut: float
    error: float


@dataclass(eq=False)
class SpotterTraining:
    """Bags in memory with their counts. Scores of one of the ``folds`` come from the others."""

    bags: Bags
    counts: Array
    folds: Array
    rng: np.random.Generator

    def __post_init__(self) -> None:
        owners, rows = spread_rows(self.bags.sizes, _SAMPLE, self.rng)
        sample = self.bags.X[self.bags.offsets[owners] + rows]
        self.whitening = fit_whitenings(sample, np.zeros(len(sample)), 1, False)[0]
        self.directions, self.novelty = self.whitening(self.bags.X)
        self._neighbours = neighbours_of(self.bags)
        self.centre = self.directions.mean(axis=0)

    def fit(self, density: Array, hopeless: float) -> tuple[Spotter, Array] | None:
        """The spotter and its held-out counts; None once its mean error stays above ``hopeless``.

        ``density`` holds the instance values of a regression on the counts, which is one start.
        """
        novelty = self.novelty - self.bags.mean(self.novelty)[self.bags.bag_of]
        tallies = [self._tally(start) for start in (novelty, density, self._best_pattern())]
        for _ in range(_LINEAR_ROUNDS):
            tallies = [self._tally(self._by_mean(tally)) for tally in tallies]
        tally = min(tallies, key=lambda tally: tally.error)
        for _ in range(_KERNEL_ROUNDS):
            if not tally.wanted.any():
                return None
            exemplars, scores = self._by_exemplars(tally)
            tally = self._tally(scores)
            if tally.error > hopeless or tally.cut <= 0:
                return None
        found = self.bags.bag_of[tally.rows[tally.scores[tally.rows] > tally.cut]]
        spotter = Spotter(self.whitening, exemplars, _curve(tally), tally.valley)
        return spotter, np.bincount(found, minlength=len(self.bags))

    def _floor(self, scores: Array) -> float:
        """The score below which no object is looked for."""
        part = max(_SEARCHED, _SEARCHED_PER_OBJECT * self.counts.sum() / len(scores))
        return float(np.quantile(scores, 1 - part)) if part < 1 else -np.inf

    def _tally(self, scores: Array) -> Tally:
        checkpoint()
        tallies, floor = [], max(self._floor(scores), 0)
        for valley in _VALLEYS:
            rows = peaks_of(scores, self._neighbours, valley, floor)
            owners = self.bags.bag_of[rows]
            wanted = ranks_in_bag(owners, scores[rows]) < self.counts[owners]
            cut, error = best_cut(owners, scores[rows], self.counts)
            tallies.append(Tally(scores, valley, rows, wanted, cut, error))
        # Of equals, the later keeps a large object in one piece.
        return min(reversed(tallies), key=lambda tally: tally.error)

    def _best_pattern(self) -> Array:
        """The resemblance to that kind of odd instance which counts best.

        Dust and platelets are both odd, and only the counts tell which of them is meant.
        """
        rows = peaks_of(self.novelty, self._neighbours, 1, -1)
        owners = self.bags.bag_of[rows]
        ranks, counts = ranks_in_bag(owners, self.novelty[rows]), self.counts[owners]
        lateness = ranks / (_ODDEST + _ODD_PER_OBJECT * counts)
        odd = np.sort(np.argsort(lateness)[: min(np.count_nonzero(lateness < 1), _MOST_ODD)])
        seeds = odd[(counts[odd] > 0) & (ranks[odd] < _ODD_PER_OBJECT * (counts[odd] + 1))]
        pool = self.directions[rows[odd]]
        patterns = self.directions[rows[self.rng.permutation(seeds)[:_SEEDS]]]
        alike = min(int(np.clip(self.counts.sum() / 3, 3, _MOST_ALIKE)), len(pool))
        for _ in range(2):
            patterns = pool[np.argpartition(-patterns @ pool.T, alike - 1)[:, :alike]].mean(axis=1)
        errors = [best_cut(owners[odd], scores, self.counts)[1] for scores in patterns @ pool.T]
        return np.asarray(self.directions @ patterns[np.argmin(errors)])

    def _by_mean(self, tally: Tally) -> Array:
        """The resemblance to the mean object of the other folds: a matched filter."""
        objects, folds = tally.rows[tally.wanted], self.folds[self.bags.bag_of]
        others = folds[objects] != np.arange(folds.max() + 1)[:, None]
        weights = others / others.sum(axis=1, keepdims=True).clip(1)
        filters = weights.astype(np.float32) @ (self.directions[objects] - self.centre)
        scores = (self.directions @ filters.T)[np.arange(len(folds)), folds]
        return np.asarray(scores - (filters @ self.centre)[folds])

    def _by_exemplars(self, tally: Tally) -> tuple[Exemplars, Array]:
        """Tell the objects from the highest other peaks, and from instances in general."""
        objects, others = tally.rows[tally.wanted], tally.rows[~tally.wanted]
        apart = np.ones(self.bags.n_instances, bool)
        apart[self._neighbours[objects]] = False
        hard = others[np.argsort(-tally.scores[others])[:_HARD]]
        typical = self.rng.permutation(np.flatnonzero(apart))[:_TYPICAL]
        objects = self.rng.permutation(objects)[:_OBJECTS]
        chosen = np.append(objects, np.union1d(hard, typical))
        # A filter, which is cheap, rules out most instances before the kernel is asked.
        rough = self.directions @ self.directions[objects].mean(axis=0)
        rows = np.union1d(np.flatnonzero(rough > self._floor(rough)), chosen)
        exemplars, outputs = cross_fit(
            self.directions[rows],
            self.folds[self.bags.bag_of[rows]],
            np.searchsorted(rows, chosen),
            (np.arange(len(chosen)) < len(objects)).astype(np.float32)[:, None],
            np.full(len(chosen), _PENALTY),
            _CONCENTRATION,
        )
        scores = np.zeros(self.bags.n_instances, np.float32)
        scores[rows] = outputs[:, 0]
        return exemplars, scores


def _curve(tally: Tally) -> PeakCurve:
    """The curve under which the peaks that the counts ask for are likeliest to be the objects."""
    curves = [PeakCurve(tally.cut, float(slope)) for slope in _SLOPES]
    signs, scores = np.where(tally.wanted, -1, 1), tally.scores[tally.rows]
    return min(curves, key=lambda curve: np.logaddexp(0, signs * curve.log_odds(scores)).sum())

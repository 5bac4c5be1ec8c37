"""Scores with 95% intervals, from resampling whole groups.

Every score is a function of sums over groups, so all resamples take one matrix product.
"""

from dataclasses import dataclass, field

import numpy as np

from bagstudio.core.arrays import Array

RESAMPLES = 500
# More groups than this are merged at random, which leaves the spread of a sum as it is.
_MAX_UNITS = 1000
# Resampling cannot show that a whole group may fail where none did. So the spread is pooled with
# that of this many groups that are wholly right or wrong. benchmarks/promises.py has the coverage.
_UNSEEN_GROUPS = 0.1


@dataclass(frozen=True, eq=False)
class Score:
    """A figure from 0 to 1, with its interval and what guessing would score.

    Parameters
    ----------
    samples : its value in each resample.
    guess : the score of always giving the same answer.
    interval : where the score on new bags lies, 95 times in 100; None from a single group.
    size_guess : the score of bag or image size alone, where that beats chance.
    deviation : the standard deviation of the repeats, if there were several.
    """

    value: float
    samples: Array = field(repr=False)
    guess: float | None = None
    interval: tuple[float, float] | None = None
    size_guess: float | None = None
    deviation: float | None = None

    @property
    def spread(self) -> float:
        """The ``deviation``, or from a single round the standard error of the resamples."""
        defined = self.samples[~np.isnan(self.samples)]
        error = float(defined.std()) if len(defined) else 0.0
        return error if self.deviation is None else self.deviation


def interval_of(
    value: float, samples: Array, trials: float, *, is_error: bool = False
) -> tuple[float, float] | None:
    """Clopper and Pearson's 95% interval, for as many independent trials as would spread like the
    resamples. So a perfect score on few bags still has a wide one.

    Parameters
    ----------
    trials : how many independent groups the score rests on.
    is_error : whether it is a mean of errors of any size, rather than of rights and wrongs.
    """
    from scipy.special import betaincinv, stdtrit

    defined = samples[~np.isnan(samples)]
    if len(defined) < RESAMPLES // 2:
        return None
    part, spread = min(max(value, 0.0), 1.0), defined.var()
    unseen = 0 if is_error and spread > 1e-12 else _UNSEEN_GROUPS / trials
    count = (part * (1 - part) + unseen) / (spread + unseen / trials)
    if count > trials:
        # A spread that was measured on few groups is itself uncertain, as in Student's t.
        freedom = max(trials - 1, 1)
        trust = (1.96 / stdtrit(freedom, 0.975)) ** 2 * freedom / (freedom + 1)
        count = trials + (count - trials) * trust
    right, wrong = part * count, (1 - part) * count
    low = betaincinv(right, wrong + 1, 0.025) if right else 0
    high = betaincinv(right + 1, wrong, 0.975) if wrong else 1
    return float(min(low, value)), float(max(high, value))


class Resampler:
    """Draws groups with replacement. The same groups give the same draws, so runs are paired."""

    def __init__(self, groups: Array, scored: Array) -> None:
        rng = np.random.default_rng(0)
        distinct, codes = np.unique(groups[scored], return_inverse=True)
        self.count = min(len(distinct), _MAX_UNITS)
        self._groups = groups
        self._unit_of_bag = np.zeros(len(groups), int)
        self._unit_of_bag[scored] = (rng.permutation(len(distinct)) % self.count)[codes]
        draws = rng.multinomial(self.count, np.full(self.count, 1 / self.count), RESAMPLES)
        # One group says nothing about the next, so it gets no interval.
        self._weights = np.vstack([np.ones(self.count), draws * (self.count > 1)])

    def sums(self, bags: Array, cells: Array, width: int, weights: Array | None = None) -> Array:
        """(1 + resamples, width): the items in each cell, first as they are, then resampled.

        ``bags`` is each item's bag.
        """
        table = np.bincount(self._unit_of_bag[bags] * width + cells, weights, self.count * width)
        return np.asarray(self._weights @ table.reshape(self.count, width))

    def trials(self, bags: Array) -> float:
        """How many equal groups the items of these bags amount to (Kish's effective number)."""
        sizes = np.bincount(self._groups[bags]).astype(float)
        return float(len(bags) ** 2 / max(sizes @ sizes, 1))

    def mean(self, bags: Array, values: Array) -> Array:
        """(1 + resamples,): the mean of the items' values."""
        cells = np.zeros(len(bags), int)
        return ratio(self.sums(bags, cells, 1, values), self.sums(bags, cells, 1))[:, 0]


def ratio(above: Array, below: Array) -> Array:
    """The quotient, NaN where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


def defined_mean(values: Array) -> Array:
    """The mean along the last axis of what is not NaN."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))

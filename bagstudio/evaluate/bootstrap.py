"""Intervals from resampling whole groups.

Every score is a function of sums over groups, so all resamples take one matrix product.
"""

from dataclasses import dataclass, field

import numpy as np

from bagstudio.core.arrays import Array

RESAMPLES = 500
# More groups than this are merged at random, which leaves the spread of a sum as it is.
_MAX_UNITS = 1000


@dataclass(frozen=True, eq=False)
class Score:
    """A figure, its value in each resample, and what a constant guess would score."""

    value: float
    samples: Array = field(repr=False)
    guess: float | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The middle 95% of the resamples."""
        defined = self.samples[~np.isnan(self.samples)]
        if len(defined) < RESAMPLES // 2:
            return None
        low, high = np.quantile(defined, [0.025, 0.975])
        return float(min(low, self.value)), float(max(high, self.value))


class Resampler:
    """Draws groups with replacement. The same groups give the same draws, so runs are paired."""

    def __init__(self, groups: Array, scored: Array) -> None:
        rng = np.random.default_rng(0)
        distinct, codes = np.unique(groups[scored], return_inverse=True)
        self.count = min(len(distinct), _MAX_UNITS)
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

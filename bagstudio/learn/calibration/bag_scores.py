"""Putting the scores of bag-level methods on fixed scales, for bags and for instances."""

from statistics import NormalDist

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.calibration.sigmoid import platt_curve
from bagstudio.learn.calibration.stacking import fit_temperature
from bagstudio.learn.classifiers.combiners import (
    sigmoid,
    softmax,
    with_background_score,
    with_empty_set,
)
from bagstudio.learn.stored import require, shaped, stored

_TIE_BREAK = 1e-4


@stored("bag-calibration")
class Calibration:
    """From scores to probabilities, by a slope and a shift per class.

    Scores are squashed first: one far past 1 comes from an outlier, and is no ground for certainty.
    """

    slopes: Array
    shifts: Array
    empty: int | None

    def __post_init__(self) -> None:
        count = shaped(self.shifts, *shaped(self.slopes, None))[0]
        require(self.empty in (None, *range(count)), "the background is not a class")

    @classmethod
    def fit(cls, held_out: Array, targets: BagTargets) -> "Calibration":
        present, held_out = np.asarray(targets.values.any(axis=0)), np.tanh(held_out)
        slopes, shifts = np.zeros(len(present)), np.full(len(present), -60.0)
        if targets.empty is None:
            codes = targets.values[:, present].argmax(axis=1)
            slopes[present], shifts[present] = fit_temperature(held_out[:, present], codes)
            slopes = slopes.clip(0.5 * present, 40)
        else:
            for code in np.flatnonzero(present):
                has = targets.values[:, code] > 0
                slopes[code], shifts[code] = (
                    (0, np.log(len(targets) + 1))
                    if has.all()
                    else platt_curve(held_out[:, code], has)
                )
        return cls(slopes, shifts, targets.empty)

    def unshifted(self, favoured: int | None) -> "Calibration":
        """The same slopes, under which the highest score wins; a tie goes to the ``favoured``."""
        shifts = np.where(self.slopes > 0, 0, self.shifts)
        shifts[favoured or 0] += _TIE_BREAK
        return Calibration(self.slopes, shifts, self.empty)

    def __call__(self, scores: Array) -> Array:
        logits = np.tanh(scores) * self.slopes + self.shifts
        return (
            softmax(logits) if self.empty is None else with_empty_set(sigmoid(logits), self.empty)
        )


@stored("score-scale")
class ScoreScale:
    """From the contributions of instances to scores between 0 and 1, alike for every bag.

    With a background, 0.5 is a contribution that about every second bag without the class reaches.
    """

    slopes: Array
    shifts: Array
    background: int | None

    def __post_init__(self) -> None:
        count = shaped(self.shifts, *shaped(self.slopes, None))[0]
        require(self.background in (None, *range(count)), "the background is not a class")

    @classmethod
    def fit(cls, values: Array, holds: Array, size: float, background: int | None) -> "ScoreScale":
        """From some instances' contributions, their bags' classes, and the usual size of a bag."""
        values = values.astype(np.float64)
        middle, spread = values.mean(axis=0), values.std(axis=0) + 1e-6
        if background is None:
            spread[:] = spread.max()
        else:
            without = (holds == 0) + 1e-6
            usual = np.average(values, axis=0, weights=without)
            noise = np.sqrt(np.average((values - usual) ** 2, axis=0, weights=without))
            reach = NormalDist().inv_cdf(0.5 ** (1 / size))
            middle = np.maximum(middle, usual + reach * noise)
        present = holds.any(axis=0)
        return cls(2 * present / spread, np.where(present, -2 * middle / spread, -60), background)

    def __call__(self, values: Array) -> Array:
        # Compressed, so that the strongest instances stay apart instead of all rounding to 1.
        logits = 2 * np.arcsinh((values * self.slopes + self.shifts) / 2).astype(np.float32)
        if self.background is None:
            return softmax(logits)
        return with_background_score(sigmoid(logits), self.background)

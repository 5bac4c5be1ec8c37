"""What bag-level methods learn from, and how their scores are put on fixed scales."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.calibration.sigmoid import platt_curve
from bagstudio.learn.calibration.stacking import fit_temperature
from bagstudio.learn.classifiers.combiners import (
    sigmoid,
    softmax,
    with_background_score,
    with_empty_set,
)
from bagstudio.learn.sampling import fair_sample
from bagstudio.learn.stored import require, shaped, stored


@dataclass(frozen=True, eq=False)
class BagTargets:
    """The labels of the training bags. A score estimates ``centred``, and so is 0 by chance.

    Parameters
    ----------
    values : (bags, classes), 1 where the bag has the class.
    groups : numbers from 0; bags that share one are held out together.
    empty : for sets of classes, the background's column; otherwise None.
    """

    values: Array
    groups: Array
    empty: int | None = None

    @classmethod
    def of(cls, values: Array, groups: Array | None, empty: int | None = None) -> "BagTargets":
        """A class that lies in a single group could not be held out, so its bags stand alone."""
        own = np.arange(len(values))
        if groups is None:
            return cls(values, own, empty)
        groups = np.unique(groups, return_inverse=True)[1]
        confined = [len(np.unique(groups[column > 0])) == 1 for column in values.T]
        groups = np.where(values[:, confined].any(axis=1), -1 - own, groups)
        return cls(values, np.unique(groups, return_inverse=True)[1], empty)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, bags: Array) -> "BagTargets":
        return self.of(self.values[bags], self.groups[bags], self.empty)

    @property
    def centred(self) -> Array:
        return np.asarray(self.values - self.values.mean(axis=0))

    @property
    def strata(self) -> Array:
        """Each bag's rarest class."""
        return np.asarray((self.values / self.values.sum(axis=0).clip(1)).argmax(axis=1))

    @property
    def lone(self) -> Array:
        """Whether each bag is the only one of some class."""
        return np.asarray(self.values[:, self.values.sum(axis=0) == 1].any(axis=1))

    def pick(self, most: int, seed: int) -> Array:
        """The rising positions of about ``most`` bags at most; rare classes keep all of theirs."""
        order = np.random.default_rng(seed).permutation(len(self))
        return np.sort(fair_sample(order, self.strata, most)[0])

    def validated(self, held_out: Array, fitted: Array) -> Array:
        """Held-out scores. Leaving out a class's only bag would teach that the class never occurs,
        so that bag gets its in-sample score."""
        return np.where(self.lone[:, None], fitted, held_out)


@stored("bag-calibration")
@dataclass(frozen=True, eq=False)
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

    def __call__(self, scores: Array) -> Array:
        logits = np.tanh(scores) * self.slopes + self.shifts
        return (
            softmax(logits) if self.empty is None else with_empty_set(sigmoid(logits), self.empty)
        )


@stored("score-scale")
@dataclass(frozen=True, eq=False)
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

"""Intervals for new bags, from the errors on held-out ones."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.estimates import COVERAGE
from bagstudio.learn.stored import require, shaped, stored

# With fewer errors than this, their largest says too little, and Student's t sets a floor.
_FEW = 20
# How many standard errors a trend in the size of the errors must reach to be used.
_TREND_Z = 2.5
# The same held-out bags chose the model, which flatters it as this many fitted numbers would.
_CHOICES = 2.5


@stored("error-spread")
class ErrorSpread:
    """Conformal intervals (Lei et al. 2018), wider where held-out errors were larger.

    The half width is ``reach`` times a factor for the estimate and one for the bag's size. Each
    factor is a broken line through some ``knots`` and ``factors``, and flat beyond them.
    """

    reach: float
    knots: Array
    factors: Array

    def __post_init__(self) -> None:
        shaped(self.factors, *shaped(self.knots, 2, None))
        require(self.reach >= 0 and self.factors.min() > 0, "an interval has no width")

    @classmethod
    def fit(cls, estimates: Array, sizes: Array, errors: Array) -> "ErrorSpread":
        """From the held-out ``estimates`` of bags of these ``sizes``, and their errors."""
        from scipy.special import stdtrit

        errors, count = abs(errors), len(errors)
        steps = np.linspace(0, 1, 21)
        knots, factors = np.empty((2, len(steps))), np.ones((2, len(steps)))
        for row, values in enumerate((estimates, sizes)):
            knots[row] = np.quantile(values, steps)
            factors[row] = _trend(values, errors, knots[row])
            errors = errors / np.interp(values, knots[row], factors[row])
        reach = np.sort(errors)[min(int(np.ceil(COVERAGE * (count + 1))), count) - 1]
        if count < _FEW:
            reach = max(reach, stdtrit(count - 1, (1 + COVERAGE) / 2) * np.mean(errors**2) ** 0.5)
        return cls(float(reach * (1 + _CHOICES / count)), knots, factors)

    def __call__(self, estimates: Array, sizes: Array) -> Array:
        """The half width of each bag's interval."""
        by_estimate = np.interp(estimates, self.knots[0], self.factors[0])
        by_size = np.interp(sizes, self.knots[1], self.factors[1])
        return np.asarray(self.reach * by_estimate * by_size)


def _trend(values: Array, errors: Array, knots: Array) -> Array:
    """At each knot, the usual error over its mean, if it clearly follows the values' ranks."""
    ordered = np.sort(values)

    def ranks(of: Array) -> Array:
        ends = np.searchsorted(ordered, of) + np.searchsorted(ordered, of, "right")
        return np.asarray(ends / len(ordered) - 1)

    own = ranks(values)
    logs = np.log(errors + 0.1 * errors.mean() + 1e-30)
    if len(values) < _FEW or not own.std() or not logs.std():
        return np.ones(len(knots))
    agreement = np.corrcoef(own, logs)[0, 1]
    if abs(agreement) * len(values) ** 0.5 < _TREND_Z:
        return np.ones(len(knots))
    return np.asarray(np.exp(agreement * logs.std() / own.std() * ranks(knots)))

"""From the score of a spot to the probability that a bag with that peak is not background."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.instance_scorer.losses import cross_entropy
from bagstudio.learn.solvers.optimisers import lbfgs
from bagstudio.learn.stored import require, stored

# Above 0, log-odds grow with the logarithm of the strength, in steps of this size. Spots differ a
# hundredfold in strength, and their probabilities must not all round to 1.
_KNEE = 2.0
# An ordinary instance, which scores 0, has log-odds of minus the slope: usually, and at the most.
_USUAL_SLOPE, _LEAST_SLOPE = 10.0, 5.0
# Without positive bags, this part of new background bags raises an alarm, or 1 / (bags + 1).
_FALSE_ALARMS = 0.05
# The peaks of background bags differ by about this part, which counts as much as two bags do.
_USUAL_SPREAD = 0.2
# By how much, as a logarithm, positive bags usually move the threshold and the slope.
_PRIOR_SPREADS = np.array([0.5, 1.0])
# People label the obvious first, so this many positive bags can only lower the threshold. Each
# further one may raise it by this part.
_OBVIOUS_BAGS, _RISE = 5, 0.1
# Each class counts as if it had this many more bags: a few labels don't tell how common it is.
_EVEN_BAGS = 20


@stored("peak-curve")
class PeakCurve:
    """A score's strength is ``slope * (score / threshold - 1)``, which is 0 at the threshold."""

    threshold: float
    slope: float

    def __post_init__(self) -> None:
        require(0 < self.threshold < np.inf and 0 < self.slope < np.inf, "a curve is out of range")

    def log_odds(self, scores: Array) -> Array:
        strength = self.slope * (scores.astype(np.float64) / self.threshold - 1)
        return np.where(strength > 0, _KNEE * np.arcsinh(strength / _KNEE), strength)

    @classmethod
    def fit(
        cls, background: Array, positive: Array, trust: float, *, at_a_glance: bool = True
    ) -> "PeakCurve":
        """Fit to the held-out peaks of background bags and of others.

        The background's alone place the threshold. From there the two sorts move it, as in
        logistic regression, with a weight of ``trust`` from 0 to 1. Only where bags can be judged
        ``at_a_glance``, as photos can, are the first positive ones taken to be the most obvious.
        """
        start = np.log([_upper_bound(background), _USUAL_SLOPE - _LEAST_SLOPE])

        def curve(point: Array) -> "PeakCurve":
            threshold, extra = np.exp(point.clip(-30, 30)).tolist()
            return cls(threshold, _LEAST_SLOPE + extra)

        if not trust:
            return curve(start)
        counts = np.array([len(background), len(positive)])
        peaks, sort = np.concatenate([background, positive]), np.repeat([0, 1], counts)
        shares = (counts + _EVEN_BAGS) / (counts + _EVEN_BAGS).sum()
        weights = shares / counts
        weights = (trust * weights / weights.max())[sort]

        def objective(point: Array) -> tuple[float, Array]:
            at, away = curve(point), (point - start) / _PRIOR_SPREADS
            log_odds, ratios = at.log_odds(peaks), peaks / at.threshold
            value, change = cross_entropy(log_odds, sort, weights)
            change /= np.cosh(log_odds.clip(0) / _KNEE)
            gradient = -at.slope * change @ ratios, np.exp(point[1]) * change @ (ratios - 1)
            return value + away @ away / 2, gradient + away / _PRIOR_SPREADS

        fitted = lbfgs(objective, start, 60, 1e-9)
        rise = _RISE * max(len(positive) - _OBVIOUS_BAGS * at_a_glance, 0)
        fitted[0] = min(fitted[0], start[0] + np.log1p(rise))
        return curve(fitted)


def _upper_bound(peaks: Array) -> float:
    """The prediction bound of a log-normal distribution for one more background bag."""
    from scipy.special import stdtrit

    logs, count = np.log(np.maximum(peaks, 1.0)), len(peaks)
    spread = np.sqrt((logs.var() * count + 2 * _USUAL_SPREAD**2) / (count + 1))
    rate = np.clip(1 / (count + 1), _FALSE_ALARMS, 2 * _FALSE_ALARMS)
    return float(
        np.exp(logs.mean() + stdtrit(count + 1, 1 - rate) * spread * np.sqrt(1 + 1 / count))
    )

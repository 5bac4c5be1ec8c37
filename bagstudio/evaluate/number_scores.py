"""The held-out scores of counts, numbers and grades, each beside a constant guess."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.metrics import kappa_of_moments
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.intervals import RESAMPLES, Resampler, Score, interval_of


def number_scores(held_out: HeldOutRound, resampler: Resampler) -> dict[str, Score]:
    """The mean and the root mean squared error, the intervals' coverage, and for grades kappa.

    The constant guess is the best one for each score: the median, or the mean.
    """
    estimates, (bags, given, found) = held_out.prediction.estimates, held_out.numbers
    assert estimates is not None
    trials = resampler.trials(bags)

    def mean(values: Array) -> Array:
        return resampler.mean(bags, values)

    inside = mean((estimates.low[bags] <= given) & (given <= estimates.high[bags]))
    covered = float(inside[0])
    scores = {
        "mae": _score(mean(abs(given - found)), abs(given - np.median(given)).mean(), trials),
        "rmse": _score(np.sqrt(mean((given - found) ** 2)), given.std(), trials),
        "coverage": Score(covered, inside[1:], None, interval_of(covered, inside[1:], trials)),
    }
    if estimates.kind == "grade" and given.std():
        moments = map(mean, (given, found, given**2, found**2, given * found))
        scores["kappa"] = _score(kappa_of_moments(*moments), 0, trials, (-1, 1))
    return scores


def _score(
    values: Array, guess: float, trials: float, limits: tuple[float, float] = (0, np.inf)
) -> Score:
    """A figure with the middle 95% of its resamples, widened as by Student's t for few groups."""
    from scipy.special import stdtrit

    value, samples = float(values[0]), values[1:]
    defined = samples[~np.isnan(samples)]
    if len(defined) < RESAMPLES // 2:
        return Score(value, samples, float(guess))
    freedom = max(trials - 1, 1)
    widening = stdtrit(freedom, 0.975) / 1.96 * np.sqrt((freedom + 1) / freedom)
    ends = value + widening * (np.quantile(defined, [0.025, 0.975]) - value)
    low, high = ends.clip(*limits).tolist()
    return Score(value, samples, float(guess), (min(low, value), max(high, value)))

"""Scores of a ranking, and of agreement on a scale."""

import numpy as np

from bagstudio.core.arrays import Array


def tallies(positive: Array, scores: Array) -> tuple[Array, Array, Array]:
    """The distinct scores, falling, and how many positives and negatives have each."""
    values, step = np.unique(-scores, return_inverse=True)
    positive = np.asarray(positive, bool)
    count = len(values)
    hits = np.bincount(step[positive], minlength=count)
    return -values, hits, np.bincount(step[~positive], minlength=count)


def areas(positives: Array, negatives: Array) -> tuple[Array, Array]:
    """The area under the ROC curve and the average precision, from tallies along the last axis.

    Both are NaN without both positives and negatives.
    """
    hits, alarms = np.cumsum(positives, -1, float), np.cumsum(negatives, -1, float)
    all_hits, all_alarms = positives.sum(axis=-1), negatives.sum(axis=-1)
    all_hits = np.where((all_hits > 0) & (all_alarms > 0), all_hits, np.nan)
    area = (negatives * (hits - positives / 2)).sum(axis=-1) / (all_hits * all_alarms)
    precision = hits / np.maximum(hits + alarms, 1e-12)
    return area, (positives * precision).sum(axis=-1) / all_hits


def auc(positive: Array, scores: Array) -> float:
    """The chance that a positive outscores a negative; NaN without both."""
    return float(areas(*tallies(positive, scores)[1:])[0])


def weighted_kappa(given: Array, found: Array) -> float:
    """Cohen's kappa with quadratic weights, between two sets of positions on a scale.

    >>> weighted_kappa(np.array([0, 1, 2]), np.array([0, 2, 2]))
    0.8
    """
    moments = (given, found, given**2, found**2, given * found)
    return round(float(kappa_of_moments(*(values.mean() for values in moments))), 12)


def kappa_of_moments(a: Array, b: Array, aa: Array, bb: Array, ab: Array) -> Array:
    """The same from the means of both, of their squares and of their product."""
    by_chance = aa + bb - 2 * a * b
    return np.asarray(2 * (ab - a * b) / np.where(by_chance > 1e-12, by_chance, np.nan))

"""Scores of a ranking."""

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

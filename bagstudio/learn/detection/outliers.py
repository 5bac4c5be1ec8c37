"""Ranking bags by their oddest instance, without any label."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.folds import assign_folds
from bagstudio.core.progress import report
from bagstudio.learn.detection.candidates import spread_rows
from bagstudio.learn.detection.gaussian import fit_whitenings

_FOLDS = 5
# The instances that are sampled for the Gaussian, and the oddest ones that are kept of each bag.
_SAMPLE, _ODDEST = 20_000, 16
_REFITS = 2
_BLOCK_ROWS = 8192


def outlier_scores(bags: Bags, mixed_units: bool) -> Array:
    """Each bag's largest Mahalanobis distance from the instances of other bags.

    A fault that many bags share would look ordinary, so the Gaussian is then fitted again to the
    half of the bags that scored lowest, as in the minimum covariance determinant's C-steps.
    """
    folds = assign_folds(np.zeros(len(bags)), bags.groups, _FOLDS)
    owners, rows = spread_rows(bags.sizes, _SAMPLE, np.random.default_rng(0))
    sample = bags.values[bags.offsets[owners] + rows]
    scores, oddest = np.zeros(len(bags)), bags
    for refit in range(1 + _REFITS):
        usual = (scores <= np.median(scores))[owners]
        whitenings = fit_whitenings(sample[usual], folds[owners[usual]], _FOLDS, mixed_units)[1]
        distances = np.empty(oddest.n_instances)
        for start in range(0, len(distances), _BLOCK_ROWS):
            report("Looking for unusual bags", start, len(distances))
            block = slice(start, start + _BLOCK_ROWS)
            X, own = oddest.values[block], folds[oddest.bag_of[block]]
            for fold in np.unique(own):
                distances[block][own == fold] = whitenings[fold](X[own == fold])[1]
        scores = oddest.max(distances)
        if not refit:
            order = np.lexsort((-distances, bags.bag_of))
            kept = order[np.arange(len(order)) - bags.offsets[bags.bag_of] < _ODDEST]
            oddest = bags.regroup(
                kept, np.searchsorted(bags.bag_of[kept], np.arange(len(bags) + 1))
            )
    return scores

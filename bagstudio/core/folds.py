"""Folds that keep groups together and classes in balance."""

import numpy as np

from bagstudio.core.arrays import Array

_MOST_BANDS = 10


def assign_folds(strata: Array, groups: Array | None, count: int, seed: int = 0) -> Array:
    """Each item's fold, from 0. There are fewer than ``count`` only if there are fewer groups.

    Groups go, the largest first and equals at random, to the fold that most lacks their strata.
    """
    rng = np.random.default_rng(seed)
    strata = np.unique(strata, return_inverse=True)[1]
    if groups is None or len(np.unique(groups)) == len(groups):
        order = np.lexsort((rng.permutation(len(strata)), strata))
        return np.argsort(order) % count
    groups = np.unique(groups, return_inverse=True)[1]
    content = np.zeros((groups.max() + 1, strata.max() + 1))
    np.add.at(content, (groups, strata), 1)
    sizes = content.sum(axis=1)
    content /= content.sum(axis=0)
    held, filled = np.zeros((count, content.shape[1])), np.zeros(count)
    fold_of = np.empty(len(content), np.int64)
    for group in np.lexsort((rng.permutation(len(sizes)), -sizes)):
        fold = np.lexsort((filled, np.round(held @ content[group], 12)))[0]
        fold_of[group] = fold
        held[fold] += content[group]
        filled[fold] += sizes[group]
    return np.asarray(fold_of[groups])


def ranked_strata(numbers: Array) -> Array:
    """Bands of about equally many numbers, which spread low and high ones over the folds. Equal
    numbers share a band, and NaN gets -1."""
    given = ~np.isnan(numbers)
    ordered, strata = np.sort(numbers[given]), np.full(len(numbers), -1)
    bands = min(max(len(ordered) // 5, 1), _MOST_BANDS)
    strata[given] = np.searchsorted(ordered, numbers[given]) * bands // len(ordered)
    return strata


def splits(
    strata: Array, groups: Array | None, count: int, seed: int = 0
) -> list[tuple[Array, Array]]:
    """The training and test positions of each fold; none if everything is one group."""
    folds = assign_folds(strata, groups, count, seed)
    pairs = ((np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds))
    return [(train, test) for train, test in pairs if len(train)]

"""Giving instances classes in the numbers that their bag's shares call for."""

import numpy as np

from bagstudio.core.arrays import Array, run_of_row

_TINY = 1e-37
# More than the range of log-odds between _TINY and 1, so that one sort keeps the bags apart.
_SPAN = 200
_FINE_BAG = 50


def whole_counts(shares: Array, sizes: Array) -> Array:
    """(bags, classes) counts that add up to ``sizes``, by the method of largest remainders.

    >>> whole_counts(np.array([[0.55, 0.27, 0.18]]), np.array([10])).tolist()
    [[5, 3, 2]]
    """
    shares = np.nan_to_num(shares, nan=1.0)
    exact = shares / shares.sum(axis=1, keepdims=True) * sizes[:, None]
    counts = np.floor(exact).astype(np.int64)
    ranks = np.argsort(np.argsort(counts - exact, axis=1, kind="stable"), axis=1)
    return np.asarray(counts + (ranks < (sizes - counts.sum(axis=1))[:, None]))


def apportioned_shares(shares: Array, sizes: Array) -> Array:
    """The shares, in whole instances where one instance is more than 2 points of its bag.

    >>> apportioned_shares(np.array([[0.7, 0.3], [0.7, 0.3]]), np.array([4, 99])).tolist()
    [[0.75, 0.25], [0.7, 0.3]]
    """
    whole = whole_counts(shares, sizes) / sizes[:, None]
    return np.where((sizes[:, None] < _FINE_BAG) & ~np.isnan(shares), whole, shares)


def apportion(proba: Array, offsets: Array, shares: Array, weights: Array | None = None) -> Array:
    """A class for each instance, so that each bag holds the classes in its ``shares``.

    Each class in turn takes the instances left that favour it most over the classes still to come.
    With ``weights``, such as areas, the shares are of the bag's total weight.

    >>> proba = np.array([[0.9, 0.1], [0.6, 0.4], [0.7, 0.3], [0.8, 0.2]])
    >>> apportion(proba, np.array([0, 4]), np.array([[0.75, 0.25]])).tolist()
    [0, 1, 0, 0]
    """
    bag_of, (bags, classes) = run_of_row(offsets), shares.shape
    if weights is None:
        due, weights = whole_counts(shares, np.diff(offsets)), np.ones(len(proba))
    else:
        due = shares * np.bincount(bag_of, weights, bags)[:, None]
    codes, left = np.full(len(proba), classes - 1), np.arange(len(proba))
    for code in range(classes - 1):
        keys = bag_of[left] * float(_SPAN) + _odds_against(proba, left, code)
        left = left[np.argsort(keys, kind="stable")]
        owners, sizes = bag_of[left], weights[left]
        totals = np.bincount(owners, sizes, bags)
        middles = np.cumsum(sizes) - sizes / 2 - (np.cumsum(totals) - totals)[owners]
        taken = middles < due[owners, code]
        codes[left[taken]], left = code, left[~taken]
    return codes


def split_by_share(proba: Array, shares: Array) -> Array:
    """``apportion`` for one bag, without sorting: for the millions of pixels of a photo."""
    codes, left = np.full(len(proba), len(shares) - 1, np.int16), np.arange(len(proba))
    for code, count in enumerate(whole_counts(shares[None], np.array([len(proba)]))[0, :-1]):
        if count:
            against = _odds_against(proba, left, code)
            cut = np.partition(against, count - 1)[count - 1]
            taken = against < cut
            # Equal values are taken in their order, so that a flat area does not turn to speckle.
            taken[np.flatnonzero(against == cut)[: count - taken.sum()]] = True
            codes[left[taken]], left = code, left[~taken]
    return codes


def _odds_against(proba: Array, rows: Array, code: int) -> Array:
    """The log-odds of the later classes against this one."""
    rest = sum(proba[rows, later] for later in range(code + 1, proba.shape[1]))
    return np.asarray(np.log(np.fmax(rest, _TINY)) - np.log(np.fmax(proba[rows, code], _TINY)))

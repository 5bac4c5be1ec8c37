"""Columns that name sets with one label each, such as the lot of a part or the animal of a slide.

A model would recognise the set, so such a column is no feature, and its sets stay in one fold.
"""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.formats.spelling import is_named_measure, is_named_set

_MANY_NAMES = 10
_FEW_NAMES = 4


def names_sets(name: str, codes: Array, labels: Array) -> bool:
    """Whether a column has many repeated names, and the same name goes with the same label.

    If it is called like a lot or an id, fewer names will do, and a few labels may differ.
    """
    hinted = is_named_set(name)
    both = (codes >= 0) & (labels >= 0)
    codes, labels = codes[both], labels[both]
    sizes, classes = np.bincount(codes), np.bincount(labels)
    names, least = int(np.count_nonzero(sizes)), _FEW_NAMES if hinted else _MANY_NAMES
    if not 2 <= np.count_nonzero(classes) <= names / 2 or names < least:
        return False
    # The names must repeat, or they would decide any label.
    repeats = len(codes) - names
    if repeats < max(least, names // 10):
        return False
    seen = np.zeros(len(sizes), labels.dtype)
    seen[codes] = labels
    if (seen[codes] == labels).all():
        return True
    if not hinted:
        return False
    pairs, counts = np.unique(codes * np.int64(len(classes)) + labels, return_counts=True)
    commonest = np.zeros(len(sizes), int)
    np.maximum.at(commonest, pairs // len(classes), counts)
    by_chance = repeats * (1 - classes.max() / len(codes))
    return bool(len(codes) - commonest.sum() <= 0.15 * by_chance)


def shifts_amounts(name: str, codes: Array, amounts: Array) -> bool:
    """Whether a column is called like a lot or a slide, and the bags' counts, numbers or grades are
    more alike within its sets than chance would make them (a one-way analysis of variance)."""
    from scipy.special import fdtri

    both = (codes >= 0) & np.isfinite(amounts)
    _, codes, sizes = np.unique(codes[both], return_inverse=True, return_counts=True)
    amounts, names, repeats = amounts[both], len(sizes), len(codes) - len(sizes)
    if not is_named_set(name) or min(names, repeats) < _FEW_NAMES or sizes.max() > len(codes) / 2:
        return False
    means = (np.bincount(codes, amounts) / sizes)[codes]
    between, within = np.square(means - amounts.mean()).sum(), np.square(amounts - means).sum()
    return bool(between / (names - 1) > fdtri(names - 1, repeats, 0.99) * within / repeats)


def numbers_sets(name: str, values: Array, labels: Array) -> bool:
    """Whether numbers name such sets, and are no measurement that goes with the label."""
    both = np.isfinite(values) & (labels >= 0)
    values, labels = values[both], labels[both]
    if (values % 1).any() or is_named_measure(name):
        return False
    distinct, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if not names_sets(name, codes, labels):
        return False
    if is_named_set(name):
        return True
    # A measurement's labels change at a threshold or two, and some of its values are rare.
    in_order = np.zeros(len(distinct), labels.dtype)
    in_order[codes] = labels
    scattered = np.count_nonzero(np.diff(in_order)) > 2 * len(np.unique(labels))
    even = np.bincount(sizes).max() >= 0.8 * len(sizes) and np.median(sizes) > 1
    return bool(scattered or even)


def leaves_folds(codes: Array, labels: Array) -> bool:
    """Whether the two largest classes each span several sets, as sub-types of one class do not."""
    both = (codes >= 0) & (labels >= 0)
    largest = np.argsort(-np.bincount(labels[both]), kind="stable")[:2]
    spreads = (np.bincount(codes[both & (labels == label)], minlength=1) for label in largest)
    return all(sizes.max() <= 0.8 * sizes.sum() for sizes in spreads)

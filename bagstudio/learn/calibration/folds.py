"""The folds on which a method that has no closed form for it is calibrated."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.folds import splits

# A curve has two parameters, which this many bags settle well enough.
_ENOUGH_BAGS = 200


def calibration_folds(positive: Array, groups: Array | None, count: int, seed: int) -> list[Array]:
    """Masks of the bags to hold out in turn: of ``count`` folds, as few as give enough bags.

    Groups stay whole unless the positive bags, or the others, lie in just one. There is no fold
    if there is just one such bag.
    """
    if min(positive.sum(), (~positive).sum()) < 2:
        return []
    if groups is not None and min(len(np.unique(groups[m])) for m in (positive, ~positive)) < 2:
        groups = None
    masks: list[Array] = []
    seen = np.zeros(len(positive), bool)
    for train, test in splits(positive, groups, count, seed):
        enough = min(positive[seen].sum(), (~positive[seen]).sum()) >= _ENOUGH_BAGS / 2
        if not enough and 0 < positive[train].sum() < len(train):
            masks.append(np.isin(np.arange(len(positive)), test))
            seen[test] = True
    return masks if 0 < positive[seen].sum() < seen.sum() else []

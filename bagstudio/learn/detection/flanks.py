"""The windows beside a loud event hear a little of it, too little to tell its kind."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags

# The most windows between a flank and its peak.
_WIDEST = 5


def peaks_above(bags: Bags, scores: Array) -> Array:
    """For each window in a sequence, the row that it reaches by going uphill through windows that
    overlap. Sentences do not overlap, so each is its own."""
    assert bags.boxes is not None and bags.frames is not None
    starts, lengths, rows = bags.boxes[:, 0], bags.boxes[:, 2], np.arange(len(scores))
    together = (np.diff(bags.frames) == 0) & (np.diff(bags.bag_of) == 0)
    linked = together & (abs(np.diff(starts)) < lengths[:-1])
    before, after = rows - np.append(False, linked), rows + np.append(linked, False)
    choices = np.stack([rows, before, after])
    uphill = choices[scores[choices].argmax(axis=0), rows]
    for _ in range(_WIDEST):
        rows = uphill[rows]
    return rows

"""Stretches of one axis in the form of the boxes that instances and findings have."""

import numpy as np

from bagstudio.core.arrays import Array


def stretch_boxes(starts: Array, ends: Array) -> Array:
    """(stretches, 4): x, y, width and height, where each is a rectangle 1 high.

    >>> stretch_boxes(np.array([0, 5]), np.array([4, 7])).tolist()
    [[0, 0, 4, 1], [5, 0, 2, 1]]
    """
    return np.column_stack([starts, np.zeros_like(starts), ends - starts, np.ones_like(starts)])

from dataclasses import replace

import numpy as np
import pytest

from bagstudio.core.bags import Bags
from bagstudio.learn.detection.flanks import peaks_above


@pytest.mark.parametrize(
    ("length", "peaks"), [(20, [2, 2, 2, 2, 5, 5, 7, 7]), (10, [0, 1, 2, 3, 4, 5, 6, 7])]
)
def test_overlapping_windows_follow_the_peak_beside_them_in_their_own_bag(length, peaks):
    bags = Bags.of([np.zeros((6, 1)), np.zeros((2, 1))])
    boxes = np.array([[10 * row, 0, length, 1] for row in range(8)], np.int32)
    bags = replace(bags, boxes=boxes, frames=np.zeros(8, np.int32), ordered=True)
    assert peaks_above(bags, np.array([1.0, 4, 9, 3, 2, 5, 8, 9])).tolist() == peaks

"""Which instances belong together: the region around each peak of their values."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.images.findings.scene import Scene

#: A region ends where the heights fall to this part of the region's own peak.
LEVEL = 0.6
TOUCHING = np.ones((3, 3), bool)


def peak_groups(scene: Scene, heights: Array) -> Array:
    """Each instance's group, from 1, or 0 for none. The highest instance always has one.

    An instance whose height is 0 is left out.
    """
    if scene.holds_objects:
        return np.where(heights > 0, np.arange(1, len(heights) + 1), 0)
    index = scene.coarse.index
    groups = np.zeros(len(heights) + 1, int)
    np.maximum.at(groups, index, peak_regions(np.append(heights, 0)[index]))
    if heights.any() and not groups[heights.argmax()]:
        groups[heights.argmax()] = groups.max() + 1
    return groups[:-1]


def peak_regions(heights: Array) -> Array:
    """Number the connected regions that stay above ``LEVEL`` of their own peak; 0 is none.

    A peak on the flank of a higher one has no region. This is the h-dome transform (Vincent 1993),
    with a depth that grows with the peak.

    >>> peak_regions(np.array([[1.0, 9, 6, 4, 5, 1, 3, 2]]))
    array([[0, 1, 1, 0, 0, 0, 3, 3]], dtype=int32)
    """
    from scipy import ndimage
    from skimage.morphology import reconstruction

    floor = reconstruction(heights * LEVEL, heights, footprint=TOUCHING)
    domes, count = ndimage.label(heights > floor, TOUCHING)
    peaks, floors = np.zeros((2, count + 1))
    np.maximum.at(peaks, domes, heights)
    floors[domes] = floor
    return np.where((floors <= peaks * LEVEL)[domes], domes, 0)

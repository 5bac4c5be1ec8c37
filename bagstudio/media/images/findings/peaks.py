"""Which instances belong together: the region around each peak of a map."""

import numpy as np

from bagstudio.core.arrays import Array

#: A region ends where the map falls to this part of the region's own peak.
LEVEL = 0.6
TOUCHING = np.ones((3, 3), bool)


def peak_regions(heights: Array) -> Array:
    """Number the connected regions that stay above ``LEVEL`` of their own peak; 0 is none.

    Heights are positive, and 0 where there is no instance. A peak on the flank of a higher one has
    no region. This is the h-dome transform (Vincent 1993) with a depth that grows with the peak.
    """
    from scipy import ndimage
    from skimage.morphology import reconstruction

    floor = reconstruction(heights * LEVEL, heights, footprint=TOUCHING)
    domes, count = ndimage.label(heights > floor, TOUCHING)
    peaks, floors = np.zeros((2, count + 1))
    np.maximum.at(peaks, domes, heights)
    floors[domes] = floor
    return np.where((floors <= peaks * LEVEL)[domes], domes, 0)

"""Which instances belong together: the group around each peak of their values."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.media.heights import FAINTEST, heights_of, strengths
from bagstudio.media.images.findings.scene import Scene

#: A group ends where the heights fall to this part of the group's own peak.
LEVEL = 0.6
TOUCHING = np.ones((3, 3), bool)


@dataclass(frozen=True, eq=False)
class Peaks:
    """The groups of a scene's instances, numbered from 1 by falling value.

    Parameters
    ----------
    groups, heights : each instance's group, or 0, and how far it rises above the ground.
    codes, values : each group's class and highest value. Group 0 has the class -1.
    """

    groups: Array
    heights: Array
    codes: Array
    values: Array

    @classmethod
    def of(cls, scene: Scene, prediction: Prediction) -> "Peaks":
        assert prediction.instance_values is not None
        others = prediction.foreground_codes
        every = prediction.instance_values[scene.layout.rows]
        values, rest = every[:, others], every[:, prediction.background_code]
        heights = heights_of(values.sum(axis=1), rest)
        groups, found = np.zeros(len(values), int), [(-1, np.inf)]
        for column, strength in strengths(values, prediction.sets):
            own = _grouped(scene, np.where(strength >= 0, heights, 0), int(strength.argmax()))
            order = np.argsort(strength, kind="stable")
            tops = np.zeros(own.max() + 1, int)
            tops[own[order]] = order
            numbers = np.unique(own[(own > 0) & (strength >= min(FAINTEST, strength.max()))])
            numbers = numbers if strength.max() >= FAINTEST else own[[strength.argmax()]]
            members = np.isin(own, numbers)
            groups[members] = len(found) + np.searchsorted(numbers, own[members])
            for top in tops[numbers]:
                code = others[values[top].argmax() if column is None else column]
                found.append((code, strength[top]))
        codes, highest = map(np.array, zip(*found, strict=True))
        order = np.argsort(-highest, kind="stable")
        return cls(np.argsort(order)[groups], heights, codes[order], highest[order])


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


def _grouped(scene: Scene, heights: Array, top: int) -> Array:
    """Each instance's group, or 0. One of height 0 has none, and the ``top`` one always has."""
    if scene.holds_objects:
        return np.where(heights > 0, np.arange(1, len(heights) + 1), 0)
    index = scene.coarse.index
    groups = np.zeros(len(heights) + 1, int)
    np.maximum.at(groups, index, peak_regions(np.append(heights, 0)[index]))
    groups[top] = groups[top] or groups.max() + 1
    return groups[:-1]

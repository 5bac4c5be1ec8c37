"""The exact edge of a spot whose colour is far from all that lies around it."""

import numpy as np

from bagstudio.core.arrays import Array

# A stark spot differs from its surroundings by this many of their standard deviations.
_STARK = 10
# Below this part of the spot's height a pixel is outside it. At most the second of those pixels may
# have the spot's colour. Otherwise it is the shape that is wrong, as on a circuit board.
_OUTSIDE, _ALIKE = 0.15, 0.02
# A blur of this many pixels keeps the camera's grain out of the edge.
_GRAIN = 0.7


def stark_mask(rgb: Array, heights: Array, rough: Array) -> Array | None:
    """The pixels that have at least half of a spot's contrast, or None unless that is stark.

    Half of the full contrast is where a blurred edge lies, so this outline has no halo.

    Parameters
    ----------
    rgb : uint8 pixels around the spot.
    heights : the spot's height at each pixel, from 1 at its peak to 0 for those to leave out.
    rough : a first outline.
    """
    from scipy import ndimage

    outside = (heights > 0) & (heights <= _OUTSIDE) & ~rough
    if not outside.any():
        return None
    around = rgb[outside]
    around = around[:: len(around) // 1000 + 1]
    usual = np.median(around, axis=0)
    direction = rgb[rough].mean(axis=0) - usual
    direction /= np.linalg.norm(direction) + 1e-6
    contrast = (
        ndimage.gaussian_filter(rgb @ direction.astype(np.float32), _GRAIN) - usual @ direction
    )
    full, others = np.percentile(contrast[rough], 90), contrast[outside]
    # A normal median deviation is 0.67 of the standard one, and grey comes in steps of 1.
    noise = np.median(np.abs(others)) / 0.67 + 1
    if full < _STARK * noise or (others > full / 2).mean() > _ALIKE:
        return None
    regions = ndimage.label((contrast > full / 2) & (heights > 0), np.ones((3, 3)))[0]
    return np.isin(regions, regions[rough & (contrast >= full)])

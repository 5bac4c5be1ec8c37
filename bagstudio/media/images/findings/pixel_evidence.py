"""Which pixels of a spot are meant: those that look like its core, and unlike the ring around it.

Each spot is judged on its own pixels, so nothing is trained or stored, and a dark crack and a
bright stain on one photo are both outlined.
"""

import math
from functools import lru_cache

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.images.io.resample import resized

# The widths of the blurs, in tiles: three for details, and one for their surroundings.
_DETAILS, _SURROUNDINGS = (1 / 16, 1 / 8, 1 / 4), 1.0
# Half a step of 8-bit grey: no picture counts as smoother than this.
_NOISE = 0.002
# The core lies above this part of the spot's height, and the ring below the second.
_CORE, _RING = 0.7, 0.4
# Neighbouring pixels are alike, so a spot is a small sample and its correlations count little.
_SHRINKAGE, _GAIN = 6.0, 2.0
# The pixels of a large spot are judged on a reduced copy: of about this many pixels, unless a tile
# would be left fewer a side than the second, and never longer than the third.
_JUDGED_PIXELS, _FEWEST_A_TILE, _LONGEST_SIDE = 1 << 15, 8, 640


def evidence(rgb: Array, heights: Array, tile: float) -> Array:
    """A positive weight for each pixel: the softplus of a shrunken linear discriminant.

    Unlike a probability it has no ceiling, so a stark defect stands out from a doubtful rim. Where
    core and ring look alike, it is the same for all pixels and leaves the outline to the tiles.

    Parameters
    ----------
    rgb : uint8 pixels around a spot, on which a tile is ``tile`` pixels wide.
    heights : the spot's height at each pixel, from 1 at its peak to 0 for those to leave out.
    """
    scale = max(math.sqrt(_JUDGED_PIXELS / heights.size), _FEWEST_A_TILE / tile)
    scale = min(scale, _LONGEST_SIDE / max(heights.shape), 1)
    height, width = heights.shape
    size = math.ceil(width * scale), math.ceil(height * scale)
    scores = _scores(resized(rgb, size), resized(heights[..., None], size)[..., 0], tile * scale)
    scores = resized(scores[..., None], (width, height))[..., 0]
    return np.asarray(np.log1p(np.exp(scores.clip(-30, 30))))


def _scores(rgb: Array, heights: Array, tile: float) -> Array:
    sampled = heights[::2, ::2]
    core, ring = sampled > _CORE, (sampled < _RING) & (sampled > 0)
    if not core.any() or not ring.any():
        return np.zeros(heights.shape, np.float32)
    features = _features(rgb, tile)
    inner, outer = features[:, ::2, ::2][:, core], features[:, ::2, ::2][:, ring]
    covariance = np.cov(np.hstack([inner, outer]))
    covariance += np.diag(_SHRINKAGE * (np.sqrt(covariance.diagonal()) + _NOISE) ** 2)
    high, low = inner.mean(axis=1), outer.mean(axis=1)
    weights = (_GAIN * np.linalg.solve(covariance, high - low)).astype(np.float32)
    return np.asarray(np.tensordot(weights, features, 1) - weights @ (high + low) / 2)


def _features(rgb: Array, tile: float) -> Array:
    """(features, h, w): brightness and hue, and their contrasts with and without a sign.

    A contrast is counted in units of its own mean size, so exposure and texture hardly matter.
    """
    red, green, blue = np.moveaxis(rgb, 2, 0) / np.float32(255)
    grey, wide = (red + green + blue) / 3, _SURROUNDINGS * tile
    fine, middle, broad = (_blurred(grey, width * tile) for width in _DETAILS)
    around = _blurred(grey, wide)
    levels, differences = [fine], [fine - around, middle - around, broad - around, fine - broad]
    if (red != green).any() or (green != blue).any():
        for hue in red - green, blue - grey:
            levels.append(_blurred(hue, _DETAILS[0] * tile))
            differences.append(levels[-1] - _blurred(hue, wide))
    contrasts = [np.arcsinh(d / (2 * (np.abs(d).mean() + _NOISE))) for d in differences]
    roughness = _blurred(np.abs(grey - middle), _DETAILS[-1] * tile) + _NOISE
    contrasts.append(np.log(roughness / _blurred(roughness, wide)))
    return np.stack([*levels, *contrasts, *map(np.abs, contrasts)])


def _blurred(plane: Array, width: float) -> Array:
    """A Gaussian blur. On so few pixels, two matrix products are far quicker than a filter."""
    down, across = (_blur_matrix(side, width) for side in plane.shape)
    return np.asarray(down @ plane @ across.T)


@lru_cache(maxsize=64)
def _blur_matrix(side: int, width: float) -> Array:
    steps = np.arange(side, dtype=np.float32) / np.float32(width)
    distances = np.abs(steps[:, None] - steps)
    weights = np.exp(-(distances.clip(max=3) ** 2) / 2) * (distances < 3)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))

"""How much each pixel looks like a finding, and not like what lies around one.

It is a linear score of local contrast and colour. Tiles say where to look, and this says which of
their pixels are meant.
"""

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.learn.solvers.logistic import fit_logistic

# The widths of the blurs, in tiles: three for details, and one for their surroundings.
_DETAILS, _SURROUNDINGS = (1 / 16, 1 / 8, 1 / 4), 1.0
# Half a step of 8-bit grey: no picture counts as smoother than this.
_NOISE = 0.002
_CONTRASTS, _LEVELS = 7, 3
#: Each contrast with and without its sign, each level, and a constant.
WIDTH = 2 * _CONTRASTS + _LEVELS + 1
#: With no faulty photo to learn from, whatever stands out in brightness or colour counts.
UNTRAINED = np.zeros(WIDTH)
UNTRAINED[_CONTRASTS : 2 * _CONTRASTS] = 0, 1, 1, 0, 0, 1, 1
UNTRAINED[-1] = -1.5
_C = 0.01


def pixel_features(rgb: Array, tile: float) -> Array:
    """(WIDTH, h, w) float32 for uint8 RGB, on which a tile is ``tile`` pixels wide.

    A contrast is counted in units of its own mean size, so exposure and texture hardly matter.
    """
    red, green, blue = np.moveaxis(rgb, 2, 0) / np.float32(255)
    grey = (red + green + blue) / 3
    fine, middle, broad = (_blurred(grey, width * tile) for width in _DETAILS)
    around = _blurred(grey, _SURROUNDINGS * tile)
    roughness = _blurred(np.abs(grey - middle), _DETAILS[-1] * tile) + _NOISE
    features = np.zeros((WIDTH, *grey.shape), np.float32)
    contrasts, levels = features[:_CONTRASTS], features[2 * _CONTRASTS :]
    for plane, (near, far) in enumerate(
        [(fine, around), (middle, around), (broad, around), (fine, broad)]
    ):
        contrasts[plane] = _standing_out(near - far)
    contrasts[4] = np.log(roughness / _blurred(roughness, _SURROUNDINGS * tile))
    levels[0], levels[-1] = fine, 1
    if (rgb[..., :2] != rgb[..., 1:]).any():
        for plane, hue in enumerate([red - green, blue - grey], 1):
            levels[plane] = _blurred(hue, _DETAILS[0] * tile)
            contrasts[4 + plane] = _standing_out(
                levels[plane] - _blurred(hue, _SURROUNDINGS * tile)
            )
    np.abs(contrasts, out=features[_CONTRASTS : 2 * _CONTRASTS])
    return features


def evidence(features: Array, weights: Array) -> Array:
    """A positive weight for each pixel: the softplus of its score.

    Unlike a probability it has no ceiling, so a stark defect stands out from a doubtful rim. Where
    pixels tell nothing, it is the same for all and leaves the outline to the tiles.
    """
    scores = np.tensordot(weights.astype(np.float32), features, 1).clip(-30, 30)
    return np.asarray(np.log1p(np.exp(scores)))


def fit_weights(cores: Array, rings: Array, photos: int) -> Array:
    """The weights that tell two samples of pixel features apart, (pixels, WIDTH) each.

    ``UNTRAINED`` counts as one more of the ``photos`` that they come from.
    """
    X = np.vstack([rings, cores])[:, :-1]
    centre, spread = X.mean(axis=0), X.std(axis=0) + _NOISE
    codes = np.repeat([0, 1], [len(rings), len(cores)])
    layer = fit_logistic((X - centre) / spread, codes, np.ones(len(X)), _C, None, rough=True)
    slopes = np.diff(layer.weights[0])[:, 0] / spread
    fitted = np.append(slopes, np.diff(layer.biases[0])[0] - slopes @ centre)
    return np.asarray((photos * fitted + UNTRAINED) / (photos + 1))


def _standing_out(contrast: Array) -> Array:
    return np.asarray(np.arcsinh(contrast / (2 * (np.abs(contrast).mean() + _NOISE))))


def _blurred(plane: Array, width: float) -> Array:
    """A Gaussian blur. A wide one is made on a reduced copy, so that it costs no more."""
    from scipy.ndimage import gaussian_filter

    step = int(width / 2)
    if step < 2:
        return np.asarray(gaussian_filter(plane, width, truncate=2.5))
    small = gaussian_filter(Image.fromarray(plane).reduce(step), width / step, truncate=2.5)
    height, across = plane.shape
    box = 0, 0, across / step, height / step
    return np.asarray(
        Image.fromarray(small).resize((across, height), Image.Resampling.BILINEAR, box)
    )

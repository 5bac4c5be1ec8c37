"""Teaching the pixel model from image labels: the cores of the training photos' spots against the
rings around them."""

from collections.abc import Callable

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction
from bagstudio.core.progress import report
from bagstudio.media.images.findings.peaks import TOUCHING, heights_of
from bagstudio.media.images.findings.pixel_model import UNTRAINED, fit_weights
from bagstudio.media.images.findings.scene import Scene
from bagstudio.media.images.findings.spots import MARGIN
from bagstudio.media.images.findings.tile_canvas import TileCanvas, stretched

# The bags of a class that are looked at, and the pixels of each kind that a photo gives.
_BAGS, _PIXELS = 24, 400
# A core lies above this part of its photo's peak, and a ring below the second.
_CORE, _RING = 0.7, 0.4


def fit_outlines(
    dataset: Dataset, classes: tuple[str, ...], predict: Callable[[Dataset], Prediction]
) -> Array:
    """(classes, WIDTH): each class's pixel model. See ``Medium.fit_outlines``."""
    weights, rng = np.tile(UNTRAINED, (len(classes), 1)), np.random.default_rng(0)
    labels = dataset.labels
    painted = labels.instance_counts() > 0
    for label, name in enumerate(dataset.classes):
        if name == dataset.background:
            continue
        bags = rng.permutation(np.flatnonzero((labels.values[:, label] > 0) | painted[:, label]))
        bags = bags[np.argsort(~painted[bags, label], kind="stable")][:_BAGS]
        if len(bags):
            part = dataset[np.sort(bags)]
            samples = _samples(part, predict(part), label, rng)
            if samples:
                cores, rings = map(np.vstack, zip(*samples, strict=True))
                weights[classes.index(name)] = fit_weights(cores, rings, len(samples))
    return weights


def _samples(
    dataset: Dataset, prediction: Prediction, label: int, rng: np.random.Generator
) -> list[tuple[Array, Array]]:
    """From the strongest photo of each bag, the features of some core and some ring pixels."""
    assert prediction.instance_values is not None
    chance = prediction.instance_values[:, prediction.classes.index(dataset.classes[label])]
    rest = prediction.instance_values[:, prediction.background_code]
    painted, samples = dataset.labels.instances, []
    priority = chance + (painted == label)
    for bag in range(len(dataset)):
        report("Learning outlines", bag, len(dataset))
        scene = max(Scene.each(dataset, bag, priority), key=lambda scene: scene.priority.max())
        if scene.layout.tile is None or not scene.is_photo:
            continue
        rows = scene.layout.rows
        heights = heights_of(chance[rows], rest[rows])
        heights /= heights.max()
        if (painted[rows] == label).any():
            # What the user painted is the core, wherever the model's own peak is.
            heights = np.where(painted[rows] == label, 1, heights.clip(max=_CORE))
        heights[(painted[rows] >= 0) & (painted[rows] != label)] = 0
        sample = _core_and_ring(TileCanvas(scene), np.append(heights, 0)[scene.exact.index], rng)
        samples += [sample] if sample else []
    return samples


def _core_and_ring(
    canvas: TileCanvas, heights: Array, rng: np.random.Generator
) -> tuple[Array, Array] | None:
    from scipy import ndimage

    spots = ndimage.label(heights > _CORE, TOUCHING)[0]
    if not spots.any():
        return None
    part = canvas.around(ndimage.find_objects(spots)[spots.flat[heights.argmax()] - 1], MARGIN)
    near = ndimage.binary_dilation(spots[part] > 0, TOUCHING, MARGIN)
    near &= canvas.scene.exact.index[part] >= 0
    features = canvas.features(part)
    level = np.where(canvas.blocks(near, part), canvas.smooth(heights[part], part), np.nan)
    level = stretched(level, features.shape[1:]).ravel()
    core, ring = np.flatnonzero(level > _CORE), np.flatnonzero(level < _RING)
    if not len(core) or not len(ring):
        return None
    pixels = features.reshape(len(features), -1)
    return pixels[:, rng.choice(core, _PIXELS)].T, pixels[:, rng.choice(ring, _PIXELS)].T

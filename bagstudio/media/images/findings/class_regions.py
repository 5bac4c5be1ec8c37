"""Findings where every instance is classified for itself: the connected regions of each class."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.apportion import apportion, split_by_share
from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.media.images.findings.peaks import TOUCHING
from bagstudio.media.images.findings.pieces import Cells, Patch, patches
from bagstudio.media.images.findings.scene import MAX_SIDE, Scene
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.images.overlay.render import spread
from bagstudio.media.shading import Shading

# Where shares decide, regions under this part of a tile are left out, as no tile vouches for them;
# but never more than this part of an image, so that the area still matches the share.
_SPECK, _SPECKS_TOGETHER = 0.5, 0.01


def class_regions(scene: Scene, prediction: Prediction) -> Iterator[Patch]:
    from scipy import ndimage

    assert prediction.instance_values is not None
    values = prediction.instance_values[scene.layout.rows]
    codes, cells = _class_raster(scene, prediction, values)
    for code in prediction.foreground_codes:
        mask = codes == code
        regions = ndimage.label(mask, TOUCHING)[0]
        if scene.holds_objects:
            regions = np.where(mask, scene.exact.index + 1, 0)
        for _, inside, part in patches(regions, cells):
            yield Patch(
                inside, part, code, float(values[scene.exact.under(part)[inside], code].max())
            )


def _class_raster(scene: Scene, prediction: Prediction, values: Array) -> tuple[Array, Cells]:
    """Each cell's class, or -1. Outlines follow a photo's edges, or else the instances."""
    ref, layout = scene.ref, scene.layout
    whole = scene.is_photo and max(ref.width, ref.height) <= MAX_SIDE
    smooth = layout.tile is not None and prediction.assigned is None and whole
    if not smooth and prediction.shares_decide and not scene.holds_objects:
        return _apportioned_instances(scene, prediction, values), scene.exact.cells
    if not smooth:
        assert prediction.instance_codes is not None
        codes = np.append(prediction.instance_codes[layout.rows], -1).astype(np.int16)
        return codes[scene.exact.index], scene.exact.cells
    window = Window.of(ref)
    cells, pixels = Cells.of(window), display(ref, scene.options)
    raster = spread(layout, values, window, scene.exact.under(cells), True, pixels)
    if prediction.shares_decide:
        return _apportioned_pixels(scene, prediction, raster, cells), cells
    shading = Shading.of(raster, prediction.background_code)
    return shading.codes(len(prediction.classes), prediction.thresholds.instance), cells


def _shares_of(scene: Scene, prediction: Prediction) -> Array:
    """(1, classes): the bag's shares, or if it has other images too, those of this one."""
    assert prediction.shares is not None and prediction.instance_codes is not None
    rows = scene.layout.rows
    bag = np.searchsorted(prediction.offsets, rows[0], "right") - 1
    if len(rows) == prediction.offsets[bag + 1] - prediction.offsets[bag]:
        return np.asarray(prediction.shares[[bag]])
    counts = np.bincount(prediction.instance_codes[rows], minlength=len(prediction.classes))
    return np.asarray(counts[None] / len(rows))


def _apportioned_instances(scene: Scene, prediction: Prediction, values: Array) -> Array:
    """Whole instances by their area, which differs for superpixels and at an image's edge."""
    index, cells = scene.exact.index, scene.exact.cells
    areas = np.outer(np.diff(cells.ys), np.diff(cells.xs))
    weights = np.bincount(index.ravel() + 1, areas.ravel(), len(values) + 1)[1:]
    codes = apportion(values, np.array([0, len(values)]), _shares_of(scene, prediction), weights)
    return np.asarray(np.append(codes, -1).astype(np.int16)[index])


def _apportioned_pixels(scene: Scene, prediction: Prediction, raster: Array, cells: Cells) -> Array:
    """Each class on its likeliest pixels, until they make up its share of those searched."""
    inside = scene.searched_part(~np.isnan(raster[..., 0]), cells)[0]
    codes = np.full(inside.shape, -1, np.int16)
    codes[inside] = split_by_share(raster[inside], _shares_of(scene, prediction)[0])
    if prediction.background_code is not None and scene.layout.tile is not None:
        found = inside & (codes != prediction.background_code)
        largest, most = _SPECK * float(np.prod(scene.layout.tile)), _SPECKS_TOGETHER * inside.sum()
        codes[_specks(found, largest, most)] = prediction.background_code
    return codes


def _specks(mask: Array, largest: float, most: float) -> Array:
    """The regions of a mask up to the ``largest`` size: the smallest, ``most`` pixels in all."""
    from scipy import ndimage

    regions = ndimage.label(mask, TOUCHING)[0]
    sizes = np.bincount(regions.ravel())[1:]
    order, small = np.argsort(sizes, kind="stable"), np.zeros(len(sizes) + 1, bool)
    small[order + 1] = (sizes[order] <= largest) & (np.cumsum(sizes[order]) <= most)
    return np.asarray(small[regions])

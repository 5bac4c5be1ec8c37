"""Findings where every instance is classified for itself: the connected regions of each class."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.media.images.findings.peaks import TOUCHING
from bagstudio.media.images.findings.pieces import Cells, Patch, patches
from bagstudio.media.images.findings.scene import MAX_SIDE, Scene
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.images.overlay.render import Shading, spread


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
    if layout.tile is None or prediction.assigned is not None or not whole:
        assert prediction.instance_codes is not None
        codes = np.append(prediction.instance_codes[layout.rows], -1).astype(np.int16)
        return codes[scene.exact.index], scene.exact.cells
    window = Window.of(ref)
    cells, pixels = Cells.of(window), display(ref, scene.options)
    raster = spread(layout, values, window, scene.exact.under(cells), True, pixels)
    shading = Shading.of(raster, prediction.background_code)
    return shading.codes(len(prediction.classes), prediction.thresholds.instance), cells

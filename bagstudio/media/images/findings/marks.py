"""A finding for each counted object. No two touch, so a mask holds as many regions as the count."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.media.heights import heights_of
from bagstudio.media.images.findings.crowds import crowd_marks
from bagstudio.media.images.findings.peaks import TOUCHING
from bagstudio.media.images.findings.pieces import Patch, patches
from bagstudio.media.images.findings.scene import Scene
from bagstudio.media.images.findings.spots import outline
from bagstudio.media.images.findings.tile_canvas import TileCanvas

# An outline may reach this many tiles beyond its object's highest.
_MARGIN = 2


def marks(scene: Scene, prediction: Prediction) -> Iterator[Patch]:
    estimates, bags, rows = prediction.estimates, scene.dataset.bags, scene.layout.rows
    assert estimates and estimates.instances is not None and prediction.instance_values is not None
    (code,), values = prediction.foreground_codes, estimates.instances[rows].astype(float)
    heat = prediction.instance_values[rows, code]
    if estimates.span is not None:
        # Rounding running sums makes the counts on a bag's images add up to its own.
        own = bags.rows(int(bags.bag_of[rows[0]]))
        assert bags.frames is not None
        sums = np.cumsum(np.bincount(bags.frames[own] + 1, estimates.instances[own])).round()
        count = int(sums[scene.image + 1] - sums[scene.image])
        numbers, cells, strengths = crowd_marks(scene, values, count)
    else:
        found = np.flatnonzero(values)
        found = found[np.argsort(-heat[found], kind="stable")]
        seeds, strengths = np.zeros(len(rows) + 1, np.int32), heat[found]
        seeds[found] = np.arange(1, len(found) + 1)
        numbers, cells = seeds[scene.exact.index], scene.exact.cells
        if scene.layout.tile is not None and len(found):
            canvas, rest = TileCanvas(scene), prediction.instance_values[rows, 1 - code]
            numbers, cells = _drawn(canvas, numbers, heights_of(heat, rest)), canvas.cells
    for number, mask, part in patches(numbers, cells):
        yield Patch(mask, part, code, float(strengths[number - 1]))


def _drawn(canvas: TileCanvas, seeds: Array, heights: Array) -> Array:
    """The object whose outline holds each cell, or 0, given the number in each one's tile."""
    from scipy import ndimage

    index = canvas.scene.exact.index
    heights = np.append(heights, 0)[index]
    nearest = seeds[tuple(ndimage.distance_transform_edt(seeds == 0, None, False, True))]
    numbers = np.zeros(canvas.shape, np.int32)
    for number, box in enumerate(ndimage.find_objects(seeds), 1):
        if box is None:
            continue
        part = canvas.around(box, _MARGIN)
        drawn, own = numbers[canvas.fine(part)], canvas.blocks(seeds[part] == number, part)
        free = canvas.blocks((nearest[part] == number) & (index[part] >= 0), part)
        if (own & (apart := ~ndimage.binary_dilation(drawn > 0, TOUCHING))).any():
            free &= apart
        level = canvas.smooth(heights[part] / heights[box].max(), part).clip(1e-6, 1.2)
        regions = ndimage.label(outline(canvas, part, level * free, own), TOUCHING)[0]
        drawn[regions == np.bincount(regions[regions > 0]).argmax()] = number
    return numbers

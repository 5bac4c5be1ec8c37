"""Findings that decide a bag's class: an outline around each peak of the instance values."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.media.images.findings.peaks import TOUCHING, Peaks
from bagstudio.media.images.findings.pieces import Patch, patches
from bagstudio.media.images.findings.pixel_evidence import evidence
from bagstudio.media.images.findings.scene import Scene
from bagstudio.media.images.findings.stark_edges import stark_mask
from bagstudio.media.images.findings.tile_canvas import Part, TileCanvas

# An outline may reach this many tiles beyond those of its peak.
_MARGIN = 2
# It ends where the heights fall to this part of their top, or their product with the pixels'
# evidence to the second.
_TILE_LEVEL, _PIXEL_LEVEL = 0.6, 0.4
# The top is a mean weighted by this power: near the maximum, yet not that of one stray pixel.
_POWER = 4
# A part that is cut off from the rest must reach this much of the top, or it is a speck.
_SPECK = 0.8


def spots(scene: Scene, prediction: Prediction) -> Iterator[Patch]:
    peaks = Peaks.of(scene, prediction)
    if scene.layout.tile is None:
        numbers, cells = np.append(peaks.groups, 0)[scene.exact.index], scene.exact.cells
    else:
        canvas = TileCanvas(scene)
        numbers, cells = _drawn(canvas, peaks), canvas.cells
    for number, mask, part in patches(numbers, cells):
        yield Patch(mask, part, int(peaks.codes[number]), float(peaks.values[number]))


def _drawn(canvas: TileCanvas, peaks: Peaks) -> Array:
    """The group whose outline holds each cell, or 0. The highest peak is drawn first."""
    from scipy import ndimage

    index = canvas.scene.exact.index
    groups, heights = np.append(peaks.groups, 0)[index], np.append(peaks.heights, 0)[index]
    numbers = np.zeros(canvas.shape, np.int32)
    for number, box in enumerate(ndimage.find_objects(groups), 1):
        if box is None:
            continue
        part, code = canvas.around(box, _MARGIN), peaks.codes[number]
        own, rivals = groups[part] == number, ~np.isin(peaks.codes[groups[part]], (code, -1))
        drawn = numbers[canvas.fine(part)]
        free = canvas.blocks((index[part] >= 0) & ~rivals, part)
        free &= (drawn == 0) | (peaks.codes[drawn] == code)
        level = canvas.smooth(heights[part] / heights[part][own].max(), part).clip(1e-6, 1.2)
        mask = outline(canvas, part, level * free, canvas.blocks(own, part))
        met = drawn[ndimage.binary_dilation(mask, TOUCHING)] if drawn.any() else drawn[:0, 0]
        joined = met[peaks.codes[met] == code]
        # What touches an outline of its class is more of that finding, or too doubtful to add.
        if not len(joined):
            drawn[mask & (drawn == 0)] = number
        elif peaks.values[number] >= peaks.values[joined.min()] / 2:
            drawn[mask & (drawn == 0)] = joined.min()
    return numbers


def outline(canvas: TileCanvas, part: Part, heights: Array, own: Array) -> Array:
    """A spot's cells, given its heights and the cells of its ``own`` tiles. It has at least one."""
    if not canvas.scene.is_photo:
        return _above(heights, own, _TILE_LEVEL)
    pixels = canvas.pixels(part)
    mask = _above(heights * evidence(pixels, heights, canvas.fineness), own, _PIXEL_LEVEL)
    stark = stark_mask(pixels, heights, mask)
    mask = mask if stark is None else stark
    # Glare or grain leaves holes smaller than a tile, which are part of the finding.
    return np.asarray(mask | (_holes(mask, canvas.fineness**2) & (heights > 0)))


def _above(values: Array, own: Array, share: float) -> Array:
    """The regions that stay above a share of the top of the ``own`` cells, and come near it."""
    from scipy import ndimage

    highest = values[own].max()
    top = np.average(values[own], weights=(values[own] / highest) ** _POWER)
    regions, count = ndimage.label(values >= share * top, TOUCHING)
    kept = np.zeros(count + 1, bool)
    kept[regions[own & (values >= _SPECK * top)]] = True
    return np.asarray(kept[regions])


def _holes(mask: Array, below: int) -> Array:
    from scipy import ndimage

    gaps = ndimage.label(~mask)[0]
    small = np.bincount(gaps.ravel()) < below
    small[np.concatenate([gaps[0], gaps[-1], gaps[:, 0], gaps[:, -1]])] = False
    return np.asarray(small[gaps])

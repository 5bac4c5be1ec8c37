"""Marks for objects whose density is known, but not their places.

Tiles are too coarse to part neighbours. So the density is sharpened by the colours that go with it
on this very image, and its highest peaks are marked, as many as it adds up to.
"""

import math

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.images.findings.pieces import Cells
from bagstudio.media.images.findings.scene import MAX_SIDE, Scene
from bagstudio.media.images.io.pixels import as_rgb
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.images.search_region import SearchedPicture, searched

# An instance is this many cells wide, unless pixels are larger or the image is huge.
_CELLS = 16
# In radii of an object: the blur, the least distance between marks, and the farthest reach of one.
_BLUR, _APART, _REACH = 0.4, 1.0, 1.5
# A mark ends where the density falls to this part of its peak.
_LEVEL = 0.5
_SHRINKAGE = 0.05


def crowd_marks(scene: Scene, density: Array, count: int) -> tuple[Array, Cells, Array]:
    """A raster with the marks numbered from 1, its cells, and how much density each one has near
    it, up to that of one object."""
    from scipy import ndimage
    from skimage.segmentation import watershed

    ref, boxes = scene.ref, scene.layout.boxes
    side = math.sqrt(np.median(boxes[:, 2:].prod(axis=1)))
    longest = math.ceil(max(ref.width, ref.height) * _CELLS / side)
    window = Window.of(ref, None, min(longest, MAX_SIDE))
    seeds, cells = np.zeros(window.shape, np.int32), Cells.of(window)
    if not count:
        return seeds, cells, np.zeros(0)
    index = scene.layout.index(window, density)
    inside = searched(ref, scene.options, None, window.shape[::-1])
    inside = (index >= 0) if inside is None else inside & (index >= 0)
    areas = np.bincount(index[index >= 0], minlength=len(density)).clip(1)
    fine = np.append(density / areas, 0).astype(np.float32)[index]
    fine = ndimage.gaussian_filter(fine, side * window.scale[0] / 2, truncate=2.5)
    if scene.is_photo:
        picture = SearchedPicture(ref, scene.options)
        pixels = as_rgb(picture.read((0, 0, ref.width, ref.height), window.shape[::-1]))
        fine = np.sqrt(fine) * _likeness(pixels, index, areas, density / areas) ** 2
    fine = (fine / max(fine.max(), 1e-30) + 1e-9) * inside
    # That of discs which cover as much as the density does.
    radius = math.sqrt(fine.sum() ** 2 / max((fine**2).sum(), 1e-30) / count / math.pi) / 1.5
    heights, tops = _highest_peaks(fine, inside, count, radius)
    seeds.flat[tops] = np.arange(1, len(tops) + 1)
    distances, nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)
    owners = seeds[tuple(nearest)]
    masses = np.bincount(owners.ravel(), fine.ravel())[1:] * count / max(fine.sum(), 1e-30)
    near = inside & (distances <= 2 * _REACH * radius)
    near &= heights >= _LEVEL * np.append([0], heights.flat[tops])[owners]
    numbers = watershed(-heights, seeds, mask=near | (seeds > 0))
    numbers[(ndimage.maximum_filter(numbers, 3) > numbers) & (seeds == 0)] = 0
    return numbers, cells, masses.clip(0, 1)


def _likeness(pixels: Array, index: Array, areas: Array, density: Array) -> Array:
    """For each pixel, the density that its colour goes with; 1 for all if colour tells nothing."""
    colours = np.moveaxis(pixels, 2, 0).astype(np.float32) / 255
    known = index >= 0
    sums = np.column_stack([np.bincount(index[known], c[known], len(areas)) for c in colours])
    means = sums / areas[:, None]
    centre = means.mean(axis=0)
    scatter = (means - centre).T @ (means - centre)
    scatter += (_SHRINKAGE * scatter.trace() / 3 + 1e-9) * np.eye(3)
    weights = np.linalg.solve(scatter, (means - centre).T @ density) / density.mean()
    likeness = np.tensordot(weights.astype(np.float32), colours, 1) + 1 - float(weights @ centre)
    return np.asarray(likeness.clip(0.01))


def _highest_peaks(fine: Array, inside: Array, count: int, radius: float) -> tuple[Array, Array]:
    """The blurred density, and the flat positions of its ``count`` highest peaks. The blur is
    narrowed until there are that many, in the end to nothing, when every cell is a peak."""
    from scipy import ndimage

    # Of equal cells, any one may be the peak.
    ties = 1 + 1e-4 * np.random.default_rng(0).random(fine.shape, np.float32)
    while True:
        heights = ndimage.gaussian_filter(fine, _BLUR * radius, truncate=2.5) * ties * inside
        width = 2 * round(_APART * radius) + 1
        tops = np.flatnonzero(inside & (heights == ndimage.maximum_filter(heights, width)))
        tops = tops[np.argsort(-heights.flat[tops], kind="stable")][:count]
        clear = len(tops) == count and heights.flat[tops[-1]] > 0.1 * heights.flat[tops].mean()
        if clear or width == 1 or (width == 3 and len(tops) == count):
            return heights, tops
        radius *= 0.8

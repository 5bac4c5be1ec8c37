"""Instances that are not squares: superpixels, and objects from a label mask."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.media.encoding import cache
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.io.companions import Companions
from bagstudio.media.images.io.decode import read_mask
from bagstudio.media.images.io.pixels import Picture, as_rgb
from bagstudio.media.images.options import ImageOptions, image_options
from bagstudio.media.images.search_region import searched
from bagstudio.media.unreadable import UnreadableError

#: Superpixels are found on a copy in which they are at most this wide.
WORKING_SIDE = 16


def has_regions(recipe: ImageOptions) -> bool:
    return recipe.instances in ("superpixels", "objects")


def region_map(dataset: Dataset, image: int) -> Array | None:
    """Each pixel's row in the dataset, or -1. None where the instances are their boxes."""
    bags, ref = dataset.bags, dataset.sources[image]
    if not has_regions(image_options(dataset.recipe)) or bags.frames is None:
        return None
    assert bags.boxes is not None
    regions = regions_of(ref, image_options(dataset.recipe))
    # Rows may have been dropped or moved, and are known by their boxes; equal ones by their order.
    rows = np.flatnonzero(bags.frames == image)[::-1]
    waiting: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for row, box in zip(rows.tolist(), bags.boxes[rows].tolist(), strict=True):
        waiting[tuple(box)].append(row)
    stacks = (waiting[tuple(box)] for box in boxes_of(regions).tolist())
    row_of = np.array([*(stack.pop() if stack else -1 for stack in stacks), -1], np.int32)
    return np.asarray(row_of[regions])


def regions_of(ref: Source, recipe: ImageOptions) -> Array:
    """Each pixel's region on this image, counted from 0, or -1.

    Those that lie mostly outside the search region are left out, and the rest are cut to it.
    """
    regions, inside = _all_regions(ref, recipe), searched(ref, recipe)
    if inside is None:
        return regions
    sizes = np.bincount(regions[regions >= 0])
    kept = 2 * np.bincount(regions[(regions >= 0) & inside], minlength=len(sizes)) >= sizes
    if not kept.any():
        raise UnreadableError(ref.path, f"none of its {recipe.instances} lie in the search region")
    numbers = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
    return np.where(inside, numbers[regions], -1)


def _all_regions(ref: Source, recipe: ImageOptions) -> Array:
    if ref.slide:
        raise InputError(f"{ref.name} is a slide, and those are cut into tiles. Use tiles.")
    if recipe.instances == "objects":
        return _objects(ref, objects_file(ref, recipe))
    facts = ref.digest, ref.page, TileGrid.of(ref, recipe).side, recipe.channels, recipe.intensity
    key = cache.key_of("superpixels", *facts)
    small = cache.cached_array(key, lambda: _superpixels(ref, recipe))
    rows = np.arange(ref.height) * small.shape[0] // ref.height
    return np.asarray(small[rows][:, np.arange(ref.width) * small.shape[1] // ref.width])


def boxes_of(regions: Array) -> Array:
    from scipy.ndimage import find_objects

    spans = find_objects(regions + 1)
    boxes = [(x.start, y.start, x.stop - x.start, y.stop - y.start) for y, x in spans]
    return np.array(boxes, np.int32)


def objects_file(ref: Source, recipe: ImageOptions) -> Path:
    if recipe.objects is None:
        raise InputError("Objects come from label masks.", "Give their folder with {objects}.")
    folder, image = Path(recipe.objects), ref.path or Path(ref.name)
    found = _label_masks(folder).one_of(image)
    if found is None or not found.exists():
        _label_masks.cache_clear()
        found = _label_masks(folder).one_of(image)
    if found is None:
        raise UnreadableError(ref.path, f"it has no label mask in {folder}")
    return found


_label_masks = lru_cache(maxsize=2)(Companions)


def _objects(ref: Source, path: Path) -> Array:
    mask = read_mask(path, ref.page)
    if mask.shape != (ref.height, ref.width):
        raise UnreadableError(ref.path, "its label mask has another size")
    inside = mask != 0
    numbers, places = np.unique(mask[inside], return_inverse=True)
    if not len(numbers):
        raise UnreadableError(ref.path, "its label mask holds no object")
    if len(numbers) == 1:
        from scipy.ndimage import label

        return np.asarray(label(inside, np.ones((3, 3)))[0] - 1, np.int32)
    regions = np.full(mask.shape, -1, np.int32)
    regions[inside] = places
    return regions


def _superpixels(ref: Source, recipe: ImageOptions) -> Array:
    from skimage.segmentation import slic

    grid = TileGrid.of(ref, recipe)
    rows, columns = (slice(0, count) for count in grid.shape)
    pixels = Picture(ref, recipe).read(*grid.part(rows, columns, min(grid.side, WORKING_SIDE)))
    found = slic(as_rgb(pixels), len(grid), compactness=15, sigma=1, max_num_iter=5)
    return np.unique(found, return_inverse=True)[1].reshape(found.shape).astype(np.int32)

"""The truth of images pixel by pixel, from masks or drawn objects, to compare findings with."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import BagstudioError
from bagstudio.core.progress import report
from bagstudio.formats.annotations.drawing import Drawing
from bagstudio.formats.annotations.masks import mask_files
from bagstudio.formats.annotations.shapes import drawings_of
from bagstudio.formats.spelling import class_key
from bagstudio.media.images.io.decode import read_mask
from bagstudio.media.images.options import image_options
from bagstudio.media.images.overlay.geometry import Layout, Window
from bagstudio.media.images.search_region import searched

# A larger image, such as a slide, is compared on a reduced raster.
_MAX_PIXELS = 1 << 24


class TrueObject(NamedTuple):
    """Something that should be found: its pixels within a part of the raster, and its class.

    One that is not ``counted`` need not be found, and a finding on it is not false.
    """

    part: tuple[slice, ...]
    pixels: Array
    label: str | None
    counted: bool = True


@dataclass(frozen=True, eq=False)
class TruePixels:
    """What one bag truly holds on one image, on the raster of a ``window``.

    With ``boxes``, the objects are only known by the boxes around them.
    """

    bag: int
    image: int
    window: Window
    objects: list[TrueObject] = field(default_factory=list)
    boxes: bool = False


def true_pixels(dataset: Dataset, bags: Array) -> Iterator[TruePixels]:
    """The truth of the bags in a mask, on each of their images where it is known.

    Only what lies in the search region counts, and on a shared image only the bag's own part.
    """
    options = image_options(dataset.recipe)
    masks, drawings = [], {}
    # A project outlives the files that its truth came from.
    with suppress(BagstudioError, OSError):
        if options.masks is not None and dataset.truth is not None:
            masks = mask_files(dataset, Path(options.masks))[0]
        if not any(masks) and options.shapes_as != "bags":
            drawings = _whole_drawings(dataset)
    if not any(masks) and not drawings:
        return
    images, bag_of = dataset.rows_by_source(), dataset.bags.bag_of
    for image, rows in enumerate(images):
        report("Comparing outlines", image, len(images))
        ref, owners = dataset.sources[image], np.unique(bag_of[rows])
        if not bags[owners].any():
            continue
        if masks and masks[image]:
            truth = _from_masks(dataset, image, rows, masks[image])
        elif image in drawings:
            truth = _from_drawing(dataset, image, drawings[image])
        else:
            truth = TruePixels(0, image, _window(ref)) if _is_plain(dataset, rows) else None
        for bag in owners[bags[owners]].tolist() if truth else ():
            assert truth is not None
            inside = (
                searched(ref, options, None, truth.window.shape[::-1]) if truth.objects else None
            )
            if len(owners) > 1 and truth.objects:
                own = Layout.of(dataset, image, rows[bag_of[rows] == bag]).index(truth.window) >= 0
                inside = own if inside is None else own & inside
            yield replace(truth, bag=bag, objects=_within(truth.objects, inside))


def _whole_drawings(dataset: Dataset) -> dict[int, Drawing]:
    """The drawings that show all there is. Shapes painted to train on may be mere examples."""
    is_truth = image_options(dataset.recipe).shapes_as == "truth"
    return {image: one for image, one in drawings_of(dataset).items() if is_truth or one.complete}


def _is_plain(dataset: Dataset, rows: Array) -> bool:
    """Whether an image without a file of its own is known to hold nothing but background."""
    if dataset.background not in dataset.classes:
        return False
    if dataset.truth is not None:
        return bool((dataset.truth[rows].codes_in([dataset.background]) == 0).all())
    codes = dataset.labels.codes[dataset.bags.bag_of[rows]]
    return bool((codes == dataset.classes.index(dataset.background)).all())


def _from_masks(
    dataset: Dataset, image: int, rows: Array, files: list[tuple[Path, str | None]]
) -> TruePixels | None:
    """Each connected part of a mask is an object. Without a class of its own it has its bag's."""
    from scipy import ndimage

    ref, held = dataset.sources[image], dataset.labels.values[dataset.bags.bag_of[rows[0]]] > 0
    others = [
        n for n, has in zip(dataset.classes, held, strict=True) if has and n != dataset.background
    ]
    assert dataset.truth is not None
    if (dataset.truth.codes[rows] < 0).all():
        return None
    window, objects = None, []
    for path, label in files:
        try:
            mask = read_mask(path, ref.page) != 0
        except BagstudioError:
            return None
        window = window or _window(ref, mask.size)
        if (label is None or label != dataset.background) and mask.any():
            mask = window.sample(mask, replace(window, shape=mask.shape))
            parts = ndimage.label(mask, np.ones((3, 3)))[0]
            label = label or (others[0] if len(others) == 1 else None)
            for number, part in enumerate(ndimage.find_objects(parts), 1):
                objects.append(TrueObject(part, parts[part] == number, label))
    return None if window is None else TruePixels(0, image, window, objects)


def _from_drawing(dataset: Dataset, image: int, drawing: Drawing) -> TruePixels:
    window = _window(dataset.sources[image])
    objects: list[TrueObject] = []
    for one in drawing.outlines:
        if not one.label and not one.ignored:
            continue
        left, top, pixels = one.mask(*window.shape[::-1], window.scale[0])
        part = np.s_[top : top + pixels.shape[0], left : left + pixels.shape[1]]
        if one.label and class_key(one.label) == class_key(dataset.background or "background"):
            inside = np.ones(window.shape, bool)
            inside[part] = ~pixels
            objects = _within(objects, inside)
        elif pixels.any():
            objects.append(TrueObject(part, pixels, one.label, not (one.ignored or one.uncounted)))
    boxes = bool(objects) and all(one.is_box for one in drawing.outlines)
    return TruePixels(0, image, window, objects, boxes)


def _within(objects: list[TrueObject], inside: Array | None) -> list[TrueObject]:
    if inside is None:
        return objects
    cut = (one._replace(pixels=one.pixels & inside[one.part]) for one in objects)
    return [one for one in cut if one.pixels.any()]


def _window(ref: Source, pixels: int = _MAX_PIXELS) -> Window:
    """The whole image, on a raster of at most so many pixels."""
    scale = math.sqrt(min(pixels, _MAX_PIXELS) / (ref.width * ref.height))
    return Window.of(ref, None, round(scale * max(ref.width, ref.height)))

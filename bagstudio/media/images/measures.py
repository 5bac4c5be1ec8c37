"""Real sizes on images: the scale of each, and the least area of a finding."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message
from bagstudio.core.words import listed, percent, quoted, with_decimal_point
from bagstudio.media.images.io.scale import MAX_MICRONS, MIN_MICRONS
from bagstudio.media.images.options import image_options
from bagstudio.media.images.search_region import region_bitmap

PIXELS, MILLIMETRES = "px²", "mm²"
_AREA = re.compile(r"(?P<number>[\d.e+-]+?)\s*(?:(?P<unit>px|pixels?|mm|[uμ]m|cm)\^?2?)?")
_SQUARE_MM = {"mm": 1.0, "cm": 100.0, "um": 1e-6, "μm": 1e-6}


def mm_per_pixel(ref: Source, recipe: DataOptions) -> float | None:
    """The side of one of an image's pixels in millimetres, or None if nothing tells it.

    A typed scale overrules the file's own. A file that states none is taken to have the
    resolution at which tiles are counted.
    """
    options = image_options(recipe)
    microns = ref.microns_per_pixel or options.microns_per_pixel
    return options.mm_per_pixel or (microns / 1000 if microns else None)


def scales(dataset: Dataset) -> Array:
    """``mm_per_pixel`` of each of a dataset's images, or NaN."""
    return np.array([mm_per_pixel(ref, dataset.recipe) or np.nan for ref in dataset.sources])


def describe(dataset: Dataset) -> dict[str, str]:
    """The scale, the search region and the least size in words, for those that are set."""
    known, rows = scales(dataset), {}
    if len(known := known[~np.isnan(known)]):
        ends = dict.fromkeys(f"{end:.4g}" for end in (known.min(), known.max()))
        rows["Scale"] = f"{' to '.join(ends)} mm per pixel"
    if (bitmap := region_bitmap(image_options(dataset.recipe))) is not None:
        rows["Search region"] = f"{percent(bitmap.mean())} of each image"
    if dataset.recipe.min_size is not None:
        rows["Least size of a finding"] = dataset.recipe.min_size
    return rows


def least_area(ref: Source, recipe: DataOptions) -> float:
    """The area in an image's pixels below which a finding is dropped."""
    if recipe.min_size is None:
        return 0.0
    scale = mm_per_pixel(ref, recipe)
    area, unit = parse_area(recipe.min_size)
    if unit == PIXELS or scale is None:
        return area
    # Rounded, so that 1 mm² at 0.1 mm a pixel keeps a finding of exactly 100 pixels.
    return round(area / scale**2, 6)


def parse_area(typed: float | str) -> tuple[float, str | None]:
    """An area, and ``PIXELS`` or ``MILLIMETRES`` if it came with a unit.

    >>> parse_area("0.5 cm2"), parse_area(40)
    ((50.0, 'mm²'), (40.0, None))
    """
    text = unicodedata.normalize("NFKC", str(typed)).strip().lower()
    match = _AREA.fullmatch(with_decimal_point(text))
    try:
        area = float(match["number"]) if match else math.nan
    except ValueError:
        area = math.nan
    if match is None or not 0 <= area < math.inf:
        raise InputError(
            f"{quoted(str(typed))} is no area.", "Give {min_size} as 40, 40px or 0.5mm2."
        )
    if (unit := match["unit"]) in _SQUARE_MM:
        return area * _SQUARE_MM[unit], MILLIMETRES
    return area, unit and PIXELS


def with_measures(dataset: Dataset) -> Dataset:
    """The dataset with its scale checked, and the unit of its least size written out.

    So "40" typed without a scale still means pixels once a scale is given.
    """
    recipe, typed = dataset.recipe, image_options(dataset.recipe).mm_per_pixel
    if typed is not None and not MIN_MICRONS <= typed * 1000 <= MAX_MICRONS:
        raise InputError("", "{mm_per_pixel} must be above 0, and at most 100.")
    if recipe.min_size is not None:
        area, unit = parse_area(recipe.min_size)
        unscaled = [ref.name for ref in dataset.sources if mm_per_pixel(ref, recipe) is None]
        if unit == MILLIMETRES and unscaled:
            raise InputError(
                f"The least size is in mm², and no scale is known for {listed(unscaled, 3)}.",
                "Give {mm_per_pixel}, or {min_size} in pixels.",
            )
        unit = unit or (PIXELS if unscaled else MILLIMETRES)
        recipe = recipe.having(min_size=f"{area:.12g} {unit}")
    notes = (n for n in _overruled(dataset.sources, typed) if n not in dataset.notes)
    return replace(dataset, recipe=recipe).with_notes(*notes)


def _overruled(refs: Sequence[Source], typed: float | None) -> list[str]:
    """A note, if a file states another scale than the typed one."""
    for ref in refs if typed else ():
        stated = (ref.microns_per_pixel or 0) / 1000
        if typed and stated and not math.isclose(stated, typed, rel_tol=0.01):
            cause = f"{ref.name} states {stated:.4g} mm per pixel, but sizes use {typed:g},"
            return [Message(cause, "from {mm_per_pixel}.")]
    return []

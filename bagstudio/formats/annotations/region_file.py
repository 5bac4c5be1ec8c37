"""Read the search region from a mask or from a file of shapes."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.core.words import counted
from bagstudio.formats.annotations.shape_files import SUFFIXES, read_drawing
from bagstudio.formats.spelling import NONE, named
from bagstudio.media.images.io.decode import read_mask
from bagstudio.media.images.options import ImageOptions
from bagstudio.media.images.search_region import (
    PREFIX,
    region_bitmap,
    region_of_mask,
    region_of_shapes,
)


def read_region(given: str | None, refs: Sequence[Source]) -> str | None:
    """The option ``region`` as a recipe holds it, from the path that the user gave.

    Shapes count in pixels of the size that their file states, else of the images' commonest size.
    """
    if given is None or given.startswith(PREFIX):
        return given
    if not named(given):
        return NONE
    path = Path(given).expanduser()
    if not path.is_file():
        raise InputError(
            f"There is no file {path}.", "Give {region} one mask, or one LabelMe or GeoJSON file."
        )
    if path.suffix.lower() not in SUFFIXES:
        mask = read_mask(path)
        # A grey edge is the smoothing of a paint program; many shades are those of a photo.
        if ((mask > 0) & (mask < mask.max())).mean() > 0.5 and len(set(mask.ravel()[::7])) > 32:
            raise InputError(
                f"{path} looks like a photo, not a mask.",
                "Give {region} a picture that is white where to search, and black elsewhere.",
            )
        return region_of_mask(mask)
    size = Counter((ref.width, ref.height) for ref in refs).most_common(1)[0][0]
    ref = next(ref for ref in refs if (ref.width, ref.height) == size)
    with suppress(ValueError, LookupError, TypeError, OSError):
        stated = json.loads(path.read_bytes())
        ref = replace(ref, width=int(stated["imageWidth"]), height=int(stated["imageHeight"]))
    outlines = read_drawing(path, ref).outlines
    shapes = [shape for one in outlines if not one.ignored for shape in one.shapes]
    holes = [shape for one in outlines if one.ignored for shape in one.shapes]
    return region_of_shapes(ref, shapes, holes)


def region_notes(options: ImageOptions, refs: Sequence[Source]) -> list[str]:
    """A note, if the region has to change its proportions to fit some images."""
    if (bitmap := region_bitmap(options)) is None:
        return []
    height, width = bitmap.shape
    other = [r for r in refs if not math.isclose(r.width / r.height, width / height, rel_tol=0.03)]
    if not other:
        return []
    return [
        f"The search region is {width} × {height} pixels. It was stretched over "
        f"{counted(len(other), 'image')} of other proportions, such as {other[0].name} "
        f"({other[0].width} × {other[0].height})."
    ]

"""Read any region of a whole slide at any scale, in bounded memory."""

import math
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.progress import checkpoint
from bagstudio.media.images.io.decode import is_tiff
from bagstudio.media.images.io.files import SLIDE_SUFFIXES
from bagstudio.media.images.io.pyramids import Pyramid, open_pyramid
from bagstudio.media.images.io.resample import Region, Size, resized
from bagstudio.media.images.io.unreadable import decoding_errors
from bagstudio.media.unreadable import UnreadableError

#: The longest side that is read from a level at once.
CHUNK = 3072


def slide_at(path: Path) -> Pyramid | None:
    """The slide in a file, or None if it holds an ordinary picture."""
    with decoding_errors(path):
        if path.suffix.lower() not in SLIDE_SUFFIXES and not is_tiff(path):
            return None
        status = path.stat()
        return _opened(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _opened(path: Path, *_state: int) -> Pyramid | None:
    return open_pyramid(path)


def bounds_offset(ref: Source) -> tuple[int, int]:
    """Where the scanned area starts. QuPath counts from there, and we from the slide's corner."""
    slide = slide_at(ref.path) if ref.slide and ref.path and ref.path.exists() else None
    return (0, 0) if slide is None else slide.bounds_offset


def read_region(path: Path, region: Region, size: Size) -> Array:
    """A region at full resolution, scaled to ``size`` from the smallest level that suffices."""
    slide = slide_at(path)
    if slide is None:
        raise UnreadableError(path, "it is no longer a slide")
    full = np.array(slide.sizes[0])
    needed = 0.98 * full[0] * size[0]
    enough = (at for at, (width, _) in enumerate(slide.sizes) if width * region[2] >= needed)
    level = max(enough, default=0)
    extent = np.array(slide.sizes[level])
    origin, step = region[:2] * extent / full, region[2:] * extent / full / size
    chunk, rim = max(1, int(CHUNK / step.max())), math.ceil(2 * max(step.max(), 1))
    out = np.empty((size[1], size[0], 3), np.uint8)
    for y, x in product(range(0, size[1], chunk), range(0, size[0], chunk)):
        checkpoint()
        part = out[y : y + chunk, x : x + chunk]
        start = origin + step * (x, y)
        stop = start + step * part.shape[1::-1]
        low = np.maximum(start.astype(int) - rim, 0)
        high = np.minimum(stop.astype(int) + rim, extent)
        with decoding_errors(path):
            pixels = slide.read(level, (*low.tolist(), *(high - low).tolist()))
        box = (*(start - low).tolist(), *(stop - low).tolist())
        part[:] = resized(pixels, (part.shape[1], part.shape[0]), box)
    return out

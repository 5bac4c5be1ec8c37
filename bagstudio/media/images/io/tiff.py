"""TIFF at its full depth: channels stay together, and every other axis counts as pages."""

import logging
import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

from bagstudio.core.arrays import Array
from bagstudio.media.images.io.intensity import full_scale
from bagstudio.media.images.io.resample import Size
from bagstudio.media.images.io.scale import tiff_scale
from bagstudio.media.images.io.unreadable import MAX_BYTES, MAX_PIXELS, too_large
from bagstudio.media.unreadable import UnreadableError

# A fault is reported once, as a skipped image.
logging.getLogger("tifffile").addHandler(logging.NullHandler())
_ALPHA = ([EXTRASAMPLE.ASSOCALPHA], [EXTRASAMPLE.UNASSALPHA])


@dataclass(frozen=True)
class _Stack:
    """(pages, height, width, channels), and how to read the values."""

    pixels: Array
    photometric: int
    palette: Array | None
    alpha: bool
    orientation: int


def page_sizes(path: Path) -> list[Size]:
    sizes = []
    with TiffFile(path) as file:
        for series in _pictures(file, path):
            last = series.pages[-1]
            if max(np.add(last.dataoffsets, last.databytecounts)) > file.filehandle.size:
                raise UnreadableError(path, "the file is cut short")
            pages, height, width, _ = _arrangement(series)[1]
            sizes += [(height, width) if _orientation(series) >= 5 else (width, height)] * pages
    return sizes


def time_points(path: Path) -> list[int]:
    """The time point of each page. Pages of one time point are its focal planes, in order."""
    times = []
    with TiffFile(path) as file:
        for series in _pictures(file, path):
            count, axis = _arrangement(series)[1][0], series.axes.find("T")
            if axis < 0:
                times += [0] * count
                continue
            later = zip(series.axes[axis + 1 :], series.shape[axis + 1 :], strict=True)
            stride = math.prod(size for name, size in later if name not in "YXCS")
            times += [page // stride % series.shape[axis] for page in range(count)]
    return times


def microns_per_pixel(path: Path) -> float | None:
    with TiffFile(path) as file:
        return tiff_scale(file)


def read_page(path: Path, page: int, *, stored: bool = False) -> tuple[Array, bool, int]:
    """A page's pixels, whether their last channel is alpha, and its orientation.

    ``stored`` asks for the values in the file, not the colours that they are shown in.
    """
    status = path.stat()
    for stack in _stacks(path, status.st_mtime_ns, status.st_size):
        if page < len(stack.pixels):
            pixels = stack.pixels[page]
            return pixels if stored else _colours(pixels, stack), stack.alpha, stack.orientation
        page -= len(stack.pixels)
    raise UnreadableError(path, "it has fewer pages than before")


def _pictures(file: TiffFile, path: Path) -> list[Any]:
    """The file's series, without its thumbnails."""
    every: list[Any] = file.series
    found = [series for series in every if not series.keyframe.is_reduced] or [every[0]]
    largest = max(math.prod(_arrangement(series)[1][1:3]) for series in found)
    if largest > MAX_PIXELS or sum(series.nbytes for series in found) > MAX_BYTES:
        raise too_large(path)
    for series in found:
        if series.dtype.kind not in "buif" or series.keyframe.photometric not in range(7):
            raise UnreadableError(path, "its colours are of an unusual kind; save it as RGB")
    return found


def _arrangement(series: Any) -> tuple[list[int], tuple[int, int, int, int]]:
    """The order of axes that gives, and the shape of, (pages, height, width, channels)."""
    axes, shape = series.axes, series.shape
    if axes == "QYX" and 8 * shape[2] <= min(shape[:2]):
        # An array of height × width × channels, saved without saying so.
        axes = "YXC"
    pages = [at for at, axis in enumerate(axes) if axis not in "YXCS"]
    channels = [at for at, axis in enumerate(axes) if axis in "CS"]
    y, x = axes.index("Y"), axes.index("X")
    count, depth = (math.prod(shape[at] for at in some) for some in (pages, channels))
    return [*pages, y, x, *channels], (count, shape[y], shape[x], depth)


def _orientation(series: Any) -> int:
    return int(series.keyframe.tags.valueof("Orientation", 1))


@lru_cache(maxsize=1)
def _stacks(path: Path, *_state: int) -> list[_Stack]:
    """The decoded file, kept because its pages are asked for one after another."""
    stacks = []
    with TiffFile(path) as file:
        for series in _pictures(file, path):
            order, shape = _arrangement(series)
            first = series.keyframe
            pixels = series.asarray().reshape(series.shape).transpose(order).reshape(shape)
            if first.bitspersample < 8 and first.photometric != PHOTOMETRIC.PALETTE:
                pixels = pixels.astype(np.uint8) * np.uint8(255 // (2**first.bitspersample - 1))
            alpha = shape[3] in (2, 4) and list(first.extrasamples) in _ALPHA
            if alpha and pixels.dtype != np.uint8:
                # Writers mark the last of four measured channels as alpha unless told otherwise.
                alpha = bool(np.median(pixels[0, ..., -1]) in (0, full_scale(pixels.dtype)))
            palette = first.colormap if first.photometric == PHOTOMETRIC.PALETTE else None
            stacks.append(_Stack(pixels, first.photometric, palette, alpha, _orientation(series)))
    return stacks


def _colours(pixels: Array, stack: _Stack) -> Array:
    white = full_scale(pixels.dtype)
    if stack.palette is not None:
        palette = stack.palette >> (8 if stack.palette.max() > 255 else 0)
        return np.asarray(palette.T.astype(np.uint8)[pixels[..., 0].astype(np.intp)])
    if stack.photometric == PHOTOMETRIC.MINISWHITE:
        return np.asarray(white - pixels, pixels.dtype)
    if stack.photometric == PHOTOMETRIC.SEPARATED and pixels.shape[2] >= 4:
        light = white - pixels.astype(np.float32)
        return np.asarray(light[..., :3] * light[..., 3:4] / white, pixels.dtype)
    return pixels

"""Reading the pixels of any image or slide, for the viewer, the encoders and the exports."""

from colorsys import hsv_to_rgb
from functools import lru_cache
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.media.images.io import intensity
from bagstudio.media.images.io.arrays import ArrayImage
from bagstudio.media.images.io.decode import decode
from bagstudio.media.images.io.resample import Region, Size, resized, resized_region
from bagstudio.media.images.io.slides import read_region
from bagstudio.media.images.options import ImageOptions
from bagstudio.media.unreadable import changed, existing_path


class Picture:
    """An image's chosen channels in the recipe's intensity scale: uint8, or float32 from 0 to 1.

    An ordinary image is decoded at once, and a slide region by region.
    """

    def __init__(self, ref: Source, recipe: ImageOptions) -> None:
        self._recipe = recipe
        self._path = Path(ref.name) if isinstance(ref, ArrayImage) else existing_path(ref)
        self._pixels = None
        if not ref.slide:
            self._pixels = _prepared(_decoded(ref), recipe, self._path)
            if self._pixels.shape[:2] != (ref.height, ref.width):
                raise changed(ref)

    def read(self, region: Region, size: Size) -> Array:
        """(height, width, channels): the region x, y, width, height, scaled to ``size``."""
        if self._pixels is None:
            return _prepared(read_region(self._path, region, size), self._recipe, self._path)
        return resized_region(self._pixels, region, size)


def display(
    ref: Source, recipe: ImageOptions, region: Region | None = None, max_side: int | None = None
) -> Array:
    """uint8 RGB of the image, or of the part of a region that lies on it. It is never enlarged."""
    x, y, width, height = (int(value) for value in region or (0, 0, ref.width, ref.height))
    left, top = min(max(x, 0), ref.width - 1), min(max(y, 0), ref.height - 1)
    width = max(min(x + width, ref.width) - left, 1)
    height = max(min(y + height, ref.height) - top, 1)
    shrink = max(max(width, height) / max_side, 1) if max_side else 1
    size = max(round(width / shrink), 1), max(round(height / shrink), 1)
    if isinstance(ref, ArrayImage):
        return as_rgb(Picture(ref, recipe).read((left, top, width, height), size))
    path = existing_path(ref)
    if region is None and shrink >= 2 and not ref.slide:
        pixels = resized(_prepared(_decoded(ref, int(shrink)), recipe, path), size)
    else:
        picture = _picture(ref, recipe.for_display(), path.stat().st_mtime_ns)
        pixels = picture.read((left, top, width, height), size)
    return as_rgb(pixels)


def as_rgb(pixels: Array) -> Array:
    """Grey for one channel, red, green and blue for three, and else a hue for each."""
    count = pixels.shape[2]
    if count not in (1, 3):
        hues = np.array([hsv_to_rgb((1 / 3 + at / count) % 1, 1, 1) for at in range(count)])
        pixels = unit(pixels).clip(0, 1) @ hues.astype(np.float32)
    if pixels.dtype != np.uint8:
        pixels = (pixels.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    return pixels.repeat(3, axis=2) if count == 1 else np.array(pixels, order="C")


def unit(pixels: Array) -> Array:
    """A picture's pixels as float32 from 0 to 1."""
    return pixels / np.float32(255) if pixels.dtype == np.uint8 else pixels


def _decoded(ref: Source, shrink: int = 1) -> Array:
    if isinstance(ref, ArrayImage):
        return ref.pixels
    if ref.step is None:
        return decode(existing_path(ref), ref.page, shrink=shrink)
    # Only a video's frames last for some time.
    from bagstudio.media.recordings.video.playhead import playhead_of

    return playhead_of(existing_path(ref)).pixels(ref.page / 1000, ref.step)


def _prepared(pixels: Array, recipe: ImageOptions, path: Path) -> Array:
    return intensity.scaled(intensity.chosen_channels(pixels, recipe, path), recipe)


@lru_cache(maxsize=2)
def _picture(ref: Source, recipe: ImageOptions, _changed: int) -> Picture:
    """A decoded image, cached because panning and zooming ask for one region after another."""
    return Picture(ref, recipe)

"""Open a whole slide: a tiled TIFF by itself, and a scanner's format by OpenSlide."""

from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.media.images.io.files import SLIDE_SUFFIXES
from bagstudio.media.images.io.resample import Region, Size
from bagstudio.media.images.io.scale import microscopic
from bagstudio.media.images.io.tiled_tiff import tiled_slide
from bagstudio.media.unreadable import UnreadableError


class Pyramid(Protocol):
    """Levels of one 8-bit RGB picture, the largest first. Any thread may read."""

    sizes: list[Size]
    microns_per_pixel: float | None
    bounds_offset: tuple[int, int]

    def read(self, level: int, region: Region) -> Array:
        """A region in the level's own pixels, white where nothing was scanned."""


def open_pyramid(path: Path) -> Pyramid | None:
    """The slide in a TIFF or scanner file, or None if it holds an ordinary picture."""
    if path.suffix.lower() in SLIDE_SUFFIXES:
        return Scanned(path)
    from tifffile import TiffFile

    with TiffFile(path) as file:
        if not file.pages.first.is_tiled:
            return None
        if file.is_svs or file.is_philips or file.is_bif or file.is_scn:
            return Scanned(path)
        return tiled_slide(path, file)


class Scanned:
    def __init__(self, path: Path) -> None:
        try:
            import openslide
        except ImportError as error:
            reason = "reading this kind of slide needs bagstudio's extra 'slides'"
            raise UnreadableError(path, reason) from error
        self._slide = openslide.OpenSlide(path)
        known = self._slide.properties
        self.sizes = list(self._slide.level_dimensions)
        self.microns_per_pixel = microscopic(float(known.get("openslide.mpp-x", 0)))
        x, y = (int(known.get(f"openslide.bounds-{axis}", 0)) for axis in "xy")
        self.bounds_offset = x, y

    def read(self, level: int, region: Region) -> Array:
        x, y, width, height = region
        factor = self._slide.level_downsamples[level]
        corner = round(x * factor), round(y * factor)
        seen = self._slide.read_region(corner, level, (width, height))
        ground = Image.new("RGB", seen.size, "white")
        ground.paste(seen, mask=seen)
        return np.asarray(ground)

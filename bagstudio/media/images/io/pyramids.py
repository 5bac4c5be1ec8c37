"""The two readers of whole slides: tiled TIFF by itself, and scanners' formats by OpenSlide."""

import re
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.media.images.io.files import SLIDE_SUFFIXES
from bagstudio.media.images.io.resample import Region, Size
from bagstudio.media.images.io.unreadable import MAX_PIXELS, UnreadableError

MICRONS_PER_UNIT = {2: 25_400, 3: 10_000}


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
        series: Any = file.series[0]
        plain = series.axes == "YXS" and series.shape[2] in (3, 4) and series.dtype == np.uint8
        large = len(series.levels) > 1 or series.size > 3 * MAX_PIXELS
        return TiledTiff(path, series) if plain and large else None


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
        self.microns_per_pixel = _plausible(float(known.get("openslide.mpp-x", 0)))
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


class TiledTiff:
    bounds_offset = (0, 0)

    def __init__(self, path: Path, series: Any) -> None:
        self._path = path
        self._pages = [level.keyframe for level in series.levels if level.keyframe.is_tiled]
        self._decoders = [page.decode for page in self._pages]
        self.sizes = [(page.imagewidth, page.imagelength) for page in self._pages]
        first = self._pages[0]
        ends = (max(np.add(page.dataoffsets, page.databytecounts)) for page in self._pages)
        if max(ends) > path.stat().st_size:
            raise UnreadableError(path, "the file is cut short")
        if stated := re.search(r'PhysicalSizeX="([0-9.]+)"', first.description):
            self.microns_per_pixel = _plausible(float(stated[1]))
        else:
            unit = MICRONS_PER_UNIT.get(first.resolutionunit, 0)
            self.microns_per_pixel = _plausible(unit / (first.resolution[0] or 1))

    def read(self, level: int, region: Region) -> Array:
        x, y, width, height = region
        page = self._pages[level]
        across, down = page.tilewidth, page.tilelength
        rows = range(y // down, -(-(y + height) // down))
        columns = range(x // across, -(-(x + width) // across))
        tiles = np.full((len(rows), down, len(columns), across, 3), 255, np.uint8)
        with self._path.open("rb") as file:
            for row, column in np.ndindex(len(rows), len(columns)):
                index = rows[row] * -(-page.imagewidth // across) + columns[column]
                if page.databytecounts[index]:
                    file.seek(page.dataoffsets[index])
                    data = file.read(page.databytecounts[index])
                    tile = self._decoders[level](data, index, jpegtables=page.jpegtables)[0][0]
                    tiles[row, : tile.shape[0], column, : tile.shape[1]] = tile[..., :3]
        whole = tiles.reshape(len(rows) * down, -1, 3)
        return whole[y % down : y % down + height, x % across : x % across + width]


def _plausible(microns: float) -> float | None:
    """The microns per pixel, or None for a mere printer's resolution such as 72 or 300 dpi."""
    return microns if 0.01 <= microns <= 20 else None

"""Whole slides in tiled TIFF: with one level or many, and with colours together or in planes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.images.io.intensity import on_white
from bagstudio.media.images.io.resample import Region
from bagstudio.media.images.io.scale import tiff_scale
from bagstudio.media.images.io.unreadable import MAX_PIXELS
from bagstudio.media.unreadable import UnreadableError

_SAMPLE_COUNTS = {"YXS": (3, 4), "SYX": (3, 4), "CYX": (3,), "YX": (1,)}
_PREMULTIPLIED, _STRAIGHT = 1, 2


def tiled_slide(path: Path, file: Any) -> "TiledTiff | None":
    """The slide in a tiled ``TiffFile``, or None if it holds ordinary pictures.

    A slide is too large to decode at once, or else is in colour and has several levels or a
    scale. Three separate channels are colours if they show bright glass, unlike fluorescence.
    """
    first, *others = file.series
    samples = first.size // (first.keyframe.imagewidth * first.keyframe.imagelength)
    if first.dtype != np.uint8 or samples not in _SAMPLE_COUNTS.get(first.axes, ()):
        return None
    # Palettes, inverted grey and CMYK need converting.
    if first.keyframe.photometric not in (1, 2, 6):
        return None
    levels = [level for level in first.levels if level.keyframe.is_tiled]
    alone = True
    for series in (series for series in others if series.keyframe.is_tiled):
        if len(first.levels) == 1 and _is_reduction(series, levels[-1]):
            levels.append(series)
        else:
            alone = False
    slide = TiledTiff(path, levels, tiff_scale(file))
    if first.size > samples * MAX_PIXELS:
        return slide
    scanned = len(levels) > 1 or (alone and slide.microns_per_pixel is not None)
    in_colour = samples > 1 and (first.axes != "CYX" or _is_bright(slide))
    return slide if scanned and in_colour else None


def _is_reduction(series: Any, above: Any) -> bool:
    """Whether a series is a smaller copy of another. Not every writer marks its levels as such."""
    page, larger = series.keyframe, above.keyframe
    factor = larger.imagewidth / page.imagewidth
    alike = series.axes == above.axes and series.dtype == above.dtype
    return bool(alike and factor > 1.9 and abs(larger.imagelength / factor - page.imagelength) <= 2)


def _is_bright(slide: "TiledTiff") -> bool:
    width, height = slide.sizes[-1]
    spots = ((width * x // 4, height * y // 4, 1, 1) for x in range(4) for y in range(4))
    return bool(np.median([slide.read(len(slide.sizes) - 1, spot) for spot in spots]) > 127)


@dataclass(frozen=True)
class _Plane:
    """Where the tiles of one colour, or of all colours together, lie in the file."""

    offsets: Any
    lengths: Any
    first_tile: int


class _Level:
    def __init__(self, series: Any) -> None:
        self.page = page = series.keyframe
        self._decode = page.decode
        self._across = -(-page.imagewidth // page.tilewidth)
        count = self._across * -(-page.imagelength // page.tilelength)
        self.planes = [
            _Plane(frame.dataoffsets, frame.databytecounts, first)
            for frame in series.pages
            for first in range(0, len(frame.dataoffsets), count)
        ]

    def tile(self, file: BinaryIO, row: int, column: int) -> Array | None:
        """A tile's opaque pixels, or None where nothing was scanned."""
        parts = []
        for plane in self.planes:
            index = plane.first_tile + row * self._across + column
            if not plane.lengths[index]:
                return None
            file.seek(plane.offsets[index])
            data = file.read(plane.lengths[index])
            parts.append(self._decode(data, index, jpegtables=self.page.jpegtables)[0][0])
        pixels = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)
        extra = tuple(self.page.extrasamples)
        if pixels.shape[2] == 4 and extra in ((_PREMULTIPLIED,), (_STRAIGHT,)):
            return on_white(pixels, premultiplied=extra == (_PREMULTIPLIED,))
        return np.asarray(pixels[..., :3])


class TiledTiff:
    bounds_offset = (0, 0)

    def __init__(self, path: Path, levels: list[Any], microns_per_pixel: float | None) -> None:
        self._path, self.microns_per_pixel = path, microns_per_pixel
        self._levels = [_Level(series) for series in levels]
        self.sizes = [(level.page.imagewidth, level.page.imagelength) for level in self._levels]
        planes = (plane for level in self._levels for plane in level.planes)
        if max(np.add(p.offsets, p.lengths).max() for p in planes) > path.stat().st_size:
            raise UnreadableError(path, "the file is cut short")

    def read(self, level: int, region: Region) -> Array:
        x, y, width, height = region
        source = self._levels[level]
        across, down = source.page.tilewidth, source.page.tilelength
        rows = range(y // down, -(-(y + height) // down))
        columns = range(x // across, -(-(x + width) // across))
        tiles = np.full((len(rows), down, len(columns), across, 3), 255, np.uint8)
        with self._path.open("rb") as file:
            for row, column in np.ndindex(len(rows), len(columns)):
                if (tile := source.tile(file, rows[row], columns[column])) is not None:
                    tiles[row, : tile.shape[0], column, : tile.shape[1]] = tile
        whole = tiles.reshape(len(rows) * down, -1, 3)
        return whole[y % down : y % down + height, x % across : x % across + width]

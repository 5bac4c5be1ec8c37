"""Colour, texture and local contrast, computed without any weights."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bagstudio.core.arrays import Array
from bagstudio.media.images.encoders.base import Encoder
from bagstudio.media.images.io.resample import resized

SCALES = 3
#: About the noise of an 8-bit picture: contrast below it means nothing.
FLOOR = 0.004
THUMBNAIL = 12
RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_BITS = (np.arange(256)[:, None] >> np.arange(8)) & 1
#: A ring with one bright arc is coded by the arc's length, and any other as 9 (Ojala et al. 2002).
PATTERNS = np.where((np.roll(_BITS, 1, axis=1) != _BITS).sum(axis=1) <= 2, _BITS.sum(axis=1), 9)


class Basic(Encoder):
    """Per tile: its own measures, how far they are from those around it, and the texture of its
    3 × 3 neighbourhood."""

    name = "basic"
    width = 103
    window = 64
    overlap = 12
    tiles_per_second = 80_000

    def __init__(self, patch: int = 16) -> None:
        self.patch = patch
        self.identity = f"basic-{patch}-1"

    def tiles(self, picture: Array) -> Array:
        red, green, blue = np.ascontiguousarray(picture.transpose(2, 0, 1))
        light = (red + green + blue) / 3
        tone = self._tone(light, red - green, (red + green) / 2 - blue)
        contrast, directions, patterns = [], [], []
        for scale in range(SCALES):
            side, smooth = self.patch >> scale, _blurred(light)
            energy, direction = _edges(light, side)
            contrast += [energy, *_spots(light - _blurred(smooth), side)]
            directions += direction
            if scale < 2:
                patterns += _patterns(light, side)
            light = _means(smooth, 2)
        own = np.stack([*tone, *contrast], axis=-1)
        texture = _blurred(np.stack([*contrast, *directions, *patterns], axis=-1))
        apart = own - _typical(own)
        # Size alone, whatever the sign, lets a linear scorer find any kind of odd tile.
        odd = np.abs(apart)
        return np.concatenate([own, np.stack(directions, -1), apart, odd, texture], axis=-1)

    @property
    def whole_width(self) -> int:
        return 2 * self.width + THUMBNAIL**2

    def whole(self, picture: Array) -> Array:
        small = resized(picture, (THUMBNAIL, THUMBNAIL)).mean(axis=2).ravel()
        return np.concatenate([super().whole(picture), small - small.mean()])

    def _tone(self, light: Array, *colours: Array) -> list[Array]:
        ranked = np.sort(_cells(light, self.patch), axis=-1)
        count = ranked.shape[-1]
        low, middle, high = (ranked[..., at] for at in (count // 32, count // 2, -1 - count // 32))
        tone = [_means(light, self.patch), low, middle, high, np.log(high - low + FLOOR)]
        for colour in colours:
            mean = _means(colour, self.patch)
            variance = np.maximum(_means(colour * colour, self.patch) - mean * mean, 0)
            tone += [mean, np.sqrt(variance)]
        return tone


def _means(plane: Array, side: int) -> Array:
    rows = plane.reshape(-1, side, plane.shape[1]).sum(axis=1)
    return np.asarray(sum(rows[:, start::side] for start in range(side)) / np.float32(side * side))


def _cells(plane: Array, side: int) -> Array:
    """(rows, columns, side²): each tile's pixels."""
    rows, columns = plane.shape[0] // side, plane.shape[1] // side
    return plane.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(rows, columns, -1)


def _rimmed(values: Array, rim: int = 1) -> Array:
    return np.pad(values, [(rim, rim)] * 2 + [(0, 0)] * (values.ndim - 2), mode="reflect")


def _blurred(values: Array) -> Array:
    wide = _rimmed(values)
    wide = wide[:-2] + wide[2:] + 2 * wide[1:-1]
    return np.asarray((wide[:, :-2] + wide[:, 2:] + 2 * wide[:, 1:-1]) / 16)


def _edges(plane: Array, side: int) -> tuple[Array, list[Array]]:
    """The strength of the edges, and which way and how well they line up."""
    wide = _rimmed(plane)
    across, down = wide[1:-1, 2:] - wide[1:-1, :-2], wide[2:, 1:-1] - wide[:-2, 1:-1]
    xx, yy, xy = (_means(product, side) for product in (across**2, down**2, across * down))
    energy = xx + yy + FLOOR**2
    upright, slanted = (xx - yy) / energy, 2 * xy / energy
    return np.log(energy) / 2, [upright, slanted, np.hypot(upright, slanted)]


def _spots(band: Array, side: int) -> list[Array]:
    """The strength of the detail at one scale, and of its brightest and darkest spot."""
    rows = band.reshape(-1, side, band.shape[1])
    peaks = (rows.max(axis=1), -rows.min(axis=1))
    bright, dark = (peak.reshape(len(peak), -1, side).max(axis=2) for peak in peaks)
    sizes = (_means(np.abs(band), side), bright, dark)
    return [np.log(np.maximum(size, 0) + FLOOR) for size in sizes]


def _patterns(plane: Array, side: int) -> list[Array]:
    """How often each local binary pattern occurs, in five pairs of neighbouring codes."""
    height, width = plane.shape
    wide, level = _rimmed(plane), plane + np.float32(FLOOR / 2)
    code = np.zeros(plane.shape, np.uint8)
    for y, x in RING:
        code += code
        code += wide[y : y + height, x : x + width] > level
    cells = _cells(code, side)
    rows, columns, count = cells.shape
    bins = (PATTERNS // 2)[cells] + 5 * np.arange(rows * columns).reshape(rows, columns, 1)
    shares = np.bincount(bins.ravel(), minlength=5 * rows * columns).astype(np.float32) / count
    return list(np.sqrt(shares).reshape(rows, columns, 5).transpose(2, 0, 1))


def _typical(features: Array, reach: int = 3) -> Array:
    """A median of the tiles around each, by rows and then columns, which an odd tile can't sway."""
    typical = _rimmed(features, reach)
    for axis in (0, 1):
        typical = np.sort(sliding_window_view(typical, 2 * reach + 1, axis=axis))[..., reach]
    return typical

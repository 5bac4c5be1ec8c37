"""Values and classes as colours, for the overlays of every medium.

A ``Shading`` colours the values of pixels or of instances, and ``blend`` puts the colours on a
picture. The scale is 0 to 1 everywhere, and never stretched.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image, ImageColor

from bagstudio.core.arrays import Array

Style = Literal["heatmap", "classes", "outlines", "uncertainty"]
UNCERTAIN = "#b026ff"
# A power of ten, so that a threshold of whole percents falls exactly between two levels.
LEVELS = 1000


@dataclass(frozen=True, eq=False)
class Shading:
    """Class values reduced to keys into a table of colours, so that recolouring is one look-up.

    A key holds the likeliest class other than the background, and a level from 0 to ``LEVELS``.
    -1 stands for no instance. The keys may be of pixels or of instances.

    Parameters
    ----------
    keys : with the level of all the classes other than the background together; without a
        background, the level of the likeliest class.
    likeliest : the likeliest class, background included.
    doubt : the level of 1 minus the lead of the likeliest class over the next.
    """

    keys: Array
    likeliest: Array
    doubt: Array
    background: int | None

    @classmethod
    def of(cls, values: Array, background: int | None, codes: Array | None = None) -> "Shading":
        """Reduce (..., k) values. ``codes`` gives the class of each column, if some are left out;
        ``background`` is a class, not a column."""
        codes = np.arange(values.shape[-1]) if codes is None else codes
        planes = dict(zip(codes.tolist(), np.moveaxis(values, -1, 0), strict=True))
        missing = np.isnan(values[..., 0])
        rest = None if background is None else planes.pop(background)
        top, second = np.zeros((2, *missing.shape), np.float32)
        found = np.full(missing.shape, next(iter(planes), 0), np.int32)
        for code, plane in planes.items():
            found[plane > top] = code
            np.maximum(second, np.minimum(top, plane), out=second)
            np.maximum(top, plane, out=top)
        likeliest, strength = found.copy(), top
        if rest is not None and background is not None:
            likeliest[rest >= top] = background
            strength, second = 1 - rest, np.maximum(second, np.minimum(top, rest))
            top = np.maximum(top, rest)
        keys, doubt = found * (LEVELS + 1) + _level(strength), _level(1 - top + second)
        keys[missing] = likeliest[missing] = doubt[missing] = -1
        return cls(keys, likeliest, doubt, background)

    def take(self, index: Array) -> "Shading":
        """The shading of these instances, where -1 picks none."""
        parts = (self.keys, self.likeliest, self.doubt)
        keys, likeliest, doubt = (np.append(part, np.int32(-1))[index] for part in parts)
        return Shading(keys, likeliest, doubt, self.background)

    def codes(self, n_classes: int, threshold: float | None) -> Array:
        """The class that is called, by the rule of ``core.thresholds.decide``; -1 for none."""
        if threshold is None or (self.background is None and n_classes != 2):
            return self.likeliest
        code, level = np.divmod(np.arange(n_classes * (LEVELS + 1), dtype=np.int32), LEVELS + 1)
        if self.background is None:
            code, level = np.ones_like(code), np.where(code == 1, level, LEVELS - 1 - level)
        called = np.where(level >= round(threshold * LEVELS), code, self.background or 0)
        return np.asarray(np.append(called, np.int32(-1))[self.keys])

    def paint(
        self, style: Style, colours: Sequence[str], threshold: float | None = None, width: int = 2
    ) -> Array:
        """uint8 RGBA, given a colour for each class. ``width`` is that of outlines, in pixels.

        A heatmap is the more opaque the less likely the background is, and clear below a threshold.
        """
        if style == "uncertainty":
            return look_up(ramp(UNCERTAIN), self.doubt)
        if style == "heatmap":
            return look_up(heat_table(colours, self.background, threshold), self.keys)
        codes = self.codes(len(colours), threshold)
        shown = rims(codes, width) if style == "outlines" else codes
        return paint_codes(shown, colours, self.background)


def blend(rgb: Array, rgba: Array, opacity: float = 0.6) -> Array:
    """uint8 RGB: the overlay on an image of the same size."""
    layer = Image.fromarray(rgba)
    mask = layer.getchannel("A").point([round(alpha * opacity) for alpha in range(256)])
    return np.asarray(Image.composite(layer.convert("RGB"), Image.fromarray(rgb), mask))


def heat_table(colours: Sequence[str], background: int | None, threshold: float | None) -> Array:
    """The colour of each key of a ``Shading``."""
    # Without a background some class always wins, so chance counts as nothing.
    floor = 1 / max(len(colours), 2) if background is None else 0.0
    table = np.stack([ramp(colour, floor) for colour in colours])
    if threshold is not None and background is not None:
        table[:, : round(threshold * LEVELS), 3] = 0
    return table.reshape(-1, 4)


def ramp(colour: str, floor: float = 0.0) -> Array:
    """A colour at each level, from clear at ``floor`` to opaque at 1."""
    table = np.tile(solid([colour]), (LEVELS + 1, 1))
    table[:, 3] = np.rint(np.interp(np.linspace(0, 1, LEVELS + 1), [floor, 1], [0, 255]))
    return table


def solid(colours: Sequence[str]) -> Array:
    """(colours, 4) opaque RGBA."""
    rows = [(*ImageColor.getrgb(colour)[:3], 255) for colour in colours]
    return np.array(rows, np.uint8).reshape(-1, 4)


def paint_codes(codes: Array, colours: Sequence[str], clear: int | None = None) -> Array:
    """RGBA: each code's colour, and nothing for -1 and for the code ``clear``."""
    table = solid(colours)
    if clear is not None:
        table[clear, 3] = 0
    return look_up(table, codes)


def look_up(table: Array, keys: Array) -> Array:
    """Each key's row of an RGBA table; -1 is clear."""
    packed = np.append(np.ascontiguousarray(table).view(np.uint32), np.uint32(0))
    return np.asarray(packed.take(keys)[..., None].view(np.uint8))


def rims(codes: Array, width: int = 2) -> Array:
    """The codes along the inside of their outlines, and -1 elsewhere."""
    padded = np.pad(codes, width, constant_values=-1)
    middle = slice(width, -width)
    rim = np.zeros(codes.shape, bool)
    for shifted in (slice(2 * width, None), slice(None, -2 * width)):
        rim |= (padded[shifted, middle] != codes) | (padded[middle, shifted] != codes)
    return np.where(rim, codes, -1)


def _level(values: Array) -> Array:
    return np.asarray(np.fmin(np.fmax(values * LEVELS, 0), LEVELS).astype(np.int32))

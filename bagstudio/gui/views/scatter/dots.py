"""Up to millions of points as one raster, drawn off the window's thread."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, ImageDraw

from bagstudio.core.arrays import Array
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.shading import solid

# Up to this many dots in sight, they are drawn at twice the size and reduced, to be round.
_ROUND = 20_000
_MASK = 2048


@dataclass(frozen=True, eq=False)
class Cloud:
    """Instances at ``xy``, in a colouring. Its work is done on first use, on the drawing thread."""

    xy: Array
    colouring: Colouring

    @cached_property
    def tints(self) -> Array:
        return self.colouring.tint(slice(None))

    @cached_property
    def fills(self) -> Array:
        return self.colouring.opaque(self.tints).view(np.uint32).ravel()

    @cached_property
    def stack(self) -> tuple[Array, Array, Array]:
        """x, y and colour, with the strongest last, so on top. Ties are shuffled, or the class at
        the end of the file would hide the others."""
        order = np.random.default_rng(0).permutation(len(self.xy))
        if self.colouring.scale is None:  # Of an amount, low values matter as much as high ones.
            order = order[np.argsort(self.tints[:, 3][order], kind="stable")]
        return self.xy[:, 0][order], self.xy[:, 1][order], self.fills[order]


@dataclass(frozen=True)
class Inks:
    paper: str
    outline: str
    accent: str


def draw(
    cloud: Cloud, window: Window, outlined: Array, selected: Array, inks: Inks, unit: float
) -> Array:
    """RGB: the window's dots, with rings on the rows ``outlined`` and ``selected``. ``unit`` is the
    raster pixels in one of the screen."""
    x, y, fills = cloud.stack
    seen = _inside(x, y, window)
    fine = 2 if len(seen) <= _ROUND and unit < 1.5 else 1
    radius = np.interp(np.log10(len(seen) + 1), [2, 3, 4, 5], [4.5, 3.2, 2.0, 0.8]) * unit * fine
    line = unit * fine
    paper, outline, accent = solid([inks.paper, inks.outline, inks.accent]).view(np.uint32)
    raster = _Raster(window, fine, int(radius + 6 * line), paper)
    discs: list[tuple[float, Array]] = [(radius + 0.6 * line, paper), (radius, fills[seen])]
    raster.stamp(x[seen], y[seen], discs if len(seen) <= _ROUND / 4 else discs[1:])
    for rows, ink, width in ((outlined, outline, 1.5), (selected, accent, 2.0)):
        rows = rows[_inside(cloud.xy[rows, 0], cloud.xy[rows, 1], window)]
        # A few points of a crowd are hard to find, so they are drawn as if they were alone.
        inner = max(radius + line / 2, 3 * line) if len(rows) < 500 else radius
        ring = inner + (width * line if len(rows) <= _ROUND else 0)
        x, y = cloud.xy[rows].T
        if len(rows) <= _ROUND:
            discs = [(ring + line, paper), (ring, ink), (inner, cloud.fills[rows])]
            raster.stamp(x, y, discs if len(rows) < 100 else discs[1:])
        elif ink is accent:
            raster.stamp(x, y, [(ring, ink)])
    return raster.rgb()


def nearest(xy: Array, x: float, y: float, reach: float) -> int | None:
    """The point nearest to (x, y), if one is within reach."""
    close = np.flatnonzero(np.abs(xy[:, 0] - np.float32(x)) <= reach)
    distances = np.hypot(xy[close, 0] - x, xy[close, 1] - y)
    return int(close[distances.argmin()]) if (distances <= reach).any() else None


def enclosed(xy: Array, corners: Array) -> Array:
    """The points in a polygon, to a fraction of a screen pixel. A mask makes the time independent
    of the number of corners, of which a lasso has hundreds."""
    low, high = corners.min(axis=0), corners.max(axis=0)
    if not (high > low).all():
        return np.zeros(0, np.int64)
    (x, y), (width, height) = low.tolist(), (high - low).tolist()
    window, mask = Window(x, y, width, height, (_MASK, _MASK)), Image.new("L", (_MASK + 1,) * 2)
    ImageDraw.Draw(mask).polygon(((corners - low) * window.scale).ravel().tolist(), 1)
    near = _inside(xy[:, 0], xy[:, 1], window)
    across, down = np.clip((xy[near] - low) * window.scale, 0, _MASK).astype(np.intp).T
    return np.asarray(near[np.asarray(mask)[down, across] > 0])


def _inside(x: Array, y: Array, window: Window) -> Array:
    across = (x >= window.x) & (x < window.x + window.width)
    return np.flatnonzero(across & (y >= window.y) & (y < window.y + window.height))


class _Raster:
    """Packed colours, with a border wide enough that no dot needs clipping."""

    def __init__(self, window: Window, fine: int, border: int, paper: Array) -> None:
        self.window, self.fine, self.border = window, fine, border
        shape = [side * fine + 2 * border for side in window.shape]
        self.pixels = np.full(shape, paper, np.uint32)

    def stamp(self, x: Array, y: Array, discs: list[tuple[float, Array]]) -> None:
        """Draw concentric discs of (radius, colour), largest first; later points lie on top."""
        window, width = self.window, self.pixels.shape[1]
        scale = (window.scale * self.fine).tolist()
        columns = ((x - window.x) * scale[0]).astype(np.int32) + self.border
        centres = (((y - window.y) * scale[1]).astype(np.int32) + self.border) * width + columns
        reach = int(discs[0][0])
        down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
        distances = np.hypot(down, across)
        used = distances <= discs[0][0]
        colours = np.empty((len(centres), used.sum()), np.uint32)
        for radius, colour in discs:
            colours[:, distances[used] <= radius] = np.reshape(colour, (-1, 1))
        self.pixels.reshape(-1)[centres[:, None] + (down * width + across)[used]] = colours

    def rgb(self) -> Array:
        inner = slice(self.border, -self.border)
        height, width = self.pixels[inner, inner].shape
        picture = Image.frombytes(
            "RGB", (width, height), self.pixels[inner, inner].tobytes(), "raw", "RGBX"
        )
        return np.asarray(picture.reduce(self.fine))

"""What the overlay shows, as a value that any view, and any thread, can colour instances by."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.gui.views.overlay.amounts import Scale
from bagstudio.media.images.overlay import render
from bagstudio.media.images.overlay.geometry import Layout, Window
from bagstudio.media.shading import LEVELS, Shading, Style, blend, paint_codes, solid

Layer = Literal["heatmap", "classes", "outlines", "uncertainty", "bags", "labels", "truth"]
# More classes than this on one image are drawn by tile: each would cost a raster of its own.
_MAX_SMOOTH_CLASSES = 8


@dataclass(frozen=True, eq=False)
class Colouring:
    """Each instance's ``values`` for the classes ``names``, or else its class in ``codes``.

    Parameters
    ----------
    background : the class that an overlay leaves clear.
    focus : the one class that a heatmap shows, against all the others.
    neutral : a dot or a cell that has no colour.
    scale : what the second of two ``values`` stands for, if it is an amount and no probability.
    """

    layer: Layer
    names: tuple[str, ...]
    colours: tuple[str, ...]
    values: Array | None = None
    codes: Array | None = None
    background: int | None = None
    focus: int | None = None
    threshold: float | None = None
    smooth: bool = False
    neutral: str = "#808080"
    scale: Scale | None = None

    @property
    def style(self) -> Style:
        match self.layer:
            case "bags" | "labels" | "truth":
                return "heatmap" if self.scale else "classes"
        return self.layer

    def shades_like(self, other: "Colouring") -> bool:
        """Whether a ``Shading`` of one serves the other, so that only its colours differ."""
        same = self.values is other.values and self.codes is other.codes
        mine = self.background, self.focus, self.smooth
        return same and mine == (other.background, other.focus, other.smooth)

    def of_instances(self, rows: Array | slice) -> Shading:
        if self.values is not None:
            return Shading.of(*self._columns(self.values[rows]))
        assert self.codes is not None
        codes = self.codes[rows].astype(np.int32)
        keys = np.where(codes < 0, -1, codes * (LEVELS + 1) + LEVELS)
        return Shading(keys, codes, np.full_like(codes, -1), self.background)

    def of_pixels(
        self, layout: Layout, window: Window, pixels: Array | None
    ) -> tuple[Array, Shading]:
        """Each pixel's instance, as ``Layout.index`` gives it, and the shading of the pixels."""
        shading = self.of_instances(layout.rows)
        index = layout.index(window, shading.keys % (LEVELS + 1) * (shading.keys >= 0))
        if self.values is not None and self.smooth and layout.tile is not None:
            values, background = self._columns(self.values[layout.rows])
            kept = np.unique(shading.keys[shading.keys >= 0] // (LEVELS + 1))
            if values.shape[1] <= 4:
                kept = np.arange(values.shape[1])
            if 0 < len(kept) <= _MAX_SMOOTH_CLASSES:
                kept = kept if background is None else np.union1d(kept, [background])
                raster = render.spread(layout, values[:, kept], window, index, True, pixels)
                return index, Shading.of(raster, background, kept)
        return index, shading.take(index)

    def paint(self, shading: Shading, width: int = 2) -> Array:
        """RGBA to lay over an image."""
        return shading.paint(self.style, self._palette, self.threshold, width)

    def tint(self, rows: Array | slice) -> Array:
        """RGBA for instances that are drawn by themselves, so the background has its colour too."""
        if self.style in ("heatmap", "uncertainty"):
            return self.paint(self.of_instances(rows))
        return paint_codes(self.called(rows), self.colours)

    def wash(self, rows: Array | slice) -> Array:
        """RGBA for instances that lie under a curve or a text, so the background stays clear."""
        style = "classes" if self.style == "outlines" else self.style
        return self.of_instances(rows).paint(style, self._palette, self.threshold)

    def opaque(self, tints: Array) -> Array:
        """RGBA: the tints as they look on the neutral colour."""
        under = np.broadcast_to(solid([self.neutral])[0, :3], (1, len(tints), 3))
        rgb = blend(under, tints[None], 1.0)[0]
        return np.concatenate([rgb, np.full((len(rgb), 1), 255, np.uint8)], axis=1)

    def called(self, rows: Array | slice) -> Array:
        """Each instance's position in ``names``, or -1."""
        return self.of_instances(rows).codes(len(self.names), self.threshold)

    @property
    def _palette(self) -> tuple[str, ...]:
        return self.colours if self.focus is None else (self.colours[self.focus],) * 2

    def _columns(self, values: Array) -> tuple[Array, int | None]:
        if self.focus is None:
            return values, self.background
        return np.stack([1 - values[:, self.focus], values[:, self.focus]], axis=1), 0

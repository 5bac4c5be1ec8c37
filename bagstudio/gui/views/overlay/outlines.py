"""Findings and the search region, as rasters to lay over a picture."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.findings import Finding
from bagstudio.gui.views.overlay.colouring import Layer
from bagstudio.media.images.findings.pieces import finding_raster
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.shading import look_up, solid

_OUTSIDE_ALPHA, _EDGE_ALPHA = 150, 210
# More findings than this on one picture would hide it under their lines.
CROWD = 30


@dataclass(frozen=True)
class Outlined:
    """The findings on a picture, each with its colour. Equal ones need no second painting."""

    findings: Sequence[Finding] = field(compare=False)
    colours: tuple[str, ...]
    pieces: tuple[bytes, ...]
    layer: Layer

    @classmethod
    def of(cls, findings: Sequence[Finding], colours: Iterable[str], layer: Layer) -> "Outlined":
        pieces = tuple(one.pieces.tobytes() for one in findings)
        return cls(findings, tuple(colours), pieces, layer)

    @property
    def alone(self) -> bool:
        """Whether they take the place of the layer's colours, which follow the instances."""
        return self.layer != "heatmap"

    def paint(self, window: Window, unit: int, opacity: float) -> Array | None:
        """RGBA: a line around each finding's pixels, which leaves them visible.

        The line has a white edge, so that it shows on any picture. ``unit`` is the raster pixels
        in one of the screen, and ``opacity`` is that of the filling of the layer of classes.
        """
        if not (count := len(self.findings)):
            return None
        inside = finding_raster(self.findings, window)
        width = unit if count > CROWD else 2 * unit
        line = _grown(inside, width)
        table = np.concatenate([*[solid(self.colours)] * 2, solid(["#ffffff"])])
        fill = opacity if self.layer == "classes" else 0
        table[:count, 3], table[-1, 3] = round(255 * fill), _EDGE_ALPHA
        keys = np.where(_grown(line >= 0, unit), np.int32(2 * count), np.int32(-1))
        np.copyto(keys, line + count, where=line >= 0)
        np.copyto(keys, inside, where=inside >= 0)
        if count > 1:
            # Where two findings meet there is no room around them, so each has its line inside.
            backwards = np.where(inside >= 0, count - inside, 0)
            meeting = (line > inside) | (_grown(backwards, width) > backwards)
            np.copyto(keys, inside + count, where=meeting & (inside >= 0))
        return look_up(table, keys)


def paint_outside(searched: Array | None, unit: int) -> Array | None:
    """RGBA: a dark veil over what is not searched, with a light edge."""
    if searched is None:
        return None
    table = solid(["#000000", "#ffffff"])
    table[:, 3] = _OUTSIDE_ALPHA
    keys = searched.astype(np.int8) * np.int8(-1)
    keys[~searched & _grown(searched, unit)] = 1
    return look_up(table, keys)


def _grown(raster: Array, steps: int) -> Array:
    """The greatest value within so many pixels across and down."""
    for _ in range(steps):
        for ahead, behind in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
            before, raster = raster, raster.copy()
            np.maximum(raster[ahead], before[behind], out=raster[ahead])
            np.maximum(raster[behind], before[ahead], out=raster[behind])
    return raster

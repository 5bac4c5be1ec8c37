"""The pyqtgraph items under a canvas: the view of the data, and the rasters in it."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from bagstudio.core.arrays import Array

_MARGIN = 0.01
# One notch of the wheel zooms by a quarter.
_WHEEL = -np.log(1.25) / np.log(1.02) / 120


class BoundedViewBox(pg.ViewBox):
    """Pans and zooms with square pixels and y downwards, and never loses sight of ``bounds``."""

    def __init__(self) -> None:
        super().__init__(lockAspect=True, invertY=True, enableMenu=False)
        self.state["wheelScaleFactor"] = _WHEEL
        self.bounds, self.max_zoom = QRectF(0, 0, 1, 1), 64.0
        self.fit()

    @property
    def zoom(self) -> float:
        """Screen pixels per unit of the data."""
        return float(max(self.width(), 1) / self.viewRect().width())

    def fitting_zoom(self, bounds: QRectF) -> float:
        """The zoom at which a rectangle would fill the view."""
        fitting = min(self.width() / bounds.width(), self.height() / bounds.height())
        return float(fitting / (1 + 2 * _MARGIN))

    def fit(self) -> None:
        self.setRange(self.bounds, padding=_MARGIN)

    def look_at(self, centre: QPointF, zoom: float) -> None:
        self.translateBy(centre - self.viewRect().center())
        self.scaleBy((self.zoom / zoom,) * 2)

    def scaleBy(self, s: tuple[float, float], center: QPointF | None = None) -> None:
        fitting = self.fitting_zoom(self.bounds)
        zoom = np.clip(self.zoom / s[0], fitting / 2, max(self.max_zoom, fitting))
        super().scaleBy((self.zoom / zoom,) * 2, center)

    def setRange(self, rect: Any = None, **others: Any) -> None:
        super().setRange(rect, **others)
        middle, bounds = self.viewRect().center(), self.bounds
        x = np.clip(middle.x(), bounds.left(), bounds.right())
        y = np.clip(middle.y(), bounds.top(), bounds.bottom())
        if step := QPointF(x, y) - middle:
            super().setRange(self.viewRect().translated(step), padding=0)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        """Every button pans, as the left one may be drawing."""
        event.accept()
        self.translateBy(self.mapToView(event.lastPos()) - self.mapToView(event.pos()))


class Raster(pg.ImageItem):
    """RGB or RGBA bytes, laid over a rectangle of the data."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self.smooth = False

    def lay(self, pixels: Array | None, rect: QRectF) -> None:
        """Show these pixels, or none."""
        if pixels is not None:
            self.setImage(pixels, autoLevels=False, rect=rect)
        self.setVisible(pixels is not None)

    def paint(self, painter: QPainter, *others: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.smooth)
        super().paint(painter, *others)

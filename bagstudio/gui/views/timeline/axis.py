"""The time axis: the view that moves along it, and its ticks."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt

from bagstudio.gui.views.canvas.view_box import BoundedViewBox
from bagstudio.media.stretches.units import SECONDS, Unit

# Tick spacings that suit a clock, in seconds. Below them the decimal ones do.
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, *(3600 * np.r_[1, 2, 3, 6, 12]))
_DECIMAL_STEPS, _DAY = np.array([1, 2, 5, 10]), 86_400
# The least distance between two labelled marks.
_TICK_PIXELS = 90
# One notch of the wheel, which is 120 of its units, pans by this many pixels.
_NOTCH_PIXELS = 80


class TimeBox(BoundedViewBox):
    """Pans and zooms from side to side only, and stays within the recording."""

    def __init__(self) -> None:
        super().__init__()
        self.setAspectLocked(False)
        self.setMouseEnabled(y=False)

    @property
    def seen(self) -> tuple[float, float]:
        """The first and the last step in view."""
        start, end = self.viewRange()[0]
        return float(start), float(end)

    def fitting_zoom(self, bounds: QRectF) -> float:
        return float(max(self.width(), 1) / bounds.width())

    def fit(self) -> None:
        self.show_steps(0, self.bounds.width())

    def show_steps(self, start: float, length: float) -> None:
        whole = self.bounds.width()
        length = min(max(length, self.width() / self.max_zoom), whole)
        start = min(max(start, 0), whole - length)
        pg.ViewBox.setRange(self, xRange=(start, start + length), yRange=(0, 1), padding=0)

    def setRange(self, rect: Any = None, **others: Any) -> None:
        pg.ViewBox.setRange(self, rect, **others)

    def translateBy(self, step: QPointF) -> None:
        start, end = self.seen
        self.show_steps(start + step.x(), end - start)

    def scaleBy(self, s: tuple[float, float], center: QPointF | None = None) -> None:
        start, end = self.seen
        fixed = (start + end) / 2 if center is None else center.x()
        factor = max(s[0], self.zoom / self.max_zoom)
        self.show_steps(fixed - (fixed - start) * factor, (end - start) * factor)

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        """The wheel zooms. With Shift, or sideways, it pans."""
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if shifted or event.orientation() == Qt.Orientation.Horizontal:
            self.translateBy(QPointF(-event.delta() / 120 * _NOTCH_PIXELS / self.zoom, 0))
            event.accept()
        else:
            super().wheelEvent(event, axis)


class TimeAxis(pg.AxisItem):
    """Ticks as a clock shows them, as dates, or as plain numbers. Each is complete by itself."""

    def __init__(self) -> None:
        super().__init__("bottom")
        self.unit: Unit = SECONDS
        self.dated = False
        self.setStyle(tickLength=4, tickTextOffset=3)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        widest = max(len(text) for text in self.tickStrings([low, high], 1, (high - low) / 10))
        least = (high - low) * max(_TICK_PIXELS, 9 * widest) / max(size, 1)
        unit = _DAY if self.unit is SECONDS and least > _CLOCK_STEPS[-1] else 1
        steps = unit * 10.0 ** math.floor(math.log10(max(least / unit, unit > 1))) * _DECIMAL_STEPS
        if self.unit is SECONDS and 1 < least <= _CLOCK_STEPS[-1]:
            steps = np.array(_CLOCK_STEPS)
        step = float(steps[steps >= least][0])
        ticks = np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
        return [(step, ticks.tolist())]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        texts = [self.unit.place_words(value, spacing, self.dated) for value in values]
        return [text.partition(" ")[0] for text in texts] if spacing >= _DAY else texts

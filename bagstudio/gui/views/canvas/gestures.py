"""The gestures that draw on a canvas: points, lines, strokes, outlines and stretches."""

from typing import Literal

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from bagstudio.core.shapes import Shape

Gesture = Literal["point", "line", "stroke", "polygon", "rectangle", "stretch"]
# Screen pixels within which a click is not a drag, and a corner is the first corner.
REACH = 6


class ShapeDraft:
    """One shape in the making. Points are in the canvas's data, and ``scale`` is its zoom.

    A polygon is either clicked corner by corner, or dragged in one go like a lasso. So is a line.
    A stretch has only a left and a right end, and a mere click gives it one point.
    """

    def __init__(self, gesture: Gesture, start: QPointF, radius: float) -> None:
        self.gesture, self.radius = gesture, radius
        self.points = [start]
        self.pointer = start
        self._clicking = False

    def press(self, point: QPointF, scale: float) -> bool:
        """Add a corner, and say whether it closes the polygon."""
        if len(self.points) > 2 and _distance(point, self.points[0]) * scale <= REACH:
            return True
        self.points.append(point)
        return self.gesture == "line"

    def drag(self, point: QPointF, scale: float) -> None:
        last = self.points[-1]
        length = _distance(point, last)
        if self.gesture == "point":
            self.points = [point]
        elif self.gesture == "line":
            self.points[1:] = [point] if _distance(point, self.points[0]) * scale > REACH else []
        elif self.gesture == "stretch":
            moved = abs(point.x() - self.points[0].x()) * scale > REACH / 2
            self.points[1:] = [point] if moved else []
        elif self.gesture == "rectangle":
            self.points[1:] = [point]
        elif self.gesture == "polygon":
            if length * scale > REACH:
                self.points.append(point)
        elif length * scale >= 2:
            # A quick hand leaves gaps between its events, and tiles in them would be missed.
            steps = int(np.ceil(length / max(self.radius, 2 / scale)))
            self.points += [last + (point - last) * (n / steps) for n in range(1, steps + 1)]

    def release(self) -> bool:
        """Say whether letting go of the button ends the shape."""
        if len(self.points) < {"polygon": 3, "line": 2}.get(self.gesture, 0):
            self._clicking = True
        return not self._clicking

    def shape(self) -> Shape | None:
        """What was drawn, without a label, or None if it encloses nothing."""
        points = tuple((point.x(), point.y()) for point in self._corners())
        if self.gesture == "stroke":
            return Shape("stroke", points, radius=self.radius)
        if self.gesture in ("point", "stretch"):
            return Shape("stroke", points)
        if self.gesture == "line":
            return Shape("stroke", points) if len(set(points)) == 2 else None
        return Shape("polygon", points) if len(set(points)) > 2 else None

    def paint(self, painter: QPainter, to_screen: QTransform, ink: QColor) -> None:
        wash = QColor(ink)
        corners = to_screen.map(QPolygonF(self._corners()))
        if self.gesture == "stroke":
            wash.setAlpha(170)
            pen = QPen(wash, 2 * self.radius * to_screen.m11())
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            if len(self.points) == 1:
                painter.drawPoint(corners.first())
            painter.drawPolyline(corners)
            return
        if self.gesture == "stretch":
            wash.setAlpha(70)
            band = corners.boundingRect()
            painter.setPen(QPen(ink, 1.5))
            painter.setBrush(wash)
            painter.drawRect(QRectF(band.left(), -2, band.width(), painter.window().height() + 4))
            return
        # A copy, as the polygon may move its points when it grows.
        first = QPointF(corners.first())
        if self._clicking:
            corners.append(to_screen.map(self.pointer))
        if self.gesture in ("point", "line"):
            _paint_line(painter, corners, ink)
            return
        wash.setAlpha(50)
        painter.setBrush(wash)
        for pen in (QPen(QColor("white"), 3.5), QPen(ink, 1.5)):
            painter.setPen(pen)
            painter.drawPolygon(corners)
        if self._clicking:
            painter.setBrush(QColor("white"))
            painter.drawEllipse(first, REACH - 1, REACH - 1)

    def _corners(self) -> list[QPointF]:
        if self.gesture != "rectangle":
            return self.points
        start, end = self.points[0], self.points[-1]
        return [start, QPointF(end.x(), start.y()), end, QPointF(start.x(), end.y())]


def _paint_line(painter: QPainter, ends: QPolygonF, ink: QColor) -> None:
    """A line with rings at its ends, which leave the very points visible."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor("white"), 3.5), QPen(ink, 1.5)):
        painter.setPen(pen)
        painter.drawPolyline(ends)
        for end in (ends.first(), ends.last()):
            painter.drawEllipse(end, REACH, REACH)


def _distance(first: QPointF, second: QPointF) -> float:
    return float(np.hypot(first.x() - second.x(), first.y() - second.y()))

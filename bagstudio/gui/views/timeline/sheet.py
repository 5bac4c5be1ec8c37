"""What the timeline shows between its two ends, in pixels, and how that is painted."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen

from bagstudio.core.arrays import Array
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import to_image

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class Band(NamedTuple):
    """A stretch from one pixel to another."""

    left: float
    right: float
    colour: str = ""
    text: str = ""


@dataclass(frozen=True)
class Lane:
    """A row of the timeline. It holds a raster, or bands in one of two styles.

    ``notes`` are words at the right end, each with its height in the lane from 0 at the top to 1.
    """

    title: str
    area: QRectF
    raster: QImage | None = None
    notes: list[tuple[float, str]] = field(default_factory=list)
    gaps: list[Band] = field(default_factory=list)
    bands: list[Band] = field(default_factory=list)
    style: Literal["hatched", "dashed"] = "hatched"


@dataclass
class Sheet:
    """All that the timeline paints between its two ends, in pixels.

    ``body`` is the area of the curves, on which the overlay and the findings lie.

    The findings' names stand above it. ``current`` is the one in turn, and ``crowd`` are those
    that get only a bar.
    """

    body: QRectF
    lanes: list[Lane] = field(default_factory=list)
    tint: QImage | None = None
    opacity: float = 0.0
    findings: list[Band] = field(default_factory=list)
    current: Band | None = None
    crowd: list[Band] = field(default_factory=list)
    selected: list[Band] = field(default_factory=list)
    outside: list[Band] = field(default_factory=list)

    def paint(self, painter: QPainter) -> None:
        colours, body = theme.current(), self.body
        if self.tint is not None:
            painter.setOpacity(self.opacity)
            painter.drawImage(body, self.tint)
            painter.setOpacity(1)
        for lane in self.lanes:
            _paint_lane(painter, lane)
        whole = QRectF(body)
        whole.setBottom(max([body.bottom(), *(lane.area.bottom() for lane in self.lanes)]))
        for band in self.outside:
            painter.fillRect(_within(band, whole), _faded(colours.canvas, 170))
        self._paint_findings(painter)
        for band in self.selected:
            painter.setPen(QPen(QColor(colours.accent), 1))
            painter.setBrush(_faded(colours.accent, 50))
            painter.drawRect(_within(band, whole))
        for lane in self.lanes:
            _paint_words(painter, lane)

    def _paint_findings(self, painter: QPainter) -> None:
        """The likeliest come first, and keep their names where there is no room for all."""
        head, metrics = QRectF(0, 0, self.body.width(), self.body.top()), painter.fontMetrics()
        named: list[QRectF] = []
        for band in self.crowd:
            bar = QRectF(0, self.body.top() - 3, self.body.width(), 5)
            painter.fillRect(_within(band, bar), QColor(band.colour))
        for band in [*filter(None, [self.current]), *self.findings]:
            box, colour = _within(band, self.body), QColor(band.colour)
            edge = 3 if band is self.current else 1
            for part in (
                QRectF(box.left() - edge, box.top(), edge, box.height()),
                QRectF(box.right(), box.top(), edge, box.height()),
                QRectF(box.left() - edge, box.top() - 3, box.width() + 2 * edge, 3),
                QRectF(box.left(), box.bottom() - edge, box.width(), edge),
            ):
                painter.fillRect(part, colour)
            width = metrics.horizontalAdvance(band.text) + 10
            left = min(max(box.left() - edge, 0), head.width() - width)
            tab = QRectF(left, 2, width, head.height() - 2)
            if not any(tab.intersects(other) for other in named):
                named.append(tab)
                painter.fillRect(tab, colour if band is self.current else _faded(band.colour, 70))
                painter.setPen(_on(colour) if band is self.current else theme.current().text)
                painter.drawText(tab, Qt.AlignmentFlag.AlignCenter, band.text)


def inked(ink: Array, colour: str) -> QImage:
    """A raster of how much ink each pixel has, in one colour."""
    height, width = ink.shape
    image = QImage(ink.data, width, height, width, QImage.Format.Format_Indexed8)
    rgb = QColor(colour).rgb() & 0xFFFFFF
    image.setColorTable([alpha << 24 | rgb for alpha in range(256)])
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def bars(tints: Array, height: int) -> QImage:
    """A column for each RGBA tint, as high as that is opaque."""
    opaque = np.ascontiguousarray(tints | np.array([0, 0, 0, 255], np.uint8)).view(np.uint32)[:, 0]
    reached = np.arange(height)[::-1, None] + 0.5 < tints[:, 3] * (height / 255)
    return to_image((opaque * reached)[..., None].view(np.uint8))


def _paint_lane(painter: QPainter, lane: Lane) -> None:
    colours, area = theme.current(), lane.area
    for band in lane.gaps:
        painter.fillRect(_within(band, area), QColor(colours.canvas))
    if lane.raster is not None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(area, lane.raster)
    metrics, title = painter.fontMetrics(), painter.fontMetrics().horizontalAdvance(lane.title)
    for band in lane.bands:
        box, colour = _within(band, area).adjusted(0, 2, 0, -3), QColor(band.colour)
        hatched = lane.style == "hatched"
        painter.fillRect(box, _faded(band.colour, 50) if box.width() > 4 else colour)
        if box.width() <= 4:
            continue
        painter.setPen(QPen(colour, 1, Qt.PenStyle.SolidLine if hatched else Qt.PenStyle.DashLine))
        painter.setBrush(
            QBrush(_faded(band.colour, 130), Qt.BrushStyle.BDiagPattern) if hatched else QBrush()
        )
        painter.drawRect(box)
        box.setLeft(max(box.left() + 4, title + 16))
        if metrics.horizontalAdvance(band.text) <= box.width():
            painter.setPen(QColor(colours.text))
            painter.drawText(box, _LEFT, band.text)
    painter.setPen(QColor(colours.border))
    painter.drawLine(QLineF(area.topLeft(), area.topRight()))


def _paint_words(painter: QPainter, lane: Lane) -> None:
    metrics, area = painter.fontMetrics(), lane.area
    line = metrics.height()
    title = metrics.elidedText(lane.title, Qt.TextElideMode.ElideMiddle, int(area.width() / 3))
    words = [(title, 3.0, area.top() + 3)] if title else []
    for height, text in lane.notes if area.height() > (len(lane.notes) + 0.5) * line else []:
        top = area.top() + np.clip(height * area.height() - line / 2, 2, area.height() - line - 2)
        words.append((text, area.right() - metrics.horizontalAdvance(text) - 9, top))
    for text, left, top in words:
        box = QRectF(left, top, metrics.horizontalAdvance(text) + 6, line)
        painter.fillRect(box, _faded(theme.current().surface, 235))
        painter.setPen(QColor(theme.current().muted))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _within(band: Band, area: QRectF) -> QRectF:
    """At least a pixel wide, and not far beyond the screen, where dashes would take long."""
    left, right = round(max(band.left, -8)), round(min(band.right, area.width() + 8))
    return QRectF(left, area.top(), max(right - left, 1), area.height())


def _faded(colour: str, alpha: int) -> QColor:
    faded = QColor(colour)
    faded.setAlpha(alpha)
    return faded


def _on(ground: QColor) -> QColor:
    light = 0.3 * ground.redF() + 0.59 * ground.greenF() + 0.11 * ground.blueF() > 0.55
    return QColor("black" if light else "white")

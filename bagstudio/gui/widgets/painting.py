"""What the lists, the views and the previews all paint."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter, QPen

from bagstudio.core.arrays import Array
from bagstudio.gui.widgets import theme

DOT_WIDTH = 13
SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
_LINE = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


@dataclass(frozen=True)
class Line:
    """A line of text, led by a dot: filled for a label, hollow for a prediction."""

    text: str
    colour: str | None = None
    hollow: bool = False
    muted: bool = False
    name: bool = False
    """A name is shortened in its middle, since it often differs only at its end."""

    def paint(self, painter: QPainter, area: QRect) -> None:
        if self.colour is not None:
            painter.setPen(QPen(QColor(self.colour), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush if self.hollow else QColor(self.colour))
            painter.drawEllipse(QPointF(area.left() + 4.5, area.center().y() + 1), 3.5, 3.5)
            area = area.adjusted(DOT_WIDTH, 0, 0, 0)
        colours, metrics = theme.current(), painter.fontMetrics()
        painter.setPen(QColor(colours.muted if self.muted else colours.text))
        where = Qt.TextElideMode.ElideMiddle if self.name else Qt.TextElideMode.ElideRight
        shown = metrics.elidedText(self.text, where, area.width())
        painter.drawText(area, _LINE, shown)


def wrapped(metrics: QFontMetrics, text: str, width: int, most: int) -> list[str]:
    """The text on at most so many lines of a width. The last is shortened if need be."""
    lines, words = [""], text[: most * width].split()
    for at, word in enumerate(words):
        if not lines[-1] or metrics.horizontalAdvance(f"{lines[-1]} {word}") <= width:
            lines[-1] = f"{lines[-1]} {word}".lstrip()
        elif len(lines) < most:
            lines.append(word)
        else:
            lines[-1] = " ".join([lines[-1], *words[at : at + 2]])
            break
    return [metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines]


def paint_message(painter: QPainter, area: QRect, text: str) -> None:
    """Say in the middle of an area why it is empty."""
    painter.setPen(QColor(theme.current().muted))
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    painter.drawText(area.adjusted(24, 0, -24, 0), flags, text)


def to_image(pixels: Array) -> QImage:
    """uint8 RGB or RGBA, copied into the format that Qt draws fastest."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = pixels.shape
    given, wanted = QImage.Format.Format_RGB888, QImage.Format.Format_RGB32
    if channels == 4:
        given, wanted = QImage.Format.Format_RGBA8888, QImage.Format.Format_ARGB32_Premultiplied
    return QImage(pixels.data, width, height, width * channels, given).convertToFormat(wanted)

"""The scales beside and below a scatter of two columns."""

from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bagstudio.gui.views.canvas.canvas import Canvas
from bagstudio.gui.widgets import theme
from bagstudio.workflow.column_plot import Axis

_GAP, _TICK = 8, 4
_WIDEST_NAME = 130
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


class Ruler(QWidget):
    """Lies along one side of the canvas. The axis's place 1 is at ``length`` on the canvas."""

    def __init__(self, canvas: Canvas, upright: bool) -> None:
        super().__init__(visible=False)
        self._canvas, self._upright = canvas, upright
        self.axis: Axis | None = None
        self.length = 1.0
        canvas.box.sigRangeChanged.connect(self._follow)

    def show_axis(self, axis: Axis | None) -> None:
        self.axis, metrics = axis, self.fontMetrics()
        if axis is not None and self._upright:
            texts = [text for _, text in axis.ticks(-1, 2, 8)[:200]]
            widest = max(map(metrics.horizontalAdvance, [*texts, "00.000"]))
            self.setFixedWidth(min(widest, _WIDEST_NAME) + metrics.height() + 2 * _GAP + _TICK)
        elif axis is not None:
            self.setFixedHeight(2 * metrics.height() + _GAP + _TICK)
        self.setVisible(axis is not None)
        self.update()

    def marks(self) -> list[tuple[float, str]]:
        """The ticks in sight, by their pixel along this ruler."""
        if self.axis is None:
            return []
        box, size = self._canvas.box, self.height() if self._upright else self.width()
        seen = box.viewRect()
        ends = (seen.top(), seen.bottom()) if self._upright else (seen.left(), seen.right())
        first, last = (end / self.length for end in ends)
        shown = min(max(first, last), 1) - max(min(first, last), 0)
        most = int(size * shown / abs(last - first)) // (44 if self._upright else 80)
        ticks = self.axis.ticks(min(first, last), max(first, last), max(most, 2))
        return sorted((size * (at - first) / (last - first), text) for at, text in ticks)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.axis is None:
            return
        look, line = theme.current(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(look.surface))
            painter.setPen(QColor(look.muted))
            marks = self.marks()
            step = min((b[0] - a[0] for a, b in pairwise(marks)), default=200)
            if self.axis.high > self.axis.low:
                step = max(step, 80)  # The place of the empty cells may be close to a number.
            # Names that would overlap are thinned out, and come back with zooming.
            every = int((line if self._upright else 40) / max(step, 1e-3)) + 1
            for at, text in marks[::every]:
                self._paint_mark(painter, at, text, step * every)
            painter.setPen(QColor(look.text))
            if self._upright:
                painter.rotate(-90)
                area = QRectF(-self.height(), 2, self.height(), line)
            else:
                area = QRectF(0, line + _GAP, self.width(), line)
            painter.drawText(area, _CENTRED, self.axis.title)

    def _paint_mark(self, painter: QPainter, at: float, text: str, room: float) -> None:
        metrics, edge = self.fontMetrics(), self.width()
        line = metrics.height()
        if self._upright:
            painter.drawLine(QPointF(edge - _TICK, at), QPointF(edge, at))
            area = QRectF(line + _GAP - 2, at - line / 2, edge - line - 2 * _GAP, line)
        else:
            painter.drawLine(QPointF(at, 0), QPointF(at, _TICK))
            area = QRectF(at - room / 2 + 2, _TICK + 1, room - 4, line)
        shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()))
        painter.drawText(area, _RIGHT if self._upright else _CENTRED, shown)

    def _follow(self) -> None:
        self.update()

"""Drawing a ``Chart``."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from bagstudio.evaluate.curves import Chart
from bagstudio.gui import theme

_CENTRE = Qt.AlignmentFlag.AlignCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MAX_DOTS = 2000


class ChartRow(QWidget):
    """Charts side by side, with one legend."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.charts: Sequence[Chart] = ()
        self._colours: dict[str, QColor] = {}
        theme.watcher().changed.connect(self.update)

    def minimumSizeHint(self) -> QSize:
        return QSize(240, 90)

    def show_charts(self, charts: Sequence[Chart], colour: Callable[[str], str]) -> None:
        self.charts = charts
        self._colours = {s.name: QColor(colour(s.name)) for chart in charts for s in chart.series}
        self.setAccessibleDescription(", ".join(chart.title for chart in charts))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.charts:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.88)
            painter.setFont(font)
            names = [name for name in self._colours if name]
            widest = max((painter.fontMetrics().horizontalAdvance(n) for n in names), default=-28)
            legend = min(widest + 28, self.width() * 0.34)
            width = min((self.width() - legend) / len(self.charts), self.height() * 3)
            for number, chart in enumerate(self.charts):
                self._draw(painter, chart, QRectF(number * width, 0, width, self.height()))
            self._legend(painter, names, QRectF(width * len(self.charts), 0, legend, self.height()))

    def _draw(self, painter: QPainter, chart: Chart, room: QRectF) -> None:
        look, line = theme.current(), painter.fontMetrics().height()
        box = room.adjusted(line * 2.9, line + 3, -12, -2 * line - 2)

        def at(x: float, y: float) -> QPointF:
            return QPointF(box.left() + x * box.width(), box.bottom() - y * box.height())

        painter.setPen(QColor(look.text))
        painter.drawText(QRectF(box.left(), 0, room.right() - box.left(), line), _LEFT, chart.title)
        painter.setPen(QColor(look.muted))
        for x, text in chart.x_ticks:
            painter.drawText(QRectF(at(x, 0).x() - 30, box.bottom() + 1, 60, line), _CENTRE, text)
        for y, text in chart.y_ticks:
            painter.drawText(
                QRectF(box.left() - 44, at(0, y).y() - line / 2, 40, line), _RIGHT, text
            )
        below = QRectF(box.center().x() - 150, box.bottom() + line, 300, line)
        painter.drawText(below, _CENTRE, chart.x_label)
        painter.save()
        painter.translate(room.left(), box.center().y())
        painter.rotate(-90)
        painter.drawText(QRectF(-150, 0, 300, line), _CENTRE, chart.y_label)
        painter.restore()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor(look.border))
        painter.drawRect(box)
        if chart.diagonal:
            painter.setPen(QPen(QColor(look.muted), 1, Qt.PenStyle.DotLine))
            painter.drawLine(at(0, 0), at(1, 1))
        for series in chart.series:
            points = list(map(at, series.x.tolist(), series.y.tolist()))
            pen = QPen(self._colours[series.name], 2)
            painter.setPen(pen)
            if chart.style != "points":
                painter.drawPolyline(QPolygonF(points))
            if chart.style != "line":
                pen.setWidth(6)
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                painter.setPen(pen)
                painter.drawPoints(QPolygonF(points[:_MAX_DOTS]))

    def _legend(self, painter: QPainter, names: list[str], room: QRectF) -> None:
        metrics = painter.fontMetrics()
        line = metrics.height() + 2
        fitting = max(int(room.height() // line) - 1, 1)
        painter.setPen(QColor(theme.current().text))
        for number, name in enumerate(names[: fitting + 1]):
            row = QRectF(room.left() + 18, number * line, room.width() - 18, line)
            if number == fitting and len(names) > fitting + 1:
                name = f"and {len(names) - fitting} more"
            else:
                painter.fillRect(
                    QRectF(room.left() + 4, row.center().y() - 5, 10, 10), self._colours[name]
                )
            shown = metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(row.width()))
            painter.drawText(row, _LEFT, shown)

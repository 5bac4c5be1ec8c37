"""Drawing ``Chart``s with pyqtgraph."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QWidget

from bagstudio.evaluate.curves import Chart
from bagstudio.gui.widgets import theme

_MAX_DOTS = 2000
_WIDEST = 480
_LEGEND_NAMES = 8
_LEGEND_LETTERS = 34


class ChartRow(QWidget):
    """Charts side by side, with one legend."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.charts: Sequence[Chart] = ()
        self._colours: dict[str, str] = {}
        self._view: Any = None
        self._legend = QLabel(
            textFormat=Qt.TextFormat.RichText, alignment=Qt.AlignmentFlag.AlignTop
        )
        self._legend.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.addWidget(self._legend)
        theme.watcher().changed.connect(self._draw)

    def show_charts(self, charts: Sequence[Chart], colour: Callable[[str], str]) -> None:
        self.charts = charts
        self._colours = {s.name: colour(s.name) for chart in charts for s in chart.series}
        self.setAccessibleDescription(", ".join(chart.title for chart in charts))
        names = [name for name in self._colours if name]
        lines = [
            f'<font color="{escape(self._colours[name])}">■</font> {escape(name[:_LEGEND_LETTERS])}'
            for name in names[:_LEGEND_NAMES]
        ]
        more = [f"and {len(names) - _LEGEND_NAMES} more"] if names[_LEGEND_NAMES:] else []
        self._legend.setText("<br>".join(lines + more))
        self._draw()

    def _draw(self) -> None:
        if self._view is None and not self.charts:
            return
        # Imported at the first chart, so that the window starts without it.
        import pyqtgraph as pg

        if self._view is None:
            self._view = pg.GraphicsLayoutWidget(self)
            self._view.setFrameShape(self._view.Shape.NoFrame)
            self._view.setMinimumSize(240, 90)
            self._view.ci.setContentsMargins(0, 0, 8, 0)
            self._view.setStyleSheet("background: transparent")
            self._view.setBackground(None)
            self._row.insertWidget(0, self._view, 1)
            self._view.show()
        self._view.clear()
        for chart in self.charts:
            self._plot(self._view.addPlot(enableMenu=False), chart)

    def _plot(self, plot: Any, chart: Chart) -> None:
        look = theme.current()
        plot.setTitle(escape(chart.title), color=look.text, size="9pt")
        plot.titleLabel.setMaximumHeight(18)
        plot.layout.setRowFixedHeight(0, 18)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.setMaximumWidth(_WIDEST)
        plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.06)
        sides = ("bottom", chart.x_label, chart.x_ticks), ("left", chart.y_label, chart.y_ticks)
        for side, words, ticks in sides:
            axis = plot.getAxis(side)
            axis.setTicks([list(ticks)])
            axis.setPen(look.border)
            axis.setTextPen(look.muted)
            axis.setStyle(hideOverlappingLabels=False)
            axis.setLabel(escape(words), color=look.muted)
        if chart.diagonal:
            plot.plot([0, 1], [0, 1], pen={"color": look.muted, "style": Qt.PenStyle.DotLine})
        for series in chart.series:
            colour = self._colours[series.name]
            plot.plot(
                series.x[:_MAX_DOTS],
                series.y[:_MAX_DOTS],
                pen=None if chart.style == "points" else {"color": colour, "width": 2.5},
                symbol=None if chart.style == "line" else "o",
                symbolBrush=colour,
                symbolPen=None,
                symbolSize=6,
                antialias=True,
            )

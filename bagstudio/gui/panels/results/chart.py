"""Drawing ``Chart``s with pyqtgraph."""

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent
from PySide6.QtWidgets import QApplication, QSizePolicy

from bagstudio.core.errors import WriteError
from bagstudio.core.files import replacing
from bagstudio.evaluate.curves import Chart
from bagstudio.gui.dialogs.messages import ask_path, show_error
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.class_legend import class_legend

_MAX_DOTS = 2000
_WIDEST = 480
_LEGEND_NAMES = 8
_MARGIN = 0.06
# A copied or saved picture has this many pixels for each one on screen.
_ENLARGED = 3


class ChartRow(pg.GraphicsLayoutWidget):
    """Charts side by side, with one legend. They zoom, and their menu copies or saves them.

    ``picked`` carries the place in its series of a point that was clicked, in a chart of points.
    """

    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip("Scroll to zoom, and drag to move. Right-click to copy or save.")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 90)
        self.setAcceptDrops(False)
        self.ci.setContentsMargins(0, 0, 8, 0)
        self.charts: Sequence[Chart] = ()
        self.plots: list[pg.PlotItem] = []
        self._colours: dict[str, str] = {}
        self._ringed: int | None = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addAction("Show all", self._show_all)
        self.addAction("Copy picture", self._copy)
        self.addAction("Save picture…", self._ask_where)
        theme.watcher().changed.connect(self._draw)

    def show_charts(self, charts: Sequence[Chart], colour: Callable[[str], str]) -> None:
        self.charts, self._ringed = charts, None
        self._colours = {s.name: colour(s.name) for chart in charts for s in chart.series}
        self.setAccessibleDescription(", ".join(chart.title for chart in charts))
        self._draw()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._show_all()

    def _draw(self) -> None:
        self.clear()
        self.setBackground(theme.current().surface)
        self.plots = [self._plot(chart) for chart in self.charts]
        if self.plots:
            pen = pg.mkPen(theme.current().text, width=2)
            self._ring = pg.ScatterPlotItem(size=13, pen=pen, brush=None, antialias=True)
            self._ring.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
            self.plots[0].addItem(self._ring)
            self.ring(self._ringed)
        if named := [entry for entry in self._colours.items() if entry[0]]:
            self.addItem(class_legend(named, _LEGEND_NAMES))
        self._show_all()

    def _plot(self, chart: Chart) -> pg.PlotItem:
        look, plot = theme.current(), self.addPlot(enableMenu=False)
        plot.setTitle(escape(chart.title), color=look.text, size="9pt")
        plot.titleLabel.setMaximumHeight(18)
        plot.layout.setRowFixedHeight(0, 18)
        plot.hideButtons()
        plot.setMaximumWidth(_WIDEST)
        plot.setLimits(xMin=-_MARGIN, xMax=1 + _MARGIN, yMin=-_MARGIN, yMax=1 + _MARGIN)
        plot.setLimits(minXRange=0.01, minYRange=0.01)
        sides = ("bottom", chart.x_label, chart.x_ticks), ("left", chart.y_label, chart.y_ticks)
        for side, words, ticks in sides:
            axis = plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(hideOverlappingLabels=False, maxTickLevel=0)
            # Where places are their own values, pyqtgraph's ticks follow the zoom.
            axis.setTicks(None if ticks == Chart.x_ticks else [list(ticks)])
            axis.setPen(look.border)
            axis.setTextPen(look.muted)
            axis.setLabel(escape(words), color=look.muted)
        if chart.diagonal:
            plot.plot([0, 1], [0, 1], pen={"color": look.muted, "style": Qt.PenStyle.DotLine})
        for series in chart.series:
            colour = self._colours[series.name]
            drawn = plot.plot(
                series.x[:_MAX_DOTS],
                series.y[:_MAX_DOTS],
                pen=None if chart.style == "points" else {"color": colour, "width": 2.5},
                symbol=None if chart.style == "line" else "o",
                symbolBrush=colour,
                symbolPen=None,
                symbolSize=6,
                antialias=True,
            )
            if chart.style == "points":
                drawn.sigPointsClicked.connect(self._pick)
        return plot

    def _pick(self, _series: object, points: Sequence[Any], _event: object) -> None:
        self.picked.emit(int(points[0].index()))

    def ring(self, place: int | None) -> None:
        """Mark a point of the first chart's series, or none."""
        self._ringed = place
        if self.plots:
            series = self.charts[0].series if place is not None else []
            self._ring.setData([s.x[place] for s in series], [s.y[place] for s in series])

    def _show_all(self) -> None:
        for plot in self.plots:
            plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=_MARGIN)

    def _picture(self) -> QImage:
        from pyqtgraph.exporters import ImageExporter

        exporter = ImageExporter(self.scene())
        exporter.parameters()["width"] = _ENLARGED * self.width()
        picture: QImage = exporter.export(toBytes=True)
        return picture

    def _copy(self) -> None:
        QApplication.clipboard().setImage(self._picture())

    def _ask_where(self) -> None:
        ask_path(self, "Save picture", self._save, kinds="PNG (*.png)", save_as=Path("chart.png"))

    def _save(self, path: Path) -> None:
        try:
            with replacing(path) as temporary:
                if not self._picture().save(str(temporary)):
                    raise OSError("it is no picture's name, or the place refuses it")
        except WriteError as error:
            show_error(self, str(error))

"""The timeline's canvas: a ready-made sheet above the axis, and the cursor on it."""

from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen

from bagstudio.gui.views.canvas.canvas import Canvas
from bagstudio.gui.views.timeline.axis import TimeAxis, TimeBox
from bagstudio.gui.views.timeline.sheet import Sheet
from bagstudio.gui.widgets import theme


class TimeCanvas(Canvas):
    """The canvas on which a recording is drawn above its time axis.

    Its data runs from left to right in the steps of the recording.
    """

    box: TimeBox
    jumped = Signal(float)
    """Home or End was pressed; the step that it leads to."""

    def __init__(self) -> None:
        super().__init__("Timeline", TimeBox())
        self.paper = True
        self.sheet: Sheet | None = None
        self.mark: float | None = None
        """The step at which the cursor is drawn."""
        self.axis = TimeAxis()
        self.axis.setParentItem(self.box)

    @property
    def axis_height(self) -> int:
        return int(self.fontMetrics().height()) + 9

    def show_sheet(self, sheet: Sheet, low: float, high: float) -> None:
        """Show a sheet above an axis that runs from the time ``low`` to ``high``."""
        colours, axis = theme.current(), self.axis
        self.sheet = sheet
        axis.setHeight(self.axis_height)
        axis.setGeometry(0, self.height() - self.axis_height, self.width(), self.axis_height)
        if axis.textPen().color() != QColor(colours.muted):
            axis.setPen(colours.border)
            axis.setTickPen(colours.muted)
            axis.setTextPen(colours.muted)
        axis.setRange(low, high)
        self.show_message("")

    def show_message(self, message: str) -> None:
        self.axis.setVisible(not message)
        super().show_message(message)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.jumped.emit(self.box.bounds.width() * (key == Qt.Key.Key_End))
        else:
            super().keyPressEvent(event)

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        super().drawBackground(painter, area)
        if self.sheet is None or self.message:
            return
        painter.save()
        self.sheet.paint(painter)
        if self.mark is not None:
            x = (self.mark - self.box.seen[0]) * self.box.zoom
            painter.setPen(QPen(QColor(theme.current().accent), 2))
            painter.drawLine(QLineF(x, self.sheet.body.top(), x, self.height() - self.axis_height))
        painter.restore()

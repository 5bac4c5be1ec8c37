"""A plane to pan, zoom and draw on. It shows ready-made rasters, so moving never waits for data."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QMarginsF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from bagstudio.gui.views.canvas.gestures import Gesture, ShapeDraft
from bagstudio.gui.views.canvas.view_box import BoundedViewBox
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import paint_message

_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ARROW_PIXELS = 60
_AROUND = QMarginsF(9, 9, 9, 9)


class Canvas(pg.GraphicsView):
    """A surface that shows rasters, and can be panned, zoomed and drawn on.

    ``box`` pans and zooms. While there is a ``gesture``, the left button draws instead.
    """

    hovered = Signal(object)
    """The point of the data under the pointer, or None."""
    clicked = Signal(QPointF, bool)
    """The point, and whether Ctrl or Shift was held."""
    double_clicked = Signal(QPointF)
    drawn = Signal(object, bool)
    """The ``Shape``, and whether Ctrl or Shift was held."""
    escaped = Signal()

    def __init__(self, name: str, box: BoundedViewBox | None = None) -> None:
        super().__init__(background=None)
        self.setAccessibleName(name)
        self.setAccessibleDescription("Arrow keys pan, plus and minus zoom, and F shows all.")
        self.setMinimumSize(120, 80)
        # A drop goes on to the window, which opens it.
        self.setAcceptDrops(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.box = BoundedViewBox() if box is None else box
        self.setCentralItem(self.box)
        self.scene().sigMouseClicked.connect(self._click)
        self.tags: list[tuple[QRectF, str]] = []
        """Words for rectangles of the data, shown on those that are large enough on screen."""
        self.pins: list[tuple[QRectF, str]] = []
        """Short names that stand beside rectangles of the data, however small those are."""
        self.framed: QRectF | None = None
        """A rectangle of the data to point out."""
        self.message = self.caption = self.readout = ""
        self.paper = False
        """Whether the ground is that of a plot, and not the darker one behind a picture."""
        self.gesture: Gesture | None = None
        self.ink = QColor("white")
        self.brush = 10
        """The radius of a stroke, in screen pixels."""
        self._sketch: ShapeDraft | None = None
        self._pointer: QPointF | None = None

    def redraw(self) -> None:
        self.viewport().update()

    def set_bounds(self, bounds: QRectF) -> None:
        """Show all of some other data."""
        self.box.bounds, self._sketch = bounds, None
        self.box.fit()

    def set_gesture(self, gesture: Gesture | None) -> None:
        self.gesture, self._sketch = gesture, None
        self.setCursor(Qt.CursorShape.CrossCursor if gesture else Qt.CursorShape.ArrowCursor)
        self.redraw()

    def show_message(self, message: str) -> None:
        """Say why there is nothing to see, in place of the items; "" shows them again."""
        self.message, self.tags, self.pins, self.framed = message, [], [], None
        self.box.childGroup.setVisible(not message)
        self.redraw()

    def show_readout(self, readout: str) -> None:
        """Say what is under the pointer, in place of the caption."""
        if readout != self.readout:
            self.readout = readout
            self.redraw()

    def event(self, event: QEvent) -> bool:
        # While a shape is open, Escape and Backspace are its keys and not the window's shortcuts.
        overriding = event.type() == QEvent.Type.ShortcutOverride and self._sketch is not None
        if overriding and isinstance(event, QKeyEvent) and not event.text().isalnum():
            event.accept()
            return True
        return bool(super().event(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, sketch = Qt.Key(event.key()), self._sketch
        if key in _ARROWS:
            self.box.translateBy(QPointF(*_ARROWS[key]) * _ARROW_PIXELS / self.box.zoom)
        elif key == Qt.Key.Key_Escape and sketch is None:
            self.escaped.emit()
        elif sketch is None:
            event.ignore()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish(event)
        elif key == Qt.Key.Key_Backspace and len(sketch.points) > 1:
            sketch.points.pop()
        elif key in (Qt.Key.Key_Escape, Qt.Key.Key_Backspace):
            self._sketch = None
        self.redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, self.readout = self.box.mapSceneToView(event.position()), ""
        if not self._draws(event):
            super().mousePressEvent(event)
        elif self._sketch is not None:
            if self._sketch.press(point, self.box.zoom):
                self._finish(event)
        elif self.gesture is not None and not self.message:
            self._sketch = ShapeDraft(self.gesture, point, self.brush / self.box.zoom)
        self.redraw()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        point, drawing = self.box.mapSceneToView(self._pointer), self._sketch
        if drawing is not None:
            drawing.pointer = point
        if drawing is not None and event.buttons() == Qt.MouseButton.LeftButton:
            drawing.drag(point, self.box.zoom)
        elif event.buttons():
            super().mouseMoveEvent(event)
        else:
            self.hovered.emit(point)
        if self.gesture is not None:
            self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._draws(event):
            super().mouseReleaseEvent(event)
        elif self._sketch is not None and self._sketch.release():
            self._finish(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._draws(event):
            super().mouseDoubleClickEvent(event)
        elif self.gesture == "polygon":
            self._finish(event)
        else:
            self.mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.hovered.emit(None)
        self.redraw()

    def _draws(self, event: QMouseEvent) -> bool:
        return self.gesture is not None and event.button() == Qt.MouseButton.LeftButton

    def _click(self, click: Any) -> None:
        point = self.box.mapSceneToView(click.scenePos())
        if click.button() == Qt.MouseButton.LeftButton and click.double():
            self.double_clicked.emit(point)
        elif click.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(point, _adding(click))

    def _finish(self, event: QMouseEvent | QKeyEvent) -> None:
        sketch, self._sketch = self._sketch, None
        if sketch is not None and (shape := sketch.shape()) is not None:
            self.drawn.emit(shape, _adding(event))
        self.redraw()

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        colours = theme.current()
        painter.fillRect(area, QColor(colours.surface if self.paper else colours.canvas))

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        to_screen = self.box.childTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for box, text in self.tags:
            self._paint_tag(painter, to_screen.mapRect(box), text)
        for box, text in self.pins:
            self._paint_pin(painter, to_screen.mapRect(box) + _AROUND, text)
        if self.framed is not None:
            _paint_corners(painter, to_screen.mapRect(self.framed) + _AROUND)
        if self._sketch is not None:
            self._sketch.paint(painter, to_screen, self.ink)
        if self.gesture == "stroke" and self._pointer is not None:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (QPen(QColor(0, 0, 0, 150), 3), QPen(self.ink.lighter(130), 1.5)):
                painter.setPen(pen)
                painter.drawEllipse(self._pointer, self.brush, self.brush)
        if self.message:
            paint_message(painter, self.rect(), self.message)
        if note := self.readout or self.caption:
            self._paint_note(painter, note)

    def _paint_tag(self, painter: QPainter, box: QRectF, text: str) -> None:
        metrics = self.fontMetrics()
        if box.width() >= 40 and box.height() >= 2 * metrics.height():
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()) - 6)
            tag = QRectF(box.x(), box.y(), metrics.horizontalAdvance(text) + 6, metrics.height())
            painter.fillRect(tag, QColor(0, 0, 0, 170))
            painter.setPen(QColor("white"))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_pin(self, painter: QPainter, box: QRectF, text: str) -> None:
        """Above the box, or below it where the canvas ends."""
        if not box.intersects(QRectF(self.rect())):
            return
        metrics = self.fontMetrics()
        pin = QRectF(max(box.x(), 0), 0, metrics.horizontalAdvance(text) + 8, metrics.height())
        above, below = box.top() - pin.height() - 2, box.bottom() + 2
        pin.moveTop(above if above >= 0 else below if below < self.height() - pin.height() else 0)
        pin.moveRight(min(pin.right(), self.width()))
        painter.fillRect(pin, QColor(0, 0, 0, 170))
        painter.setPen(QColor("white"))
        painter.drawText(pin, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_note(self, painter: QPainter, note: str) -> None:
        """One line at the bottom, or at the top while the pointer is down there."""
        metrics, colours = self.fontMetrics(), theme.current()
        text = metrics.elidedText(note, Qt.TextElideMode.ElideRight, self.width() - 28)
        box = QRectF(0, 0, metrics.horizontalAdvance(text) + 16, metrics.height() + 6)
        box.moveTo(6, self.height() - box.height() - 6)
        if self._pointer is not None and (box + QMarginsF(6, 12, 12, 6)).contains(self._pointer):
            box.moveTop(6)
        ground = QColor(colours.surface)
        ground.setAlpha(225)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ground)
        painter.drawRoundedRect(box, 5, 5)
        painter.setPen(QColor(colours.text if self.readout else colours.muted))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _paint_corners(painter: QPainter, box: QRectF) -> None:
    arm = min(14.0, box.width() / 3, box.height() / 3)
    for pen in (QPen(QColor(0, 0, 0, 190), 4), QPen(QColor("white"), 2)):
        painter.setPen(pen)
        for x, across in ((box.left(), arm), (box.right(), -arm)):
            for y, down in ((box.top(), arm), (box.bottom(), -arm)):
                painter.drawPolyline([QPointF(x + across, y), QPointF(x, y), QPointF(x, y + down)])


def _adding(event: QMouseEvent | QKeyEvent) -> bool:
    held = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    return bool(event.modifiers() & held)

"""A plane to pan, zoom and draw on. It shows ready-made images, so moving never waits for data."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QMarginsF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from bagstudio.gui.views.canvas.gestures import REACH, Gesture, Sketch
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import paint_message

_ARROWS = {
    Qt.Key.Key_Left: (1, 0),
    Qt.Key.Key_Right: (-1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


@dataclass
class Sheet:
    """One layer: an image laid over a rectangle of the data."""

    image: QImage
    rect: QRectF
    opacity: float = 1.0
    smooth: bool = True


class Canvas(QWidget):
    """Without a ``gesture`` the left button pans; the other buttons always do."""

    moved = Signal()
    hovered = Signal(object)
    """The point of the data under the pointer, or None."""
    clicked = Signal(QPointF, bool)
    """The point, and whether Ctrl or Shift was held."""
    double_clicked = Signal(QPointF)
    drawn = Signal(object, bool)
    """The ``Shape``, and whether Ctrl or Shift was held."""
    escaped = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setAccessibleDescription("Arrow keys pan, plus and minus zoom, and F shows all.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setMinimumSize(120, 80)
        self.sheets: list[Sheet] = []
        self.tags: list[tuple[QRectF, str]] = []
        """Words for rectangles of the data, shown on those that are large enough on screen."""
        self.message = self.caption = self.readout = ""
        self.paper = False
        """Whether the ground is that of a plot, and not the darker one behind a picture."""
        self.gesture: Gesture | None = None
        self.ink = QColor("white")
        self.brush = 10
        """The radius of a stroke, in screen pixels."""
        self.scale, self.max_scale = 1.0, 64.0
        self._centre, self._bounds = QPointF(), QRectF(0, 0, 1, 1)
        self._fitted, self._dragged = True, False
        self._sketch: Sketch | None = None
        self._grip: QPointF | None = None
        self._pointer: QPointF | None = None

    @property
    def to_screen(self) -> QTransform:
        shift = QRectF(self.rect()).center() - self._centre * self.scale
        return QTransform(self.scale, 0, 0, self.scale, shift.x(), shift.y())

    @property
    def visible(self) -> QRectF:
        """The part of the data that is on screen."""
        return QRectF(self.to_data(QPointF()), QRectF(self.rect()).size() / self.scale)

    def to_data(self, point: QPointF) -> QPointF:
        return self._centre + (point - QRectF(self.rect()).center()) / self.scale

    def set_bounds(self, bounds: QRectF) -> None:
        """Show all of some other data."""
        self._bounds, self._sketch = bounds, None
        self.fit()

    def set_gesture(self, gesture: Gesture | None) -> None:
        self.gesture, self._sketch = gesture, None
        self.setCursor(Qt.CursorShape.CrossCursor if gesture else Qt.CursorShape.ArrowCursor)
        self.update()

    def show_sheets(self, sheets: list[Sheet], message: str = "") -> None:
        self.sheets, self.message, self.tags = sheets, message, []
        self.update()

    def show_readout(self, readout: str) -> None:
        """Say what is under the pointer, in place of the caption."""
        if readout != self.readout:
            self.readout = readout
            self.update()

    def fit(self) -> None:
        self._place(self._bounds.center(), self.fitting_scale(self._bounds), fitted=True)

    def look_at(self, centre: QPointF, scale: float) -> None:
        bounds = self._bounds
        # The middle of the screen stays on the data, so that it cannot be lost from sight.
        x = min(max(centre.x(), bounds.left()), bounds.right())
        y = min(max(centre.y(), bounds.top()), bounds.bottom())
        self._place(QPointF(x, y), self._allowed(scale))

    def zoom(self, factor: float, anchor: QPointF | None = None) -> None:
        """Zoom about a point of the screen."""
        fixed = self._centre if anchor is None else self.to_data(anchor)
        scale = self._allowed(self.scale * factor)
        self.look_at(fixed + (self._centre - fixed) * (self.scale / scale), scale)

    def pan(self, step: QPointF) -> None:
        self.look_at(self._centre - step / self.scale, self.scale)

    def fitting_scale(self, bounds: QRectF) -> float:
        across, down = max(self.width() - 12, 1), max(self.height() - 12, 1)
        return min(across / bounds.width(), down / bounds.height())

    def _allowed(self, scale: float) -> float:
        fitting = self.fitting_scale(self._bounds)
        return max(min(scale, max(self.max_scale, fitting)), fitting / 2)

    def _place(self, centre: QPointF, scale: float, fitted: bool = False) -> None:
        self._centre, self.scale, self._fitted = centre, scale, fitted
        self.update()
        self.moved.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()
        else:
            self.moved.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.25 ** (event.angleDelta().y() / 120), event.position())

    def event(self, event: QEvent) -> bool:
        # While a shape is open, Escape and Backspace are its keys and not the window's shortcuts.
        overriding = event.type() == QEvent.Type.ShortcutOverride and self._sketch is not None
        if overriding and isinstance(event, QKeyEvent) and not event.text().isalnum():
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, sketch = Qt.Key(event.key()), self._sketch
        if key in _ARROWS:
            self.pan(QPointF(*_ARROWS[key]) * 60)
        elif key == Qt.Key.Key_Escape and sketch is None:
            self.escaped.emit()
        elif sketch is None:
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish(_adding(event))
        elif key == Qt.Key.Key_Backspace and len(sketch.points) > 1:
            sketch.points.pop()
        elif key in (Qt.Key.Key_Escape, Qt.Key.Key_Backspace):
            self._sketch = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, self.readout = self.to_data(event.position()), ""
        if self.gesture is None or event.button() != Qt.MouseButton.LeftButton:
            self._grip, self._dragged = event.position(), False
        elif self._sketch is not None:
            if self._sketch.press(point, self.scale):
                self._finish(_adding(event))
        elif self.sheets:
            self._sketch = Sketch(self.gesture, point, self.brush / self.scale)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = position = event.position()
        if self._grip is not None:
            self._dragged |= (position - self._grip).manhattanLength() > REACH
            if self._dragged:
                self.pan(position - self._grip)
                self._grip = position
        elif self._sketch is not None:
            self._sketch.pointer = self.to_data(position)
            if event.buttons() & Qt.MouseButton.LeftButton:
                self._sketch.drag(self._sketch.pointer, self.scale)
        else:
            self.hovered.emit(self.to_data(position))
        if self.gesture is not None:
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self._grip = None
            if not self._dragged and event.button() == Qt.MouseButton.LeftButton:
                self.clicked.emit(self.to_data(event.position()), _adding(event))
        elif self._sketch is not None and self._sketch.release():
            self._finish(_adding(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self.gesture in ("stroke", "rectangle"):
            self.mousePressEvent(event)
        elif self.gesture is None:
            self.double_clicked.emit(self.to_data(event.position()))
        else:
            self._finish(_adding(event))

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.hovered.emit(None)
        self.update()

    def _finish(self, adding: bool) -> None:
        sketch, self._sketch = self._sketch, None
        if sketch is not None and (shape := sketch.shape()) is not None:
            self.drawn.emit(shape, adding)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, to_screen = theme.current(), self.to_screen
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface if self.paper else colours.canvas))
            for sheet in self.sheets:
                self._paint_sheet(painter, sheet)
            painter.setOpacity(1)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for box, text in self.tags:
                self._paint_tag(painter, to_screen.mapRect(box), text)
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

    def _paint_sheet(self, painter: QPainter, sheet: Sheet) -> None:
        # Cutting to the screen first keeps the coordinates small at any zoom.
        seen = sheet.rect.intersected(self.visible)
        if seen.isEmpty() or sheet.opacity <= 0:
            return
        across = sheet.image.width() / sheet.rect.width()
        down = sheet.image.height() / sheet.rect.height()
        source = QTransform.fromScale(across, down).mapRect(seen.translated(-sheet.rect.topLeft()))
        painter.setOpacity(sheet.opacity)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, sheet.smooth)
        painter.drawImage(self.to_screen.mapRect(seen), sheet.image, source)

    def _paint_tag(self, painter: QPainter, box: QRectF, text: str) -> None:
        metrics = self.fontMetrics()
        if box.width() >= 40 and box.height() >= 2 * metrics.height():
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()) - 6)
            tag = QRectF(box.x(), box.y(), metrics.horizontalAdvance(text) + 6, metrics.height())
            painter.fillRect(tag, QColor(0, 0, 0, 170))
            painter.setPen(QColor("white"))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)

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


def _adding(event: QMouseEvent | QKeyEvent) -> bool:
    held = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    return bool(event.modifiers() & held)

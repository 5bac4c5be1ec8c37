"""The text on screen. Only the marks that are in sight are painted, so any length scrolls alike."""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QTextLine,
)
from PySide6.QtWidgets import QApplication, QFrame, QPlainTextEdit

from bagstudio.core.arrays import Array
from bagstudio.gui.views.document.script import Script
from bagstudio.gui.widgets import theme

# The longest line that is easy to read, in average characters, and the least margin, in pixels.
_MEASURE, _MARGIN = 100, 36
_SCROLL_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Space, Qt.Key.Key_Home, Qt.Key.Key_End)


class PassageOutline(NamedTuple):
    """A finding around the passages from ``first`` to ``last``, with its number in the margin."""

    first: int
    last: int
    colour: str
    number: int
    current: bool


@dataclass
class PassageMarks:
    """What is painted on the passages. Each array is RGBA, with a row for each of them."""

    wash: Array | None = None
    labels: Array | None = None
    truth: Array | None = None
    selected: Array | None = None
    outlines: list[PassageOutline] = field(default_factory=list)


class _Line(NamedTuple):
    """A line on screen: its place in the text, and the corner of its paragraph."""

    start: int
    end: int
    corner: QPointF
    line: QTextLine

    def part(self, start: int, end: int) -> QRectF:
        """Where a part of the text lies on this line."""
        line, origin = self.line, self.start - self.line.textStart()
        places = max(start, self.start), min(end, self.end)
        left, right = sorted(
            cast(tuple[float, int], line.cursorToX(at - origin))[0] for at in places
        )
        return QRectF(left, line.y(), right - left, line.height()).translated(self.corner)


class Page(QPlainTextEdit):
    """Passages are positions in ``script.rows``."""

    dragged = Signal(object, bool)
    """The passages that the pointer was dragged over, as a slice, and whether Shift was held."""
    clicked = Signal(int, bool)
    """The passage that was clicked, or -1, and whether Ctrl was held."""
    hovered = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Document")
        self.setProperty("role", "page")
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setMouseTracking(True)
        self.zoomIn(2)
        self.document().setDocumentMargin(_MARGIN)
        self.script: Script | None = None
        self.marks = PassageMarks()

    def show_script(self, script: Script | None) -> None:
        """Show a text, without marks. If it is shown already, it is not scrolled."""
        text = script.text if script else ""
        if self.script is None or text != self.script.text:
            self.setPlainText(text)
        self.script, self.marks = script, PassageMarks()

    def show_marks(self, marks: PassageMarks) -> None:
        self.marks = marks
        self.viewport().update()

    def bring_into_view(self, first: int, last: int) -> None:
        """Scroll to these passages, unless all of them are in sight."""
        assert self.script is not None
        start, end, lines = int(self.script.starts[first]), self.script.ends[last], self._lines()
        if not lines or self._first_whole(lines) > start or lines[-1].start < end:
            cursor = self.textCursor()
            cursor.setPosition(start)
            self.setTextCursor(cursor)
            self.centerCursor()

    def in_sight(self) -> slice:
        assert self.script is not None
        lines = self._lines()
        return self.script.between(lines[0].start, lines[-1].end) if lines else slice(0, 0)

    def first_in_sight(self) -> int:
        """The first passage that starts on screen."""
        assert self.script is not None
        return int(np.searchsorted(self.script.starts, self._first_whole(self._lines())))

    def passage_at(self, point: QPoint) -> int:
        if self.script is None:
            return -1
        at = self.cursorForPosition(point).position()
        near = self.script.between(at - 1, at + 1)
        for place in range(near.start, near.stop):
            if any(rect.contains(QPointF(point)) for rect in self.rects_of(place, place)):
                return place
        return -1

    def rects_of(self, first: int, last: int) -> list[QRectF]:
        """The parts of lines in sight that these passages take."""
        return self._rects(self._lines(), first, last)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.script is not None:
            with QPainter(self.viewport()) as painter:
                self._paint_marks(painter)
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        spare = self.width() - _MEASURE * self.fontMetrics().averageCharWidth() - 2 * _MARGIN
        side = max(spare // 2, 0)
        if side != self.viewportMargins().left():
            self.setViewportMargins(side, 0, side, 0)
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Other keys belong to the window, which labels and turns to the next bag with them."""
        if event.key() in _SCROLL_KEYS:
            super().keyPressEvent(event)
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # With Shift, Qt would select from wherever its cursor was left.
        self.setTextCursor(self.cursorForPosition(event.position().toPoint()))
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.hovered.emit(self.passage_at(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(-1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        cursor, adding = self.textCursor(), bool(event.modifiers())
        if self.script is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if not cursor.hasSelection():
            self.clicked.emit(self.passage_at(event.position().toPoint()), adding)
            return
        touched = self.script.between(cursor.selectionStart(), cursor.selectionEnd())
        self.setTextCursor(self.cursorForPosition(event.position().toPoint()))
        self.dragged.emit(touched, adding)

    def _lines(self) -> list[_Line]:
        """The lines in sight."""
        block, height, lines = self.firstVisibleBlock(), self.viewport().height(), []
        corner = self.blockBoundingGeometry(block).translated(self.contentOffset()).topLeft()
        while block.isValid() and corner.y() < height:
            size, layout = self.blockBoundingRect(block), block.layout()
            for line in map(layout.lineAt, range(layout.lineCount())):
                if -line.height() < corner.y() + line.y() < height:
                    start = block.position() + line.textStart()
                    lines.append(_Line(start, start + line.textLength(), corner, line))
            block, corner = block.next(), corner + QPointF(0, size.height())
        return lines

    @staticmethod
    def _first_whole(lines: list[_Line]) -> int:
        """Where the first line starts that the top edge does not cut."""
        return next((one.start for one in lines if one.corner.y() + one.line.y() >= 0), 0)

    def _rects(self, lines: list[_Line], first: int, last: int) -> list[QRectF]:
        assert self.script is not None
        start, end = int(self.script.starts[first]), int(self.script.ends[last])
        return [one.part(start, end) for one in lines if max(one.start, start) < min(one.end, end)]

    def _paint_marks(self, painter: QPainter) -> None:
        marks, lines, seen = self.marks, self._lines(), self.in_sight()
        for place in range(seen.start, seen.stop):
            rects = self._rects(lines, place, place)
            for layer in (marks.wash, marks.selected):
                if layer is not None and layer[place, 3]:
                    for rect in rects:
                        painter.fillRect(rect, QColor(*layer[place].tolist()))
            for layer, style in (
                (marks.truth, Qt.PenStyle.DotLine),
                (marks.labels, Qt.PenStyle.SolidLine),
            ):
                if layer is not None and layer[place, 3]:
                    painter.setPen(QPen(QColor(*layer[place].tolist()), 2, style))
                    for rect in rects:
                        y = rect.top() + 1 if layer is marks.truth else rect.bottom() - 1
                        painter.drawLine(QPointF(rect.left(), y), QPointF(rect.right(), y))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        numbered = -1.0
        for outline in marks.outlines:
            if outline.last >= seen.start and outline.first < seen.stop:
                rects = self._rects(lines, outline.first, outline.last)
                numbered = self._paint_outline(painter, outline, rects, numbered)

    def _paint_outline(
        self, painter: QPainter, outline: PassageOutline, rects: list[QRectF], numbered: float
    ) -> float:
        """Outline a finding, and number it in the margin below the height ``numbered``.

        Returns the height down to which the margin is then taken.
        """
        path = QPainterPath()
        for rect in rects:
            part = QPainterPath()
            part.addRect(QRectF(rect.adjusted(-1, 0, 1, 0.5).toRect()))
            path = path.united(part)
        painter.strokePath(path, QPen(QColor(outline.colour), 2.5 if outline.current else 1))
        if not rects:
            return numbered
        top, colours = max(rects[0].top(), numbered), theme.current()
        font = QApplication.font()
        font.setBold(outline.current)
        painter.setFont(font)
        painter.setPen(QColor(colours.text if outline.current else colours.muted))
        flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(QRectF(0, top, _MARGIN - 6, rects[0].height()), flags, str(outline.number))
        return top + rects[0].height()

"""A list of picture cards. Its model is Qt's own, so 50,000 of them lay out without Python."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, QStringListModel, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from bagstudio.gui.views.table.ranges import Index
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import SMOOTH, Line, paint_message

PADDING = 6


@dataclass(frozen=True)
class Card:
    picture: QPixmap | None
    lines: tuple[Line, ...] = ()
    framed: bool = False


class CardList(QListView):
    """A grid of cards, each painted when it comes into view.

    ``card`` describes a row when it is painted. Rows in ``headings`` span the width.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        self.card: Callable[[int], Card] | None = None
        self.headings: set[int] = set()
        self.picture, self.lines = QSize(96, 96), 0
        self.empty = ""
        self.names = QStringListModel(self)
        self.setModel(self.names)
        self.setItemDelegate(_Painter(self))
        self.setAccessibleName(name)
        self.setProperty("role", "flat")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(24)
        self.setUniformItemSizes(True)
        self.setWrapping(True)

    def repaint_cards(self) -> None:
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.names.rowCount():
            with QPainter(self.viewport()) as painter:
                paint_message(painter, self.viewport().rect(), self.empty)


class _Painter(QStyledItemDelegate):
    @property
    def _list(self) -> CardList:
        owner = self.parent()
        assert isinstance(owner, CardList)
        return owner

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        cards = self._list
        line = cards.fontMetrics().height()
        if index.row() in cards.headings:
            return QSize(cards.width() - 24, line + 2 * PADDING)
        return cards.picture + QSize(2 * PADDING, 2 * PADDING + cards.lines * line)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cards, colours = self._list, theme.current()
        assert cards.card is not None
        card, heading = cards.card(index.row()), index.row() in cards.headings
        painter.save()
        painter.setRenderHints(SMOOTH)
        if option.state & QStyle.StateFlag.State_Selected and not heading:
            current = index == cards.currentIndex()
            painter.setPen(QPen(QColor(colours.accent if current else colours.accent_soft), 1.5))
            painter.setBrush(QColor(colours.accent_soft))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5), 6, 6)
        if card.framed:
            painter.setPen(QColor(colours.border))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5), 6, 6)
        area = option.rect.adjusted(PADDING, PADDING, -PADDING, -PADDING)
        if not heading and cards.picture.height():
            frame = QRectF(QRect(area.topLeft(), cards.picture))
            painter.fillRect(frame.toRect(), QColor(colours.canvas))
            if card.picture is not None:
                size = card.picture.deviceIndependentSize()
                if size.width() > frame.width() or size.height() > frame.height():
                    size.scale(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
                target = QRectF(QPointF(), size)
                target.moveCenter(frame.center())
                painter.drawPixmap(target.toRect(), card.picture)
            area.setTop(area.top() + cards.picture.height() + 2)
        area.setHeight(cards.fontMetrics().height())
        for line in card.lines:
            line.paint(painter, area)
            area.translate(0, area.height())
        painter.restore()

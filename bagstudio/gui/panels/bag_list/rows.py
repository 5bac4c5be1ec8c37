"""The bag list's rows. Nothing is computed for a row until it is on screen."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from bagstudio.core.arrays import Array
from bagstudio.core.words import percent, shares_text
from bagstudio.gui.state.selection import NOTHING
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.gallery.thumbnails import Thumbnails
from bagstudio.gui.views.table.ranges import Index
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import DOT_WIDTH, SMOOTH, Line
from bagstudio.gui.widgets.text import tooltip
from bagstudio.gui.wording import AMOUNT, label_words, predicted_shares, prediction_words

MARGIN = 6


class BagRows(QAbstractListModel):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.bags = NOTHING

    def show(self, bags: Array) -> None:
        self.beginResetModel()
        self.bags = bags
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return 0 if parent.isValid() else len(self.bags)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        session = self.session
        if session.dataset is None or not index.isValid():
            return None
        bag = int(self.bags[index.row()])
        if role == Qt.ItemDataRole.DisplayRole:
            return session.dataset.bag_names[bag]
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        lines = [session.dataset.bag_names[bag], f"Label: {label_words(session.dataset, bag)}"]
        if session.predicted[bag]:
            lines.append(f"Model: {prediction_words(session, bag)}")
        told = "\n".join(lines)
        return tooltip(told) if role == Qt.ItemDataRole.ToolTipRole else told


class BagPainter(QStyledItemDelegate):
    """A thumbnail beside three lines: the name, the label (a dot) and the prediction (a ring)."""

    def __init__(self, rows: BagRows, parent: QObject) -> None:
        super().__init__(parent)
        self.rows = rows
        self.thumbnails = Thumbnails(rows.session, 96, self)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        session, look = self.rows.session, theme.current()
        if session.dataset is None:
            return
        bag, area = int(self.rows.bags[index.row()]), QRectF(option.rect)
        painter.save()
        painter.setRenderHints(SMOOTH)
        if option.state & QStyle.StateFlag.State_Selected or bag == session.current_bag:
            focused = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QColor(look.accent if focused else look.accent_soft))
            painter.setBrush(QColor(look.accent_soft))
            painter.drawRoundedRect(area.adjusted(3.5, 1.5, -1.5, -1.5), 7, 7)
        side = area.height() - 2 * MARGIN
        self._thumbnail(painter, QRectF(area.x() + 9, area.y() + MARGIN, side, side), bag)
        line = option.rect.adjusted(int(side) + 18, MARGIN, -8, 0)
        line.setHeight(int(side) // 3)
        painter.setFont(option.font)
        Line(session.dataset.bag_names[bag], name=True).paint(painter, line)
        small = QFont(option.font)
        small.setPointSizeF(max(option.font.pointSizeF() * 0.92, 6))
        painter.setFont(small)
        self._label(painter, line.translated(0, line.height()), bag)
        self._prediction(painter, line.translated(0, 2 * line.height()), bag)
        painter.restore()

    def _thumbnail(self, painter: QPainter, area: QRectF, bag: int) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(area, 5, 5)
        painter.fillPath(outline, QColor(theme.current().canvas))
        if (picture := self.thumbnails.pixmap(bag)) is not None:
            size = picture.size().toSizeF().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
            target = QRectF(area.topLeft(), size)
            target.moveCenter(area.center())
            painter.save()
            painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
            painter.drawPixmap(target, picture, QRectF(picture.rect()))
            painter.restore()

    def _label(self, painter: QPainter, line: QRect, bag: int) -> None:
        session = self.rows.session
        assert session.dataset is not None
        labels = session.dataset.labels
        given = labels.weights(bag)
        if not np.isnan(labels.numbers[bag]):
            Line(labels.words(bag), AMOUNT).paint(painter, line)
            return
        if labels.target(bag).loss == "proportions":
            self._bar(painter, line, given, "label")
            return
        names = list(given)[:4]
        for name in names:
            Line("", session.colour(name)).paint(painter, line)
            line = line.adjusted(DOT_WIDTH, 0, 0, 0)
        Line(label_words(session.dataset, bag), muted=not names, name=True).paint(painter, line)

    def _prediction(self, painter: QPainter, line: QRect, bag: int) -> None:
        session, said = self.rows.session, self.rows.session.prediction
        painter.setOpacity(0.55 if session.stale else 1)
        if shares := predicted_shares(session, bag):
            self._bar(painter, line, shares, "model")
            return
        colour = None
        if said is not None and session.predicted[bag]:
            colour = AMOUNT if said.estimates else session.colour(said.classes[said.bag_codes[bag]])
        words = prediction_words(session, bag)
        # Shortened in its middle, ">99% likely" would read "…9% likely".
        named = not any(map(str.isdigit, words))
        Line(words, colour, hollow=True, muted=True, name=named).paint(painter, line)

    def _bar(self, painter: QPainter, line: QRect, shares: dict[str, float], whose: str) -> None:
        Line(whose, muted=True).paint(painter, line)
        advance = painter.fontMetrics().horizontalAdvance
        left: float = line.x() + advance("model  ")
        session = self.rows.session
        assert session.dataset is not None
        # In one order on every row, so that label and model, and bag and bag, can be compared.
        sought = sorted(name for name in session.dataset.classes if name != session.background)
        if len(sought) == 1:
            Line(percent(shares.get(sought[0], 0))).paint(
                painter, line.adjusted(int(left) - line.x(), 0, 0, 0)
            )
            left += advance(">99% ")
        width, top, height = line.right() - left, line.center().y() - 2.5, 7
        if len(sought) > 1:
            top, height = line.bottom() - 1, 3
            self._figures(painter, line.adjusted(int(left) - line.x(), 0, 0, -3), shares, sought)
        for name in sorted(shares, key=lambda name: (name == session.background, name)):
            part = QRectF(left, top, width * shares[name], height)
            painter.fillRect(part, QColor(session.colour(name)))
            left = part.right()

    def _figures(
        self, painter: QPainter, line: QRect, shares: dict[str, float], sought: list[str]
    ) -> None:
        """Each class's share in the order of the bar or, if they do not fit, the largest's."""
        step, advance = line.width() // len(sought), painter.fontMetrics().horizontalAdvance
        texts = [percent(shares.get(name, 0)) for name in sought]
        if step < advance(">99%"):
            texts = [f"{100 * shares.get(name, 0):.0f}" for name in sought]
            texts[-1] += "%"
        if step < advance("100"):
            Line(shares_text(shares, 2)).paint(painter, line)
            return
        for place, text in enumerate(texts):
            Line(text).paint(painter, line.adjusted(place * step, 0, 12, 0))

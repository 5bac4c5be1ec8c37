"""The wall for bags that have no picture: a row each."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from PySide6.QtGui import QColor

from bagstudio.gui.review.words import BagWords
from bagstudio.gui.views.table.ranges import Index
from bagstudio.gui.widgets.text import tooltip

HEADINGS = ("Bag", "Pile", "Prediction", "Your answer")
_ROOT = QModelIndex()


class VerdictRows(QAbstractTableModel):
    """The verdicts as a table, with a row for each bag.

    ``words`` describes a row when it is painted.
    """

    def __init__(self, words: Callable[[int], BagWords], parent: QObject) -> None:
        super().__init__(parent)
        self._words, self._count = words, 0

    def reset(self, count: int) -> None:
        self.beginResetModel()
        self._count = count
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return HEADINGS[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == len(HEADINGS) - 1:
            return QColor(self._words(index.row()).answer_colour)
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        words = self._words(index.row())
        text = (words.name, words.pile, words.prediction, words.answer)[index.column()]
        return text if role == Qt.ItemDataRole.DisplayRole else tooltip(text)

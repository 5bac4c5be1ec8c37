"""Qt's selections as arrays of rows, by whole ranges so that a million rows cost little."""

import numpy as np
from PySide6.QtCore import (
    QAbstractItemModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
)

from bagstudio.core.arrays import Array

Index = QModelIndex | QPersistentModelIndex


def selected_rows(chosen: QItemSelectionModel) -> Array:
    """The rows that are selected, ascending."""
    flags = np.zeros(chosen.model().rowCount(), bool)
    selection = chosen.selection()
    for number in range(selection.size()):
        run = selection.at(number)
        flags[run.top() : run.bottom() + 1] = True
    return np.flatnonzero(flags)


def selection_of(model: QAbstractItemModel, rows: Array, last_column: int = 0) -> QItemSelection:
    """A selection of these ascending rows."""
    selection = QItemSelection()
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    for first, last in zip(
        rows[starts].tolist(), rows[np.roll(starts, -1) - 1].tolist(), strict=True
    ):
        selection.select(model.index(first, 0), model.index(last, last_column))
    return selection

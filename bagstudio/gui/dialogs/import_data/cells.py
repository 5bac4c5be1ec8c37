"""The first rows of the input, with each column's role under its name."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QMenu, QTableView

from bagstudio.formats.preview import ImportPreview
from bagstudio.gui.option_names import ROLES
from bagstudio.gui.views.table.ranges import Index
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.text import tooltip

_FEATURES = ("feature", "category", "text")
_SIZED_COLUMNS = 40

Role = Qt.ItemDataRole


class CellsModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.preview = ImportPreview()
        self.names: list[str] = []
        self._faults: dict[tuple[int | None, str | None], str] = {}

    def show(self, preview: ImportPreview, file: str) -> None:
        self.beginResetModel()
        self.preview, self.names = preview, list(preview.cells)
        self._faults = {(p.row, p.column): p.text for p in preview.problems if p.file == file}
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return 0 if parent.isValid() else len(self.preview.lines)

    def columnCount(self, parent: Index = QModelIndex()) -> int:
        return 0 if parent.isValid() else len(self.names)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        name = self.names[index.column()]
        fault = self._faults.get((self.preview.lines[index.row()], name))
        if role == Role.DisplayRole:
            return "⚠ " * bool(fault) + self.preview.cells[name][index.row()]
        plays, colours = self.preview.roles.get(name, "feature"), theme.current()
        if role == Role.ToolTipRole:
            return tooltip(fault or "")
        if role == Role.ForegroundRole and (fault or plays == "ignore"):
            return QColor(colours.danger if fault else colours.muted)
        if role == Role.BackgroundRole and (fault or plays not in (*_FEATURES, "ignore")):
            tint = QColor(colours.danger if fault else colours.good)
            tint.setAlpha(50 if fault else 22)
            return tint
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return self.preview.lines[section] if role == Role.DisplayRole else None
        name = self.names[section]
        title, meaning = ROLES.get(self.preview.roles.get(name, ""), ("", ""))
        if role == Role.DisplayRole:
            return f"{name}\n{title} ▾" if title else name
        return tooltip(f"{name}\n{meaning}".strip()) if role == Role.ToolTipRole else None


class RoleHeader(QHeaderView):
    """Draws the name and the role on a line each, since Qt would shorten them as one text."""

    def paintSection(self, painter: QPainter, rect: QRect, column: int) -> None:
        colours, metrics = theme.current(), self.fontMetrics()
        text = self.model().headerData(column, Qt.Orientation.Horizontal)
        painter.fillRect(rect, QColor(colours.border))
        painter.fillRect(rect.adjusted(0, 0, -1, -1), QColor(colours.raised))
        lines = text.split("\n")
        top = rect.center().y() - len(lines) * metrics.height() // 2
        for line, colour in zip(lines, (colours.text, colours.accent), strict=False):
            painter.setPen(QColor(colour))
            shown = metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, rect.width() - 6)
            painter.drawText(rect.left() + 4, top + metrics.ascent(), shown)
            top += metrics.height()


class CellsView(QTableView):
    """A click on a column's heading offers the roles."""

    role_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cells = CellsModel(self)
        self.setModel(self.cells)
        self.setAccessibleName("The first rows")
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectColumns)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = RoleHeader(Qt.Orientation.Horizontal, self)
        header.setSectionsClickable(True)
        self.setHorizontalHeader(header)
        header.setResizeContentsPrecision(20)
        header.setMaximumSectionSize(260)
        header.sectionClicked.connect(self._offer_roles)
        self.menu = QMenu(self, toolTipsVisible=True)
        for role, (title, meaning) in ROLES.items():
            action = self.menu.addAction(title)
            action.setData(role)
            action.setToolTip(meaning)
        self.menu.triggered.connect(self._choose)

    def show_preview(self, preview: ImportPreview, file: str) -> None:
        """Show other cells, and keep the selected columns and the scroll position."""
        selected, scrolled = self.selected(), self.horizontalScrollBar().value()
        self.cells.show(preview, file)
        for column in range(min(len(self.cells.names), _SIZED_COLUMNS)):
            self.resizeColumnToContents(column)
        if len(selected) == 1 and selected[0] in self.cells.names:
            self.selectColumn(self.cells.names.index(selected[0]))
        self.horizontalScrollBar().setValue(scrolled)

    def selected(self) -> list[str]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        columns = {at for span in spans for at in range(span.left(), span.right() + 1)}
        return [self.cells.names[column] for column in sorted(columns)]

    def go_to(self, line: int | None, column: str | None) -> None:
        lines, names = self.cells.preview.lines, self.cells.names
        if column in names:
            index = self.cells.index(lines.index(line) if line in lines else 0, names.index(column))
            self.selectColumn(index.column())
            self.scrollTo(index, QAbstractItemView.ScrollHint.PositionAtCenter)

    def _offer_roles(self, column: int) -> None:
        extending = QApplication.keyboardModifiers() != Qt.KeyboardModifier.NoModifier
        if self.cells.preview.roles and not extending:
            header = self.horizontalHeader()
            corner = header.rect().bottomLeft()
            corner.setX(header.sectionViewportPosition(column))
            self.menu.popup(header.mapToGlobal(corner))

    def _choose(self, action: Any) -> None:
        self.role_chosen.emit(action.data())

"""Changing the role of a project's column: from a menu at its heading, or in a list of all."""

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMenu, QTreeWidgetItem, QWidget

from bagstudio.gui.option_names import ROLES
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button, plain_list
from bagstudio.gui.widgets.layouts import vbox
from bagstudio.gui.widgets.text import enable, label
from bagstudio.project import edits
from bagstudio.project.edits.columns import CHANGEABLE, roles_of


class RoleMenu(QMenu):
    """The roles that one column can take, with its present one ticked."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, toolTipsVisible=True)
        self._session, self._column = session, ""
        group = QActionGroup(self)
        for role in CHANGEABLE:
            action = group.addAction(self.addAction(ROLES[role][0]))
            action.setToolTip(ROLES[role][1])
            action.setCheckable(True)
            action.setData(role)
        self.triggered.connect(self._choose)

    def offer(self, column: str, at: QPoint) -> None:
        """Open the menu at a point of the screen, if the column's role can change."""
        dataset = self._session.dataset
        present = None if dataset is None else roles_of(dataset).get(column)
        if present is not None:
            self._column = column
            self.actions()[CHANGEABLE.index(present)].setChecked(True)
            self.popup(at)

    def _choose(self, action: QAction) -> None:
        dataset = self._session.dataset
        if dataset is not None and roles_of(dataset).get(self._column) != action.data():
            self._session.apply(edits.SetRole(self._column, action.data()))


class ColumnRolesDialog(QDialog):
    """Each change is made at once, as a step of undo."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle("Column roles")
        self.columns = plain_list("Columns", ["Column", "Role"])
        self.columns.setUniformRowHeights(True)
        self.columns.setColumnWidth(0, 260)
        self.menu = RoleMenu(session, self)
        self.change = button("Change the role…")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.addButton(self.change, QDialogButtonBox.ButtonRole.ActionRole)
        hint = "Methods learn from features, categories and text. Undo takes a change back."
        vbox(
            label(hint, "muted", wrap=True), (self.columns, 1), buttons, on=self, margins=(12,) * 4
        )
        buttons.rejected.connect(self.reject)
        self.change.clicked.connect(self._offer)
        self.columns.itemActivated.connect(self._offer)
        session.labels_changed.connect(self._fill)
        self.resize(460, 440)
        self._fill()

    def _fill(self) -> None:
        dataset, current = self._session.dataset, self.columns.currentItem()
        chosen = current.text(0) if current else None
        self.columns.clear()
        for name, role in ({} if dataset is None else roles_of(dataset)).items():
            item = QTreeWidgetItem(self.columns, [name, ROLES[role][0]])
            if name == chosen or self.columns.currentItem() is None:
                self.columns.setCurrentItem(item)
        enable(self.change, "" if self.columns.currentItem() else "There are no columns.")

    def _offer(self) -> None:
        if item := self.columns.currentItem():
            corner = QPoint(self.columns.columnWidth(0), self.columns.visualItemRect(item).bottom())
            self.menu.offer(item.text(0), self.columns.viewport().mapToGlobal(corner))

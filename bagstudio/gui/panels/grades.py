"""The scale of grades: their order, keys and counts, and the edits to them."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTreeWidgetItem, QWidget

from bagstudio.gui.dialogs.messages import ask_text
from bagstudio.gui.panels.classes import KEYS, VISIBLE_ROWS
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button, heading_row, named, plain_list, styled
from bagstudio.gui.widgets.layouts import vbox
from bagstudio.gui.widgets.text import enable, tooltip
from bagstudio.project import edits


def grade_keys(grades: Sequence[str]) -> list[str]:
    """Each grade's key: the digit in its name, so that 2 never gives grade 1; else its place.

    >>> grade_keys(["0", "1+", "2+"]), grade_keys(["low", "high"])
    (['0', '1', '2'], ['1', '2'])
    """
    own = ["".join(re.findall("[0-9]", name)) for name in grades]
    if all(len(key) == 1 for key in own) and len(set(own)) == len(own):
        return own
    first = 0 if grades[:1] and grades[0] == "0" else 1
    return [str(key) * (key <= KEYS) for key in range(first, first + len(grades))]


class GradesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.up, self.down = button("↑", "flat"), button("↓", "flat")
        self.up.setAccessibleName("Make it a lower grade")
        self.down.setAccessibleName("Make it a higher grade")
        self.add = button("", "flat", "add", "Add grades")
        self.more = button("", "flat", "more", "Rename or delete the grade")
        self.entry = named(QLineEdit(placeholderText="Such as 0, 1, 2, 3; then Enter"), "Grades")
        self.tree = styled(plain_list("Grades", [""] * 3), "flat")
        self.tree.setHeaderHidden(True)
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.menu = QMenu(self)
        self.menu.addAction("Rename…", self._rename)
        self.menu.addAction("Delete", self._delete)
        top = heading_row("Grades, lowest first", self.up, self.down, self.add, self.more)
        vbox(top, self.tree, self.entry, on=self)

        self.up.clicked.connect(partial(self._move, -1))
        self.down.clicked.connect(partial(self._move, 1))
        self.add.clicked.connect(self.begin_adding)
        self.more.clicked.connect(self._open_menu)
        self.entry.returnPressed.connect(self._add)
        self.tree.currentItemChanged.connect(self._offer)
        self.tree.itemDoubleClicked.connect(self._rename)
        session.classes_changed.connect(self._fill)
        session.labels_changed.connect(self._count)
        self._fill()

    def begin_adding(self) -> None:
        self.entry.show()
        self.entry.setFocus()

    @property
    def _chosen(self) -> str:
        item = self.tree.currentItem()
        return item.text(1) if item else ""

    def _fill(self) -> None:
        grades, chosen = self.session.grades, self._chosen
        self.tree.clear()
        for name, key in zip(grades, grade_keys(grades), strict=True):
            item = QTreeWidgetItem(self.tree, [key and f"key {key} ", name, ""])
            item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setToolTip(1, tooltip(name))
            item.setToolTip(2, "Bags with this grade")
            if name == chosen:
                self.tree.setCurrentItem(item)
        rows = min(len(grades), VISIBLE_ROWS + 0.5)
        self.tree.setFixedHeight(int(rows * max(self.tree.sizeHintForRow(0), 0)) + 2)
        self.tree.setVisible(bool(grades))
        self.entry.setVisible(len(grades) < 2)
        self._count()
        self._offer()

    def _count(self) -> None:
        if (dataset := self.session.dataset) is not None:
            for row in range(len(self.session.grades)):
                if item := self.tree.topLevelItem(row):
                    item.setText(2, f"{np.count_nonzero(dataset.labels.numbers == row):,}")

    def _offer(self) -> None:
        grades, chosen = self.session.grades, self._chosen
        none = "" if chosen else "Click a grade first."
        for made, end in ((self.up, grades[:1]), (self.down, grades[-1:])):
            enable(made, none or "It is at the end." * (chosen in end), made.accessibleName())
        enable(self.more, none, self.more.accessibleName())

    def _add(self) -> None:
        names = [name for name in re.split("[,;<]", self.entry.text()) if name.strip()]
        if names and not self.session.apply(edits.SetGrades([*self.session.grades, *names])):
            return
        self.entry.clear()
        if len(self.session.grades) > 1:
            # The number keys are next, and they would land in this field.
            self.tree.setFocus()
            self.entry.hide()

    def _move(self, step: int) -> None:
        grades = list(self.session.grades)
        place = grades.index(self._chosen)
        grades.insert(place + step, grades.pop(place))
        self.session.apply(edits.SetGrades(grades))

    def _open_menu(self) -> None:
        self.menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _rename(self) -> None:
        name = self._chosen

        def rename(new_name: str) -> None:
            self.session.apply(edits.RenameGrade(name, new_name))

        ask_text(self, "Rename the grade", f"A new name for {name}:", rename, name)

    def _delete(self) -> None:
        self.session.apply(edits.SetGrades([g for g in self.session.grades if g != self._chosen]))

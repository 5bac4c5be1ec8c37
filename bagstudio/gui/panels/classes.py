"""The classes: their keys, colours and counts, and the edits to them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QColorDialog, QHeaderView, QLineEdit, QMenu, QTreeWidgetItem, QWidget

from bagstudio.core.words import counted
from bagstudio.gui.dialogs.messages import ask_text, present
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import button, heading_row, named, plain_list, styled, swatch
from bagstudio.gui.widgets.layouts import vbox
from bagstudio.gui.widgets.text import enable, label, tooltip
from bagstudio.project import edits

VISIBLE_ROWS = 6
KEYS = 9


class ClassesPanel(QWidget):
    """Lists the classes, and edits them.

    ``left`` says that the user has named the classes, and turns to labelling.
    """

    left = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.add = button("", "flat", "add", "Add a class")
        self.more = button("", "flat", "more", "Rename, recolour, merge or delete the class")
        self.hint = label(
            "Name what you want to tell apart, such as good and defect.", "muted", wrap=True
        )
        self.entry = named(QLineEdit(placeholderText="Type a class and press Enter"), "New class")
        self.tree = styled(plain_list("Classes", [""] * 4), "flat")
        self.tree.setHeaderHidden(True)
        self.tree.setUniformRowHeights(True)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(8)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.menu = QMenu(self, toolTipsVisible=True)
        entries: list[tuple[str, Callable[[str], object]]] = [
            ("Rename…", self._rename),
            ("Change the colour…", self._recolour),
            ("Is the background", self._toggle_background),
            ("Give it key 1", self._put_first),
            ("Merge into…", self._merge),
            ("Delete", self._delete),
        ]
        for text, act in entries:
            self.menu.addAction(text).triggered.connect(partial(self._on_active, act))
        self.background_action = self.menu.actions()[2]
        self.background_action.setCheckable(True)
        self.background_action.setToolTip("The class that the others are found in, such as good.")
        top = heading_row("Classes", self.add, self.more)
        vbox(top, self.hint, self.tree, self.entry, on=self)

        self._may_be_done = False
        self.entry.installEventFilter(self)
        self.add.clicked.connect(self.begin_adding)
        self.more.clicked.connect(self._open_menu)
        self.entry.returnPressed.connect(self._add)
        self.tree.customContextMenuRequested.connect(self._open_menu_at)
        self.tree.itemSelectionChanged.connect(self._activate)
        self.tree.itemDoubleClicked.connect(self.menu.actions()[0].trigger)
        session.classes_changed.connect(self._fill)
        session.labels_changed.connect(self._count)
        session.active_class_changed.connect(self._mark_active)
        theme.watcher().changed.connect(self._fill)
        self._fill()

    def begin_adding(self) -> None:
        self.entry.show()
        self.entry.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A background can be the only class, so the key after its name may be meant to label."""
        if event.type() == QEvent.Type.FocusOut:
            self._may_be_done = False
        elif event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            labels = event.text() == "1" or event.matches(QKeySequence.StandardKey.SelectAll)
            if labels and self._may_be_done and not self.entry.text():
                self.left.emit()
                event.ignore()
                return True
        return False

    def _add(self) -> None:
        name = self.entry.text().strip()
        if name and not self.session.apply(edits.AddClass(name)):
            return
        self.entry.clear()
        # After a class "0", a typed 1 is the next name.
        self._may_be_done = name == self.session.background and not name.isdigit()
        if len(self.session.classes) >= 2:
            # The number keys are next, and they would land in this field.
            self.tree.setFocus()
            self.entry.hide()

    def _fill(self) -> None:
        session, muted = self.session, QColor(theme.current().muted)
        self.tree.blockSignals(True)
        self.tree.clear()
        for number, name in enumerate(session.classes, 1):
            role = "background" if name == session.background else ""
            item = QTreeWidgetItem(self.tree, [str(number) * (number <= KEYS), name, role, ""])
            item.setIcon(1, swatch(session.colour(name)))
            item.setTextAlignment(3, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setToolTip(1, tooltip(name))
            item.setToolTip(2, self.background_action.toolTip() if role else "")
            for place in (0, 2, 3):
                item.setForeground(place, muted)
        self.tree.blockSignals(False)
        rows = min(len(session.classes), VISIBLE_ROWS + 0.5)
        self.tree.setFixedHeight(int(rows * max(self.tree.sizeHintForRow(0), 0)) + 2)
        self.tree.setVisible(bool(session.classes))
        self.hint.setVisible(not session.classes)
        self.entry.setVisible(len(session.classes) < 2)
        enable(
            self.more, "" if session.classes else "Add a class first.", self.more.accessibleName()
        )
        self._count()
        self._mark_active()

    def _count(self) -> None:
        dataset = self.session.dataset
        if dataset is None:
            return
        labels = dataset.labels
        bags = (labels.values > 0).sum(axis=0).tolist()
        painted = np.bincount(labels.instances + 1, minlength=len(bags) + 1)[1:].tolist()
        tallies = dict(zip(dataset.classes, zip(bags, painted, strict=True), strict=True))
        for row, name in enumerate(self.session.classes):
            if item := self.tree.topLevelItem(row):
                on_bags, on_instances = tallies[name]
                item.setText(3, f"{on_bags if any(bags) else on_instances:,}")
                item.setToolTip(
                    3, f"{counted(on_bags, 'bag')}, {counted(on_instances, 'instance')}"
                )

    def _mark_active(self) -> None:
        session = self.session
        if session.active_class in session.classes and (
            item := self.tree.topLevelItem(session.classes.index(session.active_class))
        ):
            self.tree.setCurrentItem(item)
        self.background_action.setChecked(session.active_class == session.background)

    def _activate(self) -> None:
        for item in self.tree.selectedItems():
            self.session.set_active_class(item.text(1))

    def _open_menu(self) -> None:
        self.menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _open_menu_at(self, place: QPoint) -> None:
        self.menu.popup(self.tree.viewport().mapToGlobal(place))

    def _on_active(self, act: Callable[[str], object]) -> None:
        if self.session.active_class is not None:
            act(self.session.active_class)

    def _rename(self, name: str) -> None:
        before = self.session.classes

        def rename(new_name: str) -> None:
            if self.session.apply(edits.RenameClass(name, new_name)):
                renamed = set(self.session.classes) - set(before)
                self.session.set_active_class(
                    renamed.pop() if renamed else self.session.active_class
                )

        ask_text(self, "Rename the class", f"A new name for {name}:", rename, name)

    def _recolour(self, name: str) -> None:
        dialog = QColorDialog(QColor(self.session.colour(name)), self)
        dialog.colorSelected.connect(
            lambda colour: self.session.apply(edits.RecolourClass(name, colour.name()))
        )
        present(dialog)

    def _toggle_background(self, name: str) -> None:
        self.session.apply(edits.SetBackground(None if name == self.session.background else name))

    def _put_first(self, name: str) -> None:
        self.session.apply(edits.PutClassesFirst([name]))

    def _merge(self, name: str) -> None:
        def merge(into: str) -> None:
            self.session.apply(edits.MergeClasses((name,), into))

        if others := [other for other in self.session.classes if other != name]:
            ask_text(self, "Merge classes", f"Merge {name} into:", merge, choices=others)
        else:
            self.session.notice.emit("There is no other class to merge it into.")

    def _delete(self, name: str) -> None:
        if self.session.apply(edits.DeleteClass(name)):
            self.session.notice.emit(f"Deleted {name} and its labels. Undo brings them back.")

"""The editors of a class and of a set of classes."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QGridLayout, QListWidget, QListWidgetItem, QPushButton, QSizePolicy

from bagstudio.gui.panels.classes import VISIBLE_ROWS
from bagstudio.gui.panels.label_editor.base import LabelEditor
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button, combo, named, styled, swatch
from bagstudio.gui.widgets.layouts import clear, vbox

MOST_BUTTONS = 6


class ClassEditor(LabelEditor):
    title, tip = "Class", "One class for the whole bag."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.buttons: dict[str, QPushButton] = {}
        self._grid = QGridLayout()
        self.choice = combo("The bag's class")
        self.choice.activated.connect(self._choose)
        vbox(self._grid, self.choice, on=self)

    def fill(self) -> None:
        clear(self._grid)
        self.buttons = {}
        self.choice.clear()
        self.choice.addItem("unlabelled")
        for number, name in enumerate(self.session.classes):
            icon = swatch(self.session.colour(name))
            self.choice.addItem(icon, name, name)
            if len(self.session.classes) <= MOST_BUTTONS:
                made = self.buttons[name] = button(name, tip=f"{name} (key {number + 1})")
                made.setIcon(icon)
                made.setCheckable(True)
                made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                made.clicked.connect(partial(self._press, name))
                self._grid.addWidget(made, *divmod(number, 2))
        self.choice.setVisible(not self.buttons)

    def show_label(self) -> None:
        data, classes = self.session.dataset, self.session.classes
        given = None if data is None else data.labels.bag_label(self.session.current_bag)
        for name, made in self.buttons.items():
            made.setChecked(name == given)
        self.choice.setCurrentIndex(classes.index(given) + 1 if given in classes else 0)

    def hint(self, keys: str) -> str:
        if self._labels_instances():
            return f"{keys} pick the class to paint with, or label the selected instances."
        return f"{keys} label and move on; 0 clears."

    def _press(self, name: str) -> None:
        self.edited.emit(name if self.buttons[name].isChecked() else None)

    def _choose(self) -> None:
        self.edited.emit(self.choice.currentData())


class SetEditor(LabelEditor):
    title, tip = "Set", "Every class that is present in the bag."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.ticks = styled(named(QListWidget(), "Classes in the bag"), "flat")
        self.ticks.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.ticks.itemChanged.connect(self._tick)
        vbox(self.ticks, on=self)

    def fill(self) -> None:
        with QSignalBlocker(self.ticks):
            self.ticks.clear()
            for name in self.session.classes:
                icon = swatch(self.session.colour(name))
                QListWidgetItem(icon, name, self.ticks).setCheckState(Qt.CheckState.Unchecked)
        rows = min(self.ticks.count(), VISIBLE_ROWS + 0.5)
        self.ticks.setFixedHeight(int(rows * max(self.ticks.sizeHintForRow(0), 0)) + 2)

    def show_label(self) -> None:
        held = self._weights()
        with QSignalBlocker(self.ticks):
            for item in map(self.ticks.item, range(self.ticks.count())):
                item.setCheckState(Qt.CheckState(2 * (item.text() in held)))

    def hint(self, keys: str) -> str:
        return f"{keys} tick and untick. Page Down moves on."

    def take_key(self, name: str) -> bool:
        """Add the class to the set, or take it out."""
        held, background = set(self._weights()), self.session.background
        held = {name} - held if name == background else (held - {background}) ^ {name}
        self.edited.emit(frozenset(held) or None)
        return True

    def _tick(self, item: QListWidgetItem) -> None:
        self.take_key(item.text())

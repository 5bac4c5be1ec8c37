"""The label of the selected bags: a class, shares of classes, or a set of them."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from bagstudio.core.labels import Kind
from bagstudio.core.taxonomy import SCENARIOS
from bagstudio.formats.spelling import counted
from bagstudio.gui.panels.classes import KEYS, VISIBLE_ROWS
from bagstudio.gui.panels.label_editor.shares import SharesEditor
from bagstudio.gui.state.selection import NOTHING
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button, clear, column, combo, heading_row, swatch
from bagstudio.gui.widgets.text import ElidedLabel, label

MOST_BUTTONS = 6
MOST_SLIDERS = 60
_KINDS = {
    Kind.CLASS: ("Class", "One class for the whole bag."),
    Kind.PROPORTIONS: ("Shares", "What part of the bag is of each class."),
    Kind.SET: ("Set", "Every class that is present in the bag."),
}


class ThisBag(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.kind = Kind.CLASS
        self._bags = NOTHING
        self.kinds = QButtonGroup(self)
        for kind, (text, tip) in _KINDS.items():
            choice = button(text, "flat", tip=tip)
            choice.setCheckable(True)
            self.kinds.addButton(choice, kind)
        self.name = ElidedLabel(role="muted")
        self.hint = label(role="muted", wrap=True)
        self.buttons: dict[str, QPushButton] = {}
        self._button_area = QWidget()
        self._grid = QGridLayout(self._button_area)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self.choice = combo("The bag's class")
        self.shares = SharesEditor()
        self.ticks = QListWidget()
        self.ticks.setAccessibleName("Classes in the bag")
        self.ticks.setProperty("role", "flat")
        self.ticks.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        top = heading_row("This bag", *self.kinds.buttons())
        editors = self._button_area, self.choice, self.shares, self.ticks
        column(self, top, self.name, *editors, self.hint)

        self.kinds.idClicked.connect(self._choose_kind)
        self.choice.activated.connect(self._choose_class)
        self.shares.edited.connect(self._give)
        self.ticks.itemChanged.connect(self._tick)
        session.closing.connect(self.shares.finish)
        session.project_changed.connect(self._take_usual_kind)
        session.dataset_changed.connect(self._forget_bags)
        session.classes_changed.connect(self._fill)
        session.labels_changed.connect(self._show)
        session.settings_changed.connect(self._show)
        session.selection_changed.connect(self._show_other)
        session.current_bag_changed.connect(self._show_other)
        self._take_usual_kind()
        self._fill()

    def take_key(self, name: str) -> bool:
        """Act on a class's number key, unless it should give the whole bag that class."""
        if self.kind is Kind.SET:
            self._toggle(name)
        elif self.shares.isVisible():
            self.shares.fields[name].setFocus()
            self.shares.fields[name].selectAll()
        elif self._labels_instances():
            self.session.notice.emit(f"Paint or select instances to label them {name}.")
        else:
            return False
        return True

    def _labels_instances(self) -> bool:
        """Whether the user has chosen to label instances, and so far no bag."""
        data, scenario = self.session.dataset, self.session.resolved_settings().scenario
        if data is None or scenario is None or data.bags.n_instances == len(data):
            return False
        return SCENARIOS[scenario].trains_on == "instances" and not data.labels.kinds.any()

    def _toggle(self, name: str) -> None:
        """Add a class to the set, or take it out."""
        held = self._held()
        background = self.session.background
        held = {name} - held if name == background else (held - {background}) ^ {name}
        self._give(frozenset(held) or None)

    def _held(self) -> set[str]:
        """The classes in the label of the bag on screen."""
        data = self.session.dataset
        if data is None:
            return set()
        return set(data.labels.classes[data.labels.values[self.session.current_bag] > 0].tolist())

    def _forget_bags(self) -> None:
        self._bags = NOTHING

    def _take_usual_kind(self) -> None:
        data = self.session.dataset
        tally = np.bincount(data.labels.kinds, minlength=4)[1:] if data else np.zeros(1)
        self.kind = Kind(int(tally.argmax()) + 1)

    def _fill(self) -> None:
        classes = self.session.classes
        clear(self._grid)
        self.buttons = {}
        self.choice.clear()
        self.choice.addItem("unlabelled")
        self.ticks.blockSignals(True)
        self.ticks.clear()
        for number, name in enumerate(classes):
            icon = swatch(self.session.colour(name))
            self.choice.addItem(icon, name, name)
            QListWidgetItem(icon, name, self.ticks).setCheckState(Qt.CheckState.Unchecked)
            if len(classes) <= MOST_BUTTONS:
                made = self.buttons[name] = button(name, tip=f"{name} (key {number + 1})")
                made.setIcon(icon)
                made.setCheckable(True)
                made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                made.clicked.connect(partial(self._press, name))
                self._grid.addWidget(made, *divmod(number, 2))
        self.ticks.blockSignals(False)
        rows = min(len(classes), VISIBLE_ROWS + 0.5)
        self.ticks.setFixedHeight(int(rows * max(self.ticks.sizeHintForRow(0), 0)) + 2)
        self._show_other()

    def _show_other(self) -> None:
        self.shares.finish()
        self._bags = self.session.selected_bags
        self._show()

    def _choose_kind(self, kind: int) -> None:
        self.kind = Kind(kind)
        self._show(follow=False)

    def _show(self, follow: bool = True) -> None:
        session, data = self.session, self.session.dataset
        if data is None:
            return
        bag, classes, selected = session.current_bag, session.classes, len(session.selected_bags)
        if follow and data.labels.kinds[bag] != Kind.MISSING:
            self.kind = Kind(data.labels.kinds[bag])
        self.kinds.button(self.kind).setChecked(True)
        self.name.setText(
            f"{data.bag_names[bag]} · {counted(int(data.bags.sizes[bag]), 'instance')}"
            if selected < 2
            else f"{counted(selected, 'bag')} selected; a label goes to all of them"
        )
        held, by_class = self._held(), self.kind is Kind.CLASS and bool(classes)
        given = data.labels.bag_label(bag)
        for name, made in self.buttons.items():
            made.setChecked(name == given)
        self.choice.setCurrentIndex(classes.index(given) + 1 if given in classes else 0)
        self._button_area.setVisible(by_class and bool(self.buttons))
        self.choice.setVisible(by_class and not self.buttons)
        by_shares = self.kind is Kind.PROPORTIONS and 2 <= len(classes) <= MOST_SLIDERS
        self.shares.setVisible(by_shares)
        if by_shares:
            self.shares.set_classes(classes)
            shares = given if isinstance(given, dict) else dict.fromkeys(held, 1 / (len(held) or 1))
            self.shares.set_shares(shares, int(data.bags.sizes[bag]))
        self.ticks.setVisible(self.kind is Kind.SET and bool(classes))
        self.ticks.blockSignals(True)
        for row in range(self.ticks.count()):
            item = self.ticks.item(row)
            item.setCheckState(Qt.CheckState(2 * (item.text() in held)))
        self.ticks.blockSignals(False)
        self.hint.setText(self._hint())
        self.hint.setVisible(bool(self.hint.text()))

    def _hint(self) -> str:
        classes = len(self.session.classes)
        keys = "Keys 1 and 2" if classes == 2 else f"Keys 1 to {min(classes, KEYS)}"
        if classes < 2:
            return "Add two classes above, then label the bag here."
        if self.kind is Kind.PROPORTIONS:
            return "For so many classes, import the labels as a file." * (classes > MOST_SLIDERS)
        if self.kind is Kind.SET:
            return f"{keys} tick and untick. Page Down moves on."
        if self._labels_instances():
            return f"{keys} pick the class to paint with, or label the selected instances."
        return f"{keys} label and move on; 0 clears."

    def _give(self, given: object) -> None:
        if not self.session.label_bags(given, self._bags):
            self._show()

    def _press(self, name: str, _checked: bool = False) -> None:
        self._give(name if self.buttons[name].isChecked() else None)

    def _choose_class(self) -> None:
        self._give(self.choice.currentData())

    def _tick(self, item: QListWidgetItem) -> None:
        self._toggle(item.text())

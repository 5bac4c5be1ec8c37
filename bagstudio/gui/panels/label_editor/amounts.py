"""The editors of a number, of a count and of a grade."""

import re
from functools import partial
from string import digits

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QPushButton, QSizePolicy

from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.quantities import Count, Grade, Number, RowCount
from bagstudio.core.words import counted
from bagstudio.formats.table.numbers import number
from bagstudio.gui import wording
from bagstudio.gui.panels.grades import grade_keys
from bagstudio.gui.panels.label_editor.base import LabelEditor
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button, named
from bagstudio.gui.widgets.layouts import clear, hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, label, show_text
from bagstudio.project.edits.kinds import counts_rows, row_classes

_OF_A_NUMBER = frozenset(f"{digits}.,+-eE ")


def parse_value(text: str, whole: bool) -> float:
    """A typed number, with either decimal mark. Where both give one, ask rather than guess.

    >>> parse_value("6,5", False), parse_value("1.200", False), parse_value("1,200", True)
    (6.5, 1.2, 1200.0)
    """
    readings = [value for mark in ".," if (value := number(text, mark)) is not None]
    readings = [value for value in readings if value == value and "%" not in text]
    if whole:
        if not (counts := [value for value in readings if value >= 0 and value % 1 == 0]):
            raise InputError(f"'{text}' is not a count. Type a whole number, such as 12.")
        return max(counts)
    if not readings:
        raise InputError(f"'{text}' is not a number. Type one without a unit, such as 6.5.")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"Type {text.replace(',', '')} or {text.replace(',', '.')}.")
    return readings[0]


class _Field(QLineEdit):
    """The line in which an amount is typed.

    It keeps the focus from bag to bag, so it leaves the window all keys that it can spare.
    """

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            if event.key() == Qt.Key.Key_Escape and self.isModified():
                event.accept()
                return True
            if not self.isModified() and event.text() not in _OF_A_NUMBER:
                event.ignore()
                return False
        return super().event(event)


class NumberEditor(LabelEditor):
    title, tip = "Number", "A measurement of the whole bag."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.field = named(_Field(placeholderText="Type it, then Enter"), f"The bag's {self.title}")
        self.name = ElidedLabel()
        self.name.setMaximumWidth(130)
        self.error = label(role="error", wrap=True)
        self.error.hide()
        self._shown = -1, 0  # The bag that the field speaks of, and its size.
        self.field.returnPressed.connect(self._enter)
        vbox(hbox(self.name, (self.field, 1)), self.error, on=self)

    def usable(self) -> bool:
        return True

    def hint(self, keys: str) -> str:
        return "Enter labels and moves on. Empty clears."

    def show_label(self) -> None:
        data, bag = self.session.dataset, self.session.current_bag
        assert data is not None
        self.name.setText(wording.value_name(self.session))
        # Live reports in while the user types.
        if not (self.field.isModified() and bag == self._shown[0]):
            self._shown = bag, int(data.bags.sizes[bag])
            self.field.setText(data.labels.words(bag) if data.labels.measured[bag] else "")
            self.field.selectAll()
            self.error.hide()

    def take_digit(self, digit: str) -> None:
        self.field.setFocus()
        if not self.field.isModified():
            self.field.selectAll()
        self.field.insert(digit)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.field.setModified(False)
            self.show_label()
        else:
            super().keyPressEvent(event)

    def finish(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            try:
                self.edited.emit(self._typed())
            except BagstudioError as error:
                self.session.notice.emit(f"Not labelled: {error}")

    def _enter(self) -> None:
        if not self.field.isModified() and not self.field.text():
            self.session.advance()
            return
        try:
            given = self._typed()
        except BagstudioError as error:
            show_text(self.error, str(error))
            self.field.selectAll()
            return
        self.field.setModified(False)
        self.entered.emit(given)

    def _typed(self) -> Number | None:
        return self._label(text) if (text := self.field.text().strip()) else None

    def _label(self, text: str) -> Number:
        return Number(parse_value(text, whole=False))


class CountEditor(NumberEditor):
    title, tip = "Count", "How many things the bag shows, or how many of its rows are of one kind."

    def _label(self, text: str) -> Number:
        data, count, rows = self.session.dataset, parse_value(text, whole=True), self._shown[1]
        if data is None or not counts_rows(data):
            return Count(count)
        if count > rows:
            raise InputError(
                f"This bag has only {counted(rows, 'row')}. To count something other than rows, "
                "choose Numbers above."
            )
        return RowCount(count, rows, *row_classes(data))


class GradeEditor(LabelEditor):
    title, tip = "Grade", "A step on an ordered scale."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.buttons: dict[str, QPushButton] = {}
        self._grid = QGridLayout()
        vbox(self._grid, on=self)

    def usable(self) -> bool:
        return len(self.session.grades) > 1

    def fill(self) -> None:
        clear(self._grid)
        self.buttons, grades = {}, self.session.grades
        across = 5 if max(map(len, grades), default=0) < 5 else 3
        for place, (name, key) in enumerate(zip(grades, grade_keys(grades), strict=True)):
            made = self.buttons[name] = button(name, tip=name + f" (key {key})" * bool(key))
            made.setCheckable(True)
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            made.clicked.connect(partial(self._press, name))
            self._grid.addWidget(made, *divmod(place, across))

    def show_label(self) -> None:
        assert self.session.dataset is not None
        given = self.session.dataset.labels.words(self.session.current_bag)
        for name, made in self.buttons.items():
            made.setChecked(name == given)

    def hint(self, keys: str) -> str:
        if not self.usable():
            return "Name the grades above, then grade the bag here."
        first, *_, last = sorted(filter(None, grade_keys(self.session.grades)))
        return f"Keys {first} to {last} grade and move on; Del clears."

    def take_digit(self, digit: str) -> None:
        grades = self.session.grades
        if digit in (keys := grade_keys(grades)):
            self.entered.emit(Grade(grades[keys.index(digit)], grades))
        else:
            self.session.notice.emit(f"No grade has the key {digit}.")

    def _press(self, name: str) -> None:
        chosen = self.buttons[name].isChecked()
        self.edited.emit(Grade(name, self.session.grades) if chosen else None)

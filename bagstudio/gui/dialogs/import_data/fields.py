"""Controls that each stand for one data option. Left alone, they show the reader's guess."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QPushButton, QWidget

from bagstudio.formats.spelling import NONE, named
from bagstudio.gui.dialogs.messages import ask_path
from bagstudio.gui.option_names import IMPORT_TITLES, REMOVE, STRETCH_TITLES, VALUE_TITLES
from bagstudio.gui.widgets.layouts import hbox
from bagstudio.gui.widgets.text import ElidedLabel
from bagstudio.media.stretches.units import PLAIN, Unit


class Choice(QComboBox):
    """One of some values, or None for the guess."""

    chosen = Signal(str, object)

    def __init__(self, option: str, values: Mapping[Any, str] | None = None) -> None:
        super().__init__()
        self.option, self.title = option, IMPORT_TITLES[option]
        self._values = dict(values or VALUE_TITLES.get(option, {}))
        self.setAccessibleName(self.title)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(11)
        self.setMaxVisibleItems(16)
        self.activated.connect(self._emit)

    def show_value(self, given: Any, guess: Any, values: Mapping[Any, str] | None = None) -> None:
        titles = self._values | dict(values or {})
        if given is not None:
            titles.setdefault(given, str(given))
        self.clear()
        known = given is None and guess is not None
        self.addItem(f"{titles.get(guess, guess)} (auto)" if known else "Automatic", None)
        for value, title in titles.items():
            self.addItem(title, value)
        self.setCurrentIndex([None, *titles].index(given))
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 420))

    def _emit(self) -> None:
        self.chosen.emit(self.option, self.currentData())


class NumberField(QLineEdit):
    """A number with either decimal mark, or None."""

    chosen = Signal(str, object)

    def __init__(self, option: str, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder)
        self.option, self.title = option, (STRETCH_TITLES | IMPORT_TITLES)[option]
        self._placeholder = placeholder
        self._value: float | None = None
        self.setAccessibleName(self.title)
        self.editingFinished.connect(self._emit)

    def show_value(self, given: float | None, guess: str | None = None) -> None:
        self.setPlaceholderText(guess or self._placeholder)
        if given != self._value or not self.hasFocus():
            self.setText("" if given is None else f"{given:.10g}")
        self._value = given

    def _emit(self) -> None:
        try:
            value = self._parsed(self.text()) if self.text().strip() else None
        except ValueError:
            value = self._value
            self.setText("" if value is None else f"{value:.10g}")
        if value != self._value:
            self.chosen.emit(self.option, value)

    def _parsed(self, text: str) -> float:
        return float(text.replace(",", "."))


class LengthField(NumberField):
    """A length on a signal's axis. If that is time, it may have a unit, as in "7 days"."""

    unit = PLAIN

    def show_length(self, given: float | None, guess: float | None, unit: Unit) -> None:
        self.unit = unit
        self.show_value(given, f"{unit.size_words(guess)} (auto)" if guess else None)

    def _parsed(self, text: str) -> float:
        if math.isnan(length := self.unit.parse(text.strip())):
            raise ValueError(text)
        return length


class TextField(QLineEdit):
    """A line of text, or None. Left alone, it shows the guess, ready to be changed."""

    chosen = Signal(str, object)

    def __init__(self, option: str, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder)
        self.option, self.title = option, IMPORT_TITLES[option]
        self.setAccessibleName(self.title)
        self.editingFinished.connect(self._emit)

    def show_value(self, given: str | None, guess: str) -> None:
        if not self.isModified():
            self.setText(given or guess)
            self.setCursorPosition(0)

    def _emit(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.chosen.emit(self.option, self.text().strip() or None)


class FileField(QWidget):
    """A file or a folder, or None."""

    chosen = Signal(str, object)

    def __init__(self, option: str, *, folder: bool = False) -> None:
        super().__init__()
        self.option, self.title, self._folder = option, IMPORT_TITLES[option], folder
        self._guessed = False
        self.name = ElidedLabel()
        self.pick = QPushButton("Choose…", autoDefault=False)
        self.remove = QPushButton(REMOVE, autoDefault=False)
        self.pick.setAccessibleName(f"Choose the {self.title.lower()}")
        self.pick.clicked.connect(self._ask)
        self.remove.clicked.connect(self._clear)
        hbox((self.name, 1), self.pick, self.remove, on=self)

    def show_value(self, given: str | None, guess: str | None) -> None:
        used = named(given or guess)
        self._guessed = given is None
        self.name.setText(Path(used).name if used else "None")
        self.pick.setVisible(used is None)
        self.remove.setVisible(used is not None)

    def take(self, path: Path) -> None:
        self.chosen.emit(self.option, str(path))

    def _ask(self) -> None:
        ask_path(self.window(), self.title, self.take, folder=self._folder)

    def _clear(self) -> None:
        self.chosen.emit(self.option, NONE if self._guessed else None)

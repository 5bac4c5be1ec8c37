"""Proportions: sliders and fields that always add up to the whole."""

import re
from fractions import Fraction
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSlider

from bagstudio.core.errors import InputError
from bagstudio.gui.panels.label_editor.base import LabelEditor
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import combo
from bagstudio.gui.widgets.layouts import clear, hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, label, show_text
from bagstudio.media.lookup import medium_of

MOST_SLIDERS = 60
UNITS = PERCENT, FRACTION, COUNT = "percentages", "fractions", "counts"


def parse_amount(text: str, unit: str) -> float:
    """A share from 0 to 1, or a count. "30%" and "1/3" mean the same in any unit of shares."""
    typed = text.replace(" ", "") or "0"
    if unit == COUNT:
        if not re.fullmatch(r"\d{1,12}|\d{1,3}([,.]\d{3}){1,3}", typed):
            raise InputError(f"'{text}' is not a count. Type a whole number, such as 12.")
        return float(re.sub(r"[,.]", "", typed))
    if re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)%?|\d+/0*[1-9]\d*", typed) and len(typed) < 30:
        share = Fraction(typed.rstrip("%").replace(",", "."))
        if typed.endswith("%") or (unit == PERCENT and "/" not in typed):
            share /= 100
        if share <= 1:
            return float(share)
    example = "30" if unit == PERCENT else "0.3"
    raise InputError(f"'{text}' is not a share. Type at most the whole, such as {example} or 1/3.")


def rebalance(shares: dict[str, float], touched: list[str]) -> dict[str, float]:
    """Make the shares add up to 1, keeping those that the user set, the last above all.

    >>> rebalance({"a": 0.2, "b": 0.3, "c": 0.9}, ["a", "b"])
    {'a': 0.2, 'b': 0.3, 'c': 0.5}
    """
    free = [name for name in shares if name not in touched] or touched[:1]
    result, left = dict(shares), 1.0
    for name in reversed(touched):
        if name not in free:
            result[name] = min(shares[name], left)
            left -= result[name]
    total = sum(shares[name] for name in free)
    for name in free:
        result[name] = left * (shares[name] / total if total else 1 / len(free))
    return {name: round(share, 10) for name, share in result.items()}


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past it must not change a label."""
        event.ignore()


class SharesEditor(LabelEditor):
    title, tip = "Shares", "What part of the bag is of each class."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sliders: dict[str, QSlider] = {}
        self.fields: dict[str, QLineEdit] = {}
        self.unit = combo("What the typed numbers are")
        self.unit.addItems(UNITS)
        self.unit.currentIndexChanged.connect(self._display)
        self.error = label(role="error", wrap=True)
        self.error.hide()
        self._shares: dict[str, float] = {}
        self._counts: dict[str, float] = {}
        self._touched: list[str] = []
        self._grid = QGridLayout()
        self._grid.setColumnStretch(1, 1)
        units = hbox(label("Type them as", "muted"), (self.unit, 1))
        vbox(self._grid, units, self.error, on=self)

    def usable(self) -> bool:
        return 2 <= len(self.session.classes) <= MOST_SLIDERS

    def hint(self, keys: str) -> str:
        if self.usable():
            dataset = self.session.dataset
            medium = medium_of(dataset) if dataset else None
            whole = f"Shares of {medium.share_of}. " if medium and medium.has_axis else ""
            return f"{whole}{keys} go to a field. Type the amount, then Enter. Page Down moves on."
        return "For so many classes, import the labels as a file."

    def take_key(self, name: str) -> bool:
        if not self.isVisible():
            return super().take_key(name)
        self.fields[name].setFocus()
        self.fields[name].selectAll()
        return True

    def _set_classes(self, classes: tuple[str, ...]) -> None:
        if classes == tuple(self.sliders):
            return
        clear(self._grid)
        self.sliders, self.fields, self._touched = {}, {}, []
        for row, name in enumerate(classes):
            title = ElidedLabel(name)
            title.setMaximumWidth(90)
            slider = self.sliders[name] = _Slider(Qt.Orientation.Horizontal)
            slider.setMaximum(100)
            slider.setAccessibleName(f"Share of {name}")
            slider.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
            slider.valueChanged.connect(partial(self._slide, name))
            slider.sliderReleased.connect(self._commit)
            field = self.fields[name] = QLineEdit()
            field.setAccessibleName(f"Amount of {name}")
            field.setFixedWidth(field.fontMetrics().horizontalAdvance("100.0%") + 20)
            field.setAlignment(Qt.AlignmentFlag.AlignRight)
            field.editingFinished.connect(partial(self._type, name))
            field.returnPressed.connect(self._leave_fields)
            for place, widget in enumerate((title, slider, field)):
                self._grid.addWidget(widget, row, place)

    def show_label(self) -> None:
        assert self.session.dataset is not None
        self._set_classes(self.session.classes)
        weights = self._weights()
        size = int(self.session.dataset.bags.sizes[self.session.current_bag])
        shares = {
            name: weights.get(name, 0) / (sum(weights.values()) or 1) for name in self.sliders
        }
        same = shares.keys() == self._shares.keys() and all(
            abs(share - self._shares[name]) < 1e-6 for name, share in shares.items()
        )
        if not same or not self._counts:
            self._counts = {name: round(share * size) for name, share in shares.items()}
            self._touched = self._touched if same else []
        self._shares = shares
        self._display()

    def finish(self) -> None:
        for name in self.fields:
            self._type(name)
        self._touched, self._counts = [], {}
        self._leave_fields()

    def _leave_fields(self) -> None:
        """The next digit is a class's key again, which a field would take for part of an amount."""
        for field in self.fields.values():
            field.clearFocus()

    def _display(self) -> None:
        self.error.hide()
        unit, given = self.unit.currentText(), any(self._shares.values())
        for name, share in self._shares.items():
            with QSignalBlocker(self.sliders[name]):
                self.sliders[name].setValue(round(100 * share))
            shown = {
                PERCENT: f"{round(100 * share, 1):g}%",
                FRACTION: f"{round(share, 3):g}",
                COUNT: f"{self._counts.get(name, 0):.0f}",
            }
            self.fields[name].setText(shown[unit] if given else "")

    def _set(self, name: str, share: float) -> None:
        self._touched = [*(other for other in self._touched if other != name), name]
        self._shares, self._counts = rebalance(self._shares | {name: share}, self._touched), {}
        self._display()

    def _slide(self, name: str, percent: int) -> None:
        self._set(name, percent / 100)
        if not self.sliders[name].isSliderDown():
            self._commit()

    def _type(self, name: str) -> None:
        field = self.fields.get(name)
        if field is None or not field.isModified():
            return
        field.setModified(False)
        try:
            amount = parse_amount(field.text(), self.unit.currentText())
        except InputError as error:
            show_text(self.error, str(error))
            return
        if self.unit.currentText() == COUNT:
            self._counts[name] = amount
            total = sum(self._counts.values()) or 1
            self._shares = {each: self._counts.get(each, 0) / total for each in self._shares}
        else:
            self._set(name, amount)
        self._commit()

    def _commit(self) -> None:
        self.edited.emit(dict(self._shares) if any(self._shares.values()) else None)

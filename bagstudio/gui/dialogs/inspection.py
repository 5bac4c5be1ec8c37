"""What an inspector sets for all photos: the scale, the search region and the least size."""

import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QPushButton, QWidget

from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.words import percent, quoted
from bagstudio.gui.dialogs.messages import accept_or_cancel, ask_path
from bagstudio.gui.option_names import INSPECTION_TITLES, in_window
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.canvas import tools
from bagstudio.gui.widgets.basic import button, named
from bagstudio.gui.widgets.layouts import STRETCH, USUAL, hbox, vbox
from bagstudio.gui.widgets.text import enable, label, show_text
from bagstudio.media.images.measures import MILLIMETRES, PIXELS, mm_per_pixel, parse_area
from bagstudio.media.images.options import image_options
from bagstudio.media.images.search_region import region_bitmap
from bagstudio.media.lookup import medium_of
from bagstudio.media.stretches.units import SECONDS
from bagstudio.project import edits

_row = partial(hbox, spacing=6)
_REGION_TOOLS = {
    "Draw a rectangle": tools.REGION_RECTANGLE,
    "Draw a polygon": tools.REGION_POLYGON,
    "Leave out a part": tools.REGION_HOLE,
}


class InspectionDialog(QDialog):
    """Sets the scale, the search region and the least size of a finding.

    ``line`` is the length in pixels of a line that the user has just drawn, if any.

    Every button but Cancel first applies what was typed.
    """

    tool_wanted = Signal(object)

    def __init__(self, session: Session, parent: QWidget, line: float | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Scale, search region and least size")
        assert session.dataset is not None
        self._session, self._line = session, line
        recipe = session.dataset.recipe
        options = image_options(recipe)
        self._stated = mm_per_pixel(session.dataset.sources[0], recipe.having(mm_per_pixel=None))
        self.length = named(QLineEdit(), "The line's length in millimetres")
        self.scale = named(QLineEdit(_shown(options.mm_per_pixel)), "Millimetres per pixel")
        stated = f"{self._stated:.4g}, from the files" if self._stated else "none"
        self.scale.setPlaceholderText(stated)
        # Where findings last for some time, that is their size.
        self._timed, self._nouns = (medium := medium_of(session.dataset)).has_axis, medium.nouns
        area, unit = None, None
        if recipe.min_size and self._timed:
            area = SECONDS.parse_size(recipe.min_size)
        elif recipe.min_size:
            area, unit = parse_area(recipe.min_size)
        self.least = named(QLineEdit(_shown(area), placeholderText="none"), "Least size")
        self.unit = named(QComboBox(), "Unit of the least size")
        self.unit.addItems([SECONDS.symbol] if self._timed else [PIXELS, MILLIMETRES])
        self._offer_unit()
        self.unit.setCurrentText(unit or self.unit.currentText())
        self._typed = self.scale.text(), self.least.text(), self.unit.currentText()
        self.problem = label("", "error", wrap=True)
        self.problem.hide()
        self.buttons: dict[str, QPushButton] = {}
        self._lay_out()
        self.length.textEdited.connect(self._take_length)
        self.scale.textChanged.connect(self._offer_unit)
        (self.length if line else self.scale).setFocus()

    def accept(self) -> None:
        self._finish(None)

    def _lay_out(self) -> None:
        assert self._session.dataset is not None
        bitmap = region_bitmap(image_options(self._session.dataset.recipe))
        form, titles = QFormLayout(), INSPECTION_TITLES
        bag, picture = (self._nouns.bag, "frame") if self._timed else ("photo", "photo")
        form.setHorizontalSpacing(14)
        if self._line:
            form.addRow("Your line", _row(self.length, label(f"mm, over {self._line:,.1f} pixels")))
        measure = self._button("Measure a line", partial(self.tool_wanted.emit, tools.SCALE_LINE))
        form.addRow(titles["mm_per_pixel"], _row(self.scale, label("mm per pixel"), 12, measure))
        form.addRow("", _hint("Or draw a line over something of known length."))
        form.addRow(titles["min_size"], _row(self.least, self.unit, STRETCH))
        dropped = "Shorter" if self._timed else "Smaller"
        form.addRow("", _hint(f"{dropped} findings are dropped, and reject no {bag}."))
        part = "The whole" if bitmap is None else percent(bitmap.mean())
        search_all = self._button("Search all", partial(_set_region, self._session, None))
        enable(search_all, "There is no region." * (bitmap is None))
        from_file = self._button("From a file…", self._ask_file)
        told = label(f"{part} of every {picture}")
        form.addRow(titles["region"], _row(told, STRETCH, from_file, search_all))
        drawing = [
            self._button(text, partial(self.tool_wanted.emit, tool))
            for text, tool in _REGION_TOOLS.items()
        ]
        form.addRow("", _row(*drawing))
        note = f"Leave out the fixture and the border. The {picture}s are encoded again."
        form.addRow("", _hint(note))
        for field in (self.length, self.scale, self.least):
            field.setMinimumWidth(150)
        buttons, self.ok = accept_or_cancel(self, "Use these settings")
        self.ok.setProperty("role", "primary")
        vbox(form, self.problem, 8, buttons, on=self, margins=USUAL)

    def _button(self, text: str, then: Callable[[], object]) -> QPushButton:
        made = self.buttons[text] = button(text)
        made.setAutoDefault(False)
        made.clicked.connect(partial(self._finish, then))
        return made

    def _take_length(self, text: str) -> None:
        try:
            length = _number(text)
        except BagstudioError:
            length = None
        self.scale.setText(_shown(length / self._line) if length and self._line else self._typed[0])

    def _offer_unit(self) -> None:
        """A number that is already there keeps its unit."""
        if not self.least.text():
            scaled = self.scale.text().strip() or self._stated
            self.unit.setCurrentText(MILLIMETRES if scaled else PIXELS)

    def _finish(self, then: Callable[[], object] | None) -> None:
        try:
            edit = self._edit()
        except BagstudioError as error:
            show_text(self.problem, in_window(error.message))
            return
        if edit is None or self._session.apply(edit):
            super().accept()
            if then is not None:
                then()

    def _edit(self) -> edits.Edit | None:
        _number(self.length.text())
        if self._typed == (self.scale.text(), self.least.text(), self.unit.currentText()):
            return None
        scale, area = _number(self.scale.text()), _number(self.least.text())
        least = f"{area} {self.unit.currentText()}" if area else None
        # The old least size goes first, as one in mm² cannot do without the old scale.
        steps = edits.SetMinSize(None), edits.SetScale(scale), edits.SetMinSize(least)
        return edits.Together(steps, "Set the scale and the least size")

    def _ask_file(self) -> None:
        window = self.parentWidget()
        assert window is not None
        # This dialog is gone by the time that the file is chosen.
        take = partial(_set_region, self._session)
        ask_path(window, "A mask, or a file of shapes", take)


def _hint(text: str) -> QWidget:
    hint = label(text, "muted")
    hint.setContentsMargins(0, 0, 0, 10)
    return hint


def _set_region(session: Session, region: Path | None) -> None:
    session.apply(edits.SetRegion(region))


def _shown(value: float | None) -> str:
    return "" if value is None else f"{value:.6g}"


def _number(text: str) -> float | None:
    """A typed number, with a decimal point or comma; None for an empty field."""
    if not (text := text.strip()):
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{quoted(text)} can be read in two ways. Type it without a comma.")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{quoted(text)} is no size. Type a number, such as 12.5, without a unit.")
    return number

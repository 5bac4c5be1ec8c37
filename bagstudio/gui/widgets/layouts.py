"""Layouts written as the list of what they hold."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

#: A widget or layout; one with its stretch factor; a gap in pixels; or ``STRETCH``.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None
#: Left, top, right and bottom.
Margins = tuple[int, int, int, int]

#: An empty part that takes up the spare room.
STRETCH = None
#: The margins that the style gives a dialog.
USUAL = (-1, -1, -1, -1)
_NONE = (0, 0, 0, 0)


def hbox(
    *parts: Part, on: QWidget | None = None, spacing: int = -1, margins: Margins = _NONE
) -> QBoxLayout:
    """Put the parts side by side, as the layout of the widget ``on`` or to be nested in another."""
    return _fill(QHBoxLayout(), parts, on, spacing, margins)


def vbox(
    *parts: Part, on: QWidget | None = None, spacing: int = -1, margins: Margins = _NONE
) -> QBoxLayout:
    """Stack the parts, as the layout of the widget ``on`` or to be nested in another."""
    return _fill(QVBoxLayout(), parts, on, spacing, margins)


def form_on(owner: QWidget) -> QFormLayout:
    """An empty form without margins, whose fields take the whole width."""
    form = QFormLayout(owner)
    form.setContentsMargins(*_NONE)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


def scrolling(page: QWidget) -> QScrollArea:
    """The page in an area that scrolls up and down only."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(page)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def _fill(
    box: QBoxLayout, parts: tuple[Part, ...], owner: QWidget | None, spacing: int, margins: Margins
) -> QBoxLayout:
    if owner is not None:
        owner.setLayout(box)
    box.setContentsMargins(*margins)
    box.setSpacing(spacing)
    for entry in parts:
        part, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if isinstance(part, QWidget):
            box.addWidget(part, stretch)
        elif isinstance(part, QLayout):
            box.addLayout(part, stretch)
        elif part is STRETCH:
            box.addStretch()
        else:
            box.addSpacing(part)
    return box

"""Small widgets that the panels, views and dialogs share."""

from collections.abc import Iterable
from functools import cache
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLayout,
    QPushButton,
    QTableView,
    QToolButton,
    QTreeWidget,
    QWidget,
)

from bagstudio.gui.widgets.icons import give_icon
from bagstudio.gui.widgets.layouts import STRETCH, hbox
from bagstudio.gui.widgets.text import caption, label, tooltip

W = TypeVar("W", bound=QWidget)
T = TypeVar("T", bound=QTableView)


class _Combo(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past it must not change a setting."""
        event.ignore()


def combo(name: str) -> QComboBox:
    """A drop-down list that stays narrow, whatever it holds."""
    box = _Combo(minimumContentsLength=4, maxVisibleItems=18)
    box.setAccessibleName(name)
    box.setToolTip(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


def refill(box: QComboBox, texts: Iterable[str]) -> None:
    """Replace the choices, and keep the present one if it is still there."""
    present = box.currentText()
    box.clear()
    box.addItems(list(texts))
    box.setCurrentIndex(max(box.findText(present), 0))
    box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, 420))


def button(text: str, role: str | None = None, icon: str = "", tip: str = "") -> QPushButton:
    made = QPushButton(caption(text))
    made.setAccessibleName(text or tip)
    made.setToolTip(tooltip(tip))
    made.setProperty("role", role)
    if icon:
        give_icon(made, icon, "#ffffff" if role == "primary" else None)
    return made


def named(widget: W, name: str) -> W:
    """The widget, with a name for screen readers."""
    widget.setAccessibleName(name)
    return widget


def icon_button(icon: str, title: str) -> QToolButton:
    button = named(QToolButton(), title)
    button.setToolTip(title)
    give_icon(button, icon)
    return button


def styled(widget: W, role: str) -> W:
    """The widget, with the look that the style sheet gives that role."""
    widget.setProperty("role", role)
    return widget


def rule() -> QFrame:
    return styled(QFrame(), "rule")


def plain_list(name: str, headings: list[str]) -> QTreeWidget:
    """A list with columns, whose rows do not unfold."""
    rows = named(QTreeWidget(), name)
    rows.setRootIsDecorated(False)
    rows.setHeaderLabels(headings)
    return rows


def flat_table(table: T, name: str, row_height: int) -> T:
    """The table without frame or row numbers. Tab leaves it, and its rows have one height."""
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(row_height)
    return styled(named(table, name), "flat")


def heading_row(title: str, *widgets: QWidget) -> QLayout:
    return hbox(label(title, "heading"), STRETCH, *widgets, spacing=2)


@cache
def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(8, 8, 48, 48, 14, 14)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon

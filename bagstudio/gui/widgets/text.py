"""Text on screen. Qt reads labels and tooltips as HTML, but a user's names must stay text."""

from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget


def label(text: str = "", role: str | None = None, wrap: bool = False) -> QLabel:
    """A plain-text label; ``role`` is title, heading, muted, warning or error."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


class ElidedLabel(QLabel):
    """A plain-text label that shortens itself to fit, and has the whole text as its tooltip."""

    def __init__(self, text: str = "", role: str | None = None) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, area.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), shown)


def show_text(widget: QLabel, text: str) -> None:
    """Set a label's text. Without any, the label takes up no room."""
    widget.setText(text)
    widget.setVisible(bool(text))


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return "<qt>" + escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def caption(text: str) -> str:
    """Plain text for a button, menu or tab, where "&" would mark a shortcut."""
    return text.replace("&", "&&")


def enable(target: QWidget | QAction, why_not: str, tip: str = "") -> None:
    """Disable the target, with the reason as its tooltip, or without a reason enable it."""
    target.setEnabled(not why_not)
    target.setToolTip(tooltip(why_not or tip))

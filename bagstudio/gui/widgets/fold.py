"""A section that folds to one line."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.text import tooltip


class FoldLine(QAbstractButton):
    """A heading, with what its section comes to. A click shows or hides the ``body``."""

    def __init__(self, title: str, body: QWidget, *, unfolded: bool = False) -> None:
        super().__init__()
        self.title = title
        self.setCheckable(True)
        self.setChecked(unfolded)
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        if not unfolded:
            body.hide()
        self.toggled.connect(body.setVisible)

    def summarise(self, text: str, tip: str = "") -> None:
        self.setText(text)
        self.setAccessibleDescription(text)
        self.setToolTip(tooltip(tip or text))

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 8)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, font, middle = theme.current(), self.font(), Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setPen(QColor(look.accent if self.hasFocus() else look.text))
            font.setBold(True)
            painter.setFont(font)
            heading = f"{'▾' if self.isChecked() else '▸'} {self.title}"
            painter.drawText(self.rect(), middle, heading)
            left = painter.fontMetrics().horizontalAdvance(heading) + 8
            rest = QRect(left, 0, self.width() - left, self.height())
            painter.setFont(self.font())
            painter.setPen(QColor(look.muted))
            text = self.fontMetrics().elidedText(
                self.text(), Qt.TextElideMode.ElideRight, rest.width()
            )
            painter.drawText(rest, middle, text)

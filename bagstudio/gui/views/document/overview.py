"""The whole of a long document as a narrow strip, which shows where its highlights are."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bagstudio.core.arrays import Array
from bagstudio.gui.views.document.page import Page
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import to_image


class Overview(QWidget):
    """A narrow strip that shows where in a document its highlights are.

    Where passages share a pixel it shows the strongest, so that a single one stays in sight.
    """

    def __init__(self, page: Page) -> None:
        super().__init__()
        self.setAccessibleName("Overview of the document")
        self.setToolTip("The whole document. Click to go there.")
        self.setFixedWidth(14)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._page = page
        self._tints: Array | None = None
        self._strip = QImage()
        page.verticalScrollBar().valueChanged.connect(self._follow)
        page.verticalScrollBar().rangeChanged.connect(self._follow)

    def show_tints(self, tints: Array | None) -> None:
        """RGBA for each of the page's passages."""
        self._tints, self._strip = tints, QImage()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, page = theme.current(), self._page
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface))
            if page.script is None or self._tints is None or not page.verticalScrollBar().maximum():
                return
            if self._strip.height() != (rows := max(self.height() // 2, 1)):
                self._strip = to_image(_strongest(self._tints, rows)[:, None])
            painter.drawImage(self.rect().adjusted(2, 0, -2, 0), self._strip)
            seen, scale = page.in_sight(), (self.height() - 1) / len(page.script.rows)
            painter.setPen(QColor(colours.muted))
            size = max((seen.stop - seen.start) * scale, 3)
            painter.drawRect(QRectF(0, seen.start * scale, self.width() - 1, size))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (script := self._page.script) is not None:
            count = len(script.rows)
            place = int(np.clip(event.position().y() / self.height() * count, 0, count - 1))
            self._page.bring_into_view(place, place)

    mouseMoveEvent = mousePressEvent

    def _follow(self) -> None:
        self.update()


def _strongest(tints: Array, count: int) -> Array:
    """The most opaque tint in each of ``count`` equal parts of the tints."""
    ranked = tints[:, 3].astype(np.int64) * len(tints) + np.arange(len(tints))
    best = np.maximum.reduceat(ranked, np.arange(count) * len(tints) // count)
    return np.asarray(tints[best % len(tints)])

"""An ordered bag as a strip: its instances from first to last, in the overlay's colours."""

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip

from bagstudio.core.arrays import Array
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import to_image
from bagstudio.gui.widgets.text import tooltip
from bagstudio.media.shading import paint_codes

_BAND, _LABELS = 20, 5


class Strip(View):
    """A drag selects a stretch. The thin band below shows the instances' own labels."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAccessibleName("The bag's instances in their order")
        self.setFixedHeight(_BAND + _LABELS + 14)
        self.setMouseTracking(True)
        self._rows: Array = np.zeros(0, np.int64)
        self._bands: list[QImage] = []
        self._anchor: int | None = None
        self.follow(session.current_bag_changed, session.instances_changed)

    @property
    def area(self) -> QRect:
        caption = self.fontMetrics().horizontalAdvance("In order") + 18
        return QRect(caption, 8, max(self.width() - caption - 10, 1), _BAND)

    def forget(self) -> None:
        self._rows, self._bands, self._anchor = self._rows[:0], [], None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.outdate()

    def refresh(self) -> None:
        session, dataset = self.session, self.session.dataset
        if dataset is None:
            return
        rows = dataset.bags.rows(session.current_bag)
        self._rows = np.arange(rows.start, rows.stop)
        selected = np.isin(self._rows, session.selected_instances)
        colouring = self.display.colouring()
        tints, labels = colouring.tint(rows), self.display.painted().tint(rows)
        chosen = paint_codes(np.where(selected, 0, -1), [theme.current().accent])
        bands = colouring.opaque(self._reduced(tints)), self._reduced(labels), self._reduced(chosen)
        self._bands = [to_image(band[None]) for band in bands]
        self.update()

    def _reduced(self, tints: Array) -> Array:
        """One colour a pixel, the strongest, so that a short event in a long bag still shows."""
        starts = np.unique(np.arange(self.area.width()) * len(tints) // self.area.width())
        ranks = tints[:, 3].astype(np.int64) * len(tints) + np.arange(len(tints))
        return np.asarray(tints[np.maximum.reduceat(ranks, starts) % len(tints)])

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.area
        labels = QRect(area.left(), area.bottom() + 2, area.width(), _LABELS)
        chosen = QRect(area.left(), area.top() - 5, area.width(), 4)
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.current().muted))
            painter.drawText(
                QRect(10, 8, area.left(), _BAND), Qt.AlignmentFlag.AlignVCenter, "In order"
            )
            for band, target in zip(self._bands, (area, labels, chosen), strict=False):
                painter.drawImage(QRectF(target), band)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if len(self._rows):
            self._anchor = self._place(event)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not len(self._rows):
            return
        place = self._place(event)
        if self._anchor is not None:
            first, last = sorted((self._anchor, place))
            self.session.select_instances(self._rows[first : last + 1])
        lines = wording.instance_lines(self.session, int(self._rows[place]))
        QToolTip.showText(event.globalPosition().toPoint(), tooltip("\n".join(lines)), self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._anchor = None

    def _place(self, event: QMouseEvent) -> int:
        along = (event.position().x() - self.area.left()) / self.area.width()
        return int(np.clip(along * len(self._rows), 0, len(self._rows) - 1))

"""A picture that fills the room it is given."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bagstudio.core.arrays import Array
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import paint_message, to_image


class PictureLabel(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Preview of the instances")
        self.setMinimumSize(420, 360)
        self._image = QImage()
        self._text = "Loading…"

    def show_picture(self, pixels: Array | None, otherwise: str) -> None:
        self._image, self._text = QImage() if pixels is None else to_image(pixels), otherwise
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.current().canvas))
            if self._image.isNull():
                paint_message(painter, self.rect(), self._text)
                return
            target = QRect()
            target.setSize(
                self._image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            target.moveCenter(self.rect().center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, self._image)

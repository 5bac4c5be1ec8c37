"""A picture that fills the room it is given."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bagstudio.core.arrays import Array
from bagstudio.gui import theme


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Preview of the instances")
        self.setMinimumSize(420, 360)
        self._image = QImage()
        self._text = "Loading…"

    def show_picture(self, pixels: Array | None, otherwise: str) -> None:
        self._image, self._text = QImage(), otherwise
        if pixels is not None:
            height, width = pixels.shape[:2]
            data = pixels.tobytes()
            self._image = QImage(data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.current().canvas))
            if self._image.isNull():
                painter.setPen(QColor(theme.current().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(24, 24, -24, -24), flags, self._text)
                return
            target = QRect()
            target.setSize(
                self._image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            target.moveCenter(self.rect().center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, self._image)

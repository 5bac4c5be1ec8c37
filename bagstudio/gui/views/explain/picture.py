"""One of an explanation's charts on screen, from which it can be copied or saved."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget

from bagstudio.core.errors import WriteError
from bagstudio.core.files import replacing
from bagstudio.export.explanation.charts import PAPER, ChartStyle
from bagstudio.gui.dialogs.messages import ask_path, show_error
from bagstudio.gui.widgets import theme

Drawing = Callable[[ChartStyle], str]
_NARROWEST, _WIDEST = 380, 1000
# A copied or saved picture has this many pixels for each one on screen.
_ENLARGED = 3


class ChartPicture(QWidget):
    """Draws in the theme's colours at its own width, and hands over the same chart on white."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Chart")
        self.svg = ""
        self._drawing: Drawing | None = None
        self._renderer = QSvgRenderer(self)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addAction("Copy chart", self.copy)
        self.addAction("Save chart…", self.ask_where)

    def show_chart(self, drawing: Drawing, description: str) -> None:
        self._drawing = drawing
        self.setAccessibleDescription(description)
        self._draw()

    def copy(self) -> None:
        QApplication.clipboard().setImage(self._picture())

    def ask_where(self) -> None:
        kinds = "Pictures (*.png *.svg)"
        ask_path(self, "Save chart", self._save, kinds=kinds, save_as=Path("chart.png"))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._draw()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.current().surface)
            size = self._renderer.defaultSize()
            zoom = min(self.width() / max(size.width(), 1), 1)
            self._renderer.render(painter, QRectF(0, 0, zoom * size.width(), zoom * size.height()))

    def _draw(self) -> None:
        if self._drawing is not None:
            now, width = theme.current(), min(max(self.width(), _NARROWEST), _WIDEST)
            look = ChartStyle(width, now.surface, now.text, now.muted, now.border, now.warning)
            self.svg = self._drawing(look)
            self._renderer.load(self.svg.encode())
            self.setMinimumHeight(self._renderer.defaultSize().height())
            self.update()

    def _on_paper(self) -> bytes:
        assert self._drawing is not None
        return self._drawing(PAPER).encode()

    def _picture(self) -> QImage:
        renderer = QSvgRenderer(self._on_paper())
        size: QSize = renderer.defaultSize() * _ENLARGED
        picture = QImage(size, QImage.Format.Format_RGB32)
        with QPainter(picture) as painter:
            renderer.render(painter)
        return picture

    def _save(self, path: Path) -> None:
        try:
            with replacing(path) as temporary:
                if path.suffix.lower() == ".svg":
                    temporary.write_bytes(self._on_paper())
                elif not self._picture().save(str(temporary)):
                    raise OSError("it is no picture's name, or the place refuses it")
        except WriteError as error:
            show_error(self, str(error))

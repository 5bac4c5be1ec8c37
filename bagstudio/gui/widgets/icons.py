"""Line icons from ``resources/icons``, drawn in the theme's colour."""

from functools import cache

from PySide6.QtCore import QByteArray, QObject, Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton

from bagstudio.core.files import shipped
from bagstudio.gui.widgets import theme

DISABLED = "#808898"


@cache
def icon(name: str, colour: str) -> QIcon:
    """An icon in one colour, in enough sizes to be sharp on any screen."""
    drawing = (shipped("resources") / "icons" / f"{name}.svg").read_bytes()
    result = QIcon()
    for mode, ink in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Disabled, DISABLED)):
        renderer = QSvgRenderer(QByteArray(drawing.replace(b"currentColor", ink.encode())))
        for side in (18, 36, 72):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setOpacity(1 if mode is QIcon.Mode.Normal else 0.6)
                renderer.render(painter)
            result.addPixmap(pixmap, mode)
    return result


def give_icon(target: QAction | QAbstractButton, name: str, colour: str | None = None) -> None:
    """Set an icon that follows the theme, unless it has a ``colour`` of its own."""
    tint = target.findChild(_Tint) or _Tint(target)
    tint.name, tint.colour = name, colour
    tint.draw()


class _Tint(QObject):
    """A child of the target, so that its subscription ends with the target."""

    def __init__(self, target: QObject) -> None:
        super().__init__(target)
        self.name = ""
        self.colour: str | None = None
        theme.watcher().changed.connect(self.draw)

    def draw(self) -> None:
        target = self.parent()
        assert isinstance(target, QAction | QAbstractButton)
        target.setIcon(icon(self.name, self.colour or theme.current().text))

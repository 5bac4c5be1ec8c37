"""Small pictures of bags, images and instances, with their overlay, made only when shown."""

from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QPixmap

from bagstudio.core.arrays import Array
from bagstudio.core.errors import BagstudioError
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.gallery.portraits import Portraits, Sitting, Subject
from bagstudio.gui.views.loader import Loader, Recent
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.widgets import icons, theme
from bagstudio.gui.widgets.painting import to_image
from bagstudio.gui.widgets.throttle import Throttle

_KEPT_PIXELS = 8_000_000


class Thumbnails(QObject):
    """Call ``pixmap`` while painting, and paint again on ``changed``.

    With ``outlines_only``, findings take the place of whichever layer the user has chosen.
    """

    changed = Signal()

    def __init__(
        self,
        session: Session,
        side: int,
        parent: QObject,
        subject: Subject = "bag",
        *,
        outlines_only: bool = False,
    ) -> None:
        super().__init__(parent)
        self._session, self._display = session, Display.of(session)
        self._side, self._subject, self._outlines_only = side, subject, outlines_only
        self._ratio = max((s.devicePixelRatio() for s in QGuiApplication.screens()), default=1)
        # What is outdated stays on show until its successor is ready, so nothing flickers.
        self._version = 0
        kept = min(1500, _KEPT_PIXELS // side**2)
        self._made: Recent[tuple[int, QPixmap, Any]] = Recent(kept)
        self._loader = Loader(self)
        self._loader.done.connect(self._receive)
        # The view under a dragged slider comes first, and each ``changed`` repaints a whole list.
        self._arrivals, restyling = Throttle(self), Throttle(self)
        self._arrivals.due.connect(self.changed)
        restyling.due.connect(self._outdate)
        session.dataset_changed.connect(self._forget)
        if subject != "instance":
            self._display.recoloured.connect(restyling.ask)
            self._display.restyled.connect(restyling.ask)
        theme.watcher().changed.connect(self._outdate)

    def pixmap(self, number: int) -> QPixmap | None:
        """The picture of a bag, or of another subject, if there is one yet. It never waits."""
        dataset = self._session.dataset
        version, pixmap, kept = self._made.get(number) or (-1, None, None)
        if version != self._version and dataset is not None:
            side = round(self._side * self._ratio)
            sitting = Sitting(self._subject, number, side, self._outlines_only, kept)
            job = Portraits.of(self._display, dataset).job(sitting)
            self._loader.ask((self._version, number), job)
        return pixmap

    def _receive(self, key: tuple[int, int], result: tuple[Array, Any] | BagstudioError) -> None:
        version, number = key
        if isinstance(result, BagstudioError):
            pixmap = icons.icon("warning", theme.current().warning).pixmap(24)
            self._made.put(number, (version, pixmap, None))
        else:
            pixmap = QPixmap.fromImage(to_image(result[0]))
            pixmap.setDevicePixelRatio(self._ratio)
            self._made.put(number, (version, pixmap, result[1]))
        if self._loader.busy:
            self._arrivals.ask()
        else:
            self.changed.emit()

    def _forget(self) -> None:
        self._loader.reset()
        self._made.clear()
        self._outdate()

    def _outdate(self) -> None:
        self._version += 1
        self._loader.clear()
        self.changed.emit()

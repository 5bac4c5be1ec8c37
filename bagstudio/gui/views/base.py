"""What every view has in common: it draws only while it is on screen, and once per change."""

from PySide6.QtCore import QTimer, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bagstudio.gui.state.session import Session
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.widgets import theme


class View(QWidget):
    """The base of widgets that redraw only while on screen.

    Subclasses ``follow`` signals and write ``refresh``. One edit fires several signals, and a
    timer gathers them.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.display = session, Display.of(session)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.refresh)
        session.dataset_changed.connect(self.forget)
        self.follow(session.dataset_changed, self.display.recoloured, theme.watcher().changed)

    def follow(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.outdate)

    def outdate(self) -> None:
        if self.isVisible():
            self._soon.start()

    def showEvent(self, event: QShowEvent) -> None:
        self.outdate()

    def forget(self) -> None:
        """Drop, at once, whatever refers to bags or instances by position."""

    def refresh(self) -> None:
        raise NotImplementedError

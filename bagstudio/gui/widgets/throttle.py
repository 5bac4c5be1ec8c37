"""Keeps work that many signals ask for, as during a drag, from running at each of them."""

from PySide6.QtCore import QObject, QTimer, Signal

_PAUSE_MS = 100


class Throttle(QObject):
    """Emits ``due`` at once when asked, but then at most once a pause, and after the last ask."""

    due = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._asked = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._serve)

    def ask(self) -> None:
        self._asked = True
        if not self._pause.isActive():
            self._serve()

    def _serve(self) -> None:
        if self._asked:
            self._asked = False
            self._pause.start()
            self.due.emit()

"""Keeps a watcher going in a process of its own, so that neither window ever waits for it."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from bagstudio.gui.watch import jobs
from bagstudio.gui.workers.serve import Reply
from bagstudio.gui.workers.worker import Worker
from bagstudio.model.model import Model

_DIED = "The watching process ended, perhaps for lack of memory. Nothing is lost; start again."


class WatchRunner(QObject):
    """Starts and stops the process that watches a folder.

    ``changed`` follows each change of ``state``: stopped, starting, watching or stopping.

    ``refused`` says that the output folder belongs to another model.
    """

    changed = Signal()
    updated = Signal(object)
    refused = Signal()
    failed = Signal(str)
    crashed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = "stopped"
        self._worker: Worker | None = None
        self._finishing = False

    def start(self, model: Model, folder: Path, output: Path, options: dict[str, Any]) -> None:
        self._worker, self._finishing = Worker(), False
        self._worker.replied.connect(self._take, Qt.ConnectionType.QueuedConnection)
        self._worker.submit(jobs.start, (model, folder, output, options))
        self._turn("starting")

    def stop(self) -> None:
        """Stop at the next checkpoint. A file that is cut short is judged at the next start."""
        if self._worker is not None:
            self._worker.interrupt()
            self._turn("stopping")

    def close(self) -> None:
        """End the process at once, which the watcher's record allows for."""
        if self._worker is not None:
            self._worker.close()
            self._worker = None
            self._turn("stopped")

    def _take(self, worker: Worker, reply: Reply, value: Any) -> None:
        if worker is not self._worker or reply in (Reply.READY, Reply.PROGRESS):
            return
        if isinstance(value, jobs.Update):
            self.updated.emit(value)
        if reply not in (Reply.DONE, Reply.CANCELLED):
            self.close()
            (self.crashed if reply is Reply.CRASHED else self.failed).emit(value or _DIED)
        elif self._finishing:
            self.close()
        elif self.state == "stopping":
            self._finishing = True
            worker.submit(jobs.finish, ())
        elif value is None:
            self.close()
            self.refused.emit()
        else:
            worker.submit(jobs.follow, ())
            self._turn("watching")

    def _turn(self, state: str) -> None:
        if state != self.state:
            self.state = state
            self.changed.emit()

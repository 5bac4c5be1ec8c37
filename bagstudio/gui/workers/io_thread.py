"""Work that must happen in the window's process, such as writing the project, on a thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QProgressDialog

from bagstudio.core.progress import Progress, watch
from bagstudio.gui.workers.serve import plain_message

T = TypeVar("T")
# Work that ends within this time shows no dialog.
QUIET_MS = 400


class IoThread(QObject):
    """Runs functions one after another on one thread."""

    failed = Signal(str)
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pending: dict[Future[Any], Callable[[Any], object] | None] = {}
        self._pool = ThreadPoolExecutor(1, "io_thread")
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(
        self, function: Callable[..., T], *args: Any, on_done: Callable[[T], object] | None = None
    ) -> None:
        future = self._pool.submit(function, *args)
        self.pending[future] = on_done
        future.add_done_callback(self._ended.emit)

    def wait(self) -> None:
        """Block until what is queued is done."""
        self._pool.shutdown()
        self._pool = ThreadPoolExecutor(1, "io_thread")

    def finish(self) -> None:
        """Wait, and forget who wanted the results."""
        self.wait()
        self.pending.clear()

    def _deliver(self, future: Future[Any]) -> None:
        if future not in self.pending:
            return
        on_done, error = self.pending.pop(future), future.exception()
        if error is not None and (message := plain_message(error)):
            self.failed.emit(message)
        elif error is not None:
            raise error
        elif on_done is not None:
            on_done(future.result())


def wait_for(title: str, function: Callable[[], T]) -> T:
    """Run a function on a thread while the window stays alive but takes no input.

    Raises what the function raises, which is ``Cancelled`` if the user cancelled in time.
    """
    stop, latest = threading.Event(), [Progress(title)]

    def work() -> T:
        with watch(lambda progress: latest.__setitem__(0, progress), stop.is_set):
            return function()

    loop = QEventLoop()
    tick = QTimer(loop, interval=5)
    tick.timeout.connect(loop.quit)
    tick.start()
    with ThreadPoolExecutor(1, "waiting") as pool:
        future = pool.submit(work)
        for _ in range(QUIET_MS // tick.interval()):
            if not future.done():
                loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        if not future.done():
            dialog = QProgressDialog(f"{title}…", "Cancel", 0, 0, QApplication.activeWindow())
            dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
            dialog.setAutoClose(False)
            dialog.canceled.connect(stop.set)
            dialog.show()
            while not future.done():
                loop.exec()
                dialog.setMaximum(latest[0].total and 1000)
                dialog.setValue(999 * latest[0].done // max(latest[0].total, latest[0].done, 1))
            dialog.hide()
            dialog.deleteLater()
    tick.stop()
    return future.result()

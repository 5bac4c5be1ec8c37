"""What the tests of the window share: workers without processes, and waiting for quiet."""

import time

from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from bagstudio.gui.jobs.serve import Reply, perform
from bagstudio.gui.jobs.wire import pack, unpack
from bagstudio.project import Project, edits


class InlineWorker(QObject):
    """Runs each job from the event loop, through pickle as a real worker does."""

    replied = Signal(object, object)

    def __init__(self, preload, niceness):
        super().__init__()
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._run)

    def submit(self, function, args):
        self._request, self._stop = _copy(pack(function, args)), False
        self._timer.start()

    def interrupt(self):
        self._stop = True

    def close(self):
        self._timer.stop()

    def _run(self):
        self.replied.emit(Reply.READY, None)
        perform(self._request, self._answer, lambda: self._stop)

    def _answer(self, packet):
        self.replied.emit(*unpack(_copy(packet)))


def _copy(packet):
    return [bytearray(part) for part in packet]


def spin(milliseconds=2):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        spin()


def settle(session):
    """Wait until the session has no job, errand or timer pending."""

    def quiet():
        session.store_now()
        timers = any(timer.isActive() for timer in session.findChildren(QTimer))
        return not (session.jobs.active or session.errands.pending or timers)

    spin()
    wait_until(quiet)


def open_dataset(session, dataset, path):
    """Make a project of a dataset and open it, with Live off."""
    with Project.create(path) as project:
        project.apply(edits.AddData(dataset))
        project.set_view("live", False)
    session.open(Project.open(path))
    settle(session)
    return session

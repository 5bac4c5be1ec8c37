"""What the tests of the window share: workers without processes, and waiting for quiet."""

import time

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox

from bagstudio.gui.workers.serve import Reply, perform
from bagstudio.gui.workers.wire import pack, unpack
from bagstudio.project import Project, edits


class InlineWorker(QObject):
    """Runs each job from the event loop, through pickle as a real worker does."""

    replied = Signal(object, object, object)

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
        self.replied.emit(self, Reply.READY, None)
        perform(self._request, self._answer, lambda: self._stop)

    def _answer(self, packet):
        self.replied.emit(self, *unpack(_copy(packet)))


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
        return not (session.jobs.active or session.io_thread.pending or timers)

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


def activate(window):
    window.activateWindow()
    wait_until(window.isActiveWindow)


def click(widget):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def press(window, *keys):
    """Press keys such as "Ctrl+Z" wherever the focus is."""
    activate(window)
    for key in keys:
        combination = QKeySequence(key)[0]
        target = QApplication.focusWidget() or window
        QTest.keyClick(target, combination.key(), combination.keyboardModifiers())


def type_into(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def pick(box, text):
    """Choose from a drop-down list as a click does."""
    index = box.findText(text)
    assert index >= 0, [box.itemText(row) for row in range(box.count())]
    box.setCurrentIndex(index)
    box.activated.emit(index)


def dialog(window, kind=QMessageBox):
    """Wait for a dialog to open."""

    def shown():
        return [each for each in window.findChildren(kind) if each.isVisible()]

    wait_until(shown, 30)
    return shown()[-1]


def answer(window, text):
    """Click a button of the open message box, and return what the box said."""
    box = dialog(window)
    said = box.text()
    click(next(button for button in box.buttons() if button.text().replace("&", "") == text))
    return said


def answer_text(window, text):
    asking = dialog(window, QInputDialog)
    asking.setTextValue(text)
    asking.accept()


def answer_path(window, path):
    asking = dialog(window, QFileDialog)
    asking.findChild(QObject, "fileNameEdit").setText(str(path))
    asking.accept()

"""Use the views as a person does: with the pointer, and by the pixels on screen."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QGraphicsView

from bagstudio.core.prediction import Prediction
from tests.gui import drive

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def calm(widget):
    """Wait until everything that is on screen has been loaded and painted."""
    window = widget.window()

    def quiet():
        window.grab()
        timers = window.findChildren(QTimer)
        ours = (timer for timer in timers if timer.parent().__module__.startswith("bagstudio"))
        return not (any(timer.isActive() for timer in ours) or window.session.jobs.active)

    drive.spin()
    drive.wait_until(quiet)


def pixels(widget):
    calm(widget)
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., :3].astype(int)


def rgb(colour):
    return np.array(QColor(colour).getRgb()[:3])


def amount(picture, colour, within=12):
    """How many pixels have about that colour."""
    return int((np.abs(picture - rgb(colour)).max(axis=-1) <= within).sum())


def spot(canvas, x, y):
    """Where a point of the data is on screen."""
    return canvas.box.mapViewToScene(QPointF(x, y)).toPoint()


def colour_at(canvas, x, y):
    picture, at = pixels(canvas), spot(canvas, x, y)
    return picture[at.y(), at.x()]


def surface(widget):
    """What receives the pointer: a graphics view leaves that to its viewport."""
    return widget.viewport() if isinstance(widget, QGraphicsView) else widget


def drag(widget, points, held=PLAIN, button=LEFT):
    widget = surface(widget)
    QTest.mousePress(widget, button, held, points[0])
    for point in points[1:]:
        # pyqtgraph drops moves that come within 10 ms of the last.
        QTest.qSleep(11)
        QTest.mouseMove(widget, point)
    QTest.mouseRelease(widget, button, held, points[-1])
    calm(widget)


def click(widget, point=None, held=PLAIN):
    widget = surface(widget)
    QTest.mouseClick(widget, LEFT, held, widget.rect().center() if point is None else point)
    calm(widget)


def hover(widget, point):
    widget = surface(widget)
    QTest.mouseMove(widget, point + QPoint(1, 0))
    QTest.mouseMove(widget, point)


def press(widget, key, held=PLAIN):
    QTest.keyClick(widget, key, held)
    calm(widget)


def scroll(widget, point, notches):
    at, buttons, phase = QPointF(point), Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    screen, turn = widget.mapToGlobal(at), QPoint(0, 120 * notches)
    event = QWheelEvent(at, screen, QPoint(), turn, buttons, PLAIN, phase, False)
    QApplication.sendEvent(surface(widget), event)
    calm(widget)


def choose(box, text):
    """Step a combo box to an entry with the arrow keys."""
    wanted = box.findText(text)
    assert wanted >= 0, text
    while box.currentIndex() != wanted:
        press(box, Qt.Key.Key_Down if box.currentIndex() < wanted else Qt.Key.Key_Up)


def open_tab(workspace, title):
    tabs = workspace.tabs
    number = [tabs.tabText(n) for n in range(tabs.count())].index(title)
    click(tabs, tabs.tabRect(number).center())


def red_squares(dataset):
    """The tiles that the red squares of the test photos cover."""
    x, y = dataset.bags.boxes[:, :2].T
    return (dataset.bags.bag_of % 2 == 1) & (x >= 32) & (x < 64) & (y >= 16) & (y < 48)


def predict_truth(session, hot, name, output="probability"):
    """Show a prediction that is known exactly: 0.9 for the hot instances, and 0 for the others."""
    dataset, code = session.dataset, session.dataset.classes.index(name)

    def both(values):
        return np.roll(np.column_stack([values, 1 - values]), code, axis=1).astype(np.float32)

    prediction = Prediction(
        classes=dataset.classes,
        background=dataset.background,
        bag_names=dataset.bag_names,
        offsets=dataset.bags.offsets,
        bag_proba=both(np.where(dataset.bags.max(hot), 0.97, 0.02)),
        instance_values=None if output == "nothing" else both(hot * 0.9),
        instance_output=output,
        status=np.zeros(len(dataset), np.int8),
        unusual=np.zeros(len(dataset), bool),
    )
    session.show_prediction(prediction, session.stamp)

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from bagstudio.evaluate.curves import Chart, ChartSeries
from bagstudio.gui.panels.results.chart import ChartRow
from tests.gui.views.look import LEFT, PLAIN, amount

GREEN = "#009e73"


@pytest.fixture
def row(qtbot):
    row = ChartRow("Curves")
    qtbot.addWidget(row)
    series = ChartSeries("<b>x</b>", np.array([0, 0.1, 1]), np.array([0, 0.9, 1]))
    row.show_charts([Chart("ROC", "False alarms", "Found", [series])], lambda name: GREEN)
    row.resize(500, 250)
    row.show()
    row.grab()
    return row


def trigger(row, title):
    next(action for action in row.actions() if action.text() == title).trigger()


def test_the_wheel_zooms_and_a_double_click_shows_all(row):
    whole, at = row.plots[0].viewRect().width(), QPointF(200, 100)
    still, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    turn = QWheelEvent(
        at, row.mapToGlobal(at), QPoint(), QPoint(0, 480), still, PLAIN, phase, False
    )
    QApplication.sendEvent(row.viewport(), turn)
    assert row.plots[0].viewRect().width() < whole / 2
    QTest.mouseDClick(row.viewport(), LEFT, PLAIN, at.toPoint())
    assert row.plots[0].viewRect().width() == pytest.approx(whole)


def test_a_chart_is_copied_and_saved_larger_than_on_screen(row, tmp_path):
    trigger(row, "Copy picture")
    assert QApplication.clipboard().image().width() == 1500
    QApplication.clipboard().clear()
    trigger(row, "Save picture…")
    dialog = row.findChild(QFileDialog)
    dialog.hide()
    dialog.selectFile(str(tmp_path / "roc.png"))
    dialog.accept()
    saved = np.asarray(Image.open(tmp_path / "roc.png").convert("RGB")).astype(int)
    assert saved.shape[1] == 1500 and amount(saved, GREEN) > 2000

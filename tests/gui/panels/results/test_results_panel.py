import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

import bagstudio
from bagstudio.core.settings import Settings
from bagstudio.gui.dialogs.export import ExportDialog
from bagstudio.gui.panels.results.panel import ResultsPanel
from tests.made import read_rows

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(qtbot, table_session):
    table_session.set_settings(Settings(scenario="MI-SI", method="joint"))
    widget = ResultsPanel(table_session)
    qtbot.addWidget(widget)
    widget.resize(760, 220)
    widget.show()
    return widget


@pytest.fixture
def visit(qtbot, panel, settle):
    def click_tab(page):
        place = panel.tabBar().tabRect(panel.indexOf(page)).center()
        qtbot.mouseClick(panel.tabBar(), LEFT, pos=place)
        settle(panel.session)
        return page

    return click_tab


def click_cell(qtbot, table, row, column):
    table.scrollToItem(table.item(row, column))
    place = table.visualItemRect(table.item(row, column)).center()
    qtbot.mouseClick(table.viewport(), LEFT, pos=place)


def pixels_of(widget, colour):
    image = widget.grab().toImage()
    return (np.frombuffer(image.constBits(), np.uint32) == QColor(colour).rgb()).sum()


def test_scores_appear_after_training_and_are_marked_once_outdated(panel, train):
    assert "Press Train" in panel.scores.message.text()
    train(panel.session)
    auc = panel.session.evaluation.get("bag", "auc").value
    assert panel.scores.table.item(0, 1).text().startswith(f"{auc:.3f}")
    assert panel.scores.split.text() == "5 folds split by bag."
    panel.session.label_bags("bad", [0])
    assert panel.scores.split.text().startswith("Before your last change")


def test_every_tab_of_an_outdated_score_says_so(panel, train, visit):
    train(panel.session)
    notes = {
        panel.curves: panel.curves.note,
        panel.confusion: panel.confusion.note,
        panel.threshold: panel.threshold.outcomes["bag"],
    }
    for open_actions in ("Held out", "Before your last change"):
        for page, note in notes.items():
            visit(page)
            assert note.text().startswith(open_actions)
        panel.session.label_bags("bad", [0])


def test_curves_are_drawn_in_the_colour_of_the_class(panel, train, visit):
    train(panel.session)
    assert pixels_of(visit(panel.curves), panel.session.colour("bad")) > 200


def test_the_progress_plot_grows_with_the_labels(panel, train, visit):
    panel.session.label_bags(None, range(12))
    train(panel.session)
    panel.session.label_bags("good", range(0, 12, 2))
    train(panel.session)
    assert [count for count, _ in panel.session.results.curve] == [12, 18]
    assert pixels_of(visit(panel.progress), "#3b5bdb") > 30


def test_a_cell_of_the_confusion_matrix_lists_its_bags(qtbot, panel, train, visit):
    panel.session.label_bags("bad", [0])
    train(panel.session)
    click_cell(qtbot, visit(panel.confusion).table, 0, 1)
    assert panel.session.bag_filter.title == "bad, called good"
    assert 0 in panel.session.bag_filter.bags


def test_the_threshold_follows_the_misses_allowed_and_reaches_the_model(qtbot, panel, train, visit):
    train(panel.session)
    page = visit(panel.threshold)
    page.rate.setValue(25)
    qtbot.mouseClick(page.pick, LEFT)
    assert "misses 0 of 12 (0.0%), false alarms 0 of 12" in page.outcomes["bag"].text()
    assert panel.session.model.thresholds.bag is not None
    qtbot.mouseClick(page.reset, LEFT)
    assert panel.session.thresholds == bagstudio.Thresholds()


def test_a_false_alarm_limit_is_kept_with_the_project(qtbot, panel, train, visit, settle):
    session = panel.session
    train(session)
    page = visit(panel.threshold)
    qtbot.mouseClick(page.pick, LEFT)
    for_misses = session.thresholds.bag
    qtbot.keyClick(page.kind, Qt.Key.Key_Down)
    assert "12 background bags can only show a false alarm rate" in page.shortfall.text()
    assert session.thresholds.bag != for_misses
    settle(session)
    again = bagstudio.train(session.project.path)
    assert again.thresholds.bag == pytest.approx(session.thresholds.bag)


def test_stability_is_measured_on_request(qtbot, panel, train, settle):
    train(panel.session)
    qtbot.mouseClick(panel.scores.stability, LEFT)
    settle(panel.session)
    assert "agree on" in panel.scores.note.text()


def test_one_click_adopts_a_compared_method(qtbot, panel, visit, settle):
    page = visit(panel.compare)
    qtbot.mouseClick(page.start, LEFT)
    settle(panel.session)
    page.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    row = next(r for r in range(page.table.rowCount()) if page.table.item(r, 0).text() == "inherit")
    click_cell(qtbot, page.table, row, 3)
    settle(panel.session)
    assert panel.session.model.settings.method == "inherit"


def test_kinds_of_label_are_plotted(qtbot, panel, visit, settle):
    page = visit(panel.study)
    qtbot.mouseClick(page.start, LEFT)
    settle(panel.session)
    assert [chart.title for chart in page.charts.charts] == ["Bags", "Instances"]
    # The line drawn last, which no other can hide. Its dot in the legend is under 50 pixels.
    assert pixels_of(page.charts, "#cc79a7") > 100
    assert "5 folds" in page.verdict.text()


def test_the_exported_model_and_predictions_are_those_on_screen(
    qtbot, table_session, table_file, train, settle, tmp_path
):
    train(table_session)
    dialog = ExportDialog(table_session)
    qtbot.addWidget(dialog)
    dialog.show()
    assert not dialog.boxes["masks"].isEnabled()
    dialog.folder.setText(str(tmp_path / "out"))
    qtbot.mouseClick(dialog.go, LEFT)
    settle(table_session)
    shown = table_session.prediction.bag_proba[:, 0]
    model = bagstudio.load_model(tmp_path / "out" / "model.bagmodel")
    assert [float(row["p_bad"]) for row in read_rows(tmp_path / "out" / "bags.csv")] == list(shown)
    assert np.array_equal(bagstudio.predict(model, table_file).bag_proba[:, 0], shown)
    assert np.array_equal(
        bagstudio.predict(bagstudio.train(table_file), table_file).bag_proba[:, 0], shown
    )
    assert model.held_out["bag"]["auc"] > 0.9

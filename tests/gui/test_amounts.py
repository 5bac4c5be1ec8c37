"""Counts, numbers and grades, from a raw file to the scores, by clicks and keys alone."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.gui.dialogs.import_data.dialog import ImportDialog
from bagstudio.gui.panels.label_editor.amounts import parse_value
from bagstudio.gui.views.overlay.legend import Legend
from bagstudio.project import Project
from tests.gui import drive


def write(path, column=None, label=None):
    """30 bags of 5 rows, whose x rises with the bag's number."""
    rng = np.random.default_rng(0)
    lines = ["bag,x,y" + (f",{column}" if column else "")]
    for bag in range(30):
        for x, y in rng.normal((bag / 5, 0), 0.3, (5, 2)):
            lines.append(f"b{bag:02},{x:.3f},{y:.3f}" + (f",{label(bag)}" if column else ""))
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def opened(window, session, tmp_path):
    def open_table(column=None, label=None, **options):
        path = write(tmp_path / "bags.csv", column, label)
        dataset = formats.read(path, DataOptions(label=column, **options))
        drive.open_dataset(session, dataset, tmp_path / "bags.bagproj")
        return window.workbench

    return open_table


def keys(window, text):
    drive.press(window, *("Return" if key == "\n" else key for key in text))


def said(session, count):
    return [session.dataset.labels.words(bag) for bag in range(count)]


def tabs(results):
    return [results.tabText(tab) for tab in range(results.count()) if results.isTabVisible(tab)]


def test_numbers_are_typed_and_enter_moves_on(window, session, opened, errors):
    bench = opened()
    drive.click(bench.kind.buttons["number"])
    assert not bench.classes.isVisible() and not bench.scenario.isVisible()
    keys(window, "6.5\n0,25\n-3\n\n7")
    session.labels_changed.emit()  # As Live does, in the middle of a number.
    keys(window, "1")
    drive.press(window, "PgDown")
    assert said(session, 6) == ["6.5", "0.25", "-3", "", "71", ""]
    keys(window, "1..2\n")
    assert "not a number" in bench.this_bag.editor.error.text() and session.current_bag == 5
    drive.press(window, "Escape", "Ctrl+Z")
    assert said(session, 6) == ["6.5", "0.25", "-3", "", "", ""] and not errors


def test_a_count_on_a_table_is_of_its_rows(window, session, opened):
    bench = opened()
    drive.click(bench.kind.buttons["count"])
    keys(window, "0\n3\n9\n")
    assert said(session, 3) == ["0", "3", ""] and session.dataset.labels.counted
    assert "only 5 rows" in bench.this_bag.editor.error.text()


def test_grades_have_the_keys_in_their_names_and_can_be_reordered(window, session, opened):
    bench = opened()
    drive.click(bench.kind.buttons["grade"])
    drive.type_into(QApplication.focusWidget(), "0, 2+, 1+")
    keys(window, "1021")
    drive.press(window, "PgUp", "Del")
    bench.grades.tree.setCurrentItem(bench.grades.tree.topLevelItem(2))
    drive.click(bench.grades.up)
    assert session.grades == ("0", "1+", "2+") and said(session, 4) == ["1+", "0", "2+", ""]
    assert session.dataset.labels.numbers[:3].tolist() == [1, 0, 2]
    bench.grades.menu.actions()[1].trigger()
    assert said(session, 3) == ["", "0", "2+"] and session.labelled.sum() == 2


def test_the_kind_is_kept_before_there_is_a_label(session, opened):
    drive.click(opened().kind.buttons["number"])
    path = session.project.path
    session.open(None)
    session.open(Project.open(path))
    assert session.quantity == "number"


def test_the_kind_changes_after_the_import_and_undo_takes_it_back(session, opened, errors):
    bench = opened("label", lambda bag: bag // 10)
    before = said(session, 30)
    for kind in ("grade", "count", "number", None):
        drive.click(bench.kind.buttons[kind])
        assert session.quantity == kind and said(session, 30) == before
    assert session.classes == ("0", "1", "2") and not errors
    session.undo()
    assert bench.kind.buttons["number"].isChecked() and not session.classes


@pytest.mark.parametrize(
    ("kind", "column"), [("grade", None), ("count", "label"), ("number", "label")]
)
def test_added_data_is_read_as_the_chosen_kind(window, session, opened, tmp_path, kind, column):
    drive.click(opened("label", lambda bag: bag // 10).kind.buttons[kind])
    more = write(tmp_path / "more.csv", column, lambda bag: bag % 3)
    more.write_text(more.read_text().replace("\nb", "\nc").replace(",0.", ",1."))
    window.open_actions.add(more)
    dialog = drive.dialog(window, ImportDialog)
    drive.settle(session)
    drive.click(dialog.import_button)
    drive.settle(session)
    labels = session.dataset.labels
    assert len(labels) == 60 and labels.measured.sum() == (60 if column else 30)
    assert len(labels.by_target()) == 1


@pytest.mark.parametrize(
    ("kind", "column"), [("grade", None), ("count", None), ("number", "label")]
)
def test_an_applied_model_brings_its_kind(window, session, opened, train, tmp_path, kind, column):
    drive.click(opened("label", lambda bag: bag // 10).kind.buttons[kind])
    train(session)
    new = write(tmp_path / "new.csv", column, lambda bag: bag // 10)
    window.apply_actions.apply_to(session.model, new)
    drive.settle(session)
    assert session.training.applied and session.quantity == kind
    assert session.grades == ("0", "1", "2") * (kind == "grade")
    assert "predicted: " in window.status.summary.text()
    session.set_current_bag(0)  # The wall of verdicts begins with the most doubtful.
    keys(window, "2" if kind == "grade" else "2\n")
    assert said(session, 1) == ["2"] and len(session.dataset.labels.by_target()) == 1


def test_words_cannot_become_numbers(session, opened, errors):
    bench = opened("label", lambda bag: ("mild", "severe", "moderate")[bag % 3])
    drive.click(bench.kind.buttons["number"])
    assert "'mild' is not a number" in errors[0] and bench.kind.buttons[None].isChecked()
    drive.click(bench.kind.buttons["grade"])
    assert session.grades == ("mild", "moderate", "severe")


def test_the_import_shows_its_guess_and_offers_the_others(session, tmp_path, qtbot, settle):
    dialog = ImportDialog(session, write(tmp_path / "bags.csv", "label", lambda bag: bag // 10))
    qtbot.addWidget(dialog)
    dialog.show()
    settle(session)
    form = dialog.labels
    assert form.kind.currentText().endswith("(auto)") and not form.grades.isVisible()
    assert "If these are grades" in dialog.details.toPlainText()
    drive.pick(form.kind, "Grades, in order")
    settle(session)
    assert form.grades.text() == "0, 1, 2" and not form.background.isVisible()
    drive.activate(dialog)
    drive.type_into(form.grades, "2, 1, 0")
    settle(session)
    assert dialog.isVisible() and list(dialog.preview.counts.classes) == ["2", "1", "0"]


def test_the_import_offers_a_column_with_one_value_a_bag(session, tmp_path, qtbot, settle):
    dialog = ImportDialog(
        session, write(tmp_path / "bags.csv", "pKi", lambda n: 5 + n * 7 % 30 / 7)
    )
    qtbot.addWidget(dialog)
    dialog.show()
    settle(session)
    offered = [button for button in dialog.findings.fixes if button.isVisible()]
    assert [button.text() for button in offered] == ["Label by 'pKi'"]
    drive.click(offered[0])
    settle(session)
    assert "30 of 30 bags have a number:\n    from 5 to 9.14" in dialog.details.toPlainText()
    assert not offered[0].isVisible()


def test_a_number_is_shown_in_its_own_units_and_without_classes(session, opened, train):
    bench = opened("pKi", lambda bag: 100.5 + bag)
    drive.pick(bench.aggregate.choice, "Mean")
    train(session)
    estimates = session.prediction.estimates
    assert estimates.aggregate == "mean"
    assert tabs(bench.results) == ["Scores", "Predicted against given", "Progress", "Compare"]
    assert estimates.words(0) in bench.bag_list.rows.index(0).data(Qt.AccessibleTextRole)
    drive.pick(bench.bag_list.order, "Highest prediction first")
    assert (np.diff(estimates.value[session.listed_bags]) <= 0).all()
    for name in bench.views.views:
        bench.views.show_view(name)
        drive.settle(session)
        bench.grab()
    bench.views.show_view("Table")
    drive.settle(session)
    title, ends = bench.findChild(Legend).accessibleDescription().split(": ")
    low, high = map(float, ends.split(" to "))
    assert title == "Predicted pKi of each row" and 90 < low < 105 < 125 < high < 140


def test_a_point_of_the_plot_leads_to_its_bag(session, opened, train):
    bench = opened("pKi", lambda bag: 100.5 + bag)
    train(session)
    bench.show_results(True)
    bench.results.setCurrentWidget(bench.results.curves)
    drive.settle(session)
    charts = bench.results.curves.charts
    charts.grab()
    series = charts.charts[0].series[0]
    place = charts.mapFromScene(
        charts.plots[0].vb.mapViewToScene(QPointF(series.x[9], series.y[9]))
    )
    QTest.mouseClick(charts.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert session.current_bag == 9


def test_a_cell_of_the_grades_matrix_lists_its_bags(session, opened, train):
    bench = opened("label", lambda bag: ("low", "moderate", "high")[bag // 10], label_kind="grade")
    train(session)
    page = bench.results.confusion
    bench.show_results(True)
    bench.results.setCurrentWidget(page)
    assert page.table.horizontalHeaderItem(1).text() == "called moderate"
    page.table.cellClicked.emit(2, 2)
    assert len(session.listed_bags) == int(page.table.item(2, 2).text()) > 6
    assert (session.listed_bags >= 20).all()


@pytest.mark.parametrize(
    ("text", "whole"),
    [("1,200", False), ("6 nM", False), ("nan", False), ("2.5", True), ("-1", True)],
)
def test_a_doubtful_value_is_refused(text, whole):
    with pytest.raises(InputError):
        parse_value(text, whole)

"""Labelling in the main window, through clicks and keys."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QColorDialog,
    QComboBox,
    QLabel,
    QLineEdit,
)

from bagstudio.core.settings import Settings
from bagstudio.core.shapes import Shape
from bagstudio.gui.panels.scenario import IMPOSSIBLE
from bagstudio.project import edits, read_project
from tests.gui.drive import answer_text, click, dialog, pick, press, settle, type_into

QUICK = Settings(scenario="MI-SI", method="joint")


@pytest.fixture
def bench(window, table_session):
    return window.workbench


def labels(session, *bags):
    return [session.dataset.labels.bag_label(bag) for bag in bags]


def click_row(bench, row, modifier=Qt.KeyboardModifier.NoModifier):
    view = bench.bag_list.view
    place = view.visualRect(view.model().index(row)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, place)


def choose_from_class_menu(bench, text):
    next(action for action in bench.classes.menu.actions() if action.text() == text).trigger()


def test_number_keys_label_and_move_on_and_undo_takes_it_back(window, bench, session):
    press(window, "2", "1", "0")
    assert labels(session, 0, 1, 2) == ["bad", "good", None] and session.current_bag == 2
    assert "23 of 24 bags labelled" in window.status.summary.text()
    press(window, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z")
    assert labels(session, 0, 1, 2) == ["bad", "bad", "good"]
    click_row(bench, 3)
    click_row(bench, 5, Qt.KeyboardModifier.ShiftModifier)
    press(window, "1")
    assert labels(session, 3, 4, 5) == ["good"] * 3 and session.selected_bags.tolist() == [6]
    session.select_instances([36, 37])
    press(window, "2")
    assert session.dataset.labels.instance_counts()[6].tolist() == [2, 0]


def test_labelling_the_unlabelled_list_skips_no_bag(window, bench, session):
    session.label_bags(None, [4, 9, 15])
    pick(bench.bag_list.show_only, "Unlabelled")
    press(window, "2", "2", "2")
    assert labels(session, 4, 9, 15) == ["bad"] * 3
    assert bench.bag_list.empty.isVisible()


def test_the_list_searches_sorts_filters_and_shows_the_prediction(window, bench, session, train):
    bags = bench.bag_list
    type_into(bags.search, "G1")
    assert session.listed_bags.tolist() == list(range(10, 20))
    assert labels(session, 0) == ["good"], "a digit in the search field is not a label"
    session.set_settings(QUICK)
    train(session)
    pick(bags.order, "Likeliest bad")
    assert set(session.listed_bags[:5] % 2) == {1} and session.current_bag % 2 == 1
    assert "likely" in bags.rows.index(0).data(Qt.ItemDataRole.AccessibleTextRole)
    picture = bags.view.grab().toImage()
    colour = QColor(session.colour("bad"))
    assert any(picture.pixelColor(x, y) == colour for x in range(70, 100) for y in range(60))
    session.set_bag_filter("Wrong", [3, 2])
    assert session.listed_bags.tolist() == [3, 2] and session.current_bag == 3
    click(bags.chip)
    assert len(session.listed_bags) == 24


def test_classes_are_added_renamed_merged_and_deleted(window, bench, session):
    click(bench.classes.add)
    type_into(bench.classes.entry, "<b>chip & dent</b>")
    assert session.classes == ("good", "bad", "<b>chip & dent</b>")
    press(window, "3")
    assert labels(session, 0) == ["<b>chip & dent</b>"]
    for label in window.findChildren(QLabel):
        assert "<b>chip" not in label.text() or label.textFormat() == Qt.TextFormat.PlainText
    choose_from_class_menu(bench, "Rename…")
    answer_text(window, "chip")
    assert session.active_class == "chip"
    choose_from_class_menu(bench, "Change the colour…")
    dialog(window, QColorDialog).setCurrentColor(QColor("#123456"))
    dialog(window, QColorDialog).accept()
    assert session.colour("chip") == "#123456"
    choose_from_class_menu(bench, "Is the background")
    assert session.classes[2] == session.background == "chip"
    choose_from_class_menu(bench, "Merge into…")
    answer_text(window, "bad")
    assert labels(session, 0) == ["bad"]
    session.set_active_class("bad")
    choose_from_class_menu(bench, "Delete")
    assert session.classes == ("good",) and labels(session, 0) == [None]


def test_shares_are_typed_slid_or_counted_and_sets_ticked(window, bench, session):
    session.apply(edits.AddClass("worse"))
    panel = bench.this_bag
    click(panel.tabs.buttons()[1])
    shares = panel.editor
    type_into(shares.fields["good"], "20")
    type_into(shares.fields["bad"], "30")
    assert labels(session, 0)[0] == pytest.approx({"good": 0.2, "bad": 0.3, "worse": 0.5})
    QTest.keyClick(shares.sliders["bad"], Qt.Key.Key_Right)
    assert labels(session, 0)[0] == pytest.approx({"good": 0.2, "bad": 0.31, "worse": 0.49})
    type_into(shares.fields["bad"], "lots")
    assert shares.error.isVisible() and labels(session, 0)[0]["bad"] == pytest.approx(0.31)
    pick(shares.unit, "counts")
    for name, number in (("good", "10"), ("bad", "30"), ("worse", "0")):
        type_into(shares.fields[name], number)
    assert labels(session, 0)[0] == pytest.approx({"good": 0.25, "bad": 0.75})

    click_row(bench, 2)
    click(panel.tabs.buttons()[2])
    panel.editor.ticks.item(1).setCheckState(Qt.CheckState.Checked)
    press(window, "3")
    assert labels(session, 2) == [{"bad", "worse"}] and session.current_bag == 2


def test_a_share_that_is_still_being_typed_goes_to_its_own_bag(window, bench, session):
    click(bench.this_bag.tabs.buttons()[1])
    field = bench.this_bag.editor.fields["bad"]
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "40")
    press(window, "PgDown")
    assert labels(session, 0, 1) == [{"bad": 0.4, "good": 0.6}, "bad"]


def test_a_share_that_is_still_being_typed_survives_closing(window, bench, session):
    click(bench.this_bag.tabs.buttons()[1])
    field, path = bench.this_bag.editor.fields["bad"], session.project.path
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "40")
    window.close()
    assert read_project(path).labels.bag_label(0) == {"bad": 0.4, "good": 0.6}


def test_bags_are_merged_split_renamed_and_removed(window, bench, session):
    merge = window.commands.actions["Merge bags"]
    assert not merge.isEnabled() and "two or more" in merge.toolTip()
    click_row(bench, 2, Qt.KeyboardModifier.ControlModifier)
    press(window, "Ctrl+M", "F2")
    answer_text(window, "pair")
    assert session.dataset.bags.sizes[session.dataset.bag_names.index("pair")] == 12
    session.select_instances([0, 1])
    window.commands.actions["Split"].trigger()
    assert len(session.dataset) == 24
    press(window, "Ctrl+A", "Ctrl+Del")
    assert session.dataset is None and window.start_page.isVisible()
    press(window, "Ctrl+Z")
    assert bench.isVisible() and bench.bag_list.rows.rowCount() == 24


def test_the_picker_recommends_explains_and_checks_the_labels(window, bench, session):
    panel = bench.scenario
    assert panel.buttons["MI-MI"].isChecked() and "MI-MI is recommended" in panel.reason.text()
    click(panel.buttons["MI-SI"])
    assert session.resolved_settings().assumption == "at-least-one"
    pick(panel.assumption, IMPOSSIBLE)
    assert "fits equally well" in panel.warning.text()
    session.apply(edits.LabelInstances([12], "bad"))
    assert "bag02" in panel.warning.text()
    click(panel.show_conflicts)
    assert session.listed_bags.tolist() == [2]


def test_the_method_form_comes_from_the_declared_parameters(window, bench, session):
    panel = bench.method
    click(bench.scenario.buttons["MI-SI"])
    pick(panel.method, panel.method.itemText(panel.method.findData("joint")))
    click(window.workbench.method_line)
    click(panel.unfold)
    type_into(panel.editors["hidden"], "8")
    assert session.settings.params == {"hidden": 8}
    type_into(panel.editors["hidden"], "-1")
    assert "cannot be '-1'" in panel.error.text() and session.settings.params == {"hidden": 8}
    press(window, "Ctrl+Shift+C")
    assert "--method joint" in QApplication.clipboard().text()
    assert "--set hidden=8" in QApplication.clipboard().text()
    click(bench.scenario.follow)
    assert session.settings == Settings()


def test_train_asks_for_the_background_where_the_names_leave_it_open(window, bench, session):
    session.apply(edits.RenameClass("good", "fine"))
    session.apply(edits.SetBackground(None))
    session.set_settings(QUICK)
    click(window.commands.buttons["Train"])
    answer_text(window, "fine")
    settle(session)
    assert session.prediction.background == "fine"


def test_next_leads_from_one_unlabelled_bag_to_another(window, bench, session):
    session.label_bags(None, [3, 11, 20])
    press(window, "N", "1", "1", "1")
    assert labels(session, 3, 11, 20) == ["good"] * 3
    assert "Every bag is labelled" in window.commands.buttons["Next"].toolTip()


def test_review_lists_a_wrong_label_and_says_why(window, bench, session, train):
    assert "Train first" in window.commands.buttons["Review"].toolTip()
    session.label_bags("good", [7])
    session.set_settings(QUICK)
    train(session)
    click(window.commands.buttons["Review"])
    assert session.current_bag == 7 and "predicted bad" in window.banners.shown["doubt"].text


def test_every_control_has_a_name_and_every_disabled_command_a_reason(window, bench):
    for panel in (bench.bag_list, bench.classes, bench.this_bag, bench.scenario, bench.method):
        for kind in (QAbstractButton, QComboBox, QLineEdit):
            for control in filter(kind.isVisible, panel.findChildren(kind)):
                assert control.accessibleName(), control
    disabled = [
        action
        for action in window.commands.actions.values()
        if action.isVisible() and not action.isEnabled()
    ]
    assert disabled and all(action.toolTip().endswith(".</qt>") for action in disabled)


def test_the_painting_on_an_image_is_cleared_at_once(window, image_session):
    for image in (0, 1):
        image_session.apply(edits.AddShape(image, Shape("stroke", ((8, 8),), "defect", 4)))
    image_session.set_current_bag(1)
    window.commands.actions["Clear the painting on this image"].trigger()
    assert image_session.dataset.labels.instance_counts().sum(axis=1)[:2].tolist() == [1, 0]

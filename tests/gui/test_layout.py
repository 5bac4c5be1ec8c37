"""The work comes first: the view's room, the folded parts, the words and the next step."""

import shutil

import pytest
from PySide6.QtWidgets import QLabel, QScrollArea, QSlider

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.thresholds import Thresholds
from bagstudio.gui import wording
from bagstudio.gui.dialogs.export import ExportDialog
from bagstudio.workflow.live.machine import Task
from tests.gui import drive


@pytest.mark.parametrize("size", [(1366, 768), (1920, 1080)])
def test_the_view_has_half_of_the_window_while_labelling(window, image_session, train, size):
    window.resize(*size)
    window.banners.tell("sample", "An introduction to the sample. " * 6)
    train(image_session)
    drive.press(window, "1")
    drive.settle(image_session)
    view = window.workbench.views.pages.currentWidget()
    assert window.size().toTuple() == size
    assert view.width() * view.height() >= size[0] * size[1] / 2


def test_nothing_is_cut_in_a_small_window(window, table_session, train):
    train(table_session)
    bench = window.workbench
    drive.click(window.status.details)
    drive.click(bench.scenario.line)
    drive.click(bench.method_line)
    drive.settle(table_session)
    assert window.size().toTuple() == (1280, 720)
    for area in bench.findChildren(QScrollArea):
        assert not area.isVisible() or area.widget().width() <= area.viewport().width()
    table = bench.results.scores.table
    assert table.rowCount() > 5 and table.verticalScrollBar().maximum() == 0


def test_the_scenario_is_open_until_the_first_label(window, image_session):
    scenario, path = window.workbench.scenario, image_session.project.path
    assert scenario.buttons["MI-SI"].isVisible()
    image_session.label_bags(None, [0])
    assert not scenario.buttons["MI-SI"].isVisible()
    assert scenario.line.text() == "photos → regions (MI-SI)"
    image_session.open(None)
    window.open_actions.open(path)
    drive.settle(image_session)
    assert not scenario.buttons["MI-SI"].isVisible()
    drive.click(scenario.line)
    assert scenario.buttons["MI-SI"].isVisible()
    words = " ".join(text.text() for text in window.workbench.findChildren(QLabel))
    assert "Photos (bags)" in words and "district" not in words


@pytest.mark.parametrize(("keys", "labelled"), [(["1"], 1), (["Ctrl+A", "1"], 8)])
def test_good_photos_are_labelled_straight_after_naming_their_class(
    window, session, image_folder, tmp_path, keys, labelled
):
    folder = shutil.copytree(image_folder, tmp_path / "line" / "photos")
    dataset = formats.read(folder, DataOptions().having(encoder="basic", tile=16))
    drive.open_dataset(session, dataset, tmp_path / "line.bagproj")
    drive.type_into(window.workbench.classes.entry, "good")
    assert "Ctrl+A" in window.workbench.next_step.text.text()
    drive.press(window, *keys)
    assert (session.labelled.sum(), window.workbench.classes.entry.text()) == (labelled, "")


def test_the_next_step_leads_from_labels_to_new_data(window, table_session):
    session, card = table_session, window.workbench.next_step
    session.label_bags(None, [5])
    assert card.button.text() == "Train"
    drive.click(card.button)
    drive.settle(session)
    assert card.button.text() == "Next"
    drive.click(card.button)
    assert session.current_bag == 5
    drive.press(window, "2")
    drive.click(card.button)
    drive.settle(session)
    assert card.button.text() == "Apply"


def test_one_threshold_moves_the_verdicts_and_the_sentence(window, table_session, train):
    session = table_session
    train(session)
    assert "finds 12 of 12 “bad” bags, with 0 false alarms in 12" in window.status.summary.text()
    drive.click(window.workbench.views.controls.limit)
    sliders = [each for each in window.findChildren(QSlider) if each.isVisible()]
    assert [each.accessibleName() for each in sliders] == ["Threshold"]
    sliders[0].setValue(20)
    assert session.model.thresholds.bag == 0.2
    session.set_thresholds(Thresholds(bag=0))
    assert "with 12 false alarms in 12" in window.status.summary.text()
    assert wording.prediction_words(session, 0) == "bad, over the threshold"


@pytest.mark.parametrize("waits", [True, False])
def test_export_answers_while_the_model_is_scored(
    window, table_session, tmp_path, monkeypatch, waits
):
    session, held_back = table_session, []
    runner = session.training.runner
    start, find = runner.start, session.jobs.find
    monkeypatch.setattr(
        runner, "start", lambda *job: held_back.append(job) if job[0] is Task.SCORE else start(*job)
    )
    monkeypatch.setattr(
        session.jobs,
        "find",
        lambda key: held_back if held_back and key is Task.SCORE else find(key),
    )
    session.training.train()
    drive.wait_until(lambda: held_back)
    window.commands.actions["Export"].trigger()
    dialog = window.findChild(ExportDialog)
    assert dialog.isVisible() and "being scored" in dialog.waiting.text()
    dialog.folder.setText(str(tmp_path / "out"))
    drive.click(dialog.go if waits else dialog.at_once)
    assert dialog.isVisible() == waits
    if waits:
        start(*held_back.pop())
    assert "Exported" in drive.answer(window, "Close")
    assert (tmp_path / "out" / "bags.csv").exists()
    assert (session.evaluation is not None) == waits
    held_back.clear()

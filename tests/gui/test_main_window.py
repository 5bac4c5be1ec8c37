"""Whole jobs in the main window, and what happens when things go wrong."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QMimeData, QObject, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QPushButton

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import WriteError
from bagstudio.core.progress import Progress
from bagstudio.core.settings import Settings
from bagstudio.gui import app, crashes, user_folder
from bagstudio.gui.actions import help as helping
from bagstudio.gui.dialogs.export import ExportDialog
from bagstudio.gui.dialogs.import_data.dialog import ImportDialog
from bagstudio.gui.widgets import theme
from bagstudio.model.model import load_model
from bagstudio.project import Project, edits
from tests.gui.drive import (
    answer,
    answer_path,
    click,
    dialog,
    press,
    settle,
    type_into,
    wait_until,
)

QUICK = Settings(scenario="MI-SI", method="joint")
BASIC = DataOptions().having(encoder="basic", tile=16)


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *buttons))


def accept_import(window):
    importing = dialog(window, ImportDialog)
    settle(window.session)
    click(importing.import_button)
    settle(window.session)


def banner(window, name):
    wait_until(lambda: name in window.banners.shown and window.banners.shown[name].isVisible(), 30)
    return window.banners.shown[name]


@pytest.fixture
def own_photos(image_folder, tmp_path):
    return shutil.copytree(image_folder, tmp_path / "today" / "photos")


def test_from_unlabelled_photos_to_a_model_applied_to_another_folder(
    window, session, own_photos, image_folder, tmp_path, errors
):
    window.open_actions.create(own_photos, BASIC)
    settle(session)
    assert session.project.path.parent == user_folder.projects_folder()
    assert "Add classes" in window.commands.buttons["Train"].toolTip()
    for name in ("good", "defect"):
        type_into(QApplication.focusWidget(), name)
    session.set_settings(QUICK)
    press(window, *"121212")
    settle(session)
    assert session.prediction.bag_predictions == ["good", "defect"] * 4
    assert "held-out" in window.status.summary.text()

    click(window.commands.buttons["Export"])
    export = dialog(window, ExportDialog)
    export.folder.setText(str(tmp_path / "out"))
    click(export.go)
    answer(window, "Close")
    model = load_model(next((tmp_path / "out").glob("*.bagmodel")))
    first, said = session.project.path, session.prediction.bag_proba
    np.testing.assert_allclose(model.predict(session.dataset).bag_proba, said, atol=1e-6)

    window.commands.actions["Apply this model to other data"].trigger()
    answer(window, "A folder…")
    answer_path(window, image_folder)
    settle(session)
    assert session.project.path != first and not session.dataset.labels.labelled.any()
    np.testing.assert_allclose(session.prediction.bag_proba, said, atol=1e-6)
    press(window, "2")
    settle(session)
    assert session.training.applied and not session.stale, "a label must not replace the model"
    click(banner(window, "applied").buttons["Back to photos"])
    settle(session)
    assert session.project.path == first and session.training.up_to_date and not errors


def test_a_dropped_table_becomes_a_project_that_is_found_again(window, session, table_file):
    drop(window, table_file)
    accept_import(window)
    assert len(session.dataset) == 24 and window.windowTitle().startswith("parts")
    press(window, "2", "Ctrl+W")
    click(window.start_page.recent.itemAt(0).widget())
    assert session.dataset.labels.bag_label(0) == "bad"
    press(window, "Ctrl+W")
    drop(window, table_file)
    answer(window, "Go on")
    assert session.dataset.labels.bag_label(0) == "bad"


def test_a_sample_opens_as_a_copy_trains_and_says_what_to_try(window, session):
    click(window.start_page.cards["cell-groups"])
    settle(session)
    assert session.project.path.is_relative_to(user_folder.projects_folder())
    assert session.predicted.all() and session.evaluation and banner(window, "sample").text


def test_save_as_moves_a_project_that_had_no_place(window, session, table_file, tmp_path):
    window.open_actions.create(table_file, DataOptions())
    wait_until(lambda: session.project)
    session.set_settings(QUICK)
    settle(session)
    unnamed = session.project.path
    press(window, "Ctrl+S")
    answer_path(window, tmp_path / "my étude")
    settle(session)
    assert session.project.path.name == "my étude.bagproj" and not unnamed.exists()
    assert user_folder.recent_projects() == [session.project.path] and session.training.up_to_date


def test_labels_go_out_and_come_back_and_data_is_added(window, table_session, table_file, tmp_path):
    session, actions = table_session, window.commands.actions
    actions["Export labels"].trigger()
    answer_path(window, tmp_path / "mine.csv")
    settle(session)
    press(window, "Ctrl+A", "0")
    drop(window, tmp_path / "mine.csv")
    answer(window, "Import as labels")
    accept_import(window)
    assert session.dataset.labels.codes.tolist() == [1, 0] * 12
    click(window.commands.buttons["Add data"])
    answer(window, "A file…")
    (tmp_path / "more.csv").write_text(table_file.read_text().replace("\nbag", "\nnew"))
    answer_path(window, tmp_path / "more.csv")
    accept_import(window)
    assert len(session.dataset) == 48


def test_a_label_given_while_a_sheet_is_read_is_kept(window, table_session, tmp_path):
    session, sheet = table_session, tmp_path / "few.csv"
    sheet.write_text("bag,label\nbag02,bad\nbag03,good\n")
    window.open_actions.import_labels(sheet)
    settle(session)
    dialog(window, ImportDialog).accept()
    session.label_bags("bad", [0])
    settle(session)
    assert [session.dataset.labels.bag_label(bag) for bag in (0, 2, 3)] == ["bad", "bad", "good"]


def test_an_import_does_not_push_out_the_data_that_is_being_added(window, image_session, tmp_path):
    Image.new("RGB", (96, 64), "blue").save(tmp_path / "more.png")
    square = {"label": "defect", "shape_type": "rectangle", "points": [[32, 16], [64, 48]]}
    (tmp_path / "photo1.json").write_text(json.dumps({"shapes": [square]}))
    window.open_actions.add(tmp_path / "more.png")
    window.open_actions.import_shapes(tmp_path)
    wait_until(lambda: image_session.project.shapes(1), 30)
    settle(image_session)
    assert len(image_session.dataset) == 9


def test_dropped_data_gets_a_model_that_has_seen_every_label(
    window, table_session, table_file, train
):
    session = table_session
    train(session)
    session.apply(edits.RenameClass("bad", "worn"))
    drop(window, table_file)
    answer(window, "Apply the model to it")
    settle(session)
    assert session.training.applied and "worn" in session.model.classes


def test_shapes_from_another_program_become_instance_labels(window, image_session, tmp_path):
    square = {"label": "defect", "shape_type": "rectangle", "points": [[32, 16], [64, 48]]}
    (tmp_path / "photo1.json").write_text(json.dumps({"shapes": [square]}))
    window.commands.actions["Import shapes"].trigger()
    answer_path(window, tmp_path)
    settle(image_session)
    assert image_session.dataset.labels.instance_counts()[1].tolist() == [4, 0]


def test_a_saved_model_scores_itself_on_new_labelled_data(window, table_session, train):
    session = table_session
    session.set_settings(QUICK)
    session.label_bags(None, range(12, 24))
    train(session)
    model = session.model
    session.apply(edits.RemoveBags(range(12)))
    session.training.use(model)
    session.label_bags("good", range(0, 12, 2))
    session.label_bags("bad", range(1, 12, 2))
    settle(session)
    assert session.training.applied and session.evaluation.score > 0.9
    assert "saved model" in window.status.summary.text()


def test_a_saved_model_with_other_tiles_is_applied_to_this_project(
    window, image_session, train, tmp_path
):
    session = image_session
    session.set_settings(QUICK)
    train(session)
    session.model.save(tmp_path / "m.bagmodel")
    said = session.prediction.bag_proba
    session.apply(edits.SetRecipe(DataOptions().having(encoder="basic", tile=32)))
    settle(session)
    drop(window, tmp_path / "m.bagmodel")
    answer(window, "This project")
    answer(window, "Use the model's settings")
    settle(session)
    assert session.training.applied
    np.testing.assert_allclose(session.prediction.bag_proba, said, atol=1e-6)


def test_nothing_is_downloaded_before_the_user_agrees(window, session, own_photos, monkeypatch):
    from bagstudio.media.encoding.weights import Download

    monkeypatch.setattr(Download, "at_hand", lambda self: None)
    drop(window, own_photos)
    asking = banner(window, "encoding")
    settle(session)
    assert "one-time download" in asking.text and not session.encoded.any()
    step = window.workbench.next_step.text
    assert step.text().startswith("The encoder is missing")
    click(asking.buttons["Use basic"])
    settle(session)
    assert session.encoded.all() and "encoding" not in window.banners.shown
    assert "encoder" not in step.text()


@pytest.mark.parametrize("name", ["gone.csv", "junk.bagproj", "junk.bagmodel"])
def test_a_bad_file_gets_one_message_and_the_open_project_stays(
    window, table_session, tmp_path, errors, name
):
    if name != "gone.csv":
        (tmp_path / name).write_bytes(b"junk" * 100)
    window.open_actions.open(tmp_path / name)
    assert name in answer(window, "OK")
    assert len(errors) == 1 and len(table_session.dataset) == 24


def test_on_a_full_disk_the_label_is_refused_and_a_retry_works(window, table_session, monkeypatch):
    def full(*args):
        raise WriteError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr("bagstudio.project.storage.archive.Archive.write", full)
        press(window, "2")
        assert answer(window, "OK") == "The disk is full."
    assert (table_session.current_bag, table_session.dataset.labels.bag_label(0)) == (0, "good")
    press(window, "2")
    assert table_session.dataset.labels.bag_label(0) == "bad"


def test_a_second_window_can_look_but_not_write(window, table_session):
    session, path = table_session, table_session.project.path
    session.open(None)
    with Project.open(path):
        window.open_actions.open(path)
        reason = banner(window, "read-only").text
        press(window, "2")
        assert answer(window, "OK") == reason
    press(window, "2")
    assert session.dataset.labels.bag_label(0) == "bad" and "read-only" not in window.banners.shown


def test_moved_images_are_flagged_and_a_packed_project_has_its_own(
    window, session, own_photos, tmp_path
):
    from bagstudio.gui.dialogs.bagging.relink import RelinkDialog

    window.open_actions.create(own_photos, BASIC)
    settle(session)
    path = session.project.path
    window.commands.actions["Pack project"].trigger()
    answer_path(window, tmp_path)
    own_photos.rename(tmp_path / "elsewhere")
    window.open_actions.open(path)
    assert "8 files cannot be found" in banner(window, "files").text
    click(banner(window, "files").buttons["Relink…"])
    dialog(window, RelinkDialog).reject()
    window.open_actions.open(tmp_path / "photos packed" / path.name)
    settle(session)
    assert "files" not in window.banners.shown and len(session.dataset) == 8


def test_an_unexpected_error_is_logged_and_can_be_copied(window, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    crashes.install(window)
    button = QPushButton(window)
    button.clicked.connect(lambda: {}["a <key>"])
    button.click()
    assert "labels are saved" in answer(window, "Copy the details and close")
    assert "KeyError: 'a <key>'" in QApplication.clipboard().text()
    assert "KeyError" in crashes.log_path().read_text()


def test_the_look_and_the_layout_are_remembered(window, table_session, qtbot):
    window.commands.actions["Dark"].trigger()
    assert window.workbench.bag_list.grab().toImage().pixelColor(2, 2).name() == theme.DARK.surface
    window.workbench.moveSplitter(300, 1)
    width = window.workbench.sizes()[0]
    window.close()
    again = type(window)(table_session)
    qtbot.addWidget(again)
    again.resize(1280, 720)
    again.show()
    again.open_actions.open(next(user_folder.home_folder().parent.glob("*.bagproj")))
    settle(table_session)
    assert (
        again.workbench.sizes()[0] == width and user_folder.preferences().value("scheme") == "dark"
    )


def test_the_look_follows_the_system(qapp, monkeypatch):
    theme.apply(qapp, "system")
    monkeypatch.setattr(type(qapp.styleHints()), "colorScheme", lambda _: Qt.ColorScheme.Dark)
    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert qapp.palette().window().color().name() == theme.DARK.window


def test_help_opens_the_manual_and_no_two_commands_share_a_key(window, table_session):
    press(window, "F1")
    manual = dialog(window, helping.Manual)
    assert "bagstudio" in manual.pages.toPlainText().lower()
    manual.close()
    keys = helping.shortcuts(window)
    # The wall is never on screen with the image, whose keys for a finding it shares.
    assert [keys.pop(f"{verb} the verdict") for verb in ("Accept", "Overrule")] == ["Y", "X"]
    assert keys["Train"] == "Ctrl+T" and len(set(keys.values())) == len(keys)
    window.commands.actions["Shortcuts"].trigger()
    dialog(window, QDialog).close()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_names_a_command_that_needs_none(monkeypatch, capsys):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert app.main(["--sample", "musk"]) == 2
    assert "bagstudio evaluate" in capsys.readouterr().err


def test_where_qt_cannot_start_it_says_what_to_install():
    command = [sys.executable, "-m", "bagstudio"]
    environment = os.environ | {"QT_QPA_PLATFORM": "absent"}
    ended = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)
    assert ended.returncode == 2 and "apt install libxcb-cursor0" in ended.stderr


def test_the_real_program_trains_a_sample_and_leaves_no_process(tmp_path):
    script = """
from PySide6.QtWidgets import QApplication
from bagstudio.gui import app

def launch(*args, launch=app.launch):
    window = launch(*args)
    window.session.model_changed.connect(lambda: window.session.model and QApplication.exit(7))
    return window

app.launch = launch
raise SystemExit(app.main(["--sample", "cell-groups"]))
"""
    # The output stays open, and so this waits, for as long as any worker lives.
    ended = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        text=True,
        timeout=240,
        env=os.environ | {"BAGSTUDIO_HOME": str(tmp_path)},
    )
    assert ended.returncode == 7 and "Traceback" not in ended.stderr, ended.stderr


def test_a_job_that_moves_the_progress_bar_paints_nothing_mid_edit(window, table_session, qtbot):
    """Between two signals of one edit, some panels still hold the data of before."""
    painted = []

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            painted.extend([watched] * (event.type() == QEvent.Type.Paint))
            return False

    settle(table_session)
    job = table_session.jobs.run("read", int)
    job.progress = Progress("Reading", 1, 4)
    watcher = Watcher()
    window.status.progress.installEventFilter(watcher)
    table_session.jobs.changed.emit()
    assert not painted
    QApplication.sendPostedEvents(window.status)
    assert window.status.progress.value() == 250
    settle(table_session)

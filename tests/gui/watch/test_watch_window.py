"""Watching a folder from the window, with a real watching process."""

import shutil

from bagstudio.gui.watch.window import WatchWindow
from bagstudio.media.images.encoders.dinov2 import Dinov2
from bagstudio.workflow.review.kept_models import kept_models
from bagstudio.workflow.watch.judging import Judge
from bagstudio.workflow.watch.watcher import watch
from tests.gui import drive
from tests.made import read_rows


def opened(window):
    window.commands.actions["Watch a folder"].trigger()
    return window.findChild(WatchWindow)


def test_a_folder_is_watched_stopped_and_caught_up(
    window, image_session, train, image_folder, tmp_path
):
    train(image_session)
    (camera := tmp_path / "camera").mkdir()
    watching = opened(window)
    board, setup = watching.board, watching.setup
    drive.wait_until(lambda: setup.model is not None)
    assert not watching.toggle.isEnabled() and "folder to watch" in watching.status.text()
    drive.type_into(setup.folder_field, str(camera))
    drive.type_into(setup.output_field, str(tmp_path / "out"))
    shutil.copy(image_folder / "photo1.png", camera / "<b>1.png")
    drive.click(watching.toggle)
    drive.wait_until(lambda: board.verdict.text() == "defect")
    assert "<b>1.png" in board.file.text() and board.rows.topLevelItemCount() == 1
    middle = board.picture.grab().toImage().pixelColor(board.picture.rect().center())
    assert middle.red() > 180 and middle.green() < 70
    drive.click(watching.toggle)
    drive.wait_until(lambda: watching.runner.state == "stopped")

    shutil.copy(image_folder / "photo0.png", camera)
    drive.click(watching.toggle)
    drive.wait_until(lambda: board.verdict.text() == "good")
    assert board.total_counts.text().split("\n")[:3] == ["2", "1 (50%)", "1 (50%)"]
    board.recent.setCurrentItem(board.recent.topLevelItem(1))
    assert board.verdict.text() == "defect"
    drive.click(board.latest)
    assert board.verdict.text() == "good"
    watching.close()
    assert len(read_rows(tmp_path / "out" / "bags.csv")) == 2
    drive.settle(image_session)
    assert len(kept_models(image_session.project)) == 1
    # The next day's window has the folders and the model of this one.
    again = WatchWindow(image_session, window)
    assert (again.setup.folder, again.setup.why_not()) == (camera, "")


def test_the_results_of_another_model_are_kept_apart(window, table_session, train, table_file):
    train(table_session)
    home = table_session.project.path.parent
    (inbox := home / "inbox").mkdir()
    shutil.copy(table_file, inbox)
    earlier = table_session.model.with_thresholds(type(table_session.model.thresholds)(bag=0.9))
    list(watch(earlier, inbox, home / "out", once=True, settle=0))
    watching = opened(window)
    drive.wait_until(lambda: watching.setup.model is not None)
    drive.type_into(watching.setup.folder_field, str(inbox))
    drive.type_into(watching.setup.output_field, str(home / "out"))
    drive.click(watching.toggle)
    assert "another model" in drive.answer(watching, "Use a new folder")
    drive.wait_until(lambda: watching.board.verdict.text() == "12 of 24 bad")
    watching.close()
    assert [len(read_rows(home / name / "bags.csv")) for name in ("out", "out 2")] == [24, 24]


def test_weights_are_downloaded_only_once_the_user_agrees(
    window, table_session, train, monkeypatch, tmp_path
):
    train(table_session)
    monkeypatch.setattr(Judge, "download", lambda judge: Dinov2.download)
    watching = opened(window)
    drive.wait_until(lambda: watching.setup.model is not None)
    (inbox := tmp_path / "inbox").mkdir()
    drive.type_into(watching.setup.folder_field, str(inbox))
    drive.type_into(watching.setup.output_field, str(tmp_path / "out"))
    drive.click(watching.toggle)
    assert "88 MB" in drive.answer(watching, "Cancel") and watching.runner.state == "stopped"
    drive.click(watching.toggle)
    drive.answer(watching, "Download")
    drive.wait_until(lambda: watching.runner.state == "watching")
    watching.close()

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from bagstudio.core.texts import Texts
from bagstudio.gui.dialogs.bagging import dialogs
from bagstudio.gui.dialogs.bagging.dialogs import KeepTogetherDialog, MakeBagsDialog
from bagstudio.gui.dialogs.bagging.relink import RelinkDialog
from bagstudio.project.files.links import check_files
from tests.gui import drive
from tests.project.made import photos, table


@pytest.fixture
def rows(session, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "PAUSE_MS", 1)
    donors = Texts.of(["<b>ann", "<b>ann", "bo", "bo", "bo", "bo", "cy", "cy"])
    return drive.open_dataset(session, table(extras={"donor": donors}), tmp_path / "p.bagproj")


def opened(qtbot, dialog):
    qtbot.addWidget(dialog)
    dialog.open()
    return dialog


def choose(dialog, title):
    next(way for way in dialog.ways.buttons() if way.text() == title).click()


def listed(qtbot, dialog):
    qtbot.waitUntil(dialog.ok.isEnabled)
    items = map(dialog.table.topLevelItem, range(dialog.table.topLevelItemCount()))
    return [tuple(map(item.text, range(3))) for item in items]


def test_ticking_a_column_previews_the_bags_and_the_button_makes_them(qtbot, rows):
    dialog = opened(qtbot, MakeBagsDialog(rows))
    qtbot.waitUntil(lambda: "Tick a column" in dialog.summary.text())
    assert not dialog.ok.isEnabled()
    dialog.page.columns.setCurrentRow(0)
    qtbot.keyClick(dialog.page.columns, Qt.Key.Key_Space)
    assert listed(qtbot, dialog) == [("<b>ann", "2", "good"), ("bo", "4", ""), ("cy", "2", "bad")]
    assert "dropped" in dialog.notes.text() and len(rows.dataset) == 4
    qtbot.mouseClick(dialog.ok, Qt.MouseButton.LeftButton)
    assert not dialog.isVisible() and rows.dataset.bag_names == ("<b>ann", "bo", "cy")
    rows.undo()
    assert len(rows.dataset) == 4


def test_an_outdated_preview_is_never_applied(qtbot, rows):
    dialog = opened(qtbot, MakeBagsDialog(rows))
    choose(dialog, "At random")
    dialog.within.click()
    assert [size for _, size, _ in listed(qtbot, dialog)] == ["8"]
    dialog.page.members.setValue(4)
    dialog.accept()
    assert dialog.isVisible() and len(rows.dataset) == 4
    assert [size for _, size, _ in listed(qtbot, dialog)] == ["4", "4"]


def test_a_way_that_does_not_fit_and_a_bad_pattern_say_why(qtbot, rows, errors):
    dialog = opened(qtbot, MakeBagsDialog(rows))
    folders = dialog.ways.button(1)
    assert not folders.isEnabled() and "no subfolders" in folders.toolTip()
    choose(dialog, "Part of the name")
    dialog.page.pattern.lineEdit().clear()
    qtbot.keyClicks(dialog.page.pattern, "b*")
    qtbot.waitUntil(lambda: "brackets" in dialog.summary.text())
    assert not dialog.ok.isEnabled() and not errors


def test_keep_together_sets_and_clears_the_groups(qtbot, rows):
    dialog = opened(qtbot, KeepTogetherDialog(rows))
    dialog.page.columns.item(0).setCheckState(Qt.CheckState.Checked)
    assert listed(qtbot, dialog)[1] == ("bo", "2", "b1, b2")
    dialog.ok.click()
    assert (rows.dataset.bags.groups.tolist(), rows.dataset.group_source) == ([0, 1, 1, 2], "donor")
    again = opened(qtbot, KeepTogetherDialog(rows))
    assert len(listed(qtbot, again)) == 3
    choose(again, "Nothing")
    assert len(listed(qtbot, again)) == 4
    again.ok.click()
    assert rows.dataset.bags.groups is None


def test_choosing_a_folder_relinks_and_changed_images_can_be_taken_over(
    qtbot, session, tmp_path, settle
):
    drive.open_dataset(session, photos(tmp_path / "photos"), tmp_path / "p.bagproj")
    (tmp_path / "away").mkdir()
    (tmp_path / "photos" / "a.png").rename(tmp_path / "away" / "renamed.png")
    Image.new("RGB", (64, 48)).save(tmp_path / "photos" / "b.png")
    dialog = opened(qtbot, RelinkDialog(session, check_files(session.dataset)))
    assert dialog.heading.text() == "1 file changed, 1 file missing"
    dialog.look_in(tmp_path / "photos")
    qtbot.waitUntil(lambda: "None of the files" in dialog.status.text())
    qtbot.mouseClick(dialog.look, Qt.MouseButton.LeftButton)
    picker = dialog.findChild(QFileDialog)
    picker.setDirectory(str(tmp_path / "away"))
    picker.accept()
    qtbot.waitUntil(lambda: dialog.heading.text() == "1 file changed")
    qtbot.mouseClick(dialog.take, Qt.MouseButton.LeftButton)
    settle(session)
    assert not dialog.isVisible() and not check_files(session.dataset)
    assert session.dataset.sources[0].path.name == "renamed.png" and session.encoded.all()

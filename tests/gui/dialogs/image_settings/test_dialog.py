import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from bagstudio.gui.dialogs.image_settings.dialog import ImageSettingsDialog
from bagstudio.media.images.options import image_options
from tests.media.images.pictures import noise, read, save, save_slide, scan


@pytest.fixture
def opened(qtbot):
    dialogs = []

    def open_on(path, **options):
        dataset = read(path, **options)
        dialogs.append(ImageSettingsDialog(dataset))
        qtbot.addWidget(dialogs[-1])
        dialogs[-1].open()
        return settled(qtbot, dialogs[-1]), dataset.recipe

    return open_on


def settled(qtbot, dialog):
    qtbot.waitUntil(lambda: not dialog.loader.busy)
    return dialog


def accepted(qtbot, dialog):
    qtbot.mouseClick(dialog.ok, Qt.MouseButton.LeftButton)
    assert settled(qtbot, dialog).result() == QDialog.DialogCode.Accepted
    return dialog.options()


def lines_across(dialog):
    image = dialog.preview.grab().toImage()
    row = [image.pixelColor(x, image.height() // 2 + 9) for x in range(image.width())]
    yellow = np.array([colour.red() > colour.blue() + 30 for colour in row], int)
    return (np.diff(yellow) == 1).sum()


def test_the_grid_and_the_estimate_follow_the_tile_size(qtbot, opened, tmp_path):
    dialog, _ = opened(save(tmp_path / "a.png", np.zeros((128, 128), np.uint8)))
    assert (lines_across(dialog), "64 instances" in dialog.cost.text()) == (7, True)
    dialog.form.tile.setValue(32)
    settled(qtbot, dialog)
    assert (lines_across(dialog), "16 instances" in dialog.cost.text()) == (3, True)


def test_a_change_just_before_accepting_counts(qtbot, opened, tmp_path):
    dialog, _ = opened(save(tmp_path / "a.png", noise()))
    dialog.form.kind.setCurrentText("The whole image")
    assert image_options(accepted(qtbot, dialog)).tile == "whole"


def test_untouched_settings_come_back_unchanged(qtbot, opened, tmp_path):
    dialog, recipe = opened(save_slide(tmp_path / "a.tif", scan(), 0.252513), tile=64)
    assert dialog.form.microns.isVisible()
    assert accepted(qtbot, dialog) == recipe


def test_choosing_channels_finds_their_ranges(qtbot, opened, tmp_path):
    planes = noise(channels=5).transpose(2, 0, 1) * np.arange(1, 6, dtype=np.uint16)[:, None, None]
    tifffile.imwrite(tmp_path / "a.tif", planes, imagej=True)
    dialog, _ = opened(tmp_path)
    dialog.form.channels.selectAll()
    qtbot.keyClicks(dialog.form.channels, "2, 4")
    recipe = image_options(accepted(qtbot, dialog))
    assert (recipe.channels, recipe.intensity) == (("2", "4"), ("0:510", "0:1020"))


@pytest.mark.parametrize(
    ("field", "text"), [("channels", "red"), ("channels", "7"), ("weights", "x")]
)
def test_a_bad_entry_is_explained_and_cannot_be_accepted(qtbot, opened, tmp_path, field, text):
    dialog, _ = opened(save(tmp_path / "a.png", noise()), encoder="resnet18")
    qtbot.keyClicks(dialog.form.weights.line if field == "weights" else dialog.form.channels, text)
    settled(qtbot, dialog).accept()
    assert dialog.isVisible()
    assert field[:-1] in dialog.problem.text()
    assert not dialog.ok.isEnabled()

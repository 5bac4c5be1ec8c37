import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.settings import Settings
from bagstudio.gui import wording
from bagstudio.gui.dialogs.image_settings.dialog import ImageSettingsDialog
from bagstudio.gui.dialogs.inspection import InspectionDialog
from bagstudio.gui.views.canvas import tools
from bagstudio.project import edits
from tests.gui import drive
from tests.gui.views import look
from tests.media.recordings.video.clips import RED, write_clips


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return write_clips(tmp_path_factory.mktemp("clips"), 4)


@pytest.fixture
def view(session, clips, tmp_path, open_workspace):
    """The tab on a clip in which a red square passes at y 20 to 40, from 1 s to 2 s."""
    options = DataOptions().having(encoder="basic", tile=16, events="none")
    drive.open_dataset(session, formats.read(clips, options), tmp_path / "clips.bagproj")
    session.set_current_bag(1)
    workspace = open_workspace()
    workspace.resize(700, 640)
    look.calm(workspace)
    return workspace.views["Video"]


def at(view, seconds):
    canvas = view.timeline.canvas
    return QPoint(look.spot(canvas, 1000 * seconds, 0).x(), canvas.height() // 3)


def start_of(view):
    return view.session.dataset.sources[view.image].origin


def red(view):
    return look.amount(look.pixels(view.canvas), f"#{bytes(RED).hex()}", 25) > 500


def test_a_click_on_the_timeline_and_the_step_buttons_turn_to_a_frame(view):
    assert not red(view)
    look.click(view.timeline.canvas, at(view, 1.8))
    assert (start_of(view), red(view)) == (1.75, True)
    view.canvas.box.scaleBy((0.8, 0.8))
    zoom = view.canvas.box.zoom
    look.click(view.forth)
    assert (start_of(view), red(view), view.timeline.place) == (2, False, 2125)
    assert view.canvas.box.zoom == zoom and "0:02.12, frame 9 of 12" in view.note.text()


def test_a_clip_opens_on_its_finding_which_is_outlined_on_each_of_its_frames(view, train):
    session = view.session
    train(session)
    session.set_current_bag(3)
    drive.settle(session)
    look.calm(view)
    assert view.timeline.found()[0].box == (1000, 0, 1000, 1) and 1 <= start_of(view) < 2
    for seconds, shown in ((0.6, False), (1.1, True), (1.9, True)):
        look.click(view.timeline.canvas, at(view, seconds))
        assert bool(view.canvas.pins) == shown
    assert look.amount(look.pixels(view.timeline.canvas), session.colour("cart"), 40) > 500


def test_the_brush_labels_whole_frames_on_the_timeline_and_tiles_on_a_frame(view):
    session = view.session
    session.set_active_class("cart")
    view.tools.pick(tools.BRUSH)
    look.drag(view.timeline.canvas, [at(view, 1.02), at(view, 1.3), at(view, 1.48)])
    look.drag(view.canvas, [look.spot(view.canvas, x, 72) for x in (40, 41)])
    dataset = session.dataset
    counts = np.bincount(dataset.bags.frames[dataset.labels.instances >= 0], minlength=24)[12:]
    assert counts[1:].tolist() == [0, 0, 0, 48, 48, 0, 0, 0, 0, 0, 0] and 0 < counts[0] < 9


def test_it_plays_a_selected_stretch_with_the_frames_between_the_sampled_ones(view):
    look.drag(view.timeline.canvas, [at(view, 1.02), at(view, 1.3), at(view, 1.7)])
    seen = []
    view.player.moved.connect(seen.append)
    drive.click(view.play)
    drive.wait_until(lambda: not view.player.playing)
    assert 1 <= min(seen) <= max(seen) < 1.75 and start_of(view) == 1.5
    look.press(view.canvas, Qt.Key.Key_Escape)
    assert not len(view.session.selected_instances)


def test_the_dialogs_set_the_seconds_between_frames_and_the_least_duration(view, qtbot):
    session = view.session
    dialog = ImageSettingsDialog(session.dataset)
    qtbot.addWidget(dialog)
    dialog.show()
    dialog.form.interval.setValue(1)
    drive.wait_until(lambda: dialog.cost.text().startswith("12 frames, about 576 instances"))
    session.apply(edits.SetRecipe(dialog.options()))
    dialog.close()
    drive.settle(session)
    view.inspect()
    asking = drive.dialog(view.window(), InspectionDialog)
    asking.least.setText("1,5")
    drive.click(asking.ok)
    drive.settle(session)
    look.calm(view)
    assert session.dataset.recipe.min_size == "1.5 s" and "of 3" in view.note.text()


def test_under_a_number_the_timeline_shows_the_frames_that_it_comes_from(
    session, tmp_path, open_workspace, train
):
    clips = write_clips(tmp_path / "clips", 8)
    (clips / "labels.csv").write_text(
        "clip,load\n" + "".join(f"{n:02}.mp4,{2.5 * (n % 2)}\n" for n in range(8))
    )
    options = DataOptions(label_kind="number").having(encoder="basic", tile=8, events="none")
    drive.open_dataset(session, formats.read(clips, options), tmp_path / "clips.bagproj")
    session.set_settings(Settings(aggregate="mean"))
    train(session)
    session.set_current_bag(1)
    view = open_workspace().views["Video"]
    look.calm(view)
    pixels = look.pixels(view.timeline.canvas)
    scale = pixels.shape[1] / view.timeline.canvas.width()
    before, during = (
        look.amount(pixels[:, [round(at(view, seconds).x() * scale)]], wording.AMOUNT, 40)
        for seconds in (0.6, 1.6)
    )
    assert during > 10 and before < during / 4

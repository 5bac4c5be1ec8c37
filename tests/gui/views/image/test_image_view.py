import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.labels import Labels
from bagstudio.gui.views.image import pictures
from bagstudio.gui.widgets import theme
from bagstudio.project import Project, edits
from tests.gui import drive
from tests.gui.views import look
from tests.gui.views.look import amount, calm, click, colour_at, drag, pixels, press, rgb, spot
from tests.media.images.overlay.test_overlay import tiled

RED = np.array([220, 30, 30])
# In the test photos the red square is x 32 to 64, y 16 to 48, and tiles are 16 pixels.
SQUARE = 48, 32


def tinted(session, strength):
    return RED + (rgb(session.colour("defect")) - RED) * strength


def labelled(session):
    """The corners of the labelled tiles, with their classes."""
    dataset = session.dataset
    rows = np.flatnonzero(dataset.labels.instances >= 0)
    corners = map(tuple, dataset.bags.boxes[rows, :2].tolist())
    return dict(zip(corners, dataset.labels.classes[dataset.labels.instances[rows]], strict=True))


def words(widget):
    return [text.text() for text in widget.findChildren(QLabel) if text.isVisible()]


def test_the_heatmap_lies_on_the_defect_and_follows_the_opacity(photos):
    canvas, session = photos.views["Image"].canvas, photos.session
    assert colour_at(canvas, *SQUARE) == pytest.approx(tinted(session, 0.9 * 0.55), abs=3)
    assert colour_at(canvas, 8, 8) == pytest.approx([130] * 3, abs=22)
    press(photos.controls.opacity, Qt.Key.Key_End)
    assert colour_at(canvas, *SQUARE) == pytest.approx(tinted(session, 0.9), abs=3)


def test_the_threshold_hides_what_is_below_it_and_is_the_projects_own(photos):
    press(photos.controls.threshold, Qt.Key.Key_End)
    assert photos.session.thresholds.instance == 0.99
    assert colour_at(photos.views["Image"].canvas, *SQUARE) == pytest.approx(RED, abs=1)
    assert photos.verdict.shares.accessibleName() == "100% good, 0% defect"
    assert photos.session.thresholds.bag == 0.99
    assert photos.verdict.sureness.text() == "under the threshold"


def test_holding_a_key_hides_the_overlay_until_it_is_released(photos):
    canvas = photos.views["Image"].canvas
    before = pixels(canvas)
    QTest.keyPress(canvas, Qt.Key.Key_H)
    assert colour_at(canvas, *SQUARE) == pytest.approx(RED, abs=1)
    QTest.keyRelease(canvas, Qt.Key.Key_H)
    assert np.array_equal(pixels(canvas), before)


def test_each_layer_draws_its_own_picture(photos):
    canvas, session = photos.views["Image"].canvas, photos.session
    look.choose(photos.layers.layer, "Predicted classes")
    assert colour_at(canvas, *SQUARE) == pytest.approx(tinted(session, 0.55), abs=3)
    press(canvas, Qt.Key.Key_O)
    assert photos.layers.layer.currentText() == "Outlines"
    assert colour_at(canvas, *SQUARE) == pytest.approx(RED, abs=1)
    assert amount(pixels(canvas), session.colour("defect"), 30) > 500
    press(canvas, Qt.Key.Key_O)
    assert colour_at(canvas, *SQUARE)[2] > RED[2] + 15
    assert photos.controls.legend.title.text() == "How unsure the model is"


def test_a_probability_and_a_share_are_worded_apart(photos):
    assert {"97% likely", "Share of the area"} <= set(words(photos.verdict))
    assert photos.verdict.shares.accessibleName() == "85% good, 15% defect"
    look.hover(photos.views["Image"].canvas, spot(photos.views["Image"].canvas, 40, 24))
    assert photos.views["Image"].canvas.readout == "defect: 90% likely"


def test_a_score_is_never_called_a_probability(photos):
    look.predict_truth(photos.session, look.red_squares(photos.session.dataset), "defect", "score")
    calm(photos)
    look.hover(photos.views["Image"].canvas, spot(photos.views["Image"].canvas, 40, 24))
    assert photos.views["Image"].canvas.readout == "defect: score 0.90"
    assert photos.controls.legend.title.text().startswith("Score for")
    assert photos.layers.layer.findText("Uncertainty") < 0
    assert "Share of the area" not in words(photos.verdict)


def test_a_model_without_instances_says_how_to_get_a_heatmap(photos):
    look.predict_truth(
        photos.session, look.red_squares(photos.session.dataset), "defect", "nothing"
    )
    assert colour_at(photos.views["Image"].canvas, *SQUARE) == pytest.approx(RED, abs=1)
    assert "MI-SI" in photos.layers.layer.toolTip()


def test_an_overlay_is_marked_once_a_label_changes(photos):
    assert not photos.layers.stale.text()
    photos.session.label_bags("good")
    calm(photos)
    assert "Out of date" in photos.layers.stale.text()


def test_the_brush_paints_the_eraser_erases_and_both_undo(photos):
    canvas, session = photos.views["Image"].canvas, photos.session
    press(canvas, Qt.Key.Key_B)
    assert session.painting
    drag(canvas, [spot(canvas, 8, 8), spot(canvas, 88, 8)])
    assert labelled(session) == {(x, 0): "defect" for x in range(0, 96, 16)}
    top = spot(canvas, 0, 16).y()
    assert amount(pixels(canvas)[:top], session.colour("defect")) > 2000
    press(canvas, Qt.Key.Key_E)
    drag(canvas, [spot(canvas, 24, 8), spot(canvas, 88, 8)])
    assert labelled(session) == {(0, 0): "defect"}
    session.undo()
    session.undo()
    assert amount(pixels(canvas)[:top], session.colour("defect")) == 0
    press(canvas, Qt.Key.Key_Escape)
    assert not session.painting


def test_a_polygon_is_clicked_corner_by_corner_and_escape_drops_it(photos):
    canvas, session = photos.views["Image"].canvas, photos.session
    session.set_active_class("good")
    press(canvas, Qt.Key.Key_P)
    corners = [spot(canvas, *xy) for xy in [(2, 2), (30, 2), (30, 30), (2, 30)]]
    for corner in corners:
        click(canvas, corner)
    press(canvas, Qt.Key.Key_Escape)
    assert not labelled(session)
    for corner in [*corners, corners[0]]:
        click(canvas, corner)
    assert labelled(session) == dict.fromkeys([(0, 0), (16, 0), (0, 16), (16, 16)], "good")


def test_a_rectangle_makes_a_bag_and_the_rest_of_the_photo_is_dimmed(photos):
    canvas, session = photos.views["Image"].canvas, photos.session
    press(canvas, Qt.Key.Key_M)
    drag(canvas, [spot(canvas, 1, 1), spot(canvas, 31, 47)])
    assert len(session.dataset) == 9
    assert session.dataset.bags.sizes[session.current_bag] == 6
    assert colour_at(canvas, 8, 8).mean() > 105 > colour_at(canvas, 88, 56).mean()
    press(canvas, Qt.Key.Key_V)
    click(canvas, spot(canvas, 88, 56))
    assert session.dataset.bag_names[session.current_bag] == "photo1.png"


def test_only_a_deliberate_click_selects_an_instance(photos):
    canvas, session = photos.views["Image"].canvas, photos.session
    click(canvas, spot(canvas, 8, 8))
    assert not len(session.selected_instances)
    click(canvas, spot(canvas, 8, 8), look.CTRL)
    assert session.selected_instances.tolist() == [24]
    assert amount(pixels(canvas), theme.current().accent) > 200
    press(canvas, Qt.Key.Key_Escape)
    assert amount(pixels(canvas), theme.current().accent) == 0


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(photos):
    canvas = photos.views["Image"].canvas
    at, fitted = spot(canvas, *SQUARE) + QPoint(30, 10), canvas.box.zoom
    under = canvas.box.mapSceneToView(at.toPointF())
    look.scroll(canvas, at, 4)
    assert canvas.box.zoom == pytest.approx(fitted * 1.25**4)
    assert spot(canvas, under.x(), under.y()) == at
    drag(canvas, [at, at + QPoint(40, 20)])
    assert spot(canvas, under.x(), under.y()) == at + QPoint(40, 20)
    assert colour_at(canvas, *SQUARE) == pytest.approx(tinted(photos.session, 0.9 * 0.55), abs=3)
    press(canvas, Qt.Key.Key_F)
    assert canvas.box.zoom == fitted


def test_contrast_changes_the_screen_and_not_the_project(photos):
    revision = photos.session.revision
    photos.layers.white.setValue(150)
    assert colour_at(photos.views["Image"].canvas, 8, 8).mean() > 185
    assert photos.session.revision == revision


def test_the_next_photo_is_ready_before_it_is_asked_for(photos, monkeypatch):
    def unread(ref, *details):
        assert ref.name != "photo2.png"
        return np.zeros((4, 4, 3), np.uint8)

    monkeypatch.setattr(pictures, "display", unread)
    photos.session.advance()
    assert colour_at(photos.views["Image"].canvas, *SQUARE) == pytest.approx([130] * 3, abs=22)


def test_the_look_and_the_tab_are_as_they_were_after_reopening(photos):
    session = photos.session
    press(photos.controls.opacity, Qt.Key.Key_End)
    look.open_tab(photos, "Table")
    path = session.project.path
    session.open(None)
    calm(photos)
    session.open(Project.open(path))
    calm(photos)
    assert photos.views["Table"].isVisible()
    assert photos.controls.opacity.value() == 100


def test_a_large_photo_is_read_only_as_far_as_it_is_seen(
    session, open_workspace, tmp_path, monkeypatch
):
    stripes = np.tile(np.array([0, 255], np.uint8), (1500, 1000))
    Image.fromarray(stripes).save(tmp_path / "large.png")
    dataset = formats.read(tmp_path / "large.png", DataOptions().having(encoder="basic", tile=500))
    drive.open_dataset(session, dataset, tmp_path / "large.bagproj")
    sizes, display = [], pictures.display

    def watched(*details):
        sizes.append((read := display(*details)).size // 3)
        return read

    monkeypatch.setattr(pictures, "display", watched)
    canvas = (workspace := open_workspace()).views["Image"].canvas
    assert colour_at(canvas, 1000.5, 750) == pytest.approx([128] * 3, abs=10)
    look.scroll(workspace.views["Image"].canvas, canvas.rect().center(), 18)
    assert [colour_at(canvas, x, 750)[0] for x in (1000.5, 1001.5)] == [0, 255]
    assert max(sizes) < 2 * canvas.width() * canvas.height()


def test_a_bag_of_several_photos_has_a_filmstrip(photos):
    session, strip = photos.session, photos.views["Image"].filmstrip
    assert not strip.isVisible()
    session.apply(edits.MergeBags([0, 1]))
    session.set_current_bag(0)
    calm(photos)
    for number, red in [(0, False), (1, True)]:
        click(strip.viewport(), strip.visualRect(strip.names.index(number)).center())
        assert (colour_at(photos.views["Image"].canvas, *SQUARE)[0] > 200) == red


def test_a_missing_photo_is_named_in_its_place(session, open_workspace, image_folder, tmp_path):
    folder = shutil.copytree(image_folder, tmp_path / "photos")
    dataset = formats.read(folder, DataOptions().having(encoder="basic", tile=16))
    drive.open_dataset(session, dataset, tmp_path / "photos.bagproj")
    (folder / "photo0.png").unlink()
    workspace = open_workspace()
    assert "photo0.png" in workspace.views["Image"].canvas.message
    session.advance()
    assert colour_at(workspace.views["Image"].canvas, *SQUARE) == pytest.approx(RED, abs=1)


def test_coordinates_without_an_image_are_a_spatial_heatmap(session, open_workspace, tmp_path):
    dataset = tiled(4000, 2000, 500)
    labels = Labels.build(dataset.bags.offsets, ["bad"], classes=["good"])
    dataset = replace(dataset, labels=labels, background="good")
    drive.open_dataset(session, dataset, tmp_path / "places.bagproj")
    look.predict_truth(session, np.arange(32) == 9, "bad")
    canvas = open_workspace().views["Image"].canvas
    hot, cold = colour_at(canvas, 750, 750), colour_at(canvas, 3250, 750)
    assert hot[0] - hot[2] > 80 > 15 > abs(cold[0] - cold[2])


def test_one_click_labels_a_defect_and_its_photo_even_after_a_good_one(photos):
    canvas, session = photos.views["Image"].canvas, photos.session
    session.set_current_bag(0)
    session.set_active_class("good")
    press(canvas, Qt.Key.Key_C)
    assert canvas.caption.startswith("Pointing at “defect”")
    click(canvas, spot(canvas, 40, 24))
    assert labelled(session) == {(32, 16): "defect"}
    assert session.dataset.labels.bag_label(0) == "defect"
    session.undo()
    assert (labelled(session), session.dataset.labels.bag_label(0)) == ({}, "good")

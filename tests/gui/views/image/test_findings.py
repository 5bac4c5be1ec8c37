"""Findings on the photo, in their list and in the verdict, and what an inspector sets."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from bagstudio.core.findings import Finding, Findings
from bagstudio.gui.dialogs.inspection import InspectionDialog
from bagstudio.gui.views.overlay.outlines import Outlined
from bagstudio.media.images.options import image_options
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.project import edits
from tests.gui import drive
from tests.gui.views import look
from tests.gui.views.look import calm, click, colour_at, drag, rgb, spot

RED = 220, 30, 30


def finding(bag, p, box, members):
    pieces, length = np.array([box], np.int32), float(np.hypot(*box[2:]))
    return Finding(code=0, p=p, frame=bag, pieces=pieces, length=length, members=np.array(members))


def show_findings(session, speck=(82, 50, 4, 3)):
    """Every faulty photo has its red square, grazing a third column of tiles. Photo 1 also has a
    speck."""
    look.predict_truth(session, look.red_squares(session.dataset), "defect")
    found = [
        [finding(n, 0.97, (32, 16, 33, 32), [8, 9, 10, 14, 15, 16])] * (n % 2) for n in range(8)
    ]
    found[1] += [finding(1, 0.6, speck, [23])] if speck else []
    candidates = Findings.of(found, [96 * 64] * 8)
    prediction = replace(session.prediction, candidates=candidates, findings_decide=True)
    session.show_prediction(prediction, session.stamp)


@pytest.fixture
def bench(window, image_session):
    """Photo 1 in the window; only the photos 0 and 7 are labelled."""
    image_session.label_bags(None, range(1, 7))
    show_findings(image_session)
    image_session.set_current_bag(1)
    calm(window)
    return window.workbench


def canvas_of(bench):
    return bench.views.views["Image"].canvas


def press(bench, *keys):
    drive.press(bench.window(), *keys)
    calm(bench)


def cells(bench):
    rows = bench.findings.rows
    return [[rows.index(r, c).data().strip() for c in range(4)] for r in range(rows.rowCount())]


def marked(session, bag, name):
    codes = session.dataset.labels.instances[session.dataset.bags.rows(bag)]
    return np.flatnonzero(codes == session.dataset.classes.index(name)).tolist()


def test_the_outline_runs_around_the_findings_pixels_and_leaves_them_clear(bench):
    look.choose(bench.views.layers.layer, "Outlines")
    canvas, colour = canvas_of(bench), rgb(bench.views.session.colour("defect"))
    picture, edge = look.pixels(canvas), spot(canvas, 32, 32)
    across = picture[edge.y(), edge.x() - 6 : edge.x() + 6]
    line = np.flatnonzero(np.abs(across - colour).max(axis=1) < 40) - 6
    assert len(line) and set(line) <= {-3, -2, -1, 0}
    assert colour_at(canvas, 48, 32) == pytest.approx(RED, abs=1)


def test_findings_that_fill_the_picture_have_their_lines_where_they_meet():
    halves = [finding(0, 0.9, (x, 0, 10, 4), [0]) for x in (0, 10)]
    outlined = Outlined.of(halves, ["#ff0000", "#0000ff"], "outlines")
    row = outlined.paint(Window(0, 0, 20, 4, (4, 20)), 1, 0.5)[2]
    assert np.flatnonzero(row[:, 3]).tolist() == [8, 9, 10, 11]
    assert row[9:11, :3].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_the_list_the_verdict_and_the_share_follow_one_slider(bench):
    verdict, slider = bench.verdict, bench.views.controls.threshold
    assert cells(bench) == [
        ["1", "97%", "1,056 px²", "46 px"],
        ["2", "60%", "12 px²", "5 px"],
    ]
    assert verdict.found.text().split() == ["2", "findings,", "1,068", "px²"]
    assert verdict.shares.accessibleName() == "83% good, 17% defect"
    slider.setValue(70)
    assert len(cells(bench)) == 1
    look.press(slider, Qt.Key.Key_End)
    assert (cells(bench), verdict.found.text()) == ([], "No findings")
    assert verdict.call.accessibleName() == "good"
    assert not canvas_of(bench).pins


def test_the_length_gives_way_to_a_class_that_needs_naming(bench):
    session, view = bench.views.session, bench.findings.view
    assert not view.isColumnHidden(3)
    said = session.prediction
    session.show_prediction(replace(said, background=None, findings_decide=False), session.stamp)
    calm(bench)
    assert cells(bench)[0][0] == "1  defect"
    assert view.columnWidth(0) >= view.sizeHintForColumn(0)


def test_a_small_share_keeps_its_digits(bench):
    session = bench.views.session
    speck = Findings.of([[finding(n, 0.97, (82, 50, 4, 3), [23])] for n in range(8)], [6000] * 8)
    session.show_prediction(replace(session.prediction, candidates=speck), session.stamp)
    calm(bench)
    assert bench.verdict.shares.accessibleName() == "99.80% good, 0.20% defect"


def test_a_click_in_the_list_zooms_to_the_finding_from_any_view(bench):
    view, box = bench.findings.view, canvas_of(bench).box
    bench.views.show_view("Gallery")
    cell = view.visualRect(bench.findings.rows.index(1, 0))
    click(view.viewport(), cell.center())
    assert canvas_of(bench).isVisible()
    assert canvas_of(bench).framed.getRect() == (82, 50, 4, 3)
    assert box.viewRect().contains(canvas_of(bench).framed)


def test_keys_answer_each_finding_move_on_and_undo(bench):
    session = bench.views.session
    press(bench, "Y")
    assert marked(session, 1, "defect") == [8, 9, 14, 15]
    assert (session.dataset.labels.bag_label(1), session.current_bag) == ("defect", 1)
    assert [text for _, text in canvas_of(bench).pins] == ["1 confirmed", "2"]
    press(bench, "X")
    assert marked(session, 1, "good") == [23]
    assert (session.dataset.labels.bag_label(1), session.current_bag) == ("defect", 3)
    press(bench, "X")
    assert (session.dataset.labels.bag_label(3), session.current_bag) == (None, 5)
    press(bench, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert session.labelled.tolist() == [True, *[False] * 6, True]


def test_j_and_k_pass_over_photos_without_findings_and_label_nothing(bench):
    session, review = bench.views.session, bench.findings.review
    press(bench, "J", "J", "J")
    assert (session.current_bag, review.current) == (3, 0)
    press(bench, "K")
    assert (session.current_bag, review.current, session.labelled.sum()) == (1, 1, 2)


def test_a_key_never_answers_a_finding_that_replaced_the_one_in_close_up(bench):
    session = bench.views.session
    press(bench, "J", "J")
    show_findings(session, speck=None)
    press(bench, "X")
    assert not session.labelled[1]
    assert bench.findings.review.current == 0


def test_a_line_of_known_length_turns_sizes_into_millimetres(bench):
    canvas, session = canvas_of(bench), bench.views.session
    press(bench, "U")
    click(canvas, spot(canvas, 8, 32))
    click(canvas, spot(canvas, 88, 32))
    dialog = drive.dialog(bench.window(), InspectionDialog)
    drive.type_into(dialog.length, "4,0")
    assert image_options(session.dataset.recipe).mm_per_pixel == pytest.approx(0.05, rel=0.01)
    session.apply(edits.SetScale(0.05))
    assert cells(bench)[0][2:] == ["2.64 mm²", "2.3 mm"]


@pytest.mark.parametrize("typed", ["1,000", "-2", "3 cm", "nan"])
def test_a_scale_that_is_unclear_is_refused_and_the_dialog_stays(bench, typed):
    drive.click(bench.window().commands.buttons["Scale and region"])
    dialog = drive.dialog(bench.window(), InspectionDialog)
    drive.type_into(dialog.scale, typed)
    assert typed in dialog.problem.text()
    assert image_options(bench.views.session.dataset.recipe).mm_per_pixel is None
    dialog.reject()


def test_a_least_size_is_in_millimetres_once_a_scale_is_typed(bench):
    drive.click(bench.window().commands.buttons["Scale and region"])
    dialog = drive.dialog(bench.window(), InspectionDialog)
    QTest.keyClicks(dialog.scale, "0.1")
    drive.type_into(dialog.least, "0.5")
    session = bench.views.session
    assert session.dataset.recipe.min_size == "0.5 mm²"
    session.undo()
    assert (session.dataset.recipe.min_size, cells(bench)[1][2]) == (None, "12 px²")


def test_a_region_drawn_on_one_photo_darkens_the_outside_of_all(bench):
    canvas, session = canvas_of(bench), bench.views.session
    drive.click(bench.window().commands.buttons["Scale and region"])
    drive.click(drive.dialog(bench.window(), InspectionDialog).buttons["Draw a rectangle"])
    drag(canvas, [spot(canvas, 16, 0.2), spot(canvas, 80, 48)])
    drive.settle(session)
    session.set_current_bag(2)
    assert session.dataset.bags.sizes.tolist() == [12] * 8
    assert colour_at(canvas, 8, 24).max() < 70 < 105 < colour_at(canvas, 40, 24).min()
    session.undo()
    drive.settle(session)
    assert colour_at(canvas, 8, 24).min() > 105


def test_the_list_puts_an_odd_photo_first_without_any_label(window, image_session):
    session = image_session
    session.apply(edits.RemoveBags([1, 3, 7]))
    session.label_bags(None, range(5))
    drive.settle(session)
    drive.pick(window.workbench.bag_list.order, "Most unusual first")
    drive.settle(session)
    assert session.dataset.bag_names[session.listed_bags[0]] == "photo5.png"
    assert session.current_bag == session.listed_bags[0]


def test_good_photos_of_any_name_are_enough_to_train_and_to_limit_false_alarms(
    window, image_session
):
    session = image_session
    session.apply(edits.DeleteClass("defect"))
    session.apply(edits.RenameClass("good", "passed"))
    session.apply(edits.SetBackground(None))
    drive.click(window.commands.buttons["Train"])
    drive.answer_text(window, "passed")
    drive.settle(session)
    assert session.prediction.bag_predictions == ["passed", "defect"] * 4
    assert "misses are not known yet" in window.status.summary.text()
    results = window.workbench.results
    drive.click(window.workbench.views.controls.limit)
    calm(window)
    drive.click(results.threshold.pick)
    assert session.results.limit.kind == "false alarm" and session.model.thresholds.bag
    session.set_current_bag(1)
    press(window.workbench, "2")
    assert session.dataset.labels.bag_label(1) == "defect"

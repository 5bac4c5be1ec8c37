"""A batch is reviewed on the wall, and teaches the model that judged it."""

import csv

import numpy as np
import pytest
from PySide6.QtCore import Qt

from bagstudio.core.error_limit import ErrorLimit
from bagstudio.gui.dialogs.export import ExportDialog
from bagstudio.gui.review.lesson_dialog import LessonDialog
from bagstudio.gui.review.models_dialog import ModelsDialog
from bagstudio.gui.views.image import pictures
from bagstudio.media.images.search_region import region_of_mask
from bagstudio.model.identity import model_id
from bagstudio.project import edits
from bagstudio.workflow.review.kept_models import kept_models
from tests import made
from tests.gui import drive


def apply_to(window, source):
    session = window.session
    window.apply_actions.apply_to(session.model, source)
    drive.wait_until(lambda: session.training.applied)
    drive.settle(session)
    wall = window.workbench.views.views["Verdicts"]
    drive.wait_until(lambda: wall.isVisible() and len(wall.bags) == len(session.dataset))
    drive.spin(5)
    return wall


def press(window, *keys):
    for key in keys:
        drive.press(window, key)
        drive.spin(5)


def labels(session, bags):
    return [session.dataset.labels.bag_label(bag) for bag in bags]


@pytest.fixture
def photo_wall(window, image_session, train, tmp_path):
    train(image_session)
    return apply_to(window, made.photo_folder(tmp_path / "tomorrow", 6, seed=5) / "images")


@pytest.fixture
def row_wall(window, table_session, train, tmp_path):
    """Twelve bags under the names of the training bags. Every second has a new kind of fault."""
    rng, rows = np.random.default_rng(1), [["bag", "x", "y", "z"]]
    for bag in range(12):
        for row in range(6):
            centre = (4, -4, -4) if bag % 2 and row < 2 else (0, 0, 0)
            rows.append([f"bag{bag:02}", *rng.normal(centre, 0.7).round(3)])
    train(table_session)
    return apply_to(window, made.write_rows(tmp_path / "monday.csv", rows))


def teach(window):
    drive.click(window.banners.shown["applied"].buttons["Teach the model…"])
    return drive.dialog(window, LessonDialog)


def review_monday(session):
    session.label_bags("good", np.arange(0, 12, 2))
    session.label_bags("bad", np.arange(1, 12, 2))


def test_the_findings_name_their_keys_only_where_those_answer_a_finding(window, photo_wall):
    panel = window.workbench.findings
    assert (panel.confirm.text(), panel.dismiss.text()) == ("Confirm", "Dismiss")
    window.workbench.views.show_view("Image")
    assert (panel.confirm.text(), panel.dismiss.text()) == ("Confirm (Y)", "Dismiss (X)")


def test_a_batch_of_shares_is_not_called_sure_and_is_corrected_in_shares(
    window, table_session, train, table_file
):
    session = table_session
    session.label_bags({"good": 1.0, "bad": 0.0}, np.arange(0, 24, 2))
    session.label_bags({"good": 2 / 3, "bad": 1 / 3}, np.arange(1, 24, 2))
    train(session)
    rows = [[row[0], *row[3:]] for row in csv.reader(table_file.read_text().splitlines())]
    wall = apply_to(window, made.write_rows(session.project.path.parent / "new.csv", rows))
    assert "estimated" in wall.progress.text() and "sure" not in wall.progress.text()
    assert window.workbench.this_bag.editor.title == "Shares"
    first, second = wall.bags[:2].tolist()
    session.set_current_bag(first)
    press(window, str(session.classes.index("bad") + 1), "9", "0", "Return", "Y")
    assert session.dataset.labels.bag_label(first)["bad"] == pytest.approx(0.9)
    assert (session.current_bag, session.labelled.sum()) == (second, 1)


def test_rejects_come_before_the_passed_and_one_key_answers_each(window, photo_wall, session):
    order = photo_wall.bags.tolist()
    assert sorted(order[:3]) == [1, 3, 5] and session.current_bag == order[0]
    assert session.listed_bags.tolist() == order
    press(window, "Y", "X", "Y", "X")
    assert labels(session, order) == ["defect", "good", "defect", "defect", None, None]
    assert photo_wall.bags.tolist() == order and session.current_bag == order[4]
    press(window, "Ctrl+A", "Y")
    assert labels(session, order) == ["defect", "good", "defect", "defect", "good", "good"]
    press(window, "Ctrl+Z")
    assert labels(session, order[4:]) == [None, None]


def test_the_side_shows_the_reject_in_turn(photo_wall):
    def red_pixels():
        image = photo_wall.pictures.grab().toImage()
        spots = [(x, y) for x in range(0, image.width(), 8) for y in range(0, image.height(), 8)]
        return sum(image.pixelColor(*spot).getRgb()[:3] == (220, 30, 30) for spot in spots)

    drive.wait_until(lambda: red_pixels() > 20, 20)


def test_the_grey_outline_on_a_passed_photo_is_explained(photo_wall, session):
    assert "grey" not in photo_wall.found.text()
    session.set_current_bag(int(photo_wall.bags[-1]))
    drive.spin(5)
    assert "grey" in photo_wall.found.text()


def test_what_is_not_searched_is_dark_on_a_bags_picture(image_session):
    def halves():
        pixels = pictures.bag_frames(image_session.dataset, 0, [0], 96)[0].pixels
        return pixels[:, :40].mean(), pixels[:, 56:].mean()

    left, right = halves()
    assert image_session.apply(
        edits.SetRegion(region_of_mask(np.tile(np.arange(96) < 48, (64, 1))))
    )
    assert halves()[0] == left and halves()[1] < 0.7 * right


def test_a_reopened_batch_still_leads_back_to_its_training_project(window, photo_wall, session):
    batch = session.project.path
    press(window, "Ctrl+A", "Y")
    assert window.workbench.next_step.text.text().startswith("Every photo has your answer")
    drive.settle(session)
    window.open_actions.open(batch)
    drive.settle(session)
    assert "Back to photos" in window.banners.shown["applied"].buttons


def test_an_export_follows_the_review_and_names_a_kept_model(window, photo_wall, session, tmp_path):
    first = session.dataset.bag_names[photo_wall.bags[0]]
    press(window, "X")
    window.save_actions.export()
    dialog = drive.dialog(window, ExportDialog)
    dialog.folder.setText(str(tmp_path / "out"))
    dialog.boxes["sorted"].setChecked(True)
    drive.click(dialog.go)
    drive.answer(window, "Close")
    with (tmp_path / "out/bags.csv").open(encoding="utf-8-sig") as file:
        row = next(row for row in csv.DictReader(file) if row["bag"] == first)
    assert (row["prediction"], row["verdict"], row["area_px_defect"]) == ("defect", "good", "0")
    assert len(list((tmp_path / "out/sorted/good").iterdir())) == 4
    (kept,) = kept_models(session.project)
    assert (kept.model_id, kept.uses[0][1]) == (row["model_id"], "Exported to out")


def test_a_table_is_reviewed_as_rows(window, row_wall, session):
    first = int(row_wall.bags[0])
    assert row_wall.table.isVisible() and "x: " in row_wall.telling.toPlainText()
    press(window, "X")
    shown = row_wall.rows.index(0, 3).data(Qt.ItemDataRole.DisplayRole)
    assert shown == f"overruled: {labels(session, [first])[0]}"


def test_the_new_model_replaces_the_old_until_the_user_goes_back(window, row_wall, session, errors):
    old = model_id(session.model)
    review_monday(session)
    dialog = teach(window)
    assert session.project.path.stem == "monday" and "does better on" in dialog.conclusion.text()
    drive.click(dialog.use_new)
    drive.settle(session)
    assert session.project.path.stem == "parts" and not errors
    assert session.dataset.bag_names[24:26] == ("monday/bag00", "monday/bag01")
    assert session.dataset.bags.sizes.tolist() == [6] * 36
    assert model_id(session.model) != old and not session.training.applied
    assert session.prediction.bag_predictions[24:] == ["good", "bad"] * 6
    drive.click(window.banners.shown["lesson"].buttons["Go back to the old model"])
    drive.settle(session)
    assert model_id(session.model) == old
    assert "earlier model" in window.banners.shown["applied"].text


def test_cancelling_changes_nothing_and_a_kept_model_comes_back(window, row_wall, session, train):
    old = model_id(session.model)
    review_monday(session)
    teach(window).reject()
    drive.click(window.banners.shown["applied"].buttons["Back to parts"])
    drive.settle(session)
    assert len(session.dataset) == 24
    session.label_bags("bad", [0])
    train(session)
    assert model_id(session.model) != old
    window.commands.actions["Kept models"].trigger()
    dialog = drive.dialog(window, ModelsDialog)
    drive.wait_until(lambda: dialog.kept)
    assert dialog.rows.topLevelItem(0).text(3) == "Applied to monday.csv"
    drive.click(dialog.buttons["Use this model"])
    drive.wait_until(lambda: session.training.applied)
    drive.settle(session)
    assert model_id(session.model) == old


def test_a_limit_holds_again_after_an_earlier_model(table_session, train):
    session, limit = table_session, ErrorLimit("false alarm", 0.1)
    train(session)
    session.results.set_limit(limit)
    session.training.use(session.model)
    drive.settle(session)
    assert session.results.limit is None and session.thresholds.bag is not None
    train(session)
    assert session.results.limit == limit and session.thresholds.bag is not None


def test_teaching_twice_corrects_the_photos_that_were_added(window, photo_wall, session, errors):
    first = int(photo_wall.bags[0])
    press(window, "X", "Y")
    drive.click(teach(window).keep_old)
    drive.settle(session)
    assert len(session.dataset) == 10 and len(session.dataset.sources) == 10
    assert labels(session, [8, 9]).count("good") == 1
    drive.click(window.banners.shown["applied"].buttons["Back to images"])
    drive.settle(session)
    session.label_bags("defect", [first])
    drive.click(teach(window).use_new)
    drive.settle(session)
    assert labels(session, range(8, len(session.dataset))) == ["defect"] * 2 and not errors

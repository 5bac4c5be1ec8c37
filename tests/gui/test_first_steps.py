"""The places where someone who has read no manual could go wrong."""

import pytest

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.settings import Settings
from bagstudio.evaluate.operating_point import OperatingCurve
from bagstudio.gui.dialogs.import_data.dialog import ImportDialog
from bagstudio.project import edits
from tests.gui.drive import answer, answer_path, click, dialog, open_dataset, pick, press, settle

QUICK = Settings(scenario="MI-SI", method="joint")


@pytest.fixture
def unlabelled(window, session, image_folder, tmp_path):
    dataset = formats.read(
        image_folder, DataOptions().having(encoder="basic", tile=16, labels="none")
    )
    return open_dataset(session, dataset, tmp_path / "photos.bagproj")


def import_dialog(window):
    shown = dialog(window, ImportDialog)
    settle(window.session)
    return shown


@pytest.mark.parametrize(("choice", "scenario"), [("“fine”", "MI-SI"), ("None is", "MI-MI")])
def test_the_window_asks_which_class_is_normal(window, unlabelled, choice, scenario):
    session = unlabelled
    for bag, name in enumerate(["fine", "chipped"]):
        session.apply(edits.AddClass(name))
        assert ("background" in window.banners.shown) == (bag == 1)
    session.label_bags("fine", [0, 2])
    session.label_bags("chipped", [1, 3])
    settle(session)
    click(window.banners.shown["background"].buttons[choice])
    assert session.resolved_settings().scenario == scenario
    assert "background" not in window.banners.shown


def test_classes_without_a_normal_one_can_still_be_given_shares(window, unlabelled):
    for name in ("brick", "grass"):
        unlabelled.apply(edits.AddClass(name))
    settle(unlabelled)
    click(window.banners.shown["background"].buttons["None is"])
    assert "background" not in window.banners.shown
    unlabelled.label_bags({"brick": 0.3, "grass": 0.7}, [0])
    assert unlabelled.resolved_settings().assumption == "proportions"


def test_a_sheet_added_to_images_gives_them_labels(window, unlabelled, image_folder):
    click(window.commands.buttons["Add data"])
    answer(window, "A file…")
    answer_path(window, image_folder.parent / "labels.csv")
    click(import_dialog(window).import_button)
    settle(unlabelled)
    assert unlabelled.labelled.all()


def test_bag_and_label_columns_with_unusual_names_are_picked_from_lists(window, session, tmp_path):
    rows = [f"{row},m{row % 4},{'ab'[row % 2]},{row % 3}.5" for row in range(12)]
    (tmp_path / "screen.csv").write_text("\n".join(["x,Thing,Smell,y", *rows]))
    window.open_actions.open(tmp_path / "screen.csv")
    shown = import_dialog(window)
    assert "Each row is a bag of its own" in shown.details.toPlainText()
    for box, column in ((shown.labels.bag, "Thing"), (shown.labels.column, "Smell")):
        pick(box, column)
        settle(session)
    click(shown.import_button)
    settle(session)
    assert (len(session.dataset), session.classes) == (4, ("a", "b"))
    assert not {"Thing", "Smell"} & {column.name for column in session.dataset.columns}


def test_a_batch_whose_bag_column_has_another_name_can_still_be_predicted(
    window, table_session, table_file, train, tmp_path
):
    session, batch = table_session, tmp_path / "batch.csv"
    header, *rows = table_file.read_text().splitlines()
    batch.write_text("\n".join([header.replace("bag", "Thing"), *sorted(rows, key=len)]))
    session.apply(edits.RecolourClass("bad", "#123456"))
    session.set_settings(Settings(scenario="MI-MI", method="statistics"))
    train(session)
    window.apply_actions.apply_to(session.model, batch)
    shown = import_dialog(window)
    assert "--" not in shown.findings.message.text()
    pick(shown.labels.bag, "Thing")
    settle(session)
    click(shown.import_button)
    settle(session)
    assert "predicted: 12 bad, 12 good" in window.status.summary.text()
    assert session.colour("bad") == "#123456"


def test_a_limit_on_misses_holds_after_more_training(window, table_session, train):
    session, page = table_session, window.workbench.results.threshold
    session.set_settings(QUICK)
    train(session)
    click(window.workbench.views.controls.limit)
    settle(session)
    click(page.pick)
    session.label_bags("bad", [0])
    path = session.project.path
    session.open(None)
    window.open_actions.open(path)
    settle(session)
    train(session)
    curve = OperatingCurve(session.evaluation.first_round, "bag")
    assert session.model.thresholds.bag < curve.positives[0]
    click(window.workbench.views.controls.limit)
    settle(session)
    assert "can only show a miss rate of at most 7.1%" in page.shortfall.text()
    window.workbench.views.controls.threshold.setValue(90)
    train(session)
    assert session.model.thresholds.bag == 0.9


def test_review_waits_for_a_score_that_has_seen_the_last_label(window, table_session, train):
    session = table_session
    session.set_settings(QUICK)
    train(session)
    session.label_bags("good", [7])
    click(window.commands.buttons["Review"])
    settle(session)
    assert not session.evaluation_stale and session.current_bag == 7
    session.label_bags("bad", [7])
    assert "doubt" not in window.banners.shown


def test_a_class_key_never_lands_in_an_amount(window, table_session):
    session = table_session
    session.label_bags({"good": 0.5, "bad": 0.5}, [0, 1, 2])
    settle(session)
    press(window, "1", "3", "0", "Return", "PgDown", "1", "0", "PgDown", "2", "5", "Return")
    bad = session.dataset.labels.values[:3, session.dataset.classes.index("bad")]
    assert bad == pytest.approx([0.7, 1, 0.05])


def test_classes_keep_their_keys(window, unlabelled):
    session, path = unlabelled, unlabelled.project.path
    for name in ("worn", "fine", "chipped"):
        session.apply(edits.AddClass(name))
    session.apply(edits.SetBackground("fine"))
    session.apply(edits.RenameClass("chipped", "bent"))
    session.apply(edits.AddClass("a dent"))
    session.open(None)
    window.open_actions.open(path)
    settle(session)
    assert session.classes == ("worn", "fine", "bent", "a dent")
    press(window, "1")
    assert session.dataset.labels.weights(0) == {"worn": 1}
    session.apply(edits.PutClassesFirst(["fine"]))
    session.label_bags({"10": 0.5, "9": 0.5}, [1])
    assert session.classes == ("fine", "worn", "bent", "a dent", "9", "10")

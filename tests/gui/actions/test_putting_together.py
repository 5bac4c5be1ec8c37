"""Add data, Make bags, Import labels and Apply a model, one after the other."""

import bagstudio
from bagstudio.core.settings import Settings
from bagstudio.gui.dialogs.bagging.dialogs import MakeBagsDialog
from bagstudio.gui.dialogs.import_data.dialog import ImportDialog
from bagstudio.project import edits
from tests.gui import drive
from tests.made import photo_folder
from tests.model.test_shifted_data import in_12_bits, table, trained, unit
from tests.project.edits.test_settling import write
from tests.workflow.test_series import series


def confirm(window, kind):
    dialog = drive.dialog(window, kind)
    button = dialog.import_button if kind is ImportDialog else dialog.ok
    drive.wait_until(button.isEnabled, 20)
    drive.click(button)
    drive.settle(window.session)


def test_daily_bags_hold_for_added_data_a_sheet_and_a_model(window, tmp_path):
    session, actions = window.session, window.open_actions
    whole = series(tmp_path / "whole.csv", ["taken"], count=240)
    header, *lines = whole.read_text().splitlines()
    (tmp_path / "1.csv").write_text("\n".join([header, *lines[:125]]))
    (tmp_path / "2.csv").write_text("\n".join([header, *lines[125:]]))
    drive.open_dataset(session, bagstudio.read(tmp_path / "1.csv"), tmp_path / "p.bagproj")

    window.label_actions.make_bags()
    dialog = drive.dialog(window, MakeBagsDialog)
    drive.click(next(way for way in dialog.ways.buttons() if way.text().startswith("Windows")))
    drive.pick(dialog.page.column, "taken")
    drive.pick(dialog.page.measure, "Hours")
    dialog.page.length.setValue(24)
    confirm(window, MakeBagsDialog)
    actions.add(tmp_path / "2.csv")
    confirm(window, ImportDialog)
    days = tuple(f"2026-01-{day:02}" for day in range(1, 21))
    assert session.dataset.bag_names == days and set(session.dataset.bags.sizes) == {12}

    sheet = [{"day": f"1/{n}/2026", "label": "good" if n % 2 else "bad"} for n in range(1, 21)]
    actions.import_labels(write(tmp_path / "days.csv", sheet))
    confirm(window, ImportDialog)
    assert session.labelled.all()
    session.training.train()
    drive.settle(session)
    model = session.model

    window.apply_actions.apply_to(model, whole)
    drive.settle(session)
    assert session.dataset.bag_names == days and not session.labelled.any()
    drive.open_dataset(session, bagstudio.read(whole), tmp_path / "rows.bagproj")
    window.apply_actions.apply_here(model)
    drive.settle(session)
    assert session.dataset.bag_names == days


def test_a_model_asks_before_it_is_applied_to_another_currency(window, tmp_path):
    model = trained(table(tmp_path / "train.csv", unit("€{}")))
    window.apply_actions.apply_to(model, table(tmp_path / "new.csv", unit("${}"), seed=1))
    drive.settle(window.session)
    assert "'x' is in $, but was in €" in drive.dialog(window).text()
    assert window.session.model is None
    drive.answer(window, "Apply anyway")
    drive.settle(window.session)
    assert "predicted: " in window.status.summary.text()


def test_classes_keep_their_keys_where_a_model_is_applied(window, table_session, table_file, train):
    session = table_session
    session.set_settings(Settings(scenario="MI-MI", method="statistics"))
    train(session)
    for name in ("bad", "good"):
        session.apply(edits.PutClassesFirst([name]))
        keys = session.classes
        window.apply_actions.apply_to(session.model, table_file)
        drive.settle(session)
        assert session.classes == keys and keys[0] == name


def test_a_model_of_8_bit_images_asks_for_the_range_of_deeper_ones(window, tmp_path):
    data = bagstudio.read(photo_folder(tmp_path / "photos"), encoder="basic", tile=16)
    window.apply_actions.apply_to(trained(data), in_12_bits(data, tmp_path / "deep"))
    drive.settle(window.session)
    assert "from 0 to 4095?" in drive.dialog(window).text()
    drive.answer(window, "Yes")
    drive.settle(window.session)
    assert "predicted: 4 defect, 4 good" in window.status.summary.text()

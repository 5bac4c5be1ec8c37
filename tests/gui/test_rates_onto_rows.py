from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.gui.dialogs.import_data.dialog import ImportDialog
from tests.gui.drive import answer, dialog, open_dataset, settle
from tests.made import write_rows


def open_people(session, folder):
    people = [(20 + row * 17 % 37, "mf"[row % 2], f"D{row % 6}") for row in range(60)]
    path = write_rows(folder / "people.csv", [("age", "sex", "district"), *people])
    open_dataset(session, formats.read(path, DataOptions()), folder / "people.bagproj")
    assert len(session.dataset) == 60


def test_a_rate_per_district_makes_the_districts_first(window, session, tmp_path):
    open_people(session, tmp_path)
    rates = [(f"D{at}", f"{10 * at + 10}%") for at in range(6)]
    sheet = write_rows(tmp_path / "rates.csv", [("District", "buyer"), *rates])
    window.open_actions.import_labels(sheet)
    settle(session)
    answer(window, "Make the bags")
    settle(session)
    dialog(window, ImportDialog).accept()
    settle(session)
    assert session.dataset.bag_names == tuple(name for name, _ in rates)
    assert round(session.dataset.labels.weights(2)["buyer"], 3) == 0.3
    assert [column.name for column in session.dataset.columns] == ["age", "sex"]


def test_labels_of_single_rows_make_no_bags(window, session, tmp_path):
    open_people(session, tmp_path)
    sheet = write_rows(tmp_path / "few.csv", [("row", "label"), (3, "yes"), (8, "no")])
    window.open_actions.import_labels(sheet)
    settle(session)
    dialog(window, ImportDialog).accept()
    settle(session)
    assert (len(session.dataset), session.dataset.labels.bag_label(2)) == (60, "yes")

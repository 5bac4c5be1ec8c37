import pytest
from PySide6.QtCore import QPoint, Qt

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.gui.dialogs.import_data.dialog import ImportDialog
from tests.formats.tables import CLEAN, as_csv, workbook, write
from tests.made import write_rows
from tests.media.recordings.signals.logs import drive_rows

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def open_dialog(session, settle, qtbot):
    def show(path, **details):
        dialog = ImportDialog(session, path, DataOptions(), **details)
        qtbot.addWidget(dialog)
        dialog.show()
        assert not dialog.import_button.isEnabled()
        settle(session)
        return dialog

    return show


@pytest.fixture
def pick(session, settle):
    def pick_item(box, title):
        box.setCurrentIndex(box.findText(title))
        box.activated.emit(box.currentIndex())
        settle(session)

    return pick_item


def test_a_role_chosen_from_a_heading_changes_the_counts_and_the_options(
    open_dialog, session, settle, qtbot, table_file
):
    dialog = open_dialog(table_file)
    assert dialog.headline.text() == "24 bags · 144 instances · 3 features"
    header, menu = dialog.table.horizontalHeader(), dialog.table.menu
    qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(5) + 15, 9))
    ignore = next(action for action in menu.actions() if action.text() == "Ignored")
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(ignore).center())
    settle(session)
    assert dialog.headline.text().endswith("2 features")
    assert dialog.table.model().headerData(5, Qt.Orientation.Horizontal) == "z\nIgnored ▾"
    with qtbot.waitSignal(dialog.accepted):
        qtbot.mouseClick(dialog.import_button, LEFT)
    assert formats.read(table_file, dialog.options()).recipe.ignore == ("z",)


def test_every_problem_is_listed_and_a_button_solves_them(open_dialog, session, settle, tmp_path):
    text = as_csv(CLEAN).replace("14000", "lost").replace("4.25", "lost")
    dialog = open_dialog(write(tmp_path / "t.csv", text))
    tree = dialog.findings.problems
    places = [(tree.topLevelItem(n).text(1), tree.topLevelItem(n).text(2)) for n in range(2)]
    assert places == [("5", "size"), ("7", "weight")]
    assert dialog.table.model().index(3, 2).data() == "⚠ lost"
    assert not dialog.import_button.isEnabled()
    dialog.findings.fixes[0].click()
    settle(session)
    assert dialog.import_button.isEnabled()
    assert "2 missing cells" in dialog.findings.notes.toPlainText()


def test_a_numeric_label_takes_a_typed_cut_off(open_dialog, session, settle, qtbot, tmp_path):
    rows = [["label", "x"], *([n / 3, n % 4] for n in range(30))]
    dialog = open_dialog(write(tmp_path / "t.csv", rows))
    assert dialog.labels.kind.currentText() == "Measurements (auto)"
    qtbot.keyClicks(dialog.labels.cutoff, "7,9")
    qtbot.keyClick(dialog.labels.cutoff, Qt.Key.Key_Return)
    settle(session)
    assert "high: 6 bags" in dialog.details.toPlainText()
    assert dialog.isVisible()


def test_the_sheet_can_be_changed_even_where_the_first_one_fails(open_dialog, pick, tmp_path):
    dialog = open_dialog(workbook(tmp_path / "t.xlsx", first=[CLEAN[0] * 9], second=CLEAN[:3]))
    assert "no rows" in dialog.findings.message.text()
    pick(dialog.layout_bar.fields["sheet"], "second")
    assert dialog.headline.text().startswith("1 bag · 2 instances")
    assert not dialog.layout_bar.fields["separator"].isVisible()


def test_a_labels_file_shows_what_matched(open_dialog, session, settle, tmp_path):
    dialog = open_dialog(write(tmp_path / "t.csv", CLEAN))
    dialog.labels.file.take(write(tmp_path / "l.csv", "bag,label\n7,good\n007,good\n<b>,bad\n"))
    settle(session)
    assert dialog.details.toPlainText().splitlines()[-4:] == [
        "The labels file matches 2 bags by 'bag'.",
        "1 bag not in the file: 'b3'",
        "1 row without a bag: '<b>'",
        "1 bag with another label before: '7'",
    ]


def test_labels_for_an_open_project_ask_for_their_column(open_dialog, pick, tmp_path):
    dataset = formats.read(write(tmp_path / "t.csv", CLEAN))
    path = write(tmp_path / "l.csv", "bag,stain,state\n7,HE,ill\nb3,HE,well\n")
    dialog = open_dialog(path, onto=dataset)
    assert not dialog.import_button.isEnabled()
    pick(dialog.labels.column, "state")
    assert "ill: 1 bag" in dialog.details.toPlainText()
    assert dialog.options().label == "state"


def test_closing_the_dialog_stops_the_reading(session, qtbot, table_file, settle):
    dialog = ImportDialog(session, table_file)
    qtbot.addWidget(dialog)
    dialog.reject()
    settle(session)
    assert dialog.preview.counts is None


@pytest.mark.parametrize(
    ("cells", "title", "classes"),
    [
        (["buyers", "people", 15, 60, 40, 90], "Counts out of 'people'", {"buyers", "other"}),
        (["Stain", "State", "HE", "wet", "PAS", "dry"], "Label by 'State'", {"wet", "dry"}),
    ],
)
def test_a_question_about_the_label_is_answered_by_a_button(
    open_dialog, session, settle, qtbot, tmp_path, cells, title, classes
):
    data = formats.read(write(tmp_path / "t.csv", "bag,x\na,.1\na,.4\nb,.2\nb,.7\n"))
    rows = [[key, *cells[2 * at : 2 * at + 2]] for at, key in enumerate(["bag", "a", "b"])]
    dialog = open_dialog(write(tmp_path / "l.csv", rows), onto=data)
    assert not dialog.import_button.isEnabled()
    assert list(dialog.preview.cells) == rows[0]
    qtbot.mouseClick(next(fix for fix in dialog.findings.fixes if fix.text() == title), LEFT)
    settle(session)
    assert set(dialog.preview.counts.classes) == classes


def test_a_log_opens_as_a_table_and_one_button_reads_it_as_a_signal(
    open_dialog, session, settle, pick, tmp_path
):
    path = write_rows(tmp_path / "log.csv", drive_rows())
    dialog = open_dialog(path)
    assert dialog.labels.medium.currentText() == "A table (auto)"
    assert not dialog.labels.window_length.isVisible()
    assert dialog.findings.fixes[0].text() == "Read as a signal"
    dialog.findings.fixes[0].click()
    settle(session)
    assert dialog.headline.text().startswith("12 bags") and not dialog.findings.fixes[0].isVisible()
    roles = ["order", "bag", "ignore", "ignore", "feature", "feature"]
    assert list(dialog.preview.roles.values()) == roles
    dialog.table.selectColumn(5)
    pick(dialog.role, "Ignored")
    dialog.labels.window_length.setText("10 days")
    dialog.labels.window_length.editingFinished.emit()
    settle(session)
    recipe = formats.read(path, dialog.options()).recipe.given()
    assert (recipe["channels"], recipe["window"]) == (("warmth",), 864_000)
    pick(dialog.labels.medium, "A table")
    assert dialog.options() == DataOptions(as_="table") and dialog.import_button.isEnabled()


def test_a_table_of_texts_is_offered_as_documents(open_dialog, session, settle, tmp_path):
    text = "The parcel number {} came late on a rainy day. I was not at all happy about that."
    rows = [("review", "label"), *((text.format(n), "ab"[n % 2]) for n in range(20))]
    dialog = open_dialog(write_rows(tmp_path / "reviews.csv", rows))
    assert dialog.findings.fixes[0].text() == "Read as documents"
    dialog.findings.fixes[0].click()
    settle(session)
    assert dialog.headline.text().startswith("20 bags · 40 instances")
    assert dialog.preview.roles == {"review": "text", "label": "label"}

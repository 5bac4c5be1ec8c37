"""The cards, the wall, the menus and the settings, on recordings and documents."""

import pytest
from PySide6.QtWidgets import QDialog

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.gui.widgets import theme
from tests.gui import drive
from tests.gui.views.look import amount, calm, open_tab, pixels

REFUND = "The parcel came broken, and I want a refund."


@pytest.fixture
def documents(open_medium, session):
    views = open_medium("document", (195, 245))
    assert len(session.prediction.findings) == 2
    return views


def test_cards_and_the_wall_draw_signals_with_their_findings(open_medium, session):
    views, orange = open_medium("signal", (4, 4.6)), session.colour("defect")
    for tab, widget in (
        ("Gallery", views.views["Gallery"].bags.cards),
        ("Verdicts", views.views["Verdicts"].pictures),
    ):
        open_tab(views, tab)
        picture = pixels(widget)[:110]
        assert amount(picture, orange) > 30 and amount(picture, theme.current().text, 130) > 300


def test_documents_are_quoted_where_others_are_drawn(window, documents):
    rows = window.workbench.findings.rows
    assert [rows.index(0, n).data() for n in (2, 3)] == ["The parcel came…", "9"]
    open_tab(documents, "Verdicts")
    wall = documents.views["Verdicts"]
    assert wall.telling.toPlainText().startswith(f"Sentence 5: defect, 90% likely\n{REFUND}")
    open_tab(documents, "Gallery")
    gallery = documents.views["Gallery"]
    assert amount(pixels(gallery.bags.cards)[:90], window.session.colour("defect")) > 100
    drive.click(gallery.buttons.button(1))
    calm(gallery)
    assert " ".join(line.text for line in gallery.top.card(1).lines[2:]) == REFUND


def test_the_commands_suit_the_medium(window, sound):
    actions = window.commands.actions
    assert actions["Image settings"].text() == "&Sound settings…"
    assert not any(actions[name].isVisible() for name in ("Scale and region", "Import shapes"))
    assert not window.commands.buttons["Scale and region"].isVisible()


def test_settings_are_checked_and_labels_outlast_them(window, sound, session):
    drive.press(window, "Y")
    window.commands.actions["Image settings"].trigger()
    dialog = drive.dialog(window, QDialog)
    for typed, problem in (("soon", "'soon' cannot be read"), ("2 min", "cannot last 120 s")):
        drive.type_into(dialog.fields["window"], typed)
        calm(window)
        assert problem in dialog.problem.text() and dialog.isVisible()
    dialog.fields["min_size"].setText("0,3")
    drive.type_into(dialog.fields["window"], "100 ms")
    drive.wait_until(lambda: session.dataset.recipe.given()["window"] == 0.1, 20)
    calm(window)
    assert session.dataset.recipe.min_size == "0.3 s"
    marked = session.dataset.labels.instances >= 0
    middles = (session.dataset.bags.boxes[marked] @ (1, 0, 0.5, 0)) / 8000
    assert len(middles) and middles.min() >= 2 and middles.max() <= 2.5
    session.undo()
    assert session.dataset.recipe.min_size is None


def test_a_table_opens_in_place_of_recordings_with_findings(window, sound, table_file, tmp_path):
    rows, listed = window.workbench.findings.rows, []
    assert rows.rowCount()
    window.session.closing.connect(lambda: listed.append(rows.rowCount()))
    table = formats.read(table_file, DataOptions())
    drive.open_dataset(window.session, table, tmp_path / "table.bagproj")
    calm(window)
    assert listed == [0]
    assert not sound.isVisible() and not window.workbench.findings.isVisible()
    assert window.commands.buttons["Scale and region"].isVisible()

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

import bagstudio
from bagstudio.gui.dialogs.column_roles import ColumnRolesDialog
from bagstudio.gui.views.table.view import TableView
from tests.formats.tables import features_of, read, write
from tests.gui import drive

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def path(tmp_path):
    noise = np.random.default_rng(0).normal(size=120).round(3)
    rows = [
        [f"b{n // 3}", ("good", "bad")[n // 3 % 2], noise[n], n // 3 % 5, n // 3 % 2, n * n % 7]
        for n in range(120)
    ]
    return write(tmp_path / "t.csv", [["bag", "label", "x", "site", "result", "y"], *rows])


@pytest.fixture
def choose(session, path, tmp_path, qtbot, settle):
    """Choose a column's role in the dialog."""
    drive.open_dataset(session, read(path), tmp_path / "p.bagstudio")
    dialog = ColumnRolesDialog(session, None)
    qtbot.addWidget(dialog)
    dialog.show()

    def choose_role(name, title):
        dialog.columns.setCurrentItem(dialog.columns.findItems(name, Qt.MatchFlag.MatchExactly)[0])
        qtbot.mouseClick(dialog.change, LEFT)
        click(qtbot, dialog.menu, title)
        settle(session)
        return dialog.columns.currentItem().text(1)

    return choose_role


def click(qtbot, menu, title):
    action = next(action for action in menu.actions() if action.text() == title)
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


@pytest.mark.parametrize(
    ("name", "title", "option"),
    [
        ("result", "Feature", "feature"),
        ("site", "Category", "category"),
        ("site", "Group", "group"),
        ("y", "Ignored", "ignore"),
    ],
)
def test_a_new_role_is_as_if_read_so_and_can_be_undone(
    choose, session, settle, path, name, title, option
):
    before = features_of(session.dataset)
    assert choose(name, title) == title
    edited, direct = session.dataset, read(path, **{option: name})
    assert features_of(edited) == features_of(direct)
    assert edited.named_groups.tolist() == direct.named_groups.tolist()
    assert len(bagstudio.predict(bagstudio.train(edited, method="mi-svm"), path)) == 40
    session.undo()
    settle(session)
    assert (features_of(session.dataset), session.dataset.group_source) == (before, None)


def test_a_column_that_varies_within_bags_cannot_be_their_group(choose, errors):
    assert choose("y", "Group") == "Feature"
    assert "several values of 'y'" in errors.pop()


def test_a_group_can_become_a_feature_again(choose, session):
    choose("site", "Group")
    assert choose("site", "Feature") == "Feature"
    assert session.dataset.group_source is None


def test_the_tables_heading_offers_the_roles(choose, session, settle, qtbot):
    view = TableView(session)
    qtbot.addWidget(view)
    view.resize(900, 400)
    view.show()
    qtbot.waitUntil(lambda: bool(view.model.fields))
    header, titles = view.table.horizontalHeader(), [field.title for field in view.model.fields]
    left = header.sectionViewportPosition(titles.index("y"))
    header.customContextMenuRequested.emit(QPoint(left + 5, 5))
    click(qtbot, view.roles, "Ignored")
    settle(session)
    assert list(features_of(session.dataset)) == ["x", "site"]

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QInputDialog, QWidget

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.gui.widgets import theme
from tests.gui import drive
from tests.gui.views import look
from tests.gui.views.look import amount, calm, click, drag, open_tab, pixels, press, rgb, spot

# In the test table the first two rows of every second bag of six are bad.
BAD_ROWS = [6 * bag + row for bag in range(1, 24, 2) for row in range(2)]


def lasso_bad_rows(workspace):
    canvas, xy = workspace.views["Scatter"].canvas, workspace.views["Scatter"].xy[BAD_ROWS]
    (left, top), (right, bottom) = xy.min(axis=0) - 0.05, xy.max(axis=0) + 0.05
    press(canvas, Qt.Key.Key_S)
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    drag(canvas, [spot(canvas, *corner) for corner in corners])


def cell(view, row, title):
    column = [field.title for field in view.model.fields].index(title)
    return view.model.index(row, column)


def sort_by(view, title):
    header, column = view.table.horizontalHeader(), cell(view, 0, title).column()
    view.table.scrollTo(cell(view, 0, title))
    click(header.viewport(), QPoint(header.sectionViewportPosition(column) + 12, 8))


def click_card(cards, row, held=look.PLAIN):
    click(cards.viewport(), cards.visualRect(cards.names.index(row)).center(), held)


def test_a_table_opens_on_the_scatter_with_its_bad_rows_in_colour(parts):
    assert not parts.tabs.isTabVisible(0)
    canvas, xy = parts.views["Scatter"].canvas, parts.views["Scatter"].xy
    hot = look.colour_at(canvas, *xy[BAD_ROWS[0]])
    assert hot == pytest.approx(rgb(parts.session.colour("bad")), abs=25)
    assert np.ptp(look.colour_at(canvas, *xy[0])) < 25


def test_a_click_on_a_dot_goes_to_its_bag_and_rings_it(parts):
    canvas, xy = parts.views["Scatter"].canvas, parts.views["Scatter"].xy
    row = BAD_ROWS[int(np.abs(xy[BAD_ROWS, 0]).argmax())]
    at = spot(canvas, *xy[row])

    def ring():
        near = pixels(canvas)[at.y() - 7 : at.y() + 8, at.x() - 7 : at.x() + 8]
        return amount(near, theme.current().text, 40)

    assert ring() == 0
    click(canvas, at)
    assert parts.session.current_bag == row // 6
    assert ring() > 8
    look.hover(canvas, at)
    assert f"bag{row // 6:02} · instance {row + 1} · bad: 90% likely" in canvas.readout


def test_lassoed_dots_are_labelled_and_selected_in_the_table_too(parts):
    lasso_bad_rows(parts)
    session, bar = parts.session, parts.controls.selection
    assert session.selected_instances.tolist() == BAD_ROWS
    assert amount(pixels(parts.views["Scatter"].canvas), theme.current().accent) > 200
    bar.classes.popup(QPoint())
    (bad,) = (action for action in bar.classes.actions() if action.text() == "bad")
    QTest.mouseClick(bar.classes, look.LEFT, look.PLAIN, bar.classes.actionGeometry(bad).center())
    assert np.flatnonzero(session.dataset.labels.instances == 0).tolist() == BAD_ROWS
    open_tab(parts, "Table")
    shown = [index.row() for index in parts.views["Table"].table.selectionModel().selectedRows()]
    assert parts.views["Table"].model.rows[shown].tolist() == BAD_ROWS


def test_a_lasso_makes_a_bag_and_no_dot_moves(parts):
    before = dict(zip(parts.session.dataset.rows, parts.views["Scatter"].xy.tolist(), strict=True))
    lasso_bad_rows(parts)
    click(parts.controls.selection.making)
    dataset = parts.session.dataset
    assert dataset.rows[dataset.bags.rows(parts.session.current_bag)].tolist() == BAD_ROWS
    assert dict(zip(dataset.rows, parts.views["Scatter"].xy.tolist(), strict=True)) == before


def test_tsne_runs_on_request(parts):
    before = pixels(parts.views["Scatter"].canvas)
    look.choose(parts.views["Scatter"].method, "t-SNE")
    after = pixels(parts.views["Scatter"].canvas)
    assert "distances" in parts.views["Scatter"].canvas.caption
    assert not np.array_equal(before[40:-40], after[40:-40])
    assert amount(after, parts.session.colour("bad"), 25) > 100


def test_the_scatter_follows_the_dark_theme(parts, qapp):
    theme.apply(qapp, "dark")
    picture = pixels(parts.views["Scatter"].canvas)
    assert amount(picture, theme.DARK.surface, 2) > 0.8 * picture[..., 0].size


def test_the_table_sorts_by_probability_and_colours_its_cells(parts):
    open_tab(parts, "Table")
    view = parts.views["Table"]
    look.choose(view.scope, "All listed bags")
    sort_by(view, "P(bad)")
    assert view.model.rows[:24].tolist() == BAD_ROWS
    corner = view.table.visualRect(cell(view, 0, "P(bad)")).topLeft()
    red, _, blue = pixels(view.table.viewport())[corner.y() + 3, corner.x() + 3]
    assert red - blue > 100
    sort_by(view, "P(bad)")
    assert view.model.rows[-24:].tolist() == BAD_ROWS


def test_the_table_shows_and_sorts_the_raw_features(parts):
    open_tab(parts, "Table")
    assert [field.title for field in parts.views["Table"].model.fields[-4:]] == [
        "P(bad)",
        "x",
        "y",
        "z",
    ]
    sort_by(parts.views["Table"], "z")
    shown = [float(cell(parts.views["Table"], row, "z").data()) for row in range(6)]
    assert shown == pytest.approx(sorted(parts.session.dataset.bags.X[:6, -1]), abs=1e-3)


def test_selected_rows_move_to_another_bag(parts):
    open_tab(parts, "Table")
    view, table = parts.views["Table"], parts.views["Table"].table
    for row, held in [(1, look.PLAIN), (3, look.SHIFT)]:
        click(table.viewport(), table.visualRect(cell(view, row, "Instance")).center(), held)
    assert parts.session.selected_instances.tolist() == [1, 2, 3]
    click(parts.controls.selection.moving)
    dialog = parts.findChild(QInputDialog)
    dialog.setTextValue("bag02")
    dialog.accept()
    assert parts.session.dataset.bags.sizes[:3].tolist() == [3, 6, 9]


def test_categories_missing_cells_and_markup_stay_as_they_were_typed(
    session, open_workspace, tmp_path
):
    rows = ["bag,label,kind,size", "<b>a,good,<i>x,1", "<b>a,good,y,", "b,bad,y,3", "b,bad,y,4"]
    (tmp_path / "odd.csv").write_text("\n".join(rows))
    dataset = formats.read(tmp_path / "odd.csv", DataOptions())
    drive.open_dataset(session, dataset, tmp_path / "odd.bagproj")
    workspace = open_workspace()
    assert not workspace.views["Scatter"].canvas.message
    open_tab(workspace, "Table")
    cells = [
        [cell(workspace.views["Table"], n, t).data() for t in ("Bag", "kind", "size")]
        for n in (0, 1)
    ]
    assert cells == [["<b>a", "<i>x", "1"], ["<b>a", "y", ""]]


def test_the_table_model_keeps_qts_rules(parts, qtmodeltester):
    open_tab(parts, "Table")
    qtmodeltester.check(parts.views["Table"].model)


def test_an_ordered_bag_is_a_strip_that_a_drag_selects_from(
    session, open_workspace, table_file, tmp_path
):
    dataset = formats.read(table_file, DataOptions())
    dataset = replace(dataset, bags=replace(dataset.bags, ordered=True))
    drive.open_dataset(session, dataset, tmp_path / "ordered.bagproj")
    look.predict_truth(session, np.isin(np.arange(144), BAD_ROWS), "bad")
    session.set_current_bag(1)
    strip = open_workspace().strip
    area = strip.area
    places = [QPoint(area.x() + area.width() * n // 12, area.center().y()) for n in range(1, 12, 2)]
    picture = pixels(strip)
    assert [np.ptp(picture[p.y(), p.x()]) > 100 for p in places] == [True] * 2 + [False] * 4
    drag(strip, [places[4], places[2]])
    assert session.selected_instances.tolist() == [8, 9, 10]


def test_the_gallery_shows_overlays_and_shares_the_selection(photos):
    open_tab(photos, "Gallery")
    cards, session = photos.views["Gallery"].bags.cards, photos.session
    press(photos.controls.opacity, Qt.Key.Key_End)
    picture = pixels(cards.viewport())

    def heat(row):
        box = cards.visualRect(cards.names.index(row))
        part = picture[box.top() : box.top() + 90, box.left() : box.right()]
        return amount(part, session.colour("defect"))

    assert heat(0) == 0 < 1000 < heat(1)
    click_card(cards, 0)
    click_card(cards, 3, look.CTRL)
    assert (session.selected_bags.tolist(), session.current_bag) == ([0, 3], 3)
    session.set_listed_bags(np.array([3, 2]))
    calm(photos)
    assert [index.data() for index in cards.selectedIndexes()] == ["photo3.png"]
    press(cards, Qt.Key.Key_Return)
    assert photos.views["Image"].isVisible()


def test_a_click_on_a_top_instance_jumps_to_it(photos):
    open_tab(photos, "Gallery")
    click(photos.views["Gallery"].buttons.button(1))
    top, session = photos.views["Gallery"].top, photos.session
    assert amount(pixels(top.cards.viewport()), "#dc1e1e") > 3000
    best = [row for code, row in top.items[1:5]]
    assert sorted(session.dataset.bags.bag_of[best]) == [1, 3, 5, 7]
    assert look.red_squares(session.dataset)[best].all()
    click_card(top.cards, 3)
    assert (session.selected_instances.tolist(), session.current_bag) == ([best[2]], 5)
    assert amount(pixels(photos.views["Image"].canvas), theme.current().accent) > 200


def test_before_training_every_view_says_what_to_do_or_shows_the_labels(
    table_session, open_workspace
):
    workspace = open_workspace()
    assert workspace.layers.layer.currentText() == "Your labels"
    assert amount(pixels(workspace.views["Scatter"].canvas), table_session.colour("bad")) > 500
    press(workspace.views["Scatter"].canvas, Qt.Key.Key_2, Qt.KeyboardModifier.AltModifier)
    click(workspace.views["Gallery"].buttons.button(1))
    assert "train" in workspace.views["Gallery"].top.cards.empty


def test_a_trained_model_reaches_the_screen(image_session, open_workspace, train):
    image_session.set_current_bag(1)
    workspace = open_workspace()
    before = look.colour_at(workspace.views["Image"].canvas, 48, 32)
    train(image_session)
    assert look.colour_at(workspace.views["Image"].canvas, 48, 32)[1] > before[1] + 10
    assert workspace.verdict.call.accessibleName() == "defect"


def test_closing_the_project_empties_every_view(photos):
    for title in ("Gallery", "Scatter", "Table"):
        open_tab(photos, title)
    photos.session.open(None)
    for title in ("Gallery", "Scatter", "Table"):
        open_tab(photos, title)
    assert photos.views["Scatter"].canvas.message
    assert (
        photos.views["Table"].model.rowCount()
        == photos.views["Gallery"].bags.cards.names.rowCount()
        == 0
    )


def test_it_fits_a_small_window_and_every_control_has_a_name(photos):
    photos.session.select_instances([24])
    for title in ("Image", "Gallery", "Scatter", "Table"):
        open_tab(photos, title)
        assert photos.minimumSizeHint().width() <= 640
        assert photos.minimumSizeHint().height() <= 300
        for widget in photos.findChildren(QWidget):
            reached = widget.isVisible() and widget.focusProxy() is not widget.parent()
            if reached and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                named = isinstance(widget, QAbstractButton) and widget.text()
                assert widget.accessibleName() or named, widget

import numpy as np
import pytest

import bagstudio
from bagstudio.gui.views.table.widths import fitted
from tests.gui.drive import open_dataset
from tests.gui.views import look
from tests.gui.views.look import calm, open_tab, pixels, rgb
from tests.made import write_rows


def test_the_scatter_shows_two_columns_on_their_scales(parts):
    view, X = parts.views["Scatter"], parts.session.dataset.bags.X
    look.choose(view.method, "Two columns")
    look.choose(view.axes[1], "z")
    calm(parts)
    for values, ruler, side in zip(X.T[[0, 2]], view._columns.rulers, "xy", strict=True):
        places, numbers = zip(*((at, float(text)) for at, text in ruler.marks()), strict=True)
        read_off = np.poly1d(np.polyfit(places, numbers, 1))
        for row in (values.argmin(), values.argmax()):
            at = getattr(look.spot(view.canvas, *view.xy[row]), side)()
            assert read_off(at) == pytest.approx(values[row], abs=float(np.ptp(values)) / 50)
        assert np.ptp(pixels(ruler)) > 100
    hot = look.colour_at(view.canvas, *view.xy[6])
    assert hot == pytest.approx(rgb(parts.session.colour("bad")), abs=25)
    look.choose(view.method, "PCA")
    assert not view.axes[0].isVisible() and not view._columns.rulers[0].isVisible()


def test_the_gallery_says_what_a_top_instance_holds(parts):
    open_tab(parts, "Gallery")
    look.click(parts.views["Gallery"].buttons.button(1))
    calm(parts)
    top, dataset = parts.views["Gallery"].top, parts.session.dataset
    row = top.items[1][1]
    _, name, *cells = (line.text for line in top.card(1).lines)
    assert name == f"bag{row // 6:02} · instance {row + 1}"
    assert cells == [f"{c}: {v:.4g}" for c, v in zip("xyz", dataset.bags.X[row], strict=True)]


def test_the_table_gives_the_room_of_one_bag_s_name_to_its_cells(parts):
    open_tab(parts, "Table")
    view = parts.views["Table"]
    assert view.table.isColumnHidden(0) and view.reader.isHidden()
    assert view.table.horizontalScrollBar().maximum() == 0
    look.choose(view.scope, "All listed bags")
    assert not view.table.isColumnHidden(0) and view.table.columnWidth(0) > 30


def test_spare_room_goes_only_to_columns_that_are_cut():
    assert fitted([(40, 40), (60, 100), (60, 140)], 220) == [40, 80, 100]
    assert fitted([(40, 40), (60, 100)], 900) == [40, 100]


def test_widths_outlast_a_change_of_bag_and_a_dragged_one_a_new_size(parts):
    open_tab(parts, "Table")
    table = parts.views["Table"].table
    last = table.model().columnCount() - 1
    table.setColumnWidth(last, 150)
    widths = [table.columnWidth(column) for column in range(last + 1)]
    parts.session.select_bags([3], 3)
    parts.resize(760, 400)
    calm(parts)
    assert [table.columnWidth(column) for column in range(last + 1)] == widths


def test_long_text_is_wrapped_and_can_be_read_whole(session, open_workspace, tmp_path):
    texts = [f"Parcel {row} was late " + "and had a dent " * 40 + "too" for row in range(12)]
    rows = [("bag", "review", "stars"), *((f"b{at // 6}", t, at % 5) for at, t in enumerate(texts))]
    dataset = bagstudio.read(write_rows(tmp_path / "t.csv", rows))
    open_dataset(session, dataset, tmp_path / "t.bagproj")
    workspace = open_workspace()
    open_tab(workspace, "Table")
    view = workspace.views["Table"]
    assert view.table.rowHeight(0) > 3 * view.fontMetrics().height()
    look.click(view.table.viewport(), view.table.visualRect(view.model.index(1, 1)).center())
    assert view.reader.isVisible() and view.reader.toPlainText() == f"review: {texts[1]}"

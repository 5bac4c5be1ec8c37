import numpy as np

import bagstudio
from bagstudio.workflow.column_plot import MISSING, along, plottable
from tests.made import write_rows


def test_categories_get_lanes_and_empty_cells_a_place_of_their_own(tmp_path):
    rows = [("a", "red", 10, 7), ("a", "blue", "", 8), ("b", "", 30, 9), ("b", "red", 20, 11)]
    path = write_rows(tmp_path / "t.csv", [("bag", "paint", "size", "price"), *rows])
    data = bagstudio.read(path, ignore="price")
    assert plottable(data) == ["size", "paint", "price"]
    places, axis = along(data, "size", 0)
    assert places.tolist() == [0, axis.named[0][0], 1, 0.5]
    assert [text for _, text in axis.ticks(-1, 1, 2)] == [MISSING, "10", "20", "30"]
    places, axis = along(data, "paint", 0)
    lanes, names = zip(*axis.named, strict=True)
    assert [names[np.abs(lanes - at).argmin()] for at in places] == ["red", "blue", MISSING, "red"]
    assert along(data, "price", 0)[0].tolist() == [0, 0.25, 0.5, 1]

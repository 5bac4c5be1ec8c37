"""Columns of text as codes."""

import pytest

from bagstudio.core.texts import Texts


@pytest.mark.parametrize(("stop", "values"), [(1, ()), (2, ("b",)), (5, ("b", "c"))])
def test_trimming_keeps_the_cells_and_drops_the_values_of_other_rows(stop, values):
    some = Texts.of(["a", "b", None, "c", "b", "d"])[1:stop]
    assert (some.trimmed().tolist(), some.trimmed().values) == (some.tolist(), values)

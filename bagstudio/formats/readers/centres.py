"""The centres of the objects that CellProfiler or QuPath measured."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.words import counted
from bagstudio.formats.table.column_values import values_of
from bagstudio.formats.table.table import Table


def with_centres(table: Table, x_columns: Iterable[str]) -> Table:
    """Suggest as the place the fullest pair of an X column and its Y column.

    An object without pixels, such as the cytoplasm of a cell that is all nucleus, has no centre
    and is left out.
    """
    pairs = ((x, "Y".join(x.rsplit("X", 1))) for x in x_columns)
    placed = {pair: _are_numbers(table, pair) for pair in pairs if pair[1] in table.columns}
    place = max(placed, key=lambda pair: placed[pair].sum(), default=None)
    if place is None or not placed[place].any():
        return table
    if len(lines := table.lines[~placed[place]]):
        note = (
            f"Left out {counted(len(lines), 'object')} without a centre in {table.path.name}: "
            f"see row {lines[0]}."
        )
        table = replace(table[np.flatnonzero(placed[place])], notes=(*table.notes, note))
    return replace(table, suggested=replace(table.suggested, place=place))


def _are_numbers(table: Table, columns: tuple[str, str]) -> Array:
    x, y = (values_of(table, name, DataOptions()).numbers for name in columns)
    return np.asarray(np.isfinite(x + y))

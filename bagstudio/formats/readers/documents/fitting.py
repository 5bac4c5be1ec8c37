"""Whether a table looks like documents. Every table is asked, so this loads no medium."""

import numpy as np

from bagstudio.core.texts import Texts
from bagstudio.formats.roles.feature_columns import is_prose
from bagstudio.formats.table.table import Table

_ROWS_SAMPLED = 500
# A wider table is taken for measurements with a remark, and not for texts.
_MOST_COLUMNS = 8


def text_column(table: Table) -> str | None:
    """The column that makes a table look like documents: its longest one of running text."""
    lengths = {
        name: np.mean([len(cell) for cell in cells.values[:_ROWS_SAMPLED]])
        for name, cells in table.columns.items()
        if isinstance(cells, Texts) and is_prose(cells)
    }
    return max(lengths, key=lambda name: lengths[name], default=None)


def holds_texts(table: Table) -> bool:
    """Whether running text is what a table is about, and not a remark beside its features."""
    return len(table.columns) <= _MOST_COLUMNS and text_column(table) is not None

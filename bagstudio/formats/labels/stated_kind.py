"""The column ``label_kind``, in which converted data says what its labels' cells cannot.

A ``3`` may be a class, a number, a count or a grade. The column holds one of ``number``, ``count``,
``count: buyer;other`` (of the rows of the first class) or ``grade: low;moderate;high``.
"""

import re

from bagstudio.core.labels import Labels
from bagstudio.formats.table.table import Table

COLUMN = "label_kind"
_STATEMENT = re.compile(r"(number|count|grade)(?:: (.+))?", re.S)


def statement(labels: Labels) -> str | None:
    """The column's cell, if all of the bags' labels are amounts of one kind."""
    target = labels.quantity
    if target is None or (labels.kinds[labels.kinds > 0] != target.code).any():
        return None
    names = labels.grades if target.quantity == "grade" else ()
    if labels.counted is not None:
        label = labels.bag_label(int(labels.measured.argmax()))
        names = label.of, label.rest
    listed = ";".join(str(name).replace(";", "\\;") for name in names)
    return f"{target.quantity}: {listed}" if names else target.quantity


def stated_kind(table: Table) -> tuple[str, tuple[str, ...]] | None:
    """The kind of label that a table states, with its grades or its two classes."""
    cells = table.texts(COLUMN).values if COLUMN in table.columns else ()
    if len(cells) != 1 or not (found := _STATEMENT.fullmatch(cells[0])):
        return None
    names = re.split(r"(?<!\\);", found[2]) if found[2] else []
    return found[1], tuple(name.strip().replace("\\;", ";") for name in names)

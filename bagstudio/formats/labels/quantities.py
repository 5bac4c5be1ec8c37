"""A column of labels that are amounts: measurements, counts or grades."""

from dataclasses import replace

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.grades import MOST_GRADES, natural_scale
from bagstudio.core.quantities import LARGEST, Count, Grade, Number, RowCount
from bagstudio.core.words import figure, listed, quoted
from bagstudio.formats.labels import proportions
from bagstudio.formats.labels.bag_labels import RowLabels, class_cells, read_shares
from bagstudio.formats.labels.proportions import LabelContext
from bagstudio.formats.spelling import recode
from bagstudio.formats.table.column_values import required_values
from bagstudio.formats.table.numbers import MISSING
from bagstudio.formats.table.table import Table


def read_numbers(
    table: Table, name: str, options: DataOptions, kind: str, context: LabelContext
) -> RowLabels:
    values = required_values(table, name, options)
    if len(wrong := np.flatnonzero(abs(values) > LARGEST)):
        raise table.fault(wrong, name, "{} is too large for a label", "Use a larger unit.")
    distinct, codes = np.unique(values, return_inverse=True)
    if distinct.dtype == np.float32:
        # Widened directly, the 32-bit 0.1 would be 0.100000001490116.
        distinct = distinct.astype(str).astype(float)
    given = distinct[np.isfinite(distinct)].tolist()
    form = Count if kind == "count" else Number
    span = f", from {figure(given[0])} to {figure(given[-1])}" if given else ""
    note = f"{quoted(name)} is read as a {kind}{span}."
    return RowLabels(np.where(np.isnan(values), -1, codes), list(map(form, given)), (note,))


def read_counts(
    table: Table, name: str, options: DataOptions, kind: str, context: LabelContext
) -> RowLabels:
    """Counts out of a total are shares. Others count a table's rows, if they can, or findings."""
    if proportions.total_of(table, name, options, context):
        return read_shares(table, name, options, kind, context)
    values, sizes = required_values(table, name, options), context.sizes
    if len(wrong := np.flatnonzero((values < 0) | (values % 1 > 0))):
        remedy = "Correct it, or use {label_kind:number}."
        raise table.fault(wrong, name, "{} is not a possible count", remedy)
    # One count above its bag's size is a slip. Several show that they count something else.
    over = np.flatnonzero((values > sizes) & (sizes > 0))
    if not context.counts_rows or sizes.max() == 1 or len(over) > max(len(values) / 20, 1):
        return read_numbers(table, name, options, kind, context)
    if len(over):
        remedy = "Correct it, or use {label_kind:number} if it does not count rows."
        raise table.fault(over, name, "{} is not a possible count for this bag", remedy)
    this, rest = context.counted or proportions.two_classes(name, options, context.classes)
    given = np.isfinite(values) & (sizes > 0)
    pairs, codes = np.unique(np.where(given, values + 1j * sizes, 1j), return_inverse=True)
    labels = [RowCount(int(pair.real), int(pair.imag), this, rest) for pair in pairs.tolist()]
    note = f"{quoted(name)} is read as the count of {quoted(this)}; the rest is {quoted(rest)}."
    return RowLabels(np.where(given, codes, -1), labels, (note,))


def read_grades(
    table: Table, name: str, options: DataOptions, _: str, context: LabelContext
) -> RowLabels:
    stated = tuple(filter(None, (part.strip() for part in (options.grades or "").split(","))))
    known = stated or context.grades
    cells = class_cells(table, name, replace(options, label_kind=None), known)
    blank = MISSING - {"none", "-", *map(str.casefold, known)}
    cells = recode(cells, lambda cell: "" if cell.casefold() in blank else cell)
    strange = [at for at, cell in enumerate(cells.values) if cell not in known]
    if stated and strange:
        remedy = "Correct it, or add it to {grades}."
        raise table.fault(
            np.flatnonzero(np.isin(cells.codes, strange)), name, "{} is no grade", remedy
        )
    if len(cells.values) > MOST_GRADES:
        raise InputError(
            f"{table.path}, column {quoted(name)} has {len(cells.values):,} grades; the limit is "
            f"{MOST_GRADES}.",
            "Use {label_kind:number}.",
        )
    scale = natural_scale((*known, *cells.values)) if strange else known
    if scale is None:
        raise InputError(
            f"In which order are the grades {listed(cells.values)} of {table.path}?",
            "Give them, the lowest first and with commas between, in {grades}.",
        )
    note = f"{quoted(name)} is read as a grade: {' < '.join(scale)}."
    return RowLabels(cells.codes, [Grade(cell, scale) for cell in cells.values], (note,))

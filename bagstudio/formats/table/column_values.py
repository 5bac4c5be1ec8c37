"""A table's column as numbers, or as words."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.units import RATIO, conversion
from bagstudio.formats.spelling import recode, tidy
from bagstudio.formats.table.numbers import NO_VALUE, number, plain_numbers, telling_marks
from bagstudio.formats.table.table import Numbers, Table

# Without a space, only what cannot be a code such as 2A or 3m is a unit.
_JOINED = r"(?=(?:[kmµμ]g|[kcmµμn]m|m[lL]|lbs?|°[CF])$)"
_WITH_UNIT = re.compile(rf"(-?[\d.,]{{1,30}})(?:\s|{_JOINED})((?:°|[^\W\d])\S{{0,5}})")
_WITH_ERROR = re.compile(r"[-−]?[\d.,]+ ?(?:±|\+/?-) ?[\d.,]+(?: ?\S{1,6})?")
# Up to this many amounts, such as 5 mg and 1 g, may well be the names of classes.
_MOST_DOSES = 10
_SAMPLED_CELLS = 2000
_NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class ColumnValues:
    """The cells of a column, as numbers where they are such.

    ``numbers`` is NaN where a cell is missing or a word; ``words`` are the rows of the words.
    """

    numbers: Array
    words: Array

    @property
    def numeric(self) -> bool:
        """Whether the column is one of numbers: they are at least as many as its words."""
        return not len(self.words) or len(self.words) <= np.isfinite(self.numbers).sum()


def values_of(table: Table, name: str, options: DataOptions) -> ColumnValues:
    cells = table.columns[name]
    if isinstance(cells, Texts):
        values = _parse(table, name, table.texts(name), np.arange(len(cells)), options)
    elif cells.odd:
        values = _with_odd(table, name, cells, options)
    else:
        values = ColumnValues(cells.values, _NO_ROWS)
    codes = [code for code in map(number, options.missing) if code is not None]
    if codes:
        coded = np.isin(values.numbers, np.array(codes, values.numbers.dtype))
        return ColumnValues(np.where(coded, np.nan, values.numbers), values.words)
    return values


def unit_of(table: Table, name: str) -> str:
    """The unit or currency that the cells of a numeric column state, or "". Several are joined."""
    cells = table.columns[name]
    written = cells.values if isinstance(cells, Texts) else list(cells.odd.values())
    sample = written[:: len(written) // _SAMPLED_CELLS + 1]
    units = {match[2] for cell in sample if (match := _WITH_UNIT.fullmatch(tidy(cell)))}
    units |= set(re.findall("[$€£¥%]", "".join(sample))) if not units else set()
    return " and ".join(sorted(RATIO if unit == "%" else unit for unit in units))


def words_of(table: Table, name: str, options: DataOptions) -> Texts:
    """A column of words without its missing cells. ``None`` and ``NA`` are words like any other."""
    missing = NO_VALUE | {word.strip().casefold() for word in options.missing}
    return recode(table.texts(name), lambda cell: "" if cell.casefold() in missing else cell)


def required_values(table: Table, name: str, options: DataOptions) -> Array:
    """A column that must hold numbers or nothing."""
    values = values_of(table, name, options)
    if len(values.words):
        refuse_mixed_measurements(table, name, table.texts(name))
        bound = table.texts(name).at(values.words[0]).startswith(tuple("<>≤≥"))
        remedy = "Give the limit itself, or empty it." if bound else "Correct or empty the cell."
        raise table.fault(values.words, name, "{} is not a number", remedy)
    return values.numbers


def refuse_mixed_measurements(table: Table, name: str, cells: Texts) -> None:
    """Raise for a column of many measurements that differ in unit, or that state their error."""
    if len(cells.values) <= _MOST_DOSES:
        return
    units = Counter(match[2] for cell in cells.values if (match := _WITH_UNIT.fullmatch(cell)))
    erred = [cell for cell in cells.values if _WITH_ERROR.fullmatch(cell)]
    if 2 * len(erred) > len(cells.values):
        odd, text, advice = erred, "{} is more than a number", "Keep only the value in the cell."
    elif len(units) > 1 and 2 * units.total() > len(cells.values):
        usual = units.most_common(1)[0][0]
        odd = [c for c in cells.values if (m := _WITH_UNIT.fullmatch(c)) and m[2] != usual]
        if not all(conversion(unit, usual) for unit in units):
            return
        text, advice = "{} has another unit than most cells", f"Give every value in {usual}."
    else:
        return
    rows = np.flatnonzero(cells.codes_in(odd) >= 0)
    remedy = Message(advice, "If they are classes, use {label_kind:class}.")
    raise table.fault(rows, name, text, remedy)


def _with_odd(table: Table, name: str, cells: Numbers, options: DataOptions) -> ColumnValues:
    rows = np.fromiter(cells.odd, np.int64)
    odd = _parse(table, name, Texts.of(map(tidy, cells.odd.values())), rows, options)
    numbers = cells.values.astype(np.float64)
    numbers[rows] = odd.numbers
    return ColumnValues(numbers, odd.words)


def _parse(
    table: Table, name: str, cells: Texts, rows: Array, options: DataOptions
) -> ColumnValues:
    cells = _without_unit(cells)
    proved = telling_marks(cells.values)
    mark = options.decimal or table.written.decimal
    if proved and options.decimal is None:
        # A column that was typed by hand may mix the marks.
        mark = proved.pop() if len(proved) == 1 else None
    distinct = plain_numbers(cells.values, mark)
    if distinct is not None:
        return ColumnValues(np.append(distinct, np.nan)[cells.codes], _NO_ROWS)
    missing = {word.strip().casefold() for word in options.missing}
    parsed = [np.nan if cell.casefold() in missing else _read(cell, mark) for cell in cells.values]
    is_word = cells.per_row((value is None for value in parsed), False, bool)
    values = ColumnValues(cells.per_row(parsed, None, np.float64), rows[is_word])
    if mark is None and values.numeric:
        _refuse_ambiguous(table, name, cells, rows)
    return values


def _without_unit(cells: Texts) -> Texts:
    """``12 kg`` as ``12``, where all cells that have a unit have the same."""
    if not any(map(_WITH_UNIT.fullmatch, cells.values[:5])):
        return cells
    matches = {cell: match for cell in cells.values if (match := _WITH_UNIT.fullmatch(cell))}
    if len({match[2] for match in matches.values()}) > 1 or 2 * len(matches) <= len(cells.values):
        return cells
    return recode(cells, lambda cell: matches[cell][1] if cell in matches else cell)


def _read(cell: str, mark: str | None) -> float | None:
    value = number(cell, mark or ".")
    return number(cell, ",") if value is None and mark is None else value


def _refuse_ambiguous(table: Table, name: str, cells: Texts, rows: Array) -> None:
    """Raise if a mark could be decimal or thousands: ``1,234``, or ``1.234`` among integers."""
    marks = ".," if any(cell.lstrip("-").isdecimal() for cell in cells.values) else ","
    either = re.compile(rf"-?[1-9]\d{{0,2}}[{marks}]\d{{3}}")
    unsure = cells.per_row((bool(either.fullmatch(cell)) for cell in cells.values), False, bool)
    if unsure.any():
        text = "{} may have a decimal mark or a thousands mark"
        remedy = "Say which the decimal mark is, with {decimal:.} or {decimal:,}"
        raise table.fault(rows[unsure], name, text, remedy)

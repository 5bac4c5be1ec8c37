"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, explained
from bagstudio.core.progress import report
from bagstudio.core.words import listed, quoted
from bagstudio.formats import limits
from bagstudio.formats.table.column_builder import ColumnBuilder
from bagstudio.formats.table.header import HEAD_ROWS, find_header
from bagstudio.formats.table.table import ReadRequest, Table

_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d+)"')
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
# A cell style with one of the two built-in percent formats, or a format of the workbook's own.
_PERCENT_FORMAT = re.compile(rb'numFmtId="(?:9|10)"|formatCode="[^"]*%')
_DAMAGE = (CalamineError, *limits.DAMAGED_ARCHIVE)


def read_table(path: Path, request: ReadRequest) -> Table:
    with _opened(path) as (book, names):
        name = _choose_sheet(path, book, names, request)
        rows = _cells(path, book, name)
    head = [_texts(row) for row in rows[: HEAD_ROWS + (request.options.header_row or 0)]]
    header = find_header(path, head, range(1, len(head) + 1), request)
    builder = ColumnBuilder(path, header, head[header.start :], request, most_rows=len(rows))
    step = builder.batch_rows
    for start in range(header.start, len(rows), step):
        report(f"Reading {path.name}", start, len(rows))
        batch = [_texts(row) for row in rows[start : start + step]]
        builder.add_rows(batch, range(start + 1, start + 1 + len(batch)))
    row = 0 if header.row is None else header.row + 1
    table = builder.table(DataOptions(sheet=name, header_row=row, decimal=builder.decimal))
    note = f"Read the sheet {quoted(name)} of {path.name}, which has {listed(names)}."
    notes = (note, *table.notes) if len(names) > 1 else table.notes
    return replace(table, sheets=tuple(names), notes=notes)


def may_show_percentages(path: Path) -> bool:
    """Whether some cell may be formatted as a percentage, which calamine does not tell."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return True
    with _opened(path), zipfile.ZipFile(path) as archive:
        styles = (archive.read(name) for name in archive.namelist() if name == "xl/styles.xml")
        return any(map(_PERCENT_FORMAT.search, styles))


def sheet_names(path: Path) -> tuple[str, ...]:
    with _opened(path) as (_, names):
        return tuple(names)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, list[str]]]:
    remedy = "Save it again without a password, or save it as CSV."
    with explained(_DAMAGE, f"{path} cannot be opened as a workbook", remedy):
        _check_limits(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book, [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]


def _check_limits(path: Path) -> None:
    """calamine fills a sheet's whole rectangle, so one far-off cell can cost all memory."""
    limits.check_size(path, path.stat().st_size)
    limits.check_archive(path)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                with archive.open(member) as sheet:
                    extent = _EXTENT.search(sheet.read(4096))
                if extent:
                    letters = enumerate(reversed(extent[1]))
                    width = sum((letter - 64) * 26**power for power, letter in letters)
                    limits.check_shape(path, int(extent[2]), width, limits.SHEET_CELLS)


def _choose_sheet(path: Path, book: Any, names: list[str], request: ReadRequest) -> str:
    """The sheet asked for, else the first that looks like data rather than notes."""
    asked = request.options.sheet
    if asked is not None:
        found = [name for name in names if name.strip().casefold() == asked.strip().casefold()]
        if not found and asked.isdecimal() and int(asked) > 0:
            found = names[int(asked) - 1 :][:1]
        if not found:
            raise InputError(
                f"{path} has no sheet {quoted(asked)}.", "Set {sheet} to one of: {}.", listed(names)
            )
        return found[0]
    hidden = {s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible}
    shown = [name for name in names if name not in hidden] or names
    if not shown:
        raise InputError(f"{path} has no sheet with cells. Export it again.")
    if len(shown) == 1:
        return shown[0]
    sizes, recognised = {}, []
    for name in shown:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        sizes[name] = sheet.height * sheet.width
        tops = (_texts(row[:30]) for row in sheet.to_python(nrows=10))
        if any(all(row[:2]) and len(row) > 1 and any(map(request.knows, row)) for row in tops):
            recognised.append(name)
    candidates = recognised or shown
    largest = max(sizes[name] for name in candidates)
    return next(name for name in candidates if 2 * sizes[name] >= largest)


def _cells(path: Path, book: Any, name: str) -> list[list[Any]]:
    """The rows from A1 on. A cell that is merged down gives its value to each of its rows."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.end is None:
        return []
    limits.check_shape(path, sheet.end[0] + 1, sheet.end[1] + 1, limits.SHEET_CELLS)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _texts(row: list[Any]) -> list[str]:
    return [cell if isinstance(cell, str) else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        # calamine gives the id 7 as 7.0. A real 1.234 must not look as if it might be 1234.
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and _LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(cell, bool):
        return str(cell).lower()
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)

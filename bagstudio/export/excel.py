"""Predictions as an Excel workbook."""

from typing import Any

import numpy as np

from bagstudio.core.errors import TooLargeError
from bagstudio.core.progress import report
from bagstudio.core.texts import Texts
from bagstudio.export.destination import Destination
from bagstudio.export.excel_summary import PERCENT, write_summary
from bagstudio.export.results import Results
from bagstudio.export.tables import Table, bag_table, finding_table, instance_table

SHEET_ROWS = 1_048_575
_SHEET_COLUMNS = 16_384
_CHUNK_ROWS = 4096
_SHOWN_CELLS = 1_000_000
_WIDEST = 60


def write_workbook(results: Results, destination: Destination) -> None:
    """A summary, then bags, findings and instances. A table too long for a sheet gets another."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    instances = instance_table(results, most_cells=_SHOWN_CELLS)
    tables = {"Bags": bag_table(results), "Instances": instances}
    if (findings := finding_table(results)) is not None:
        tables = {"Bags": tables["Bags"], "Findings": findings, "Instances": tables["Instances"]}
    if max(map(len, tables.values())) > _SHEET_COLUMNS:
        raise TooLargeError(f"Excel holds at most {_SHEET_COLUMNS:,} columns. Export CSV instead.")
    with destination.file("predictions.xlsx") as path:
        book = Workbook(path, {"constant_memory": True})
        write_summary(book, results, list(tables))
        for title, table in tables.items():
            for number, first in enumerate(range(0, len(table["bag"]) or 1, SHEET_ROWS)):
                sheet = book.add_worksheet(f"{title} {number + 1}" if number else title)
                part = {name: cells[first : first + SHEET_ROWS] for name, cells in table.items()}
                _fill(book, sheet, part, _percentages(results, title))
        try:
            book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error


def _percentages(results: Results, title: str) -> set[str]:
    """A sheet's columns of probabilities and shares. No column of the user's is among them."""
    prediction = results.prediction
    if title == "Findings":
        return {"p"}
    prefixes = ["p", "share", "low", "high"]
    if title == "Instances":
        prefixes = ["p"] if prediction.instance_proba is not None else []
    return {f"{prefix}_{name}" for prefix in prefixes for name in prediction.classes}


def _fill(book: Any, sheet: Any, table: Table, percentages: set[str]) -> None:
    count, bold = len(table["bag"]), book.add_format({"bold": True})
    percent, wrapped = book.add_format({"num_format": PERCENT}), book.add_format({"text_wrap": 1})
    styles = []
    for column, (name, cells) in enumerate(table.items()):
        longest = max(map(len, cells.values), default=0) if isinstance(cells, Texts) else 0
        styles.append(percent if name in percentages else wrapped if longest > _WIDEST else None)
        sheet.write_string(0, column, name, bold)
        sheet.set_column(column, column, max(11, len(name) + 4, min(longest + 2, _WIDEST)))
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, count, len(table) - 1)
    # write() would turn text such as =x or {=x} into a formula.
    writers = [
        sheet.write_string if isinstance(cells, Texts) else sheet.write_number
        for cells in table.values()
    ]
    for first in range(0, count, _CHUNK_ROWS):
        report("Writing the workbook", first, count)
        chunk = [_cells(cells[first : first + _CHUNK_ROWS]) for cells in table.values()]
        for row, values in enumerate(zip(*chunk, strict=True), first + 1):
            for column, value in enumerate(values):
                if value != "":
                    writers[column](row, column, value, styles[column])


def _cells(cells: Any) -> list[Any]:
    if isinstance(cells, Texts):
        return [cells.at(row) for row in range(len(cells))]
    # Widened directly, the 32-bit 0.1 would show as 0.100000001490116.
    numbers = cells.astype(str).astype(float) if cells.dtype == np.float32 else cells
    return [value if value == value else "" for value in numbers.tolist()]

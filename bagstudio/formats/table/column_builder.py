"""Rows of cells gathered into the columns of a table, a block at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted
from bagstudio.formats import limits
from bagstudio.formats.spelling import tidy
from bagstudio.formats.table.header import Header, Row, is_blank, without_summary
from bagstudio.formats.table.numbers import MISSING, plain_numbers, telling_marks
from bagstudio.formats.table.table import (
    Cells,
    NoRowsError,
    Numbers,
    ReadRequest,
    Table,
    TableError,
    TableProblem,
    distinct_names,
    stack,
)


class ColumnBuilder:
    """Columns that are plain numbers in the ``sample`` go straight into one float32 matrix.

    The others keep their text. This changes only the speed, not the result.
    """

    def __init__(
        self,
        path: Path,
        header: Header,
        sample: Sequence[Row],
        request: ReadRequest,
        *,
        most_rows: int,
        decimal: str | None = None,
    ) -> None:
        limits.check_shape(path, most_rows, len(header.names))
        self.path, self.header, self.lookup = path, header, request.lookup
        self.width = len(header.names)
        # As many rows as ``add_rows`` should take at a time, so that a read can be cancelled.
        self.batch_rows = max(200_000 // self.width, 100)
        rows = [row for row in sample if len(row) >= self.width]
        columns = list(zip(*rows, strict=False))[: self.width] or [()] * self.width
        # Without names, the roles may be in the first two columns or the last.
        outer = () if header.row is not None else (0, 1, self.width - 1)
        free = [
            at
            for at, name in enumerate(header.names)
            if at not in outer and not request.keeps_text(name)
        ]
        proved = telling_marks(["\n".join(cells) for cells in columns])
        self.decimal = request.options.decimal or (proved.pop() if len(proved) == 1 else decimal)
        self.numeric = [at for at in free if self._is_plain(columns[at])]
        self.textual = sorted(set(range(self.width)) - set(self.numeric))
        self._matrix = np.empty((len(self.numeric), most_rows), np.float32)
        self._odd: dict[int, dict[int, str]] = {}
        self._parsers = [request.parser(header.names[at]) for at in self.textual]
        self._texts: list[list[Cells]] = []
        self._lines: list[Array] = []
        self._count = 0

    def add(self, numbers: Array, texts: list[Texts], lines: Array) -> None:
        """Take a parsed block: (numeric columns, rows), and the textual columns."""
        with np.errstate(over="ignore"):
            self._matrix[:, self._count : self._count + len(lines)] = numbers
        pairs = zip(self._parsers, texts, strict=True)
        self._texts.append([parse(cells) if parse else cells for parse, cells in pairs])
        self._lines.append(lines)
        self._count += len(lines)

    def add_rows(self, rows: Sequence[Row], lines: Sequence[int]) -> None:
        kept = [at for at, row in enumerate(rows) if self._is_data(row)]
        rows, lines = [rows[at] for at in kept], [lines[at] for at in kept]
        if not rows:
            return
        columns = list(zip(*self._even(rows, lines), strict=True))
        numbers = np.empty((len(self.numeric), len(rows)))
        for target, at in zip(numbers, self.numeric, strict=True):
            target[:] = self._numbers(at, columns[at])
        self.add(numbers, [Texts.of(columns[at]) for at in self.textual], np.array(lines))

    def table(self, written: DataOptions) -> Table:
        if not self._count:
            raise NoRowsError(f"{self.path} has column names but no rows. Export it again.")
        cells: dict[int, Cells] = {
            at: Numbers(values[: self._count], self._odd.get(at, {}))
            for at, values in zip(self.numeric, self._matrix, strict=True)
        }
        cells |= zip(self.textual, map(stack, zip(*self._texts, strict=True)), strict=True)
        names = self.header.names
        kept = [at for at in range(self.width) if names[at] or not _is_empty(cells[at])]
        columns = zip(distinct_names(names[at] for at in kept), kept, strict=True)
        table = Table(
            self.path,
            {name: cells[at] for name, at in columns},
            np.concatenate(self._lines),
            written=written,
            notes=self.header.notes,
        )
        return without_summary(table)

    def _is_plain(self, cells: Sequence[str]) -> bool:
        if plain_numbers(cells, self.decimal) is not None:
            return True
        said = [cell for cell in cells if cell.strip().casefold() not in MISSING]
        empty = not any(cells)
        return empty or (bool(said) and plain_numbers(said, self.decimal) is not None)

    def _is_data(self, row: Row) -> bool:
        """Not a blank row, a closing code fence, or the header again where files were joined."""
        if is_blank(row) or row[0].startswith("```"):
            return False
        names = self.header.names
        again = self.width > 1 and row[-1] == names[-1] != "" and [*map(tidy, row)] == names
        return not again

    def _even(self, rows: Sequence[Row], lines: Sequence[int]) -> Sequence[Row]:
        if set(map(len, rows)) == {self.width}:
            return rows
        needed = 1 if self.lookup else self.width - (not self.header.names[-1])
        if self.header.row is None and not self.lookup:
            needed = self.width
        problems = [
            TableProblem(
                str(self.path), line, None, f"{counted(len(row), 'cell')}, not {self.width}"
            )
            for row, line in zip(rows, lines, strict=True)
            if len(row) < needed or not is_blank(row[self.width :])
        ]
        if problems:
            raise TableError(
                problems,
                "Give every row a cell for each column, and put quotes around cells that hold the "
                "separator; or check {separator} and {header_row}.",
            )
        return [[*row, *[""] * (self.width - len(row))][: self.width] for row in rows]

    def _numbers(self, at: int, cells: Sequence[str]) -> Array:
        values = plain_numbers(cells, self.decimal)
        if values is None:
            values = plain_numbers([cell or "nan" for cell in cells], self.decimal)
        if values is not None:
            return values
        # Words are kept for the full number rule; they are rare, so each distinct cell is tried.
        texts = Texts.of(cells)
        distinct = [plain_numbers([cell], self.decimal) for cell in texts.values]
        is_odd = np.array([*(value is None for value in distinct), False])[texts.codes]
        odd = self._odd.setdefault(at, {})
        odd.update((self._count + row, cells[row]) for row in np.flatnonzero(is_odd).tolist())
        plain = [np.nan if value is None else value[0] for value in distinct]
        return np.asarray(np.array([*plain, np.nan])[texts.codes])


def _is_empty(cells: Cells) -> bool:
    if isinstance(cells, Texts):
        return is_blank(cells.values)
    return is_blank(list(cells.odd.values())) and bool(np.isnan(cells.values).all())

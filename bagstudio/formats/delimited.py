"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.core.progress import report
from bagstudio.formats import limits
from bagstudio.formats.grid import Grid
from bagstudio.formats.header import HEAD_ROWS, find_header
from bagstudio.formats.table import Problem, Request, Table, TableError
from bagstudio.formats.text_file import read_utf8

BLOCK_BYTES = 16 << 20
# With fewer cells, the standard library is done before polars is imported.
POLARS_CELLS = 600_000
SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_BATCH_CELLS = 200_000
_PADDING = re.compile(rb"^[ \t]+|[ \t]+(?=\r?$)", re.MULTILINE)


def read_table(path: Path, request: Request) -> Table:
    options = request.options
    raw, encoding = read_utf8(path, options.encoding)
    csv.field_size_limit(limits.CELL_LENGTH)
    separator = _given_separator(options.separator) or _guess_separator(raw)
    if separator == " ":
        raw = _PADDING.sub(b"", raw)
    n_lines = raw.count(b"\n") + 1
    first = raw[: raw.find(b"\n") + 1 or len(raw)]
    limits.check_shape(path, n_lines - 1, 1)
    limits.check_shape(path, 1, first.count(separator.encode()))
    head = list(islice(_rows(path, raw, separator, 0), HEAD_ROWS + (options.header_row or 0)))
    lines, rows = [line for line, _ in head], [row for _, row in head]
    header = find_header(path, rows, lines, request)
    sample = rows[header.start :]
    decimal = "." if separator == "," else None
    grid = Grid(path, header, sample, request, most_rows=n_lines, decimal=decimal)
    done = lines[header.start] - 1 if sample else n_lines
    quick = n_lines * grid.width > POLARS_CELLS and separator.isascii() and not request.lookup
    for start, stop in _blocks(raw, _line_start(raw, done)):
        report(f"Reading {path.name}", start, len(raw))
        block = raw[start:stop]
        count = block.count(b"\n") + (not block.endswith(b"\n"))
        if not (quick and _add_quickly(grid, block, separator, done, count)):
            parsed = _rows(path, block, separator, done)
            while batch := list(islice(parsed, max(_BATCH_CELLS // grid.width, 200))):
                report(f"Reading {path.name}", start, len(raw))
                grid.add_rows([row for _, row in batch], [line for line, _ in batch])
        done += count
    written = DataOptions(encoding=encoding, separator=separator, decimal=grid.decimal)
    return grid.table(replace(written, header_row=0 if header.row is None else lines[header.row]))


def _given_separator(name: str | None) -> str | None:
    separator = SEPARATORS.get(name.casefold(), name) if name else None
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f"--separator is one character, 'tab' or 'space', not '{name}'.")
    return separator


def _guess_separator(raw: bytes) -> str:
    """The one that cuts the most rows alike. Titles and decimal commas mislead csv.Sniffer."""
    head = raw[: min(_line_start(raw, HEAD_ROWS), 4 << 20)]
    lines = [line.strip(b" ") for line in re.sub(rb'"[^"]*"', b"q", head).splitlines()]

    def alike(separator: str) -> int:
        counts = Counter(line.count(separator.encode()) for line in lines)
        return max((rows for count, rows in counts.items() if count), default=0)

    best = max("\t;|,", key=alike)
    if 2 * alike(best) >= sum(map(bool, lines)):
        return best
    widths = Counter(len(line.split()) for line in lines if line).most_common(1)
    spaced = widths[0][0] > 1 and widths[0][1] > alike(best) and re.search(rb" -?\d", head)
    return " " if spaced else best if alike(best) else ","


def _line_start(raw: bytes, lines: int) -> int:
    position = 0
    for _ in range(lines):
        position = raw.find(b"\n", position) + 1
        if not position:
            return len(raw)
    return position


def _blocks(raw: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Spans of whole rows. A line end inside quotes is not the end of a row."""
    while start < len(raw):
        stop = raw.find(b"\n", start + BLOCK_BYTES) + 1 or len(raw)
        open_quote = raw.find(b'"', start, stop) >= 0 and raw.count(b'"', start, stop) % 2
        while open_quote and stop < len(raw):
            closing = raw.find(b'"', stop)
            further = (closing >= 0 and raw.find(b"\n", closing) + 1) or len(raw)
            open_quote, stop = not raw.count(b'"', stop, further) % 2, further
        yield start, stop
        start = stop


def _rows(path: Path, raw: bytes, separator: str, done: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        yield from map(bytes.decode, io.BytesIO(raw))
        ended = True

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    line = done + 1
    try:
        for row in reader:
            if ended:
                problem = Problem(str(path), line, None, "a quote opens and never closes")
                raise TableError.of([problem], "Close it or remove it.")
            yield line, row
            line = done + reader.line_num + 1
    except csv.Error as error:
        raise TooLargeError(
            f"{path}, row {line}: a cell is longer than the limit of {limits.CELL_LENGTH:,} "
            "characters. Shorten it, or close its quote."
        ) from error


def _add_quickly(grid: Grid, block: bytes, separator: str, done: int, count: int) -> bool:
    """Parse a regular block in polars. One with any surprise is left to the careful reader."""
    import polars as pl

    from bagstudio.formats.parquet import texts_of

    if grid.decimal != "." and b"." in block and grid.numeric:
        return False
    schema = {str(at): pl.Float32 for at in range(grid.width)}
    try:
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=separator,
            schema=schema | {str(at): pl.String for at in grid.textual},
            null_values={str(at): "NA" for at in grid.numeric} if b"NA" in block else None,
            decimal_comma=grid.decimal == ",",
        )
    except pl.exceptions.PolarsError:
        return False
    words = [frame.to_series(at) for at in grid.textual]
    if frame.height != count or any(column.str.contains('^ +"').any() for column in words):
        return False
    if frame.to_series(grid.width - 1).null_count():
        # polars pads short rows, and takes blank ones for data.
        quoted = sum(column.str.count_matches(separator, literal=True).sum() for column in words)
        whole = block.count(separator.encode()) == count * (grid.width - 1) + quoted
        if not whole or frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
            return False
    if any((column.str.len_bytes() > limits.CELL_LENGTH).any() for column in words):
        return False
    texts = list(map(texts_of, words))
    names = [grid.header.names[at] for at in grid.textual]
    if texts and all(name in cells.values for name, cells in zip(names, texts, strict=True)):
        # The header again, where files were joined.
        return False
    numbers = np.empty((len(grid.numeric), count), np.float32)
    for target, at in zip(numbers, grid.numeric, strict=True):
        target[:] = frame.to_series(at).to_numpy()
    grid.add(numbers, texts, np.arange(done + 1, done + count + 1))
    return True

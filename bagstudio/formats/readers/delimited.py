"""CSV, TSV and other delimited text.

The csv module reads any file. In a large one, polars takes over each block of regular rows, with
the same result.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.core.progress import checkpoint, report
from bagstudio.core.words import quoted
from bagstudio.formats import limits
from bagstudio.formats.table.column_builder import ColumnBuilder
from bagstudio.formats.table.header import HEAD_ROWS, find_header
from bagstudio.formats.table.table import ReadRequest, Table, TableError, TableProblem
from bagstudio.formats.table.text_file import TextStream, line_ends, open_text

BLOCK_BYTES = 2 << 20
# With fewer cells, importing polars takes longer than it saves.
POLARS_CELLS = 600_000
SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_ROW_END = "\x1e"
_HEAD_BYTES = 1 << 20


def read_table(path: Path, request: ReadRequest) -> Table:
    text = open_text(path, request.options.encoding)
    with text.stream:
        limits.check_shape(path, text.lines - 1, 1)
        return _read(path, text, request)


def _read(path: Path, text: TextStream, request: ReadRequest) -> Table:
    options, stream = request.options, text.stream
    csv.field_size_limit(limits.CELL_LENGTH)
    top = stream.tell()
    head = _head(stream, HEAD_ROWS + (options.header_row or 0))
    separator = _given_separator(options.separator) or _guess_separator(head)
    limits.check_shape(path, 1, head.partition(b"\n")[0].count(separator.encode()))
    numbered = list(islice(_rows(path, head, separator, 0), 101 * HEAD_ROWS))
    lines, rows = [line for line, _ in numbered], [row for _, row in numbered]
    header = find_header(path, rows, lines, request)
    sample = rows[header.start :]
    decimal = "." if separator == "," else None
    builder = ColumnBuilder(path, header, sample, request, most_rows=text.lines, decimal=decimal)
    done = lines[header.start] - 1 if sample else head.count(b"\n") + 1
    large = text.lines * builder.width > POLARS_CELLS
    del numbered, rows, sample
    stream.seek(top)
    for _ in range(done):
        stream.readline()
    while block := _whole_rows(stream, stream.read(BLOCK_BYTES) + stream.readline()):
        report(f"Reading {path.name}", stream.tell() - len(block), text.size)
        count = line_ends(block) + (not block.endswith(b"\n"))
        if not (large and _add_by_polars(builder, block, separator, np.arange(count) + done + 1)):
            parsed = _rows(path, block, separator, done)
            while batch := list(islice(parsed, builder.batch_rows)):
                checkpoint()
                builder.add_rows([row for _, row in batch], [line for line, _ in batch])
        done += count
        if request.brief:
            break
    row = 0 if header.row is None else lines[header.row]
    table = builder.table(
        DataOptions(
            encoding=text.encoding, separator=separator, decimal=builder.decimal, header_row=row
        )
    )
    if options.encoding or text.encoding.lower().startswith("utf"):
        return table
    note = f"{path.name} seems to be in {text.encoding}. If letters look wrong, save it as UTF-8."
    return replace(table, notes=(*table.notes, note))


def _head(stream: BinaryIO, most: int) -> bytes:
    """The first rows that are not blank; fewer where they are very wide."""
    lines: list[bytes] = []
    filled = 0
    while filled < most and (filled < most - HEAD_ROWS * 3 // 4 or stream.tell() < _HEAD_BYTES):
        line = _whole_rows(stream, stream.readline())
        if not line:
            break
        lines.append(line)
        filled += bool(line.strip()) or len(lines) > 100 * most
    return b"".join(lines)


def _whole_rows(stream: BinaryIO, lines: bytes) -> bytes:
    """Read on while a quote is open, since a line end inside quotes does not end a row."""
    parts, is_open = [lines], b'"' in lines and lines.count(b'"') % 2
    end = stream.tell() + 4 * limits.CELL_LENGTH if is_open else 0
    while is_open and stream.tell() < end and (line := stream.readline()):
        parts.append(line)
        is_open = not line.count(b'"') % 2
    return b"".join(parts)


def _given_separator(name: str | None) -> str | None:
    separator = SEPARATORS.get(name.casefold(), name) if name else None
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(
            f"{quoted(str(name))} is no separator.",
            "Set {separator} to one character, 'tab' or 'space'.",
        )
    return separator


def _guess_separator(head: bytes) -> str:
    """The one that cuts the most rows alike. Titles and decimal commas mislead csv.Sniffer."""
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


def _rows(path: Path, raw: bytes, separator: str, done: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        for line in map(bytes.decode, io.BytesIO(raw)):
            yield line.strip() + "\n" if separator == " " else line
        ended = True

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    line = done + 1
    try:
        for row in reader:
            if ended:
                problem = TableProblem(str(path), line, None, "a quote opens and never closes")
                raise TableError([problem], "Close it or remove it.")
            yield line, row
            line = done + reader.line_num + 1
    except csv.Error as error:
        raise TooLargeError(
            f"{path}, row {line}: a cell is longer than the limit of {limits.CELL_LENGTH:,} "
            "characters. Shorten it, or close its quote."
        ) from error


def _add_by_polars(builder: ColumnBuilder, block: bytes, separator: str, lines: Array) -> bool:
    """Add a regular block, whose rows have these numbers; add nothing if it has any surprise."""
    if not builder.numeric or separator not in ",;\t|" or separator == builder.decimal:
        return False
    # Where the decimal mark is not the point, a point may group thousands.
    if (builder.decimal != "." and b"." in block) or (b'"' in block and block.count(b'"') % 2):
        return False
    import polars as pl

    from bagstudio.formats.readers.parquet import texts_of

    # polars pays for each column in time and memory, so all cells are read as one column. A mark
    # after each row shows that the rows are equally long.
    rows = block.replace(b"\r\n", b"\n") if b"\r" in block else block
    rows = rows if rows.endswith(b"\n") else rows + b"\n"
    try:
        flat = pl.read_csv(
            rows.replace(b"\n", f"{separator}{_ROW_END}{separator}".encode()),
            has_header=False,
            separator="\n",
            eol_char=separator,
            schema={"cell": pl.String},
        ).to_series()
    except pl.exceptions.PolarsError:
        return False
    step = builder.width + 1
    ends = flat.gather_every(step, builder.width)
    if len(flat) != len(lines) * step or not ends.eq_missing(_ROW_END).all():
        return False
    digits = flat.str.replace(",", ".", literal=True) if builder.decimal == "," else flat
    digits = digits.str.strip_chars(" ") if b" " in block else digits
    numbers = digits.cast(pl.Float32, strict=False).to_numpy().reshape(-1, step).T[builder.numeric]
    if (gaps := np.isnan(numbers)).any():
        columns, at = gaps.nonzero()
        written = digits.gather(at * step + np.array(builder.numeric)[columns]).drop_nulls()
        blank = flat.is_null().to_numpy().reshape(-1, step)[:, :-1].all(axis=1)
        if blank.any() or not written.is_in(["", "NA", "nan", "NaN"]).all():
            return False
    texts = [texts_of(flat.gather_every(step, at)) for at in builder.textual]
    cells = (cell for column in texts for cell in column.values)
    odd = any(len(cell) > limits.CELL_LENGTH or cell.lstrip(" ")[:1] == '"' for cell in cells)
    # The header comes again where files were joined.
    names = [builder.header.names[at] for at in builder.textual]
    again = texts and all(name in column.values for name, column in zip(names, texts, strict=True))
    if odd or again:
        return False
    builder.add(numbers, texts, lines)
    return True

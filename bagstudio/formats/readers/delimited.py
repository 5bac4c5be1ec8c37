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
from bagstudio.formats.table.table import Problem, ReadRequest, Table, TableError
from bagstudio.formats.table.text_file import TextStream, line_ends, open_text

BLOCK_BYTES = 8 << 20
# With fewer cells, importing polars takes longer than it saves.
POLARS_CELLS = 300_000
SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_WIDE = 8000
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
    # Each block has a cost for each column, so a very wide file gets larger blocks.
    size = BLOCK_BYTES * (1 + builder.width // _WIDE)
    while block := _whole_rows(stream, stream.read(size) + stream.readline()):
        report(f"Reading {path.name}", stream.tell() - len(block), text.size)
        count = line_ends(block) + (not block.endswith(b"\n"))
        if not (large and _add_by_polars(builder, block, separator, np.arange(count) + done + 1)):
            parsed = _rows(path, block, separator, done)
            while batch := list(islice(parsed, builder.batch_rows)):
                checkpoint()
                builder.add_rows([row for _, row in batch], [line for line, _ in batch])
        done += count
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
                problem = Problem(str(path), line, None, "a quote opens and never closes")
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

    schema = {str(at): pl.Float32 for at in range(builder.width)}
    try:
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=separator,
            schema=schema | {str(at): pl.String for at in builder.textual},
            null_values={str(at): "NA" for at in builder.numeric} if b"N" in block else None,
            decimal_comma=builder.decimal == ",",
        )
    except pl.exceptions.PolarsError:
        return False
    words = [frame.to_series(at) for at in builder.textual]
    if frame.to_series(builder.width - 1).null_count():
        # polars pads short rows, and takes blank ones for data.
        inside = sum(column.str.count_matches(separator, literal=True).sum() for column in words)
        whole = block.count(separator.encode()) == frame.height * (builder.width - 1) + inside
        if not whole or frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
            return False
    texts = list(map(texts_of, words))
    cells = (cell for column in texts for cell in column.values)
    odd = any(len(cell) > limits.CELL_LENGTH or cell.lstrip(" ")[:1] == '"' for cell in cells)
    # The header comes again where files were joined.
    names = [builder.header.names[at] for at in builder.textual]
    again = texts and all(name in column.values for name, column in zip(names, texts, strict=True))
    if odd or again or frame.height != len(lines):
        return False
    builder.add(frame.drop(map(str, builder.textual)).to_numpy().T, texts, lines)
    return True

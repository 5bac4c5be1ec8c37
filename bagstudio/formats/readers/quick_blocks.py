"""Regular blocks of delimited text, parsed in native code.

A block with any surprise is left to the careful reader, so both give the same result.
"""

import io
import warnings
from itertools import groupby

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.texts import Texts
from bagstudio.formats import limits
from bagstudio.formats.spelling import recode
from bagstudio.formats.table.row_blocks import ColumnBuilder

# polars is the quicker on many cells, but its import takes a third of a second, and it pays for
# each column of each block in time and memory. loadtxt is slow only on numbers with many digits.
POLARS_CELLS = 3_000_000
WIDE = 1000
_MANY_DIGITS = 14
_GAP = "+nAn"

Parsed = tuple[Array, list[Texts]]


def add_quickly(grid: ColumnBuilder, block: bytes, separator: str, lines: Array) -> bool:
    """Add the rows with these numbers to the grid, or say that it cannot be done."""
    if not grid.numeric or separator not in ",;\t|" or separator == grid.decimal:
        return False
    # Where the decimal mark is not the point, a point may group thousands.
    if (grid.decimal != "." and b"." in block) or (b'"' in block and block.count(b'"') % 2):
        return False
    suits_polars = grid.width <= WIDE or len(block) > _MANY_DIGITS * grid.width * len(lines)
    if suits_polars and grid.most_cells > POLARS_CELLS:
        parsed = _by_polars(grid, block, separator)
    else:
        parsed = _by_numpy(grid, block, separator)
    if parsed is None or parsed[0].shape[1] != len(lines):
        return False
    numbers, texts = parsed
    cells = (cell for column in texts for cell in column.values)
    if any(len(cell) > limits.CELL_LENGTH or cell.lstrip(" ")[:1] == '"' for cell in cells):
        return False
    names = [grid.header.names[at] for at in grid.textual]
    if texts and all(name in column.values for name, column in zip(names, texts, strict=True)):
        # The header again, where files were joined.
        return False
    grid.add(numbers, texts, lines)
    return True


def _by_polars(grid: ColumnBuilder, block: bytes, separator: str) -> Parsed | None:
    import polars as pl

    from bagstudio.formats.readers.parquet import texts_of

    schema = {str(at): pl.Float32 for at in range(grid.width)}
    try:
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=separator,
            schema=schema | {str(at): pl.String for at in grid.textual},
            null_values={str(at): "NA" for at in grid.numeric} if b"N" in block else None,
            decimal_comma=grid.decimal == ",",
        )
    except pl.exceptions.PolarsError:
        return None
    words = [frame.to_series(at) for at in grid.textual]
    if frame.to_series(grid.width - 1).null_count():
        # polars pads short rows, and takes blank ones for data.
        quoted = sum(column.str.count_matches(separator, literal=True).sum() for column in words)
        whole = block.count(separator.encode()) == frame.height * (grid.width - 1) + quoted
        if not whole or frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
            return None
    return frame.drop(map(str, grid.textual)).to_numpy().T, list(map(texts_of, words))


def _by_numpy(grid: ColumnBuilder, block: bytes, separator: str) -> Parsed | None:
    if grid.decimal == ",":
        # There is no point in the block, so each point in a text was a comma.
        block = block.replace(b",", b".")
    parsed = _load(grid, block, separator) or _load(grid, _gaps_marked(block, separator), separator)
    if parsed is None or any(_GAP in cell for column in parsed[1] for cell in column.values):
        return None
    if grid.decimal == ",":
        return parsed[0], [recode(cells, lambda c: c.replace(".", ",")) for cells in parsed[1]]
    return parsed


def _gaps_marked(block: bytes, separator: str) -> bytes:
    """loadtxt knows no missing cell, but reads the mark as NaN."""
    for missing in ("", "NA"):
        old, new = (f"{separator}{cell}{separator}".encode() for cell in (missing, _GAP))
        block = block.replace(old, new).replace(old, new)
    return block


def _load(grid: ColumnBuilder, block: bytes, separator: str) -> Parsed | None:
    textual = set(grid.textual)
    runs = [
        (text, len(list(run))) for text, run in groupby(range(grid.width), textual.__contains__)
    ]
    fields = [(str(at), "O" if text else "f4", (size,)) for at, (text, size) in enumerate(runs)]
    try:
        with warnings.catch_warnings(action="ignore"):
            source = map(bytes.decode, io.BytesIO(block))
            rows = np.loadtxt(source, fields, None, separator, ndmin=1, quotechar='"')
    except ValueError:
        return None
    parts = [(text, rows[str(at)].T) for at, (text, _) in enumerate(runs)]
    texts = [Texts.of(cells) for text, part in parts if text for cells in part]
    return np.concatenate([part for text, part in parts if not text]), texts

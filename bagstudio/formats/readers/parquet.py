"""Parquet. A column of equally long lists, such as embeddings, becomes that many columns."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from bagstudio.core.errors import InputError, explained
from bagstudio.core.progress import checkpoint
from bagstudio.core.texts import Texts
from bagstudio.core.words import listed, quoted
from bagstudio.formats import limits
from bagstudio.formats.spelling import tidy
from bagstudio.formats.table.table import Cells, Numbers, ReadRequest, Table, distinct_names


def read_table(path: Path, request: ReadRequest) -> Table:
    damage = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
    with explained(damage, f"{path} cannot be opened as Parquet", "Export it again."):
        lazy = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        limits.check_shape(path, lazy.select(pl.len()).collect().item(), len(lazy.collect_schema()))
        frame = lazy.collect()
    return table_of(frame, path, request)


def table_of(frame: pl.DataFrame, path: Path, request: ReadRequest) -> Table:
    """The columns of a frame, which messages call ``path``."""
    usable = [column for column in frame.iter_columns() if _is_usable(column)]
    pairs = [pair for column in usable for pair in _columns(path, column, request)]
    names = distinct_names(tidy(name) for name, _ in pairs)
    skipped = set(frame.columns) - {column.name for column in usable}
    return Table(
        path,
        dict(zip(names, (cells for _, cells in pairs), strict=True)),
        np.arange(frame.height) + 1,
        notes=(f"Skipped {listed(sorted(skipped))}: neither numbers nor text.",) * bool(skipped),
    )


def texts_of(column: pl.Series) -> Texts:
    """A column of strings, coded by polars."""
    values = column.drop_nulls().unique(maintain_order=True)
    codes = column.cast(pl.Enum(values)).to_physical().cast(pl.Int32).fill_null(-1)
    return Texts(codes.to_numpy(), tuple(values.to_list()))


def _is_usable(column: pl.Series) -> bool:
    kind = column.dtype
    if isinstance(kind, pl.List | pl.Array):
        return bool(kind.inner.is_numeric() or kind.inner == pl.String)
    return not kind.is_nested() and kind not in (pl.Binary, pl.Object, pl.Duration)


def _columns(path: Path, column: pl.Series, request: ReadRequest) -> Iterator[tuple[str, Cells]]:
    checkpoint()
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if column.dtype == pl.List(pl.String):
        yield column.name, texts_of(column.list.join(";") + ";")
    elif isinstance(column.dtype, pl.List):
        lengths = np.unique(column.list.len().fill_null(0).to_numpy())
        if len(lengths) != 1 or not lengths[0]:
            raise InputError(
                f"{path}, column {quoted(column.name)}: its lists differ in length. "
                "Give each row the same number of values, or remove the column."
            )
        limits.check_shape(path, len(column), int(lengths[0]))
        matrix = column.explode().cast(pl.Float32).to_numpy().reshape(len(column), -1)
        for number, values in enumerate(np.ascontiguousarray(matrix.T), 1):
            yield f"{column.name}_{number}", Numbers(values)
    elif column.dtype.is_numeric() and not request.keeps_text(column.name):
        yield column.name, Numbers(column.cast(pl.Float32).to_numpy())
    else:
        column = column.fill_nan(None) if column.dtype.is_float() else column
        yield column.name, texts_of(column.cast(pl.String))

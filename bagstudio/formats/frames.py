"""DataFrames of any library. While one is being read, a made-up file name stands for it, so it
goes the way that a Parquet file would, and messages have something to call it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from bagstudio.core.errors import InputError

_LENT: ContextVar[Mapping[str, Any] | None] = ContextVar("frames", default=None)


class AnyDataFrame(Protocol):
    """A DataFrame of pandas, polars or another library that narwhals knows."""

    @property
    def columns(self) -> Any: ...


def is_frame(value: object) -> TypeGuard[AnyDataFrame]:
    return hasattr(value, "columns") and not hasattr(value, "bags")


@contextmanager
def as_file(value: Any, role: str) -> Iterator[Any]:
    """A name such as "pandas data", which readers take for the frame. Other values pass through."""
    native: Any = value
    if not is_frame(value):
        yield value
        return
    import narwhals as nw

    try:
        frame = nw.from_native(native).lazy().collect()
    except TypeError as error:
        raise InputError(f"A {type(value).__name__} cannot be read as a DataFrame.") from error
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Two columns of the {role} have one name. Rename one.") from error
    if (index := nw.maybe_get_index(frame)) is not None:
        # After set_index("district"), that is still a column to the user.
        names = [name for name in index.names if name is not None and name not in frame.columns]
        frame = nw.from_native(native.reset_index(names), eager_only=True) if names else frame
    name = f"{frame.implementation.value} {role}"
    token = _LENT.set({**(_LENT.get() or {}), name: frame})
    try:
        yield name
    finally:
        _LENT.reset(token)


def stands_for_frame(path: Path) -> bool:
    return path.name in (_LENT.get() or {})


def library_of(inputs: tuple[Path, ...]) -> str:
    """The library whose frames suit data that was read from these inputs."""
    return "pandas" if {"pandas data", "pandas labels"} & {p.name for p in inputs} else "polars"


def as_polars(path: Path) -> Any:
    """The frame that a name stands for. Columns go one by one, as pandas' own way needs pyarrow."""
    import numpy as np
    import polars as pl

    frame = (_LENT.get() or {})[path.name]
    if frame.implementation.is_polars():
        return frame.to_native()
    columns = []
    for column in frame.iter_columns():
        name, missing = str(column.name), column.is_null().to_numpy()
        if column.dtype.is_float() or (column.dtype.is_integer() and not missing.any()):
            columns.append(pl.Series(name, column.to_numpy(), nan_to_null=True))
            continue
        cells = [None if no else cell for cell, no in zip(column.to_list(), missing, strict=True)]
        first = next((cell for cell in cells if cell is not None), "")
        if not isinstance(first, list | np.ndarray):
            cells = [None if cell is None else str(cell) for cell in cells]
        columns.append(pl.Series(name, cells, strict=False))
    return pl.DataFrame(columns)

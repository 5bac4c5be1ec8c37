"""One table as a ``Log``: its series, their times and their numeric columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.progress import checkpoint
from bagstudio.core.words import counted, listed, quoted
from bagstudio.formats.open_table import open_table
from bagstudio.formats.readers.signals.ordering import in_order, past_summer_time, usual_step
from bagstudio.formats.readers.signals.series import (
    SameTimesError,
    likely_column,
    series_columns,
    side_by_side,
)
from bagstudio.formats.readers.signals.times import TimeColumns, Times, past_midnight
from bagstudio.formats.spelling import name_key, named
from bagstudio.formats.table.column_values import values_of
from bagstudio.formats.table.numbers import as_features
from bagstudio.formats.table.table import ReadRequest, Table
from bagstudio.formats.table_dataset import bag_cells
from bagstudio.media.recordings.signals.log import Log, Series

# A series with fewer rows takes the step of its file.
_FEW_ROWS = 8
# If more of the rows than this share their time with another, they are not of one series.
_MOST_MERGED = 0.3


@dataclass(frozen=True, eq=False)
class LogFile:
    """A log with the table that it came from.

    Parameters
    ----------
    rows : the table's row for each of the log's.
    time, bag : the columns that gave the times and the series, if any.
    """

    log: Log
    table: Table
    rows: Array
    time: tuple[str, ...]
    bag: tuple[str, ...]
    notes: tuple[str, ...]


def open_log(path: Path, options: DataOptions) -> tuple[Table, Times | None]:
    """A file's table, and its times if it has any."""
    columns = TimeColumns(options)
    expected = frozenset(map(name_key, options.given().get("channels", ())))
    table = open_table(path, ReadRequest(options, expected, parser=columns.parser), one_bag=True)
    taken = {table.find(name) for name in options.bag}
    times = columns.of(table, [name for name in table.columns if name not in taken])
    # Other dates, such as that of a birth, were parsed to numbers that mean nothing.
    own = times.columns if times else ()
    kept = {n: c for n, c in table.columns.items() if n in own or not columns.was_parsed(n)}
    table = replace(table, columns=kept)
    return side_by_side(table, times, options) if times else table, times


def read_log(path: Path, options: DataOptions) -> LogFile:
    return log_of(*open_log(path, options), options)


def lone_log(
    table: Table, times: Times | None, options: DataOptions, lookup: Table | None
) -> LogFile:
    """The log of a table that is all of the data, so that it may well hold several series."""
    if not options.bag and (likely := likely_column(table, times, lookup)):
        with suppress(SameTimesError):
            return log_of(table, times, options.having(bag=likely))
    return log_of(table, times, options)


def log_of(table: Table, times: Times | None, options: DataOptions) -> LogFile:
    """Split a table into series, and put each in order. Only ``reading_options`` have a say."""
    time = times.columns if times else ()
    bag = series_columns(table, times, options)
    owners = bag_cells(table, DataOptions(bag=bag)) if bag else None
    columns, values, notes = _numeric(table, (*time, *bag), options)
    if not columns:
        raise InputError(f"{table.path} has no column of numbers that could be a signal.")
    given = np.isfinite(times.values) if times else np.ones(len(table), bool)
    if lost := int((~given).sum()):
        first = table.lines[np.argmin(given)]
        notes.append(f"Skipped {counted(lost, 'row')} without a time, first row {first}")
    given &= np.isfinite(values).any(axis=0)
    if not given.any():
        raise InputError(f"{table.path} has no readings.")
    codes = np.zeros(len(table), np.int8) if owners is None else owners.codes
    order = np.flatnonzero(given).astype(np.int32)
    edges = [0, len(order)]
    if owners is not None:
        order = order[np.argsort(codes[order], kind="stable")]
        edges = offsets_of(np.bincount(codes[order])).tolist()
    parts = {}
    for code, (first, last) in enumerate(pairwise(edges)):
        checkpoint()
        if len(rows := order[first:last]):
            # A slice copies nothing, which matters in one long log.
            taken = slice(None) if len(rows) == len(table) else rows
            own = times.values[taken] if times else _row_numbers(codes, rows, owners is not None)
            own = past_midnight(own) if times and times.clock == "time" else own
            own = past_summer_time(own) if times and times.clock == "date" else own
            part = in_order(own, values[:, taken])
            parts[owners.values[code] if owners else ""] = part._replace(rows=rows[part.rows])
    del values, order
    if merged := sum(part.merged for part in parts.values()):
        if merged > _MOST_MERGED * len(table) and all(map(named, options.bag)):
            raise SameTimesError(
                f"In {table.path} the same times come again and again, as in several series.",
                "Name all columns that tell them apart with {bag}, among: {}.",
                listed(table.columns, 12),
            )
        notes.append(f"Averaged {counted(merged, 'reading')} with another of the same time")
    rows, moments, readings = (
        np.concatenate(some, axis=-1) if len(some) > 1 else some[0]
        for some in list(zip(*parts.values(), strict=True))[:3]
    )
    sizes = {name: len(part.rows) for name, part in parts.items()}
    series = _series(sizes, moments, readings, timed=times is not None)
    log = Log(columns, moments, readings, series, times.clock if times else "", times is not None)
    said = (*table.notes, *(f"{note} of {table.path.name}." for note in notes))
    return LogFile(log, table, rows, time, bag, said)


def _row_numbers(codes: Array, rows: Array, several: bool) -> Array:
    """Without times, a row's place in its series is its time, be the rows before it empty."""
    if not several:
        return rows.astype(float)
    own = codes[rows[0] : rows[-1] + 1] == codes[rows[0]]
    return np.asarray(own.cumsum(dtype=float)[rows - rows[0]] - 1)


def _series(sizes: dict[str, int], times: Array, values: Array, *, timed: bool) -> list[Series]:
    edges = offsets_of(list(sizes.values())).tolist()
    spans = list(pairwise(edges))
    steps = [usual_step(times[first:last]) if timed else (1.0, True) for first, last in spans]
    known = [step for step, _ in steps if step > 0]
    common = sorted(known)[len(known) // 2] if known else 1.0
    series: list[Series] = []
    for name, (first, last), (step, even) in zip(sizes, spans, steps, strict=True):
        step = step if last - first >= _FEW_ROWS else common
        pauses = [
            step if own.all() else float(np.fmax(usual_step(times[first:last][own])[0], step))
            for own in np.isfinite(values[:, first:last])
        ]
        series.append(Series(name, len(series), first, last, step, even, pauses))
    return series


def _numeric(
    table: Table, taken: Sequence[str], options: DataOptions
) -> tuple[list[str], Array, list[str]]:
    """The columns of numbers, in which a rare word such as "error" is a missing reading."""
    names: list[str] = []
    notes = []
    free = [name for name in table.columns if name not in taken]
    matrix = np.empty((len(free), len(table)), np.float32)
    for name in free:
        if (found := values_of(table, name, options)).numeric:
            matrix[len(names)] = as_features(found.numbers)
            names.append(name)
            if len(found.words):
                word = quoted(table[found.words[:1]].texts(name).at(0))
                notes.append(f"Took words such as {word} for missing readings in {quoted(name)}")
    return names, matrix[: len(names)], notes

"""Which column of a signal's table holds its times, and what they are."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.core.words import quoted
from bagstudio.formats.days import readings
from bagstudio.formats.roles.dates import OF_DURATIONS, are_written_dates
from bagstudio.formats.spelling import name_key, name_words, named
from bagstudio.formats.table.column_values import values_of
from bagstudio.formats.table.numbers import plain_numbers
from bagstudio.formats.table.table import Cells, Numbers, Table, as_texts
from bagstudio.media.recordings.signals.log import Clock

_DAY = 86_400
# A column with such a word is the time even where the rows are in no order.
_CLEAR = frozenset(
    {"time", "times", "timestamp", "datetime", "date", "seconds", "milliseconds", "datum", "zeit"}
    | {"zeitstempel", "uhrzeit", "temps", "heure", "tiempo", "fecha", "hora", "tempo", "tijd"}
)
_FRACTIONS = dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3)
_FRACTIONS |= dict.fromkeys(("us", "μs", "usec", "micros", "microseconds"), 1e-6)
_FRACTIONS |= dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9)
# Times in these units stay in them: nobody would look for day 150 at 12,960,000 seconds.
_OWN_UNITS = frozenset(
    unit + ending
    for units in ("min minute h hr hour d day week month year", "cycle step timestep sample frame")
    for unit in units.split()
    for ending in ("", "s")
)
# A column with only such words is the time if it runs on.
_POSSIBLE = _OWN_UNITS | {*_FRACTIONS, "t", "ts", "s", "sec", "secs", "second", "elapsed"}
_POSSIBLE |= {"epoch", "unix", "utc"}
_FILLERS = frozenset({"no", "nr", "number", "index", "#", "in", "since", "start"})
_CLOCK = re.compile(r"(?<![\d:+])(\d+):(\d\d)(?::(\d\d))?([.,]\d+)? ?([aApP](?=\.? ?[mM]))?")
_MONTH = re.compile(r"^\d{4}-\d\d$")
_SPREADSHEET_1970 = 25_569
# While a file is read, a moment is the seconds of its clock, less this times its date's number.
_SLOT = 1 << 17
_BLOCK_ROWS = 1 << 16


@dataclass(frozen=True, eq=False)
class Times:
    """Each row's time, NaN where it has none; and the columns that it comes from."""

    values: Array
    clock: Clock
    columns: tuple[str, ...]


class TimeParser:
    """Turns a column's text into float64 numbers, block by block.

    Whether the day or the month comes first shows only in all of the dates together, so they are
    numbered as they come, and ``seconds`` reads them at the end.
    """

    def __init__(self, decimal: str | None = None) -> None:
        self.decimal = decimal
        self.dates: dict[str, int] = {}
        self.is_written: bool | None = None

    def __call__(self, cells: Texts) -> Cells:
        if self.is_written is None and cells.values:
            head = [cell for cell in cells.values[:50] if cell.strip()]
            self.is_written = _numbers(head, self.decimal) is None and _are_moments(head)
        if self.is_written:
            return Numbers(cells.per_row(map(self._moment, cells.values), np.nan, float))
        numbers = _numbers(cells.values, self.decimal)
        return cells if numbers is None else Numbers(np.append(numbers, np.nan)[cells.codes])

    def seconds(self, moments: Array) -> tuple[Array, Clock]:
        """What was parsed, as seconds since 1970 or, without any dates, since midnight."""
        days = readings([_MONTH.sub(r"\g<0>-01", date) for date in self.dates])[0]
        if not np.isfinite(days).any():
            return np.where(moments < 0, np.nan, moments), "time"
        starts, seconds = np.append((days * _DAY).round(3), np.nan), np.empty_like(moments)
        for first in range(0, len(moments), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            numbers, clock = np.divmod(moments[rows], _SLOT)
            seconds[rows] = starts[np.where(numbers < 0, -numbers - 1, -1).astype(int)] + clock
        return seconds, "date"

    def _moment(self, cell: str) -> float:
        date, seconds = cell, 0.0
        if found := _CLOCK.search(cell):
            hours, minutes, whole, fraction, half = found.groups()
            date = cell[: found.start()]
            if whole is None and fraction:
                hours, minutes, whole = "0", hours, minutes
            hour = int(hours) % 12 + 12 * (half in "pP") if half else int(hours)
            seconds = 3600 * hour + 60 * int(minutes) + int(whole or 0)
            seconds += float("." + fraction[1:]) if fraction else 0
            # A year may follow the clock, as in "Mon Mar 4 12:00:00 2024".
            date = date + cell[-4:] if cell[-5:-4] == " " and cell[-4:].isdecimal() else date
        if not (date := date.strip(" T'[")):
            return seconds if found else np.nan
        return seconds - _SLOT * (1 + self.dates.setdefault(date, len(self.dates)))


class TimeColumns:
    """Parses the columns of one file that may be its times, and then chooses among them."""

    def __init__(self, options: DataOptions) -> None:
        self.options = options
        self._parsers: dict[str, TimeParser] = {}

    def parser(self, name: str) -> Callable[[Texts], Cells] | None:
        """The ``parser`` of a ``ReadRequest``."""
        key, options = name_key(name), self.options
        roles = (*options.bag, options.group, options.label, options.instance_label, options.truth)
        if key in (name_key(role) for role in roles if role):
            return None
        if key != name_key(options.order or "-") and not _rank(name):
            return None
        return self._parsers.setdefault(key, TimeParser(options.decimal))

    def was_parsed(self, name: str) -> bool:
        """Whether a column held dates or clocks, which only ``of`` can read now."""
        return bool((parser := self._parsers.get(name_key(name))) and parser.is_written)

    def of(self, table: Table, free: Sequence[str]) -> Times | None:
        """The times of the column that ``order`` names, or else of the likeliest ``free`` one."""
        asked = self.options.order
        if asked is not None and not named(asked):
            return None
        if asked is not None and (name := table.find(asked)) is not None:
            if (found := self._times(table, name)) is None:
                raise InputError(f"{table.path}: {quoted(name)} holds no times.", "Check {order}.")
            return self._with_partner(table, found, free)
        for name in sorted(free, key=lambda name: -_rank(name)):
            rank, first = _rank(name), name == next(iter(table.columns))
            cells = table.columns[name]
            written = isinstance(cells, Texts) and _are_moments(cells.values[:50])
            if (rank or written or first) and (found := self._times(table, name)) is not None:
                found = self._with_partner(table, found, free)
                values = found.values
                if np.fmin.reduce(values) == np.fmax.reduce(values):
                    continue
                if rank == 2 or found.clock == "date" or (rank and runs_on(values)):
                    return found
                if written or (not table.headed and len(free) > 1 and is_counter(values)):
                    return found
        return None

    def _times(self, table: Table, name: str) -> Times | None:
        cells, parser = table.columns[name], self._parsers.get(name_key(name), TimeParser())
        if isinstance(cells, Texts) and not parser.dates and _are_moments(cells.values[:50]):
            cells = (parser := TimeParser())(cells)
        if parser.is_written and isinstance(cells, Numbers):
            values, clock = parser.seconds(cells.values)
        else:
            values, clock = _counted(name, values_of(table, name, self.options).numbers)
        return Times(values, clock, (name,)) if 2 * np.isfinite(values).sum() > len(table) else None

    def _with_partner(self, table: Table, times: Times, free: Sequence[str]) -> Times:
        """Join a column of dates and one of clock times. A clock alone runs on past midnight."""
        others = (name for name in free if _rank(name) == 2 and name not in times.columns)
        for other in filter(None, (self._times(table, name) for name in others)):
            days, clock = (times, other) if times.clock == "date" else (other, times)
            whole = days.clock == "date" and not (days.values % _DAY > 0).any()
            if whole and clock.clock == "time" and np.nanmax(clock.values) <= _DAY:
                return Times(days.values + clock.values, "date", (*times.columns, *other.columns))
        return times


def past_midnight(seconds: Array) -> Array:
    """Times of day in the order that they were taken, with a day added at each midnight."""
    late, early = seconds[:-1], seconds[1:]
    wraps = (early < _DAY / 2) & (late <= _DAY) & (early < late)
    wraps[wraps] = late[wraps] - early[wraps] > _DAY / 2
    if not (wraps.any() and runs_on(seconds)):
        return seconds
    return np.asarray(seconds + _DAY * np.append(0, wraps.cumsum()))


def runs_on(values: Array) -> bool:
    """Whether numbers rise, but for a restart now and then."""
    return bool((values[1:] > values[:-1]).sum() > 8 * (values[1:] < values[:-1]).sum())


def is_counter(values: Array) -> bool:
    """Whether numbers rise by the same step in nearly every row."""
    steps = np.diff(values[:10_000])
    usual = np.median(steps) if len(steps) > 2 else 0
    return bool(usual > 0 and (abs(steps - usual) < 0.4 * usual).mean() > 0.9)


def is_named_time(name: str, *, clearly: bool = False) -> bool:
    return _rank(name) > clearly


def _rank(name: str) -> int:
    """2 if a column is clearly called like the time, 1 if it may be, else 0."""
    words = set(name_words(name)) - _FILLERS
    if not words.isdisjoint(_CLEAR) and words.isdisjoint(OF_DURATIONS - {"cycle"} | {"birth"}):
        return 2 if words <= _CLEAR | _POSSIBLE | {"stamp", "local", "gmt"} else 1
    return int(bool(words) and (words <= _POSSIBLE or name_key(name).endswith("_at")))


def _are_moments(cells: Sequence[str]) -> bool:
    clocks = sum(_CLOCK.search(cell) is not None for cell in cells)
    return 2 * clocks > len(cells) or (bool(cells) and are_written_dates(cells))


def _numbers(cells: Sequence[str], decimal: str | None) -> Array | None:
    plain = None if decimal == "," else plain_numbers(cells, ".")
    return plain_numbers(cells, ",") if plain is None and decimal != "." else plain


def _are_spreadsheet_days(words: Sequence[str], values: Array) -> bool:
    """Whether a column is named like dates, or steps by the odd part of a day that a minute is."""
    if not {"date", "datum", "datetime"}.isdisjoint(words):
        return True
    if [*words] not in (["timestamp"], ["zeitstempel"]) or len(values) < 2:
        return False
    step = np.nanmedian(np.diff(values[:1000]))
    in_seconds, in_millionths = (abs(n - np.round(n)) < 0.02 for n in (step * _DAY, step * 1e6))
    return bool(in_seconds and not in_millionths)


def _counted(name: str, values: Array) -> tuple[Array, Clock]:
    """Numbers as seconds, where their size or the column's name tells their unit."""
    values, words = values.astype(float, copy=False), name_words(name)
    values = np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if np.isnan(low):
        return values, ""
    if _rank(name) and low == int(low) and 19_000_101 <= low <= high <= 21_001_231:
        cells = as_texts(Numbers(values))
        if len(cells.values) < 40_000 and np.isfinite(days := readings(cells.values)[0]).all():
            return cells.per_row(days * _DAY, np.nan, float), "date"
    for factor in (1, 1e3, 1e6, 1e9) if _rank(name) else ():
        # Unix time from 2000 to 2065.
        unit = next((_FRACTIONS[word] for word in words if word in _FRACTIONS), 1 / factor)
        if 946e6 <= low / factor <= high / factor < 3e9 and np.isclose(unit * factor, 1):
            return values / factor, "date"
    if 30_000 < low <= high < 60_000 and _are_spreadsheet_days(words, values):
        return ((values - _SPREADSHEET_1970) * _DAY).round(3), "date"
    for word in words:
        if word in _FRACTIONS:
            return values * _FRACTIONS[word], "time"
    return values, "time" if _rank(name) and _OWN_UNITS.isdisjoint(words) else ""

"""Columns that say when a row was recorded: dates and clocks, in words or as numbers."""

import re
from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.formats.spelling import is_named_measure, name_words

DATES = "holds dates or times"

_SAMPLE = 200
# The months in English, German, French, Spanish, Italian and Dutch, whole or shortened.
_MONTH = (
    "(?:jan|ene|gen|jän|feb|f[eé]v|m[aä]r|mrt|maart|apr|avr|abr|ma[yig]|mei|ju[nli]|giu|lug|aug|ago"
    "|aoû|se[pt]|o[ckt]t|nov|d[eéi][cz])(?:r?uar[iy]?|v(?:ier)?|r(?:ier|ero)?|ro|naio|braio|ch|zo?"
    r"|s|ile?|[gl]io|i?o|[eiyntl]|let|ll?|gno|ustus|ust|sto|[ti]{0,2}[eou]m?b(?:er|re))?\.?"
)
_DAY, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:19|20)\d\d"
_GAP = r"(?:[ ,./-]{0,2}| de | of )"
_DATE = "|".join(
    (
        rf"{_YEAR}(?:[-/._:年년] ?{_DAY}[-/._:月월] ?{_DAY}[日일.]?)",
        rf"{_YEAR}(?:[-/年][01]?\d月?|[01]\d[0-3]\d)",
        rf"{_DAY}[-/._ ] ?{_DAY}[-/._ ] ?{_YEAR}|[01]?\d[-/]{_YEAR}",
        rf"{_DAY}/{_DAY}/\d\d|\d\d[-/.][0-3]\d[-/.]\d\d|{_DAY}[-.]{_DAY}[-.][0-3]\d",
        rf"{_YEAR}[- ]?(?:w\d\d?(?:-\d)?|q[1-4])|q[1-4][- /]?{_YEAR}",
        rf"\d{{1,4}}(?:st|nd|rd|th|er)?{_GAP}{_MONTH}(?:{_GAP}\d{{1,4}})?",
        # A name and one digit, as in OCT4, is a gene.
        rf"{_MONTH}(?!\d$){_GAP}\d{{1,4}}(?:st|nd|rd|th)?(?:{_GAP}\d{{2,4}})?",
    )
)
_HALF = r"(?: ?[ap]\.? ?m\.?)"
_CLOCK = rf"(?:[0-2]?\d[:h][0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?{_HALF}?|[01]?\d(?:\.[0-5]\d)?{_HALF})"
_ZONE = (
    r"(?: ?(?:z|uhr|h|utc|gmt|[a-z]{1,3}t))?(?: ?[+-]\d\d?:?(?:\d\d)?)?"
    r"(?:[ \[][a-z]+/[a-z_/]+\]?)?"
)
_AFTER_DATE = rf"(?:[ ,t_@-]{{1,3}}| at )(?:{_CLOCK}|\d\d[-._]?\d\d(?:[-._]?\d\d(?:\.\d+)?)?)"
_MOMENT = re.compile(
    rf"(?:[^\W\d]{{2,10}}[.,]{{0,2}} )??(?:{_DATE})(?:{_AFTER_DATE})?{_ZONE}(?: {_YEAR})?"
    rf"|{_CLOCK}{_ZONE}(?:,? (?:{_DATE}))?|[0-2]\d\.[0-5]\d\.[0-5]\d"
)
_MONTH_ALONE = re.compile(_MONTH)
_RATIO = re.compile(r"1:\d+")

_DATE_WORDS = frozenset({"date", "datum", "fecha", "datetime", "timestamp", "dob", "epoch"})
_NO_DATE_WORDS = frozenset({"to", "since", "from", "until", "days", "per", "diff", "delta"})
TIME_WORDS = frozenset(
    {"time", "day", "when", "ts", "t", "dt", "at", "on", "zeit", "clock", "start", "end", "utc"}
    | {"created", "modified", "acquired", "collected", "scanned", "recorded", "received", "unix"}
)
_CLOCK_WORDS = frozenset({"time", "t", "ts", "elapsed", "clock", "zeit", "uhrzeit", "seconds"})
_UNITS = frozenset({"s", "sec", "secs", "ms", "us", "ns", "min", "h", "hr", "utc"})
_OF_CLOCKS = frozenset({"acq", "acquisition", "scan", "frame", "sample", "event", "log", "system"})
OF_DURATIONS = frozenset(
    {"cycle", "reaction", "response", "retention", "exposure", "dwell", "wait", "lap", "duration"}
)
_TIMES_OF_DAY = (("time", "of", "day"), ("clock",), ("clock", "time"), ("uhrzeit",), ("hhmm",))
# How programs count time: the numbers for 1 January 2000 and for one day.
_COUNTS = (
    (36_526, 1),  # Spreadsheets
    (730_486, 1),  # MATLAB
    (2_451_544, 1),  # Julian days
    *((946_684_800 * 1000**power, 86_400 * 1000**power) for power in range(4)),  # Unix
)


def are_written_dates(cells: Sequence[str]) -> bool:
    """Whether a column's distinct cells are dates or clock times, but for a few like 'unknown'."""
    sample = [cell[:60].casefold() for cell in cells[:: len(cells) // _SAMPLE + 1]]
    dates = [cell for cell in sample if _MOMENT.fullmatch(" ".join(cell.split()))]
    # Dilutions such as 1:20 and 1:40 only look like clock times.
    return len(dates) >= 0.75 * len(sample) and not all(map(_RATIO.fullmatch, dates))


def are_months(cells: Sequence[str]) -> bool:
    """Whether a column's distinct cells are the names of months, but for a few like 'unknown'."""
    months = [
        cell.casefold() for cell in cells[:_SAMPLE] if _MONTH_ALONE.fullmatch(cell.casefold())
    ]
    return len({month[:3] for month in months}) >= 2 and len(months) >= 0.75 * len(cells)


def are_numeric_dates(name: str, values: Array, bag_of: Array) -> bool:
    """Whether numbers, in the file's order, are dates or the readings of a clock.

    A duration such as ``reaction_time`` is a measurement, and so is a sorted column whose values
    are no calendar's.
    """
    words = name_words(name)
    hinted = not (_DATE_WORDS | TIME_WORDS | _CLOCK_WORDS).isdisjoint(words)
    hinted &= OF_DURATIONS.isdisjoint(words)
    if words in _TIMES_OF_DAY:
        return True
    possible = values[0] >= _COUNTS[0][0] or 1900 < values[0] < 2051 or np.isnan(values[0])
    if not (hinted or possible or words == ("year",)):
        return False
    step = len(values) // (25 * _SAMPLE) + 1
    given = np.isfinite(values[::step])
    values, bag_of = values[::step][given].astype(np.float64), bag_of[::step][given]
    if len(values) < 2:
        return False
    low, high = values.min(), values.max()
    if words == ("year",):
        return bool(low >= 1900 and high <= 2100)
    if _DATE_WORDS.intersection(words) and _NO_DATE_WORDS.isdisjoint(words) and low > 100:
        return True
    steps = np.diff(values)
    inside = steps[np.diff(bag_of) == 0]
    clock = hinted and {*words} <= _CLOCK_WORDS | _UNITS | _OF_CLOCKS
    if clock and (_runs_on(steps) or _runs_on(inside)):
        return True
    if _are_digits_of_dates(values) or _are_rarer_digits_of_dates(values):
        return True
    if _are_years_with_months(values) and not is_named_measure(name):
        return True
    # Without a telling name, the numbers must also run on, or be too close together for sizes.
    ordered = _runs_on(steps) or _runs_on(-steps)
    for start, day in _COUNTS:
        if start - 10 * 365 * day <= low and high <= start + 40 * 365 * day:
            years = (high - low) / day / 365
            return hinted or bool(low >= start and years <= 3 and (ordered or day > 1))
    return False


def _runs_on(steps: Array) -> bool:
    """Whether a clock with these steps moves forward, but for a restart now and then."""
    forward = int((steps > 0).sum())
    return forward >= 5 and 20 * int((steps < 0).sum()) <= forward


def _are_digits_of_dates(values: Array) -> bool:
    """Whether numbers are written yyyymm or yyyymmdd, perhaps with hhmm or hhmmss after it."""
    digits = len(str(int(values[0])))
    if digits not in (6, 8, 10, 12, 14) or (values % 1).any():
        return False
    year, month = np.divmod(values // 10 ** (digits - 6), 100)
    # 32-bit numbers may have rounded the day by one.
    day = values // 10 ** max(digits - 8, 0) % 100 * (digits > 6)
    fits = (year >= 1900) & (year <= 2050) & (month >= 1) & (month <= 12) & (day <= 32)
    return bool(fits.all()) and len(np.unique(values)) >= (4 if digits == 6 else 2)


def _are_years_with_months(values: Array) -> bool:
    """Whether numbers are written yyyy.mm."""
    year, month = np.divmod(values * 100, 100)
    whole = month.round()
    fits = (year >= 1900) & (year <= 2050) & (abs(month - whole) < 0.02)
    return bool((fits & (whole >= 1) & (whole <= 12)).all()) and len(np.unique(values)) >= 2


def _are_rarer_digits_of_dates(values: Array) -> bool:
    """Whether numbers are written ddmmyyyy, mmddyyyy, yymmdd or yyyyddd.

    A measurement fits one of these now and then, but not with ten different values.
    """
    if (values % 1).any() or len(np.unique(values)) < 10:
        return False

    def within(part: Array, low: int, high: int) -> bool:
        return bool(low <= part.min() and part.max() <= high)

    front, back = np.divmod(values, 10_000)
    if within(back, 1900, 2050):
        first, second = np.divmod(front, 100)
        return within(first, 1, 31) and within(second, 1, 31)
    if within(front, 10, 50) and within(back // 100, 1, 12) and within(back % 100, 1, 31):
        return True
    return within(values // 1000, 1990, 2050) and within(values % 1000, 1, 366)

"""Dates and clock times in their usual spellings, as days since 1 January 1970.

A time is taken as the clock on the wall showed it, whatever zone follows, since that is the day
on which someone would label it.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np

from bagstudio.core.arrays import Array

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
# How the months begin in English, German, French, Spanish, Italian and Dutch.
_MONTHS = (
    *("jan|jän|ene|gen", "feb|f[eé]v", "m[aä]r|mrt|maa", "apr|avr|abr", "ma[yig]|mei"),
    *("jun|juin|giu", "jul|juil|lug", "aug|ago|ao[uû]", "se[pt]", "o[ckt]t", "nov", "d[eéi][cz]"),
)
_CLOCK = re.compile(r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap](?=\.? ?m))?")
_PART = re.compile(r"\d+|[^\W\d_]+")


def readings(cells: Sequence[str]) -> list[Array]:
    """Each cell's day number, or NaN. There are two readings, the likelier first, where the cells
    leave open whether the day or the month comes first."""
    try:
        moments = (datetime.fromisoformat(cell).replace(tzinfo=None) for cell in cells)
        return [np.array([(moment - _EPOCH) / _DAY for moment in moments])]
    except ValueError:
        both = np.array([_days(cell) for cell in cells]).T
    known = np.isfinite(both).sum(axis=1)
    dotted = any(re.match(r"\D*\d\d?\.\d", cell) for cell in cells[:20])
    if known[0] != known[1] or np.array_equal(both[0], both[1], equal_nan=True) or dotted:
        return [both[known.argmax()]]
    # Read the wrong way round, consecutive days lie months apart.
    return sorted(both, key=lambda days: np.nanmax(days) - np.nanmin(days))


def written(days: Array, unit: str) -> list[str]:
    """Day numbers in ISO form, down to the numpy ``unit``: D, m, s or ms."""
    moments = np.round(days * 86_400_000).astype("datetime64[ms]").astype(f"datetime64[{unit}]")
    return [text.replace("T", " ") for text in moments.astype(str).tolist()]


def _days(cell: str) -> tuple[float, float]:
    """The cell with the day first, and with the month first. A clock alone is on day 0."""
    cell = cell.strip().casefold()
    clock = _CLOCK.search(cell)
    if clock is None:
        return _date(cell)
    hour, minute, second = (float((part or "0").replace(",", ".")) for part in clock.groups()[:3])
    hour = hour % 12 + 12 * (clock[4] == "p") if clock[4] else hour
    time = (3600 * hour + 60 * minute + second) / 86_400
    before = cell[: clock.start()]
    first, other = _date(before) if before else (0, 0)
    return first + time, other + time


@lru_cache(maxsize=4096)
def _date(text: str) -> tuple[float, float]:
    parts = _PART.findall(text[:60])
    numbers = [part for part in parts if part.isdecimal()]
    months = [n + 1 for part in parts for n, start in enumerate(_MONTHS) if re.match(start, part)]
    if len(numbers) == 1 and len(digits := numbers[0]) == 8:
        numbers = [digits[:4], digits[4:6], digits[6:]]
    if len(numbers) == 2 and months:
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        # The last name is the month's: the weekday "martes" also begins like March.
        return (_day_number(year, str(months[-1]), day),) * 2
    if len(numbers) != 3:
        return np.nan, np.nan
    first, second, third = numbers
    if len(first) == 4:
        return (_day_number(first, second, third),) * 2
    return _day_number(third, second, first), _day_number(third, first, second)


def _day_number(year: str, month: str, day: str) -> float:
    if len(year) == 2:
        year = ("20" if year < "69" else "19") + year
    try:
        days = (date(int(year), int(month), int(day)) - _EPOCH.date()).days
    except (ValueError, OverflowError):
        return np.nan
    return days if len(year) == 4 else np.nan

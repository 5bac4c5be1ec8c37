"""Lengths of time that are written like clock times, such as a lap of 3:45."""

import re
from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.texts import Texts
from bagstudio.formats.roles.dates import OF_DURATIONS, TIME_WORDS
from bagstudio.formats.spelling import name_words
from bagstudio.formats.table.numbers import MISSING

_WRITTEN = re.compile(r"\d{1,3}(?::[0-5]\d){1,2}(?:[.,]\d+)?")
_WORDS = OF_DURATIONS | {"length", "pace", "dauer", "runtime", "latency", "delay"}


def are_durations(name: str, cells: Sequence[str]) -> bool:
    """Whether a column's distinct cells are lengths of time, by its name or by their range."""
    if not (given := _written(cells)):
        return False
    words = set(name_words(name))
    if not words.isdisjoint(TIME_WORDS - {"time", "t", "zeit"} | {"uhrzeit", "timestamp"}):
        return False
    if not words.isdisjoint(_WORDS) or words & {"hh", "mm", "ss"} == {"mm", "ss"}:
        return True
    # A few values may be ratios, such as 1:20 or 60:40.
    if len(given) < 10:
        return False
    leading = [int(cell.partition(":")[0]) for cell in given]
    low, high = min(leading), max(leading)
    # A clock that runs through the small hours also shows noon or the evening.
    return high > 24 or (low <= 4 and high < 12)


def as_seconds(cells: Texts) -> Array | None:
    """Each row's m:ss or h:mm:ss in seconds, or None if the cells are not written so."""
    if not _written(cells.values):
        return None
    return cells.per_row(map(_seconds, cells.values), np.nan, np.float32)


def _written(cells: Sequence[str]) -> list[str]:
    """The cells that are not missing, if all are written with colons."""
    if not all(_WRITTEN.fullmatch(cell) or cell.casefold() in MISSING for cell in cells):
        return []
    return [cell for cell in cells if cell.casefold() not in MISSING]


def _seconds(cell: str) -> float:
    if cell.casefold() in MISSING:
        return np.nan
    parts = reversed(cell.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**power for power, part in enumerate(parts))

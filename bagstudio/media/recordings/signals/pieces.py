"""The sources of a file: its series, or the stretches that they are cut into; and their curves."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Source
from bagstudio.core.errors import TooLargeError
from bagstudio.core.words import listed
from bagstudio.media.encoding import cache
from bagstudio.media.files import digest
from bagstudio.media.recordings.signals.curves import Curves
from bagstudio.media.recordings.signals.log import Log, Series
from bagstudio.media.recordings.signals.options import SignalOptions
from bagstudio.media.unreadable import UnreadableError, changed, existing_path

# Boxes hold their places as 32-bit integers.
MOST_STEPS = 2**31 - 1
MOST_BAGS = 1_000_000
_READ_LOG = "bagstudio.formats.readers.signals.log_file:read_log"


class Piece(NamedTuple):
    """Rows of a series. ``number`` counts from 1 among those of a series that is cut, else is 0."""

    series: Series
    rows: slice
    number: int


def reading_options(recipe: DataOptions) -> DataOptions:
    """Only the options that decide what a file's ``Log`` holds."""
    names = ("bag", "order", "missing", "encoding", "separator", "decimal", "header_row", "sheet")
    return DataOptions(**{name: getattr(recipe, name) for name in names})


def log_path(content: str, recipe: DataOptions) -> Path:
    """Where the log of a file with this digest is cached."""
    return cache.entry(cache.key_of(content, reading_options(recipe).given()), ".log")


def sources_in(path: Path, name: str, content: str, recipe: DataOptions) -> list[Source]:
    """A source for each piece of a file, whose digest is ``content``."""
    options = recipe.for_medium(SignalOptions)
    log, pieces = _cut(path, content, reading_options(recipe), options.bag_length, options.rate)
    _columns(log, options.channels, path)
    unit, sources = _unit(log, options.rate), []
    digits = len(str(max(piece.number for piece in pieces)))
    for page, (series, rows, number) in enumerate(pieces):
        width = len(Curves(log, series, rows, (), series.step))
        if width > MOST_STEPS:
            reason = f"its times span over {MOST_STEPS:,} steps. Check them, or cut it into bags"
            raise UnreadableError(path, reason)
        title = (series.name or name) + (f" {number:0{digits}}" if number else "")
        step, origin = series.step * unit, float(log.times[rows.start]) * unit
        clock = "time" if unit != 1 else log.clock
        sources.append(
            Source(title, path, width, 1, content, page, step=step, origin=origin, clock=clock)
        )
    return sources


def curves_of(source: Source, recipe: DataOptions, *, at_rate: bool = False) -> Curves:
    """A source's channels at its own steps, or ``at_rate`` of the recipe."""
    options = recipe.for_medium(SignalOptions)
    path, reading = source.path or existing_path(source), reading_options(recipe)
    log, pieces = _cut(path, source.digest, reading, options.bag_length, options.rate)
    if source.page >= len(pieces):
        raise changed(source)
    series, rows, _ = pieces[source.page]
    step = 1 / options.rate if at_rate and options.rate and log.timed else series.step
    return Curves(log, series, rows, _columns(log, options.channels, path), step)


def _unit(log: Log, rate: float | None) -> float:
    """What the log's times are multiplied by: rows without times come at the stated rate."""
    return 1 if log.timed or not rate else 1 / rate


def _columns(log: Log, channels: Sequence[str], path: Path) -> list[int]:
    """Where the channels are among a log's columns, in any order and spelling."""
    places = {_letters(name): at for at, name in enumerate(log.columns)}
    places |= {name: at for at, name in enumerate(log.columns)}
    found = [places.get(name, places.get(_letters(name), -1)) for name in channels]
    if -1 in found:
        lacking = listed(name for name, at in zip(channels, found, strict=True) if at < 0)
        raise UnreadableError(path, f"it lacks the numbers of {lacking}")
    return found


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


@lru_cache(maxsize=8)
def _cut(
    path: Path, content: str, reading: DataOptions, length: float | None, rate: float | None
) -> tuple[Log, list[Piece]]:
    log = _log(path, content, reading)
    pieces = []
    for series in log.series:
        edges = [series.first, series.last]
        if length:
            edges[1:1] = _cuts(log, series, length / _unit(log, rate))
        for number, pair in enumerate(pairwise(edges), 1):
            pieces.append(Piece(series, slice(*pair), number if len(edges) > 2 else 0))
        if len(pieces) > MOST_BAGS:
            raise TooLargeError(f"{path} gives over {MOST_BAGS:,} bags.", "Raise {bag_length}.")
    return log, pieces


def _cuts(log: Log, series: Series, length: float) -> list[int]:
    """The rows that open a new bag. A short rest stays with the bag before it."""
    times, slack, row = log.times[series.first : series.last], series.step / 2, 0
    cuts: list[int] = []
    while len(cuts) <= MOST_BAGS:
        end = times[0] + ((times[row] - times[0] + slack) // length + 1) * length
        row = max(int(np.searchsorted(times, end - slack)), row + 1)
        if row == len(times) or times[-1] - end < length / 2:
            break
        cuts.append(series.first + row)
    return cuts


def _log(path: Path, content: str, reading: DataOptions) -> Log:
    """A file's log from the cache, into which it is read again if it has left."""
    kept = log_path(content, reading)
    cache.mark_used(kept)
    with suppress(OSError, ValueError):
        return Log.load(kept)
    source = Source(path.name, path, 1, 1)
    if digest(existing_path(source)) != content:
        raise changed(source)
    resolve_name(_READ_LOG)(path, reading).log.save(kept)
    return Log.load(kept)

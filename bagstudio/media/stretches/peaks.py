"""Which instances of a track make up one event: the stretch around each peak of their values."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.media.heights import FAINTEST, heights_of
from bagstudio.media.stretches.track import Track

# An event ends where its heights fall to this part of their usual level within it. A window that
# is half filled by the event is about half as high.
EDGE = 0.5
# Two peaks are two events if the valley between them falls to this part of the lower one.
_VALLEY = 0.5
# A dip is part of an event if it is under this part as long as what lies on each side of it, and
# stays above the second part of their height.
_BRIEF, _SHALLOW = 0.3, 0.15


class Stretch(NamedTuple):
    """The positions ``first:stop`` of a track, their class and their highest value."""

    first: int
    stop: int
    code: int
    peak: float


def around_peaks(track: Track, prediction: Prediction) -> Iterator[Stretch]:
    """The candidates that decide a bag's class. Its highest instance always lies in one."""
    assert prediction.instance_values is not None
    others, every = prediction.foreground_codes, prediction.instance_values[track.rows]
    values = every[:, others]
    heights = heights_of(values.sum(axis=1), every[:, prediction.background_code])
    for column, strength in _strengths(values, prediction.sets):
        own = np.where(strength >= 0, heights, 0)
        seeds = np.flatnonzero(strength >= FAINTEST)
        seeds = seeds if len(seeds) else np.array([strength.argmax()])
        for first, stop in events_of(own, track.joined, seeds[np.argsort(-strength[seeds])]):
            kind = values[first:stop].sum(axis=0).argmax() if column is None else column
            yield Stretch(first, stop, others[kind], float(strength[first:stop].max()))


def _strengths(values: Array, sets: bool) -> Iterator[tuple[int | None, Array]]:
    """The values of all classes together; or with ``sets`` of each, and -1 where another is
    likelier. A class keeps its highest instance even then: events may sound together."""
    if not sets:
        yield None, values.sum(axis=1)
        return
    owners = values.argmax(axis=1)
    for column, own in enumerate(values.T):
        strength = np.where(owners == column, own, -1)
        strength[own.argmax()] = own.max()
        yield column, strength


def events_of(heights: Array, joined: Array, seeds: Array) -> list[tuple[int, int]]:
    """The stretches around the ``seeds``, which come highest first, from left to right.

    A seed on the flank of a higher one has none.

    >>> heights = np.array([1.0, 9, 8, 4, 4.2, 1, 3, 2, 0])
    >>> events_of(heights, np.arange(9) > 0, np.argsort(-heights)[:6])
    [(1, 3), (6, 8)]
    """
    levels, follows = heights.tolist(), [*joined.tolist(), False]
    taken, found = np.zeros(len(levels), bool), []
    for seed in seeds.tolist():
        if taken[seed]:
            continue
        first, stop, floor = seed, seed + 1, _VALLEY * levels[seed]
        while follows[first] and levels[first - 1] > floor and not taken[first - 1]:
            first -= 1
        while follows[stop] and levels[stop] > floor and not taken[stop]:
            stop += 1
        flank = (follows[first] and levels[first - 1] > floor) or (
            follows[stop] and levels[stop] > floor
        )
        taken[first:stop] = True
        if not flank:
            found.append((first, stop))
    return _bridged(heights, joined, sorted(_widened(heights, joined, found)))


def _widened(
    heights: Array, joined: Array, cores: list[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """A long event is measured by its usual height, and not by its loudest moment."""
    owned, follows = np.zeros(len(heights) + 1, bool), np.append(joined, False)
    for first, stop in cores:
        owned[first:stop] = True
    for first, stop in cores:
        floor = EDGE * np.median(heights[first:stop])
        # One instance stays free beside another event.
        while follows[first] and heights[first - 1] > floor and not owned[first - 2 : first].any():
            first -= 1
        while follows[stop] and heights[stop] > floor and not owned[stop : stop + 2].any():
            stop += 1
        owned[first:stop] = True
        yield first, stop


def _bridged(heights: Array, joined: Array, found: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged = found[:1]
    for first, stop in found[1:]:
        before, end = merged[-1]
        brief = first - end <= _BRIEF * min(end - before, stop - first)
        if brief and joined[end : first + 1].all():
            level = min(
                heights[max(before, 2 * end - stop) : end].mean(), heights[first:stop].mean()
            )
            if heights[end:first].min(initial=np.inf) > _SHALLOW * level:
                merged[-1] = before, stop
                continue
        merged.append((first, stop))
    return merged

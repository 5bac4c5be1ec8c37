"""Put the rows of one series in order of time, and find its usual step."""

from typing import NamedTuple

import numpy as np

from bagstudio.core.arrays import Array

# The usual step is judged by this many of them.
_SAMPLE = 100_000
_HOUR = 3600
# The hours of the day that some country has twice when its summer time ends.
_TWICE = (23, 0, 1, 2, 3)


class Ordered(NamedTuple):
    """``rows`` are positions in the input, and ``merged`` counts those that shared a time."""

    rows: Array
    times: Array
    values: Array
    merged: int


def in_order(times: Array, values: Array) -> Ordered:
    """Sort (columns, rows) values by time, and make the times distinct.

    Where most times stand for several different readings, the clock is coarser than the sensor,
    and they are spread up to the next time. Otherwise readings of the same time are averaged.
    """
    rows = np.arange(len(times), dtype=np.int32)
    if (times[1:] > times[:-1]).all():
        return Ordered(rows, times, values, 0)
    forward = (times[1:] >= times[:-1]).mean() > 0.99
    rows = np.argsort(times, kind="stable").astype(np.int32)
    times, values = times[rows], values[:, rows]
    repeats = times[1:] == times[:-1]
    firsts = np.flatnonzero(np.append(True, ~repeats))
    counts = np.diff(firsts, append=len(times))
    differing = repeats & (abs(np.diff(values, axis=1)) > 0).any(axis=0)
    if forward and len(firsts) > 1 and differing.sum() > 0.2 * len(times):
        ticks = np.diff(times[firsts])
        tick = np.minimum(np.append(ticks, np.inf), np.median(ticks))
        # The first and the last tick may be incomplete.
        step = tick / np.maximum(counts, np.median(counts) * np.isin(firsts, firsts[[0, -1]]))
        starts = times[firsts]
        starts[0] += tick[0] - step[0] * counts[0]
        within = np.arange(len(times)) - np.repeat(firsts, counts)
        return Ordered(
            rows, np.repeat(starts, counts) + within * np.repeat(step, counts), values, 0
        )
    known = np.isfinite(values)
    sums = np.add.reduceat(np.where(known, values, 0), firsts, axis=1)
    with np.errstate(invalid="ignore"):
        means = sums / np.add.reduceat(known, firsts, axis=1, dtype=np.float32)
    return Ordered(rows[firsts], times[firsts], means, int(differing.sum()))


def past_summer_time(seconds: Array) -> Array:
    """Dates in the order that they were taken, where the clock was put back by an hour.

    The two hours share the one that the clock showed, a half each, and every two neighbouring
    rows one time. So the hours do not mix, and the step and all other times stay the file's.
    """
    back = np.flatnonzero(seconds[1:] < seconds[:-1]) + 1
    # The rows are in order if the clock goes back no more than once a year.
    if not len(back) or (np.diff(seconds[back]) < 300 * 24 * _HOUR).any():
        return seconds
    shared = seconds.copy()
    for row in back.tolist():
        hour = seconds[row] // _HOUR * _HOUR
        whole = seconds[row] + _HOUR / 2 <= seconds[row - 1] < hour + _HOUR
        if whole and hour // _HOUR % 24 in _TWICE:
            twice = np.flatnonzero((seconds >= hour) & (seconds < hour + _HOUR))
            halved = hour + (seconds[twice] - hour + _HOUR * (twice >= row)) / 2
            shared[twice] = halved[::2].repeat(2)[: len(twice)]
    return shared


def usual_step(times: Array) -> tuple[float, bool]:
    """The usual time between rising times, or NaN; and whether nearly all keep to it.

    >>> usual_step(np.round(np.arange(1800) / 180, 3))[0] == 1 / 180
    True
    """
    steps = np.diff(times[:_SAMPLE])
    if not len(steps):
        return np.nan, False
    middle = np.sort(steps)[(len(steps) - 1) // 2]
    regular = steps[abs(steps - middle) < 0.55 * middle]
    even = len(regular) > 0.9 * len(steps)
    # Times are rounded when they are written, and the mean undoes that.
    step = float(regular.mean() if even else steps[steps < 8 * middle].mean())
    near = max(2e-4, np.ptp(regular) / regular.sum()) if even else 0.05
    plain = (f(float(f"{f(step):.{n}g}")) for n in (1, 2, 3) for f in (float, lambda x: 1 / x))
    return next((choice for choice in plain if abs(choice / step - 1) < near), step), even

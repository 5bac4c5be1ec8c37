"""A stretch for each counted event, so that a bag has as many findings as its count."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.media.heights import heights_of
from bagstudio.media.stretches.peaks import EDGE, Stretch
from bagstudio.media.stretches.track import Track


def marks(track: Track, prediction: Prediction, count: int) -> Iterator[Stretch]:
    """The ``count`` events of a track. Each reaches at most to the valley before the next."""
    estimates = prediction.estimates
    assert estimates and estimates.instances is not None and prediction.instance_values is not None
    (code,), values = prediction.foreground_codes, estimates.instances[track.rows].astype(float)
    heat, rest = prediction.instance_values[track.rows][:, [code, 1 - code]].T
    by_density = estimates.span is not None
    seeds = _densest(values, count) if by_density else np.flatnonzero(values)
    heights = values if by_density else heights_of(heat, rest)
    follows, stop = np.append(track.joined, False), 0
    for seed, after in zip(seeds.tolist(), [*seeds[1:].tolist(), None], strict=False):
        first, low, floor = seed, min(stop, seed), EDGE * heights[seed]
        high = len(track) if after is None else seed + 1 + _lowest(heights[seed + 1 : after])
        while first > low and follows[first] and heights[first - 1] > floor:
            first -= 1
        stop = seed + 1
        while stop < high and follows[stop] and heights[stop] > floor:
            stop += 1
        yield Stretch(first, stop, code, float(heat[seed]))


def _lowest(heights: Array) -> int:
    return int(heights.argmin()) if len(heights) else 0


def _densest(density: Array, count: int) -> Array:
    """The highest instance in each of ``count`` successive parts that hold as much of the density.

    >>> _densest(np.array([0.1, 0.8, 0.1, 0, 0.3, 0.7]), 2).tolist()
    [1, 5]
    """
    sums = np.cumsum(density.clip(0) + 1e-12)
    edges = np.linspace(0, sums[-1], count + 1)
    firsts, lasts = np.searchsorted(sums, [edges[:-1], edges[1:]]).clip(max=len(sums) - 1)
    before, seeds = np.append(0, sums[:-1]), []
    for first, last, low, high in zip(firsts, lasts + 1, edges, edges[1:], strict=False):
        held = np.minimum(sums[first:last], high) - np.maximum(before[first:last], low)
        seeds.append(first + held.argmax())
    return np.array(seeds, int)

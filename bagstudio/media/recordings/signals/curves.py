"""The readings of one bag, resampled to even steps wherever they are asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.recordings.signals.log import Log, Series

#: No line is drawn across a pause of more than this many usual steps: it is a gap.
GAP_STEPS = 8
# From readings up to this many times faster, some are picked, as a slower logger would take them.
# Their means would have less noise than a model has ever seen.
_PICKED = 4.5
_BLOCK_ROWS = 1 << 16


@dataclass(frozen=True, eq=False)
class Curves:
    """Some columns of the rows ``rows`` of a series, as ``length`` samples ``step`` apart.

    It slices like an array of (samples, channels), and reads only what the slice needs.
    """

    log: Log
    series: Series
    rows: slice
    columns: Sequence[int]
    step: float

    @property
    def times(self) -> Array:
        return self.log.times[self.rows]

    @property
    def is_whole(self) -> bool:
        return self.rows == slice(self.series.first, self.series.last)

    def __len__(self) -> int:
        return round(float(self.times[-1] - self.times[0]) / self.step) + 1

    def __getitem__(self, wanted: slice) -> Array:
        times, step = self.times, self.step
        grid = times[0] + step * np.arange(*wanted.indices(len(self)))
        samples = np.full((len(grid), len(self.columns)), np.nan, np.float32)
        for channel, column in enumerate(self.columns if len(grid) else ()):
            reach = GAP_STEPS * max(self.series.pauses[column], step)
            near = slice(*np.searchsorted(times, [grid[0] - reach, grid[-1] + reach]))
            values = self.log.values[column, self.rows][near]
            if (known := np.isfinite(values)).any():
                samples[:, channel] = self._resampled(
                    times[near][known], values[known], grid, reach
                )
        return samples

    def blocks(self, first: int, last: int) -> Iterator[Array]:
        for start in range(first, min(last, len(self)), _BLOCK_ROWS):
            yield self[start : min(start + _BLOCK_ROWS, last)]

    def runs(self) -> list["Curves"]:
        """The stretches between the gaps."""
        times, longest = self.times, GAP_STEPS * max(self.series.step, self.step)
        cuts = [0]
        for start in range(0, len(times), _BLOCK_ROWS):
            pauses = np.diff(times[start : start + _BLOCK_ROWS + 1])
            cuts += (start + 1 + np.flatnonzero(pauses > longest)).tolist()
        edges = [self.rows.start + cut for cut in (*cuts, len(times))]
        return [replace(self, rows=slice(*pair)) for pair in pairwise(edges)]

    def _resampled(self, times: Array, values: Array, grid: Array, reach: float) -> Array:
        step, own = self.step, self.series.step
        at = np.interp(grid, times, np.arange(len(times)))
        nearest, before = at.round().astype(int), at.astype(int)
        after = np.minimum(before + 1, len(times) - 1)
        samples = np.interp(grid, times, values)
        close = abs(times[nearest] - grid) <= 0.51 * max(step, own)
        if own < step / _PICKED:
            # Picking from far faster readings would turn fast ripples into slow ones.
            edges = np.searchsorted(times, np.append(grid, grid[-1] + step) - step * 0.499)
            sums, counts = np.append(0, values.cumsum(dtype=float)), np.diff(edges)
            np.divide(np.diff(sums[edges]), counts, out=samples, where=counts > 0)
        elif self.series.even and abs(own / step - 1) < 0.02:
            # A line between readings damps noise, more or less as the two clocks drift apart.
            samples = np.where(close, values[nearest], samples)
        bridged = (times[after] - times[before] <= reach) & (times[0] <= grid) & (grid <= times[-1])
        return np.where(bridged, samples, np.where(close, values[nearest], np.nan))

"""The features of a signal's windows: random dilated kernels, levels and correlations.

Random kernels describe shapes without any training (ROCKET; Dempster, Petitjean and Webb 2020).
Here each channel is smoothed octave by octave, and a window keeps the highest and the lowest
response of every kernel. Responses fade towards a window's ends, so of two windows that overlap,
the one that is centred on an event shows it best. What would rest on made-up samples, beyond an
end or in a gap, is given its usual value, or those places would always look unusual.

No window is normalised, since an amplitude or a level may be the very thing to find. Instead each
measure is given twice: as it is, and as its difference from what is usual in the recording.

Stored models depend on every number here. Other features need another encoder name.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.progress import checkpoint
from bagstudio.media.recordings.signals.windows import window_count, window_starts

NAME, VERSION = "kernels", 4
MOST_CHANNELS = 128
# The weights in a kernel.
_TAPS = 9
# With the smoothing before it, a kernel sees less than this many of its steps to either side.
_REACH = 5
# Channels and octaves share about this many kernels, and have at least one each.
_KERNELS = 96
# A measure is unknown unless this part of its window, by weight, rests on real samples alone.
_TRUSTED = 0.75
_NAN = np.float32(np.nan)
# All pairs of eight channels. Of more channels, the nearest columns are paired.
_MOST_PAIRS = 28
# What is usual is the median of at most this many windows in a row.
_CONTEXT = 2048
_CHUNK_SAMPLES = 1 << 14
_SPREADS = ("spread", "peak", "dip", "slope")


class Samples(Protocol):
    """Evenly spaced samples, which slice like an array of (samples, channels)."""

    def __len__(self) -> int: ...

    def __getitem__(self, wanted: slice, /) -> Array: ...


def random_kernels(channel: int, octave: int, count: int) -> Array:
    """(count, taps) weights with a mean of 0 and a length of 1.

    They come from a hash, since numpy does not promise that a seed keeps giving the same numbers.
    """
    stream = hashlib.shake_256(f"{NAME} {channel} {octave}".encode()).digest(4 * count * _TAPS)
    # A sum of four bytes is close to normal.
    weights = np.frombuffer(stream, np.uint8).reshape(count, _TAPS, 4).sum(axis=2, dtype=float)
    weights -= weights.mean(axis=1, keepdims=True)
    return np.asarray(weights / np.linalg.norm(weights, axis=1, keepdims=True), np.float32)


@dataclass(frozen=True, eq=False)
class KernelEncoder:
    """Encodes windows of two hops that lie a hop apart.

    Parameters
    ----------
    channels : their names.
    hop : in samples.
    centres, spreads : each channel's rough level and size. They only bring its features into the
        range of the cache's numbers; learners scale features themselves.
    """

    channels: tuple[str, ...]
    hop: int
    centres: Array
    spreads: Array

    def feature_names(self) -> list[str]:
        own = [
            name
            for octave in range(self._octaves)
            for name in (
                *(f"kernel {2**octave}.{n + 1} {end}" for end in ("high", "low") for n in self._ns),
                f"band {2**octave}",
            )
        ]
        names = [f"{channel} {name}" for channel in self.channels for name in (*own, *_SPREADS)]
        names += [f"{self.channels[a]} with {self.channels[b]}" for a, b in self._pairs]
        levels = [f"{channel} level" for channel in self.channels]
        return [
            *names,
            *levels,
            *(f"{name} against usual" for name in (*names, *levels)),
            *(f"{name} since start" for name in levels),
        ]

    def blocks(self, runs: Sequence[Samples]) -> Iterator[Array]:
        """The features of a recording's windows, some rows at a time.

        The runs are the stretches between its gaps. A feature is NaN only if it is never known.
        """
        offsets = offsets_of([window_count(len(run), self.hop) for run in runs])
        total, at_start = int(offsets[-1]), None
        edges = np.linspace(0, total, -(-total // _CONTEXT) + 1).astype(int).tolist()
        for first, last in pairwise(edges):
            measures = np.concatenate(list(self._between(runs, offsets, first, last)))
            usual = _median(measures)
            measures = np.where(np.isnan(measures), usual, measures)
            levels = measures[:, -len(self.channels) :]
            if at_start is None:
                at_start = _median(levels[: max(len(levels) // 4, 1)])
            yield np.hstack([measures, measures - usual, levels - at_start])

    @property
    def _octaves(self) -> int:
        """How many kernel widths there are, each twice the last, up to a window's length."""
        return max((2 * self.hop // (_TAPS - 1)).bit_length(), 1)

    @property
    def _ns(self) -> range:
        return range(max(_KERNELS // (self._octaves * len(self.channels)), 1))

    @cached_property
    def _pairs(self) -> list[tuple[int, int]]:
        """The channels whose correlation is measured, neighbours first."""
        pairs = combinations(range(len(self.channels)), 2)
        return sorted(pairs, key=lambda pair: pair[1] - pair[0])[:_MOST_PAIRS]

    @cached_property
    def _kernels(self) -> Array:
        """(octaves, channels, kernels, taps)."""
        channels, octaves = range(len(self.channels)), range(self._octaves)
        return np.array([[random_kernels(c, o, len(self._ns)) for c in channels] for o in octaves])

    def _between(
        self, runs: Sequence[Samples], offsets: Array, first: int, last: int
    ) -> Iterator[Array]:
        """The measures of the windows from ``first`` up to ``last``, counted through all runs."""
        while first < last:
            checkpoint()
            run = int(np.searchsorted(offsets, first, "right")) - 1
            stop = min(last, int(offsets[run + 1]), first + max(_CHUNK_SAMPLES // self.hop, 1))
            yield self._measures(runs[run], first - int(offsets[run]), stop - first)
            first = stop

    def _measures(self, run: Samples, first: int, count: int) -> Array:
        """(windows, measures) for ``count`` windows of a run, with the channels' levels last."""
        from scipy.ndimage import minimum_filter1d

        hop, margin = self.hop, _REACH * 2 ** (self._octaves - 1)
        starts = window_starts(len(run), hop, first, count)
        curves, known = self._excerpt(run, starts[0] - margin, starts[-1] + 2 * hop + margin)
        starts += margin - starts[0]
        taper = 1 - np.square(np.linspace(-1, 1, 2 * hop + 2, dtype=np.float32)[1:-1])

        def windows(values: Array, lag: int = 0) -> Array:
            return sliding_window_view(values, 2 * hop, axis=-1)[..., starts - lag, :]

        def trust(reach: int) -> tuple[Array, Array]:
            """Which of a window's places have only real samples within reach; and 1 for each
            window in which most have, else NaN."""
            real = windows(minimum_filter1d(known, 2 * reach + 1))
            return real, np.where(real @ taper > _TRUSTED * taper.sum(), np.float32(1), _NAN)

        own, smooth = [], curves
        for octave, kernels in enumerate(self._kernels):
            step = 2**octave
            lag = _TAPS // 2 * step
            taps = sliding_window_view(smooth, smooth.shape[1] - 2 * lag, axis=1)[:, ::step]
            responses = windows(kernels @ np.ascontiguousarray(taps), lag)
            real, usable = trust(lag)
            responses *= (taper * real)[:, None]
            own += [r * usable[:, None] for r in (responses.max(axis=3), -responses.min(axis=3))]
            smoother = (np.roll(smooth, step, 1) + 2 * smooth + np.roll(smooth, -step, 1)) / 4
            real, usable = trust(step)
            power = np.square(windows(smooth - smoother) * real).sum(axis=2)
            own.append(
                (np.sqrt(power / real.sum(axis=2, dtype=np.float32).clip(1)) * usable)[:, None]
            )
            smooth = smoother
        levels = windows(curves).mean(axis=2)
        around = windows(curves) - levels[:, :, None]
        spread = around.std(axis=2)
        slope = around @ np.linspace(-1, 1, 2 * hop, dtype=np.float32) / hop
        # Of a run that is shorter than half a window, only the level is known.
        whole = windows(known).sum(axis=2) == min(2 * hop, len(run))
        levels[~whole] = np.nan
        usable = np.where(whole & (len(run) >= hop), np.float32(1), _NAN)
        plain = np.stack([spread, around.max(axis=2), -around.min(axis=2), slope], axis=1)
        shapes = np.concatenate([*own, plain], axis=1) * usable[:, None]
        unit = around / (spread[:, :, None] + 1e-3) * usable[:, :, None]
        together = [(unit[a] * unit[b]).mean(axis=1) for a, b in self._pairs]
        return np.vstack([shapes.reshape(-1, count), *together, levels]).T

    def _excerpt(self, run: Samples, start: int, stop: int) -> tuple[Array, Array]:
        """(channels, samples), scaled, mirrored beyond the run's ends and with straight lines
        through missing samples; and which of them are real."""
        first, last = max(start, 0), min(stop, len(run))
        curves = np.array(
            ((run[first:last] - self.centres) / self.spreads).T, np.float32, order="C"
        )
        known = np.isfinite(curves)
        for channel in np.flatnonzero(~known.all(axis=1)):
            at = np.flatnonzero(known[channel])
            every = np.arange(last - first)
            curves[channel] = np.interp(every, at, curves[channel, at]) if len(at) else 0
        beyond = (0, 0), (first - start, stop - last)
        return np.pad(curves, beyond, "reflect"), np.pad(known, beyond)


def _median(rows: Array) -> Array:
    """Each column's median without its NaNs, or NaN. It is many times faster than numpy's."""
    ordered, counts = np.sort(rows, axis=0), np.isfinite(rows).sum(axis=0)
    columns = np.arange(rows.shape[1])
    return np.asarray((ordered[(counts - 1) // 2, columns] + ordered[counts // 2, columns]) / 2)

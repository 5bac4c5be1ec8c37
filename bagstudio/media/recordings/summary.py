"""A stretch of a recording reduced to columns, which is all that a picture of it needs."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bagstudio.core.arrays import Array
from bagstudio.media.recordings.trace import Trace

# The mel bands, and so the rows, of the spectrogram that is shown.
BANDS = 96
#: A spectrum's bytes run from this many decibels below full scale up to it.
DECIBELS = 128
_FRAME_SECONDS, _FRAMES_PER_COLUMN = 0.03, 4
# The mel scale is even below this frequency, and logarithmic above.
_MEL_BREAK = 700.0


@dataclass(frozen=True)
class Summary:
    """Columns of equal length, from left to right.

    Parameters
    ----------
    low, high : (columns, channels), the extremes of each column; NaN where it has no sample.
    spectrum : (columns, bands) bytes, the loudness from low to high pitch. Only sound has bands.
    """

    low: Array
    high: Array
    spectrum: Array

    @classmethod
    def blank(cls, trace: Trace, columns: int) -> "Summary":
        low, high = np.full((2, columns, len(trace.channels)), np.nan)
        return cls(low, high, np.zeros((columns, BANDS * trace.audible), np.uint8))

    @classmethod
    def joined(cls, parts: list["Summary"]) -> "Summary":
        return cls(*map(np.concatenate, zip(*(part.arrays for part in parts), strict=True)))

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        return self.low, self.high, self.spectrum

    def __getitem__(self, columns: Array | slice) -> "Summary":
        return Summary(*(array[columns] for array in self.arrays))

    def between(self, edges: Array) -> "Summary":
        """New columns between ascending ``edges``, which count these columns. No peak is lost."""
        at = np.clip(edges.astype(int), 0, len(self.low) - 1)
        part, starts = self[at[0] : max(int(np.ceil(edges[-1])), at[-1] + 1)], at[:-1] - at[0]
        low, high = np.fmin.reduceat(part.low, starts), np.fmax.reduceat(part.high, starts)
        # Unlike reduceat, this takes whole rows at a time, which is ten times as fast.
        spectrum, counts = part.spectrum[starts], np.diff(at)
        for ahead in range(1, counts.max() if spectrum.size else 0):
            more = part.spectrum[starts + np.minimum(ahead, np.maximum(counts - 1, 0))]
            np.maximum(spectrum, more, out=spectrum)
        return Summary(low, high, spectrum)

    def interpolated(self, edges: Array) -> "Summary":
        """As ``between``, where each column is one sample and lines are to join them."""
        last = len(self.low) - 1
        left = np.clip(edges.astype(int), 0, last)
        before, after = self.low[left], self.low[np.minimum(left + 1, last)]
        line = before + np.nan_to_num(after - before) * (edges - left)[:, None]
        held = self.between(edges)
        # A corner of the line lies in the column in which the sample changes.
        corner = np.where((np.diff(left) > 0)[:, None], before[1:], np.nan)
        low = np.fmin(np.minimum(line[:-1], line[1:]), corner)
        high = np.fmax(np.maximum(line[:-1], line[1:]), corner)
        return Summary(low, high, held.spectrum)


def summarise(trace: Trace, first: int, span: int, columns: int) -> Summary:
    """So many columns of ``span`` samples each, from the sample ``first``, read block by block."""
    made, last = Summary.blank(trace, columns), first + span * columns
    frame = _frame_length(trace.rate) if trace.audible else 0
    each = int(np.clip(span // max(frame, 1), 1, _FRAMES_PER_COLUMN))
    frames = first + ((np.arange(columns * each) + 0.5) * span / each).astype(int) - frame // 2
    at = max(first - frame, 0)
    behind, done = np.zeros(frame, np.float32), 0
    # A gap after the last sample lets the last frames be heard.
    beyond = np.full((frame, len(trace.channels)), np.nan, np.float32)
    for block in chain(trace.blocks(at, last + frame), [beyond]):
        begin, end = max(at, first), min(at + len(block), last)
        if begin < end:
            _widen(made, block[begin - at : end - at], begin - first, span)
        at += len(block)
        if frame:
            sound = np.concatenate([behind, np.nan_to_num(block.mean(axis=1))], dtype=np.float32)
            due = np.arange(done, np.searchsorted(frames, at - frame, "right"))
            cuts = sliding_window_view(sound, frame)[frames[due] - (at - len(sound))]
            np.maximum.at(made.spectrum, due // each, _spectra(cuts, trace))
            behind, done = sound[-frame:], done + len(due)
    return made


def band_of(frequency: float, trace: Trace) -> float:
    """Where a frequency lies in a spectrum, from 0 to 1."""
    return float(np.log1p(frequency / _MEL_BREAK) / np.log1p(trace.top / _MEL_BREAK))


def _widen(summary: Summary, samples: Array, offset: int, span: int) -> None:
    """Take in the extremes of samples, the first of which is the summary's sample ``offset``."""
    columns = slice(offset // span, (offset + len(samples) - 1) // span + 1)
    starts = np.maximum(np.arange(columns.start, columns.stop) * span - offset, 0)
    for extreme, kept in ((np.fmin, summary.low[columns]), (np.fmax, summary.high[columns])):
        extreme(kept, extreme.reduceat(samples, starts), out=kept)


def _frame_length(rate: float) -> int:
    return int(2 ** max(round(np.log2(rate * _FRAME_SECONDS)), 4))


def _spectra(frames: Array, trace: Trace) -> Array:
    length = frames.shape[1]
    amplitudes = np.abs(np.fft.rfft(frames * np.hanning(length).astype(np.float32))) * 4 / length
    lowest = _MEL_BREAK * np.expm1(np.arange(BANDS) / BANDS * np.log1p(trace.top / _MEL_BREAK))
    bins = np.rint(np.append(lowest, trace.top) * length / trace.rate).astype(int)
    bands = np.maximum.reduceat(amplitudes[:, : bins[-1] + 1], bins[:-1], axis=1)
    levels = 1 + 20 * np.log10(bands + 1e-12) / DECIBELS
    return np.asarray((255 * levels.clip(0, 1)).astype(np.uint8))

"""Filling the timeline's sheet: the lanes of the recording itself, and what is known of it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF

from bagstudio.core.arrays import Array
from bagstudio.core.words import figure
from bagstudio.gui.views.timeline.sheet import Band, Lane, inked
from bagstudio.gui.views.timeline.summaries import Summaries
from bagstudio.gui.widgets import theme
from bagstudio.media.recordings import ink
from bagstudio.media.recordings.summary import band_of

_PITCHES = ((16_000, "16 kHz"), (4000, "4 kHz"), (1000, "1 kHz"), (250, "250 Hz"))


def trace_lanes(
    summaries: Summaries, edges: Array, area: QRectF, channels: range, ratio: float
) -> list[Lane]:
    """The lanes of some channels, with a column between each two ``edges``, which count samples.

    ``ratio`` is the pixels of a raster in one of the screen.
    """
    trace, colours = summaries.trace, theme.current()
    assert trace is not None
    seen = summaries.across(edges)
    # Loudness is compared across a recording, while a sensor may drift by more than it moves.
    ends = ink.limits(summaries.overview, centred=True) if trace.audible else ink.limits(seen)
    curves = area.height() * (ink.WAVEFORM if trace.audible else 1)
    tops = np.linspace(0, curves, len(channels) + 1).round()
    lanes = []
    for channel, top, height in zip(channels, tops[:-1], np.diff(tops), strict=True):
        low, high = seen.low[:, channel], seen.high[:, channel]
        drawn = ink.curve(low, high, ends[channel], max(round(height * ratio), 1), ratio)
        gaps, notes = np.isnan(low), []
        if not trace.audible and not gaps.all():
            notes = list(zip((1.0, 0.0), _apart(*ends[channel]), strict=True))
        lanes.append(
            Lane(
                "Waveform" if trace.audible else trace.channels[channel],
                QRectF(0, area.top() + top, area.width(), height),
                inked(drawn, colours.text),
                notes,
                [] if summaries.reading else bands(np.where(gaps, 0, -1), ratio),
            )
        )
    if trace.audible:
        drawn = ink.spectrogram(seen.spectrum, int(summaries.overview.spectrum.max()))
        notes = [(1 - band_of(hz, trace), text) for hz, text in _PITCHES if hz < trace.top]
        rest = area.adjusted(0, tops[-1], 0, 0)
        lanes.append(Lane("Spectrogram", rest, inked(drawn, colours.text), notes))
    return lanes


def bands(
    codes: Array, ratio: float, colours: Sequence[str] = ("",), names: Sequence[str] = ("",)
) -> list[Band]:
    """The runs of columns that have one code, other than -1."""
    starts = np.flatnonzero(np.diff(codes, prepend=-2))
    runs = zip(starts.tolist(), [*starts[1:].tolist(), len(codes)], codes[starts], strict=True)
    return [
        Band(left / ratio, right / ratio, colours[code], names[code])
        for left, right, code in runs
        if code >= 0
    ]


def _apart(low: float, high: float) -> tuple[str, str]:
    """Two figures, with digits enough to differ."""
    digits = int(np.clip(3 + np.log10(max(abs(low), abs(high)) / (high - low)), 3, 12))
    return figure(low, digits), figure(high, digits)

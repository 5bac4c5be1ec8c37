"""Curves and spectrograms as rasters of how much ink each pixel has, from 0 to 255."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.recordings.summary import DECIBELS, Summary

#: A sound's waveform has this share of the height, and its spectrogram the rest.
WAVEFORM = 0.42
# A spectrogram shows this many decibels below the loudest.
_CONTRAST = 70
# A curve is not quite opaque, so that the overlay shows through where it fills its lane.
_DENSITY = 208


def limits(summary: Summary, centred: bool = False) -> Array:
    """(channels, 2): the least and the greatest value to make room for, which always differ."""
    low, high = np.fmin.reduce(summary.low), np.fmax.reduce(summary.high)
    if centred:
        high = np.fmax(high, -low)
        low = -high
    ends = np.nan_to_num(np.stack([low, high], axis=1))
    return np.asarray(ends + np.outer(ends[:, 0] == ends[:, 1], [-1, 1]))


def curve(low: Array, high: Array, ends: Array, height: int, pen: float = 1.0) -> Array:
    """(height, columns): a line through each column's extremes, broken where they are NaN."""
    scale = max(height - 2 * pen - 2, 1) / (ends[1] - ends[0])
    top, bottom = ((ends[1] - np.stack([high, low])) * scale + pen + 1).astype(np.float32)
    # Each column reaches half of the way to those beside it, so that a steep line stays whole.
    reach = [top.copy(), bottom.copy()]
    for own, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
        reach[0][own] = np.fmin(reach[0][own], (top[own] + bottom[other]) / 2)
        reach[1][own] = np.fmax(reach[1][own], (bottom[own] + top[other]) / 2)
    # In sixteenths of a pixel, since short integers are several times as fast as floats.
    upper, lower = (
        (16 * np.nan_to_num(edge + side * 0.65 * pen, nan=-2).clip(-2, height)).astype(np.int16)
        for edge, side in zip(reach, (-1, 1), strict=True)
    )
    rows = 16 * np.arange(height, dtype=np.int16)[:, None]
    covered = np.minimum(rows + 16, lower)
    covered -= np.maximum(rows, upper)
    return np.asarray(covered.clip(0, 16).astype(np.uint8) * np.uint8(_DENSITY // 16))


def spectrogram(spectrum: Array, loudest: int) -> Array:
    """(bands, columns), with the high pitches on top. ``loudest`` is a byte of a spectrum."""
    floor = max(loudest - 255 * _CONTRAST / DECIBELS, 0)
    table = 255 * np.interp(np.arange(256), [floor, max(loudest, 1)], [0, 1]) ** 1.5
    return np.ascontiguousarray(table.astype(np.uint8)[spectrum].T[::-1])

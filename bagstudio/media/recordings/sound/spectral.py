"""Measures of each frame's spectrum and of how it differs from the second around it."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.recordings.sound.spectrum import BIN_HZ, QUIETEST, mel_power

# The mel bands, the groups of them in which changes and tones are measured, and the cepstra kept.
BANDS, WIDE_BANDS, TONE_BANDS, CEPSTRA = 40, 10, 20, 12
#: The moments, in frames from a window's middle, at which the course of the spectrum is sampled.
MOMENTS = np.arange(-21, 22, 7)
# How many frames count as the surroundings of one.
_AROUND = 101
# Loudness grows with about this root of the power. A logarithm would stress the noise in pauses.
_ROOT = 0.15
# The least spread of a band's level, so that a tremor in a perfectly steady tone is no event.
_STEADIEST = 0.05


class Spectrogram:
    """The mel bands of a passage, from its (frames, bins) of power. Methods give a row a frame."""

    def __init__(self, power: Array) -> None:
        self._power = mel_power(power, BANDS, BIN_HZ * (power.shape[1] - 1)) + QUIETEST
        self._levels = np.log10(self._power)
        self._ratios = self._power / _running(self._power, 50)

    def levels(self) -> Array:
        """Each band's level less their mean, which a gain does not change, and then that mean."""
        mean = self._levels.mean(axis=1, keepdims=True)
        return np.hstack([self._levels - mean, mean])

    def flux(self) -> Array:
        """How much wide bands have changed in 30 ms, which tells a rattle from a hiss."""
        levels = np.log10(_grouped(self._ratios, WIDE_BANDS).mean(axis=2))
        return np.asarray(np.abs(levels - np.pad(levels, ((3, 0), (0, 0)), "symmetric")[:-3]))

    def onsets(self) -> Array:
        """How far wide bands rise above their surroundings, in interquartile ranges of those.

        A knock in steady noise stands out by many, and a syllable among others by few.
        """
        rises = np.log10(_smoothed(_grouped(self._ratios, WIDE_BANDS).mean(axis=2), 2))
        low, middle, high = (_running(rises, percent) for percent in (25, 50, 75))
        return np.asarray(np.maximum(rises - middle, 0) / (high - low + _STEADIEST))

    def tones(self) -> Array:
        """How far a band has risen, for 50 ms, beyond those beside it: a whistle or a squeak."""
        rises = _smoothed(np.log10(self._ratios), 5)
        peaks = np.maximum(rises - _smoothed(rises.T, 9).T, 0)
        return np.asarray(_grouped(peaks, TONE_BANDS).max(axis=2))

    def sweeps(self) -> Array:
        """Whether pitch falls (positive) or rises: the product of the slopes in time and band."""
        from scipy.ndimage import correlate1d, gaussian_filter1d

        rises = gaussian_filter1d(np.log10(self._ratios), 1.5, axis=0)
        along, across = (correlate1d(rises, [-2.5, 0, 2.5], axis) for axis in (0, 1))
        # A product has a long tail, which this shortens.
        return np.asarray(np.arcsinh(10 * _grouped(along * across, WIDE_BANDS).mean(axis=2)) / 3)

    def course(self) -> Array:
        """Cepstra at each of ``MOMENTS``, less their median nearby: the voice and the room."""
        from scipy.fft import dct

        # With a maximum or a mean, one loud knock would show in every window around it.
        loud = _smoothed(_running(self._levels.max(axis=1, keepdims=True), 75), _AROUND // 2)
        cepstra = dct(10 ** (_ROOT * (self._levels - loud)), norm="ortho")[:, :CEPSTRA]
        cepstra -= _smoothed(_running(cepstra, 50), _AROUND)
        frames = (np.arange(len(cepstra))[:, None] + MOMENTS).clip(0, len(cepstra) - 1)
        return np.asarray(cepstra[frames].reshape(len(cepstra), -1))


def _grouped(values: Array, groups: int) -> Array:
    return values.reshape(len(values), groups, -1)


def _smoothed(values: Array, count: int) -> Array:
    """The mean of so many rows around each."""
    from scipy.ndimage import correlate1d

    # A running sum would lose quiet rows to the rounding of loud ones.
    return np.asarray(correlate1d(values, np.full(count, 1 / count), axis=0))


def _running(values: Array, percent: int) -> Array:
    """A percentile of the surroundings of each row, by column."""
    from scipy.ndimage import percentile_filter

    # The filter is far faster in one dimension, so the columns are laid end to end.
    reach = _AROUND // 2
    padded = np.pad(values.T, ((0, 0), (reach, reach)), "symmetric")
    found = percentile_filter(padded.ravel(), percent, _AROUND).reshape(padded.shape)
    return np.asarray(found[:, reach:-reach].T)

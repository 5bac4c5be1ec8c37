"""Short-time spectra of sound, the same at any sample rate, and their mel bands."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array

#: A frame starts every 10 ms and lasts 25 ms, so the bins of its spectrum are 40 Hz apart.
FRAMES_PER_SECOND = 100
BIN_HZ = 40
#: The power of a mel band that counts as silence: 15 dB above the noise of 16-bit samples.
QUIETEST = 1e-8
# Powers are scaled to those of a frame with this many samples, which is 25 ms at 16 kHz.
_USUAL_LENGTH = 400
# Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and then gains 27 per factor of 6.4.
_KNEE_HZ, _KNEE_MELS, _LOG_STEP = 1000, 15, np.log(6.4) / 27


def frame_count(samples: int, rate: int) -> int:
    """How many frames have their middle inside the sound."""
    return -(-samples * FRAMES_PER_SECOND // rate)


def power_spectra(blocks: Iterable[Array], rate: int, bins: int) -> Iterator[Array]:
    """Blocks of (frames, bins) from blocks of (samples, channels). Frame n is centred at n × 10 ms.

    A frame is cut by time and not by a number of samples, so nothing has to be resampled. Bins past
    what the rate can hold are 0. The channels' powers are averaged and not their samples, which
    would cancel where two microphones are out of phase.
    """
    from scipy.fft import rfft

    length = round(rate / BIN_HZ)
    taper = (np.hanning(length + 1)[:-1] * _USUAL_LENGTH / length).astype(np.float32)
    done, dropped, kept = 0, 0, None
    for block in _mirrored_at_ends(blocks, length // 2, length - length // 2 - 1):
        kept = block.T if kept is None else np.concatenate([kept, block.T], axis=1)
        total = frame_count(max(dropped + kept.shape[1] - length + 1, 0), rate)
        if total > done:
            starts = np.arange(done, total) * rate // FRAMES_PER_SECOND - dropped
            frames = np.lib.stride_tricks.sliding_window_view(kept, length, axis=1)[:, starts]
            spectra = rfft(frames * taper)[..., :bins]
            power = np.zeros((total - done, bins), np.float32)
            power[:, : spectra.shape[-1]] = (spectra.real**2 + spectra.imag**2).mean(axis=0)
            yield power
            done, dropped, kept = total, dropped + starts[-1], kept[:, starts[-1] :]


def _mirrored_at_ends(blocks: Iterable[Array], before: int, after: int) -> Iterator[Array]:
    """The same samples with some more at either end, where silence would sound like a click."""
    held = None
    for block in blocks:
        if held is None:
            held = np.pad(block, ((before, 0), (0, 0)), "reflect")
        elif len(block) <= after:
            held = np.concatenate([held, block])
        else:
            yield held
            held = block
    if held is not None:
        yield np.pad(held, ((0, after), (0, 0)), "reflect")


def mel_power(power: Array, bands: int, top: float) -> Array:
    """(frames, bands) from 0 to ``top`` Hz, from (frames, bins). Missing bins are silent."""
    filters = _mel_filters(bands, top)[: power.shape[1]]
    return np.ascontiguousarray(power[:, : filters.shape[0]] @ filters)


@lru_cache(maxsize=8)
def _mel_filters(bands: int, top: float) -> Any:
    """(bins, bands): triangles of equal area on Slaney's mel scale.

    The matrix is sparse. A dense product would wake the threads of BLAS, which then spin while
    the encoder runs, and double its CPU time.
    """
    from scipy.sparse import csr_array

    highest = min(top / _KNEE_HZ, 1) * _KNEE_MELS + np.log(max(top / _KNEE_HZ, 1)) / _LOG_STEP
    mels = np.linspace(0, highest, bands + 2)
    edges = _KNEE_HZ * np.minimum(mels / _KNEE_MELS, 1)
    edges *= np.exp(_LOG_STEP * np.maximum(mels - _KNEE_MELS, 0))
    hertz = BIN_HZ * np.arange(top // BIN_HZ + 1)[:, None]
    rising = (hertz - edges[:-2]) / np.diff(edges)[:-1]
    falling = (edges[2:] - hertz) / np.diff(edges)[1:]
    triangles = np.minimum(rising, falling).clip(0) * 2 / (edges[2:] - edges[:-2])
    return csr_array(triangles.astype(np.float32))

"""One sound file's features, computed as it streams by."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.media.encoding.features import SourceFeatures
from bagstudio.media.encoding.network import Network
from bagstudio.media.recordings.sound.decode import samples
from bagstudio.media.recordings.sound.encoders import encoder_for
from bagstudio.media.recordings.sound.options import SoundOptions
from bagstudio.media.recordings.sound.spectrum import (
    BIN_HZ,
    FRAMES_PER_SECOND,
    frame_count,
    power_spectra,
)
from bagstudio.media.recordings.sound.windows import passages, slices, window_spans
from bagstudio.media.unreadable import existing_path

# How much sound is encoded between two reports of progress.
_BLOCK_SECONDS = 30


def rate_of(source: Source) -> int:
    """A sound's samples per second. Its steps are its samples."""
    assert source.step is not None
    return round(1 / source.step)


def windows_of(source: Source, options: SoundOptions) -> Array:
    """(windows, 2): where each starts and ends, in frames."""
    assert options.window is not None
    return window_spans(frame_count(source.width, rate_of(source)), options.window)


class SoundFeatures(SourceFeatures[SoundOptions]):
    """The features of each window of a sound, computed without holding all of it."""

    def facts(self) -> tuple[object, ...]:
        options = self.options
        return "sound", encoder_for(options).identity, options.window, options.max_frequency

    @classmethod
    def network(cls, options: SoundOptions) -> Network | None:
        return encoder_for(options).network

    def blocks(self) -> Iterator[Array]:
        encoder, spans = encoder_for(self.options), windows_of(self.source, self.options)
        rows = map(encoder.window, slices(self._frames(int(spans[-1, 1])), spans))
        count = max(2 * _BLOCK_SECONDS * FRAMES_PER_SECOND // int(spans[0, 1]), 1)
        while block := list(islice(rows, count)):
            yield np.array(block, np.float32)

    def _frames(self, count: int) -> Iterator[Array]:
        assert self.options.max_frequency is not None
        encoder, bins = encoder_for(self.options), int(self.options.max_frequency // BIN_HZ) + 1
        spectra = power_spectra(samples(existing_path(self.source)), rate_of(self.source), bins)
        heard, kept = passages(count, encoder.passage, encoder.margin)
        for power, (first, last) in zip(slices(spectra, heard), kept - heard[:, :1], strict=True):
            yield encoder.frames(_without_ends(power))[first:last]


def _without_ends(power: Array) -> Array:
    """The frames that may reach past the sound's ends, and so hold a click, give way to others."""
    return np.pad(power[2:-2], ((2, 2), (0, 0)), "reflect") if len(power) > 4 else power

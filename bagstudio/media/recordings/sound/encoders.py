"""The encoders of sound by name. Each describes frames, and then sums up a window of them."""

from abc import ABC, abstractmethod
from functools import lru_cache

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError
from bagstudio.media.recordings.sound import spectral, whisper
from bagstudio.media.recordings.sound.options import SoundOptions
from bagstudio.media.recordings.sound.spectral import Spectrogram

DEFAULT, BASIC = "whisper-tiny", "basic"
NAMES = (DEFAULT, BASIC)


def _numbered(name: str, count: int) -> list[str]:
    return [f"{name}_{number + 1}" for number in range(count)]


_ONSETS = _numbered("onset", spectral.WIDE_BANDS)


class SoundEncoder(ABC):
    """Describes the frames of a sound, and sums those of a window up as its features."""

    #: Names everything that the features depend on, for the cache.
    identity: str
    feature_names: tuple[str, ...]
    network: whisper.Whisper | None = None
    #: How many frames it hears at once, and how many at either end are only context.
    passage: int
    margin: int

    @abstractmethod
    def frames(self, power: Array) -> Array:
        """(frames, features) from the (frames, bins) of a passage's spectra."""

    @abstractmethod
    def window(self, frames: Array) -> Array:
        """The features of a window, from those of its frames."""


class WhisperEncoder(SoundEncoder):
    """Whisper's mean token, and the strongest onsets, since it hardly hears a faint knock.

    The tokens are local. Otherwise one bang in a steady hum makes its whole passage the finding,
    and a recording of another length than the training's is unlike all of them.
    """

    passage, margin = 400, 40
    # At this weight, onsets in speech vary less than the tokens, and a knock in a hum does more.
    _ONSET_WEIGHT = 0.02
    # How many windows far a token attends. More tells words apart better, and blurs a knock.
    _REACH = 1.5
    # So many frames are mirrored at each end, so that the first and last tokens are like others.
    _MIRRORED = 20

    def __init__(self, weights: str | None, precision: str, window: float) -> None:
        self.network: whisper.Whisper = whisper.Whisper(weights, precision)
        self.identity = f"{self.network.identity}-3"
        self._reach = self._REACH * window * whisper.TOKENS_PER_SECOND
        self.feature_names = (*_numbered("whisper", self.network.width), *_ONSETS)

    def frames(self, power: Array) -> Array:
        mel = np.pad(whisper.log_mel(power), ((self._MIRRORED,), (0,)), "reflect")
        tokens = self.network.local_tokens(mel, self._reach)
        onsets = self._ONSET_WEIGHT * Spectrogram(power).onsets()
        return np.hstack([tokens.repeat(2, axis=0)[self._MIRRORED :][: len(power)], onsets])

    def window(self, frames: Array) -> Array:
        width = self.network.width
        return np.concatenate([frames[:, :width].mean(axis=0), frames[:, width:].max(axis=0)])


class SpectralEncoder(SoundEncoder):
    """Measures of the spectrum, which need no download."""

    identity = "spectral-4"
    _means = (
        *_numbered("band", spectral.BANDS),
        "level",
        *_numbered("flux", spectral.WIDE_BANDS),
        *_numbered("sweep", spectral.WIDE_BANDS),
    )
    _peaks = (*_ONSETS, *_numbered("tone", spectral.TONE_BANDS))
    feature_names = (
        *_means,
        *_peaks,
        *_numbered("course", spectral.CEPSTRA * len(spectral.MOMENTS)),
    )
    # No measure reaches past the margin, so where a passage begins makes no difference.
    passage, margin = 4000, 200

    def frames(self, power: Array) -> Array:
        heard = Spectrogram(power)
        # The weights give the groups a like share of the variance, so that distances make sense.
        means = 0.3 * heard.levels(), heard.flux(), heard.sweeps()
        return np.hstack([*means, 0.5 * heard.onsets(), heard.tones(), 2 * heard.course()])

    def window(self, frames: Array) -> Array:
        a, b = len(self._means), len(self._means) + len(self._peaks)
        middle = frames[len(frames) // 4 : len(frames) - len(frames) // 4, b:].mean(axis=0)
        return np.concatenate([frames[:, :a].mean(axis=0), frames[:, a:b].max(axis=0), middle])


def encoder_name(asked: str | None) -> str:
    name = (asked or DEFAULT).strip().lower()
    name = {"spectral": BASIC, "whisper": DEFAULT}.get(name, name)
    if name not in NAMES:
        raise InputError(
            f"There is no encoder '{asked}' for sound.",
            "Set {encoder} to {}.",
            " or ".join(NAMES),
        )
    return name


def encoder_for(options: SoundOptions) -> SoundEncoder:
    """The encoder that the options name. It is shared, so that a network is loaded once."""
    if encoder_name(options.encoder) == BASIC:
        return SpectralEncoder()
    return _whisper(options.weights, options.precision or "int8", options.window or np.inf)


_whisper = lru_cache(maxsize=2)(WhisperEncoder)

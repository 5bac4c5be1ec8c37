"""Check the options of sound, and choose those that are left open."""

from collections.abc import Sequence
from dataclasses import replace

from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError, check_choice
from bagstudio.core.words import counted
from bagstudio.media.encoding.session import PRECISIONS, usual_precision
from bagstudio.media.recordings.sound.decode import MAX_RATE
from bagstudio.media.recordings.sound.encoders import BASIC, encoder_name
from bagstudio.media.recordings.sound.features import rate_of
from bagstudio.media.recordings.sound.options import SoundOptions

#: Seconds: about a syllable, a knock or a note.
USUAL_WINDOW = 0.2
SHORTEST_WINDOW, LONGEST_WINDOW = 0.02, 60
# The least ``max_frequency``, in Hz.
LOWEST_TOP = 400
# Recorders and converters filter out what lies above this part of the sample rate.
_USABLE = 0.45
# MP3 and its like drop what is higher, so that a model could tell a file's format by it.
_AUDIBLE = 15_000
# Only those who want ultrasound record at a higher rate.
_STUDIO_RATE = 96_000


def complete(options: SoundOptions, sources: Sequence[Source]) -> SoundOptions:
    """The options, checked, with each unset one chosen for these sounds."""
    encoder = encoder_name(options.encoder)
    window = USUAL_WINDOW if options.window is None else options.window
    top = _usual_top(sources) if options.max_frequency is None else options.max_frequency
    if not SHORTEST_WINDOW <= window <= LONGEST_WINDOW:
        raise InputError(
            f"A window of sound cannot last {window:g} s.",
            "Set {window} to between {} and {} seconds.",
            SHORTEST_WINDOW,
            LONGEST_WINDOW,
        )
    if not LOWEST_TOP <= top <= MAX_RATE / 2:
        raise InputError(
            f"The highest frequency cannot be {top:g} Hz.",
            "Set {max_frequency} to between {} and {} Hz.",
            LOWEST_TOP,
            MAX_RATE // 2,
        )
    check_choice("precision", options.precision, PRECISIONS)
    precision = None if encoder == BASIC else options.precision or usual_precision()
    return replace(
        options,
        encoder=encoder,
        precision=precision,
        window=round(float(window), 2),
        max_frequency=float(top),
    )


def rate_notes(options: SoundOptions, sources: Sequence[Source]) -> list[str]:
    """What the user should know about files whose sample rates differ from the others'."""
    top, rates = options.max_frequency or 0, [rate_of(source) for source in sources]
    dull = [source.name for source, rate in zip(sources, rates, strict=True) if rate < 2 * top]
    if dull:
        names = ", ".join(dull[:3]) + (", …" if len(dull) > 3 else "")
        return [
            f"Sound is heard up to {top:g} Hz, but the sample rate of "
            f"{counted(len(dull), 'recording')} is too low for that ({names}), "
            "which may make them seem unusual."
        ]
    if len(set(rates)) > 1 and top < _top_at(max(rates)):
        return [
            f"Sample rates differ, from {min(rates):,} to {max(rates):,} Hz. All recordings are "
            f"heard up to {top:g} Hz, so that the rate tells nothing about the class."
        ]
    return []


def _usual_top(sources: Sequence[Source]) -> float:
    """The highest frequency that nine in ten of the files hold."""
    return _top_at(sorted(map(rate_of, sources))[len(sources) // 10])


def _top_at(rate: int) -> float:
    return round(_USABLE * rate if rate > _STUDIO_RATE else min(_USABLE * rate, _AUDIBLE), -1)

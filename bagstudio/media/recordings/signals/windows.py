"""Where a signal's windows lie, and how long they are unless the user says."""

import math
from collections.abc import Iterable

import numpy as np

from bagstudio.core.arrays import Array

SHORTEST, LONGEST = 4, 1 << 18
# A window that follows from the data has at most this many samples, but for a longer cycle.
_USUAL = 128
# A cycle may stretch the window this many times.
_STRETCH = 8
# The autocorrelation from which a signal counts as repeating itself.
_REPEATS = 0.3
_ROUND = (1, 1.5, 2, 3, 5, 10)
_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_ON_THE_CLOCK = (
    *(unit * count for unit in (1, _MINUTE) for count in (1, 2, 3, 5, 10, 15, 20, 30)),
    *(_HOUR * count for count in (1, 2, 3, 4, 6, 8, 12)),
)


def window_count(samples: int, hop: int) -> int:
    """How many windows of two hops, a hop apart, cover so many samples."""
    return max(-(-samples // hop) - 1, 1)


def window_starts(samples: int, hop: int, first: int, count: int) -> Array:
    """Where some of those windows start. The last one moves back, so as to be whole."""
    return np.minimum(hop * np.arange(first, first + count), max(samples - 2 * hop, 0))


def window_spans(samples: int, hop: int) -> Array:
    """The start and the end of each window.

    >>> window_spans(10, 3).tolist()
    [[0, 6], [3, 9], [4, 10]]
    """
    starts = window_starts(samples, hop, 0, window_count(samples, hop))
    return np.column_stack([starts, np.minimum(starts + 2 * hop, samples)])


def usual_window(samples: int, curves: Iterable[Array], longest_cycle: float = math.inf) -> int:
    """The samples in a window, where a bag usually has ``samples`` and these curves are examples.

    The square root balances what a window shows against how many windows there are to choose
    from. If most curves repeat themselves, as heartbeats do, a window holds a whole cycle,
    unless that has more samples than ``longest_cycle``.
    """
    window = min(max(round(math.sqrt(samples)), SHORTEST), _USUAL)
    longest = int(min(_STRETCH * window, samples // 4, longest_cycle))
    cycles = [max(_cycle(c, longest), _cycle(_activity(c, window), longest)) for c in curves]
    found = [cycle for cycle in cycles if cycle]
    return max(window, round(np.median(found))) if 2 * len(found) > len(cycles) else window


def round_length(length: float, *, on_the_clock: bool) -> float:
    """The next length that a person would choose. ``on_the_clock``, it is in seconds.

    >>> round_length(0.8, on_the_clock=False), round_length(3000, on_the_clock=True)
    (1.0, 3600.0)
    """
    length *= 0.99
    if on_the_clock and length > _ON_THE_CLOCK[-1]:
        return float(_DAY * math.ceil(length / _DAY))
    power = 10.0 ** math.floor(math.log10(length))
    choices = _ON_THE_CLOCK if on_the_clock and length > 1 else [power * n for n in _ROUND]
    return float(f"{next(choice for choice in choices if choice >= length):.6g}")


def _activity(curve: Array, window: int) -> Array:
    """How much a curve moves around each sample. It repeats where sharp beats keep poor time."""
    return np.convolve(abs(np.diff(curve, prepend=curve[:1])), np.ones(window // 2), "same")


def _cycle(curve: Array, longest: int) -> int:
    """The samples after which a curve repeats itself, or 0 if it does not within ``longest``."""
    from scipy.ndimage import uniform_filter1d

    curve = curve[np.isfinite(curve)].astype(float)
    if longest < SHORTEST or len(curve) < 2 * longest:
        return 0
    curve -= uniform_filter1d(curve, longest)
    alike = np.fft.irfft(abs(np.fft.rfft(curve, 2 * len(curve))) ** 2)[: longest + 1]
    # Only after it has become unlike itself can it repeat.
    later = np.where(np.logical_or.accumulate(alike < 0), alike, 0)
    if later.max() <= _REPEATS * alike[0]:
        return 0
    # Two cycles may match a little better than one.
    first = int(np.argmax(later >= 0.8 * later.max()))
    return first + int(later[first : first + first // 4 + 1].argmax())

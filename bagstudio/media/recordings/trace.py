"""What a recording holds over time, in the form in which it is drawn and played."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bagstudio.core.arrays import Array


@dataclass(frozen=True)
class Trace:
    """A recording's evenly spaced samples. Sample ``n`` lies ``n / rate`` seconds after its start.

    Parameters
    ----------
    channels : the name of each curve.
    rate : samples per second.
    blocks : a function ``(first, last)`` that yields the samples from ``first`` up to ``last``, in
        order, as arrays of shape (samples, channels) of any moderate length. NaN marks a gap. It
        may end early with the file, raises ``InputError`` where that cannot be read, and may be
        called on several threads at once.
    audible : whether it is sound, from -1 to 1, which gets a spectrogram and can be played.
    highest : the frequency above which the encoder ignores it, if any.
    """

    channels: tuple[str, ...]
    rate: float
    blocks: Callable[[int, int], Iterator[Array]]
    audible: bool = False
    highest: float | None = None

    @property
    def top(self) -> float:
        """The frequency at which its spectrogram ends."""
        return min(self.highest or self.rate, self.rate / 2)

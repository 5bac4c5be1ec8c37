"""The picture that a video shows at a moment. Asking in order decodes each frame once at most."""

from collections import deque
from collections.abc import Generator
from functools import lru_cache
from math import inf
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.recordings.video.streams import Timing, frames_from, timing_of, upright_pixels
from bagstudio.media.unreadable import UnreadableError

# Threads ask for neighbouring samples out of order, so the last few are kept.
_KEPT = 10
#: Motion is measured over about so many seconds.
MOTION_SECONDS = 0.1
# Decoding so many frames is about as quick as a seek.
_SEEK_FRAMES = 30
# Times are compared a little late, as timestamps are rounded: to milliseconds in some files.
_TOLERANCE = 1e-3
# For so many seconds, the frame before a damaged one may stand in for it.
_MOST_LOST = 0.2
_opening = Lock()


class _Shown(NamedTuple):
    start: float
    end: float
    frame: Any


class Playhead:
    """A place in a video, which moves to each moment that is asked for, from any thread."""

    def __init__(self, path: Path, timing: Timing) -> None:
        self._path, self._timing, self._lock = path, timing, Lock()
        self._frames: Generator[_Shown, None, None] | None = None
        self._reached = inf
        self._kept: deque[_Shown] = deque(maxlen=_KEPT)

    def pixels(self, seconds: float, step: float) -> Array:
        """uint8 RGB. The moments ``step`` seconds apart before this one may be asked for next."""
        times = self._timing.times
        moment = max(seconds, times[0]) + _TOLERANCE
        with self._lock:
            kept = (shown for shown in self._kept if shown.start <= moment < shown.end)
            shown = next(kept, None) or self._advance(moment, step)
            due = times[np.searchsorted(times, moment, "right") - 1]
            if shown is None or abs(due - shown.start) > _MOST_LOST + np.diff(times[:2]).sum():
                raise UnreadableError(self._path, "the video is damaged there")
            return upright_pixels(shown.frame, self._timing)

    def pair(self, seconds: float, step: float) -> tuple[Array, Array, float]:
        """The picture at a moment, one shortly after it, and the seconds between them. At the end
        of a video the other one comes before it, and the seconds are negative."""
        times = self._timing.times
        moments = seconds + _TOLERANCE + np.array([0, MOTION_SECONDS, -MOTION_SECONDS])
        own, later, earlier = (np.searchsorted(times, moments, "right") - 1).clip(0)
        other = max(later, own + 1) if own + 1 < len(times) else max(min(earlier, own - 1), 0)
        picture = self.pixels(seconds, step)
        try:
            return picture, self.pixels(times[other], step), float(times[other] - times[own])
        except UnreadableError:
            return picture, picture, 0.0

    def _advance(self, moment: float, step: float) -> _Shown | None:
        if self._frames is None or self._is_far(moment):
            self._frames = _shown_from(self._path, self._timing, moment)
        frames, self._frames = self._frames, None  # After an error, the next call starts afresh.
        for shown in frames:
            if moment < shown.end:
                self._kept.append(shown)
                self._frames, self._reached = frames, shown.end
                return shown
            ahead = moment + np.array([0, MOTION_SECONDS]) - shown.start
            if (ahead % step < shown.end - shown.start).any():
                self._kept.append(shown)
        return None

    def _is_far(self, moment: float) -> bool:
        """Whether a moment is behind, or past a key frame that is worth a seek."""
        timing = self._timing
        key = timing.keys[timing.keys <= moment].max(initial=0)
        here, there = np.searchsorted(timing.times, [self._reached, key])
        return moment < self._reached or bool(there - here > _SEEK_FRAMES)


def _shown_from(path: Path, timing: Timing, moment: float) -> Generator[_Shown, None, None]:
    """Each frame lasts until the next, however uneven the frame rate."""
    last = None
    for seconds, frame in frames_from(path, timing, moment):
        if last is not None:
            yield last._replace(end=seconds)
        last = _Shown(seconds, inf, frame)
    if last is not None:
        yield last


def playhead_of(path: Path) -> Playhead:
    """The one that all threads share for a file, as it is now."""
    timing = timing_of(path)
    with _opening:
        return _playhead(path, timing)


_playhead = lru_cache(maxsize=3)(Playhead)

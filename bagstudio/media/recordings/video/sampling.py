"""Which frames of a clip are sampled, and the defaults that keep their tiles affordable."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.media.files import digest
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.recipe import USUAL_TILES, WHOLE, default_tile
from bagstudio.media.recordings.video.clips import by_clip, clip_name, end_of
from bagstudio.media.recordings.video.streams import KIND, timing_of
from bagstudio.media.unreadable import decoding_errors

MIN_WINDOW, MAX_WINDOW = 0.01, 3600
MAX_FRAMES = 200_000
#: The default window for clips of up to so many seconds. Longer ones get a frame a second.
WINDOWS = {5: 0.25, 60: 0.5}
#: By default a frame has this range of tiles, and all frames together at most 3 GB of features.
FRAME_TILES, ALL_TILES = range(40, 1001), 4_000_000


def whole_clip(path: Path, name: str) -> Source:
    """A video as one frame that stands for all of it."""
    timing = timing_of(path)
    with decoding_errors(path, KIND):
        content = digest(path)
    size = timing.width, timing.height
    return Source(f"{name}@", path, *size, content, step=timing.duration, clock="time")


def sampled(clip: Source, window: float) -> list[Source]:
    """A frame for each window of a clip. The last window takes up what is left over."""
    duration, name = end_of(clip), clip_name(clip)
    starts = [round(number * window, 6) for number in range(_count(duration, window))]
    frames = []
    for start, end in zip(starts, [*starts[1:], duration], strict=True):
        # A frame's page is its time in milliseconds, in the middle of its window.
        page, step = round(500 * (start + end)), round(end - start, 6)
        frames.append(
            replace(clip, name=f"{name}@{page / 1000:.10g}s", page=page, origin=start, step=step)
        )
    return frames


def resampled(frames: Sequence[Source], window: float) -> tuple[list[Source], list[int]]:
    """The frames of the same clips, ``window`` apart, and the position of the nearest old frame
    for each. Those that are so far apart already stay as they are."""
    clips = by_clip(frames)
    if (count := sum(_count(end_of(own[-1]), window) for own in clips)) > MAX_FRAMES:
        raise TooLargeError(
            f"These videos would give {count:,} frames, and the limit is {MAX_FRAMES:,}.",
            "Set {window} to more seconds, or choose a part of them.",
        )
    found: list[Source] = []
    nearest, first = [], 0
    for own in clips:
        every, starts = sampled(own[-1], window), [1000 * old.origin for old in own]
        new = own if set(own) <= set(every) else every
        nearest += [first + max(bisect(starts, one.page) - 1, 0) for one in new]
        found += new
        first += len(own)
    return found, nearest


def checked_window(window: float | None, frames: Sequence[Source]) -> float:
    """The given seconds between frames, or else those that suit the clips' usual length."""
    if window is None:
        usual = median(end_of(own[-1]) for own in by_clip(frames))
        return next((step for longest, step in WINDOWS.items() if usual <= longest), 1.0)
    if not MIN_WINDOW <= window <= MAX_WINDOW:
        cause = f"Frames cannot be sampled {window:g} seconds apart."
        raise InputError(cause, "Set {window} to a number from 0.01 to 3600.")
    return float(window)


def affordable_tile(frames: Sequence[Source]) -> int | str:
    """The tile of such photos, or a larger one if that gives too many. At worst, whole frames."""
    counts, least = Counter((frame.width, frame.height) for frame in frames), default_tile(frames)
    for side in USUAL_TILES[USUAL_TILES.index(least) :]:
        total = sum(len(TileGrid(*size, side)) * count for size, count in counts.items())
        if side > least and total < FRAME_TILES.start * len(frames):
            break
        if total <= min(ALL_TILES, FRAME_TILES[-1] * len(frames)):
            return side
    return WHOLE


def _count(duration: float, window: float) -> int:
    return max(math.floor(duration / window + 0.5), 1)

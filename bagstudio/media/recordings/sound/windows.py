"""Cut a stream of frames into the passages that an encoder hears, and into windows."""

from collections.abc import Iterable, Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.recordings.sound.spectrum import FRAMES_PER_SECOND


def window_spans(frames: int, seconds: float) -> Array:
    """(windows, 2): the first frame of each window and the one after its last.

    Windows overlap by half. The last one is moved back to end with the sound, so that all are
    equally long, unless the sound is shorter than one.

    >>> window_spans(45, 0.2).tolist()
    [[0, 20], [10, 30], [20, 40], [25, 45]]
    """
    length = min(round(seconds * FRAMES_PER_SECOND), frames)
    starts = np.append(np.arange(0, frames - length, max(length // 2, 1)), frames - length)
    return np.column_stack([starts, starts + length])


def passages(frames: int, length: int, margin: int) -> tuple[Array, Array]:
    """The spans that an encoder hears, and the part of each that is kept.

    The kept parts tile the sound, and have at least ``margin`` frames to either side where there
    are any. Every passage is ``length`` long, if the sound is.

    >>> [spans.tolist() for spans in passages(20, 10, 2)]
    [[[0, 10], [6, 16], [10, 20]], [[0, 8], [8, 14], [14, 20]]]
    """
    length = min(length, frames)
    starts = np.append(np.arange(0, frames - length, max(length - 2 * margin, 1)), frames - length)
    seams = starts[:-1] + length - margin
    return np.column_stack([starts, starts + length]), np.c_[np.r_[0, seams], np.r_[seams, frames]]


def slices(blocks: Iterable[Array], spans: Array) -> Iterator[Array]:
    """``rows[start:stop]`` for each of these rising spans, of rows that arrive in blocks.

    Only the rows that are still needed are held.
    """
    arriving, held, first = iter(blocks), np.empty(0), 0
    for start, stop in spans.tolist():
        if first + len(held) < stop:
            parts, end = [held[start - first :]] if len(held) else [], first + len(held)
            while end < stop:
                parts.append(next(arriving))
                end += len(parts[-1])
            held = np.concatenate(parts)
            first = end - len(held)
        yield held[start - first : stop - first]

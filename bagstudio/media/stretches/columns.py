"""Which instance each column of a picture shows, where the picture runs along a track."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.stretches.track import Track


def strongest(track: Track, strengths: Array, edges: Array) -> Array:
    """For the column between each two ``edges``, in steps, a position in the track, or -1.

    Of several instances in a column it is that of the greatest strength, a whole number, so that a
    short event in a long recording stays visible.
    """
    firsts = np.searchsorted(track.ends, edges[:-1], "right")
    stops = np.searchsorted(track.starts, edges[1:], "left")
    low = int(firsts[0])
    count = max(int(stops[-1]), int(firsts[-1])) - low
    if not count:
        return np.full(len(firsts), -1)
    ranks = strengths[low : low + count].astype(np.int64) * count + np.arange(count)
    bounds = np.stack([firsts, np.maximum(stops, firsts)], axis=1).ravel() - low
    best = np.maximum.reduceat(np.append(ranks, 0), bounds)[::2] % count + low
    return np.where(firsts < stops, best, -1)

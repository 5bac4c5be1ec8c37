"""The peaks of a score over instances that lie side by side, and the cut that counts them best."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags

# Tiles that touch, even by a corner, have centres up to one side apart along each axis.
_REACH, _AROUND = 1.2, 9


def neighbours_of(bags: Bags) -> Array:
    """(instances, 9): each instance and those that touch it, padded with itself. In a video
    there are 27, as the frames before and after count too."""
    from scipy.spatial import KDTree

    own = np.arange(bags.n_instances)[:, None]
    if bags.boxes is None:
        return own
    frames = np.zeros(len(own)) if bags.frames is None else bags.frames
    sides = np.array([np.median(part) for part in bags.split(bags.boxes[:, 2:].max(axis=1))])
    centres = (bags.boxes[:, :2] + bags.boxes[:, 2:] / 2) / sides.clip(1)[bags.bag_of, None]
    apart, around = (1, 3 * _AROUND) if bags.is_film else (2, _AROUND)
    places = np.column_stack([centres, apart * frames, 2 * bags.bag_of])
    tree = KDTree(places, balanced_tree=False)
    found = tree.query(places, around, p=np.inf, distance_upper_bound=_REACH)[1]
    return np.where(found == len(own), own, found)


def peaks_of(scores: Array, neighbours: Array, valley: float, floor: float) -> Array:
    """The instances above ``floor`` that are higher than their neighbours, and from which every
    way to a higher one sinks to the part ``valley`` of their own score.

    >>> line = (np.arange(7)[:, None] + [0, -1, 1]).clip(0, 6)
    >>> [peaks_of(np.array([9, 7, 8, 1, 5, 5, 0]), line, v, 0).tolist() for v in (1, 0.6)]
    [[0, 2, 4], [0, 4]]
    """
    rows = np.flatnonzero(scores > floor)
    places = np.full(len(scores), len(rows))
    places[rows] = np.arange(len(rows))
    around = places[neighbours[rows]].T
    # Of equal scores, the first is the higher.
    heights = scores[rows].astype(float)
    heights -= 1e-15 * abs(heights) * rows

    def highest_around(values: Array) -> Array:
        return np.asarray(np.append(values, -np.inf)[around].max(axis=0, initial=-np.inf))

    tops = heights >= highest_around(heights)
    if valley < 1:
        # Greyscale reconstruction (Vincent 1993), on a graph.
        flooded, before = valley * heights, None
        while before is None or (flooded > before).any():
            flooded, before = np.minimum(highest_around(flooded), heights), flooded
        tops &= flooded <= valley * heights
    return rows[tops]


def ranks_in_bag(bags: Array, scores: Array) -> Array:
    """Each score's place among those of its bag, from 0 for the highest. ``bags`` is sorted."""
    ranks = np.empty(len(bags), np.int64)
    ranks[np.lexsort((-scores, bags))] = np.arange(len(bags)) - np.searchsorted(bags, bags)
    return ranks


def best_cut(bags: Array, scores: Array, counts: Array) -> tuple[float, float]:
    """The score above which each bag has most nearly its count of peaks, and the mean error then.

    >>> best_cut(np.array([0, 0, 1, 1]), np.array([9.0, 2, 8, 4]), np.array([1, 2]))
    (3.0, 0.0)
    """
    order = np.argsort(-scores, kind="stable")
    wanted = (ranks_in_bag(bags, scores) < counts[bags])[order]
    errors = counts.sum() + np.cumsum(np.append(0, np.where(wanted, -1, 1)))
    edges = np.concatenate([[scores.max(initial=0) * 2], scores[order], [0]])
    # No cut falls between equal scores.
    errors = np.where(edges[:-1] > edges[1:], errors, np.inf)
    best = np.flatnonzero(errors == errors.min())
    at = best[len(best) // 2]
    return float(edges[at : at + 2].mean()), float(errors[at] / len(counts))

"""One pass over the training bags, which keeps the few instances that learning needs."""

from dataclasses import dataclass, fields

import numpy as np

from bagstudio.core.arrays import Array, offsets_of, run_of_row
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.detection.gaussian import Whitening

# The candidates of all bags together, and the fewest of each sort that a bag gives.
_CANDIDATES, _FEWEST = 6000, 6
_BLOCK_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Candidates:
    """Some instances of each bag, bag after bag, with scores that their own fold had no part in.

    Attributes
    ----------
    bags, rows : each one's bag, and its position in that bag.
    directions : as the whitening of all folds gives them.
    novelty : the distance from the background.
    contrast : how far it points the way in which positive bags differ from others on average.
    typical : whether it was taken whatever its scores, so that it stands for its bag.
    """

    bags: Array
    rows: Array
    directions: Array
    novelty: Array
    contrast: Array
    typical: Array

    def __getitem__(self, key: Array) -> "Candidates":
        return Candidates(*(getattr(self, field.name)[key] for field in fields(self)))

    def ranks(self, scores: Array) -> Array:
        """Each one's place in its bag, from 0 for the highest score."""
        order = np.lexsort((-scores, self.bags))
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order)) - np.searchsorted(self.bags, self.bags)
        return ranks

    def peaks(self, scores: Array) -> Array:
        """The position of each bag's highest score."""
        return np.flatnonzero(self.ranks(scores) == 0)


def spread_rows(sizes: Array, total: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """About ``total`` instances, as many from each bag, and spread over it: bags and positions."""
    counts = np.minimum(sizes, -(-total // len(sizes)))
    offsets = offsets_of(counts)
    bags = run_of_row(offsets)
    numbers = np.arange(len(bags)) - offsets[bags]
    starts, stops = ((numbers + step) * sizes[bags] // counts[bags] for step in (0, 1))
    return bags, rng.integers(starts, stops)


def screen(
    bags: Bags,
    folds: Array,
    whole: Whitening,
    held_out: list[tuple[Whitening, Array]],
    wanted: Array,
    rng: np.random.Generator,
) -> Candidates:
    """The most novel instances of each bag, the most contrasting, and some typical ones.

    Parameters
    ----------
    held_out : for each fold, the whitening and the direction of contrast from the other folds.
    wanted : the mask of the instances to keep in any case.
    """
    most = max(_CANDIDATES // (3 * len(bags)), _FEWEST)
    typical = np.zeros(bags.n_instances, bool)
    owners, rows = spread_rows(bags.sizes, _CANDIDATES // 3, rng)
    typical[bags.offsets[owners] + rows] = True
    parts = []
    for bag, fold in enumerate(folds):
        own, (whitening, towards) = bags.rows(bag), held_out[fold]
        scores = []
        for start in range(own.start, own.stop, _BLOCK_ROWS):
            checkpoint()
            X = bags.values[start : min(start + _BLOCK_ROWS, own.stop)]
            directions, distances = whitening(X)
            scores.append([distances, directions @ towards])
        novelty, contrast = np.concatenate(scores, axis=1)
        kept = wanted[own] | typical[own]
        kept[np.argsort(-novelty)[:most]] = kept[np.argsort(-contrast)[:most]] = True
        rows = np.flatnonzero(kept)
        X = X[rows] if len(scores) == 1 else bags.values[own.start + rows]
        owners = np.full(len(rows), bag)
        parts.append((owners, rows, X, novelty[rows], contrast[rows], typical[own][rows]))
    owners, rows, X, novelty, contrast, typical = map(np.concatenate, zip(*parts, strict=True))
    return Candidates(owners, rows, whole(X)[0], novelty, contrast, typical)

"""Smoothing a heatmap over neighbouring tiles, so that it covers whole objects."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags

_ROUNDS = 3
# Neighbours whose logits differ by much more than this many noise levels lie across an edge.
_EDGE = 6.0
# With fewer instances an image than this, they are separate objects and not a grid.
_MIN_TILES = 4


class TileSmoother:
    """The ``core.bags.Smoother`` of instances that have boxes."""

    def suits(self, bags: Bags) -> bool:
        frames = bags.bag_of if bags.frames is None else bags.frames
        return bags.boxes is not None and len(np.unique(frames)) * _MIN_TILES <= bags.n_instances

    def __call__(self, logits: Array, broad: Array | None, bags: Bags) -> Array:
        if bags.boxes is None:
            return logits
        return _smoothed(logits, bags, 1) if broad is None else _covering(logits, broad, bags)


def _adjacent_tiles(bags: Bags) -> Array:
    """(8, instances): the tiles around each, in its bag and frame; itself where there is none."""
    boxes, frames, image, count = bags.boxes, bags.frames, bags.bag_of, bags.n_instances
    assert boxes is not None
    side = bags.max(boxes[:, 2:]).clip(1)[image]
    column, row = ((boxes[:, :2] + side // 2) // side).T.astype(np.int64)
    column, row = column - column.min() + 1, row - row.min() + 1
    if frames is not None:
        image = np.unique(image * (int(frames.max()) + 1) + frames, return_inverse=True)[1]
    width = column.max() + 2
    keys = (image * (row.max() + 2) + row) * width + column
    order = np.argsort(keys, kind="stable")
    ranked, found = keys[order], np.empty((8, count), np.int64)
    steps = [
        down * width + across for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across
    ]
    for step, neighbour in zip(steps, found, strict=True):
        place = np.searchsorted(ranked, ranked + step).clip(max=count - 1)
        neighbour[order] = np.where(ranked[place] == ranked + step, order[place], order)
    return found


def _smoothed(logits: Array, bags: Bags, rounds: int) -> Array:
    """Each tile's logits averaged with its neighbours', but hardly across an edge."""
    neighbours, result = _adjacent_tiles(bags), logits.copy()
    real = (neighbours != np.arange(bags.n_instances)).astype(np.float32)
    for values in result:
        gaps = np.abs(values[neighbours] - values)
        # Unlike the plain mean, the geometric mean of the gaps is hardly raised by the edges.
        logs = bags.sum(np.einsum("ij,ij->j", np.log(gaps + 1e-4), real))
        noise = np.exp(logs / bags.sum(real.sum(axis=0)).clip(1))[bags.bag_of]
        weights = np.exp(-np.minimum(np.square(gaps / (_EDGE * noise)), 30))
        total = weights.sum(axis=0) + 1
        for _ in range(rounds):
            values[:] = (values + np.einsum("ij,ij->j", weights, values[neighbours])) / total
    return result


def _covering(logits: Array, broad: Array, bags: Bags) -> Array:
    """The smoothed mean of two scorers, in which the first one's peak stays each bag's highest.

    Pooling teaches a scorer the most telling tile of an object. On the other tiles its evidence is
    weak, but it adds up; and an object of one tile must not be smoothed away.
    """
    level = _smoothed((logits + broad) / 2, bags, _ROUNDS)
    highest, peak = (np.repeat(bags.max(v.T).T, bags.sizes, axis=1) for v in (level, logits))
    top = np.maximum(highest + 0.01, peak)
    return np.asarray(level + (top - level) * np.exp(np.maximum(2 * (logits - peak), -30)))

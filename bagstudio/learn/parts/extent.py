"""From the peak of an object in an image to all of its tiles."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.parts.batches import Batch
from bagstudio.learn.parts.evidence import Evidence
from bagstudio.learn.parts.losses import pool
from bagstudio.learn.parts.stored import shaped, stored
from bagstudio.learn.parts.view import NOVELTY_SCALE

_ROUNDS = 3
# Neighbours whose logits differ by much more than this many noise levels lie across an edge.
_EDGE = 3.0


def has_tiles(bags: Bags) -> bool:
    """Whether instances lie side by side in images."""
    frames = bags.bag_of if bags.frames is None else bags.frames
    return bags.boxes is not None and len(np.unique(frames)) * 4 <= bags.n_instances


def around(boxes: Array, frames: Array | None, offsets: Array) -> Array:
    """(8, instances): the tiles around each, in its bag and frame; itself where there is none."""
    sizes, count = np.diff(offsets), int(offsets[-1])
    side = np.repeat(np.maximum.reduceat(boxes[:, 2:], offsets[:-1]).clip(1), sizes, axis=0)
    column, row = ((boxes[:, :2] + side // 2) // side).T.astype(np.int64)
    column, row = column - column.min() + 1, row - row.min() + 1
    image = np.repeat(np.arange(len(sizes)), sizes)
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


def smoothed(logits: Array, bags: Bags, rounds: int = _ROUNDS) -> Array:
    """Each tile's logits averaged with its neighbours', but hardly across an edge."""
    assert bags.boxes is not None
    neighbours, result = around(bags.boxes, bags.frames, bags.offsets), logits.copy()
    for values in result:
        gaps = np.abs(values[neighbours] - values)
        noise = bags.mean(gaps.mean(axis=0))[bags.bag_of] + 1e-6
        weights = 1 / (1 + np.square(np.square(gaps / (_EDGE * noise))))
        total = weights.sum(axis=0) + 1
        for _ in range(rounds):
            values[:] = (values + np.einsum("ij,ij->j", weights, values[neighbours])) / total
    return result


@stored("extent")
@dataclass(frozen=True, eq=False)
class Extent:
    """A second scorer, for what resembles the witnesses that the first one found.

    A scorer trained through pooling keeps only what tells bags apart, which may be one corner of
    the object. The mean witness less the mean background tile keeps all that the object has.
    """

    weights: Array
    bias: Array

    def __post_init__(self) -> None:
        shaped(self.bias, shaped(self.weights, None, None)[1])

    @classmethod
    def fit(cls, batches: list[Batch], logits: Array, evidence: Evidence) -> "Extent":
        """From held-out ``logits``, so that no bag's witness is one that it taught the scorer."""
        sizes = np.diff(evidence.offsets)
        inside, outside = evidence.holds, (evidence.hold_weights > 0) & ~evidence.holds
        inside, outside = (
            side / side.sum(axis=1, keepdims=True).clip(1) for side in (inside, outside)
        )
        usual = np.repeat(outside / sizes, sizes, axis=1).astype(np.float32)
        pull = pool(logits, evidence.offsets)[1] * np.repeat(inside, sizes, axis=1) - usual
        cuts = np.cumsum([batch.evidence.offsets[-1] for batch in batches])[:-1]
        pulls = np.split(pull.astype(np.float32), cuts, axis=1)
        weights = sum(part @ batch.read() for part, batch in zip(pulls, batches, strict=True))
        weights[:, -1] /= NOVELTY_SCALE**2
        scores = np.hstack([weights @ batch.read().T for batch in batches])
        # On the background it gets the first scorer's mean and spread.
        means = [(usual * values).sum(axis=1, keepdims=True) for values in (logits, scores)]
        first, second = (
            np.sqrt((usual * (values - mean) ** 2).sum(axis=1, keepdims=True)) + 1e-6
            for values, mean in zip((logits, scores), means, strict=True)
        )
        return cls(
            (weights * first / second).T.copy(), (means[0] - means[1] * first / second)[:, 0]
        )

    def scores(self, X: Array) -> Array:
        return np.asarray((X @ self.weights + self.bias).T)


def covering(peaks: Array, broad: Array, bags: Bags) -> Array:
    """Both scorers' logits, smoothed. The first one's peak stays the highest in each bag, so that
    an object of one tile is not smoothed away."""
    level = smoothed((peaks + broad) / 2, bags)
    highest, peak = (
        np.repeat(bags.max(values.T).T, bags.sizes, axis=1) for values in (level, peaks)
    )
    top = np.maximum(highest + 0.1, peak)
    return np.asarray(level + (top - level) * np.exp(np.maximum(peaks - peak, -30)))

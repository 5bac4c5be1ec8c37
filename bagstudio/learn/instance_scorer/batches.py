"""Labelled bags in batches small enough for the processor's cache, kept in memory if they fit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.instance_scorer.loss_targets import LossTargets

BATCH_VALUES = 1 << 20
Transform = Callable[[Bags], Array]


@dataclass(frozen=True, eq=False)
class BagBatch:
    """Some bags, by position, and their targets. ``read`` gives the matrix that a scorer sees."""

    bags: Array
    targets: LossTargets
    read: Callable[[], Array]
    in_memory: bool

    def narrowed(self, kept: Array) -> "BagBatch":
        """The same bags with only the instances of a mask, which must leave each bag one."""
        whole, matrix = self.targets, self.read()[kept]
        offsets = offsets_of(np.add.reduceat(kept, whole.offsets[:-1], dtype=np.int64))
        targets = replace(whole, offsets=offsets, codes=whole.codes[kept])
        return BagBatch(self.bags, targets, lambda: matrix, True)


def make_batches(
    bags: Bags,
    targets: LossTargets,
    transform: Transform,
    parts: list[Array],
    most_bags: int | None = None,
) -> list[list[BagBatch]]:
    """The batches of each part, which lists positions of bags in the order to take them."""
    bags = replace(bags, links=None, link_weights=None)
    rows = max(BATCH_VALUES // bags.n_features, 1)
    keep = not bags.streamed

    def batch(chosen: Array) -> BagBatch:
        checkpoint()
        if not keep:
            return BagBatch(chosen, targets[chosen], lambda: transform(bags[chosen]), False)
        matrix = transform(bags[chosen])
        return BagBatch(chosen, targets[chosen], lambda: matrix, True)

    def cut(part: Array) -> list[Array]:
        load = np.maximum(bags.sizes[part] / rows, 1 / most_bags if most_bags else 0)
        return np.split(part, np.flatnonzero(np.diff((np.cumsum(load) - load) // 1)) + 1)

    return [[batch(chosen) for chosen in cut(part)] for part in parts]


def small_blocks(bags: Bags) -> Iterator[Bags]:
    """All bags in order, a batch's worth at a time."""
    bags = replace(bags, links=None, link_weights=None)
    return (block for _, block in bags.blocks(max(BATCH_VALUES // bags.n_features, 1)))


def scores_in_blocks(bags: Bags, score: Callable[[Bags], Array]) -> Array:
    """(outputs, instances), from a function that gives (instances, outputs) for some bags."""
    return np.ascontiguousarray(np.concatenate([score(block) for block in small_blocks(bags)]).T)

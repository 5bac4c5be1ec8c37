"""Bags that are much larger than those in training, and so hold more look-alikes of a witness."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.bags import Bags
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.stored import require, stored
from bagstudio.model.row_hashes import row_hashes

_TINY = 1e-12
# Enough background bags to measure a spread, and few enough instances to cost little.
_MOST_BAGS, _MOST_VALUES = 100, 20_000_000


@stored("size-correction")
class SizeCorrection:
    """Keeps the rate of false alarms under "at least one", whatever the size of a bag.

    A large bag is judged in k parts of the training bags' mean ``size``. Any one part may hold the
    witness, so their odds add up. By chance alone, the highest log-odds of k background parts
    exceed those of one by ``scale`` · log k, where ``scale`` is that of their Gumbel distribution,
    and so much is taken off. It is at least 1, which is Bayes' rule for a single witness.
    """

    size: int
    scale: float

    def __post_init__(self) -> None:
        require(self.size >= 1 and self.scale >= 1, "a size correction is out of range")

    @classmethod
    def fit(cls, learner: Learner, bags: Bags, is_background: Array) -> "SizeCorrection":
        size, scale = round(bags.sizes.mean()), 1.0
        most = np.clip(_MOST_VALUES // (size * bags.n_features), 2, _MOST_BAGS)
        if len(chosen := np.flatnonzero(is_background)) > 1:
            proba = learner.outputs(bags[chosen[:: -(-len(chosen) // most)]]).bags
            clear = proba[:, learner.background_].clip(_TINY, 1 - _TINY)
            scale = max(float(np.log((1 - clear) / clear).std() * np.sqrt(6) / np.pi), 1.0)
        return cls(size, scale)

    def __call__(self, learner: Learner, outputs: Outputs, bags: Bags, large: Array) -> Outputs:
        """The outputs with the ``large`` bags corrected. No class but the background gains."""
        background = learner.background_
        assert background is not None
        parts, counts = _split(bags[np.flatnonzero(large)], self.size)
        proba, whole = learner.outputs(parts).bags, outputs.bags[large]
        against = 1 - proba if learner.sets_ else proba[:, [background]]
        odds = np.add.reduceat(proba / np.maximum(against, _TINY), offsets_of(counts)[:-1])
        odds /= counts[:, None] ** self.scale
        odds[:, background] = 1
        found = odds / (1 + odds if learner.sets_ else odds.sum(1, keepdims=True))
        # What shows in every part is no chance, however many parts there are.
        typical = np.add.reduceat(proba, offsets_of(counts)[:-1]) / counts[:, None]
        found = np.minimum(np.maximum(found, typical), whole)
        kept = np.ones_like(outputs.bags)
        kept[large] = found / np.maximum(whole, _TINY)
        kept[:, background] = 1
        bag_proba = outputs.bags * kept
        if learner.sets_:
            absent = np.delete(1 - bag_proba[large], background, axis=1).prod(axis=1)
            bag_proba[large, background] = np.maximum(absent, whole[:, background])
        else:
            bag_proba[:, background] += (outputs.bags - bag_proba).sum(axis=1)
        instances = outputs.instances
        if instances is not None and learner.fitted_info.instances == "probability":
            # An instance is a witness only if its bag holds one.
            lost = instances * (1 - kept[bags.bag_of]).astype(instances.dtype)
            instances = instances - lost
            instances[:, background] += lost.sum(axis=1)
        return replace(outputs, bags=bag_proba, instances=instances)


def _split(bags: Bags, size: int) -> tuple[Bags, Array]:
    """The bags in parts of about ``size`` instances, and how many parts each bag has."""
    counts = np.maximum(np.rint(bags.sizes / size), 1).astype(np.int64)
    rows = np.arange(bags.n_instances)
    if bags.boxes is None and not bags.ordered:
        # Shuffled by content, so that the order of a table's rows changes nothing.
        hashes = np.concatenate([row_hashes(block.X) for _, block in bags.blocks()])
        rows = np.lexsort((hashes, bags.bag_of))
    bag = np.repeat(np.arange(len(bags)), counts)
    number = np.arange(len(bag)) - offsets_of(counts)[bag]
    starts = bags.offsets[bag] + number * bags.sizes[bag] // counts[bag]
    return bags.regroup(rows, np.append(starts, bags.n_instances)), counts

"""The targets of an instance scorer's losses, made from labels of any kind and an assumption."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array, run_of_row, select_runs
from bagstudio.core.labels import Labels

# Labels on one bag's instances say much the same, so past this many each counts for less.
_FULL_WEIGHT_INSTANCES = 16


@dataclass(frozen=True, eq=False)
class LossTargets:
    """The three kinds of target, each with a weight per bag that is 0 where it has none.

    A scorer has one output per class in ``scored``; the ``reference`` class has the logit 0.

    Parameters
    ----------
    holds, hold_weights : (outputs, bags): whether the bag holds an instance of the class.
    shares, share_weights : (classes, bags) and (bags,): the proportions.
    codes, code_weights : each instance's class or -1, and the weight of each bag's instances.
    """

    offsets: Array
    reference: int | None
    holds: Array
    hold_weights: Array
    shares: Array
    share_weights: Array
    codes: Array
    code_weights: Array

    @classmethod
    def of(cls, labels: Labels, background: int | None, assumption: str) -> "LossTargets":
        """A bag's class is pooled if there is a background and another kind of bag to tell it
        from; otherwise its instances inherit it."""
        sizes, count = np.diff(labels.offsets), len(labels.classes)
        painted = labels.instance_counts()
        tagged = labels.tagged
        pooled = background is not None and (assumption != "all-same" or labels.multilabel.any())
        pooled = pooled and bool((sizes[tagged] > 1).any())
        reference = background if background is not None or count > 2 else 0
        held = ((labels.values > 0) | (painted > 0))[:, _others(count, reference)].T
        known = np.zeros(held.shape, bool)
        if pooled:
            # Paint shows that a class is there, but never that it is absent.
            known = held | labels.stated
            contrasted = (known & held).any(axis=1) & (known & ~held).any(axis=1)
            pooled = bool(contrasted.any() and (tagged & held.any(axis=0)).any())
        codes = labels.instances if pooled else _inherited(labels)
        counts = np.add.reduceat(codes >= 0, labels.offsets[:-1], dtype=np.int64)
        code_weights = np.minimum(counts, 1.0)
        if pooled or (labels.codes >= 0).any():
            code_weights *= np.sqrt(_FULL_WEIGHT_INSTANCES / counts.clip(_FULL_WEIGHT_INSTANCES))
        return cls(
            labels.offsets,
            reference,
            held,
            _balanced(held, known & pooled),
            labels.values.T,
            labels.has_shares.astype(float),
            codes,
            code_weights,
        )

    def __len__(self) -> int:
        return len(self.code_weights)

    def __getitem__(self, bags: Array) -> "LossTargets":
        rows, offsets = select_runs(self.offsets, bags)
        return LossTargets(
            offsets,
            self.reference,
            self.holds[:, bags],
            self.hold_weights[:, bags],
            self.shares[:, bags],
            self.share_weights[bags],
            self.codes[rows],
            self.code_weights[bags],
        )

    @property
    def scored(self) -> Array:
        return _others(len(self.shares), self.reference)

    @property
    def pooled(self) -> bool:
        return bool(self.hold_weights.any())

    @property
    def useful(self) -> Array:
        """The positions of the bags that have weight in some loss."""
        weights = self.hold_weights.sum(axis=0) + self.share_weights + self.code_weights
        return np.flatnonzero(weights)

    @property
    def instance_weights(self) -> Array:
        return np.asarray(self.code_weights[run_of_row(self.offsets)] * (self.codes >= 0))


def all_logits(logits: Array, reference: int | None) -> Array:
    """(classes, instances) from a scorer's (outputs, instances)."""
    return logits if reference is None else np.insert(logits, reference, 0, axis=0)


def _others(count: int, reference: int | None) -> Array:
    return np.array([code for code in range(count) if code != reference], np.int64)


def _inherited(labels: Labels) -> Array:
    """Instance labels, filled in from a bag's class or from a set of one."""
    single = labels.tagged & (labels.values.sum(axis=1) == 1)
    from_bag = np.where(single, labels.values.argmax(axis=1), -1)[run_of_row(labels.offsets)]
    return np.where(labels.instances >= 0, labels.instances, from_bag)


def _balanced(held: Array, known: Array) -> Array:
    """Weights that go half of the way, on a log scale, to balancing the two sides of a class."""
    sides = (known & held, known & ~held)
    total = known.sum(axis=1, keepdims=True)
    with_class, without = (
        side * np.sqrt(total / (2 * side.sum(axis=1, keepdims=True).clip(1))) for side in sides
    )
    return np.asarray(with_class + without)

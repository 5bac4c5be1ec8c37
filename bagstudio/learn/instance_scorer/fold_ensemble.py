"""Scorers that are trained and validated on folds of the bags, and their weighted average."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.arrays import Array, run_of_row
from bagstudio.core.bags import Bags
from bagstudio.core.folds import assign_folds
from bagstudio.core.labels import Labels
from bagstudio.learn.calibration.sigmoid import label_curves
from bagstudio.learn.instance_scorer.batches import BagBatch, Transform, make_batches
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.losses import pool
from bagstudio.learn.instance_scorer.network import InstanceScorer, ScorerNetwork
from bagstudio.learn.stored import shaped, stored

# A class in fewer groups than this is never held out.
_MIN_GROUPS = 4


@dataclass(frozen=True, eq=False)
class FoldFits:
    """A network trained once per fold, with its held-out logits and their loss."""

    network: ScorerNetwork
    points: list[Array]
    logits: Array
    loss: float


@stored("scorer-ensemble")
class ScorerEnsemble:
    """A weighted mean of scorers. With a ``sharpness``, each also pools its own logits."""

    scorers: list[InstanceScorer]
    weights: Array
    sharpness: float | None

    def __post_init__(self) -> None:
        shaped(self.weights, len(self.scorers))

    @classmethod
    def of(
        cls, candidates: Sequence[FoldFits], weights: Array, sharpness: float | None
    ) -> "ScorerEnsemble":
        scorers = [
            candidate.network.scorer(point)
            for candidate in candidates
            for point in candidate.points
        ]
        counts = [len(candidate.points) for candidate in candidates]
        return cls(scorers, np.repeat(weights / counts, counts), sharpness)

    def logits(self, X: Array, offsets: Array) -> tuple[Array, Array]:
        """The instances' logits and the bags' pooled ones."""
        shifted = self.sharpness is not None
        each = [_logits(scorer, X, shifted) for scorer in self.scorers]
        return mean_logits(each, self.weights, offsets, self.sharpness)


def mean_logits(
    logits: Sequence[Array], weights: Array, offsets: Array, sharpness: float | None
) -> tuple[Array, Array]:
    # Pooling comes before the mean: the mean is less noisy, so pooling it would give less than
    # the single held-out scorers gave during calibration.
    stacked, weights = np.stack(logits), weights.astype(np.float32)
    pooled = pool(stacked.reshape(-1, stacked.shape[2]), offsets, sharpness or 1.0)[0]
    by_bag = pooled.reshape(len(stacked), -1, len(offsets) - 1)
    return np.tensordot(weights, stacked, 1), np.tensordot(weights, by_bag, 1)


class Folds:
    """The labelled bags in batches, by fold. ``order``, ``targets`` and ``places`` (the bags
    without their features) follow the batches; ``held_out`` says which bags are ever held out.

    Without enough groups to hold any out, there is one fold that trains and tests on everything.
    """

    def __init__(
        self,
        bags: Bags,
        labels: Labels,
        targets: LossTargets,
        transform: Transform,
        count: int,
        seed: int,
    ) -> None:
        rng = np.random.default_rng(seed)
        fold_of = inner_folds(bags, labels, count, seed)
        order = rng.permutation(len(bags))
        numbers = np.unique(fold_of)
        self._parts = make_batches(
            bags, targets, transform, [order[fold_of[order] == k] for k in numbers]
        )
        self._held = [place for place, number in enumerate(numbers) if number >= 0]
        self._train_parts, self._rng = self._parts, rng
        self.batches: list[BagBatch] = [batch for part in self._parts for batch in part]
        self.order: Array = np.concatenate([batch.bags for batch in self.batches])
        self.targets = targets[self.order]
        self.places = replace(bags, values=np.empty((bags.n_instances, 0), np.float32))[self.order]
        self.held_out: Array = fold_of >= 0

    def fit(
        self, network: ScorerNetwork, passes: int, shifted: bool, starts: list[Array] | None = None
    ) -> FoldFits:
        """Train on each fold, afresh or from a start for each."""
        points = []
        for number, held in enumerate(self._held or [-1]):
            batches = [
                b for place, part in enumerate(self._train_parts) if place != held for b in part
            ]
            start = network.start(self._rng) if starts is None else starts[number]
            points.append(network.train(start, batches, passes, int(self._rng.integers(1 << 30))))
        scorers = dict(zip(self._held or [-1], map(network.scorer, points), strict=True))
        pieces = []
        for place, part in enumerate(self._parts):
            held_out_by = [scorers[place]] if place in scorers else list(scorers.values())
            for batch in part:
                X = batch.read()
                pieces.append(
                    sum(_logits(scorer, X, shifted) for scorer in held_out_by) / len(held_out_by)
                )
        logits = np.hstack(pieces)
        loss = label_curves(logits, self.targets, network.sharpness, 8)[1] if self._held else 0.0
        return FoldFits(network, points, logits, loss)

    def shortlist(self, logits: Array, counts: Array) -> None:
        """From now on train only on each bag's ``counts`` highest instances and its labelled ones.
        The others add next to nothing to a pooled logit. Validation still sees whole bags."""
        targets = self.targets
        bag_of = run_of_row(targets.offsets)
        ranked = np.lexsort((-logits.max(axis=0), bag_of))
        kept = targets.codes >= 0
        kept[ranked[np.arange(len(ranked)) - targets.offsets[bag_of] < counts[bag_of]]] = True
        sizes = [batch.targets.offsets[-1] for batch in self.batches]
        masks = iter(np.split(kept, np.cumsum(sizes)[:-1]))
        self._train_parts = [
            [batch.narrowed(next(masks)) for batch in part] for part in self._parts
        ]


def _logits(scorer: InstanceScorer, X: Array, shifted: bool) -> Array:
    return scorer.logits(X) + scorer.shift[:, None] if shifted else scorer.logits(X)


def inner_folds(bags: Bags, labels: Labels, count: int, seed: int) -> Array:
    """Each bag's fold, or -1 for one that every fold trains on."""
    fold_of = np.full(len(bags), -1)
    if count < 2:
        return fold_of
    groups = bags.fold_groups
    held = (labels.values > 0) | (labels.instance_counts() > 0)
    rare = [len(np.unique(groups[column])) < _MIN_GROUPS for column in held.T]
    free = ~np.isin(groups, groups[held[:, rare].any(axis=1)])
    if len(np.unique(groups[free])) >= _MIN_GROUPS:
        fold_of[free] = assign_folds(np.asarray(labels)[free], groups[free], count, seed)
    return fold_of

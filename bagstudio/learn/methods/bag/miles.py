"""Bags as their similarity to training instances, of which a 1-norm SVM selects a few."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.folds import splits
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.calibration.bag_scores import Calibration
from bagstudio.learn.kernels.bag_embeddings import Closeness, Embedding, embed
from bagstudio.learn.kernels.bag_kernels import LINEAR, KernelEnsemble
from bagstudio.learn.kernels.landmarks import landmarks_of
from bagstudio.learn.methods.bag.base import (
    EmbeddingLearner,
    bag_info,
    embedding_base_param,
    gamma_param,
    landmarks_param,
)
from bagstudio.learn.params import learned
from bagstudio.learn.solvers.sparse_svm import SparseSVM

SPARSE = "1-norm-svm"
# The linear program takes this many bags at most.
MAX_PROGRAM_BAGS = 2000
# The default cost rises up to this, over the similarities' spread, unless so many are selected.
_MAX_COST, _ENOUGH_SELECTED = 0.5, 50
# The folds of the calibration, and the bags of each class with which one of them is enough.
_FOLDS, _ENOUGH = 3, 100

Folds = list[tuple[Array, Array]]


class MILES(EmbeddingLearner):
    """Multiple-instance learning via embedded instance selection (Chen, Bi and Wang 2006).

    A bag is described by how close it comes to each training instance. A 1-norm support vector
    machine, for each class against the rest, gives most of those instances the weight 0.

    Attributes
    ----------
    direction_ : the (candidate instances, classes) weights.
    selected_ : the embedding through just the instances that have a weight, in the same order.
    """

    info = bag_info(
        "miles",
        "MILES",
        "Selects a few training instances, and goes by how close a bag comes to each.",
        numbers=True,
    )
    rates = (LINEAR, 1.0)

    base: str = embedding_base_param(SPARSE)
    gamma: float | None = gamma_param()
    landmarks: int = landmarks_param(1500)

    ensemble_: KernelEnsemble = learned(optional=True)
    selected_: Closeness = learned(optional=True)
    intercept_: Array = learned(optional=True)

    def describe(self) -> str:
        if self.base != SPARSE:
            return super().describe()
        count = self.direction_.any(axis=1).sum()
        return f"{self.info.name}, with {count:,} of {len(self.direction_):,} instances selected"

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        return Closeness.fit(bags, self.landmarks, self.gamma, self.random_state)

    def _learn(self, bags: Bags, targets: BagTargets) -> None:
        if self.base != SPARSE:
            super()._learn(bags, targets)
            return
        chosen = targets.pick(MAX_PROGRAM_BAGS, self.random_state)
        bags, prior, targets = bags[chosen], targets.values.mean(axis=0), targets[chosen]
        points = landmarks_of(bags, self.landmarks, self.random_state)
        # One over the mean squared distance: so wide that a few instances reach every bag.
        gamma = self.gamma or 0.5 / (float(points.var(axis=0).sum()) or 1)
        vectors = embed(Closeness(points, gamma), bags)
        folds = _calibration_folds(targets, self.random_state)
        table, held_out = self._select(vectors, targets, folds)
        self.direction_, self.intercept_ = table[:-1], table[-1]
        self.selected_ = Closeness(points[self._kept], gamma)
        if len(folds) == 1:
            held_out, targets = held_out[folds[0][1]], targets[folds[0][1]]
        found = Calibration.fit(held_out / 2, targets)
        self.calibration_ = replace(found, shifts=found.shifts + _unthinning(prior, targets))

    def _select(self, vectors: Array, targets: BagTargets, folds: Folds) -> tuple[Array, Array]:
        """The weights with the bias as their last row, and the bags' held-out decision values."""
        table = np.zeros((vectors.shape[1] + 1, targets.values.shape[1]))
        held_out = np.zeros(targets.values.shape)
        spread = float(np.sqrt(vectors.var(axis=0).mean())) + 1e-6
        rising = _MAX_COST / spread / 1.5 ** np.arange(round(np.log2(len(vectors))), -1, -1)
        for code in targets.contrasts:
            holds = targets.values[:, code] > 0
            solver = SparseSVM(vectors, 2.0 * holds - 1)
            # The class and the rest weigh the same, as with the paper's mu.
            balance = 0.5 / np.where(holds, holds.mean(), 1 - holds.mean())
            for cost in [*rising[rising < self.C], self.C] if self.C else rising:
                weights, bias = solver.solve(cost * balance)
                if not self.C and np.count_nonzero(weights) >= _ENOUGH_SELECTED:
                    break
            table[:, code], held_out[:, code] = np.append(weights, bias), vectors @ weights + bias
            whole = solver.vertex
            for train, test in folds:
                if 0 < holds[train].sum() < len(train):
                    costs, solver.vertex = np.zeros(len(holds)), whole
                    costs[train] = cost * balance[train] * len(holds) / len(train)
                    weights, bias = solver.solve(costs)
                    held_out[test, code] = vectors[test] @ weights + bias
        return targets.mirrored(table), targets.mirrored(held_out)

    @property
    def _kept(self) -> Array:
        """The candidates that have a weight, or the first if none has."""
        kept = np.flatnonzero(self.direction_.any(axis=1))
        return kept if len(kept) else np.arange(1)

    def _bag_proba(self, bags: Bags) -> Array:
        if self.base != SPARSE:
            return super()._bag_proba(bags)
        decisions = self.selected_(bags) @ self.direction_[self._kept] + self.intercept_
        return self.calibration_(decisions / 2)

    def _contributions(self, X: Array) -> Array:
        if self.base != SPARSE:
            return super()._contributions(X)
        return self.selected_.contributions(X, self.direction_[self._kept])


def _calibration_folds(targets: BagTargets, seed: int) -> Folds:
    """The bags to train and to test on in turn; just one pair, if it tests enough of each class."""
    folds, used = splits(targets.strata, targets.groups, _FOLDS, seed), targets.values.any(axis=0)
    for train, test in folds:
        if min(targets.values[part].sum(axis=0)[used].min() for part in (train, test)) >= _ENOUGH:
            return [(train, test)]
    return folds


def _unthinning(prior: Array, thinned: BagTargets) -> Array:
    """The shifts of the logits that give each class the share that it had before the sample."""
    before, after = (p.clip(1e-9, 1 - 1e-9) for p in (prior, thinned.values.mean(axis=0)))
    shifts = np.log(before / after)
    return np.asarray(
        shifts if thinned.empty is None else shifts - np.log1p(-before) + np.log1p(-after)
    )

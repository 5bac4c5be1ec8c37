"""Boosting through noisy-or."""

from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.progress import checkpoint
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.classifiers.combiners import combine, combine_sets, sigmoid, softmax
from bagstudio.learn.instance_scorer.batches import scores_in_blocks
from bagstudio.learn.instance_scorer.loss_targets import all_logits
from bagstudio.learn.methods.witness.base import MAX_VALUES, finder_info
from bagstudio.learn.params import learned, param
from bagstudio.learn.sampling import sample

# Witnesses are often a feature's extremes, so the cuts are closer together in the tails.
_QUANTILES = sigmoid(np.linspace(-5, 5, 21))
_STUMPS_PER_ROUND = 3


def noisy_or_slopes(logits: Array, bags: Bags, holds: Array) -> tuple[Array, Array]:
    """For (instances, outputs): the log likelihood's gradient, and a bound on its curvature."""
    proba = sigmoid(logits)
    found = -np.expm1(-bags.sum(np.logaddexp(0, logits)))
    witness = proba * (holds / np.maximum(found, 1e-12))[bags.bag_of]
    return witness - proba, np.maximum(witness, proba) * (1 - proba)


class MILBoost(Learner):
    """Decision stumps, added so as to raise the noisy-or likelihood of the bags' labels
    (Viola, Platt and Zhang 2005). Each class has its own sum of stumps."""

    info = finder_info(
        "milboost",
        "MILBoost",
        "Adds up simple rules on single features until each positive bag has a witness.",
    )

    rounds: int = param(100, "Rounds of boosting; each adds three stumps per class.", 1, 5000)
    rate: float = param(0.3, "The size of each step.", 0.001, 1.0)

    thresholds_: Array = learned()
    bias_: Array = learned()
    steps_: Array = learned()

    def _scaler(self, bags: Bags) -> None:
        self._check_size(bags, bags.n_features, MAX_VALUES)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        bags = bags[labels.tagged]
        holds = np.delete(labels.values[labels.tagged], [self.background_ or 0], axis=1)
        few = sample(bags, 5000, self.random_state)
        self.thresholds_ = np.quantile(few, _QUANTILES, axis=0, method="lower").T.copy()
        self.bias_ = np.log((holds.sum(axis=0) + 0.1) / bags.n_instances)
        self.steps_ = np.zeros((*self.thresholds_.shape, 2, holds.shape[1]))
        bins, (width, cuts) = self._binned(bags.X), self.thresholds_.shape
        member, count = _membership(bins, cuts + 1), holds.shape[1]
        logits = np.tile(self.bias_, (bags.n_instances, 1))
        for _ in range(self.rounds):
            checkpoint()
            slopes = np.hstack(noisy_or_slopes(logits, bags, holds)).astype(np.float32)
            sums = (member @ slopes).reshape(width, cuts + 1, 2, count).cumsum(axis=1, dtype=float)
            sides = np.stack([sums[:, :-1], sums[:, -1:] - sums[:, :-1]], axis=2)
            values = sides[:, :, :, 0] / (sides[:, :, :, 1] + 1)
            # Rounding lets equal stumps tie, whatever the order in which instances were summed.
            gains = (values * sides[:, :, :, 0]).sum(axis=2)
            gains = np.round(gains / (gains.max(axis=(0, 1)) + 1e-30), 3)
            for output in range(count):
                best = np.argsort(-gains[..., output].max(axis=1), kind="stable")
                for feature in best[:_STUMPS_PER_ROUND]:
                    cut = gains[feature, :, output].argmax()
                    step = self.rate * values[feature, cut, :, output].clip(-2, 2)
                    self.steps_[feature, cut, :, output] += step
                    logits[:, output] += np.where(bins[:, feature] > cut, step[1], step[0])

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        assert self.background_ is not None
        below, above = self.steps_[:, :, 0], self.steps_[:, :, 1]
        feature, cut = np.nonzero((above != below).any(axis=2))
        rises, base = (above - below)[feature, cut], self.bias_ + below.sum(axis=(0, 1))
        cuts = self.thresholds_[feature, cut]
        logits = scores_in_blocks(bags, lambda block: (block.X[:, feature] > cuts) @ rises + base)
        proba = softmax(all_logits(logits, self.background_).T)
        rule = combine_sets if self.sets_ else combine
        return Outputs(rule("noisy-or", proba, bags, self.background_), proba)

    def _binned(self, X: Array) -> Array:
        """How many of its feature's cuts each value exceeds."""
        bins = np.zeros(X.shape, np.uint8)
        for cuts in self.thresholds_.T:
            checkpoint()
            bins += cuts < X
        return bins


def _membership(bins: Array, count: int) -> Any:
    """The sparse (features × bins, instances) matrix whose product with a column is a histogram."""
    from scipy.sparse import csc_array

    rows, width = bins.shape
    cells = (bins + count * np.arange(width, dtype=np.int32)).ravel()
    starts = width * np.arange(rows + 1, dtype=np.int32)
    return csc_array((np.ones(bins.size, np.float32), cells, starts), shape=(width * count, rows))

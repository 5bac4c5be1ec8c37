"""What the methods that learn from proportions alone have in common."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.targets.registry import PROPORTIONS
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.calibration.readout import SHARE_FOLDS, DirectReadout
from bagstudio.learn.classifiers.predictors import Predictor, scores_of
from bagstudio.learn.instance_scorer.fold_ensemble import inner_folds
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.params import learned
from bagstudio.learn.scaling import Scaler


class ProportionLearner(Learner):
    """A bag's class counts as 100% of it. Held-out scores calibrate the shares."""

    predictor_: Predictor = learned()
    readout_: DirectReadout = learned()

    def _predictor(self, bags: Bags, shares: Array) -> Predictor:
        """Learn a score per class from (bags, classes) proportions."""
        raise NotImplementedError

    def _scaler(self, bags: Bags) -> Scaler:
        return Scaler.tempered(bags)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        counted = labels.has_shares | (labels.codes >= 0)
        bags, labels = bags[counted], labels[counted]
        self.predictor_ = self._predictor(bags, labels.values)
        labels = labels.with_values(PROPORTIONS, labels.values)
        targets = LossTargets.of(labels, 0, "proportions")
        logits = _logits(self.predictor_, bags)
        folds = inner_folds(bags, labels, SHARE_FOLDS, self.random_state)
        for fold in np.unique(folds[folds >= 0]):
            held = folds == fold
            predictor = self._predictor(bags[~held], labels.values[~held])
            logits[:, held[bags.bag_of]] = _logits(predictor, bags[held])
        self.readout_ = DirectReadout.fit(
            logits, targets, "largest", stretch=True, held_out=folds >= 0
        )

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        logits = _logits(self.predictor_, bags)
        return self.readout_.outputs(logits, bags.mean(logits.T).T, bags, False)


def _logits(predictor: Predictor, bags: Bags) -> Array:
    scores = scores_of(predictor, bags.values).T
    return np.ascontiguousarray(scores[1:] - scores[0])


def class_weights_of_bags(shares: Array, sizes: Array) -> Array:
    """(bags, classes): the weights that turn the bags' means into each class's sum of instances.

    A bag's mean is the mixture of the classes' means by its proportions; this solves for those by
    least squares. Each row sums to about the bag's size, and single weights may be negative.
    """
    weighted = shares * sizes[:, None]
    totals = weighted.sum(axis=0)
    # Proportions that are all alike say nothing; a trace of pure bags keeps the solution finite.
    moments = weighted.T @ shares + 1e-6 * np.diag(totals + 1e-6)
    return np.asarray(weighted @ np.linalg.inv(moments) * totals)

"""``auto`` for SI-MI."""

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.bags import Bags
from bagstudio.learn.auto.classifier_ensemble import EnsembleLearner
from bagstudio.learn.base import Outputs
from bagstudio.learn.calibration.stacking import log_loss, log_proba
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.labelled_instances import Examples
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.sets.assignment import each_once
from bagstudio.learn.params import learned, param

# n instances count as n to this power: 0 if they repeat each other, 1 if they are independent.
_POWERS = (0.5, 0.25, 0.75, 0.0, 1.0)
_MIN_SETS = 20
# No instance may count as more than 10,000 to 1 against a class, so a stray one cannot veto it.
_FLOOR = np.log(1e-4)


class AutoSets(EnsembleLearner):
    """A validated ensemble of base classifiers, whose answers are then decided set by set.

    Where all instances share a class, their evidence is multiplied, and discounted as far as
    held-out training bags show that they repeat each other. Where each class occurs once, they are
    assigned as by ``full-class``.
    """

    info = MethodInfo(
        id="auto-sets",
        name="Automatic",
        summary="Averages the classifiers that validate best, then decides each set as a whole.",
        serves={"SI-MI": ("all-same", "each-once")},
        labels=("instance", "class"),
    )

    assumption: str = param("all-same", "What a set holds.", choices=info.assumptions)

    log_prior_: Array = learned()
    power_: float = learned()

    def describe(self) -> str:
        if self.assumption == "each-once":
            return f"{super().describe()}. Each class is then assigned at most once in a set"
        return f"{super().describe()}. The evidence of a set's instances is then pooled"

    def _sets_have_background(self) -> bool:
        return False

    def _extend(self, examples: Examples, alone: Array | None) -> None:
        counts = np.bincount(examples.codes[examples.rows]) / len(examples.rows)
        self.log_prior_ = np.zeros(len(self.present_))
        self.log_prior_[self.present_] = np.log(counts)
        self.power_ = _POWERS[0]
        if alone is None:
            return
        validation = examples.validation
        # A training set is a bag's examples of one class that were held out together.
        keys = [
            examples.bags.bag_of[validation.rows],
            examples.folds[validation.rows],
            validation.codes,
        ]
        _, which, sizes = np.unique(keys, axis=1, return_inverse=True, return_counts=True)
        if (sizes > 1).sum() >= _MIN_SETS:
            order = np.argsort(which.ravel(), kind="stable")
            sets = Bags(alone[order], offsets_of(sizes))
            codes = validation.codes[order][sets.offsets[:-1]]
            losses = [
                log_loss(_pooled(sets, sets.X, np.log(counts), power), codes).sum()
                for power in _POWERS
            ]
            # A loss lower by less than 2 is no evidence against an earlier, more moderate power.
            self.power_ = _POWERS[int(np.argmax(np.array(losses) < min(losses) + 2))]

    def _bag_proba(self, bags: Bags, logits: Array, proba: Array) -> Array:
        present = self.present_
        pooled = np.zeros((len(bags), len(present)))
        pooled[:, present] = softmax(
            _pooled(bags, logits[:, present], self.log_prior_[present], self.power_)
        )
        return pooled

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        out = super()._predict(bags, None)
        if self.assumption == "all-same":
            return out
        assert out.instances is not None
        return each_once(bags, out.instances, known, self.background_)


def _pooled(bags: Bags, logits: Array, log_prior: Array, power: float) -> Array:
    """Bayes' rule for the bags, in which the prior counts once and not once for each instance."""
    log_ratios = np.logaddexp(log_proba(logits) - log_prior, _FLOOR)
    return np.asarray(bags.mean(log_ratios) * (bags.sizes**power)[:, None] + log_prior)

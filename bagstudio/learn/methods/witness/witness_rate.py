"""Estimate which part of a positive bag is positive, then which instances."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError
from bagstudio.core.folds import splits
from bagstudio.core.labels import Labels
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.calibration.readout import SHARPNESS, Readout, fit_readout
from bagstudio.learn.classifiers.fitting import Classifier, base_param, cost_param, fit_classifier
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.losses import pool
from bagstudio.learn.params import fraction_param, learned


class WitnessRate(Learner):
    """Treats a positive bag as a mixture of background and witnesses (after Li, Tax, Duin and
    Loog 2013).

    A classifier of inherited labels estimates the ratio of the two kinds of bag's densities. Where
    no witness lies, that ratio levels off at one minus the witness rate; what rises above that
    level gives each instance's probability.
    """

    info = MethodInfo(
        id="witness-rate",
        name="Witness rate",
        summary="Estimates which part of a positive bag is positive, then finds those instances.",
        serves={"MI-SI": ("fraction",), "MI-MI": ("fraction",)},
        labels=("class",),
        needs_background=True,
    )

    base: str = base_param("svm")
    C: float = cost_param()
    fraction: float | None = fraction_param()

    classifier_: Classifier = learned()
    readout_: Readout = learned()
    rate_: float = learned()

    def _fit(self, bags: Bags, labels: Labels) -> None:
        tagged = labels.codes >= 0
        bags, labels = bags[tagged], labels[tagged]
        if len(np.unique(labels.codes)) < 2:
            raise LabelError("witness-rate needs bags of two classes. Label some, or use joint.")
        self.classifier_ = self._classifier(bags, labels)
        logits = self._logits(self.classifier_, bags)
        for train, test in splits(labels.codes, bags.groups, 3, self.random_state):
            if np.array_equal(labels[train].used(), labels.used()):
                fold = self._classifier(bags[train], labels[train])
                logits[:, np.isin(bags.bag_of, test)] = self._logits(fold, bags[test])
        targets = LossTargets.of(labels, self.background_, "fraction")
        self.readout_ = fit_readout(
            logits, _pooled(logits, bags), targets, "fraction", None, fraction=self.fraction
        )
        proba = self.readout_.outputs(logits, _pooled(logits, bags), bags, False).instances
        assert proba is not None
        positive = labels.codes != self.background_
        self.rate_ = float(1 - bags.mean(proba)[positive, self.background_].mean())

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        logits = self._logits(self.classifier_, bags)
        return self.readout_.outputs(logits, _pooled(logits, bags), bags, False)

    def describe(self) -> str:
        return f"{self.info.name}: about {self.rate_:.0%} of a positive bag's instances"

    def _classifier(self, bags: Bags, labels: Labels) -> Classifier:
        codes, count = labels.instance_codes(inherit=True), len(self.classes_)
        return fit_classifier(self.base, bags.X, codes, count, C=self.C, seed=self.random_state)

    def _logits(self, classifier: Classifier, bags: Bags) -> Array:
        """(outputs, instances): the log odds of each other class against the background."""
        logits, background = classifier.logits(bags.values).T, self.background_ or 0
        return np.asarray(np.delete(logits - logits[background], background, 0).clip(-30, 30))


def _pooled(logits: Array, bags: Bags) -> Array:
    return pool(logits, bags.offsets, SHARPNESS["fraction"])[0]

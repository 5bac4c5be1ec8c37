"""Instances take their bag's label."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.classifiers.combiners import (
    COMBINERS,
    against_background,
    combine,
    combine_sets,
)
from bagstudio.learn.classifiers.fitting import Classifier, base_param, cost_param, fit_classifier
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.params import fraction_param, learned, param


class Inherit(Learner):
    """A base classifier on instances that carry their bag's class, then a combiner.

    With sets of classes there is one classifier per class, for whether the bag holds it.
    """

    info = MethodInfo(
        id="inherit",
        name="Inherit the bag's label",
        summary="Gives every instance its bag's label, classifies instances, and combines them.",
        serves={"MI-SI": ("all-same",), "MI-MI": ("all-same",)},
        labels=("class", "set"),
    )

    base: str = base_param()
    combiner: str = param("mean", "How instances decide their bag.", choices=COMBINERS)
    fraction: float = fraction_param(0.25)
    C: float = cost_param()

    classifiers_: list[Classifier] = learned()

    def _fit(self, bags: Bags, labels: Labels) -> None:
        count = len(self.classes_)
        problems = [(labels.instance_codes(inherit=True), count)]
        if self.sets_:
            held = np.where(labels.stated[:, None], labels.values > 0, -1)[bags.bag_of]
            problems = [(column, 2) for column in held.T]
        # A large bag counts for more than a small one, but not in proportion.
        weights = bags.sizes[bags.bag_of] ** -0.5
        self.classifiers_ = [
            fit_classifier(
                self.base, bags.X, codes, n, weights=weights, C=self.C, seed=self.random_state
            )
            for codes, n in problems
        ]

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        found = [classifier.proba(bags.values) for classifier in self.classifiers_]
        if not self.sets_ or self.background_ is None:
            proba = combine(self.combiner, found[0], bags, self.background_, self.fraction)
            return Outputs(proba, found[0])
        held = np.column_stack([proba[:, 1] for proba in found])
        held[:, self.background_] = 0
        return Outputs(
            combine_sets(self.combiner, held, bags, self.background_, self.fraction),
            against_background(held.max(axis=1), held, self.background_),
        )

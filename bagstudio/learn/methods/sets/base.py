"""What the methods that pool raw scores over a set of one class have in common."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.calibration.stacking import fit_temperature
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.fitting import Classifier, renumbered
from bagstudio.learn.classifiers.labelled_instances import Examples, InstanceSample
from bagstudio.learn.classifiers.predictors import Predictor
from bagstudio.learn.methods.instance_trained import InstanceTrained
from bagstudio.learn.params import learned

MAX_EXAMPLES = 8_000
_FOLD_ROWS = 3_000


class SetScorer(InstanceTrained):
    """A method gives ``_scorer``; a bag has the class with the highest mean score."""

    classifier_: Classifier = learned()

    def _scorer(self, X: Array, codes: Array, count: int) -> Predictor:
        """Fit to rows that hold each of ``count`` classes."""
        raise NotImplementedError

    def _learn(self, examples: Examples) -> None:
        self.classifier_ = self._classifier(examples, examples.sample(MAX_EXAMPLES))
        validation = examples.validation
        if len(validation):
            scores = examples.held_out(
                lambda sample: self._classifier(examples, sample).logits,
                validation.rows,
                _FOLD_ROWS,
            )
            # A bias per class would add up over a set, and change which class is nearest.
            factor = fit_temperature(scores, validation.codes)[0]
            self.classifier_ = replace(self.classifier_, factor=factor)

    def _relearn(self, examples: Examples) -> None:
        fresh = self._classifier(examples, examples.sample(_FOLD_ROWS))
        self.classifier_ = replace(fresh, factor=self.classifier_.factor)

    def _classifier(self, examples: Examples, sample: InstanceSample) -> Classifier:
        present, codes = renumbered(sample.codes, examples.n_classes)
        count = int(present.sum())
        scorer = self._scorer(examples.features(sample.rows), codes, count)
        return Classifier(scorer, present, 1.0, np.zeros(count, np.float32))

    def _logits(self, bags: Bags, known: Array) -> Array:
        return self.classifier_.logits(bags.values)

    def _bag_proba(self, bags: Bags, logits: Array, proba: Array) -> Array:
        # Between one instance repeated, which adds nothing, and independent ones, which add up.
        return softmax(bags.mean(logits) * np.sqrt(bags.sizes)[:, None])

"""Ordinary classification of single instances."""

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.fitting import Classifier, base_param, cost_param
from bagstudio.learn.classifiers.labelled_instances import Examples
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.instance_trained import InstanceTrained
from bagstudio.learn.params import learned

# The most examples that each fold's classifier sees, where held-out logits are needed.
_FOLD_ROWS = 10_000


class Supervised(InstanceTrained):
    """A base classifier of the labelled instances. Other methods add to what it says.

    >>> Supervised().fit([[[0.0]], [[1.0]]], ["a", "b"]).predict([[[0.9]]]).tolist()
    ['b']
    """

    info = MethodInfo(
        id="supervised",
        name="Supervised classifier",
        summary="Learns from labelled instances and classifies each on its own.",
        serves={"SI-SI": ("independent",)},
        labels=("instance",),
    )

    base: str = base_param()
    C: float = cost_param()

    classifier_: Classifier = learned()

    @property
    def fitted_info(self) -> MethodInfo:
        return self.info.storing(self.base in ("svm", "knn"))

    def describe(self) -> str:
        return f"{self.info.name} ({self.base})"

    def _learn(self, examples: Examples) -> None:
        self.classifier_ = examples.fit(self.base, self.C)

    def _relearn(self, examples: Examples) -> None:
        self.classifier_ = examples.fit(self.base, self.C, start=self.classifier_, rough=True)

    def _logits(self, bags: Bags, known: Array) -> Array:
        return self.classifier_.logits(bags.values)

    def _held_out(self, examples: Examples, rows: Array) -> Array:
        """The logits of rows from classifiers that did not see their folds."""
        return examples.held_out(
            lambda sample: examples.fit(self.base, self.C, sample, rough=True).logits,
            rows,
            _FOLD_ROWS,
        )

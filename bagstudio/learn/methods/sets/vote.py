"""Classifying a set of instances of one class by combining their predictions."""

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.combiners import COMBINERS, combine
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.supervised import Supervised
from bagstudio.learn.params import fraction_param, param


class Vote(Supervised):
    """An instance classifier, then a combiner (Samsudin and Bradley 2010; Ning and Karypis 2009).

    Instances without a label of their own take their bag's class.
    """

    info = MethodInfo(
        id="vote",
        name="Combined votes",
        summary="Classifies each instance, then combines the answers into one for the set.",
        serves={"SI-MI": ("all-same",)},
        labels=("instance", "class"),
    )

    combiner: str = param("mean", "How the instances' answers are combined.", choices=COMBINERS)
    fraction: float = fraction_param(0.25)

    def describe(self) -> str:
        return f"{self.info.name} ({self.base}, {self.combiner})"

    def _bag_proba(self, bags: Bags, logits: Array, proba: Array) -> Array:
        return combine(self.combiner, proba, bags, self.background_, self.fraction)

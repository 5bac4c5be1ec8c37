"""Classifying a set that holds each class at most once."""

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.base import Outputs
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.sets.assignment import each_once
from bagstudio.learn.methods.supervised import Supervised


class FullClass(Supervised):
    """The Hungarian assignment on a base classifier's log posteriors (Kuncheva 2010).

    The answer is ``Outputs.assigned``; a bag's probabilities are its classes' expected shares.
    ``outputs(bags, known)`` takes a boolean (bags, classes) array of the classes that each bag
    names, and assigns only those.
    """

    info = MethodInfo(
        id="full-class",
        name="Each class once",
        summary="Gives the instances of a set different classes, by the best joint assignment.",
        serves={"SI-MI": ("each-once",)},
        labels=("instance", "class"),
    )

    def _sets_have_background(self) -> bool:
        return False

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        proba = super()._predict(bags, None).instances
        assert proba is not None
        return each_once(bags, proba, known, self.background_)

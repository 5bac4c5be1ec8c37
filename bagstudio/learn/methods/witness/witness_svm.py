"""MI-SVM: a support vector machine in which one witness stands for each positive bag."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.methods.witness.base import finder_info
from bagstudio.learn.methods.witness.mi_svm import MiSVM


class WitnessSVM(MiSVM):
    """MI-SVM (Andrews, Tsochantaridis and Hofmann 2002), with a squared hinge.

    At first all instances of a positive bag share its weight. From then on only its highest
    scoring one counts, against every instance of the other bags, until the witnesses stay the same.
    """

    info = finder_info(
        "witness-svm",
        "MI-SVM",
        "Trains a support vector machine on the best instance of each positive bag.",
        stores_instances=True,
    )

    def _first_costs(self, bags: Bags, inside: Array) -> Array:
        return np.asarray(self.C / np.where(inside, bags.sizes[bags.bag_of], 1))

    def _relabel(self, values: Array, inside: Array, best: Array) -> tuple[Array, Array]:
        return np.where(inside, 1, -1), self.C * (best | ~inside)

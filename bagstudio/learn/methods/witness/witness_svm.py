"""MI-SVM: a support vector machine in which one witness stands for each positive bag."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.kernels.landmarks import Nystroem
from bagstudio.learn.methods.witness.base import finder_info
from bagstudio.learn.methods.witness.mi_svm import MiSVM
from bagstudio.learn.params import variant_param
from bagstudio.learn.solvers.primal_svm import PrimalSVM, kernel_features


class WitnessSVM(MiSVM):
    """MI-SVM (Andrews, Tsochantaridis and Hofmann 2002), with a squared hinge.

    At first all instances of a positive bag share its weight. From then on only its highest
    scoring one counts, against every instance of the other bags, until the witnesses stay the same.
    The published variant starts from the bag's mean, in which a rare witness is lost.
    """

    info = finder_info(
        "witness-svm",
        "MI-SVM",
        "Trains a support vector machine on the best instance of each positive bag.",
        stores_instances=True,
    )

    variant: str = variant_param(
        "rare-witnesses",
        "published",
        "Start from all instances of a positive bag or, as published, from their mean.",
    )

    def _start(
        self, solver: PrimalSVM, basis: Nystroem, bags: Bags, positive: Array
    ) -> tuple[Array, Array]:
        inside = positive[bags.bag_of]
        if self.variant != "published":
            return np.where(inside, 1, -1), self.C / np.where(positive, bags.sizes, 1)[bags.bag_of]
        # For one solution, each positive bag's mean takes the row of its first instance.
        firsts, features = bags.offsets[:-1][positive], solver.features.copy()
        features[firsts] = kernel_features(basis, bags.mean(bags.X)[positive])
        first, counted = PrimalSVM(features), ~inside
        counted[firsts] = True
        first.solve(np.where(inside, 1, -1), self.C * counted)
        solver.w, solver.values = first.w, solver.features @ first.w
        return self._relabel(solver.values, bags, positive)

    def _relabel(self, values: Array, bags: Bags, positive: Array) -> tuple[Array, Array]:
        inside = positive[bags.bag_of]
        counted = ~inside
        counted[bags.argmax(values)] = True
        return np.where(inside, 1, -1), self.C * counted

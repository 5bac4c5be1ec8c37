"""mi-SVM: a support vector machine that also chooses the labels of positive bags' instances."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.calibration.sigmoid import platt_curve
from bagstudio.learn.classifiers.fitting import cost_param
from bagstudio.learn.classifiers.predictors import RowScorer
from bagstudio.learn.kernels.landmarks import Nystroem
from bagstudio.learn.methods.witness.base import WitnessFinder, finder_info
from bagstudio.learn.params import param, variant_param
from bagstudio.learn.sampling import fair_sample, sample_rows
from bagstudio.learn.solvers.primal_svm import PrimalSVM, expansion, kernel_features

# Under rare-witnesses, a witness must outscore all but this part of the negative bags' instances.
_FALSE_ALARMS = 0.01


class MiSVM(WitnessFinder):
    """mi-SVM (Andrews, Tsochantaridis and Hofmann 2002), with a squared hinge.

    Instances start with their bag's label. Those of positive bags then take the SVM's own answer,
    at least one staying positive, until nothing changes.

    Where witnesses are rare they drown in wrong first labels. The variant ``rare-witnesses`` starts
    with a smoother SVM, and keeps only those positive that outscore nearly all of the other bags'.
    """

    info = finder_info(
        "mi-svm",
        "mi-SVM",
        "Relabels the instances of positive bags until a support vector machine agrees with them.",
        stores_instances=True,
    )

    variant: str = variant_param(
        "published",
        "rare-witnesses",
        "With rare-witnesses, a witness must outscore 99% of the background's instances.",
    )
    C: float = cost_param(10.0)
    gamma: float | None = param(
        None, "How narrow the Gaussian kernel is. By default, taken from the data.", 1e-9, 1e3
    )
    landmarks: int = param(
        256, "The kernel is exact up to this many instances, and approximated beyond.", 8, 4096
    )
    rounds: int = param(20, "The most rounds of relabelling.", 1, 500)

    def _width(self, bags: Bags) -> int:
        return self.landmarks

    def _find(self, bags: Bags, holds: Array) -> tuple[Sequence[RowScorer], Array]:
        order = sample_rows(bags, bags.n_instances, self.random_state)
        chosen = fair_sample(order, bags.bag_of, self.landmarks)[0][: self.landmarks]
        few, gain = fair_sample(order, bags.bag_of, 4 * self.landmarks)
        basis = Nystroem.fit(bags.X[chosen], self.landmarks, self.gamma, self.random_state)
        solver, weights, curves = PrimalSVM(kernel_features(basis, bags.X)), [], []
        sampled = np.bincount(few, gain, len(order)) if len(few) < len(order) // 2 else None
        for positive in holds.T:
            solver.restart()
            signs, costs = self._start(solver, basis, bags, positive)
            if sampled is not None:
                # Starting from a sample's solution, most instances never enter the Hessian.
                solver.solve(signs, costs * sampled, steps=3)
            solver.solve(signs, costs)
            for _ in range(self.rounds - 1):
                new_signs, new_costs = self._relabel(solver.values, bags, positive)
                if np.array_equal(new_signs, signs) and np.array_equal(new_costs, costs):
                    break
                signs, costs = new_signs, new_costs
                solver.solve(signs, costs)
            weights.append(solver.w)
            tops = partial(_tops_without, solver, bags, signs, costs)
            held_out = self._held_out(bags, positive, tops)
            curves.append(platt_curve(*held_out or (bags.max(solver.values), positive)))
        return [expansion(basis, np.column_stack(weights))], np.array(curves)

    def _start(
        self, solver: PrimalSVM, basis: Nystroem, bags: Bags, positive: Array
    ) -> tuple[Array, Array]:
        """Each instance's first sign and cost."""
        cost = self.C if self.variant == "published" else self.C / 100
        return np.where(positive, 1, -1)[bags.bag_of], np.full(bags.n_instances, cost)

    def _relabel(self, values: Array, bags: Bags, positive: Array) -> tuple[Array, Array]:
        """Each instance's next sign and cost, from its decision value."""
        inside, bar = positive[bags.bag_of], 0.0
        if self.variant != "published":
            bar = max(float(np.quantile(values[~inside], 1 - _FALSE_ALARMS)), 0)
        found = values > bar
        found[bags.argmax(values)] = True
        return np.where(inside & found, 1, -1), np.full(len(values), self.C)


def _tops_without(
    solver: PrimalSVM, bags: Bags, signs: Array, costs: Array, hidden: Array
) -> Array:
    """The top values of the ``hidden`` bags once they are taken out of the solution. The other
    bags keep their labels: alternating anew takes twice as long, and calibrates no better."""
    return bags.max(solver.values_without(signs, costs, hidden[bags.bag_of]))[hidden]

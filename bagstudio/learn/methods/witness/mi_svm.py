"""mi-SVM: a support vector machine that also chooses the labels of positive bags' instances."""

from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.fitting import cost_param
from bagstudio.learn.classifiers.predictors import RowScorer
from bagstudio.learn.kernels.landmarks import Nystroem
from bagstudio.learn.methods.witness.base import WitnessFinder, finder_info
from bagstudio.learn.params import param
from bagstudio.learn.sampling import fair_sample, sample_rows
from bagstudio.learn.solvers.primal_svm import PrimalSVM, expansion, kernel_features

# A witness must outscore all but this part of the negative bags' instances.
_FALSE_ALARMS = 0.01


class MiSVM(WitnessFinder):
    """mi-SVM (Andrews, Tsochantaridis and Hofmann 2002), with a squared hinge.

    Instances start with their bag's label. Those of positive bags then take the SVM's own
    answer, at least one staying positive, until nothing changes. To stay positive, an instance must
    also outscore nearly all of the other bags'; else rare witnesses drown in wrong labels.
    """

    info = finder_info(
        "mi-svm",
        "mi-SVM",
        "Relabels the instances of positive bags until a support vector machine agrees with them.",
        stores_instances=True,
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
        solver, weights, tops = PrimalSVM(kernel_features(basis, bags.X)), [], []
        for positive in holds.T:
            solver.restart()
            inside = positive[bags.bag_of]
            signs, costs = np.where(inside, 1, -1), self._first_costs(bags, inside)
            if len(few) < len(order) // 2:
                # Starting from a sample's solution, most instances never enter the Hessian.
                solver.solve(signs, costs * np.bincount(few, gain, len(costs)), steps=3)
            for _ in range(self.rounds):
                solver.solve(signs, costs)
                best = np.zeros(bags.n_instances, bool)
                best[bags.argmax(solver.values)] = True
                new_signs, new_costs = self._relabel(solver.values, inside, best)
                if np.array_equal(new_signs, signs) and np.array_equal(new_costs, costs):
                    break
                signs, costs = new_signs, new_costs
            weights.append(solver.w)
            tops.append(bags.max(solver.values))
        return [expansion(basis, np.column_stack(weights))], np.column_stack(tops)

    def _first_costs(self, bags: Bags, inside: Array) -> Array:
        # Most first labels may be wrong, and a smooth SVM cannot learn them by heart.
        return np.full(len(inside), self.C / 100)

    def _relabel(self, values: Array, inside: Array, best: Array) -> tuple[Array, Array]:
        """Each instance's sign and cost, from its decision value, whether it lies ``inside`` a
        positive bag, and whether it is its bag's ``best``."""
        bar = max(np.quantile(values[~inside], 1 - _FALSE_ALARMS), 0)
        return np.where(inside & (best | (values > bar)), 1, -1), np.full(len(values), self.C)

"""A support vector machine that alternates with labels that fit the counts."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.fitting import cost_param
from bagstudio.learn.classifiers.predictors import DenseLayers, Predictor
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.kernels.landmarks import Nystroem
from bagstudio.learn.methods.proportions.base import ProportionLearner
from bagstudio.learn.params import param
from bagstudio.learn.solvers.primal_svm import PrimalSVM, expansion, kernel_features

MAX_VALUES = 300_000_000
_LANDMARKS = 256


def labels_by_count(scores: Array, bags: Bags, shares: Array) -> Array:
    """+1 for each bag's highest scores, as many as its share asks for, and -1 for the others."""
    order = np.lexsort((-scores, bags.bag_of))
    signs = np.empty(len(scores), np.float32)
    rank = np.arange(len(scores)) - bags.offsets[bags.bag_of]
    signs[order] = np.where(rank < np.round(shares * bags.sizes)[bags.bag_of], 1, -1)
    return signs


class ProportionSVM(ProportionLearner):
    """Alternates between the labels that fit each bag's count best, and the SVM that fits the
    labels (Yu, Liu, Kumar, Jebara and Chang 2013), for each class against the rest.

    It starts from a ridge regression of the proportions on the bags' means, not at random, so one
    run is enough. The cost rises to ``C`` on the way.
    """

    info = MethodInfo(
        id="proportion-svm",
        name="Proportion SVM",
        summary="Labels the instances to fit each bag's proportions, trains, and repeats.",
        serves={"MI-SI": ("proportions",)},
        labels=("proportions", "class"),
    )

    kernel: str = param("linear", "The shape of the boundary.", choices=("linear", "rbf"))
    C: float = cost_param()
    rounds: int = param(4, "How often to label and train.", 1, 200)

    def _predictor(self, bags: Bags, shares: Array) -> Predictor:
        self._check_size(bags, _LANDMARKS, MAX_VALUES)
        basis = None
        if self.kernel == "rbf":
            basis = Nystroem.fit(bags, _LANDMARKS, seed=self.random_state)
            features = kernel_features(basis, bags.values)
        else:
            scale = np.float32(1 / np.sqrt(bags.n_features))
            features = np.hstack([bags.X, np.full((bags.n_instances, 1), 2 / scale)])
            features *= scale
        two = shares.shape[1] == 2
        table = np.column_stack([self._fit_class(features, bags, s) for s in shares.T[int(two) :]])
        table = np.hstack([-table, table]) if two else table
        if basis is not None:
            return expansion(basis, table)
        return DenseLayers.linear(table[:-1] * scale, 2 * table[-1])

    def _fit_class(self, features: Array, bags: Bags, shares: Array) -> Array:
        roots = np.sqrt(bags.sizes)
        means = bags.mean(features).astype(np.float64)
        means = (means - means.mean(axis=0)) * roots[:, None]
        moments = means.T @ means
        ridge = (10 * np.trace(moments) / len(bags) + 1e-9) * np.eye(len(moments))
        start = np.linalg.solve(moments + ridge, means.T @ ((shares - shares.mean()) * roots))
        solver, scores = PrimalSVM(features), features @ start.astype(np.float32)
        for cost in self.C * np.geomspace(1, 0.1, self.rounds)[::-1]:
            solver.solve(labels_by_count(scores, bags, shares), np.full(len(scores), cost), 3)
            scores = solver.values
        return solver.w

"""Classifying a set of one class with a kernel machine that was trained on subsets."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.classifiers.fitting import cost_param
from bagstudio.learn.classifiers.predictors import Predictor
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.kernels.landmarks import Nystroem
from bagstudio.learn.methods.sets.base import SetScorer
from bagstudio.learn.params import param
from bagstudio.learn.sampling import fair_sample, sample_rows
from bagstudio.learn.solvers.primal_svm import PrimalSVM, expansion, kernel_features

_LANDMARKS = 384


class SubsetKernel(SetScorer):
    """Set classification by subsets (Ning and Karypis 2009).

    Support vector machines learn from random subsets of each class's instances, compared by the
    mean Gaussian kernel between their members. Under that kernel the mean answer over all of a test
    bag's subsets is the mean of its instances' scores, so they need not be listed.
    """

    info = MethodInfo(
        id="subset-kernel",
        name="Subset kernel",
        summary="Trains a kernel machine on small subsets of each class, and tests on subsets too.",
        serves={"SI-MI": ("all-same",)},
        labels=("instance", "class"),
        stores_instances=True,
    )

    size: int = param(3, "How many instances a training subset has.", 1, 50)
    C: float = cost_param(10.0)

    def _scorer(self, X: Array, codes: Array, count: int) -> Predictor:
        order = sample_rows(X, len(X), self.random_state)
        landmarks = fair_sample(order, codes, _LANDMARKS)[0]
        basis = Nystroem.fit(X[landmarks], len(landmarks), seed=self.random_state)
        order = order[np.argsort(codes[order], kind="stable")]
        features, codes = kernel_features(basis, X[order]), codes[order]
        sizes, rng = np.bincount(codes), np.random.default_rng(self.random_state)
        subsets = features.copy()
        for _ in range(self.size - 1):
            subsets += features[(np.cumsum(sizes) - sizes)[codes] + rng.integers(sizes[codes])]
        subsets /= self.size
        solver, costs = PrimalSVM(subsets), np.full(len(codes), self.C)
        return expansion(basis, solver.each_class(codes, costs, np.arange(0))[0])

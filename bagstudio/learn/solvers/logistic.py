"""Multinomial logistic regression: its loss, minimised by SciPy's L-BFGS.

It agrees with scikit-learn's, which takes twice as long to validate on wide data and is slow to
import (see docs/benchmarks.md).
"""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.predictors import DenseLayers
from bagstudio.learn.solvers.optimisers import lbfgs


def fit_logistic(
    X: Array, codes: Array, weights: Array, C: float, start: DenseLayers | None, rough: bool
) -> DenseLayers:
    """A linear layer with a logit for each class in ``codes``; ``C`` is as in scikit-learn. From
    the ``start`` of an earlier fit to the same features and classes, it takes only a few steps.
    A ``rough`` fit ends sooner."""
    total, rows = float(weights.sum()), np.arange(len(codes))
    priors = np.log(np.bincount(codes, weights) / total)
    # A column for each class, with the biases in the last row.
    table = np.vstack([np.zeros((X.shape[1], len(priors))), priors])
    if start is not None:
        table[:-1], table[-1] = start.weights[0], start.biases[0]
    # For two classes, the log odds of the second are enough.
    binary = len(priors) == 2
    table = np.diff(table) if binary else table

    def objective(point: Array) -> tuple[float, Array]:
        at = point.reshape(table.shape).astype(X.dtype)
        slopes, logits = at[:-1], X @ at[:-1] + at[-1]
        errors = softmax(np.vstack([np.zeros_like(logits.T), logits.T]).T if binary else logits)
        loss = -np.log(errors[rows, codes]).astype(np.float64) @ weights
        loss += np.square(slopes).sum(dtype=np.float64) / (2 * C)
        errors[rows, codes] -= 1
        pull = errors.T[int(binary) :] * weights
        gradient = np.vstack([(pull @ X).T + slopes / C, pull.sum(axis=1)], dtype=np.float64)
        return float(loss) / total, gradient.ravel() / total

    steps = 150 if start is None else 15
    tolerance, memory = (1e-3, 5) if rough else (2e-5, 10)
    found = lbfgs(objective, table.ravel(), steps, tolerance, memory).reshape(table.shape)
    found = found * [-0.5, 0.5] if binary else found
    return DenseLayers.linear(found[:-1], found[-1])

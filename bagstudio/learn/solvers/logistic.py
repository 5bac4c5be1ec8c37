"""Multinomial logistic regression that can start warm and be cancelled."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.predictors import DenseLayers
from bagstudio.learn.solvers.optimisers import lbfgs


def class_loss(logits: Array, codes: Array, weights: Array) -> tuple[float, Array]:
    """The weighted sum of the rows' cross-entropies, and its gradient for the logits."""
    proba, rows = softmax(logits), np.arange(len(codes))
    loss = -float(np.log(proba[rows, codes]).astype(np.float64) @ weights)
    proba[rows, codes] -= 1
    proba *= weights[:, None]
    return loss, proba


def logistic_loss(
    point: Array, X: Array, codes: Array, weights: Array, C: float
) -> tuple[float, Array]:
    """The penalised mean loss and its gradient at a flattened (features + 1, classes) table,
    whose last row is the bias. A single column is the second of two classes' log odds."""
    table = point.reshape(X.shape[1] + 1, -1)
    slopes, total = table[:-1], float(weights.sum())
    logits = X @ slopes.astype(X.dtype) + table[-1].astype(X.dtype)
    if table.shape[1] == 1:
        logits = np.concatenate([np.zeros_like(logits.T), logits.T]).T
    loss, pull = class_loss(logits, codes, weights)
    pull = pull.T[-table.shape[1] :]
    gradient = np.vstack([(pull @ X).T + slopes / C, pull.sum(axis=1)])
    return (loss + float((slopes**2).sum()) / (2 * C)) / total, gradient.ravel() / total


def fit_logistic(
    X: Array,
    codes: Array,
    n_classes: int,
    weights: Array,
    C: float,
    start: DenseLayers | None = None,
    steps: int = 150,
) -> DenseLayers:
    """``C`` is as in scikit-learn. ``start`` is an earlier fit to the same features and classes."""
    table = np.zeros((X.shape[1] + 1, n_classes))
    if start is None:
        table[-1] = np.log(np.bincount(codes, weights, n_classes) / weights.sum())
    else:
        table[:-1], table[-1] = start.weights[0], start.biases[0]
    if n_classes == 2:
        table = np.diff(table, axis=1)
    found = lbfgs(lambda at: logistic_loss(at, X, codes, weights, C), table.ravel(), steps, 2e-5)
    table = found.reshape(table.shape)
    if n_classes == 2:
        table = np.column_stack([-table, table]) / 2
    return DenseLayers.linear(table[:-1], table[-1])

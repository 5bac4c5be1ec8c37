"""Multinomial logistic regression that can start warm and be cancelled, and temperature scaling."""

from collections.abc import Callable

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.parts.combiners import softmax
from bagstudio.learn.parts.predictors import DenseLayers


def minimise(objective: Callable[[Array], tuple[float, Array]], start: Array, steps: int) -> Array:
    from scipy.optimize import minimize

    def flat(point: Array) -> tuple[float, Array]:
        checkpoint()
        loss, gradient = objective(point.reshape(start.shape))
        return loss, gradient.ravel().astype(np.float64)

    options = {"maxiter": steps, "ftol": 1e-6}
    found = minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x.reshape(start.shape))


def cross_entropy(logits: Array, codes: Array, weights: Array) -> tuple[float, Array]:
    """The weighted sum over the rows, and its gradient for the logits."""
    proba, rows = softmax(logits), np.arange(len(codes))
    loss = -float(np.log(proba[rows, codes]).astype(np.float64) @ weights)
    proba[rows, codes] -= 1
    proba *= weights[:, None]
    return loss, proba


def logistic_loss(
    table: Array, X: Array, codes: Array, weights: Array, C: float
) -> tuple[float, Array]:
    """The penalised mean loss and its gradient. The last row of ``table`` is the bias.

    With one column, the table holds the second of two classes' log odds.
    """
    slopes, total = table[:-1], float(weights.sum())
    logits = X @ slopes.astype(X.dtype) + table[-1].astype(X.dtype)
    if table.shape[1] == 1:
        logits = np.concatenate([np.zeros_like(logits.T), logits.T]).T
    loss, pull = cross_entropy(logits, codes, weights)
    pull = pull.T[-table.shape[1] :]
    gradient = np.vstack([(pull @ X).T + slopes / C, pull.sum(axis=1)])
    return (loss + float((slopes**2).sum()) / (2 * C)) / total, gradient / total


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
    table = minimise(lambda at: logistic_loss(at, X, codes, weights, C), table, steps)
    if n_classes == 2:
        table = np.column_stack([-table, table]) / 2
    return DenseLayers.linear(table[:-1], table[-1])


def fit_temperature(
    scores: Array, codes: Array, weights: Array | None = None, *, shift: bool = True
) -> tuple[float, Array]:
    """The positive factor, and the bias per class, that turn held-out scores into logits.

    As in Platt's method, the targets stop short of certainty by about one example, so that scores
    without a single mistake do not get an endless factor.
    """
    count, n_classes = scores.shape
    shares = np.full(count, 1 / count) if weights is None else weights / weights.sum()
    centred = scores - scores.max(axis=1, keepdims=True).astype(np.float64)
    spread = float(-centred.mean()) or 1.0
    centred /= spread
    doubt = 1 / (count + 2)
    targets = np.eye(n_classes)[codes] * (1 - doubt) + doubt / n_classes

    def objective(at: Array) -> tuple[float, Array]:
        factor, bias = np.exp(np.clip(at[0], -8, 8)), at[1:] * shift
        proba = softmax(factor * centred + bias)
        pull = (proba - targets) * shares[:, None]
        loss = -shares @ (targets * np.log(proba)).sum(axis=1) + bias @ bias / (2 * count)
        by_bias = (pull.sum(axis=0) + bias / count) * shift
        return float(loss), np.append(factor * (pull * centred).sum(), by_bias)

    found = minimise(objective, np.append(1.0, np.zeros(n_classes)), 40)
    return float(np.exp(np.clip(found[0], -8, 8)) / spread), found[1:] * shift

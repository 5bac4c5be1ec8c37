"""Stacking: class logits as a weighted sum of several members' scores, fitted to held-out ones."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.solvers.optimisers import Objective, lbfgs
from bagstudio.learn.stored import shaped, stored

_FLOOR = -30.0


@stored("stacked-ensemble")
class StackedEnsemble:
    """Class logits as a weighted sum of several members' scores.

    ``Σ factors[v] · views[v] + context @ table + bias``; a view is (rows, classes).
    """

    factors: Array
    table: Array
    bias: Array

    def __post_init__(self) -> None:
        shaped(self.factors, None)
        shaped(self.table, None, *shaped(self.bias, None), empty=True)

    @classmethod
    def plain(cls, n_classes: int, views: int = 1) -> "StackedEnsemble":
        """The mean of the views."""
        zeros = np.zeros((1, n_classes), np.float32)
        return cls(np.full(views, 1 / views, np.float32), zeros[:0], zeros[0])

    def logits(self, views: list[Array], context: Array | None = None) -> Array:
        total = self.bias if context is None else context @ self.table + self.bias
        for factor, view in zip(self.factors, views, strict=True):
            total = total + factor * view
        return total


def log_proba(logits: Array) -> Array:
    """Log probabilities with a floor, so that no view can overrule all the others."""
    return np.maximum(np.log(softmax(logits)), _FLOOR)


def log_loss(logits: Array, codes: Array) -> Array:
    """Each row's cross-entropy."""
    return np.asarray(-log_proba(logits)[np.arange(len(codes)), codes])


def fit_stacking(
    views: list[Array],
    codes: Array,
    weights: Array | None = None,
    *,
    prior: list[float],
    context: Array | None = None,
) -> StackedEnsemble:
    """Fit a factor for each view, which is one member's (rows, classes) scores.

    The first views get positive factors, shrunk towards ``prior``; any others are shrunk towards 0.
    ``context`` holds further features of the rows, with a weight for each class.
    """
    count, n_classes = views[0].shape
    weights = np.ones(count) if weights is None else weights * (count / weights.sum())
    context = np.zeros((count, 0)) if context is None else context
    stack = np.stack([view.T for view in views]).astype(np.float64)
    stack -= stack.max(axis=1, keepdims=True)
    stack[: len(prior)] *= np.array(prior)[:, None, None]
    objective = stacking_loss(stack, len(prior), context, codes, weights)
    start = np.zeros(len(views) + (context.shape[1] + 1) * n_classes)
    found = lbfgs(objective, start, 100, 1e-6)
    factors, rest = found[: len(views)], found[len(views) :].reshape(-1, n_classes)
    factors[: len(prior)] = prior * np.exp(np.clip(factors[: len(prior)], -10, 10))
    return StackedEnsemble(*(part.astype(np.float32) for part in (factors, rest[:-1], rest[-1])))


def stacking_loss(
    stack: Array, positive: int, context: Array, codes: Array, weights: Array
) -> Objective:
    """The loss of the factors, of which the first are logarithms, then the table and the bias.

    As in Platt's method, the targets stop short of certainty by about one example, so that scores
    without a single mistake do not get an endless factor.
    """
    views, n_classes, count = stack.shape
    doubt = 1 / (count + 2)
    targets = (np.eye(n_classes)[:, codes] * (1 - doubt) + doubt / n_classes) * weights
    inputs = np.column_stack([context, np.ones(count)])
    flat = stack.reshape(views, -1)
    # The bias and the table have a value per class, and so far fewer rows to go by.
    stiffness = np.concatenate([np.full(views, 0.5), np.full(inputs.shape[1] * n_classes, 2.0)])

    def objective(point: Array) -> tuple[float, Array]:
        factors = point[:views].copy()
        factors[:positive] = np.exp(np.clip(factors[:positive], -10, 10))
        table = point[views:].reshape(-1, n_classes)
        proba = softmax(((factors @ flat).reshape(n_classes, count) + table.T @ inputs.T).T).T
        pull = proba * weights - targets
        by_factor = flat @ pull.ravel()
        by_factor[:positive] *= factors[:positive]
        loss = stiffness @ point**2 / 2 - (targets * np.log(proba)).sum()
        gradient = np.append(by_factor, (pull @ inputs).T) + stiffness * point
        return float(loss) / count, gradient / count

    return objective


def calibrated_loss(logits: Array, codes: Array, weights: Array) -> Array:
    """Each row's cross-entropy at the best temperature, so that caution itself earns nothing."""
    views = [log_proba(logits)]
    return log_loss(fit_stacking(views, codes, weights, prior=[1]).logits(views), codes)


def fit_temperature(
    scores: Array, codes: Array, weights: Array | None = None
) -> tuple[float, Array]:
    """The positive factor, and the bias per class, that turn held-out scores into logits."""
    gap = float((scores.max(axis=1) - scores.min(axis=1)).mean())
    stacking = fit_stacking([scores], codes, weights, prior=[3 / gap if gap > 1e-9 else 1.0])
    return float(stacking.factors[0]), stacking.bias

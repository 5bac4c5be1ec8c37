"""scikit-learn's logistic regression, as plain arrays."""

import warnings
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.classifiers.predictors import DenseLayers


class _Cancelling:
    """A scikit-learn callback that lets the user cancel between two iterations."""

    def on_fit_task_end(self, estimator: Any, context: Any) -> None:
        checkpoint()

    setup = teardown = on_fit_task_begin = on_fit_task_end


def fit_logistic(
    X: Array, codes: Array, weights: Array, C: float, start: DenseLayers | None, rough: bool
) -> DenseLayers:
    """A linear layer with a logit for each class in ``codes``. From the ``start`` of an earlier
    fit to the same features and classes, it takes only a few steps. A ``rough`` fit ends sooner."""
    from sklearn import config_context
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=C, tol=1e-3 if rough else 1e-4, max_iter=150)
    model.set_callbacks(_Cancelling())
    # For two classes, scikit-learn keeps only the log odds of the second.
    binary = codes.max() == 1
    if start is not None:
        table = np.vstack([*start.weights, *start.biases])
        table = np.diff(table) if binary else table
        model.set_params(warm_start=True, max_iter=15)
        model.coef_, model.intercept_ = table[:-1].T, table[-1]
    with config_context(assume_finite=True), warnings.catch_warnings():
        # It warns of the limit on steps, and where many classes have few rows each.
        warnings.simplefilter("ignore", UserWarning)
        model.fit(X, codes, weights)
    table = np.vstack([model.coef_.T, model.intercept_])
    table = table * [-0.5, 0.5] if binary else table
    return DenseLayers.linear(table[:-1], table[-1])

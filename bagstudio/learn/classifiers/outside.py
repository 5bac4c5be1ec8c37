"""Any scikit-learn classifier as a base, turned into plain arrays where that loses nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.predictors import MAX_DEPTH, DenseLayers, Trees
from bagstudio.learn.params import STORED_ESTIMATOR

_LEAST_PROBABILITY = 1e-6
_CALIBRATION_FOLDS = 3
_COMPARED_ROWS = 500


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    """A predictor that asks a scikit-learn classifier, and so cannot be saved."""

    estimator: Any
    method: str

    @property
    def width(self) -> int:
        return len(self.estimator.classes_)

    def scores(self, X: Array) -> Array:
        return _as_scores(getattr(self.estimator, self.method)(X), self.method, self.width)


def fit_estimator(
    given: Any, X: Array, codes: Array, weights: Array, seed: int
) -> tuple[Any, Array | None]:
    """Fit a copy of a classifier to rows whose codes run from 0 without a gap.

    Returns the predictor and, if its scores are no probabilities, each row's held-out scores.
    """
    from sklearn.base import clone
    from sklearn.model_selection import cross_val_predict
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(given, str):
        name = given.removeprefix(STORED_ESTIMATOR)
        raise InputError(f"To train with the base {name}, give that classifier itself, in Python.")
    estimator = clone(given)
    unseeded = [k for k, v in estimator.get_params().items() if "random_state" in k and v is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
    method = next(m for m in ("predict_proba", "decision_function", "predict") if hasattr(given, m))
    rows, params = np.arange(len(X)), {}
    if np.ptp(weights) and has_fit_parameter(estimator, "sample_weight"):
        params = {"sample_weight": weights}
    elif np.ptp(weights):
        # Each row is repeated about as often as it weighs, and at least once.
        rows = np.repeat(rows, np.rint(weights / np.median(weights)).astype(int).clip(1, 20))
    held_out, counts = None, np.bincount(codes)
    try:
        fitted = FittedEstimator(estimator.fit(X[rows], codes[rows], **params), method)
        if method != "predict_proba" and counts.min() >= _CALIBRATION_FOLDS:
            said = cross_val_predict(
                estimator, X, codes, cv=_CALIBRATION_FOLDS, method=method, params=params
            )
            held_out = _as_scores(said, method, len(counts))
        return _plain(fitted, X[:: -(-len(X) // _COMPARED_ROWS)]) or fitted, held_out
    except ValueError as error:
        raise InputError(f"The base {type(given).__name__} failed: {error}") from error


def _as_scores(said: Array, method: str, count: int) -> Array:
    """A column for each class, from whichever of its methods a classifier has."""
    if method == "predict_proba":
        said = np.log(np.maximum(said, _LEAST_PROBABILITY))
    elif method == "predict":
        said = np.eye(count)[said]
    elif said.ndim == 1:
        said = np.outer(said, [-0.5, 0.5])
    return np.asarray(said, np.float32)


def _plain(fitted: FittedEstimator, X: Array) -> DenseLayers | Trees | None:
    """The same predictor as arrays, if it is a forest, or linear as these rows confirm."""
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    estimator = fitted.estimator
    if type(estimator) in (RandomForestClassifier, ExtraTreesClassifier):
        shallow = all(tree.get_depth() <= MAX_DEPTH for tree in estimator.estimators_)
        return Trees.of(estimator.estimators_, fitted.width) if shallow else None
    if not hasattr(estimator, "coef_") or not hasattr(estimator, "intercept_"):
        return None
    weights = np.atleast_2d(estimator.coef_).T
    bias = np.broadcast_to(estimator.intercept_, weights.shape[1])
    if len(bias) == 1:
        weights, bias = weights * [-0.5, 0.5], bias * [-0.5, 0.5]
    if weights.shape != (X.shape[1], fitted.width):
        return None
    linear = DenseLayers.linear(weights, bias)
    same = np.allclose(softmax(linear.scores(X)), softmax(fitted.scores(X)), atol=1e-4)
    return linear if same else None

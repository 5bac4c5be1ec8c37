"""The base classifiers that methods are built on, for plain rows with one class each."""

import warnings
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.calibration.stacking import fit_temperature
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.outside import fit_estimator
from bagstudio.learn.classifiers.predictors import (
    MAX_DEPTH,
    DenseLayers,
    Neighbours,
    Predictor,
    Trees,
    scores_of,
)
from bagstudio.learn.kernels.landmarks import Nystroem
from bagstudio.learn.params import param
from bagstudio.learn.sampling import fair_sample, sample_rows
from bagstudio.learn.solvers.logistic import fit_logistic
from bagstudio.learn.solvers.primal_svm import PrimalSVM, expansion, kernel_features
from bagstudio.learn.stored import require, shaped, stored

BASES = ("logistic", "svm", "forest", "nearest-mean", "knn", "mlp")
# Past these sizes a base learns from a sample that keeps all of the rare classes.
MAX_ROWS = {"svm": 100_000, "forest": 100_000, "knn": 8_000, "mlp": 100_000}
MAX_LANDMARKS = 768
_TREES, _ROWS_PER_TREE = 100, 5_000
_CALIBRATION_ROWS = 3_000


@stored("classifier")
class Classifier:
    """A predictor of the classes that are ``present``; the others get probability 0.

    Its scores times ``factor``, plus ``bias``, are the logits.
    """

    predictor: Predictor
    present: Array
    factor: float
    bias: Array

    def __post_init__(self) -> None:
        shaped(self.present, None, kinds="b")
        shaped(self.bias, int(self.present.sum()))
        require(hasattr(self.predictor, "scores") and 0 < self.factor < np.inf, "no predictor")

    def logits(self, X: Any) -> Array:
        """(rows, classes), for a matrix in memory or in files."""
        found = scores_of(self.predictor, X) * np.float32(self.factor)
        found += self.bias
        return widened(found, self.present)

    def proba(self, X: Any) -> Array:
        """(rows, classes), with rows that sum to 1."""
        return np.asarray(softmax(self.logits(X).astype(np.float64)) * self.present)


def widened(logits: Array, present: Array) -> Array:
    """The logits of the classes ``present``, with very low ones filled in for the others."""
    if present.all():
        return logits
    wide = np.repeat(logits.min(axis=1, keepdims=True) - 80, len(present), axis=1)
    wide[:, present] = logits
    return wide


def renumbered(codes: Array, n_classes: int) -> tuple[Array, Array]:
    """Which classes occur, and the codes as positions among those. -1 stays."""
    present = np.bincount(codes + 1, minlength=n_classes + 1)[1:] > 0
    return present, np.append(np.cumsum(present) - 1, -1)[codes]


def base_param(default: str = "logistic") -> Any:
    """The parameter ``base`` of a method."""
    return param(default, "The base classifier.", choices=BASES, takes_estimators=True)


def cost_param(default: float = 1.0) -> Any:
    """The parameter ``C`` of a method."""
    return param(default, "How closely to fit the training data; lower is smoother.", 1e-6, 1e6)


def fit_classifier(
    name: Any,
    X: Array,
    codes: Array,
    n_classes: int,
    *,
    weights: Array | None = None,
    C: float = 1.0,
    seed: int = 0,
    start: Classifier | None = None,
    rough: bool = False,
) -> Classifier:
    """Fit one of ``BASES``, or a scikit-learn classifier, to scaled rows in whatever order.

    Rows with code -1 are left out. ``C`` loosens ``logistic``, ``svm`` and ``mlp``; 1 suits each.
    Given the ``start`` of an earlier fit, ``logistic`` only takes a few steps from there. A
    ``rough`` logistic, svm or forest is much quicker to fit, and good enough to validate.
    """
    weights = np.ones(len(X)) if weights is None else weights
    rows = np.flatnonzero((codes >= 0) & (weights > 0))
    if len(rows) < len(X):
        X, codes, weights = X[rows], codes[rows], weights[rows]
    X = np.asarray(X, np.float32)
    if name in MAX_ROWS:
        rows, gain = fair_sample(sample_rows(X, len(X), seed), codes, MAX_ROWS[name])
        X, codes, weights = X[rows], codes[rows], weights[rows] * gain
    present, codes = renumbered(codes, n_classes)
    count, weights = int(present.sum()), weights.astype(np.float32)
    predictor: Predictor
    held_out = None
    if count == 1:
        predictor = DenseLayers.linear(np.zeros((X.shape[1], 1)), np.zeros(1))
    elif name not in BASES:
        predictor, scores = fit_estimator(name, X, codes, weights, seed)
        held_out = None if scores is None else (np.arange(len(X)), scores, np.ones(len(X)))
    elif name == "logistic":
        last = _reusable(start, present, X.shape[1])
        predictor = fit_logistic(X, codes, weights, C, last, rough)
    elif name == "svm":
        predictor, held_out = _svm(X, codes, weights, C, seed, rough)
    elif name == "nearest-mean":
        predictor, held_out = _nearest_mean(X, codes, count, weights)
    elif name == "forest":
        predictor = _forest(X, codes, count, weights, seed, rough)
    elif name == "mlp":
        predictor = _mlp(X, codes, count, weights, C, seed)
    else:
        votes = np.eye(count, dtype=np.float32)[codes] * weights[:, None]
        predictor = Neighbours(X, votes, int(np.clip(np.sqrt(len(X) / count), 1, 15)))
    factor, bias = 1.0, np.zeros(count)
    if held_out is not None:
        rows, scores, gain = held_out
        factor, bias = fit_temperature(scores, codes[rows], weights[rows] * gain)
    return Classifier(predictor, present, factor, bias.astype(np.float32))


def _reusable(start: Classifier | None, present: Array, width: int) -> DenseLayers | None:
    if start is None or not isinstance(start.predictor, DenseLayers):
        return None
    shapes = [weights.shape for weights in start.predictor.weights]
    same = np.array_equal(start.present, present) and shapes == [(width, present.sum())]
    return start.predictor if same else None


# Some rows, their scores had each been left out of the fit, and how many rows each stands for.
_HeldOut = tuple[Array, Array, Array]


def _svm(
    X: Array, codes: Array, weights: Array, C: float, seed: int, rough: bool
) -> tuple[Predictor, _HeldOut | None]:
    """Each class against the rest, with a Gaussian kernel; exact up to MAX_LANDMARKS rows."""
    everything = np.arange(len(X))
    most = MAX_LANDMARKS // (3 if rough else 1 if len(X) < 20_000 else 2)
    landmarks = fair_sample(everything, codes, most)[0]
    basis = Nystroem.fit(X[landmarks], len(landmarks), seed=seed)
    solver = PrimalSVM(kernel_features(basis, X))
    rows, gain = fair_sample(everything, codes, _CALIBRATION_ROWS)
    table, scores = solver.each_class(codes, 3 * C * weights, rows)
    return expansion(basis, table), _without_singletons(rows, scores, gain, codes)


def _nearest_mean(
    X: Array, codes: Array, count: int, weights: Array
) -> tuple[Predictor, _HeldOut | None]:
    totals = np.bincount(codes, weights)
    means = np.stack([(weights * (codes == code)) @ X for code in range(count)]) / totals[:, None]
    predictor = DenseLayers.linear(2 * means.T, -(means**2).sum(axis=1))
    rows, gain = fair_sample(sample_rows(X, len(X)), codes, _CALIBRATION_ROWS)
    scores = predictor.scores(X[rows]) - (X[rows] ** 2).sum(axis=1, keepdims=True)
    # Without a row, its class's mean moves straight away from it.
    rest = np.maximum(1 - weights[rows] / totals[codes[rows]], 1e-3)
    scores[np.arange(len(rows)), codes[rows]] /= rest**2
    return predictor, _without_singletons(rows, scores, gain, codes)


def _without_singletons(rows: Array, scores: Array, gain: Array, codes: Array) -> _HeldOut | None:
    """Leaving out a class's only example says nothing about how well that class is recognised."""
    counts = np.bincount(codes)
    kept = counts[codes[rows]] > 1
    return (rows[kept], scores[kept], gain[kept]) if (counts > 1).sum() > 1 else None


def _forest(X: Array, codes: Array, count: int, weights: Array, seed: int, rough: bool) -> Trees:
    """A random forest, grown tree by tree so that it can be cancelled."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    rng, trees = np.random.default_rng(seed), []
    random_state = np.random.RandomState(seed)
    most = _ROWS_PER_TREE // 5 if rough else _ROWS_PER_TREE
    with config_context(skip_parameter_validation=True), warnings.catch_warnings():
        # scikit-learn suspects a regression where many classes have few rows each.
        warnings.simplefilter("ignore", UserWarning)
        for _ in range(_TREES // 3 if rough else _TREES):
            checkpoint()
            rows, gain = fair_sample(rng.integers(len(X), size=len(X)), codes, most)
            drawn = np.bincount(rows, weights[rows] * gain, len(X))
            rows = np.flatnonzero(drawn)
            tree = DecisionTreeClassifier(
                max_features="sqrt", max_depth=MAX_DEPTH, random_state=random_state
            )
            trees.append(tree.fit(X[rows], codes[rows], drawn[rows], check_input=False))
    return Trees.of(trees, count)


def _mlp(X: Array, codes: Array, count: int, weights: Array, C: float, seed: int) -> DenseLayers:
    """One hidden layer, trained in short runs so that it can be cancelled."""
    from sklearn.neural_network import MLPClassifier

    batch = min(len(X), 128)
    network = MLPClassifier(
        (64,),
        alpha=batch / (C * float(weights.sum())) + 1e-3 / C,
        batch_size=batch,
        learning_rate_init=0.005,
        random_state=np.random.RandomState(seed),
    )
    run = 25 * batch
    for start in range(0, int(np.clip(20 * len(X), 6 * run, 100 * run)), run):
        checkpoint()
        rows = np.arange(start, start + run) % len(X)
        network.partial_fit(X[rows], codes[rows], weights[rows], classes=np.arange(count))
    layers, biases = list(network.coefs_), list(network.intercepts_)
    if count == 2:
        layers[-1], biases[-1] = layers[-1] * [-0.5, 0.5], biases[-1] * [-0.5, 0.5]
    return DenseLayers(
        tuple(layer.astype(np.float32) for layer in layers),
        tuple(bias.astype(np.float32) for bias in biases),
    )

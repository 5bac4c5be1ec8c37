import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from bagstudio.core.progress import Cancelled, watch
from bagstudio.learn.calibration.stacking import fit_temperature, stacking_loss
from bagstudio.learn.classifiers import fitting
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.fitting import BASES, fit_classifier
from bagstudio.learn.classifiers.predictors import (
    MAX_DEPTH,
    ClassDistances,
    DenseLayers,
    KernelExpansion,
    Neighbours,
    Trees,
)
from bagstudio.learn.sampling import fair_sample
from bagstudio.learn.solvers.primal_svm import PrimalSVM
from bagstudio.learn.state import pack, unpack
from tests.learn.planted import numeric_gradient


def blobs(count=90, classes=3, gap=4.0, seed=0):
    codes = np.arange(count) % classes
    X = np.random.default_rng(seed).normal(size=(count, 4)) + gap * np.eye(4)[codes]
    return X.astype(np.float32), codes


def assert_gradient(objective, point, step=1e-5, tolerance=1e-5):
    expected = numeric_gradient(lambda at: objective(at)[0], point, step)
    np.testing.assert_allclose(objective(point)[1], expected, atol=tolerance)


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_base_learns_leaves_out_absent_classes_and_survives_saving(base, classes):
    X, codes = blobs(classes=classes)
    codes = np.where(np.arange(90) < 6, -1, 2 * codes)
    fitted, arrays = fit_classifier(base, X, codes, 6), {}
    X, codes = blobs(classes=classes, seed=1)
    proba = fitted.proba(X)
    assert (proba.argmax(axis=1) == 2 * codes).mean() > 0.9
    assert not proba[:, 1::2].any() and np.allclose(proba.sum(axis=1), 1)
    assert np.array_equal(unpack(pack(fitted, arrays), arrays).proba(X), proba)


@pytest.mark.parametrize("base", BASES)
def test_a_base_ignores_the_order_of_rows(base):
    X, codes = blobs(gap=1)
    forwards = fit_classifier(base, X, codes, 3).proba(X)
    backwards = fit_classifier(base, X[::-1], codes[::-1], 3).proba(X)
    np.testing.assert_allclose(forwards, backwards, atol=1e-3)


@pytest.mark.parametrize("base", BASES)
def test_one_example_a_class_is_enough(base):
    X = np.array([[-1.0, 0], [1, 0]], np.float32)
    assert fit_classifier(base, X, np.arange(2), 2).proba(X).argmax(axis=1).tolist() == [0, 1]
    assert fit_classifier(base, X, np.ones(2, int), 2).proba(X).tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_regression_agrees_with_scikit_learn(classes):
    X, codes = blobs(classes=classes, gap=1.5)
    weights = np.random.default_rng(0).uniform(0.2, 2, len(X))
    expected = LogisticRegression(C=0.3, tol=1e-6).fit(X, codes, weights).predict_proba(X)
    found = fit_classifier("logistic", X, codes, classes, weights=weights, C=0.3).proba(X)
    np.testing.assert_allclose(found, expected, atol=0.005)


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_regression_goes_on_from_an_earlier_fit(classes):
    X, codes = blobs(classes=classes, gap=1.5)
    X = X * np.geomspace(1, 100, X.shape[1])
    cold = fit_classifier("logistic", X, codes, classes)
    warm = fit_classifier("logistic", X, codes, classes, start=cold)
    np.testing.assert_allclose(warm.proba(X), cold.proba(X), atol=0.01)


def test_logistic_regression_can_be_cancelled_between_iterations():
    answers = iter([False] * 4 + [True] * 9)
    with pytest.raises(Cancelled), watch(cancelled=lambda: next(answers)):
        fit_classifier("logistic", *blobs(classes=3), 3)


def test_the_blends_gradient():
    rng = np.random.default_rng(0)
    stack, context = rng.normal(size=(3, 4, 10)), rng.normal(size=(10, 2))
    objective = stacking_loss(stack, 2, context, np.arange(10) % 4, rng.uniform(0.5, 2, 10))
    assert_gradient(objective, rng.normal(0, 0.3, 3 + 3 * 4))


def test_a_temperature_undoes_overconfidence_and_never_reverses_a_ranking():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 3))
    codes = (softmax(logits).cumsum(axis=1) < rng.random((4000, 1))).sum(axis=1)
    assert fit_temperature(50 * logits, codes)[0] == pytest.approx(1 / 50, rel=0.1)
    assert fit_temperature(-logits, codes)[0] > 0


@pytest.mark.parametrize("count", [8, 200], ids=["few support vectors", "many"])
def test_the_margin_solver_agrees_with_liblinear_also_after_relabelling(count):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(count, 20)).astype(np.float32)
    solver, costs = PrimalSVM(features), rng.uniform(0.5, 2, count)
    signs = np.where(np.arange(count) % 2, 1, -1)
    features[:, 0] += signs
    for _ in range(3):
        solver.solve(signs, costs)
        expected = LinearSVC(C=0.5, fit_intercept=False, tol=1e-8).fit(features, signs, costs)
        np.testing.assert_allclose(solver.w, expected.coef_[0], atol=0.01)
        signs[rng.integers(count)] *= -1


def test_left_out_values_equal_refitting_while_every_row_is_a_support_vector():
    features = np.random.default_rng(0).normal(size=(12, 5)).astype(np.float32)
    signs, costs, solver = np.tile([1, -1], 6), np.full(12, 0.02), PrimalSVM(features)
    solver.solve(signs, costs)
    for row, value in enumerate(solver.left_out(signs, costs, np.arange(12))):
        without = PrimalSVM(features)
        without.solve(signs, costs * (np.arange(12) != row))
        assert value == pytest.approx(without.values[row], abs=1e-4)


def test_trees_predict_as_the_forest_they_came_from():
    X, codes = blobs(gap=1)
    forest = RandomForestClassifier(7, max_depth=4, random_state=0).fit(X, codes)
    for tree in forest.estimators_:
        tree.classes_ = tree.classes_.astype(int)
    votes = np.exp(Trees.of(forest.estimators_, 3).scores(X)) - 0.5 / 3
    np.testing.assert_allclose(votes / 7, forest.predict_proba(X), atol=1e-5)


def test_a_fair_sample_thins_only_common_classes_and_keeps_their_weight():
    codes = np.repeat([0, 1, 2], [1000, 5, 200])
    rows, weights = fair_sample(np.arange(len(codes)), codes, 105)
    assert np.bincount(codes[rows]).tolist() == [50, 5, 50]
    np.testing.assert_allclose(np.bincount(codes[rows], weights), [1000, 5, 200])


def test_a_large_input_is_sampled_without_losing_a_rare_class(monkeypatch):
    monkeypatch.setitem(fitting.MAX_ROWS, "knn", 40)
    X, codes = blobs(900)
    codes[(codes == 2) & (np.arange(900) > 30)] = -1
    fitted = fit_classifier("knn", X, codes, 3)
    assert len(fitted.predictor.examples) == 40
    assert (fitted.proba(X[2:30:3]).argmax(axis=1) == 2).all()


ONES = np.ones((2, 2), np.float32)


@pytest.mark.parametrize(
    "build",
    [
        lambda: DenseLayers((), ()),
        lambda: DenseLayers((ONES, np.ones((3, 2))), (ONES[0], ONES[0])),
        lambda: DenseLayers((ONES * np.nan,), (ONES[0],)),
        lambda: KernelExpansion(ONES, -1.0, ONES, ONES[0]),
        lambda: Neighbours(ONES, ONES, 10**9),
        lambda: ClassDistances(ONES, np.array([0, 5])),
        lambda: Trees(np.array([0]), np.array([0]), ONES[0, :1], np.array([[0, -1]]), ONES),
        lambda: Trees(np.zeros(999, int), np.array([0]), ONES[0, :1], np.array([[-2, -1]]), ONES),
    ],
    ids=["empty", "misfit", "NaN", "width", "huge k", "no example", "circle", "shared root"],
)
def test_damaged_arrays_are_refused(build):
    with pytest.raises(ValueError):
        build()


def test_an_endlessly_deep_tree_is_not_walked():
    nodes = np.arange(10 * MAX_DEPTH)
    children = np.column_stack([~nodes, nodes + 1])
    children[-1, 1] = ~len(nodes)
    trees = Trees(nodes[:1], 0 * nodes, 0.0 * nodes, children, np.ones((len(nodes) + 1, 2)))
    with pytest.raises(ValueError, match="deep"):
        trees.scores(ONES)

"""The methods beside their papers: against cases worked by hand, or plain textbook versions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn.metrics import log_loss
from sklearn.svm import SVC

import bagstudio
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.learn import create
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.calibration.folds import calibration_folds
from bagstudio.learn.methods.witness.diverse_density import density_loss, with_squares
from bagstudio.learn.solvers.kernel_svm import fit_svm
from bagstudio.learn.solvers.primal_svm import PrimalSVM
from bagstudio.learn.solvers.sparse_svm import SparseSVM
from tests.learn.planted import numeric_gradient, witnesses
from tests.stored import facts

FINDERS = ["apr", "diverse-density", "em-dd", "mi-svm", "witness-svm"]


def standardised(count=30, size=4, seed=0, gap=3):
    bags, y, _ = witnesses(count, size, 1, seed, width=3, gap=gap)
    return bags.map(lambda X: (X - X.mean(axis=0)) / X.std(axis=0)), y


def gaussian(A, B, gamma=0.5):
    return np.exp(-gamma * cdist(A, B, "sqeuclidean"))


def squared_hinge_svm(kernel, positive, C):
    """``|w|² + C Σ slack²`` is the hard margin on a kernel with 1 / C added to its diagonal."""
    machine = SVC(kernel="precomputed", C=1e8, tol=1e-6)
    return machine.fit(kernel + np.eye(len(kernel)) / C, positive).decision_function


@pytest.mark.parametrize("method", ["set-kernel", "mi-graph"])
@pytest.mark.parametrize("normalise", ["length", "size"])
def test_a_set_kernel_is_an_svm_on_the_sum_over_all_pairs(method, normalise):
    bags, y = standardised()
    weights = [np.ones(len(bag)) for bag in bags]
    if method == "mi-graph":
        apart = [cdist(bag, bag) for bag in bags]
        weights = [1 / (d < d.sum() / (d.size - len(d))).sum(axis=1) for d in apart]
    pairs = list(zip(bags, weights, strict=True))
    kernel = np.array([[u @ gaussian(A, B) @ v for B, v in pairs] for A, u in pairs])
    norms = np.sqrt(kernel.diagonal()) if normalise == "length" else np.sum(weights, axis=1)
    kernel /= np.outer(norms, norms)
    kernel /= kernel.diagonal().mean() - kernel.mean()
    learner = create(method, gamma=0.5, C=2.0, normalise=normalise).fit(bags, y)
    found = 2 * learner.ensemble_(bags)[:, 1]
    np.testing.assert_allclose(found, squared_hinge_svm(kernel, y, 2)(kernel), atol=0.03)


def test_the_kernel_svm_learns_each_of_three_classes_against_the_rest():
    codes = np.arange(30) % 3
    X = np.random.default_rng(0).normal(size=(30, 3)) + np.eye(3)[codes]
    kernel = gaussian(X, X)
    kernel /= 1 - kernel.mean()
    fit = fit_svm(kernel, np.arange(30), BagTargets.of(np.eye(3)[codes], None), 3.0)
    expected = [squared_hinge_svm(kernel, codes == code, 3)(kernel) for code in range(3)]
    found = 2 * (kernel @ fit.weights + fit.intercept + 1 / 3) - 1
    np.testing.assert_allclose(found.T, expected, atol=0.01)


@pytest.mark.parametrize("size", [2, 6], ids=["small groups", "larger than the features"])
def test_left_out_groups_get_the_values_of_a_fit_without_them(size):
    # Under so low a cost every row is a support vector, and the closed form is exact.
    rng, costs = np.random.default_rng(0), np.full(24, 0.02)
    features, signs = rng.normal(size=(24, 4)).astype(np.float32), rng.choice([-1, 1], 24)
    solver, groups = PrimalSVM(features), np.arange(24).reshape(-1, size)
    solver.solve(signs, costs)
    found = solver.groups_left_out(signs, costs, [groups])
    for rows in groups:
        hidden, other = np.isin(np.arange(24), rows), PrimalSVM(features)
        other.solve(signs, costs * ~hidden)
        np.testing.assert_allclose(found[rows], other.values[rows], atol=1e-5)
        stepped = solver.values_without(signs, costs, hidden)
        np.testing.assert_allclose(stepped, other.values, atol=1e-5)


def linear_program(features, signs, costs):
    """The least objective of the 1-norm SVM."""
    signed, (count, width) = features * signs[:, None], features.shape
    rows = np.column_stack([signed, -signed, signs, -signs, np.eye(count)])
    return linprog(np.r_[np.ones(2 * width), 0, 0, costs], -rows, -np.ones(count)).fun


@pytest.mark.parametrize("seed", range(12))
def test_the_1_norm_svm_reaches_the_optimum_from_wherever_it_was(seed):
    rng = np.random.default_rng(seed)
    features, signs = rng.random((30, [2, 20, 90][seed % 3])), rng.choice([-1.0, 1], 30)
    if seed % 2:
        features = features.round()[rng.integers(20, size=30)]
    solver = SparseSVM(features, signs)
    for costs in np.full(30, 0.01), np.full(30, 50.0), 2.0 * (np.arange(30) % 3 > 0):
        w, bias = solver.solve(costs)
        found = np.abs(w).sum() + costs @ np.maximum(1 - signs * (features @ w + bias), 0)
        assert found == pytest.approx(linear_program(features, signs, costs), rel=1e-3, abs=1e-3)


def test_miles_is_the_1_norm_svm_on_the_similarities_and_selects_few_instances():
    bags, y = standardised()
    learner, signs = create("miles", gamma=0.5, C=1.0).fit(bags, y), 2.0 * y - 1
    w = learner.direction_[:, 1]
    values = bags.max(gaussian(bags.X, learner.selected_.points)) @ w[w != 0]
    found = np.abs(w).sum() + np.maximum(1 - signs * (values + learner.intercept_[1]), 0).sum()
    best = linear_program(bags.max(gaussian(bags.X, bags.X)), signs, np.ones(30))
    assert found == pytest.approx(best, rel=1e-3)
    assert 0 < np.count_nonzero(w) < 20
    assert f"{np.count_nonzero(w)} of 120 instances" in learner.describe()


def test_citation_knn_is_the_majority_of_two_references_and_the_citers_among_four():
    (bags, y), new = standardised(), standardised(60, seed=1)[0]
    apart = np.array([[cdist(A, B).min() for B in bags] for A in [*bags, *new]])
    fourth, expected = np.sort(apart[:30], axis=1)[:, 4], []
    for distances in apart[30:]:
        votes = np.r_[y[distances.argsort()[:2]], y[distances < fourth]]
        expected.append(int(votes.mean() > 0.5))
    assert create("citation-knn").fit(bags, y).predict(new).tolist() == expected
    assert len(create("citation-knn", k=None).fit(bags, y).k_values_) > 1


def test_mi_svm_alternates_as_in_the_paper():
    bags, y = standardised()
    kernel, inside = gaussian(bags.X, bags.X), y[bags.bag_of] == 1
    labels, before = inside, None
    while not np.array_equal(labels, before):
        values = squared_hinge_svm(kernel, labels, 1)(kernel)
        before, labels = labels, inside & ((values > 0) | (values == bags.max(values)[bags.bag_of]))
    assert 15 < labels.sum() < 60
    learner = create("mi-svm", gamma=0.5, C=1.0).fit(bags, y)
    np.testing.assert_allclose(learner.scorers_[0].scores(bags.X)[:, 0], values, atol=0.05)


def test_the_published_witness_svm_starts_from_the_bags_means():
    bags, y = standardised()
    others, chosen, before = bags[y == 0].X, bags.mean(bags.X)[y == 1], None
    while not np.array_equal(chosen, before):
        X = np.vstack([chosen, others])
        values = squared_hinge_svm(gaussian(X, X), np.arange(len(X)) < 15, 1)(gaussian(bags.X, X))
        before, chosen = chosen, bags.X[bags.argmax(values)[y == 1]]
    learner = create("witness-svm", gamma=0.5, C=1.0, variant="published").fit(bags, y)
    np.testing.assert_allclose(learner.scorers_[0].scores(bags.X)[:, 0], values, atol=0.05)


@pytest.mark.parametrize("method", ["diverse-density", "em-dd"])
def test_the_published_diverse_density_is_the_one_point_that_positive_bags_share(method):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = rng.uniform(-10, 10, (40, 5, 2))
    X[y == 1, 0] = rng.normal([4, -3], 0.1, (20, 2))
    learner = create(method, variant="published").fit(X, y)
    centres = learner.scorers_[0].centres / learner.scaler_.factor + learner.scaler_.centre
    np.testing.assert_allclose(centres, [[4, -3]], atol=0.5)


def test_concepts_that_are_not_mixed_climb_alone():
    rng = np.random.default_rng(0)
    point = rng.normal(0, 0.5, (2, 2, 3))
    given = with_squares(rng.normal(size=(7, 3))), np.array([0, 3, 7]), np.array([True, False])
    alone = numeric_gradient(lambda at: density_loss(at, *given)[0], point[:, :1].copy(), 1e-5)
    together = density_loss(point, *given, mixed=False)[1]
    np.testing.assert_allclose(2 * together[:, :1], alone, atol=1e-4)


def test_the_published_rectangle_lies_around_the_witnesses_even_where_they_are_scattered():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = rng.normal(size=(40, 5, 2))
    X[y == 1, 0] = 9 * rng.choice([-1, 1], (20, 2))
    assert create("apr").fit(X, y).scorers_[0].inverted
    assert not create("apr", variant="published").fit(X, y).scorers_[0].inverted


def test_iterative_classification_passes_a_class_along_a_chain_until_nothing_changes():
    # Pairs of like classes teach that neighbours agree. In the chain only the first is known, and
    # the features lean slightly to the other class.
    rng, codes = np.random.default_rng(0), np.arange(200) // 2 % 2
    X = (rng.normal(size=(200, 1)) + 0.5 * codes[:, None]).astype(np.float32)
    pairs = Bags(X, np.arange(201), links=np.arange(200).reshape(-1, 2))
    labels = Labels.build(pairs.offsets, instances=codes.tolist())
    links, weights = np.column_stack([np.arange(8), np.arange(1, 9)]), 4.0 ** -np.arange(8)
    chain = Bags(np.zeros((9, 1), np.float32), np.arange(10), links=links, link_weights=weights)

    def classes(method, **params):
        out = create(method, **params).fit(pairs, labels).outputs(chain, np.r_[1, np.full(8, -1)])
        return out.instances.argmax(axis=1)[1:]

    assert not classes("supervised").any() and classes("ica").all()
    assert classes("ica", rounds=1)[0] and not classes("ica", rounds=1)[-1]


@pytest.mark.parametrize("method", FINDERS)
def test_labels_that_mean_nothing_leave_a_witness_finder_unsure(method):
    learner = create(method).fit(*witnesses(60, 4, 0, width=30)[:2])
    bags, y, _ = witnesses(400, 4, 0, 1, width=30)
    assert log_loss(y, learner.predict_proba(bags)) < 0.78


@pytest.mark.parametrize("method", [*FINDERS[1:], "miles"])
def test_near_copies_in_one_group_are_held_out_together(method):
    rng, y = np.random.default_rng(0), np.arange(120) // 3 % 2
    bags = Bags.of(rng.normal(size=(40, 2, 20)).repeat(3, 0) + rng.normal(0, 0.05, (120, 2, 20)))
    new = Bags.of(rng.normal(size=(200, 2, 20)))

    def loss(bags):
        return log_loss(np.arange(200) % 2, create(method).fit(bags, y).predict_proba(new))

    assert loss(replace(bags, groups=np.arange(120) // 3)) < loss(bags)


def test_only_as_many_folds_are_held_out_as_a_curve_needs():
    positive = np.arange(900) % 2 == 1
    assert [len(calibration_folds(positive[:n], None, 3, 0)) for n in (3, 60, 900)] == [0, 3, 1]


@pytest.mark.parametrize(
    ("name", "former"),
    [
        ("set-kernel", {"base": "ridge"}),
        ("miles", {"base": "ridge"}),
        ("ica", {"variant": "stacked", "rounds": 3}),
        ("mi-svm", {"variant": "rare-witnesses"}),
        ("citation-knn", {"distance": "mean-min", "k": None}),
    ],
)
def test_a_model_of_format_1_names_the_algorithm_that_made_it(name, former):
    model = bagstudio.load_model(facts.FORMATS[0] / "models" / f"{name}.bagmodel")
    assert former.items() <= model.learner.get_params().items()

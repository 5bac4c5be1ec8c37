from itertools import combinations

import numpy as np
import pytest

from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import auc
from bagstudio.learn.methods.proportions.base import class_weights_of_bags
from bagstudio.learn.methods.proportions.proportion_svm import labels_by_count
from bagstudio.learn.methods.witness.milboost import noisy_or_slopes
from bagstudio.learn.registry import create
from tests.learn.planted import mixtures, numeric_gradient, planted, witnesses


@pytest.mark.parametrize("y", [["a", "b", "c"], [{"a"}, {"a", "b"}, set()]])
def test_attentions_gradient_matches_finite_differences(y):
    bags, rng = planted([[2], [3], [1]], width=3)[0], np.random.default_rng(0)
    learner = create("attention", hidden=4).fit(bags, y)
    flat, X = rng.normal(0, 0.7, learner.weights_.shape), bags.X.astype(float)

    def loss(at):
        return learner.loss(at, X, bags.offsets, np.eye(3))

    expected = numeric_gradient(lambda at: loss(at)[0], flat, 1e-6)
    assert loss(flat)[1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("method", ["attention", "milboost", "novelty"])
def test_witnesses_are_found_in_new_bags(method):
    learner = create(method).fit(*witnesses(80)[:2])
    bags, y, truth = witnesses(seed=1)
    out = learner.outputs(bags)
    assert (out.bags.argmax(axis=1) == y).mean() >= 0.85
    assert truth[bags.argmax(out.instances[:, 1])][y == 1].mean() >= 0.9


def test_boosting_follows_the_gradient_of_the_noisy_or_likelihood():
    bags, holds = planted([[3], [2]])[0], np.array([[1.0], [0.0]])
    logits = np.random.default_rng(0).standard_normal((5, 1))

    def likelihood(at):
        absent = 1 / (1 + np.exp(at[:, 0]))
        return np.log(1 - absent[:3].prod()) + np.log(absent[3:].prod())

    expected = numeric_gradient(likelihood, logits, 1e-6)
    assert noisy_or_slopes(logits, bags, holds)[0] == pytest.approx(expected, abs=1e-6)


def test_novelty_needs_no_positive_bag():
    learner = create("novelty").fit(planted([[20]] * 30)[0], ["good"] * 30)
    bags, y, _ = witnesses(seed=1, gap=8)
    assert learner.classes_.tolist() == ["good", "novel"]
    assert (learner.predict(bags) == np.where(y, "novel", "good")).mean() >= 0.95


def test_novelty_notices_a_feature_that_never_varied():
    bags = planted([[20]] * 10)[0]
    bags.X[:, 0] = 0
    odd = bags.X[:20].copy()
    odd[3, 0] = 50
    assert create("novelty").fit(bags, ["good"] * 10).predict([odd]).tolist() == ["novel"]


def test_novelty_asks_for_a_background_bag():
    bags = planted([[3]] * 2)[0]
    labels = Labels.build(bags.offsets, ["bad", "bad"], classes=["good"])
    with pytest.raises(LabelError, match="learns from 'good' bags"):
        create("novelty").fit(bags, labels)


@pytest.mark.parametrize("found", [5, 12])
def test_the_witness_rate_is_estimated(found):
    bags, y, truth = witnesses(found=found)
    learner = create("witness-rate").fit(bags, y)
    assert learner.rate_ == pytest.approx(found / 20, abs=0.08)
    assert (learner.outputs(bags).instances.argmax(axis=1) == truth).mean() > 0.95


def test_inherit_combines_its_instances_as_asked():
    bags, y, _ = witnesses(found=20, gap=1.5)
    out = create("inherit", combiner="max").fit(bags, y).outputs(bags)
    assert out.bags[:, 1] == pytest.approx(bags.max(out.instances[:, 1]))


def test_class_sums_follow_exactly_from_pure_class_means():
    counts = np.array([[3, 1], [1, 1], [1, 4]])
    sizes, means = counts.sum(axis=1), np.array([[1.0, -2], [4, 0.5]])
    shares = counts / sizes[:, None]
    sums = class_weights_of_bags(shares, sizes).T @ (shares @ means)
    assert sums == pytest.approx(counts.sum(axis=0)[:, None] * means, abs=1e-3)


def test_labels_by_count_are_the_best_that_fit_the_count():
    scores = np.random.default_rng(0).standard_normal(6)
    signs = labels_by_count(scores, Bags.of([np.zeros((6, 1))]), np.array([1 / 3]))

    def hinge(chosen):
        return (np.maximum(1 - np.where(np.isin(range(6), chosen), scores, -scores), 0) ** 2).sum()

    assert tuple(np.flatnonzero(signs > 0)) == min(combinations(range(6), 2), key=hinge)


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("mean-map", {}),
        ("proportion-svm", {}),
        ("proportion-svm", {"kernel": "rbf"}),
        ("joint", {"assumption": "proportions"}),
        ("auto-instances", {"assumption": "proportions"}),
    ],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_proportions_alone_give_instances_shares_and_the_largest_class(method, params, classes):
    learner = create(method, **params).fit(*mixtures(classes=classes)[:2])
    bags, _, truth = mixtures(classes=classes, seed=1)
    out, shares = learner.outputs(bags), bags.mean(np.eye(classes)[truth])
    assert (out.instances.argmax(axis=1) == truth).mean() > 0.95
    assert np.abs(bags.mean(out.instances) - shares).mean() < 0.04
    assert auc(shares[:, 0] == shares.max(axis=1), out.bags[:, 0]) > 0.97

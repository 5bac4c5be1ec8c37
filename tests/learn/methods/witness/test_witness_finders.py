"""The classic "at least one" methods."""

import numpy as np
import pytest

from bagstudio.core.bags import Bags
from bagstudio.core.errors import BackgroundError, LabelError, TooLargeError
from bagstudio.core.metrics import auc
from bagstudio.learn.methods.witness import base as witness_finder
from bagstudio.learn.methods.witness.apr import discriminating, grow
from bagstudio.learn.methods.witness.diverse_density import density_loss, with_squares
from bagstudio.learn.registry import create
from tests.learn.planted import numeric_gradient, witnesses

METHODS = ["apr", "diverse-density", "em-dd", "mi-svm", "witness-svm"]


@pytest.mark.parametrize("method", METHODS)
def test_finds_the_one_witness_among_twenty(method):
    params = {"variant": "rare-witnesses"} if method == "mi-svm" else {}
    learner = create(method, **params).fit(*witnesses(60, found=1, gap=7)[:2])
    bags, y, truth = witnesses(found=1, seed=1, gap=7)
    out = learner.outputs(bags)
    assert auc(truth == 1, out.instances[:, 1]) > 0.97
    assert (out.bags.argmax(axis=1) == y).mean() >= 0.85
    np.testing.assert_allclose(out.bags[:, 1], bags.max(out.instances[:, 1]))


def test_diverse_density_is_the_noisy_or_of_gaussian_bumps():
    X, offsets = np.array([[0.0], [1], [2], [3]]), np.array([0, 2, 4])
    point = np.array([[[0.5]], [[np.log(2)]]])
    miss = 1 - np.exp(-2 * (X[:, 0] - 0.5) ** 2 - 0.02)
    loss = density_loss(point, with_squares(X), offsets, np.array([True, False]))[0]
    assert loss == pytest.approx(-np.log((1 - miss[0] * miss[1]) * miss[2] * miss[3]))


@pytest.mark.parametrize("shape", [(7, 3), (2, 7, 3)], ids=["shared rows", "rows per concept"])
@pytest.mark.parametrize("spread", [1, 6], ids=["near", "far"])
def test_the_diverse_density_gradient(shape, spread):
    rng = np.random.default_rng(0)
    X, point = rng.normal(0, spread, shape), rng.normal(0, 0.5, (2, 2, 3))
    given = np.concatenate([X * X, X], -1), np.array([0, 3, 4, 7]), np.array([True, True, False])
    expected = numeric_gradient(lambda at: density_loss(at, *given)[0], point, 1e-5)
    np.testing.assert_allclose(density_loss(point, *given)[1], expected, atol=1e-4, rtol=1e-4)


def test_a_rectangle_grows_by_the_instances_that_widen_it_least():
    bags = Bags.of([[[9, 9], [1, 0]], [[0, 2], [-7, 0]], [[0, -2.5], [1, 3]]])
    assert grow(bags, bags.X, np.zeros(2)).tolist() == [1, 2, 5]


def test_only_features_that_rule_something_out_are_kept():
    excess = np.array([[2, 2, -1, -1], [-1, 3, -1, 0.1], [-1, -1, -1, 0.2], [-1, -1, -1, -1]])
    assert discriminating(excess, margin=1).tolist() == [1, 3]


def test_a_class_that_every_bag_holds_is_expected_and_cannot_be_learned_alone():
    bags, y, _ = witnesses(12)
    learner = create("mi-svm").fit(bags, [{"wind", "bird"} if held else {"wind"} for held in y])
    assert learner.predict_proba(bags).round().tolist() == [[held, 0, 1] for held in y]
    with pytest.raises(LabelError, match="bags that do not"):
        create("mi-svm").fit(bags, [{"wind", "bird"}] * 12)


@pytest.mark.parametrize("method", METHODS)
def test_asks_for_a_background_and_refuses_too_much_at_once(method, monkeypatch):
    bags, y, _ = witnesses(4)
    with pytest.raises(BackgroundError):
        create(method).fit(bags, np.array(["cat", "dog"])[y])
    monkeypatch.setattr(witness_finder, "MAX_VALUES", 100)
    with pytest.raises(TooLargeError, match="joint"):
        create(method).fit(bags, y)

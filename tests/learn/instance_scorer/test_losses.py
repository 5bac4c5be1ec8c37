import numpy as np
import pytest

from bagstudio.core.labels import Labels
from bagstudio.learn.instance_scorer.batches import BagBatch
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.losses import joint_loss, pool
from bagstudio.learn.instance_scorer.network import ScorerNetwork
from tests.learn.planted import numeric_gradient

OFFSETS = np.array([0, 3, 5, 9, 11, 12])
MIXED = ["a", "b", {"a": 1, "b": 2, "c": 1}, None, "c"]
PAINTED = [None] * 3 + ["b"] + [None] * 5 + ["c", "a", None]


def mixed_targets(background):
    return LossTargets.of(Labels.build(OFFSETS, MIXED, PAINTED), background, "at-least-one")


def test_pooling_is_the_log_of_the_mean_likelihood_ratio():
    pooled, parts = pool(np.log([[1.0, 2, 9, 5]]), np.array([0, 3, 4]))
    assert np.exp(pooled[0]) == pytest.approx([4, 5])
    assert parts[0] == pytest.approx([1 / 12, 2 / 12, 9 / 12, 1])


def test_pooling_neither_overflows_nor_grows_with_the_bag():
    pooled, _ = pool(np.full((1, 1001), 500, np.float32), np.array([0, 1, 1001]))
    assert pooled[0] == pytest.approx([500, 500])


def test_the_count_loss_is_zero_at_the_labelled_shares_and_cross_entropy_for_one():
    def loss(proba, label):
        labels = Labels.build(np.array([0, len(proba)]), [label])
        logits = np.log(np.divide([proba], np.subtract(1, proba)))
        return joint_loss(logits, np.zeros(1), LossTargets.of(labels, None, "proportions"))[0]

    assert loss([0.1, 0.4], {"a": 3, "b": 1}) == pytest.approx(0, abs=1e-9)
    assert loss([0.2], {"a": 0, "b": 1}) == pytest.approx(-np.log(0.2))


@pytest.mark.parametrize(("background", "sharpness"), [(0, 1.0), (1, 0.25), (None, 1.0)])
def test_the_joint_gradient_matches_finite_differences(background, sharpness):
    targets, rng = mixed_targets(background), np.random.default_rng(0)
    count = len(targets.scored)
    logits, shift = rng.standard_normal((count, 12)), rng.standard_normal(count)
    _, slope, shift_slope = joint_loss(logits, shift, targets, sharpness)
    by_logits = numeric_gradient(
        lambda z: joint_loss(z, shift, targets, sharpness)[0], logits, 1e-6
    )
    by_shift = numeric_gradient(lambda s: joint_loss(logits, s, targets, sharpness)[0], shift, 1e-6)
    assert slope == pytest.approx(by_logits, abs=1e-6)
    assert shift_slope == pytest.approx(by_shift, abs=1e-6)


@pytest.mark.parametrize("hidden", [0, 3])
def test_a_networks_gradient_matches_finite_differences(hidden):
    rng = np.random.default_rng(1)
    X = rng.standard_normal((12, 4))
    batches = [BagBatch(np.arange(5), mixed_targets(0), lambda: X, True)]
    network = ScorerNetwork(4, 2, hidden)
    flat = rng.normal(0, 0.5, network.start(rng).shape)
    expected = numeric_gradient(lambda at: network.loss(at, batches)[0], flat, 1e-3)
    assert network.loss(flat, batches)[1] == pytest.approx(expected, abs=2e-3)


def test_paint_shows_that_a_class_is_there_but_not_that_another_is_absent():
    targets = mixed_targets(0)
    assert targets.holds[:, 3].tolist() == [False, True]
    assert (targets.hold_weights[:, 3] > 0).tolist() == [False, True]

import numpy as np
import pytest

from bagstudio.core.bags import Bags
from bagstudio.learn import create
from bagstudio.learn.calibration.shares import shifted_to


def mixtures(seed, count, low, high, classes=2):
    """Bags of overlapping classes, of which the last has a share between ``low`` and ``high``."""
    random = np.random.default_rng(seed)
    last = random.uniform(low, high, (count, 1))
    rates = np.hstack([random.dirichlet(np.ones(classes - 1), count) * (1 - last), last])
    members = np.eye(classes)[[random.choice(classes, 100, p=row) for row in rates]]
    features = random.normal(size=(count, 100, 5))
    features[..., : classes - 1] += 1.5 * members[..., 1:]
    return Bags.of(features), members.mean(axis=1)


def trained(method, classes=2):
    bags, shares = mixtures(0, 80, 0, 0.4, classes)
    return create(method).fit(bags, [dict(enumerate(row)) for row in shares])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["auto-instances", "joint", "mean-map", "proportion-svm"])
def test_shares_far_from_the_training_range_are_not_shrunk(method, classes):
    learner = trained(method, classes)
    for span, most in (((0, 0.4), 0.09), ((0.6, 0.9), 0.12)):
        bags, truth = mixtures(1, 200, *span, classes)
        out = learner.outputs(bags)
        assert np.abs(bags.mean(out.instances) - truth).sum(axis=1).mean() / 2 < most
        low, high = np.moveaxis(out.share_intervals, -1, 0)
        covered = ((low <= truth) & (truth <= high)).mean()
        assert covered > 0.8 and (covered < 0.97 or span[0])


def test_a_bag_without_the_class_reads_near_zero():
    bags, _ = mixtures(1, 100, 0, 0)
    assert bags.mean(trained("auto-instances").outputs(bags).instances)[:, 1].mean() < 0.04


def test_a_shift_reaches_any_shares_and_keeps_the_order():
    logits = np.random.default_rng(0).normal(0, 8, (300, 3)).astype(np.float32)
    shares = np.array([[0.2, 0.3, 0.5], [0, 1, 0], [0.9, 0.1, 0]])
    proba = shifted_to(logits, np.array([0, 100, 200, 300]), shares)
    np.testing.assert_allclose(proba.reshape(3, 100, 3).mean(axis=1), shares, atol=2e-3)
    moved = np.log(proba[:100, 0] / proba[:100, 1]) - (logits[:100, 0] - logits[:100, 1])
    assert np.ptp(moved) < 1e-3

"""SI-MI: training on instances and deciding whole sets."""

import itertools

import numpy as np
import pytest

from bagstudio.core.bags import Bags
from bagstudio.core.errors import InputError
from bagstudio.learn.methods.sets.assignment import each_once
from bagstudio.learn.registry import create


def drawn(sets, seed, gap=1.5):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(len(codes), 4)) + gap * np.eye(4)[codes] for codes in sets]


def new(method, assumption):
    told = {"scenario": "SI-MI", "assumption": assumption} if method == "auto" else {}
    y = np.arange(160) % 4
    return create(method, **told).fit(drawn(y[:, None], 0), y)


def assigned(proba, named=None, background=None):
    named = None if named is None else np.array([named], bool)
    return each_once(Bags.of([proba]), np.array(proba), named, background).assigned.tolist()


@pytest.mark.parametrize("size", [2, 4, 5])
def test_the_assignment_is_the_best_of_all_permutations(size):
    for proba in np.random.default_rng(0).dirichlet(np.ones(5), (20, size)):
        orders = itertools.permutations(range(5), size)
        best = max(orders, key=lambda order: proba[np.arange(size), order].prod())
        assert assigned(proba) == list(best)


def test_only_named_classes_are_assigned():
    proba = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1]]
    assert assigned(proba) == [0, 1]
    assert assigned(proba, [0, 1, 1]) == [2, 1]
    assert assigned(proba, [0, 0, 0]) == [0, 1]
    with pytest.raises(InputError, match="bags by classes"):
        assigned(proba, [1, 1])


def test_spare_instances_are_background_or_else_of_their_likeliest_class():
    proba = [[0.1, 0.8, 0.1], [0.2, 0.7, 0.1], [0.3, 0.5, 0.2], [0.9, 0.05, 0.05]]
    assert assigned(proba, background=0) == [1, 0, 0, 0]
    assert assigned(proba) == [1, 1, 2, 0]


def test_probabilities_expect_each_class_at_most_once():
    proba = np.array([[0.9, 0.05, 0.05], [0.6, 0.3, 0.1]])
    out = each_once(Bags.of([proba]), proba, None, None)
    assert out.instances.sum(axis=0).max() == pytest.approx(1, abs=0.01)
    assert out.instances.argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize("method", ["full-class", "auto"])
def test_deciding_together_gets_more_whole_sets_right(method):
    learner, sets = new(method, "each-once"), np.tile(np.arange(4), (100, 1))
    bags = drawn(sets, 1)
    together = learner.outputs(bags).assigned.reshape(-1, 4)
    alone = learner.predict(np.concatenate(bags)).reshape(-1, 4)
    assert (together == sets).all(axis=1).mean() > (alone == sets).all(axis=1).mean() + 0.25


@pytest.mark.parametrize("method", ["vote", "pooled-distance", "subset-kernel", "auto"])
def test_a_set_is_classified_better_than_its_instances(method):
    learner, y = new(method, "all-same"), np.arange(100) % 4
    bags = drawn(np.repeat(y[:, None], 7, axis=1), 1)
    assert learner.score(np.concatenate(bags), np.repeat(y, 7)) < 0.8 < 0.9 < learner.score(bags, y)


def test_pooled_distances_can_overrule_the_majority():
    bag = [[[4.0], [4.0], [9.0]]]
    assert create("pooled-distance").fit([[0.0], [10.0]], "ab").predict(bag).tolist() == ["b"]
    voter = create("vote", base="nearest-mean", combiner="vote").fit([[0.0], [10.0]], "ab")
    assert voter.predict(bag).tolist() == ["a"]


def test_auto_counts_a_common_class_once_and_not_for_each_instance():
    y = (np.arange(400) % 10 == 0).astype(int)
    learner = create("auto", scenario="SI-MI").fit(drawn(y[:, None], 0, gap=1), y)
    bags = drawn(np.ones((30, 20), int), 1, gap=1)
    assert (
        learner.score(np.concatenate(bags), [1] * 600) < 0.5 < 0.9 < learner.score(bags, [1] * 30)
    )


def test_auto_is_no_surer_of_a_set_whose_instances_repeat_each_other():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    bags = [row + rng.normal(0, 0.01, (8, 4)) for row in drawn(y[:, None], 0, gap=1)]
    learner = create("auto", scenario="SI-MI", assumption="all-same").fit(bags, y)
    single = learner.predict_proba([bag[:1] for bag in bags])
    np.testing.assert_allclose(learner.predict_proba(bags), single, atol=0.02)

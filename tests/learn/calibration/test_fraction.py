from dataclasses import replace

import numpy as np
import pytest

from bagstudio.core.bags import Bags
from bagstudio.core.errors import InputError
from bagstudio.learn import create


def lungs(seed, count):
    """Bags of 40 that are ill from 12 diseased instances on."""
    random = np.random.default_rng(seed)
    diseased = np.arange(40) < random.integers(0, 25, count)[:, None]
    bags = random.normal(size=(count, 40, 3)) + 6 * diseased[..., None] * [1, 0, 0]
    return Bags.of(bags), np.where(diseased.sum(axis=1) >= 12, "ill", "normal")


@pytest.mark.parametrize(
    ("method", "params"),
    [("auto", {}), ("auto", {"scenario": "MI-SI"}), ("joint", {"assumption": "fraction"})],
)
def test_a_bag_has_its_class_exactly_when_its_share_reaches_the_fraction(method, params):
    learner = create(method, fraction=0.3, **params).fit(*lungs(0, 60))
    bags, truth = lungs(1, 200)
    out = learner.outputs(bags)
    ill = out.bags[:, 0] > 0.5
    np.testing.assert_array_equal(ill, bags.sum(out.instances)[:, 0] > 11.5)
    assert (ill == (truth == "ill")).mean() > 0.95


def test_the_combiner_takes_the_fraction():
    bags, labels = lungs(0, 60)
    low, high = (create("inherit", combiner="fraction", fraction=f) for f in (0.3, 0.8))
    calls = [(learner.fit(bags, labels).predict(bags) == "ill").sum() for learner in (low, high)]
    assert calls[0] > calls[1]


def test_a_fraction_under_another_assumption_is_refused():
    with pytest.raises(InputError, match="needs the assumption fraction"):
        create("auto", assumption="at-least-one", fraction=0.3).fit(*lungs(0, 10))


def reviews(seed, count, parts):
    """Texts of 2 to 30 sentences, of which a part is warm in bad ones and another in good ones."""
    random = np.random.default_rng(seed)
    good, sizes = np.arange(count) % 2, random.integers(2, 31, count)
    texts = [
        random.normal(size=(size, 8)) + 2.5 * (random.random((size, 1)) < parts[g]) * np.eye(8)[0]
        for g, size in zip(good, sizes, strict=True)
    ]
    bags = Bags.of(texts)
    boxes = np.tile(np.int32([0, 0, 1, 1]), (bags.n_instances, 1))
    return replace(bags, ordered=True, boxes=boxes), np.where(good, "good", "other")


def test_a_bag_of_few_instances_is_less_sure_than_many_of_the_same():
    learner = create("auto", scenario="MI-SI", assumption="fraction", background="other")
    learner.fit(*reviews(0, 60, (0.3, 0.7)))
    warm = 2.5 * np.eye(8)[:1]
    few, many = learner.predict_proba([warm.repeat(2, 0), warm.repeat(30, 0)])[:, 0]
    assert 0.5 < few < many - 0.01


@pytest.mark.parametrize(("parts", "by_tone"), [((0.3, 0.7), True), ((0, 0.08), False)])
def test_texts_are_judged_by_their_tone_only_where_that_validates_far_better(parts, by_tone):
    learner = create("auto", scenario="MI-SI", assumption="at-least-one", background="other")
    for train in (learner.fit, learner.update):
        assert ("weighs all of a bag" in train(*reviews(0, 200, parts)).describe()) == by_tone

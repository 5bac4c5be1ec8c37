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

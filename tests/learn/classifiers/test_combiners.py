import numpy as np
import pytest

from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.combiners import COMBINERS, combine, combine_sets


def bags_of(*sizes):
    return Bags.of([np.zeros((size, 1)) for size in sizes])


def binary(*positive):
    return np.column_stack([1 - np.array(positive), positive])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("noisy-or", 1 - 0.9 * 0.8 * 0.4),
        ("max", 0.6),
        ("mean", 0.3),
        ("product", 0.012 / (0.012 + 0.288)),
        ("vote", 1 / 3),
    ],
)
def test_combiners_match_hand_worked_values(name, expected):
    proba = binary(0.1, 0.2, 0.6)
    assert combine(name, proba, bags_of(3), 0)[0, 1] == pytest.approx(expected, abs=1e-4)
    assert combine(name, proba[:, ::-1], bags_of(3), 1)[0, 0] == pytest.approx(expected, abs=1e-4)


def test_fraction_asks_for_enough_instances():
    proba = binary(1, 0, 0, 0, 1, 0, 0, 0, 0)
    assert combine("fraction", proba, bags_of(4, 5), 0, 0.25)[:, 1] == pytest.approx([1, 0])


def test_a_tied_vote_goes_to_the_surer_instance():
    assert combine("vote", binary(0.4, 0.9), bags_of(2), None).argmax() == 1


def test_noisy_or_tells_classes_apart_in_a_huge_bag():
    proba = np.tile([0.7, 0.1, 0.2], (5000, 1))
    assert combine("noisy-or", proba, bags_of(5000), 0).argmax() == 2


@pytest.mark.parametrize("name", COMBINERS)
@pytest.mark.parametrize("background", [None, 1])
def test_rows_sum_to_one_even_for_certain_instances(name, background):
    proba = np.vstack([np.eye(3), np.random.default_rng(0).dirichlet([1, 1, 1], 6)])
    assert combine(name, proba, bags_of(1, 2, 6), background).sum(axis=1) == pytest.approx(1)


def test_sets_give_each_class_its_own_chance():
    proba = np.array([[0.1, 0.9, 0.0], [0.2, 0.0, 0.8]])
    assert combine_sets("max", proba, bags_of(2), 0)[0] == pytest.approx([0.02, 0.9, 0.8])

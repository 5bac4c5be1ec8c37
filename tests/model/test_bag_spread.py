"""Drift is a move of many bags together, and not another mixture of the classes."""

import numpy as np
import pytest

from bagstudio.model.bag_spread import BagSpread


@pytest.mark.parametrize("features", [1, 4, 60])
def test_a_shift_is_drift_and_a_run_of_one_class_is_not(features):
    rng, codes = np.random.default_rng(0), np.arange(40) % 2
    means = rng.normal(size=(40, features)) + 8 * codes[:, None]
    spread, new = BagSpread.fit(means, codes, np.arange(40)), rng.normal(size=(20, features))
    assert spread.drift(spread.offsets(new)) < 1 > spread.drift(spread.offsets(new + 8))
    assert spread.drift(spread.offsets(new - 2)) > 1


def test_too_few_groups_or_equal_bags_give_no_measure():
    codes = np.zeros(12, int)
    assert BagSpread.fit(np.arange(12.0)[:, None], codes, np.arange(12) % 3) is None
    assert BagSpread.fit(np.ones((12, 3)), codes, np.arange(12)) is None

"""What a model file holds is declared, and checked as it is loaded."""

import numpy as np
import pytest

from bagstudio.learn.registry import create
from bagstudio.learn.state import pack, unpack


@pytest.fixture
def packed():
    arrays, bags = {}, [np.full((2, 2), value) + np.eye(2) for value in (0, 1, 8, 9)]
    return pack(create("bag-knn").fit(bags, [*"aabb"]), arrays), arrays


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("gamma_", "1"),
        ("weights_", [1.0]),
        ("k_values_", [1, 2.5]),
        ("k_values_", {"tuple": [1]}),
        ("background_", 0.0),
        ("calibration_", None),
        ("voters_", {"part": "extremes", "fields": {"dict": {}}}),
    ],
)
def test_a_fitted_field_of_another_type_is_refused(packed, name, value):
    packed[0]["fitted"]["dict"][name] = value
    with pytest.raises(ValueError, match=f"{name} has the wrong type"):
        unpack(*packed)


def test_a_field_of_a_part_is_checked_too(packed):
    packed[0]["fitted"]["dict"]["voters_"]["fields"]["dict"]["distance"] = 1
    with pytest.raises(ValueError, match="distance has the wrong type"):
        unpack(*packed)


def test_a_missing_or_undeclared_field_is_refused(packed):
    fitted = packed[0]["fitted"]["dict"]
    votes = fitted.pop("votes_")
    with pytest.raises(ValueError, match="no votes_"):
        unpack(*packed)
    fitted |= {"votes_": votes, "other_": 1}
    with pytest.raises(KeyError, match="other_"):
        unpack(*packed)

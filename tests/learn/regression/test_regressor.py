"""What every method promises for a number, and what ``auto`` finds in planted ones."""

import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, save
from sklearn.base import clone, is_regressor
from sklearn.model_selection import cross_val_score

from bagstudio.core.arrays import offsets_of
from bagstudio.core.errors import InputError, LabelError
from bagstudio.core.progress import Cancelled, watch
from bagstudio.learn import Bags, Count, Grade, Number, Regressor, create, list_methods
from bagstudio.learn.regression.intervals import ErrorSpread
from bagstudio.learn.regression.network import _Loss
from bagstudio.learn.state import pack, unpack

METHODS = [info.id for info in list_methods() if "number" in info.labels]
each_method = pytest.mark.parametrize("method", METHODS)


def planted(count=60, aggregate="mean", seed=0, value=lambda X: 2 * X[:, 0] - X[:, 1], noise=0.1):
    """Bags, their numbers, and the instances' true values."""
    rng = np.random.default_rng(seed)
    offsets = offsets_of(rng.integers(3, 15, count))
    bags = Bags(rng.standard_normal((offsets[-1], 4), np.float32), offsets)
    values = value(bags.X).astype(float)
    y = getattr(bags, aggregate)(values)
    return bags, y + noise * y.std() * rng.standard_normal(count), values


@each_method
def test_it_beats_a_constant_and_predicts_the_same_once_stored(method):
    (bags, y, _), (new, truth, _) = planted(100), planted(seed=1)
    regressor = Regressor(method=method).fit(bags, y)
    assert regressor.score(new, truth) > 0.4
    arrays = {}
    description = json.dumps(pack(regressor, arrays))
    again = unpack(json.loads(description), load(save(arrays))).estimates(new)
    first = regressor.estimates(new)
    for name in ("value", "low", "high", "instances"):
        assert getattr(again, name) == pytest.approx(getattr(first, name), abs=1e-5)
    assert regressor.estimates(new[5:7]).value == pytest.approx(first.value[5:7], abs=1e-3)
    assert again.instances.shape == (new.n_instances,) and regressor.describe().endswith(".")


@each_method
def test_the_unit_of_the_numbers_and_unlabelled_bags_change_nothing(method):
    bags, y, _ = planted(30)
    plain = Regressor(method=method).fit(bags, y).predict(bags)
    assert Regressor(method=method).fit(bags, 1e6 * y).predict(bags) / 1e6 == pytest.approx(
        plain, abs=0.02
    )
    twice = bags[np.tile(np.arange(30), 2)]
    partly = Regressor(method=method).fit(twice, [*y, *[None] * 30])
    assert partly.predict(bags) == pytest.approx(plain, abs=0.1)


@each_method
@pytest.mark.parametrize("X", [np.ones((3, 2)), np.eye(3), np.arange(6.0).reshape(3, 2) * 1e9])
def test_three_bags_of_one_give_finite_answers(method, X):
    estimates = Regressor(method=method).fit(X, [1.5, -2, 7]).estimates([*X, X * 1e6])
    assert (
        np.isfinite([estimates.low, estimates.high]).all()
        and np.isfinite(estimates.instances).all()
    )


@each_method
def test_an_update_follows_changed_labels(method):
    bags, y, _ = planted(80)
    assert Regressor(method=method).fit(bags, y).update(bags, -y).score(bags, -y) > 0.5


@pytest.mark.parametrize("aggregate", ["mean", "sum", "max"])
def test_validation_finds_the_aggregate_and_the_values_of_the_instances(aggregate):
    (bags, y, _), (new, truth, values) = planted(150, aggregate), planted(2000, aggregate, 1)
    estimates = Regressor().fit(bags, y).estimates(new)
    assert estimates.aggregate == aggregate and abs(estimates.instances - values).mean() < 0.15
    assert 0.85 <= np.mean((estimates.low <= truth) & (truth <= estimates.high)) <= 0.95


def test_a_number_that_no_instance_has_comes_from_the_whole_bag():
    bags, new = planted(200)[0], planted(seed=1)[0]
    y, truth = (np.array([np.ptp(X[:, 0]) for X in some]) for some in (bags, new))
    regressor = Regressor().fit(bags, y)
    assert regressor.aggregate_ == "none" and regressor.score(new, truth) > 0.8


def test_concentrations_over_decades_get_positive_intervals_that_grow_with_them():
    (bags, y, _), (new, truth, _) = planted(150), planted(1000, seed=1)
    estimates = Regressor().fit(bags, 10**y).estimates(new)
    assert estimates.low.min() > 0 and abs(np.log10(estimates.value) - truth).mean() < 0.12
    assert new.mean(estimates.instances) == pytest.approx(estimates.value, rel=1e-4)


def test_intervals_allow_for_what_the_bags_of_a_group_share():
    rng, groups = np.random.default_rng(0), np.arange(600) // 4
    X = rng.normal(size=(150, 5))[groups] + 0.01 * rng.normal(size=(600, 5))
    bags, y = replace(Bags.of(X), groups=groups), rng.normal(size=150)[groups]
    estimates = Regressor().fit(bags[:200], y[:200]).estimates(bags[200:])
    assert np.mean((estimates.low <= y[200:]) & (y[200:] <= estimates.high)) > 0.8


def test_intervals_widen_where_errors_grow():
    rng = np.random.default_rng(0)
    estimates = rng.uniform(1, 10, 500)
    spread = ErrorSpread.fit(estimates, np.ones(500), estimates * rng.normal(size=500))
    narrow, wide = spread(np.array([2.0, 9.0]), np.ones(2))
    assert (narrow, wide) == pytest.approx((1.645 * 2, 1.645 * 9), rel=0.35)


@pytest.mark.parametrize("aggregate", ["mean", "sum", "max"])
def test_the_gradient_of_the_network_is_that_of_its_loss(aggregate):
    bags, y, _ = planted(10, aggregate)
    loss, rng = _Loss(bags, y, aggregate, 3, 0.5, 0.1), np.random.default_rng(0)
    point = loss.start(rng) + 0.1
    step = 1e-3 * rng.normal(size=len(point))
    change = (loss(point + step)[0] - loss(point - step)[0]) / 2
    assert change == pytest.approx(loss(point)[1] @ step, rel=0.05)


def test_counts_and_grades_come_back_as_such():
    bags, y, _ = planted(aggregate="sum", value=lambda X: X[:, 0] > 0, noise=0)
    counts = Regressor().fit(bags, [Count(int(n)) for n in y]).predict(bags)
    assert counts.dtype.kind == "i" and abs(counts - y).mean() < 1
    scale = ("few", "some", "many")
    grades = [Grade(scale[at], scale) for at in np.digitize(y, [3, 6])]
    regressor = Regressor().fit(bags, grades)
    assert set(regressor.predict(bags)) == set(scale) and regressor.score(bags, grades) > 0.7


def test_scikit_learn_can_drive_it():
    bags, y, _ = planted()
    regressor = clone(Regressor(method="joint", params={"hidden": 4}, aggregate="mean"))
    assert is_regressor(regressor) and cross_val_score(regressor, bags, y, cv=3).min() > 0.9


def test_it_can_be_cancelled():
    bags, y, _ = planted()
    with pytest.raises(Cancelled), watch(cancelled=lambda: True):
        Regressor().fit(bags, y)


def test_labels_and_parameters_that_cannot_work_are_refused():
    bags, y, _ = planted(4)
    with pytest.raises(LabelError, match="a class, and others a number"):
        Regressor().fit(bags, [Number(1), Number(2), Number(3), "good"])
    with pytest.raises(LabelError, match="Every label is '2'"):
        Regressor().fit(bags, [2, 2, 2, 2])
    with pytest.raises(LabelError, match="cannot be a label"):
        Regressor().fit(bags, [1, 2, 3, np.inf])
    with pytest.raises(InputError, match="can only be ridge"):
        Regressor(method="statistics", params={"base": "svm"}).fit(bags, y)
    with pytest.raises(LabelError, match="Regressor"):
        create("auto").fit(bags, y)

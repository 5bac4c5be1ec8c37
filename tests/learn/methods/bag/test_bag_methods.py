"""The methods that classify a bag as a whole, beyond what the contract suite asks of all."""

from dataclasses import replace

import numpy as np
import pytest

from bagstudio.core import bags as bags_module
from bagstudio.core.bags import Bags
from bagstudio.core.errors import BackgroundError, LabelError, TooLargeError
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import auc
from bagstudio.core.store import RowStore
from bagstudio.formats.readers.bag_files import FilePart
from bagstudio.learn import create
from bagstudio.learn.classifiers.fitting import BASES
from bagstudio.learn.kernels import bag_distances
from bagstudio.learn.kernels.bag_distances import DISTANCES
from bagstudio.learn.methods.bag import bag_knn
from bagstudio.learn.methods.bag import base as bag_learner
from bagstudio.learn.state import pack, unpack
from tests.learn.planted import planted, witnesses

METHODS = [
    "auto-bags",
    "set-kernel",
    "divergence-kernel",
    "subspace-kernel",
    "mi-graph",
    "bag-knn",
    "citation-knn",
    "statistics",
    "bag-of-words",
    "dissimilarity",
    "miles",
    "two-level",
]


def easy(seed=0, count=24):
    return witnesses(count, 8, 4, seed, width=4, gap=8)[:2]


def reloaded(learner):
    arrays = {}
    return unpack(pack(learner, arrays), arrays)


def banded(seed):
    """A bag is positive if it holds 3 to 5 instances of a concept: neither fewer nor more."""
    found = np.tile([0, 3, 1, 4, 7, 5, 8, 4], 10)
    return planted(np.column_stack([np.full(80, 12), found]), seed, 3, 10)[0], np.arange(80) % 2


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("method", ["bag-knn", "citation-knn", "dissimilarity"])
def test_every_distance_serves_every_method(method, distance):
    def apart(seed):
        return witnesses(16, 4, 4, seed, width=3, gap=8)[:2]

    assert reloaded(create(method, distance=distance).fit(*apart(0))).score(*apart(1)) > 0.85


@pytest.mark.parametrize("base", BASES)
def test_every_base_classifier_serves_an_embedding(base):
    assert reloaded(create("statistics", base=base).fit(*easy())).score(*easy(1)) > 0.9


def test_a_base_classifier_learns_sets_one_class_at_a_time():
    counts = np.tile([[6, 0, 0], [3, 3, 0], [3, 0, 3], [2, 2, 2]], (6, 1))
    sets = [{name for name, count in zip("ab", row[1:], strict=True) if count} for row in counts]
    learner = create("statistics", base="logistic").fit(planted(counts, 0, 3, 9)[0], sets)
    assert learner.score(planted(counts, 1, 3, 9)[0], sets) > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_a_class_with_one_bag_is_still_recognised(method):
    counts, names = 6 * np.eye(3, dtype=int), np.array(["a", "b", "c"])
    codes = [0, 0, 0, 0, 0, 1, 1, 2]
    learner = create(method).fit(planted(counts[codes], 0, 2, 30)[0], names[codes])
    assert learner.predict(planted(counts, 1, 2, 30)[0]).tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("method", ["auto-bags", "set-kernel", "bag-knn"])
def test_near_copies_in_one_group_give_no_false_confidence(method):
    rng = np.random.default_rng(0)
    patients, y = rng.normal(size=(40, 1, 20)), np.arange(40) % 2
    bags = Bags.of(patients.repeat(3, axis=0) + rng.normal(0, 0.05, (120, 4, 20)))
    new = Bags.of(rng.normal(size=(100, 4, 20)))

    def confidence(bags):
        return create(method).fit(bags, y.repeat(3)).predict_proba(new).std()

    grouped = confidence(replace(bags, groups=np.arange(120) // 3))
    assert grouped < 0.15 and grouped < confidence(bags) / 2


@pytest.mark.parametrize("method", METHODS)
def test_past_its_limits_a_method_samples_and_still_learns(method, monkeypatch):
    for name in ("methods.bag.base", "auto.bags", "methods.bag.dissimilarity"):
        monkeypatch.setattr(f"bagstudio.learn.{name}.MAX_REFERENCES", 12)
    monkeypatch.setattr(bag_learner, "MAX_BAGS", 40)
    monkeypatch.setattr(bag_knn, "MAX_VOTERS", 12)
    monkeypatch.setattr(bag_distances, "REFERENCE_INSTANCES", 48)
    params = {"distance": "mean-min"} if method == "citation-knn" else {}
    learner = create(method, **params).fit(*easy(count=60))
    bags, y, truth = witnesses(20, 8, 4, 1, width=4, gap=8)
    assert learner.score(bags, y) >= 0.85
    assert auc(truth == 1, learner.outputs(bags).instances[:, 1]) > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_features_in_files_give_the_same_model(method, tmp_path, monkeypatch):
    bags, y = easy()
    expected = create(method).fit(bags, y).predict_proba(bags)
    np.save(tmp_path / "features.npy", bags.X)
    store = RowStore((FilePart(tmp_path / "features.npy", bags.n_instances),), bags.n_features)
    monkeypatch.setattr(bags_module, "IN_MEMORY_BYTES", 0)
    streamed = replace(bags, values=store)
    found = create(method).fit(streamed, y).predict_proba(streamed)
    np.testing.assert_allclose(found, expected, atol=0.05 if method == "auto-bags" else 1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_a_wild_value_gets_an_answer_and_disturbs_no_other_bag(method):
    learner, (one, other) = create(method).fit(*easy(count=8)), easy(1, 2)[0]
    out = learner.outputs([one * 1e30, other])
    assert np.isfinite(out.bags).all() and np.isfinite(out.instances).all()
    np.testing.assert_allclose(out.bags[1:], learner.predict_proba([other]), atol=1e-3)


def test_auto_learns_sets_on_bags_of_one():
    sets = [set(), {"a"}, {"b"}, {"a", "b"}] * 8
    X = np.array([[["a" in held, "b" in held]] for held in sets]) * 8.0
    bags = Bags.of(X + np.random.default_rng(0).normal(size=X.shape))
    present = create("auto").fit(bags, sets).predict_proba(bags)[:, :2]
    np.testing.assert_array_equal(present > 0.5, X[:, 0] > 0)


def test_the_earth_movers_distance_refuses_many_bags_and_names_another_way():
    bags, y, _ = witnesses(2100, 2, 1)
    with pytest.raises(TooLargeError, match="mean-min"):
        create("dissimilarity", distance="emd").fit(bags, y)


def test_paint_in_a_second_class_does_not_stand_in_for_a_second_class_of_bags():
    bags = easy(count=4)[0]
    labels = Labels.build(bags.offsets, ["good"] * 4, ["bad"] + [None] * (bags.n_instances - 1))
    with pytest.raises(LabelError, match="second class"):
        create("statistics").fit(bags, labels)


def test_citers_outvote_a_nearest_neighbour_that_nobody_else_agrees_with():
    # The bag at 2.2 is nearest to the "a" at 1, but it is among the 2 nearest of both "b"s and,
    # of the "a"s, of none.
    bags = Bags.of([[[place]] for place in (0, 0.3, 0.6, 1, 4, 4.5)])
    learner = create("citation-knn", k=1, citers=2).fit(bags, list("aaaabb"))
    assert learner.predict([[[2.2]]]) == "b"
    assert create("bag-knn", k=1).fit(bags, list("aaaabb")).predict([[[2.2]]]) == "a"


def test_count_rules_find_a_band_that_presence_rules_cannot():
    def score(rules):
        return create("two-level", rules=rules, concepts=4).fit(*banded(0)).score(*banded(1))

    assert score("count") > 0.95 > 0.8 > score("presence")


def test_auto_counts_concepts_and_says_so():
    learner = create("auto", assumption="concepts").fit(*banded(0))
    assert learner.score(*banded(1)) > 0.95
    assert "rules over concepts" in learner.describe()


@pytest.mark.parametrize("names", [(0, 1), ("yes", "no"), ("y", "x")])
def test_auto_finds_rare_witnesses_whichever_class_holds_them(names):
    def made(seed):
        bags, y, truth = witnesses(200, 30, 1, seed, width=24, gap=0)
        bags.X[truth == 1] += 0.9
        return bags, np.array(names)[y], truth

    learner, (bags, y, truth) = create("auto").fit(*made(0)[:2]), made(1)
    out, column = learner.outputs(bags), sorted(names).index(names[1])
    assert auc(y == names[1], out.bags[:, column]) > 0.9
    assert auc(truth == 1, out.instances[:, column]) > 0.95
    assert "instance scorer" in learner.describe()


def test_auto_is_unsure_and_says_so_when_the_labels_mean_nothing():
    bags, y, _ = witnesses(120, 6, 0)
    learner = create("auto").fit(bags, y)
    assert "nothing clearly beat chance" in learner.describe()
    assert learner.predict_proba(witnesses(120, 6, 0, 1)[0]).max(axis=1).mean() < 0.58


def test_auto_is_as_sure_as_it_is_right():
    proba = (
        create("auto")
        .fit(*witnesses(200, 5, 2, gap=1.8)[:2])
        .predict_proba(witnesses(1000, 5, 2, 1, gap=1.8)[0])
    )
    right = (proba.argmax(axis=1) == np.arange(1000) % 2).mean()
    assert 0.7 < right < 0.95 and proba.max(axis=1).mean() == pytest.approx(right, abs=0.05)


def test_auto_asks_for_the_background_only_where_the_assumption_needs_one():
    bags, y = easy()
    with pytest.raises(BackgroundError):
        create("auto", assumption="at-least-one").fit(bags, np.array(["x", "y"])[y])


def test_a_live_update_keeps_the_members_until_many_labels_are_new():
    bags, y = easy(count=60)
    learner = create("auto-bags").fit(bags[:24], y[:24])
    shares = learner.weights_
    assert learner.update(bags[:26], y[:26]).weights_ is shares
    assert learner.update(bags, y).weights_ is not shares

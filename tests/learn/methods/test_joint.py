"""The joint scorer, and the automatic method that is built on it."""

from dataclasses import replace

import numpy as np
import pytest

from bagstudio.core import bags as bags_module
from bagstudio.core.bags import Bags
from bagstudio.core.errors import BackgroundError, InputError, LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import auc
from bagstudio.core.store import RowStore
from bagstudio.formats.readers.bag_files import FilePart
from bagstudio.learn.registry import create
from tests.learn.planted import mixtures, planted, witnesses

both = pytest.mark.parametrize("method", ["joint", "auto-instances"])


def right(learner, bags, truth):
    """The mean over the classes of the part of their instances that is recognised."""
    called = learner.outputs(bags).instances.argmax(axis=1)
    return np.mean([(called[truth == code] == code).mean() for code in np.unique(truth)])


@both
@pytest.mark.parametrize(("size", "found"), [(4, 1), (300, 2), (60, 30)])
def test_one_half_is_a_good_threshold_for_bags_and_instances_of_any_size(method, size, found):
    learner = create(method).fit(*witnesses(size=size, found=found, gap=7)[:2])
    bags, y, truth = witnesses(size=size, found=found, gap=7, seed=1)
    assert (learner.predict(bags) == y).mean() >= 0.95
    assert right(learner, bags, truth) > 0.9
    assert learner.outputs(bags).instances[y[bags.bag_of] == 0, 1].mean() < 0.03


@both
def test_a_few_witnesses_flag_a_large_bag_after_training_on_bags_full_of_them(method):
    learner = create(method).fit(*witnesses(20, found=20, gap=15)[:2])
    assert learner.predict(planted([[3000, 0], [2990, 10]], 1, gap=15)[0]).tolist() == [0, 1]


def test_labels_that_mean_nothing_give_no_confidence():
    learner = create("auto-instances").fit(*witnesses(60, gap=0, width=60)[:2])
    proba = learner.predict_proba(witnesses(gap=0, width=60, seed=1)[0])
    assert np.abs(proba - 0.5).mean() < 0.15


@both
@pytest.mark.parametrize("positives", [[0], [0, 1], [0] * 12 + [1]])
def test_one_bag_of_a_class_is_enough_to_start(method, positives):
    y = [0] * 6 + [1 + kind for kind in positives]
    bags, _ = planted([[20, 4 * (code == 1), 4 * (code == 2)] for code in y], gap=8)
    assert create(method).fit(bags, y).predict(bags).tolist() == y


@both
def test_sets_of_classes_give_each_instance_its_own_class(method):
    def made(seed):
        held = np.random.default_rng(seed).random((60, 3)) < 0.4
        bags, truth = planted(np.column_stack([np.full(60, 8), 2 * held]), seed, gap=6)
        return bags, [set((np.flatnonzero(row) + 1).tolist()) for row in held], truth, held

    learner = create(method, background=0).fit(*made(0)[:2])
    bags, _, truth, held = made(1)
    assert ((learner.predict_proba(bags)[:, 1:] > 0.5) == held).mean() > 0.95
    assert right(learner, bags, truth) > 0.9


@both
def test_each_kind_of_label_teaches_its_own_class_in_one_fit(method):
    counts = [[20, 0, 0, 0]] * 8 + [[17, 3, 0, 0]] * 8 + [[12, 0, 8, 0]] * 8 + [[15, 0, 0, 5]] * 8
    bags, truth = planted(counts, gap=7)
    tags = [0] * 8 + [1] * 8 + [{0: 12, 2: 8}] * 8 + [None] * 8
    painted = [3 if code == 3 else None for code in truth]
    learner = create(method).fit(bags, Labels.build(bags.offsets, tags, painted))
    assert right(learner, *planted(counts, 1, gap=7)) > 0.85


@both
def test_good_bags_and_a_few_painted_defects_are_enough(method):
    bags, y, truth = witnesses(12, gap=7)
    labels = Labels.build(
        bags.offsets, [None if code else 0 for code in y], [code or None for code in truth.tolist()]
    )
    bags, y, truth = witnesses(gap=7, seed=1)
    learner = create(method).fit(witnesses(12, gap=7)[0], labels)
    assert (learner.predict(bags) == y).mean() >= 0.9
    assert right(learner, bags, truth) > 0.85


@both
def test_under_a_fraction_a_background_bag_may_hold_a_few(method):
    counts, y = [[27, 3], [15, 15]] * 20, [0, 1] * 20
    learner = create(method, assumption="fraction").fit(planted(counts)[0], y)
    bags, truth = planted(counts, 1)
    assert learner.predict(bags).tolist() == y
    assert right(learner, bags, truth) > 0.9


@both
def test_only_looking_for_witnesses_needs_a_background(method):
    bags, y, _ = witnesses(found=20)
    names = np.array(["cat", "dog"])[y]
    with pytest.raises(BackgroundError):
        create(method).fit(bags, names)
    assert create(method, assumption="all-same").fit(bags, names).score(bags, names) == 1


@both
def test_unlabelled_bags_are_never_read(method):
    bags, y, _ = witnesses(12)
    spoiled = Bags.of([*bags, np.full((3, 8), np.nan)])
    learner = create(method).fit(spoiled, [*y, None])
    assert learner.predict_proba(bags) == pytest.approx(
        create(method).fit(bags, y).predict_proba(bags)
    )
    with pytest.raises(InputError, match="NaN"):
        learner.predict(spoiled)


@both
def test_an_update_follows_changed_labels_and_changed_kinds_of_label(method):
    bags, _ = planted([[10, 0, 0], [8, 2, 0], [8, 0, 2]] * 8, gap=7)
    learner = create(method).fit(bags, [0, 1, 0] * 8)
    assert learner.update(bags, [0, 0, 1] * 8).predict(bags).tolist() == [0, 0, 1] * 8
    shares = [{0: 1}, {0: 8, 1: 2}, {0: 1}] * 8
    found = learner.update(bags, shares).outputs(bags).instances[:, 1]
    assert bags.mean(found) == pytest.approx([0, 0.2, 0] * 8, abs=0.05)


@pytest.mark.parametrize("method", ["joint", "auto-instances", "attention"])
def test_features_in_files_are_streamed(method, tmp_path, monkeypatch):
    bags, y, _ = witnesses(80)
    np.save(tmp_path / "features.npy", bags.X)
    monkeypatch.setattr(bags_module, "IN_MEMORY_BYTES", 1000)
    monkeypatch.setattr("bagstudio.learn.instance_scorer.batches.BATCH_VALUES", 1600)
    read = RowStore.__getitem__

    def in_pieces(store, rows):
        assert len(store) < bags.n_instances or rows != slice(None)
        return read(store, rows)

    monkeypatch.setattr(RowStore, "__getitem__", in_pieces)
    stored = replace(bags, values=RowStore((FilePart(tmp_path / "features.npy", 1600),), 8))
    assert stored.streamed
    assert (create(method).fit(stored, y).predict(stored) == y).mean() >= 0.95


def test_auto_takes_a_richer_scorer_where_a_line_will_not_do_and_says_so():
    def ring(seed):
        bags, shares, truth = mixtures(80, classes=2, seed=seed)
        bags.X[:, 0] *= np.random.default_rng(seed).choice([-1, 1], bags.n_instances)
        return bags, shares, truth

    learner = create("auto-instances", assumption="proportions").fit(*ring(0)[:2])
    bags, _, truth = ring(1)
    assert auc(truth == 1, learner.outputs(bags).instances[:, 1]) > 0.95
    assert "neural network" in learner.describe()


def test_an_empty_set_is_scored_as_the_background():
    bags, _ = planted([[6, 0, 0], [4, 2, 0], [4, 0, 2], [2, 2, 2]] * 6, gap=10)
    y = [set(), {"a"}, {"b"}, {"a", "b"}] * 6
    assert create("joint").fit(bags, y).score(bags, y) == 1


def test_bags_that_all_hold_the_same_classes_are_refused():
    with pytest.raises(LabelError, match="do not tell the classes apart"):
        create("joint").fit(planted([[3]] * 2)[0], [{"a", "b"}] * 2)

"""SI-SI: single instances, alone and with their neighbours."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from bagstudio.core import bags as bags_module
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError, TooLargeError
from bagstudio.core.labels import Labels
from bagstudio.core.store import RowStore
from bagstudio.formats.readers.bag_files import FilePart
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.labelled_instances import Examples
from bagstudio.learn.methods.collective.crf import chain_loss
from bagstudio.learn.methods.collective.forward_backward import Chains
from bagstudio.learn.methods.collective.mrf import affinity, propagate
from bagstudio.learn.methods.collective.neighbour_graph import neighbour_graph
from bagstudio.learn.registry import create
from tests.learn.planted import numeric_gradient


def blank(*offsets, **places):
    return Bags(np.zeros((offsets[-1], 1), np.float32), np.array([0, *offsets]), **places)


def pairs_of(bags):
    return {tuple(pair) for pair in neighbour_graph(bags).pairs.tolist()}


def tiles(side, images=1):
    y, x = np.divmod(np.arange(side * side), side)
    boxes = np.tile(np.column_stack([x, y, x * 0 + 1, y * 0 + 1]) * 16, (images, 1))
    return {"boxes": boxes, "frames": np.repeat(np.arange(images), side * side)}


def noisy(codes, offsets, seed, gap=1.2, **places):
    X = np.random.default_rng(seed).normal(size=(len(codes), 3)) + gap * np.eye(3)[codes]
    return Bags(X.astype(np.float32), offsets, **places)


def train_bags(bags, codes):
    return Labels.build(bags.offsets, instances=[None if c < 0 else c for c in codes.tolist()])


def new(method):
    if method == "auto":
        return create("auto", scenario="SI-SI", assumption="neighbours")
    return create("ica", variant=method) if method == "stacked" else create(method)


def accuracy(learner, bags, codes, known=None, rows=slice(None)):
    return (learner.outputs(bags, known).instances.argmax(axis=1) == codes)[rows].mean()


def test_links_lose_loops_and_repeats_and_keep_their_relative_weights():
    links = np.array([[1, 0], [0, 1], [2, 2], [2, 0]])
    graph = neighbour_graph(blank(4, links=links, link_weights=np.array([1.0, 1, 9, 3])))
    assert graph.pairs.tolist() == [[0, 1], [0, 2]]
    assert graph.mean(np.array([[8.0], [4], [0], [5]])).ravel().tolist() == [1, 8, 8, 0]


def test_a_tile_has_the_eight_around_it_on_its_own_image():
    bags = blank(32, **tiles(4, images=2))
    x, y = bags.boxes[:, :2].T // 16
    touching = {
        (i, j)
        for i, j in itertools.combinations(range(32), 2)
        if i // 16 == j // 16 and max(abs(x[i] - x[j]), abs(y[i] - y[j])) == 1
    }
    assert pairs_of(bags) == touching


def test_scattered_objects_reach_their_nearest():
    boxes = np.array([[0, 0, 4, 4], [50, 0, 4, 4], [400, 0, 4, 4], [450, 0, 4, 4]])
    assert pairs_of(blank(4, boxes=boxes)) == {(0, 1), (2, 3)}


def test_a_sequence_ends_with_its_bag_and_otherwise_bag_mates_are_neighbours():
    assert pairs_of(blank(3, 5, ordered=True)) == {(0, 1), (1, 2), (3, 4)}
    assert pairs_of(blank(3, 5)) == {(0, 1), (0, 2), (1, 2), (3, 4)}
    assert len(pairs_of(blank(1000))) < 4000


@pytest.mark.parametrize("offsets", [[0, 1, 6, 8], [0, 2, 4, 8]], ids=["long", "short"])
def test_chain_marginals_pairs_and_partition_equal_brute_force(offsets):
    rng, offsets = np.random.default_rng(0), np.array(offsets)
    emissions, transitions = rng.uniform(0.1, 2, (8, 3)), rng.uniform(0.1, 2, (3, 3))
    paths = np.array(list(itertools.product(range(3), repeat=8)))
    steps = np.setdiff1d(np.arange(8), offsets)
    left, right = paths[:, steps - 1], paths[:, steps]
    weight = emissions[np.arange(8), paths].prod(axis=1) * transitions[left, right].prod(axis=1)
    chains, chance, hot = (
        Chains.solve(emissions, transitions, offsets),
        weight / weight.sum(),
        np.eye(3),
    )
    assert chains.log_partition() == pytest.approx(np.log(weight.sum()))
    np.testing.assert_allclose(chains.marginals(), np.einsum("p,pik->ik", chance, hot[paths]))
    counts = np.einsum("p,pia,pib->ab", chance, hot[left], hot[right])
    np.testing.assert_allclose(chains.pair_counts(), counts)


def test_the_crfs_gradient_with_unlabelled_rows():
    rng, codes = np.random.default_rng(0), np.array([0, 2, -1, 1, -1, -1, 0])
    given = rng.normal(size=(7, 2)), np.array([0, 4, 7]), codes, 0.7
    point = rng.normal(size=(2 + 1 + 3) * 3)
    expected = numeric_gradient(lambda at: chain_loss(at, *given)[0], point, 1e-5)
    np.testing.assert_allclose(chain_loss(point, *given)[1], expected, atol=1e-6)


@pytest.mark.parametrize("known", [[-1] * 5, [-1, -1, -1, 2, -1]])
def test_belief_propagation_equals_brute_force_on_a_tree(known):
    rng, links, known = np.random.default_rng(0), [[0, 1], [1, 2], [1, 3], [3, 4]], np.array(known)
    local, table = rng.normal(size=(5, 3)), rng.normal(0, 0.5, (3, 3))
    table += table.T
    states = np.array(list(itertools.product(range(3), repeat=5)))
    energy = local[np.arange(5), states].sum(axis=1)
    energy += sum(table[states[:, i], states[:, j]] for i, j in links)
    weight = np.exp(energy) * ((states == known) | (known < 0)).all(axis=1)
    expected = np.einsum("s,sik->ik", weight / weight.sum(), np.eye(3)[states])
    found = softmax(
        propagate(neighbour_graph(blank(5, links=np.array(links))), local, table, known)
    )
    np.testing.assert_allclose(found[known < 0], expected[known < 0], atol=2e-3)


def test_classes_that_alternate_attract_each_other():
    table = affinity(neighbour_graph(blank(400, ordered=True)), np.eye(2)[np.arange(400) % 2])
    assert table[0, 1] == pytest.approx(np.log(2), abs=0.01) and table[0, 0] < -4


def network(joins, count=450):
    """Bags of one, each linked to three others whose class is ``joins`` on from its own."""
    rng, codes = np.random.default_rng(0), np.arange(count) % 3
    first = np.repeat(np.arange(count), 3)
    shift = rng.integers(3, size=len(first)) if joins is None else joins
    second = (first + 3 * rng.integers(1, count // 3, len(first)) + shift) % count
    bags = noisy(codes, np.arange(count + 1), 1, links=np.column_stack([first, second]))
    return bags, codes, np.where(np.arange(count) < 300, codes, -1)


@pytest.mark.parametrize(
    ("method", "joins"),
    [("batch", 0), ("ica", 0), ("mrf", 0), ("auto", 0), ("ica", 1), ("mrf", 1), ("auto", 1)],
)
def test_links_help_whether_they_join_like_or_unlike_classes(method, joins):
    bags, codes, known = network(joins)
    alone, together = (
        accuracy(new(name).fit(bags, train_bags(bags, known)), bags, codes, known, known < 0)
        for name in ("supervised", method)
    )
    assert together > alone + 0.15


def test_auto_drops_links_that_say_nothing_and_says_so():
    bags, _, known = network(None)
    linked = new("auto").fit(bags, train_bags(bags, known))
    alone = create("auto", scenario="SI-SI", assumption="independent")
    alone.fit(bags, train_bags(bags, known))
    assert np.array_equal(linked.outputs(bags, known).bags, alone.predict_proba(bags))
    assert "did not help" in linked.describe() and not linked.fitted_info.uses_neighbours


@pytest.mark.parametrize("method", ["ica", "mrf", "auto"])
def test_a_known_label_reaches_the_neighbours_and_is_not_echoed(method):
    bags, codes, known = network(0)
    learner, wrong = new(method).fit(bags, train_bags(bags, known)), known.copy()
    wrong[:30] = (codes[:30] + 1) % 3
    assert accuracy(learner, bags, codes, wrong, slice(30)) > 0.8
    misled = accuracy(learner, bags, codes, np.where(known < 0, -1, 0), known < 0)
    assert misled < accuracy(learner, bags, codes, known, known < 0) - 0.05


@pytest.mark.parametrize("method", ["batch", "ica", "mrf", "auto"])
def test_adjacent_tiles_help_on_images_without_any_known_label(method):
    places, offsets = tiles(10, images=6), np.arange(7) * 100
    codes = ((places["boxes"][:, 0] // 80) + places["frames"]) % 3
    train, test = (noisy(codes, offsets, seed, **places) for seed in (0, 1))
    alone, together = (
        accuracy(new(name).fit(train, train_bags(train, codes)), test, codes)
        for name in ("supervised", method)
    )
    assert together > alone + 0.12


@pytest.mark.parametrize("method", ["crf", "stacked", "auto"])
def test_the_direction_of_a_sequence_is_learned(method):
    codes, offsets = np.arange(600) % 3, np.arange(0, 601, 40)
    train, test = (noisy(codes, offsets, seed, ordered=True) for seed in (0, 1))
    assert accuracy(new(method).fit(train, train_bags(train, codes)), test, codes) > 0.9


@pytest.mark.parametrize("method", ["supervised", "ica", "auto"])
def test_painted_defects_and_good_images_give_images_their_class(method):
    codes = np.zeros(6 * 25, int)
    codes[[3, 4, 30, 31, 60]] = 1
    bags = noisy(codes, np.arange(7) * 25, 0, gap=6, **tiles(5, images=6))
    paint = ["defect" if code else None for code in codes]
    labels = Labels.build(bags.offsets, [None] * 3 + ["good"] * 2 + [None], paint)
    assert new(method).fit(bags, labels).predict(bags).tolist() == ["defect"] * 3 + ["good"] * 3


def test_instances_of_one_class_only_get_a_message():
    labels = Labels.build(np.array([0, 2, 4]), ["a", "b"], ["a", None, None, None])
    with pytest.raises(LabelError, match="other than 'a'"):
        create("supervised").fit(blank(2, 4), labels)


def test_inner_folds_keep_groups_whole_unless_a_class_lies_in_one():
    codes, offsets = np.arange(60) % 2, np.arange(0, 61, 6)
    bags = noisy(codes, offsets, 0, groups=np.arange(10) // 2)
    assert (np.ptp(Examples(bags, codes, 2).folds.reshape(5, 12), axis=1) == 0).all()
    per_folder = Examples(replace(bags, groups=None), bags.bag_of, 10)
    assert len(per_folder.validation) == 60 and len(set(per_folder.folds[:6])) == 5


def test_auto_finds_a_boundary_that_is_not_straight_also_while_labels_are_added():
    X = np.random.default_rng(0).normal(size=(400, 2))
    bags, codes = Bags.of(X), (X[:, 0] * X[:, 1] > 0).astype(int)
    learner = create("auto", scenario="SI-SI")
    for count in (4, 6, 100, 150):
        learner.update(bags, train_bags(bags, np.where(np.arange(400) < count, codes, -1)))
    assert accuracy(learner, bags, codes, rows=slice(200, None)) > 0.88
    assert "support vector" in learner.describe()


def test_features_in_files_are_streamed_or_refused_at_once(tmp_path, monkeypatch):
    codes = np.repeat(np.arange(12) % 3, 10)
    bags = noisy(codes, np.arange(0, 121, 10), 0, ordered=True)
    np.save(tmp_path / "x.npy", bags.X)
    stored = replace(bags, values=RowStore((FilePart(tmp_path / "x.npy", 120),), 3))
    monkeypatch.setattr(bags_module, "IN_MEMORY_BYTES", 100)
    for method in ("supervised", "ica", "mrf"):
        found, expected = (
            new(method).fit(b, train_bags(b, codes)).outputs(b) for b in (stored, bags)
        )
        np.testing.assert_allclose(found.instances, expected.instances, atol=1e-4)
    assert accuracy(new("auto").fit(stored, train_bags(bags, codes)), stored, codes) > 0.8
    with pytest.raises(TooLargeError, match="ica or mrf"):
        create("crf").fit(stored, train_bags(bags, codes))

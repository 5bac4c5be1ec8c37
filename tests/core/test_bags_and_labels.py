import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagstudio.core.background import find_background, with_set_background
from bagstudio.core.bags import Bags
from bagstudio.core.cells import guarded, unguarded
from bagstudio.core.errors import BackgroundError, InputError, LabelError, WriteError
from bagstudio.core.files import replacing
from bagstudio.core.folds import assign_folds
from bagstudio.core.labels import Labels
from bagstudio.core.progress import Cancelled, report, watch
from bagstudio.core.store import RowStore
from bagstudio.core.thresholds import decide, decide_sets
from bagstudio.formats.readers.bag_files import FilePart

OFFSETS = np.array([0, 2, 3, 6])


def test_slicing_bags_keeps_their_rows_and_the_links_within():
    values, links = np.arange(6, dtype="f")[:, None], np.array([[0, 1], [1, 2], [3, 5]])
    picked = Bags(values, OFFSETS, links=links)[[2, 0]]
    assert [bag.ravel().tolist() for bag in picked] == [[3, 4, 5], [0, 1]]
    assert picked.links.tolist() == [[3, 4], [0, 2]]


def test_reductions_are_per_bag():
    bags, values = Bags(np.zeros((6, 1), "f"), OFFSETS), np.array([1.0, 3, 2, 5, 5, 2])
    assert bags.mean(values).tolist() == [2, 2, 4]
    assert bags.argmax(values).tolist() == [1, 2, 3]
    assert bags.sum(np.tile(values[:, None], 7))[:, 6].tolist() == [4, 2, 12]


@pytest.mark.parametrize("bags", [[np.zeros((0, 2)), np.ones((1, 2))], [[[1, 2]], [[1]]], []])
def test_empty_or_ragged_bags_are_refused(bags):
    with pytest.raises(InputError):
        Bags.of(bags)


@given(st.lists(st.integers(0, 9), max_size=12))
def test_a_store_reads_any_rows_like_an_array(tmp_path_factory, rows):
    folder, whole = tmp_path_factory.mktemp("store"), np.arange(20.0).reshape(10, 2)
    np.save(folder / "a.npy", whole[:4])
    np.save(folder / "b.npy", whole[4:])
    store = RowStore((FilePart(folder / "a.npy", 4), FilePart(folder / "b.npy", 6)), 2)
    picked = store.map(np.negative, 2).select(np.array(rows, int))
    assert np.array_equal(np.asarray(picked), -whole[rows])


def test_labels_of_every_kind_live_together():
    given_labels = ["b", {"a": 1, "b": 3}, {"a", "c"}]
    labels = Labels.build(OFFSETS, given_labels, [None, "a", None, None, None, "c"])
    assert labels.kinds.tolist() == [1, 2, 3]
    assert [labels.bag_label(bag) for bag in range(3)] == ["b", {"a": 0.25, "b": 0.75}, {"a", "c"}]
    assert labels[[2]].instances.tolist() == [-1, -1, 2]
    assert np.asarray(labels).tolist() == [1, 1, 2]


def test_hiding_a_bag_hides_its_instances_too():
    hidden = Labels.build(OFFSETS, ["a", "b", "a"], ["a"] * 6).hide([0])
    assert hidden.labelled.tolist() == [False, True, True]
    assert hidden.instances.tolist() == [-1, -1, 0, 0, 0, 0]


def test_a_wrong_number_of_labels_is_named():
    with pytest.raises(LabelError, match="2 labels for 3 bags"):
        Labels.of(["a", "b"], OFFSETS)


def test_the_background_comes_from_the_usual_names_only_if_they_settle_it():
    assert find_background(["Defect", "GOOD"]) == "GOOD"
    assert find_background([0, 1]) == 0
    assert find_background(["normal", "benign", "tumour"]) is None
    assert find_background(["Cat", "dog"], "cat") == "Cat"
    with pytest.raises(BackgroundError, match="background="):
        find_background(["cat", "dog"], "bird")


def test_sets_get_an_implicit_background_where_they_hold_nothing():
    labels = with_set_background(Labels.build(OFFSETS, [{"a"}, set(), {"a", "b"}]))
    assert labels.classes.tolist() == ["a", "b", "none"]
    assert labels.values.tolist() == [[1, 0, 0], [0, 0, 1], [1, 1, 0]]


def test_a_threshold_is_on_all_but_the_background():
    proba = np.array([[0.3, 0.6, 0.1], [0.05, 0.9, 0.05]])
    assert decide(proba, 1).tolist() == [1, 1]
    assert decide(proba, 1, 0.35).tolist() == [0, 1]
    assert decide_sets(proba, 1, 0.25).tolist() == [[True, False, False], [False, True, False]]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 8)), min_size=1), st.integers(2, 5))
def test_folds_never_split_a_group_and_none_is_needlessly_empty(items, count):
    strata, groups = np.array(items).T
    folds = assign_folds(strata, groups, count)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert len(set(folds)) == min(count, len(set(groups)))


def test_folds_share_out_a_rare_class():
    strata = np.array([1] * 10 + [0] * 90)
    for groups in (None, np.arange(100) // 2):
        assert np.bincount(assign_folds(strata, groups, 5)[:10]).tolist() == [2] * 5


@given(st.text("'=+-@1a.%", max_size=5))
def test_guarded_text_is_no_formula_and_reads_back(text):
    assert unguarded(guarded(text)) == text
    assert not guarded(text).startswith(("=", "@"))


def test_negative_numbers_are_not_guarded():
    assert [guarded(text) for text in ("-1", "-1+2")] == ["-1", "'-1+2"]


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(WriteError, match="No space"), replacing(tmp_path / "a.txt") as temporary:
        temporary.write_text("ne")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_silenced_work_can_still_be_cancelled():
    heard = []
    with watch(heard.append, lambda: bool(heard)), pytest.raises(Cancelled):
        report("outer")
        with watch():
            report("inner")
    assert [progress.stage for progress in heard] == ["outer"]


@pytest.mark.parametrize(
    "y", [[0.25, 1], np.array([[0.25], [1]]), np.array([[0.75, 0.25], [0, 1]])]
)
def test_fractions_are_proportions_and_no_classes(y):
    labels = Labels.of(y, np.array([0, 4, 8]))
    assert (labels.classes.tolist(), labels.bag_label(0)) == ([0, 1], {0: 0.75, 1: 0.25})

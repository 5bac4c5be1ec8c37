from dataclasses import replace

import numpy as np
import pytest

from bagstudio import formats
from bagstudio.core.colours import BACKGROUND
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.texts import Texts
from bagstudio.formats.labels.labels_file import attach_labels
from bagstudio.project import edits, read_project
from tests.project.made import bag_labels, content, project_of, table


@pytest.fixture
def project(tmp_path):
    with project_of(tmp_path) as made:
        yield made


def groups(project):
    dataset = project.dataset()
    return [dataset.group_names[group] for group in dataset.bags.groups]


def read(folder, name, text):
    (folder / name).write_text(text)
    return formats.read(folder / name, DataOptions())


def test_each_bag_takes_its_own_label_in_one_step(project):
    before = bag_labels(project)
    project.apply(edits.LabelEach({2: "worn", 0: {"good": 3, "bad": 1}, 1: None}))
    assert list(bag_labels(project).values())[:3] == [{"good": 0.75, "bad": 0.25}, None, "worn"]
    project.undo()
    assert bag_labels(project) == before


def test_bags_take_a_class_counts_a_set_or_nothing(project):
    project.apply(edits.LabelBags([0], {"good": 30, "bad": 10}))
    project.apply(edits.LabelBags([1], frozenset({"bad", "good", "worn"})))
    project.apply(edits.LabelBags([2], " BAD "))
    project.apply(edits.LabelBags([3], None))
    assert list(bag_labels(project).values()) == [
        {"good": 0.75, "bad": 0.25},
        {"bad", "worn"},
        "bad",
        None,
    ]
    project.apply(edits.LabelBags([1], frozenset()))
    assert bag_labels(project)["b1"] == {"good"}


def test_sets_without_a_background_get_one(tmp_path):
    with project_of(tmp_path, table(labels=[None] * 4)) as project:
        project.apply(edits.LabelBags([0], frozenset({"cat"})))
        assert (project.dataset().background, project.colours["none"]) == ("none", BACKGROUND)


def test_a_usual_name_becomes_the_background_and_colours_stay_put(tmp_path):
    with project_of(tmp_path, table(labels=[None] * 4)) as project:
        project.apply(edits.AddClass("scratch"))
        colour = project.colours["scratch"]
        project.apply(edits.AddClass("OK"))
        project.apply(edits.AddClass("dent"))
        project.apply(edits.RenameClass("scratch", "a scratch"))
        assert project.dataset().background == "OK"
        assert project.colours["a scratch"] == colour != project.colours["dent"]
        project.apply(edits.SetBackground("dent"))
        assert project.colours["dent"] == BACKGROUND != project.colours["OK"]


def test_renaming_and_merging_classes_reach_every_kind_of_label_and_the_truth(tmp_path):
    labels = [{"good": 2, "dent": 1, "chip": 1}, frozenset({"dent", "chip"}), "chip", "good"]
    truth = Texts.of(["good", "dent", "chip", "dent", None, "chip", "good", "good"])
    with project_of(tmp_path, table(labels=labels, truth=truth)) as project:
        project.apply(edits.LabelInstances([5], "chip"))
        project.apply(edits.MergeClasses(["chip"], "dent"))
        project.apply(edits.RenameClass("good", "a"))
        assert list(bag_labels(project).values()) == [
            {"a": 0.5, "dent": 0.5},
            {"dent"},
            "dent",
            "a",
        ]
        dataset = project.dataset()
        assert (content(dataset)["b2"][1], dataset.background) == ([(5, "dent")], "a")
        assert dataset.truth.tolist() == ["a", "dent", "dent", "dent", "", "dent", "a", "a"]


def test_deleting_a_class_drops_the_proportions_that_held_it(tmp_path):
    labels = [{"good": 1, "dent": 1}, frozenset({"dent", "chip"}), frozenset({"dent"}), "chip"]
    with project_of(tmp_path, table(labels=labels)) as project:
        assert "2 bags" in project.apply(edits.DeleteClass("dent")).notes[0]
        assert list(bag_labels(project).values()) == [None, {"chip"}, None, "chip"]


@pytest.mark.parametrize(
    "edit",
    [
        edits.LabelBags([], "good"),
        edits.LabelBags([-1], "good"),
        edits.LabelBags([4], "good"),
        edits.LabelBags([0], {"good": 0}),
        edits.LabelBags([0], {"good": float("inf")}),
        edits.LabelBags([0], " "),
        edits.LabelInstances([8], "good"),
        edits.AddClass("Good"),
        edits.AddClass("a;b"),
        edits.AddClass("two\nlines"),
        edits.RenameClass("bad", "GOOD"),
        edits.DeleteClass("other"),
        edits.RecolourClass("bad", "red; background: url(x)"),
        edits.RenameBag(0, "b1"),
        edits.MergeBags([1]),
        edits.SplitBags([2]),
        edits.MakeBags(Texts.of("ab")),
        edits.SetGroups(Texts.of("ab")),
        edits.RemoveShapes(0),
        edits.SetRecipe(DataOptions().having(tile=8)),
        edits.AcceptChanges(),
    ],
    ids=lambda edit: edit.title,
)
def test_an_impossible_edit_is_refused_and_changes_nothing(project, edit):
    before = project.dataset()
    with pytest.raises(BagstudioError):
        project.apply(edit)
    assert project.dataset() is before and project.undo_title == "Add data"


def test_imported_labels_fill_in_and_replace_but_never_clear(project, tmp_path):
    (tmp_path / "labels.csv").write_text("bag,label,group\nb1,good,p\nb2,Worn,p\nb3,,q\n")
    labelled = attach_labels(project.dataset(), tmp_path / "labels.csv", DataOptions())
    notes = project.apply(edits.ImportLabels(labelled)).notes
    assert bag_labels(project) == {"b0": "good", "b1": "good", "b2": "Worn", "b3": "bad"}
    assert groups(project)[1:] == ["p", "p", "q"] and "replaced the label of 1 bag" in notes[-1]
    project.apply(edits.RenameBag(0, "other"))
    with pytest.raises(InputError, match="Import the labels again"):
        project.apply(edits.ImportLabels(labelled))


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        ("bad", "bad", "bad"),
        ("bad", "good", None),
        ("bad", None, None),
        ({"bad": 1, "good": 1}, {"good": 1}, {"bad": 0.2, "good": 0.8}),
        (frozenset({"bad"}), frozenset({"worn"}), {"bad", "worn"}),
    ],
)
def test_merged_bags_keep_a_label_only_where_it_must_hold(tmp_path, first, second, merged):
    with project_of(tmp_path, table((2, 3, 2), (first, second, "good"))) as project:
        notes = project.apply(edits.MergeBags([0, 1], "both")).notes
        assert bag_labels(project) == {"both": merged, "b2": "good"}
        assert bool(notes) == (merged is None)


def test_a_part_of_a_bag_keeps_only_a_background_label_and_stays_in_its_fold(project):
    project.apply(edits.LabelInstances([3], "bad"))
    project.apply(edits.NewBag([0], "clean"))
    notes = project.apply(edits.NewBag([2], "spot")).notes
    now = content(project.dataset())
    assert (now["clean"][0], now["b0"][0], now["b1"][0]) == ("good", "good", None)
    assert now["spot"] == (None, [(3, "bad")]) and "dropped" in notes[0]
    assert groups(project) == ["b0", "b1", "b2", "b3", "b0", "b1"]


def test_the_classes_of_single_rows_label_their_bags_or_else_their_instances(tmp_path):
    with project_of(tmp_path, table([1] * 4, ["good", "bad", "good", "bad"])) as project:
        project.apply(edits.MakeBags(Texts.of("xyxy")))
        assert content(project.dataset())["y"] == ("bad", [(1, None), (3, None)])
        project.undo()
        project.apply(edits.MakeBags(Texts.of("xxyy")))
        assert content(project.dataset())["y"] == (None, [(2, "good"), (3, "bad")])


def test_moving_an_instance_keeps_both_labels_and_says_so(project):
    notes = project.apply(edits.MoveInstances([2], 0)).notes
    assert content(project.dataset())["b0"] == ("good", [(0, None), (1, None), (2, None)])
    assert bag_labels(project)["b1"] == "bad" and "2 labelled bags" in notes[0]


def test_a_bag_made_across_groups_joins_them(project):
    project.apply(edits.SetGroups(Texts.of(["p", "q", "q", None]), "patient"))
    assert groups(project) == ["p", "q", "q", "b3"]
    notes = project.apply(edits.NewBag([0, 5])).notes
    assert groups(project) == ["p", "p", "b3", "p"] and "joined" in notes[-1]


def test_links_follow_their_instances(tmp_path):
    data = table()
    data = replace(data, bags=replace(data.bags, links=np.array([[0, 7], [2, 3], [4, 5]])))
    with project_of(tmp_path, data) as project:
        project.apply(edits.RemoveInstances([3]))
        project.apply(edits.NewBag([0]))
        project.apply(edits.AddData(replace(table(first=10), bags=data.bags)))
        bags = read_project(project.path).bags
        assert bags.X[bags.links, 0].tolist() == [[0, 7], [4, 5], [0, 7], [2, 3], [4, 5]]


def test_more_rows_are_matched_by_column_name_category_class_and_group(tmp_path):
    first = read(
        tmp_path, "a.csv", "bag,group,label,n,hue\na,p,good,1,red\nb,q,bad,2.5,red\nb,q,bad,7,tan"
    )
    second = read(
        tmp_path,
        "b.csv",
        "hue,bag,group,label,n\nash,a,q,BAD,3\nred,c,r,Good,4.5\n,c,r,Good,5\nash,c,r,Good,9",
    )
    with project_of(tmp_path, first) as project:
        assert "name that is taken" in project.apply(edits.AddData(second)).notes[-1]
        dataset = read_project(project.path)
        assert bag_labels(project) == {"a": "good", "b": "bad", "a (2)": "bad", "c": "good"}
        assert groups(project) == ["p", "q", "q", "r"]
        assert dataset.bags.X[:, 0].tolist() == [1, 2.5, 7, 3, 4.5, 5, 9]
        hues = [dataset.columns[1].values[int(c)] if c == c else "" for c in dataset.bags.X[:, 1]]
        assert hues == ["red", "red", "tan", "ash", "red", "", "ash"]
        assert len(set(dataset.rows)) == 7
        with pytest.raises(InputError, match="'n' is not in the new data"):
            project.apply(edits.AddData(table()))

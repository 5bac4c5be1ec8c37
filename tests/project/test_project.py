import pickle
import threading
from dataclasses import replace

import numpy as np
import pytest

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.progress import Cancelled, watch
from bagstudio.core.settings import Settings
from bagstudio.core.thresholds import Thresholds
from bagstudio.evaluate.stored import from_bytes, to_bytes
from bagstudio.model.model import Model
from bagstudio.project import Project, edits, history, read_project, snapshot
from tests.project.made import bag_labels, content, project_of, table

SETTINGS = Settings(scenario="MI-SI", assumption="at-least-one")


@pytest.fixture
def mixed_file(tmp_path):
    """Bags whose rows are not adjacent, with groups, ids, a category and missing cells."""
    random = np.random.default_rng(0)
    lines = ["id,bag,group,label,truth,size,shade,weight"]
    for row in range(90):
        bag = row * 7 % 18
        bad = bag % 2 and row < 36
        size = "" if row == 5 else f"{random.normal(3 * bad):.4f}"
        shade, label = random.choice(["dark", "pale"]), "bad" if bag % 2 else "good"
        truth = "bad" if bad else "good"
        lines.append(
            f"r{row},{bag:03},g{bag // 2},{label},{truth},{size},{shade},{random.random()}"
        )
    (tmp_path / "mixed.csv").write_text("\n".join(lines))
    return tmp_path / "mixed.csv"


def test_a_reopened_project_gives_the_very_dataset_and_predictions_of_its_file(mixed_file):
    direct = formats.read(mixed_file, DataOptions())
    project_of(mixed_file.parent, direct).close()
    stored = read_project(mixed_file.parent / "work.bagproj")
    np.testing.assert_array_equal(stored.bags.values, direct.bags.values)
    for name in ("bag_names", "columns", "recipe", "group_names", "background", "notes", "inputs"):
        assert getattr(stored, name) == getattr(direct, name)
    assert stored.rows.tolist() == direct.rows.tolist()
    assert stored.bags.groups.tolist() == direct.bags.groups.tolist()
    assert stored.truth.tolist() == direct.truth.tolist()
    assert stored.instance_names.tolist() == direct.instance_names.tolist()
    first, second = (Model.fit(data, SETTINGS).predict(data) for data in (direct, stored))
    np.testing.assert_array_equal(first.instance_values, second.instance_values)


def test_a_change_says_whether_labels_structure_or_only_looks_changed(tmp_path):
    with project_of(tmp_path) as project:
        bags, revision, structure = project.dataset().bags, project.revision, project.structure
        change = project.apply(edits.RecolourClass("bad", "#123456"))
        assert (change.labels, change.structure, project.revision) == (False, False, revision)
        change = project.apply(edits.LabelBags([2], "good"))
        assert (change.title, change.labels, change.structure) == ("Label 1 bag", True, False)
        assert project.dataset().bags is bags
        assert project.apply(edits.MergeBags([0, 2])).structure
        assert project.undo().structure
        assert (project.structure, project.revision) == (structure, revision + 3)
        assert (project.undo_title, project.redo_title) == ("Label 1 bag", "Merge bags")


def test_an_edit_made_for_other_bags_is_refused(tmp_path):
    with project_of(tmp_path) as project:
        structure = project.structure
        project.apply(edits.RemoveBags([0]))
        with pytest.raises(InputError, match="changed in the meantime"):
            project.apply(edits.LabelBags([1], "good"), structure)


def test_several_edits_are_one_step_and_fail_as_one(tmp_path):
    with project_of(tmp_path) as project:
        before = content(project.dataset())
        with pytest.raises(InputError):
            project.apply(
                edits.Together([edits.LabelBags([2], "x"), edits.RemoveBags([9])], "Both")
            )
        assert content(project.dataset()) == before
        project.apply(edits.Together([edits.LabelBags([2], "x"), edits.RemoveBags([0])], "Both"))
        project.undo()
        assert content(project.dataset()) == before


def test_the_oldest_steps_are_forgotten_before_they_fill_the_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 1)
    with project_of(tmp_path) as project:
        project.apply(edits.LabelBags([2], "good"))
        assert project.undo() and project.undo() is None
        assert len(project.dataset()) == 4


def test_settings_views_and_cached_bytes_come_back_and_stay_out_of_undo(tmp_path):
    with project_of(tmp_path) as project:
        project.set_settings(replace(SETTINGS, params={"C": 2.0}))
        project.set_thresholds(Thresholds(bag=0.3))
        project.set_view("zoom", [1, 2])
        project.set_cached("model", b"x" * 200_000)
        project.set_cached("gone", b"y")
        project.set_cached("gone", None)
        revision = project.revision
        project.apply(edits.LabelBags([2], "good"))
        project.undo()
    with Project.open(project.path) as again:
        assert again.settings == replace(SETTINGS, params={"C": 2.0})
        assert (again.thresholds.bag, again.view("zoom"), again.view("other", 5)) == (
            0.3,
            [1, 2],
            5,
        )
        assert (again.cached("model").data, again.cached("gone")) == (b"x" * 200_000, None)
        assert again.cached("model").revision == revision < again.revision


def test_a_prediction_comes_back_from_its_bytes_and_damaged_bytes_are_refused():
    data = table([3] * 8, ["good", "bad"] * 4)
    prediction = Model.fit(data, SETTINGS).predict(data)
    again = from_bytes(to_bytes(prediction), type(prediction))
    assert again.bag_predictions == prediction.bag_predictions
    np.testing.assert_array_equal(again.instance_values, prediction.instance_values)
    for bad in (b"junk", to_bytes(replace(prediction, bag_names=("one",)))):
        with pytest.raises(InputError, match="damaged"):
            from_bytes(bad, type(prediction))


def test_a_snapshot_follows_the_edits_and_keeps_its_bags_while_only_labels_change(tmp_path):
    with project_of(tmp_path) as project:
        first = snapshot(project.path)
        project.apply(edits.LabelBags([2], "bad"))
        second = snapshot(project.path)
        assert second.dataset.bags is first.dataset.bags
        assert (second.revision, first.dataset.labels.bag_label(2)) == (project.revision, None)
        project.apply(edits.NewBag([0, 3]))
        assert content(snapshot(project.path).dataset) == content(project.dataset())


def test_a_reader_only_ever_sees_whole_edits(tmp_path):
    count = 80_000
    with project_of(tmp_path, table([count], ["good"], width=1)) as project:
        project.apply(edits.LabelInstances(range(count), "good"))

        def write():
            for name in ["bad", "good"] * 15:
                both = [edits.LabelBags([0], name), edits.LabelInstances(np.arange(count), name)]
                project.apply(edits.Together(both, "Both"))

        writer = threading.Thread(target=write)
        writer.start()
        while writer.is_alive():
            labels = snapshot(project.path).dataset.labels
            assert (labels.instances == labels.codes[0]).all()
        writer.join()


def test_the_window_holds_no_features_and_they_travel_as_paths(tmp_path):
    data = table([500] * 4, width=300)
    with project_of(tmp_path, data) as project:
        sent = pickle.dumps(project.dataset())
        assert len(sent) < data.bags.values.nbytes / 20
        rows = np.array([1999, 3, 900])
        np.testing.assert_array_equal(pickle.loads(sent).bags.values[rows], data.bags.values[rows])


def test_a_cancelled_or_undone_import_leaves_the_file_small(tmp_path):
    large, seen = table([2500] * 4, first=100, width=300), []
    with project_of(tmp_path) as project:
        with watch(seen.append, lambda: len(seen) > 1), pytest.raises(Cancelled):
            project.apply(edits.Together([edits.RemoveBags(range(4)), edits.AddData(large)], "Add"))
        assert len(project.dataset()) == 4 and project.path.stat().st_size < 500_000
        project.apply(edits.Together([edits.RemoveBags(range(4)), edits.AddData(large)], "Add"))
        project.undo()
    assert project.path.stat().st_size < 500_000
    assert content(read_project(project.path)) == content(table())


def test_an_existing_project_is_never_overwritten_unasked_or_while_open(tmp_path):
    with project_of(tmp_path) as project:
        with pytest.raises(WriteError, match="exists already"):
            Project.create(project.path)
        other = Project.create(tmp_path / "other.bagproj")
        with other, pytest.raises(WriteError, match="another window"):
            other.save_copy(project.path)
    with pytest.raises(InputError, match="no data yet"):
        read_project(other.path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other.bagproj", "work.bagproj"]


def test_a_copy_stands_alone_and_holds_no_removed_row(tmp_path):
    with project_of(tmp_path, table(first=77_000)) as project:
        project.set_cached("model", b"bytes")
        project.set_settings(SETTINGS)
        project.apply(edits.RemoveBags([1]))
        copy = project.save_copy(tmp_path / "é #1" / "copy 100%.bagproj")
        expected, labels = content(project.dataset()), bag_labels(project)
    project.path.unlink()
    with Project.open(copy) as again:
        assert (content(again.dataset()), bag_labels(again)) == (expected, labels)
        assert (again.cached("model").data, again.settings) == (b"bytes", SETTINGS)
    assert np.float32(77_003).tobytes() not in copy.read_bytes()


def test_data_that_could_not_be_opened_again_is_not_taken(tmp_path):
    with Project.create(tmp_path / "p.bagproj") as project:
        with pytest.raises(InputError, match="two bags share a name"):
            project.apply(edits.AddData(table(bag_names=("a", "a", "b", "c"))))
        assert project.is_empty and project.undo_title is None
    assert len(snapshot(project.path).dataset) == 0

"""Data that is put together by edits ends up as it would if it were read at once."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bagstudio
from bagstudio.core.data_options import DataOptions
from bagstudio.formats.labels.labels_file import attach_labels
from bagstudio.project import Project, edits, read_project
from bagstudio.project.bagging import plan
from bagstudio.project.bagging.rules import ByPattern
from bagstudio.project.edits import settling
from bagstudio.workflow.open import read_data
from tests.project.made import project_of

BAGS = 24


def write(path, rows):
    lines = [list(rows[0]), *(row.values() for row in rows)]
    path.write_text("\n".join(",".join(map(str, line)) for line in lines))
    return path


def class_of(bag):
    return "bad" if bag % 12 in (0, 3, 4, 7, 9, 10) else "good"


def visits(columns=(), seed=0):
    """Twelve patients with two bags of four rows each. The second visits come last."""
    random, rows = np.random.default_rng(seed), []
    for bag in range(BAGS):
        bad = class_of(bag) == "bad"
        offered = {
            "patient": f"P{bag % 12}",
            "lot": f"L{bag % 12}",
            "outcome": "rejected" if bad else "passed",
            "code": 7 + bad,
        }
        for _ in range(4):
            noise, strong = random.normal(size=2).round(3)
            own = {name: offered[name] for name in columns}
            rows.append({"bag": f"b{bag}", "noise": noise, **own, "strong": strong + 9 * bad})
    return rows


def facts(dataset):
    """What decides a score: the features, and each bag's label, rows and fellows in its fold."""
    groups, values = dataset.bags.fold_groups, np.asarray(dataset.bags.values)
    names = np.array(dataset.bag_names)
    numbers = [column.kind == "number" for column in dataset.columns]
    return [column.name for column in dataset.columns], {
        name: (
            dataset.labels.bag_label(bag),
            values[dataset.bags.rows(bag)][:, numbers].tolist(),
            set(names[groups == groups[bag]]),
        )
        for bag, name in enumerate(dataset.bag_names)
    }


def add(project, path):
    dataset = project.dataset()
    more = read_data(path, dataset.recipe.portable().having(rule=None), dataset.columns)
    return project.apply(edits.AddData(more))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    columns=st.lists(st.sampled_from(["patient", "lot", "outcome", "code"]), unique=True),
    cut=st.integers(20, 90),
    labels_come=st.sampled_from(["in the data", "imported", "typed"]),
    order=st.permutations(range(BAGS)),
)
def test_edits_and_one_read_agree(columns, cut, labels_come, order):
    rows = visits(columns)
    labelled = [row | {"label": class_of(int(row["bag"][1:]))} for row in rows]
    rows = labelled if labels_come == "in the data" else rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        at_once = bagstudio.read(write(folder / "all.csv", labelled))
        with project_of(folder, bagstudio.read(write(folder / "1.csv", rows[:cut]))) as project:
            first = facts(project.dataset())
            add(project, write(folder / "2.csv", rows[cut:]))
            if labels_come == "imported":
                sheet = [{"bag": f"b{bag}", "label": class_of(bag)} for bag in order]
                sheet = write(folder / "sheet.csv", sheet)
                project.apply(
                    edits.ImportLabels(attach_labels(project.dataset(), sheet, DataOptions()))
                )
            for bag in order if labels_come == "typed" else ():
                project.apply(edits.LabelBags([bag], class_of(bag)))
            assert facts(read_project(project.path)) == facts(at_once)
            assert facts(at_once)[0] == ["noise", "strong"]
            while project.undo_title != "Add data":
                project.undo()
            project.undo()
            assert facts(read_project(project.path)) == first


def features(project):
    return [column.name for column in read_project(project.path).columns]


def test_a_feature_survives_a_few_labels_and_returns_when_later_ones_clear_it(tmp_path):
    data = bagstudio.read(write(tmp_path / "rows.csv", visits(["code"])))
    with project_of(tmp_path, data) as project:
        for bag in range(3):
            project.apply(edits.LabelBags([bag], class_of(bag)))
        assert features(project) == ["noise", "code", "strong"]
        notes = [project.apply(edits.LabelBags([b], class_of(b))).notes for b in range(3, 12)]
        assert features(project) == ["noise", "strong"]
        assert sum("'code'" in " ".join(said) for said in notes) == 1
    with Project.open(project.path) as project:
        project.apply(edits.LabelBags(range(12, BAGS), "good"))
        assert features(project) == ["noise", "code", "strong"]
        assert np.array_equal(read_project(project.path).bags.X, data.bags.X)


def test_a_large_table_is_checked_only_as_its_labels_grow(tmp_path, monkeypatch):
    monkeypatch.setattr(settling, "_SMALL_ROWS", 0)
    samples, sample = [], settling._sample
    monkeypatch.setattr(settling, "_sample", lambda data: samples.append(1) or sample(data))
    data = bagstudio.read(write(tmp_path / "rows.csv", visits(["outcome"])))
    with project_of(tmp_path, data) as project:
        for bag in range(BAGS):
            project.apply(edits.LabelBags([bag], class_of(bag)))
        assert features(project) == ["noise", "strong"] and len(samples) < 15


def test_namesakes_with_other_labels_stay_apart_but_share_a_fold(tmp_path):
    def rows(label):
        return [{"bag": name, "label": label, "x": x} for name in "ab" for x in (0.5, 0.25)]

    with project_of(tmp_path, bagstudio.read(write(tmp_path / "1.csv", rows("good")))) as project:
        add(project, write(tmp_path / "2.csv", rows("bad")))
        assert project.dataset().bags.groups.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(("rule", "groups"), [(None, BAGS), (ByPattern("b(?)*"), 10)])
def test_the_users_choice_of_groups_holds_for_added_data(tmp_path, rule, groups):
    rows = visits(["patient"])
    with project_of(tmp_path, bagstudio.read(write(tmp_path / "1.csv", rows[:48]))) as project:
        project.apply(plan.keep_together(project.dataset(), rule))
        add(project, write(tmp_path / "2.csv", rows[48:]))
        assert len(set(project.dataset().bags.fold_groups)) == groups


@pytest.mark.parametrize("spelling", ["Patient", "Patient ID", "patient_id"])
def test_a_patient_is_one_group_however_the_added_file_spells_the_column(tmp_path, spelling):
    rows = visits(["patient"])
    later = write(tmp_path / "2.csv", rows[48:])
    later.write_text(later.read_text().replace("patient", spelling))
    with project_of(tmp_path, bagstudio.read(write(tmp_path / "1.csv", rows[:48]))) as project:
        add(project, later)
        assert len(set(project.dataset().bags.fold_groups)) == 12


@pytest.mark.parametrize("cut", [50, 96])
def test_a_file_that_is_added_again_brings_only_its_new_rows_and_labels(tmp_path, cut):
    rows = visits()
    grown = write(tmp_path / "2.csv", [r | {"label": class_of(int(r["bag"][1:]))} for r in rows])
    with project_of(tmp_path, bagstudio.read(write(tmp_path / "1.csv", rows[:cut]))) as project:
        change = project.apply(edits.AddData(bagstudio.read(grown)))
        assert facts(read_project(project.path)) == facts(bagstudio.read(grown))
        assert f"Left out {cut} rows that the project has." in change.notes


@pytest.mark.parametrize("spelling", ["patient", "Patient ID"])
def test_sheets_that_come_one_by_one_keep_a_patient_together(tmp_path, spelling):
    with project_of(tmp_path, bagstudio.read(write(tmp_path / "rows.csv", visits()))) as project:
        for column, bags in (("patient", range(14)), (spelling, range(14, BAGS))):
            sheet = [{"bag": f"b{b}", "label": class_of(b), column: f"P{b % 12}"} for b in bags]
            sheet = attach_labels(
                project.dataset(), write(tmp_path / "s.csv", sheet), DataOptions()
            )
            project.apply(edits.ImportLabels(sheet))
        assert len(set(project.dataset().bags.fold_groups)) == 12

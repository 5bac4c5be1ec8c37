"""Projects of every released format, which every later version must open as they were."""

import shutil

import numpy as np
import pytest

import bagstudio
from bagstudio.core.media import MEDIA
from bagstudio.project import Project, edits
from bagstudio.project.files.links import check_files
from tests.stored import facts

PROJECTS = [
    pytest.param(folder, name, record, id=f"{folder.name}/{name}")
    for folder in facts.FORMATS
    for name, record in facts.recorded(folder, "projects").items()
]


@pytest.fixture(params=facts.FORMATS, ids=lambda folder: folder.name)
def folder(request, tmp_path):
    unused = shutil.ignore_patterns("models", "data-for-models", "projects")
    return shutil.copytree(request.param, tmp_path / "copy", ignore=unused)


def copied(source, name, tmp_path):
    return shutil.copytree(source / "projects" / name, tmp_path / name) / f"{name}.bagproj"


def bag_labels(project):
    dataset = project.dataset()
    return {name: dataset.labels.bag_label(bag) for bag, name in enumerate(dataset.bag_names)}


def test_the_newest_format_has_a_project_of_every_medium():
    records = facts.recorded(facts.FORMATS[-1], "projects")
    held = {record["project"].get("medium") for record in records.values()}
    assert held >= MEDIA.keys() - {"table", "images"}


@pytest.mark.parametrize(("source", "name", "record"), PROJECTS)
def test_a_project_holds_what_it_did(source, name, record, tmp_path):
    with Project.open(copied(source, name, tmp_path)) as project:
        assert not check_files(project.dataset())
        facts.assert_same(facts.of_project(project), record["project"])
        facts.assert_same(facts.of_cache(project), record["cache"], 5e-3)


@pytest.mark.parametrize(("source", "name", "record"), PROJECTS)
def test_a_project_takes_an_edit_and_loses_nothing(source, name, record, tmp_path):
    path, expected = copied(source, name, tmp_path), record["project"]
    # A project of numbers or grades has no class, so only its view changes.
    recoloured = dict.fromkeys(expected["classes"][:1], "#abcdef")
    with Project.open(path) as project:
        for first, colour in recoloured.items():
            project.apply(edits.RecolourClass(first, colour))
        project.set_view("zoom", 2)
    with Project.open(path) as project:
        assert project.view("zoom") == 2
        colours = expected["colours"] | recoloured
        facts.assert_same(facts.of_project(project), expected | {"colours": colours})
        facts.assert_same(facts.of_cache(project), record["cache"], 5e-3)


@pytest.mark.parametrize(("source", "name", "record"), PROJECTS)
def test_a_copy_of_a_read_only_project_keeps_its_results(source, name, record, tmp_path):
    path = copied(source, name, tmp_path)
    before = path.read_bytes()
    with Project.open(path, read_only=True) as project:
        copy = project.save_copy(path.with_name("copy.bagproj"))
    with Project.open(copy) as project:
        facts.assert_same(facts.of_cache(project), record["cache"], 5e-3)
    assert path.read_bytes() == before


def test_the_packed_table_project_holds_its_data_labels_and_settings(folder):
    direct = bagstudio.read(folder / "table.csv")
    with Project.open(folder / "table" / "table.bagproj") as project:
        dataset = project.dataset()
        np.testing.assert_array_equal(dataset.bags.X[:, 0], direct.bags.X[:, 0])
        assert (dataset.columns[1].kind, dataset.truth.tolist()) == (
            "category",
            direct.truth.tolist(),
        )
        assert list(bag_labels(project).items())[:4] == [
            ("000", "good"),
            ("001", {"bad": 0.25, "good": 0.75}),
            ("002", "good"),
            ("003", {"bad", "worn"}),
        ]
        assert np.flatnonzero(dataset.labels.instances == 0).tolist() == [4]
        assert (dataset.group_names[dataset.bags.groups[3]], dataset.background) == ("g1", "good")
        assert (project.colours["worn"], project.thresholds.bag) == ("#123456", 0.25)
        assert project.settings.scenario == "MI-SI"


def test_the_packed_image_project_holds_its_shapes_and_hand_made_bags(folder):
    with Project.open(folder / "images" / "images.bagproj") as project:
        assert not check_files(project.dataset())
        assert bag_labels(project) == {"a.png": None, "b.png": None, "corner": "rock"}
        assert np.flatnonzero(project.dataset().labels.instances == 0).tolist() == [0, 1]
        assert [shape.label for shape in project.shapes(0)] == ["moss"]
        assert np.isfinite(bagstudio.read(project.path).bags.X).all()
        project.apply(edits.SetRecipe(project.dataset().recipe.having(tile=8)))
        assert project.dataset().bags.sizes.tolist() == [24, 16, 4]

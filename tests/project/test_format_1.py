"""Files of format 1, which every later version must open."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.media.images.features.encode import encode
from bagstudio.model.model import load_model
from bagstudio.project import Project, edits
from bagstudio.project.files.links import check_files
from tests.project.made import bag_labels


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parent / "fixtures" / "format-1", tmp_path / "copy")


def test_the_table_project_holds_its_data_labels_and_settings(folder):
    direct = formats.read(folder / "table.csv", DataOptions())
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


def test_the_image_project_holds_its_shapes_and_hand_made_bags(folder):
    with Project.open(folder / "images" / "images.bagproj") as project:
        assert not check_files(project.dataset())
        assert bag_labels(project) == {"a.png": None, "b.png": None, "corner": "rock"}
        assert np.flatnonzero(project.dataset().labels.instances == 0).tolist() == [0, 1]
        assert [shape.label for shape in project.shapes(0)] == ["moss"]
        assert np.isfinite(encode(project.dataset()).bags.X).all()
        project.apply(edits.SetRecipe(project.dataset().recipe.having(tile=8)))
        assert project.dataset().bags.sizes.tolist() == [24, 16, 4]


def test_the_model_predicts_what_it_did(folder):
    prediction = load_model(folder / "table.bagmodel").predict(
        formats.read(folder / "table.csv", DataOptions())
    )
    expected = json.loads((folder / "p_bad.json").read_text())
    np.testing.assert_allclose(prediction.instance_values[:, 0], expected, atol=1e-4)
    assert prediction.bag_predictions == ["good", "bad"] * 6

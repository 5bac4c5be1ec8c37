"""A medium that is only registered works everywhere, with no other change to the program."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bagstudio
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.media import MEDIA
from bagstudio.formats.preview import preview
from bagstudio.project import edits, read_project
from tests.made import read_rows
from tests.media import toy
from tests.project.made import project_of, table


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(MEDIA, "lines", toy.ENTRY)


@pytest.fixture
def texts(tmp_path):
    return toy.write_texts(tmp_path / "texts")


@pytest.fixture
def data(texts):
    return bagstudio.read(texts, labels=texts / "labels.csv", background="normal", letters="20")


@pytest.fixture
def model(data, tmp_path):
    bagstudio.train(data, scenario="MI-SI", method="joint").save(tmp_path / "m.bagmodel")
    return bagstudio.load_model(tmp_path / "m.bagmodel")


def test_it_reads_its_files_with_its_own_option(data, texts):
    assert (data.medium, len(data), data.recipe.given()["letters"]) == ("lines", 12, 20)
    assert data.bags.X.sum(axis=1).max() <= 20
    shown = preview(texts, DataOptions())
    assert (shown.medium, shown.counts.bags, shown.counts.instances) == ("lines", 12, 60)


def test_a_saved_model_reads_new_files_its_own_way_and_exports_places(model, tmp_path):
    new = bagstudio.read_for(model, toy.write_texts(tmp_path / "new", 4))
    assert new.recipe.given()["letters"] == 20
    bagstudio.save_predictions(model, new, tmp_path / "out", ["csv", "xlsx", "report"])
    rows = read_rows(tmp_path / "out/instances.csv")
    found = [row for row in rows if row["prediction"] == "complaint"]
    assert [(row["bag"], row["line"]) for row in found] == [("01.lines", "3"), ("03.lines", "3")]
    assert found[0]["text"].startswith("zzz xyz")
    assert "20 letters a line" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="Cannot export masks"):
        bagstudio.save_predictions(model, new, tmp_path / "out", ["masks"])


def test_a_model_refuses_data_that_was_read_otherwise(model, texts):
    with pytest.raises(InputError, match="letters 20, but these texts were read with 80"):
        model.predict(bagstudio.read(texts))


def test_a_project_keeps_it_and_takes_no_other_medium(data, model, tmp_path):
    with project_of(tmp_path, data) as project, pytest.raises(InputError, match="one kind of"):
        project.apply(edits.AddData(table()))
    stored = read_project(tmp_path / "work.bagproj")
    assert (stored.medium, stored.recipe) == ("lines", data.recipe)
    assert stored.extras["text"].at(7) == data.extras["text"].at(7)
    assert np.array_equal(model.predict(stored).bag_proba, model.predict(data).bag_proba)


def test_its_option_becomes_a_flag(texts):
    program = (
        "import sys; from bagstudio.core.media import MEDIA; from tests.media import toy;"
        "MEDIA['lines'] = toy.ENTRY;"
        "from bagstudio.cli.app import main; sys.exit(main(sys.argv[1:]))"
    )
    words = [sys.executable, "-c", program, "info", texts, "--letters", "7", "--json"]
    done = subprocess.run(words, capture_output=True, check=True, cwd=Path(__file__).parents[2])
    assert json.loads(done.stdout)["options"]["letters"] == 7

"""A table of texts and a log hold many bags each, in projects and in a watched folder too."""

import numpy as np
import pytest

import bagstudio
from bagstudio import BagstudioError
from bagstudio.project import Project, edits
from bagstudio.workflow.open import open_data
from bagstudio.workflow.watch import judging
from tests.made import read_rows, write_rows
from tests.media.contract.cases import CASES


def joined(name, folder, count, seed):
    """The files of a medium's case as one table, whose column ``bag`` names them."""
    case, rows = CASES[name], []
    files = sorted(case.folder(folder / f"parts{seed}", count, seed).glob(f"s*{case.suffix}"))
    for number, file in enumerate(files):
        own = read_rows(file) if name == "signal" else [{"text": file.read_text()}]
        rows += [{"bag": file.stem, "label": ("good", "defect")[number % 2], **row} for row in own]
    (folder / f"in{seed}").mkdir()
    write_rows(path := folder / f"in{seed}" / "all.csv", [rows[0], *(row.values() for row in rows)])
    return path


@pytest.fixture(params=["document", "signal"])
def tables(request, tmp_path):
    """The options, a table to train on, and a new one."""
    name = request.param
    options = CASES[name].options | {"as_": name}
    return options, joined(name, tmp_path, 10, 0), joined(name, tmp_path, 4, 1)


def test_watching_gives_a_verdict_for_each_bag(tables, tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "TABLE_SETTLE_SECONDS", 0.01)
    options, old, new = tables
    model = bagstudio.train(bagstudio.read(old, **options), folds=0)
    expected = bagstudio.predict(model, new)
    [line] = bagstudio.watch(model, new.parent, tmp_path / "out", once=True)
    assert [entry["bag"] for entry in line["results"]] == [f"s1n{number}" for number in range(4)]
    assert [entry["prediction"] for entry in line["results"]] == list(expected.bag_predictions)
    assert {row["file"] for row in read_rows(tmp_path / "out" / "bags.csv")} == {"all.csv"}
    with pytest.raises(BagstudioError, match="not files of their own"):
        bagstudio.save_predictions(
            model, bagstudio.read_for(model, new), tmp_path / "o", ["sorted"]
        )


def test_a_project_takes_another_table_is_cut_anew_and_packed(tables, tmp_path, monkeypatch):
    options, old, new = tables
    other = CASES[options["as_"]].other
    bagstudio.create_project(old, tmp_path / "p.bagproj", **options)
    with Project.open(tmp_path / "p.bagproj") as project:
        project.apply(edits.AddData(open_data(new, options).dataset))
        project.apply(edits.RemoveBags([0]))
        project.apply(edits.SetRecipe(project.dataset().recipe.having(**other)))
        packed = project.pack(tmp_path / "pack")
    direct = bagstudio.read(new, **options | other)
    old.unlink(), new.unlink()
    monkeypatch.setenv("BAGSTUDIO_CACHE", str(tmp_path / "empty cache"))
    stored = bagstudio.read(packed)
    assert len(stored) == 13 and stored.bag_names[9:] == direct.bag_names
    np.testing.assert_array_equal(stored[9:].bags.boxes, direct.bags.boxes)
    np.testing.assert_array_equal(stored[9:].labels.values, direct.labels.values)

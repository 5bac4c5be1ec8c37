"""What is handed over after a review, and the files sorted by verdict."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import bagstudio
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.thresholds import Thresholds
from bagstudio.export.registry import export
from bagstudio.export.results import Results
from bagstudio.export.tables import bag_records
from bagstudio.model.identity import model_id
from bagstudio.model.model import Model
from tests import made


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    """Four unlabelled photos. The second and the fourth have two findings, of 100 and 16 px²."""
    folder = tmp_path_factory.mktemp("batch")
    made.photo_folder(folder, 8)
    data = bagstudio.read(folder, encoder="basic", tile=16)
    model = bagstudio.train(data)
    data = data[:4]
    spots = [
        replace(made.spot(40, 20, 10, 10), members=np.array([8])),
        replace(made.spot(2, 2, 4, 4, p=0.8), members=np.array([0])),
    ]
    found = made.with_spots(model.predict(data), [[], spots, [], spots])
    proba = np.array([[0.1, 0.9], [0.9, 0.1]] * 2)
    found = replace(found, bag_proba=proba, findings_decide=True, status=np.zeros(4, np.int8))
    return Results(data, found, model)


def labelled(batch, bags=(None,) * 4, dismissed=(), project=True):
    data = batch.dataset
    marks = [None] * data.bags.n_instances
    for bag, instance in dismissed:
        marks[data.bags.offsets[bag] + instance] = "good"
    labels = Labels.build(data.bags.offsets, bags, marks, data.classes)
    inputs = (*data.inputs, *[data.inputs[0].with_name("batch.bagproj")] * project)
    return replace(batch, dataset=replace(data, labels=labels, inputs=inputs))


def mask_area(folder, number):
    return np.count_nonzero(Image.open(next((folder / "masks").rglob(f"*{number}.png"))))


def test_an_overruled_reject_leaves_the_masks_and_sums_but_keeps_its_prediction(batch, tmp_path):
    results = labelled(batch, [None, "good", "defect", "defect"])
    export(results, tmp_path, ["csv", "masks", "report", "sorted"])
    bags = rows(tmp_path / "bags.csv")
    assert [row["prediction"] for row in bags] == ["good", "defect", "good", "defect"]
    assert [row["verdict"] for row in bags] == ["good", "good", "defect", "defect"]
    assert [int(row["area_px_defect"]) for row in bags] == [0, 0, 0, 116]
    assert [mask_area(tmp_path, number) for number in range(4)] == [0, 0, 0, 116]
    assert [row["dismissed"] for row in bags] == ["0", "2", "0", "0"]
    assert float(bags[1]["share_defect"]) == 0
    assert {row["bag"] for row in rows(tmp_path / "findings.csv")} == {bags[3]["bag"]}
    assert sorted(p.stem[-1] for p in (tmp_path / "sorted/defect").iterdir()) == ["2", "3"]
    rejects = (tmp_path / "report.html").read_text().split("<h2>Rejects")[1].split("<h2>")[0]
    listed, passed = rejects.split("let pass")
    assert bags[2]["bag"] in listed and "2 × defect, 116 px²" in listed
    assert bags[1]["bag"] in passed and bags[1]["bag"] not in listed


def test_a_bag_passes_once_its_last_finding_is_dismissed(batch):
    results = labelled(batch, dismissed=[(1, 8), (3, 8), (3, 0)]).handed_over()
    records = bag_records(results)
    assert [record["verdict"] for record in records] == ["good", "defect", "good", "good"]
    assert [[one["area_px"] for one in r["findings"]] for r in records] == [[], [16], [], []]
    assert records[3]["prediction"] == "defect"
    assert results.prediction[[1]].findings.sizes.tolist() == [16]


def test_labels_that_come_with_files_do_not_improve_the_findings(batch, tmp_path):
    export(labelled(batch, ["good"] * 4, project=False), tmp_path, ["csv", "masks"])
    assert mask_area(tmp_path, 1) == 116


def test_every_result_names_its_model(batch, tmp_path):
    export(batch, tmp_path, ["csv", "report", "model"])
    name = model_id(bagstudio.load_model(tmp_path / "model.bagmodel"))
    for table in ("bags", "findings", "instances"):
        assert {row["model_id"] for row in rows(tmp_path / f"{table}.csv")} == {name}
    assert name in (tmp_path / "report.html").read_text()
    assert bag_records(batch)[0]["model_id"] == name
    assert model_id(batch.model.with_thresholds(Thresholds(0.2))) == name
    other = Model.fit(batch.dataset, batch.model.settings)
    assert model_id(other) != name


def test_any_class_name_gives_a_folder_of_its_own_inside_the_export(batch, tmp_path):
    names = ["../up", ".._up", "CON", "a:b?.png"]
    files = export(labelled(batch, names), tmp_path / "out", ["sorted"])
    assert {path.parent.parent for path in files} == {tmp_path / "out" / "sorted"}
    assert {path.parent.name for path in files} == {"_._up", "_._up_2", "_CON", "a_b_.png"}
    sources = [image.path for image in batch.dataset.sources[:4]]
    assert [(f.name, f.read_bytes()) for f in files] == [(s.name, s.read_bytes()) for s in sources]


def test_sorting_again_leaves_no_copy_under_the_former_verdict(batch, tmp_path):
    export(labelled(batch), tmp_path, ["sorted"])
    export(labelled(batch, ["good"] * 4), tmp_path, ["sorted"])
    assert [path.name for path in (tmp_path / "sorted").iterdir()] == ["good"]
    assert len(list((tmp_path / "sorted/good").iterdir())) == 4


def test_feature_files_are_sorted_and_rows_of_one_table_are_refused(tmp_path):
    for number in range(8):
        folder = tmp_path / "files" / ("bad" if number % 2 else "good")
        folder.mkdir(parents=True, exist_ok=True)
        np.save(
            folder / f"{number}.npy", np.random.default_rng(number).normal(number % 2, 1, (5, 3))
        )
    data = bagstudio.read(tmp_path / "files", label="folder")
    files = bagstudio.save_predictions(bagstudio.train(data), data, tmp_path / "out", ["sorted"])
    assert len(files) == 8 and tmp_path / "out/sorted/bad/bad/1.npy" in files
    table = made.witness_data(tmp_path)
    with pytest.raises(InputError, match="not files of their own"):
        bagstudio.save_predictions(bagstudio.train(table), table, tmp_path / "no", ["sorted"])

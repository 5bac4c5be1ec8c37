import errno
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import bagstudio
from bagstudio.core.errors import WriteError
from bagstudio.core.manifest import MANIFEST, Entry, sha256, write_manifest
from bagstudio.export import report
from bagstudio.formats.labels.labels_file import find_labels_file
from bagstudio.workflow.export import export_labels
from tests.made import photo_folder, witness_rows, write_rows

ALL = ["csv", "xlsx", "report", "data", "arff", "model"]
PICTURES = ["csv", "overlays", "masks", "geojson"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return bagstudio.read(write_rows(tmp_path_factory.mktemp("in") / "t.csv", witness_rows(12, 4)))


@pytest.fixture(scope="module")
def model(data):
    return bagstudio.train(data, method="statistics", folds=0)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = photo_folder(tmp_path_factory.mktemp("photos"))
    data = bagstudio.read(folder, encoder="basic", tile=16)
    return folder, data, bagstudio.train(data, "MI-SI", method="inherit", folds=0)


def contents(folder):
    paths = folder.rglob("*")
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in paths}


@pytest.mark.parametrize(
    "name", ["report.html", "predictions.xlsx", "data.csv", "data.arff", "model.bagmodel"]
)
@pytest.mark.parametrize("edited", [False, True])
def test_a_foreign_or_edited_file_stops_the_whole_export(model, data, tmp_path, name, edited):
    if edited:
        bagstudio.save_predictions(model, data[:6], tmp_path, ALL)
    with (tmp_path / name).open("ab") as file:
        file.write(b"mine")
    before = contents(tmp_path)
    with pytest.raises(WriteError, match=f"{name} is one of your own files"):
        bagstudio.save_predictions(model, data, tmp_path, ALL)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("listed", [True, False])
def test_an_export_leaves_nothing_of_an_earlier_one(photos, tmp_path, listed):
    _, data, model = photos
    used, fresh = tmp_path / "used", tmp_path / "fresh"
    bagstudio.save_predictions(model, data, used, [*PICTURES, "report", "xlsx"])
    if not listed:
        (used / MANIFEST).unlink()
    (used / "geojson/mine.geojson").write_text('{"type":"FeatureCollection","features":[]}')
    for folder in (used, fresh):
        bagstudio.save_predictions(model, data[:2], folder, ["csv", "overlays"])
    assert contents(used).keys() - contents(fresh).keys() == {"geojson", "geojson/mine.geojson"}


def test_more_exports_of_the_same_result_are_added(model, data, tmp_path):
    first = bagstudio.save_predictions(model, data, tmp_path, ["report"])
    bagstudio.save_predictions(model, data, tmp_path, ["csv"])
    assert first[0].exists()


def test_an_exported_model_and_table_outlive_their_own_use(model, data, tmp_path):
    bagstudio.save_predictions(model, data[:6], tmp_path, ALL)
    loaded = bagstudio.load_model(tmp_path / "model.bagmodel")
    bagstudio.save_predictions(loaded, bagstudio.read(tmp_path / "data.csv")[:3], tmp_path)
    kept = {"model.bagmodel", "data.csv", "bags.csv", "instances.csv", MANIFEST}
    assert contents(tmp_path).keys() == kept


def test_scores_and_comparisons_of_release_0_1_are_replaced(data, tmp_path):
    evaluation = bagstudio.cross_validate(data, method="statistics", folds=2)
    comparison = bagstudio.compare(data, methods=["statistics"], folds=2)
    for _ in range(2):
        bagstudio.save_evaluation(evaluation, data, tmp_path)
        bagstudio.save_comparison(comparison, data, tmp_path)
        bagstudio.convert(data, tmp_path / "tidy.csv")
        (tmp_path / MANIFEST).unlink()
    assert {"scores.json", "comparison.csv", "tidy.csv"} < contents(tmp_path).keys()


def test_a_full_disk_leaves_the_earlier_export(model, data, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    bagstudio.save_predictions(model, data[:6], tmp_path, ALL)
    before = contents(tmp_path)
    monkeypatch.setattr(report, "page", full)
    for folder in (tmp_path, tmp_path / "new/deep"):
        with pytest.raises(WriteError, match="No space"):
            bagstudio.save_predictions(model, data, folder, ALL)
    assert contents(tmp_path) == before


def test_a_workbook_that_is_open_leaves_the_earlier_export(model, data, tmp_path, monkeypatch):
    def locked(source, target, rename=Path.replace):
        if source == tmp_path / "predictions.xlsx":
            raise PermissionError(errno.EACCES, "In use")
        return rename(source, target)

    bagstudio.save_predictions(model, data[:6], tmp_path, ALL)
    before = contents(tmp_path)
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(WriteError, match=r"predictions\.xlsx: In use"):
        bagstudio.save_predictions(model, data, tmp_path, ["csv", "xlsx"])
    assert contents(tmp_path) == before


@pytest.mark.parametrize("write", [bagstudio.convert, export_labels])
def test_a_single_file_replaces_only_its_own_kind(model, data, tmp_path, write):
    write(data[:3], tmp_path / "data.csv")
    write(data, tmp_path / "data.csv")
    with pytest.raises(WriteError, match="your own files"):
        bagstudio.save_predictions(model, data[:2], tmp_path, ["data"])
    mine = write_rows(tmp_path / "mine.csv", [["bag", "label"], ["a", "b"]])
    for path in (mine, data.inputs[0]):
        with pytest.raises(WriteError, match="your own files"):
            write(data, path)


def test_a_model_replaces_only_a_model(model, tmp_path):
    save_file({"weight": np.zeros(3)}, tmp_path / "encoder.safetensors")
    (tmp_path / "notes.bagmodel").write_text("my notes")
    for name in ("encoder.safetensors", "notes.bagmodel"):
        with pytest.raises(WriteError, match="is no model"):
            model.save(tmp_path / name)
    model.save(tmp_path / "m")
    replace(model, held_out=None).save(tmp_path / "m")


@pytest.mark.parametrize("place", [".", "out"])
def test_exports_in_a_folder_of_tables_are_not_data(model, tmp_path, place):
    for name in "ab":
        write_rows(tmp_path / f"{name}.csv", witness_rows(4, 4))
    data = bagstudio.read(tmp_path)
    bagstudio.save_predictions(model, data, tmp_path / place, ALL)
    bagstudio.convert(data, tmp_path / place / "all.csv")
    assert bagstudio.read(tmp_path).bag_names == data.bag_names
    assert len(bagstudio.read(tmp_path / place / "data.csv")) == len(data)


def test_files_converted_into_a_new_folder_are_data(data, tmp_path):
    bagstudio.convert(data[:6], tmp_path / "a.csv")
    bagstudio.convert(data[6:], tmp_path / "b.csv")
    assert len(bagstudio.read(tmp_path)) == len(data)


@pytest.mark.parametrize("exports", [["masks", "geojson", "overlays"], ["csv"]])
def test_exports_beside_photos_neither_become_truth_nor_hide_it(photos, tmp_path, exports):
    source, _, model = photos
    folder = shutil.copytree(source, tmp_path / "photos")
    if "masks" in exports:
        shutil.rmtree(folder / "masks")
    before = bagstudio.read_for(model, folder)
    bagstudio.save_predictions(model, before, folder, exports)
    after = bagstudio.read_for(model, folder)
    assert (after.bag_names, after.notes) == (before.bag_names, before.notes)
    assert (after.truth is None) == ("masks" in exports)


def test_a_manifest_cannot_name_files_outside_its_folder(model, data, tmp_path):
    mine = write_rows(tmp_path / "mine.csv", [["a"]])
    (tmp_path / "out").mkdir()
    entry = Entry(mine.stat().st_size, sha256(mine), "results")
    write_manifest({"../mine.csv": entry, str(mine): entry}, tmp_path / "out" / MANIFEST)
    bagstudio.save_predictions(model, data, tmp_path / "out")
    assert mine.exists()


def test_exported_labels_do_not_displace_a_folders_own(data, tmp_path):
    own = write_rows(tmp_path / "train_labels.csv", [["bag", "label"], ["a", "b"]])
    export_labels(data, tmp_path / "project labels.csv")
    assert find_labels_file(tmp_path) == own

import json
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from python_calamine import CalamineWorkbook

import bagstudio
from bagstudio.core.errors import InputError, WriteError
from bagstudio.export import excel
from bagstudio.export.destination import Destination
from bagstudio.export.images import masks
from bagstudio.export.registry import export
from bagstudio.export.results import Results
from bagstudio.media.images.findings.tracing import outlines
from bagstudio.workflow.apply import results_for
from tests.made import photo_folder, read_rows, spot, with_spots, witness_rows, write_rows

HOSTILE = "<b>x</b>"
WEKA = Path("/usr/share/java/weka.jar")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Interleaved bags, with names that spreadsheets, HTML and ARFF could take for their own."""
    header, *rows = witness_rows(12, 4, classes=("good", HOSTILE))
    names = {"bag0": "=1+1", "bag1": "{=2}", "bag2": 'it\'s 5%, \\ "é"'}
    rows = [
        [names.get(r[0], r[0]), *r[1:], f"n{n}", "u'v" if n % 3 else "w x"]
        for n, r in enumerate(rows)
    ]
    rows[5][3] = ""
    path = tmp_path_factory.mktemp("table") / "data.csv"
    write_rows(path, [[*header, "note", "kind"], *rows[::2], *rows[1::2]])
    data = bagstudio.read(path, ignore="note")
    model = bagstudio.train(data, "MI-SI", method="joint")
    evaluation = bagstudio.cross_validate(data, scenario="MI-SI", method="joint", folds=3)
    return Results(data, model.predict(data), model, evaluation, command="bagstudio <train>")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    data = bagstudio.read(photo_folder(tmp_path_factory.mktemp("photos")), encoder="basic", tile=16)
    model = bagstudio.train(data, "MI-SI")
    painted = np.eye(2, dtype="f")[data.truth.codes_in(data.classes)]
    squares = [[spot(32, 16, 32, 32)] * (bag % 2) for bag in range(len(data))]
    prediction = replace(with_spots(model.predict(data), squares), instance_values=painted)
    return Results(data, prediction, model)


def test_instances_come_in_the_inputs_order_with_ignored_columns(table, tmp_path):
    export(table, tmp_path, ["csv"])
    rows = read_rows(tmp_path / "instances.csv")
    assert [row["note"] for row in rows] == [
        row["note"] for row in read_rows(table.dataset.inputs[0])
    ]
    assert list(rows[0])[:5] == ["bag", "instance", "prediction", f"p_{HOSTILE}", "p_good"]
    assert float(rows[24]["p_good"]) == pytest.approx(table.prediction.instance_values[2, 1])


def test_bags_have_shares_counts_and_status_and_no_formula(table, tmp_path):
    export(table, tmp_path, ["csv"])
    first = read_rows(tmp_path / "bags.csv")[0]
    assert (first["bag"], first["status"], first["label"]) == ("'=1+1", "trained-on", "good")
    assert int(first["count_good"]) + int(first[f"count_{HOSTILE}"]) == 4
    assert float(first["share_good"]) + float(first[f"share_{HOSTILE}"]) == pytest.approx(1)


def test_a_workbook_keeps_names_as_text_and_goes_on_past_a_full_sheet(table, tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "SHEET_ROWS", 40)
    book = CalamineWorkbook.from_path(export(table, tmp_path, ["xlsx"])[0])
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }
    assert [row[0] for row in sheets["Bags"][1:3]] == ["=1+1", "{=2}"]
    assert [len(sheets[name]) - 1 for name in ("Instances", "Instances 2")] == [40, 8]
    assert sheets["Instances"][0][-1] == table.dataset.columns[-1].name


@pytest.mark.parametrize("name", ["data", "arff"])
def test_exported_data_reads_back(table, tmp_path, name):
    before, after = table.dataset, bagstudio.read(export(table, tmp_path, [name])[0])
    assert after.bag_names == before.bag_names
    assert after.classes == before.classes
    assert np.array_equal(after.labels.values, before.labels.values)
    assert np.array_equal(after.bags.X[:, :4], before.bags.X[:, :4], equal_nan=True)
    assert set(after.columns[4].values) == {"u'v", "w x"}


@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="Weka is not installed")
def test_weka_reads_the_arff(table, tmp_path):
    command = ["java", "-cp", WEKA, "weka.core.Instances", export(table, tmp_path, ["arff"])[0]]
    assert "Num Instances:  12" in subprocess.run(command, capture_output=True, text=True).stdout


def test_the_report_is_self_contained_and_shows_names_as_text(table, tmp_path):
    class Page(HTMLParser):
        def handle_data(self, data):
            texts.append(data)

        def handle_starttag(self, tag, attrs):
            sources.extend(value for key, value in attrs if key in ("src", "href"))

    texts, sources = [], []
    Page().feed(export(table, tmp_path, ["report"])[0].read_text(encoding="utf-8"))
    assert {HOSTILE, "bagstudio <train>", "ROC: bags", "Hit rate"} <= set(texts)
    assert "x" not in texts
    assert all(source.startswith("data:") for source in sources)


def test_an_overlay_colours_the_defect_and_has_a_legend(photos, tmp_path):
    export(replace(photos, colours={"defect": "#0000ff"}), tmp_path, ["overlays", "report"])
    picture = np.asarray(Image.open(tmp_path / "overlays/images/p1.png")).astype(int)
    assert picture[32, 48, 2] > 150 > picture[4, 4, 2]
    assert (picture[64:, :, 2] - picture[64:, :, 0]).max() > 200


def test_masks_are_full_size_also_when_tiled(photos, tmp_path, monkeypatch):
    truth = np.zeros((64, 96))
    truth[16:48, 32:64] = 1
    export(photos, tmp_path, ["masks"])
    assert np.array_equal(Image.open(tmp_path / "masks/images/p1.png"), truth)
    assert {"value": "1", "class": "defect"} in read_rows(tmp_path / "masks" / "classes.csv")
    monkeypatch.setattr(masks, "_PNG_PIXELS", 100)
    export(photos, tmp_path, ["masks"])
    assert np.array_equal(Image.open(tmp_path / "masks/images/p1.tif"), truth)


def test_areas_are_in_pixels(photos, tmp_path):
    export(photos, tmp_path, ["csv"])
    assert float(read_rows(tmp_path / "bags.csv")[1]["area_px_defect"]) == 32 * 32
    tile = read_rows(tmp_path / "instances.csv")[7]
    assert [tile[key] for key in ("x", "y", "width", "height")] == ["16", "16", "16", "16"]


def test_geojson_outlines_the_defect_from_the_slides_bounds(photos, tmp_path, monkeypatch):
    monkeypatch.setattr("bagstudio.export.images.geojson.bounds_offset", lambda ref: (2, 1))
    export(photos, tmp_path, ["geojson"])
    outline, *tiles = json.loads((tmp_path / "geojson/images/p1.geojson").read_text())["features"]
    [[ring]] = outline["geometry"]["coordinates"]
    assert {tuple(point) for point in ring} == {(30, 15), (62, 15), (62, 47), (30, 47)}
    assert outline["properties"]["objectType"] == "annotation"
    assert outline["properties"]["classification"] == {"name": "defect", "color": [213, 94, 0]}
    assert outline["properties"]["measurements"]["Share of area %"] == 16.6667
    assert len(tiles) == 24


@given(arrays(bool, (6, 6)))
def test_outlines_enclose_exactly_the_mask_and_never_touch_themselves(mask):
    def area(ring):
        assert len({tuple(point) for point in ring[1:]}) == len(ring) - 1
        return abs(ring[:-1, 0] @ ring[1:, 1] - ring[1:, 0] @ ring[:-1, 1]) / 2

    assert (
        sum(area(outer) - sum(map(area, holes)) for outer, *holes in outlines(mask)) == mask.sum()
    )


def test_inputs_and_truth_masks_are_never_overwritten(table, photos):
    source = table.dataset.inputs[0]
    before = source.read_bytes()
    with pytest.raises(WriteError, match="your own files"):
        export(table, source.parent, ["data"])
    assert source.read_bytes() == before
    folder = photos.dataset.sources[0].path.parent
    results = results_for(photos.model, bagstudio.read_for(photos.model, folder))
    with pytest.raises(WriteError, match="your own files"):
        export(results, folder.parent, ["masks"])


@given(st.lists(st.text("./\\:aA#1 \0", max_size=8) | st.just("../../CON.png"), max_size=4))
def test_any_image_name_gives_its_own_file_inside_the_folder(table, names):
    destination = Destination(Path("/out"), table.dataset)
    files = [destination.name_for("masks", name, ".png") for name in names]
    assert len({file.casefold() for file in files}) == len(files)
    for file in files:
        assert Path("/out/masks").resolve() in (Path("/out") / file).resolve().parents
        assert not set(file) & set("\\:\0")


def test_an_impossible_export_is_refused_before_anything_is_written(table, tmp_path):
    with pytest.raises(InputError, match="do not lie on images"):
        export(table, tmp_path, ["csv", "masks"])
    assert not list(tmp_path.iterdir())

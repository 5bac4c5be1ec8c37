"""Every export tells of the same findings."""

import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

import bagstudio
from bagstudio.cli.app import app
from tests.made import photo_folder, read_rows, witness_data

ALL = ["csv", "xlsx", "masks", "geojson", "overlays", "report"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return photo_folder(tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="module")
def model(folder):
    return bagstudio.train(folder, encoder="basic", tile=16, folds=0)


def exported(model, source, out, **options):
    bagstudio.save_predictions(model, bagstudio.read_for(model, source, **options), out, ALL)
    return read_rows(out / "bags.csv"), read_rows(out / "findings.csv")


def area_of(ring):
    x, y = np.array(ring).T
    return abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def assert_one_answer(out):
    findings = read_rows(out / "findings.csv")
    counts = Counter(row["bag"] for row in findings)
    for bag in read_rows(out / "bags.csv"):
        mask = np.asarray(Image.open(out / "masks" / bag["bag"])) > 0
        own = [int(row["area_px"]) for row in findings if row["bag"] == bag["bag"]]
        assert int(bag["area_px_defect"]) == mask.sum() == sum(own)
        searched = int(bag["area_px_defect"]) + int(bag["area_px_good"])
        assert float(bag["share_defect"]) == pytest.approx(mask.sum() / searched)
        assert int(bag["findings_defect"]) == counts[bag["bag"]]
        assert (bag["prediction"] == "defect") == mask.any()
        if (path := (out / "geojson" / bag["bag"]).with_suffix(".geojson")).exists():
            drawn = json.loads(path.read_text())["features"][: len(own)]
            areas = [
                sum(area_of(outer) - sum(map(area_of, holes)) for outer, *holes in polygons)
                for polygons in (feature["geometry"]["coordinates"] for feature in drawn)
            ]
            assert areas == own


def test_tables_masks_and_outlines_agree(model, folder, tmp_path):
    _, findings = exported(model, folder, tmp_path, mm_per_pixel=0.1)
    assert_one_answer(tmp_path)
    first = findings[0]
    assert float(first["area_mm2"]) == int(first["area_px"]) / 100
    assert float(first["length_mm"]) == pytest.approx(float(first["length_px"]) / 10)
    book = CalamineWorkbook.from_path(tmp_path / "predictions.xlsx")
    header, *rows = book.get_sheet_by_name("Findings", load_merged_cells=False).to_python()
    assert (header, len(rows)) == (list(first), len(findings))
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert report.count("<article>") == 4
    assert "mm²" in report


@pytest.mark.parametrize("instances", ["tiles", "superpixels"])
def test_held_out_exports_agree_too(folder, tmp_path, instances):
    data = bagstudio.read(folder, encoder="basic", tile=16, instances=instances)
    bagstudio.save_evaluation(bagstudio.cross_validate(data, folds=2), data, tmp_path, ALL)
    assert_one_answer(tmp_path)


def test_a_least_size_clears_the_verdict_but_not_the_users_label(model, folder, tmp_path):
    bags, findings = exported(model, folder, tmp_path, min_size=6200)
    assert not findings
    assert {row["prediction"] for row in bags} == {"good"}
    assert [row["verdict"] for row in bags[:2]] == ["good", "defect"]
    assert "Findings" in CalamineWorkbook.from_path(tmp_path / "predictions.xlsx").sheet_names
    assert_one_answer(tmp_path)


def test_no_outline_leaves_the_search_region(folder, tmp_path):
    inside = np.zeros((64, 96), bool)
    inside[:, :58] = True
    Image.fromarray(inside).save(tmp_path / "region.png")
    options = {"encoder": "basic", "tile": 16, "region": tmp_path / "region.png"}
    bags, _ = exported(bagstudio.train(folder, folds=0, **options), folder, tmp_path / "out")
    mask = np.asarray(Image.open(tmp_path / "out/masks/images/p1.png")) > 0
    assert mask.any()
    assert not mask[~inside].any()
    assert int(bags[0]["area_px_good"]) == inside.sum()
    assert_one_answer(tmp_path / "out")


def test_predict_prints_each_bags_result(model, folder, tmp_path):
    model.save(tmp_path / "m.bagmodel")
    words = ["predict", tmp_path / "m.bagmodel", folder / "images", "-o", tmp_path / "out"]
    run = CliRunner().invoke(app, [*map(str, words), "--json", "--mm-per-pixel", "0.5"])
    good, faulty = json.loads(run.stdout)["results"][:2]
    assert (good["bag"], good["prediction"], good["findings"]) == ("p0.png", "good", [])
    assert faulty["p"] == pytest.approx(faulty["findings"][0]["p"])
    row = read_rows(tmp_path / "out/findings.csv")[0]
    assert {key: str(value) for key, value in faulty["findings"][0].items()}.items() <= row.items()


def test_a_table_has_a_verdict_and_no_findings(tmp_path):
    data = witness_data(tmp_path)
    files = bagstudio.save_predictions(bagstudio.train(data, folds=0), data, tmp_path / "out")
    assert sorted(file.name for file in files) == ["bags.csv", "instances.csv"]
    assert read_rows(tmp_path / "out/bags.csv")[1]["verdict"] == "bad"

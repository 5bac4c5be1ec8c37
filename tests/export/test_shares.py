"""Under proportions the share leads, and everything that is handed over agrees with it."""

import csv
import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import bagstudio
from bagstudio.cli.app import app


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_table_of_districts_gives_one_answer(tmp_path):
    model = tmp_path / "m.bagmodel"
    assert " points" in run("train", "sample:districts", "-o", model, "--folds", 2)
    said = run("predict", model, "sample:districts", "-o", tmp_path, "--export", "report", "--json")
    bags, people = rows(tmp_path / "bags.csv"), rows(tmp_path / "instances.csv")
    assert not [name for name in bags[0] if name.startswith("p_")]
    for bag, record in zip(bags, json.loads(said)["results"], strict=True):
        low, share, high = (float(bag[f"{key}_high income"]) for key in ("low", "share", "high"))
        given = sum(p["prediction"] == "high income" for p in people if p["bag"] == bag["bag"])
        assert given == int(bag["count_high income"])
        assert abs(given / int(bag["instances"]) - share) <= 0.01 and low <= share <= high
        assert bag["prediction"].startswith(f"high income: {round(100 * share, 1):g}%")
        assert record["shares"]["high income"] == pytest.approx(share)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Predicted share" in report and "off by" in report


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    """Photos in which a faint band of tumour takes up a known share."""
    folder, random = tmp_path_factory.mktemp("fields"), np.random.default_rng(0)
    lines = ["image,tumour"]
    for number, width in enumerate(range(0, 60, 5)):
        pixels = random.normal(128, 30, (100, 132, 3))
        pixels[:, :width, 0] += 4
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.png")
        lines.append(f"{number}.png,{width / 132:.1%}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


@pytest.mark.parametrize("options", [{}, {"min_size": "400"}, {"instances": "superpixels"}])
def test_masks_areas_and_counts_match_the_share(fields, tmp_path, options):
    data = bagstudio.read(fields, encoder="basic", tile=12, **options)
    bagstudio.train(data).save(tmp_path / "m.bagmodel")
    run("predict", tmp_path / "m.bagmodel", fields, "-o", tmp_path, "--export", "masks")
    bags, found = rows(tmp_path / "bags.csv"), rows(tmp_path / "findings.csv")
    assert max(float(bag["share_tumour"]) for bag in bags) > 0.2
    for bag in bags:
        share = pytest.approx(float(bag["share_tumour"]), abs=0.02)
        mask = np.asarray(
            Image.open(next((tmp_path / "masks").glob(bag["bag"].split(".")[0] + ".*")))
        )
        area = sum(int(one["area_px"]) for one in found if one["bag"] == bag["bag"])
        assert area == int(bag["area_px_tumour"]) == np.count_nonzero(mask)
        assert area / mask.size == share
        assert int(bag["count_tumour"]) / int(bag["instances"]) == share

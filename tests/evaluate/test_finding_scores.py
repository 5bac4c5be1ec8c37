"""Findings against masks and boxes, on cases worked by hand."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import bagstudio
from bagstudio.evaluate.finding_scores import with_finding_scores
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.scores import Level
from bagstudio.formats.annotations import true_pixels
from tests.made import photo_folder, spot, with_spots, write_rows

QUICK = {"encoder": "basic", "tile": 16}
SQUARE = 32, 16, 32, 32


@pytest.fixture
def folder(tmp_path):
    return photo_folder(tmp_path / "photos")


def scored(data, by_bag):
    model = bagstudio.train(data, folds=0)
    spots = [by_bag.get(bag, []) for bag in range(len(data))]
    prediction = with_spots(model.predict(data), spots)
    held_out = HeldOutRound.of(data, prediction, np.zeros(len(data), int), model.settings)
    level = with_finding_scores(Level(), held_out, data)
    return {name: score.value for name, score in level.scores.items()}, level.findings


@pytest.mark.parametrize("limit", [1 << 24, 48 * 32])
def test_dice_is_averaged_over_faulty_photos_also_on_a_reduced_raster(folder, monkeypatch, limit):
    monkeypatch.setattr(true_pixels, "_MAX_PIXELS", limit)
    spots = {0: [spot(0, 0, 8, 8)], 1: [spot(*SQUARE)], 3: [spot(32, 16, 16, 32)]}
    scores, counts = scored(bagstudio.read(folder, **QUICK), spots | {5: [spot(0, 0, 8, 8)]})
    wanted = {"pixel_dice": (1 + 2 / 3) / 4, "findings_found": 2 / 4, "findings_false": 2 / 4}
    assert scores == pytest.approx(wanted)
    assert (counts["true"], counts["found"], counts["reported"], counts["false"]) == (4, 2, 4, 2)


def test_what_lies_outside_the_search_region_is_not_missed(folder, tmp_path):
    Image.fromarray(np.tile(np.arange(96) < 48, (64, 1))).save(tmp_path / "left.png")
    data = bagstudio.read(folder, **QUICK, region=tmp_path / "left.png")
    halves = {bag: [spot(32, 16, 16, 32)] for bag in (1, 3, 5, 7)}
    assert scored(data, halves)[0]["pixel_dice"] == 1


def test_a_defect_of_the_wrong_kind_is_found_but_not_right(folder):
    kinds = ["good", "crack", "good", "dent"] * 2
    write_rows(
        folder / "labels.csv",
        [["image", "label"], *([f"p{n}.png", k] for n, k in enumerate(kinds))],
    )
    scores, _ = scored(bagstudio.read(folder, **QUICK), {b: [spot(*SQUARE)] for b in (1, 3, 5, 7)})
    assert (scores["pixel_dice"], scores["findings_right_class"]) == (1, 0.5)


def test_boxes_are_compared_with_the_findings_boxes(folder, tmp_path):
    coco = {
        "images": [
            {"id": n, "file_name": f"p{n}.png", "width": 96, "height": 64} for n in range(8)
        ],
        "categories": [{"id": 1, "name": "defect"}],
        "annotations": [{"image_id": n, "category_id": 1, "bbox": SQUARE} for n in (1, 3, 5, 7)],
    }
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    options = {"masks": "none", "shapes": tmp_path / "boxes.json", "shapes_as": "truth"}
    corner = replace(spot(*SQUARE), pieces=np.array([[32, 16, 32, 1], [32, 17, 1, 31]]))
    data = bagstudio.read(folder, **QUICK, **options)
    scores, counts = scored(data, {bag: [corner] for bag in (1, 3, 5, 7)})
    assert (scores["pixel_dice"], counts["bags"], counts["bags_with_boxes"]) == (1, 8, 4)


def test_held_out_dice_is_that_of_the_exported_masks(folder, tmp_path):
    data = bagstudio.read(folder, **QUICK)
    evaluation = bagstudio.cross_validate(data, folds=2)
    bagstudio.save_evaluation(evaluation, data, tmp_path / "out", ["masks", "report"])
    each = []
    for name in ("p1.png", "p3.png", "p5.png", "p7.png"):
        found = np.asarray(Image.open(tmp_path / "out/masks/images" / name)) > 0
        each.append(2 * found[16:48, 32:64].sum() / (found.sum() + 32 * 32))
    summary = evaluation.summary()["instance"]
    low, high = summary["interval"]["pixel_dice"]
    assert low < summary["pixel_dice"] == pytest.approx(np.mean(each))
    assert summary["pixel_dice"] <= high
    assert "Dice of findings" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_without_true_outlines_there_is_no_pixel_dice(folder):
    evaluation = bagstudio.cross_validate(folder, folds=2, masks="none", **QUICK)
    assert evaluation.summary()["instance"]["pixel_dice"] is None

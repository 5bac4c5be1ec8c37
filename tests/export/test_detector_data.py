import json
from dataclasses import replace

import numpy as np
import pytest
import yaml
from PIL import Image

import bagstudio
from bagstudio.core.findings import Finding, Findings
from bagstudio.export.registry import export
from bagstudio.export.results import Results
from bagstudio.formats.annotations.shapes import drawings_of
from bagstudio.media.images.findings.pieces import Cells, class_raster
from bagstudio.media.images.overlay.geometry import Window
from tests.made import photo_folder
from tests.media.images.pictures import read


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    data = bagstudio.read(photo_folder(tmp_path_factory.mktemp("photos")), encoder="basic", tile=16)
    model = bagstudio.train(data, "MI-SI")
    return Results(data, model.predict(data), model)


def showing(results, masks):
    """The results with one finding in each of these bags, whose pixels are its mask's."""
    cells, code = (
        Cells.of(Window.of(results.dataset.sources[0])),
        results.dataset.classes.index("defect"),
    )
    by_bag = [[] for _ in range(len(results.dataset))]
    for bag, mask in masks.items():
        pieces, members = cells.pieces(mask), np.array([0])
        by_bag[bag] = [
            Finding(code=code, p=0.9, frame=bag, pieces=pieces, length=1, members=members)
        ]
    findings = Findings.of(by_bag, np.ones(len(by_bag)))
    return replace(results, prediction=replace(results.prediction, candidates=findings))


def painted(drawing, ref):
    mask = np.zeros((ref.height, ref.width), bool)
    for left, top, inside in (one.mask(ref.width, ref.height) for one in drawing.outlines):
        mask[top : top + len(inside), left : left + inside.shape[1]] |= inside
    return mask


def test_both_exports_read_back_as_the_findings(results, tmp_path):
    export(results, tmp_path, ["coco", "yolo"])
    findings, refs = results.prediction.findings, results.dataset.sources
    assert len(findings) >= len(refs) // 2
    coco, yolo = read(tmp_path / "coco"), read(tmp_path / "yolo")
    for back in (coco, yolo):
        assert back.classes == ("defect", "good") and len(back) == len(refs)
        for image, drawing in drawings_of(back).items():
            frame = [ref.digest for ref in refs].index(back.sources[image].digest)
            own = findings.on_frame(frame)
            corners = [np.vstack([s.points for s in one.shapes]) for one in drawing.outlines]
            boxes = [(*c.min(axis=0), *np.ptp(c, axis=0)) for c in corners]
            assert sorted(boxes) == sorted(one.box for one in own)
            if back is coco:
                expected = class_raster(own, Window.of(refs[frame])) >= 0
                assert (painted(drawing, refs[frame]) == expected).all()
    assert yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["names"] == {0: "defect"}
    assert 0 < len(list(tmp_path.glob("yolo/images/val/*"))) < len(refs) / 3


@pytest.mark.parametrize("share", [0.05, 0.5, 0.95])
def test_holes_and_corners_survive_coco(results, tmp_path, share):
    ref = results.dataset.sources[1]
    mask = np.random.default_rng(0).random((ref.height, ref.width)) < share
    export(showing(results, {1: mask}), tmp_path, ["coco"])
    (drawing,) = (one for one in drawings_of(read(tmp_path / "coco")).values() if one.outlines)
    assert (painted(drawing, ref) == mask).all()


def test_the_users_labels_keep_wrong_examples_out(results, tmp_path):
    data, ref = results.dataset, results.dataset.sources[0]
    assert [data.labels.bag_label(bag) for bag in (0, 1, 3)] == ["good", "defect", "defect"]
    mask = np.eye(ref.height, ref.width, dtype=bool)
    export(showing(results, {0: mask, 1: mask}), tmp_path, ["coco"])
    document = json.loads((tmp_path / "coco/annotations.json").read_text())
    names = {entry["id"]: entry["file_name"] for entry in document["images"]}
    assert [names[one["image_id"]] for one in document["annotations"]] == [data.bag_names[1]]
    assert data.bag_names[0] in names.values() and data.bag_names[3] not in names.values()


def test_a_turned_photo_is_saved_upright_and_groups_stay_in_one_split(results, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    for number in range(10):
        path = tmp_path / "new" / f"part{number // 5}" / f"{number % 5}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (48, 64), (9 * number,) * 3).save(path, exif=exif)
    data = bagstudio.read(tmp_path / "new", encoder="basic", tile=16, group="folder")
    export(Results(data, results.model.predict(data)), tmp_path / "out", ["yolo"])
    held_out = list(tmp_path.glob("out/yolo/images/val/*"))
    assert len(held_out) == 5 and len({path.name[:5] for path in held_out}) == 1
    with Image.open(held_out[0]) as picture:
        assert (picture.format, picture.size) == ("PNG", (64, 48))

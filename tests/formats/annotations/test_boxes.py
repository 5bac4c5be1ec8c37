import json
import shutil
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bagstudio
from bagstudio.core.errors import InputError
from bagstudio.formats.annotations.drawing import Outline, polygon
from bagstudio.formats.annotations.shapes import drawings_of, shape_sources, shapes_of
from bagstudio.project import Project, read_project
from bagstudio.workflow.projects import create_project
from tests.media.images.pictures import noise, read, save

NAMES = ["crack", "oil stain"]
BOXES = {"a": [(0, 0, 0, 32, 16)], "b": [(1, 32, 16, 32, 32)], "c": []}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def photos(folder, stems="abc"):
    for stem in stems:
        save(folder / f"{stem}.png", noise(seed=ord(stem[0])))


def yolo(folder, stems="abc"):
    for stem in stems:
        lines = (
            f"{c} {(x + w / 2) / 64:.6f} {(y + h / 2) / 48:.6f} {w / 64:.6f} {h / 48:.6f}\r\n"
            for c, x, y, w, h in BOXES[stem]
        )
        write(folder / f"{stem}.txt", "".join(lines))


def voc(folder, stems="abc"):
    for stem in stems:
        objects = "".join(
            f"<object><name>{NAMES[c]}</name><difficult>0</difficult><bndbox><xmin>{x}</xmin>"
            f"<ymin>{y}.0</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>"
            for c, x, y, w, h in BOXES[stem]
        )
        size = "<size><width>64</width><height>48</height></size>"
        text = f'<?xml version="1.0"?>\n<annotation verified="yes">{size}{objects}</annotation>'
        write(folder / f"{stem}.xml", text)


def coco(path, stems="abc", prefix="", **changes):
    images = [{"id": s, "file_name": f"{prefix}{s}.png", "width": 64, "height": 48} for s in stems]
    annotations = [
        {"image_id": stem, "category_id": c + 5, "bbox": box, "segmentation": []} | changes
        for stem in stems
        for c, *box in BOXES[stem]
    ]
    categories = [{"id": n + 4, "name": name} for n, name in enumerate(["unused", *NAMES])]
    write(
        path, json.dumps({"categories": categories, "images": images, "annotations": annotations})
    )


def labelimg_voc(root):
    photos(root), voc(root)


def labelimg_yolo(root):
    photos(root), yolo(root), write(root / "classes.txt", "\n".join(NAMES))


def names_in_labels_txt(root):
    photos(root), yolo(root), write(root / "labels.txt", "\n".join(NAMES))


def cvat_voc(root):
    photos(root / "JPEGImages"), photos(root / "SegmentationClass"), voc(root / "Annotations")


def cvat_yolo(root):
    photos(root / "obj_train_data"), yolo(root / "obj_train_data")
    write(root / "obj.names", "\n".join(NAMES)), write(root / "train.txt", "obj_train_data/a.png")


def cvat_coco(root):
    photos(root / "images/default"), coco(root / "annotations/instances_default.json")


def ultralytics(root):
    photos(root / "images/train", "ac"), photos(root / "images/val", "b")
    yolo(root / "labels/train", "a"), yolo(root / "labels/val", "b")
    write(root / "data.yaml", "path: x\nnames:\n  0: crack # deep\n  1: oil stain\n")


def roboflow_yolo(root):
    for split, stems in (("train", "ac"), ("valid", "b")):
        photos(root / split / "images", stems), yolo(root / split / "labels", stems)
    write(root / "data.yaml", f"nc: 2\nnames: {NAMES}\n")


def roboflow_coco(root):
    for split, stems in (("train", "ac"), ("valid", "b")):
        photos(root / split, stems), coco(root / split / "_annotations.coco.json", stems)


def label_studio_coco(root):
    photos(root / "images"), coco(root / "result.json", prefix="..\\upload\\1\\0a1b2c3d-")


def label_studio_yolo(root):
    photos(root / "images"), yolo(root / "labels"), write(root / "classes.txt", "\n".join(NAMES))
    write(root / "notes.json", '{"categories": [{"id": 0, "name": "crack"}], "info": {}}')


LAYOUTS = [
    labelimg_voc, labelimg_yolo, names_in_labels_txt, cvat_voc, cvat_yolo, cvat_coco, ultralytics,
    roboflow_yolo, roboflow_coco, label_studio_coco, label_studio_yolo,
]  # fmt: skip
LABELS = {"a": "crack", "b": "oil stain", "c": "good"}


def labels(data):
    return {name[-5]: data.labels.bag_label(bag) for bag, name in enumerate(data.bag_names)}


def tiles(data, codes, names):
    letters = [[*(name[0] for name in names), "."][code] for code in codes]
    return {n[-5]: "".join(letters[12 * b : 12 * b + 12]) for b, n in enumerate(data.bag_names)}


def marked(data):
    return tiles(data, data.labels.instances, data.classes)


def truth(data):
    return tiles(data, data.truth.codes, data.truth.values)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_layout_gives_the_same_labels_and_truth(tmp_path, layout):
    layout(tmp_path)
    data = read(tmp_path)
    assert (labels(data), data.background) == (LABELS, "good")
    assert marked(data) == {"a": "ccgggggggggg", "b": "ggggggooggoo", "c": "." * 12}
    assert not any("folders' names" in note for note in data.notes)
    scored = read(tmp_path, shapes_as="truth")
    assert labels(scored) == LABELS and (scored.labels.instances < 0).all()
    assert truth(scored) == truth(data)
    assert truth(scored) == {"a": "ccgggggggggg", "b": "ggggggooggoo", "c": "g" * 12}
    assert not read(tmp_path, shapes="none").classes


@pytest.mark.parametrize(
    ("layout", "inner"),
    [
        (ultralytics, "images/val"),
        (roboflow_yolo, "valid/images"),
        (cvat_voc, "JPEGImages"),
        (cvat_coco, "images/default"),
        (label_studio_coco, "images"),
        (labelimg_yolo, "b.png"),
    ],
)
def test_the_boxes_are_found_from_the_folder_of_images(tmp_path, layout, inner):
    layout(tmp_path)
    assert labels(read(tmp_path / inner))["b"] == "oil stain"


def test_for_a_saved_model_boxes_are_truth_and_an_image_without_any_is_new(tmp_path):
    ultralytics(tmp_path)
    data = read(tmp_path, like=read(tmp_path).columns)
    assert labels(data) == LABELS | {"c": None} and (data.labels.instances < 0).all()


def test_beside_other_labels_boxes_are_truth_and_give_no_label_away(tmp_path):
    labelimg_voc(tmp_path)
    write(tmp_path / "labels.csv", "image,label\na.png,defect\nc.png,ok\n")
    data = read(tmp_path)
    assert labels(data) == {"a": "defect", "b": None, "c": "ok"}
    assert (data.labels.instances < 0).all() and truth(data)["a"] == "ccoooooooooo"
    taught = read(tmp_path, shapes_as="labels")
    assert taught.classes == ("defect", "ok") and marked(taught)["b"] == "ooooooddoodd"


def test_boxes_give_the_truth_of_their_masks(tmp_path):
    photos(tmp_path / "in", "ac"), coco(tmp_path / "x.json", "ac", bbox=[15, 30, 20, 3])
    write(tmp_path / "in/labels.csv", "image,label\na.png,crack\nc.png,good\n")
    mask = np.zeros((48, 64), np.uint8)
    mask[30:33, 15:35] = 255
    save(tmp_path / "m/a.png", mask)
    boxed = read(tmp_path / "in", shapes=tmp_path / "x.json", shapes_as="truth")
    assert truth(boxed) == truth(read(tmp_path / "in", masks=tmp_path / "m"))
    # The box holds no tile's centre.
    assert marked(read(tmp_path / "in", shapes=tmp_path / "x.json"))["a"] == "ggggcccgcccg"


def test_tiles_that_a_box_only_grazes_get_no_label(tmp_path):
    photos(tmp_path, "ab"), coco(tmp_path / "x.json", "a", bbox=[2, 2, 20, 12])
    data = read(tmp_path)
    assert marked(data) == {"a": "c.gggggggggg", "b": "." * 12}
    assert labels(data) == {"a": "crack", "b": None} and "nothing of 1 image" in " ".join(
        data.notes
    )
    assert [shape.label for shape in shapes_of(data)[0]] == ["good", None, "crack"]


def test_a_kind_of_defect_is_never_taken_for_the_background(tmp_path):
    labelimg_yolo(tmp_path)
    write(tmp_path / "classes.txt", "other\n0\n")
    write(tmp_path / "a.txt", "0 .25 .25 .5 .5\n1 0.5 0.5 1 0.5 1 1 0.9\n")
    data = read(tmp_path)
    assert data.background == "good" and data.classes == ("0", "good", "other")
    assert set(labels(data)["a"]) == {"other", "0"}
    (tmp_path / "classes.txt").unlink()
    assert read(tmp_path).classes == ("class_0", "class_1", "good")


@pytest.mark.parametrize("counts", [[98, 3, 45, 1, 1, 1, 45, 3, 2875], r"R33]1NdN0\12^h2"])
def test_run_lengths_keep_every_pixel_and_hole(tmp_path, counts):
    photos(tmp_path, "a")
    coco(tmp_path / "x.json", "a", segmentation={"size": [48, 64], "counts": counts}, iscrowd=1)
    (outline,) = drawings_of(read(tmp_path))[0].outlines
    left, top, inside = outline.mask(64, 48)
    found = {(x + left, y + top) for y, x in np.argwhere(inside)}
    assert found == {(x, y) for x in (2, 3, 4) for y in (2, 3, 4)} - {(3, 3)}
    assert outline.uncounted and not outline.is_box


@given(st.integers(0, 1000))
def test_a_polygons_pixels_are_those_whose_centres_it_holds(seed):
    shape = polygon([np.random.default_rng(seed).uniform(-10, 40, (7, 2))], "x")
    left, top, inside = Outline(None, "x", (shape,)).mask(30, 20)
    whole = np.zeros((20, 30), bool)
    whole[top : top + len(inside), left : left + inside.shape[1]] = inside
    expected = shape.contains(np.argwhere(np.ones((20, 30)))[:, ::-1] + 0.5)
    assert not expected.any() or (whole.ravel() == expected).all()


def test_splits_tell_apart_images_of_one_name(tmp_path):
    photos(tmp_path / "images/train", "a"), photos(tmp_path / "images/val", "a")
    coco(tmp_path / "annotations/instances_train.json", "a")
    coco(tmp_path / "annotations/instances_val.json", "a", category_id=6)
    data = read(tmp_path)
    assert [data.labels.bag_label(bag) for bag in (0, 1)] == NAMES
    (tmp_path / "annotations/instances_val.json").unlink()
    assert not read(tmp_path / "images/val").classes


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "0 20 10 8 8", "Line 1 of .*a.txt has a number outside 0 to 1"),
        ("a.txt", "0 .5 .5 .1 .1\nhello", "line 2 is not"),
        ("a.txt", "2 .5 .5 .1 .1", "class 2, which .*classes.txt does not name"),
        ("obj.names", "x\ny", "name different classes"),
        ("data.yaml", "names: [a", "not a YOLO class list"),
    ],
)
def test_faults_are_errors_when_asked_for_and_else_notes(tmp_path, name, text, message):
    labelimg_yolo(tmp_path), write(tmp_path / name, text)
    with pytest.raises(InputError, match=message):
        read(tmp_path, shapes=tmp_path)
    data = read(tmp_path)
    assert labels(data)["a"] is None and "eft out" in " ".join(data.notes)


def test_what_is_ambiguous_is_not_guessed(tmp_path):
    photos(tmp_path / "x", "a"), photos(tmp_path / "y", "a"), voc(tmp_path / "xml", "a")
    with pytest.raises(InputError, match="fit both"):
        read(tmp_path, shapes=tmp_path / "xml")
    coco(tmp_path / "x/1.json", "a"), coco(tmp_path / "x/2.json", "a", category_id=6)
    with pytest.raises(InputError, match="different boxes"):
        read(tmp_path / "x", shapes=tmp_path / "x")


def test_boxes_are_no_table_and_captions_are_no_boxes(tmp_path):
    label_studio_yolo(tmp_path), coco(tmp_path / "x.json")
    for name in ("labels", "labels/a.txt", "labels/c.txt", "x.json"):
        with pytest.raises(InputError, match="boxes, and is no table"):
            bagstudio.read(tmp_path / name)
        with pytest.raises(InputError, match="shapes"):
            read(tmp_path / "images", labels=tmp_path / name)
    photos(tmp_path / "own", ["torn_label"]), write(tmp_path / "own/torn_label.txt", "0 .5 .5 1 1")
    assert read(tmp_path / "own").labels.bag_label(0) == "crack"
    write(tmp_path / "own/torn_label.txt", "")
    assert read(tmp_path / "own").classes == ("good",)
    photos(tmp_path / "told"), write(tmp_path / "told/a.txt", "A photo of 3 cracks")
    assert not any("box" in note for note in read(tmp_path / "told").notes)


def test_roboflows_altered_copies_stay_in_one_fold(tmp_path):
    for seed, name in enumerate(["a_jpg.rf." + "0" * 32, "a_jpg.rf." + "1" * 32, "b"]):
        save(tmp_path / f"{name}.png", noise(seed=seed))
    assert read(tmp_path).bags.groups.tolist() == [0, 0, 1]


def test_a_project_keeps_the_boxes_and_knows_their_files(tmp_path):
    ultralytics(tmp_path / "data")
    create_project(tmp_path / "data/images", tmp_path / "p.bagproj", encoder="basic", tile=16)
    data = read_project(tmp_path / "p.bagproj")
    assert labels(data) == LABELS
    with Project.open(tmp_path / "p.bagproj") as project:
        assert [shape.label for shape in project.shapes(0)] == ["good", None, "crack"]
    files = shape_sources(data, tmp_path / "data/labels")
    assert {file.name for file in files} == {"a.txt", "b.txt", "data.yaml"}


@pytest.mark.parametrize("layout", [ultralytics, roboflow_yolo, roboflow_coco, cvat_voc, cvat_yolo])
def test_a_pack_takes_the_boxes_along(tmp_path, layout):
    layout(tmp_path / "data")
    create_project(tmp_path / "data", tmp_path / "p.bagproj", encoder="basic", tile=16)
    with Project.open(tmp_path / "p.bagproj") as project:
        expected, packed = drawings_of(project.dataset()), project.pack(tmp_path / "pack")
    shutil.rmtree(tmp_path / "data")
    assert len(expected) == 3 and drawings_of(read_project(packed)) == expected


def corners(data):
    (outline,) = drawings_of(data)[0].outlines
    return outline.label, np.round(outline.shapes[0].points, 6).tolist()


def test_the_dialects_of_voc_and_yolo(tmp_path):
    photos(tmp_path, "a")
    box = "<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>30</xmax><ymax>24</ymax></bndbox>"
    turn = "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>"
    head = '<?xml version="1.0" encoding="GBK"?><annotation>'
    text = f"{head}<object><name>裂纹</name>{box}{turn}</object></annotation>"
    (tmp_path / "a.xml").write_bytes(text.encode("gbk"))
    assert corners(read(tmp_path)) == ("裂纹", [[22, 12], [22, 32], [18, 32], [18, 12]])
    ring = "<polygon><x1>1</x1><y1>2</y1><x2>9</x2><y2>2</y2><x3>5</x3><y3>7</y3></polygon>"
    write(
        tmp_path / "a.xml", f"<annotation><object><name>x</name>{box}{ring}</object></annotation>"
    )
    assert corners(read(tmp_path)) == ("x", [[1, 2], [9, 2], [5, 7]])
    write(tmp_path / "a.txt", "\ufeff0\t0,25 0.25 0.5 0.5 0.1 0.1 2 0.2 0.2 2\n\n")
    write(tmp_path / "data.yaml", "kpt_shape: [2, 3]\nnames: [no]")
    assert "not the YOLO ones" in " ".join(read(tmp_path).notes)
    (tmp_path / "a.xml").unlink()
    assert corners(read(tmp_path)) == ("no", [[0, 0], [32, 0], [32, 24], [0, 24]])


@pytest.mark.parametrize("layout", [labelimg_voc, labelimg_yolo, label_studio_coco])
@given(data=st.data())
def test_a_damaged_file_gives_a_clear_error(tmp_path_factory, layout, data):
    layout(root := tmp_path_factory.mktemp("damaged"))
    path = next(p for p in sorted(root.glob("*.*")) if p.suffix != ".png")
    raw = path.read_bytes()
    at = data.draw(st.integers(0, len(raw)))
    odd = data.draw(st.sampled_from([b"", b"-", b"nan", b"9e99", b"\xff", b"[]", b"null", b"<"]))
    path.write_bytes(raw[:at] + odd + raw[at + data.draw(st.integers(0, 4)) :])
    with suppress(InputError):
        assert len(read(root, shapes=root)) == 3

import base64
import json
from contextlib import suppress

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

import bagstudio
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.formats.annotations import shape_files
from bagstudio.formats.annotations.shapes import shapes_of
from tests.media.images.pictures import noise, read, save

REF = Source("a.png", None, 64, 48)
HALVES = (("tumour", 0), ("stroma", 32))


def square(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def feature(label, *rings, name=None):
    known = {"classification": label and {"name": label}, "name": name}
    return {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": rings},
        "properties": known,
    }


def drawn(folder, document, name="a.json", **options):
    save(folder / "a.png", noise())
    (folder / name).write_text(json.dumps(document))
    return read(folder, **{"shapes": folder} | options)


def picture(dataset):
    """The first letter of each tile's label, row by row."""
    letters = "".join(
        [*(name[0] for name in dataset.classes), "."][c] for c in dataset.labels.instances
    )
    return [letters[start : start + 4] for start in (0, 4, 8)]


@pytest.mark.parametrize(
    ("kind", "points", "expected"),
    [
        ("polygon", [[0, 0], [60, 0], [0, 44]], ["xxx.", "xx..", "...."]),
        ("rectangle", [[64, 32], [30, 0]], ["..xx", "..xx", "...."]),
        ("circle", [[24, 24], [24, 41]], [".x..", "xxx.", ".x.."]),
        ("point", [[50, 35]], ["....", "....", "...x"]),
        ("line", [[1, 18], [62, 18]], ["....", "xxxx", "...."]),
        ("mask", [[32, 16], [63, 47]], ["....", "..x.", "...x"]),
    ],
)
def test_labelme_shapes_label_the_tiles_under_them(tmp_path_factory, kind, points, expected):
    bitmap = save(tmp_path_factory.mktemp("m") / "m.png", np.kron(np.eye(2), np.ones((16, 16))) > 0)
    mask = base64.b64encode(bitmap.read_bytes()).decode()
    shape = {"label": "x", "points": points, "shape_type": kind, "mask": mask}
    dataset = drawn(tmp_path_factory.mktemp("drawn"), {"shapes": [shape]})
    assert picture(dataset) == expected
    assert [shape.label for shape in shapes_of(dataset)[0]] == ["x"]


def test_a_labelme_flag_labels_the_image(tmp_path):
    dataset = drawn(tmp_path, {"flags": {"cat": True, "dog": False}, "shapes": []})
    assert dataset.labels.bag_label(0) == "cat"


def test_shapes_beside_unlabelled_images_are_taken_unasked(tmp_path):
    dataset = drawn(tmp_path, [feature("tumour", square(0, 0, 32, 16))], "a.geojson", shapes=None)
    assert picture(dataset) == ["tt..", "....", "...."]
    assert 'shapes="none"' in dataset.notes[-1]
    assert not read(tmp_path, shapes="none").classes


def test_geojson_keeps_holes_and_inner_outlines_win(tmp_path):
    features = [
        feature("stroma", square(48, 0, 64, 16)),
        feature("tumour", square(0, 0, 64, 48), square(16, 16, 32, 32)),
        feature(None, square(0, 0, 16, 16)),
    ]
    dataset = drawn(tmp_path, {"type": "FeatureCollection", "features": features}, "a.geojson")
    assert picture(dataset) == ["ttts", "t.tt", "tttt"]


def test_geojson_counts_from_the_scanned_area(tmp_path, monkeypatch):
    monkeypatch.setattr("bagstudio.media.images.io.slides.bounds_offset", lambda ref: (32, 16))
    assert picture(drawn(tmp_path, feature("x", square(0, 0, 16, 16)))) == ["....", "..x.", "...."]


def test_shapes_as_truth_teach_nothing(tmp_path):
    dataset = drawn(tmp_path, [feature("tumour", square(0, 0, 32, 16))], shapes_as="truth")
    assert dataset.truth.tolist() == ["tumour"] * 2 + ["none"] * 10
    assert not dataset.labels.labelled.any()
    assert shapes_of(dataset) == {}


def test_shapes_as_bags_stay_together_by_image(tmp_path):
    cores = [
        feature("tumour", square(0, 0, 32, 32), name="A1"),
        feature(None, square(48, 0, 64, 32)),
    ]
    dataset = drawn(tmp_path, cores, shapes_as="bags")
    assert dataset.bag_names == ("a.png #1 A1", "a.png #2")
    assert dataset.bags.sizes.tolist() == [4, 2]
    assert [dataset.labels.bag_label(bag) for bag in (0, 1)] == ["tumour", None]
    assert dataset.bags.groups.tolist() == [0, 0]


def qupath(classification, ring, kind="annotation", **plane):
    geometry = {"type": "Polygon", "coordinates": [ring], **({"plane": plane} if plane else {})}
    known = {"objectType": kind, "classification": classification}
    return {"type": "Feature", "geometry": geometry, "properties": known}


def labelme(*labels):
    rings = (square(0, 0, 64, 32), square(16, 16, 48, 48))
    return {"shapes": [{"label": a, "points": b} for a, b in zip(labels, rings, strict=False)]}


@pytest.mark.parametrize(
    "document",
    [
        labelme("tumour", "__ignore__"),
        [feature("Ignore*", square(16, 16, 48, 48)), feature("tumour", square(0, 0, 64, 32))],
    ],
)
def test_what_is_ignored_has_no_label_no_truth_and_no_bag(tmp_path, document):
    dataset = drawn(tmp_path, document)
    assert picture(dataset) == ["tttt", "t..t", "...."]
    assert [shape.label for shape in shapes_of(dataset)[0]] == ["tumour", None]
    truth = drawn(tmp_path, document, shapes_as="truth").truth.tolist()
    assert truth[8:] == ["none", "", "", "none"]
    assert drawn(tmp_path, document, shapes_as="bags").bags.sizes.tolist() == [6]


@pytest.mark.parametrize(
    "classification",
    [
        "Tumor: Positive",
        {"name": "Tumor: Positive"},
        {"names": ["Tumor", "Positive"]},
        {"name": "Positive", "parentClass": {"name": "Tumor"}, "colorRGB": -1},
    ],
)
def test_a_class_keeps_its_parent(tmp_path, classification):
    dataset = drawn(tmp_path, [qupath(classification, square(0, 0, 16, 16))])
    assert dataset.classes == ("Tumor: Positive",)


@pytest.mark.parametrize("kind", ["cell", "detection", "PathCellObject"])
def test_cells_label_objects_but_not_tiles(tmp_path_factory, tmp_path, kind):
    cell = qupath("immune", square(1, 1, 6, 6), kind)
    document = [qupath("tumour", square(0, 0, 64, 16)), cell]
    dataset = drawn(tmp_path, document)
    assert picture(dataset) == ["tttt", "....", "...."]
    assert any("1 QuPath detection" in note for note in dataset.notes)
    assert drawn(tmp_path, [cell]).classes == ()
    mask = np.zeros((48, 64), np.uint8)
    mask[1:6, 1:6], mask[1:6, 30:36] = 1, 2
    objects = save(tmp_path_factory.mktemp("objects") / "a.png", mask).parent
    cells = drawn(tmp_path, document, objects=objects)
    assert [cells.classes[code] for code in cells.labels.instances] == ["immune", "tumour"]


@pytest.mark.parametrize("name", ["a.geojson", "a.ome.geojson", "a.ome.tif.geojson"])
@pytest.mark.parametrize(("axes", "counts"), [("TZYX", [1, 2, 3, 0]), ("ZTYX", [1, 3, 2, 0])])
def test_a_shape_lies_on_its_own_plane(tmp_path, name, axes, counts):
    stack = np.moveaxis(noise(channels=4), 2, 0).reshape(2, 2, 48, 64)
    tifffile.imwrite(tmp_path / "a.ome.tif", stack, metadata={"axes": axes})
    document = [
        qupath("x", square(0, 0, 16, 16)),
        qupath("x", square(0, 0, 32, 16), c=-1, z=1, t=0),
        qupath("x", square(0, 0, 48, 16), c=-1, z=0, t=1),
    ]
    (tmp_path / name).write_text(json.dumps(document))
    for source in (tmp_path, tmp_path / "a.ome.tif"):
        assert (read(source).labels.instances.reshape(4, 12) >= 0).sum(axis=1).tolist() == counts


def test_exported_outlines_name_their_plane(tmp_path):
    stack = np.moveaxis(noise(channels=2), 2, 0)
    tifffile.imwrite(tmp_path / "a.ome.tif", stack, metadata={"axes": "ZYX"})
    dataset = drawn(tmp_path, [feature(name, square(x, 0, x + 32, 48)) for name, x in HALVES])
    bagstudio.save_predictions(bagstudio.train(dataset), dataset, tmp_path / "out", ["geojson"])
    files = (tmp_path / "out" / "geojson" / f"a_{page}.geojson" for page in (1, 2))
    planes = [{one.plane for one in shape_files.read_drawing(file, REF).outlines} for file in files]
    assert planes == [{(0, 0)}, {(1, 0)}]


def test_a_file_in_another_encoding_costs_no_other_its_shapes(tmp_path):
    documents = [labelme("划痕"), labelme("划痕"), labelme("dent") | {"imagePath": "图/c.png"}]
    for seed, encoding in enumerate(("gbk", "utf-8", "gbk")):
        save(tmp_path / f"{seed}.png", noise(seed=seed))
        text = json.dumps(documents[seed], ensure_ascii=False)
        (tmp_path / f"{seed}.json").write_text(text, encoding)
    told, untold = read(tmp_path, encoding="gbk"), read(tmp_path)
    assert told.classes == untold.classes == ("dent", "划痕")
    assert ((told.labels.instances >= 0).sum(), (untold.labels.instances >= 0).sum()) == (24, 16)
    assert any("0.json is not in UTF-8" in note and "encoding=" in note for note in untold.notes)
    assert list(shapes_of(untold)) == [1, 2]
    with pytest.raises(InputError, match="not in UTF-8"):
        read(tmp_path, shapes=tmp_path)


def test_shapes_drawn_on_another_size_are_refused(tmp_path):
    with pytest.raises(InputError, match="drawn on an image of 640 × 480"):
        drawn(tmp_path, {"shapes": [], "imageWidth": 640, "imageHeight": 480})


VALUES = st.recursive(
    st.none()
    | st.floats()
    | st.integers()
    | st.sampled_from(["", "Polygon", "MultiPoint", "mask"]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=8,
)


@given(kind=VALUES, points=VALUES, label=VALUES)
def test_odd_content_is_read_or_refused_with_a_message(tmp_path_factory, kind, points, label):
    path = tmp_path_factory.mktemp("odd") / "a.json"
    for document in (
        {"shapes": [{"label": label, "points": points, "shape_type": kind}]},
        [{"geometry": {"type": kind, "coordinates": points}, "properties": {"label": label}}],
        points,
    ):
        path.write_text(json.dumps(document))
        with suppress(InputError):
            shapes = shape_files.read_drawing(path, REF).shapes
            assert all(np.isfinite(shape.points).all() for shape in shapes)


def test_published_labelme_files_are_read(real_data):
    dataset = read(real_data / "formats" / "labelme")
    assert dataset.labels.bag_label(0) == "cat"
    assert {"person", "chair", "sofa"} < set(dataset.classes)

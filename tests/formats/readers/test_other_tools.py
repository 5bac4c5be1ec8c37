"""Tables and feature files as QuPath, CellProfiler, CLAM, STAMP and Weka write them."""

import sqlite3
from contextlib import closing

import h5py
import numpy as np
import pytest

from bagstudio.core.errors import InputError
from bagstudio.export.destination import Destination
from bagstudio.formats.labels.matching import match
from bagstudio.media.images.io import slides
from bagstudio.media.images.measures import scales
from tests.formats.tables import as_csv, features_of, labels_of, read, write
from tests.media.images.pictures import noise, save, save_slide, scan

ARFF = """@relation r % about it
@attribute id {a 'b %'} % names
@attribute bag relational
@attribute x% numeric
@attribute y numeric%no space
@end bag
@attribute class {0,1} % {not,these}
@data% rows follow
"""
OBJECTS = [
    "ImageNumber",
    "ObjectNumber",
    "AreaShape_Area",
    "Location_Center_X",
    "Location_Center_Y",
]
CORNERS = np.array([[256, 256], [256, 384], [384, 256], [384, 384]])


@pytest.mark.parametrize(
    "rows",
    [
        'a,"1,2\\n3,4",0 % it\'s first, and "good"\n"b %","5,6",1%second',
        'a "1 2\\n3 4" 0\n"b %"\t"5  6" 1 {2}',
        '{1 "{0 1 1 2}\\n3,4"} % sparse\n{0 "b %", 1 "5,6", 2 1}, {0.5}',
    ],
)
def test_arff_has_comments_anywhere_and_any_delimiter(tmp_path, rows):
    dataset = read(write(tmp_path / "a.arff", ARFF + rows))
    assert labels_of(dataset) == {"a": "0", "b %": "1"}
    assert features_of(dataset) == {"x%": [1, 3, 5], "y": [2, 4, 6]}


def objects(image, count=2):
    return [[image, n, 100 + n * n * image, 10.5 * n, 7.5 * n] for n in range(1, count + 1)]


def test_a_site_without_objects_is_noted(tmp_path):
    for site, count in enumerate((0, 2, 3), 1):
        write(tmp_path / f"A0{site}" / "Cells.csv", [OBJECTS, *objects(site, count)])
    dataset = read(tmp_path)
    assert dataset.bags.sizes.tolist() == [2, 3]
    assert "Skipped 1 file without rows: 'A01/Cells.csv'." in dataset.notes


def test_an_image_without_objects_is_noted(tmp_path):
    write(tmp_path / "Image.csv", [["ImageNumber", "Metadata_Well"], [1, "A"], [2, "B"], [3, "C"]])
    dataset = read(write(tmp_path / "Cells.csv", [OBJECTS, *objects(1), *objects(3)]))
    assert "No objects were found in 1 image: number '2'." in dataset.notes


def test_an_object_without_a_centre_is_left_out(tmp_path):
    rows = [OBJECTS, *objects(1), [1, 3, 0, "nan", "nan"], *objects(2)]
    dataset = read(write(tmp_path / "Cells.csv", rows))
    assert dataset.bags.boxes.shape == (4, 4)
    assert "Left out 1 object without a centre in Cells.csv: see row 4." in dataset.notes


def test_overlays_beside_a_table_of_objects_are_not_the_data(tmp_path):
    write(tmp_path / "out" / "Cells.csv", [OBJECTS, *objects(1), *objects(2)])
    save(tmp_path / "out" / "w1_Overlay.png", noise())
    save(tmp_path / "out" / "outlines" / "w2.png", noise(seed=1))
    assert read(tmp_path / "out").bags.sizes.tolist() == [2, 2]
    save(tmp_path / "photos" / "a.png", noise(seed=2))
    assert "photos/a.png" in read(tmp_path, encoder="basic").bag_names


def measurements(path, unit="µm", kind="Classification", image="{}.ome.tif"):
    header = ["Image", "Name", kind, "Parent", "ROI", f"Centroid X {unit}", f"Centroid Y {unit}"]
    rows = [
        [
            image.format(slide),
            cell,
            cell,
            parent,
            "Polygon",
            100 + 20 * n,
            60,
            3.5 * n + len(parent),
        ]
        for slide, parent in (("a", "Tumor"), ("b", "Image"))
        for n, cell in enumerate(("Tumor", "Stroma", "Tumor"))
    ]
    return write(path, as_csv([[*header, "Nucleus: Area"], *rows], "\t"))


def centres(dataset):
    return (dataset.bags.boxes[:, :2] + dataset.bags.boxes[:, 2:] / 2).tolist()


@pytest.mark.parametrize("kind", ["Class", "Classification"])
def test_only_qupaths_measurements_are_features(tmp_path, kind):
    path = measurements(tmp_path / "cells.tsv", kind=kind)
    dataset = read(path, labels=write(tmp_path / "slides.csv", "Image,label\na,cancer\nb,benign"))
    assert list(features_of(dataset)) == ["Nucleus: Area"]
    assert labels_of(dataset) == {"a.ome.tif": "cancer", "b.ome.tif": "benign"}
    assert centres(dataset)[0] == [100, 60]
    assert read(path).classes == ()
    assert read(path, instance_label=kind).classes == ("Stroma", "Tumor")


@pytest.mark.parametrize(("unit", "centre"), [("µm", [210, 140]), ("px", [110, 80])])
def test_centroids_are_placed_on_their_slides(tmp_path, monkeypatch, unit, centre):
    monkeypatch.setattr(slides, "bounds_offset", lambda ref: (10, 20))
    save_slide(tmp_path / "a.ome.tif", scan(512), microns=0.5)
    measurements(tmp_path / "cells.tsv", unit, image="{}.ome.tif - Image0")
    dataset = read(tmp_path)
    assert dataset.sources[0].path.name == "a.ome.tif"
    assert centres(dataset)[0] == centre


def test_microns_need_the_scale_of_their_image(tmp_path):
    save(tmp_path / "a.png", noise())
    rows = [["image", "x (µm)", "y (µm)", "size"], ["a.png", 10, 8, 1.5], ["a.png", 20, 8, 4.5]]
    path = write(tmp_path / "cells.csv", rows)
    assert read(path).sources[0].path is None
    assert any("microns_per_pixel=" in note for note in read(path).notes)
    assert centres(read(path, microns_per_pixel=0.5)) == [[20, 16], [40, 16]]


def h5(path, corners, about_file=(), about_corners=(), features=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file["coords"] = corners
        file.attrs.update(about_file)
        file["coords"].attrs.update(about_corners)
        if features:
            file["feats"] = np.eye(len(corners), 3)
    return path.parent


@pytest.mark.parametrize("size", ["tile_size_um", "tile_size"])
def test_stamps_coordinates_are_microns(tmp_path, size):
    folder = h5(tmp_path / "job" / "feats" / "s.h5", CORNERS / 2, {"unit": "um", size: 64.0})
    assert (read(folder).bags.boxes[:, 2:] * scales(read(folder))).tolist() == [[0.064] * 2] * 4
    save_slide(tmp_path / "job" / "s.tif", scan(512), microns=0.5)
    assert read(folder).bags.boxes[0].tolist() == [256, 256, 128, 128]


@pytest.mark.parametrize("patches", ["job/features/patches", "job/results/patches"])
def test_clams_overlapping_patches_have_their_recorded_size(tmp_path, patches):
    folder = h5(tmp_path / "job" / "features" / "h5_files" / "s.h5", CORNERS)
    record = {"patch_size": 128, "patch_level": 1, "downsample": [2.0, 2.0]}
    h5(tmp_path / patches / "s.h5", CORNERS + 1, about_corners=record, features=False)
    assert read(folder).bags.boxes[0, 2] == 128
    h5(tmp_path / patches / "s.h5", CORNERS, about_corners=record, features=False)
    assert read(folder).bags.boxes[0, 2] == 256


@pytest.mark.parametrize("stem", ["S24.101", "S24.101.ome", "S24.101.ome.tif"])
def test_features_find_a_slide_with_dots_in_its_name(tmp_path, stem):
    for name in ("S24.tif", "S24.101.ome.tif"):
        save_slide(tmp_path / name, scan(512))
    dataset = read(h5(tmp_path / "features" / f"{stem}.h5", CORNERS))
    assert dataset.sources[0].path.name == "S24.101.ome.tif"
    assert match(["S24", "S24.102", "S24.101"], dataset.bag_names).bags == [-1, -1, 0]


def test_exported_files_keep_the_dots_of_their_names(tmp_path):
    destination = Destination(tmp_path, read(h5(tmp_path / "features" / "s.h5", CORNERS)))
    sources = ["S24.101", "S24.102.svs", "a.OME.tif", "b.ome.tiff#2", "c.czi", "d.ome"]
    stems = ["S24.101", "S24.102", "a", "b_2", "c", "d"]
    names = [destination.name_for("masks", source, ".png") for source in sources]
    assert names == [f"masks/{stem}.png" for stem in stems]


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("scan.dcm", b"\2\0\xfe", "DICOM"),
        ("IM0001", bytes(128) + b"DICM\2\0", "DICOM"),
        ("compounds.sdf.gz", b"\x1f\x8b", "SDF"),
        ("compounds.txt", b"a\n RDKit\n\n  2  1  0  0  0  0  0  0  0  0999 V2000\n", "SDF"),
        ("photo.HEIC", b"\0\0\0\x18ftypheic", "HEIF"),
    ],
)
def test_a_format_without_a_reader_is_named(tmp_path, name, content, kind):
    path = write(tmp_path / name, content)
    for source in (path, tmp_path):
        with pytest.raises(InputError, match=f"{kind} format, which bagstudio does not read"):
            read(source)


def test_a_database_is_named_and_other_binary_files_are_not_taken_for_text(tmp_path):
    with closing(sqlite3.connect(tmp_path / "cells.db")) as database:
        database.execute("create table cells (area)")
    with pytest.raises(InputError, match="SQLite format"):
        read(tmp_path / "cells.db")
    with pytest.raises(InputError, match="is not text"):
        read(write(tmp_path / "cells.bin", bytes(8) + bytes(range(256))))


def test_a_slide_that_cannot_hold_the_patches_is_not_theirs(tmp_path):
    folder = h5(tmp_path / "job" / "feats" / "s.h5", CORNERS + 9000, {"patch_size": 128})
    save_slide(tmp_path / "job" / "s.tif", scan(512), microns=0.5)
    dataset = read(folder)
    assert dataset.sources[0].path is None
    assert any("lie outside 's.tif'" in note for note in dataset.notes)

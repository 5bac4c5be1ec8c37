import pickle
import random

import h5py
import numpy as np
import polars as pl
import pytest
from scipy import io, sparse

from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.store import RowStore
from tests.formats.tables import CLEAN, essence, features_of, labels_of, read, workbook, write

X = np.array([[1, 0.5], [2, 0], [3, 1.5], [4, 2.5], [5, 0.25], [7, 8]])
BAG, Y = np.array([1, 1, 2, 2, 3, 3]), np.array([1, 1, 0, 0, 1, 1])
ROWS = list(zip(BAG.tolist(), Y.tolist(), *X.T.tolist(), strict=True))
ARFF = """% a comment
@RELATION 'three bags'
@attribute 'the id' {1,2,3}
@attribute bag relational
  @attribute a numeric
  @attribute b real
@end bag
@attribute class {0,1}
@data
1,"1,0.5\\n2,0",1
2, '3, 1.5\\n4, 2.5', 0
3,"{0 5,1 0.25}\\n7,8",1
"""


def _h5(path, **arrays):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array


def _cells(path):
    cells = np.empty((3, 2), object)
    for bag in range(3):
        cells[bag] = np.column_stack([X, Y])[bag + 1 == BAG], np.array([[Y[2 * bag]]])
    io.savemat(path, {"data": cells})


def _prtools(path):
    fields = {"data": X, "nlab": Y[:, None] + 1, "lablist": np.array(["0", "1"])}
    io.savemat(path, {"x": fields | {"ident": {"milbag": BAG[:, None]}}})


def _c45(path):
    write(path.with_suffix(".names"), "0,1.\nmol: 1,2,3.\n| note\na: continuous.\nb: continuous.\n")
    write(path, "".join(f"{bag},{a},{b},{y}.\n" for bag, y, a, b in ROWS))


def _svmlight(path):
    rows = (f"{n}:{bag}:{y} 1:{a}" + f" 2:{b}" * bool(b) for n, (bag, y, a, b) in enumerate(ROWS))
    write(path, "# made by hand\n" + "\n".join(rows))


WRITERS = {
    "headerless.csv": lambda path: write(path, [[y, bag, a, b] for bag, y, a, b in ROWS]),
    "savetxt.txt": lambda path: np.savetxt(path, np.column_stack([BAG, Y, X])),
    "bags.arff": lambda path: write(path, ARFF),
    "c45.data": _c45,
    "bags.svm": _svmlight,
    "svmlight.txt": _svmlight,
    "andrews.mat": lambda path: io.savemat(
        path, {"features": sparse.csc_array(X), "labels": Y, "bag_ids": BAG}
    ),
    "version4.mat": lambda path: io.savemat(
        path, {"features": sparse.csc_array(X), "labels": Y, "bag_ids": BAG}, format="4"
    ),
    "cells.mat": _cells,
    "prtools.mat": _prtools,
    "rows.npz": lambda path: np.savez(path, X=X, bags=BAG, y=Y[::2]),
    "stack.npz": lambda path: np.savez_compressed(path, bags=X.reshape(3, 2, 2), labels=Y[::2]),
    "each.npz": lambda path: np.savez(
        path, labels=Y[::2], **{str(b): X[b == BAG] for b in (1, 2, 3)}
    ),
    "rows.h5": lambda path: _h5(path, features=X, bag_ids=BAG, labels=Y),
    "rows.parquet": lambda path: pl.DataFrame({"bag": BAG, "label": Y, "f": X}).write_parquet(path),
    "rows.xlsx": lambda path: workbook(path, data=[["bag", "label", "a", "b"], *ROWS]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_bags(tmp_path, name):
    WRITERS[name](tmp_path / name)
    dataset = read(tmp_path / name)
    assert labels_of(dataset) == {"1": "1", "2": "0", "3": "1"}
    assert dataset.bags.X.tolist() == X.tolist()
    assert dataset.background == "0"
    assert essence(read(tmp_path / name, **dataset.recipe.given())) == essence(dataset)


@pytest.mark.parametrize("name", [*WRITERS, "clean.csv"])
def test_a_damaged_file_is_read_or_refused_with_a_message(tmp_path, name):
    path = tmp_path / name
    WRITERS.get(name, lambda path: write(path, CLEAN))(path)
    whole, rng, refused = path.read_bytes(), random.Random(0), 0
    binary = path.suffix in (".mat", ".h5", ".parquet")
    for _ in range(1 if path.suffix == ".mat" else 25):
        at = rng.randrange(len(whole))
        changed = whole[:at] + bytes([rng.choice(b"\0\n \"',:;{}-.9e\xff")]) + whole[at + 1 :]
        # Native parsers are only cut short: a changed byte may make them ask for gigabytes.
        write(path, whole[:at] if binary or rng.random() < 0.3 else changed)
        try:
            assert len(read(path))
        except BagstudioError as error:
            assert path.stem in str(error)
            refused += 1
    assert refused


def test_labels_of_instances_become_truth_and_label_their_bag(tmp_path):
    dataset = read(write(tmp_path / "t.svm", "0:a:-1 1:1\n1:a:+1 1:2\n2:b:-1 1:3\n3:b:-1 1:5\n"))
    assert labels_of(dataset) == {"a": "1", "b": "-1"}
    assert dataset.truth.tolist() == ["-1", "1", "-1", "-1"]


def test_several_arff_labels_are_a_set_and_nominal_values_are_categories(tmp_path):
    text = (
        "@relation r\n@attribute id {a,b}\n@attribute bag relational\n@attribute c {1,2,'x, y'}\n"
        "@end bag\n@attribute owl {0,1}\n@attribute jay {0,1}\n@data\n"
        'a,"1\\n?\\n\\\'x, y\\\'",1,1\nb,"2\\n1",0,0\n'
    )
    dataset = read(write(tmp_path / "t.arff", text))
    assert labels_of(dataset) == {"a": {"owl", "jay"}, "b": {"none"}}
    assert features_of(dataset) == {"c": ["1", None, "x, y", "2", "1"]}


class _Trap:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


@pytest.mark.parametrize("save", [np.save, np.savez, pickle.dump])
def test_no_reader_unpickles(tmp_path, save):
    with (tmp_path / "t.npz").open("wb") as file:
        save(*(_Trap(), file) if save is pickle.dump else (file, np.array([_Trap()])))
    with pytest.raises(InputError, match="Python objects"):
        read(tmp_path / "t.npz")


def test_slide_features_stay_in_their_files_and_have_boxes(tmp_path):
    corners = [[0, 0], [512, 0], [512, 1024]]
    for name, first in (("s1", 0), ("s2", 3)):
        _h5(tmp_path / "features" / f"{name}.h5", features=X[first : first + 3], coords=corners)
        _h5(tmp_path / "patches" / f"{name}.h5", coords=corners)
    with h5py.File(tmp_path / "features" / "s2.h5", "r+") as file:
        file["coords"].attrs.update(patch_size_level0=256, level0_width=4000, level0_height=3000)
    write(tmp_path / "labels.csv", "slide_id,label\ns1.svs,tumour\ns2.svs,normal\n")
    dataset = read(tmp_path)
    assert labels_of(dataset) == {"s1": "tumour", "s2": "normal"}
    assert isinstance(dataset.bags.values, RowStore)
    assert pickle.loads(pickle.dumps(dataset)).bags.X.tolist() == X.tolist()
    assert dataset.bags.boxes[[1, 4]].tolist() == [[512, 0, 512, 512], [512, 0, 256, 256]]
    assert [(i.path, i.width) for i in dataset.sources] == [(None, 1024), (None, 4000)]
    assert len(read(tmp_path / "features" / "s1.h5")) == 1
    with pytest.raises(InputError, match="extract the features"):
        read(tmp_path / "patches")


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        ("npy", np.save),
        ("npz", lambda path, rows: np.savez(path, features=rows)),
        ("csv", lambda path, rows: write(path, [["a", "b"], *rows.tolist()])),
        ("txt", np.savetxt),
    ],
)
def test_each_file_of_a_folder_is_a_bag(tmp_path, suffix, save):
    for bag, name in enumerate(("bad/m1", "good/m2", "good/m10"), 1):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        save(tmp_path / f"{name}.{suffix}", X[bag == BAG])
    dataset = read(tmp_path, label="folder")
    assert labels_of(dataset) == {"bad/m1": "bad", "good/m2": "good", "good/m10": "good"}
    assert dataset.bags.X.tolist() == X.tolist()
    alone = read(
        tmp_path / f"bad/m1.{suffix}", dataset.columns, **dataset.recipe.portable().given()
    )
    assert (alone.bag_names, alone.bags.X.tolist()) == (("m1",), X[:2].tolist())


def test_a_file_with_other_features_is_named(tmp_path):
    np.save(tmp_path / "a.npy", X)
    np.save(tmp_path / "b.npy", X.T)
    with pytest.raises(InputError, match=r"b\.npy has 6 features"):
        read(tmp_path)


def test_cellprofiler_objects_are_bagged_by_folder_and_image(tmp_path):
    objects = (
        "Image,Cells,Cells,Cells,Cells,Nuclei,Nuclei\n"
        "ImageNumber,ObjectNumber,AreaShape_Area,Location_Center_X,Location_Center_Y,"
        "AreaShape_Area,Parent_Cells\n1,1,50,10,20,9,1\n1,2,60,30,40,8,2\n"
    )
    for well in ("A01", "B01"):
        write(tmp_path / well / "objects.csv", objects)
        write(tmp_path / well / "Image.csv", f"ImageNumber,Metadata_Well\n1,{well}\n")
    dataset = read(tmp_path)
    assert dataset.bag_names == ("A01/1", "B01/1")
    assert list(features_of(dataset)) == ["Cells_AreaShape_Area", "Nuclei_AreaShape_Area"]
    assert dataset.bags.boxes is not None
    assert read(tmp_path, bag="Metadata_Well").bag_names == ("A01", "B01")


@pytest.mark.parametrize(
    "folder", ["arff", "c45", "csv", "mat_andrews", "mat_cell", "mat_prtools", "svmlight"]
)
def test_musk1_is_the_same_in_each_published_format(real_data, folder):
    for path in (real_data / "formats" / "musk1" / folder).iterdir():
        dataset = read(path)
        positive = sum(label != dataset.background for label in labels_of(dataset).values())
        assert (len(dataset), positive, *dataset.bags.X.shape) == (92, 47, 476, 166)


def test_a_matlab_object_says_how_to_save_it_again(real_data):
    with pytest.raises(InputError, match=r"save\('bags.mat'"):
        read(real_data / "formats" / "musk1" / "mat_opaque" / "Musk1.mat")


def test_a_matlab_file_that_crashes_scipy_is_refused(tmp_path):
    io.savemat(tmp_path / "t.mat", {"X": X})
    whole = bytearray((tmp_path / "t.mat").read_bytes())
    whole[176:178] = b"\0\0"  # The type of the matrix's cells.
    with pytest.raises(InputError, match="is damaged"):
        read(write(tmp_path / "t.mat", bytes(whole)))


def test_empty_bags_of_an_arff_file_are_skipped_and_counted(tmp_path):
    head = "@attribute id string\n@attribute b relational\n@attribute x numeric\n@end b\n"
    rows = '@attribute class {0,1}\n@data\na,"1\\n5",0\nb,?,1\nc,"",1\nd,"3",1\n'
    dataset = read(write(tmp_path / "t.arff", head + rows))
    assert dataset.bag_names == ("a", "d")
    assert "Skipped 2 empty bags." in dataset.notes

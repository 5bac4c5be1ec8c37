"""DataFrames in, and DataFrames out."""

import numpy as np
import polars as pl
import pytest

import bagstudio
from bagstudio.core.errors import InputError
from tests.made import photo_folder

RANDOM = np.random.default_rng(0)
PEOPLE = {
    "district": [("007", "7")[n // 10] if n < 20 else f"d{n // 10}" for n in range(200)],
    "age": [None, *RANDOM.normal(40, 9, 199).round(1).tolist()],
    "job": [None if n % 17 == 0 else ("None", "=clerk", "cook")[n % 3] for n in range(200)],
}
SHARES = {"district": PEOPLE["district"][::10], "buyer %": list(range(10, 90, 4))}


@pytest.fixture(params=["polars", "pandas"])
def library(request):
    return pytest.importorskip(request.param)


def test_a_frame_gives_what_its_file_would(library, tmp_path):
    pl.DataFrame(PEOPLE).write_csv(tmp_path / "people.csv")
    pl.DataFrame(SHARES).write_csv(tmp_path / "shares.csv")
    filed = bagstudio.read(tmp_path / "people.csv", bag="district", labels=tmp_path / "shares.csv")
    people, shares = library.DataFrame(PEOPLE), library.DataFrame(SHARES)
    data = bagstudio.read(people, bag="district", labels=shares)
    assert (data.bag_names, data.columns) == (filed.bag_names, filed.columns)
    assert np.array_equal(data.bags.X, filed.bags.X, equal_nan=True)
    assert np.array_equal(data.labels.values, filed.labels.values)

    model = bagstudio.train(data, method="joint")
    prediction = model.predict(data)
    bagstudio.save_predictions(model, data, tmp_path / "out", ["csv", "report"])
    for name, frame in ("bags", prediction.bag_frame()), ("instances", prediction.instance_frame()):
        assert isinstance(frame, library.DataFrame)
        written = pl.read_csv(tmp_path / f"out/{name}.csv", schema_overrides={"bag": pl.String})
        assert list(frame.columns) == written.columns
        assert list(frame["bag"]) == list(written["bag"])
    assert not len(prediction.finding_frame())
    shares = bagstudio.predict(model, people).bag_frame()["share_buyer"]
    assert np.allclose(shares.to_numpy(), prediction.shares[:, 0])
    bagstudio.create_project(data, tmp_path / "a.bagproj")
    assert bagstudio.read(tmp_path / "a.bagproj").bag_names == data.bag_names


def test_a_named_index_is_a_column():
    pandas = pytest.importorskip("pandas")
    people, shares = (pandas.DataFrame(own).set_index("district") for own in (PEOPLE, SHARES))
    assert bagstudio.read(people, bag="district", labels=shares).labels.labelled.sum() == 20


def test_photos_take_a_frame_of_labels_and_give_one_of_findings(tmp_path):
    photos = photo_folder(tmp_path / "photos")
    labels = {"image": [f"p{n}.png" for n in range(8)], "label": ["good", "torn"] * 4}
    data = bagstudio.read(photos, labels=pl.DataFrame(labels), encoder="basic", tile=16)
    model = bagstudio.train(data)
    prediction = model.predict(data)
    bagstudio.save_predictions(model, data, tmp_path / "out")
    written = pl.read_csv(tmp_path / "out/findings.csv")
    assert prediction.finding_frame().rows() == written.rows() != []
    assert set(written["class"]) == {"torn"}
    assert len(prediction[:3].bag_frame(data[:3])) == 3
    with pytest.raises(InputError, match="just these bags"):
        prediction[:3].bag_frame()


def test_what_is_no_table_is_refused(library):
    with pytest.raises(InputError, match="no rows"):
        bagstudio.read(library.DataFrame({"a": []}))
    with pytest.raises(InputError, match="path or a DataFrame"):
        bagstudio.read(PEOPLE)

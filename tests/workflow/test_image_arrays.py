"""A camera's frame gets the answer that its file would."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import bagstudio
from bagstudio.export.results import Results
from bagstudio.export.tables import bag_records
from tests.made import photo_folder, witness_data


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return photo_folder(tmp_path_factory.mktemp("arrays") / "photos")


@pytest.fixture(scope="module")
def model(photos):
    return bagstudio.train(bagstudio.read(photos, encoder="basic", tile=16), folds=0)


def picture(photos, number=1):
    return np.asarray(Image.open(photos / "images" / f"p{number}.png"))


def records(model, source, **options):
    data = bagstudio.read_for(model, source, **options)
    return [one | {"bag": ""} for one in bag_records(Results(data, model.predict(data)))]


@pytest.mark.parametrize(
    "change",
    [
        lambda rgb: rgb,
        lambda rgb: rgb[..., 1],
        lambda rgb: rgb[::-1, ::-1],
        lambda rgb: rgb.astype(np.uint16) * 257,
        lambda rgb: (rgb[..., 0].astype(np.uint16) * 257).astype(">u2"),
        lambda rgb: rgb / np.float32(255),
        lambda rgb: np.dstack([rgb, rgb[..., 0]]),
    ],
    ids=["rgb", "grey", "strided", "16-bit", "16-bit grey", "float", "alpha"],
)
def test_an_array_gets_the_answer_of_its_file(model, photos, tmp_path, change):
    array = change(picture(photos))
    path = tmp_path / ("frame.png" if array.dtype == np.uint8 else "frame.tif")
    if array.dtype == np.uint8:
        Image.fromarray(array).save(path)
    else:
        tifffile.imwrite(path, array, photometric="rgb" if array.ndim == 3 else "minisblack")
    assert records(model, array, mm_per_pixel=0.5) == records(model, path, mm_per_pixel=0.5)
    from_file = bagstudio.predict(model, path)
    assert np.array_equal(model.predict(array).instance_values, from_file.instance_values)


@pytest.mark.parametrize("options", [{"tile": "whole"}, {"tile": 16, "instances": "superpixels"}])
def test_it_does_however_the_picture_is_cut(photos, options):
    model = bagstudio.train(bagstudio.read(photos, encoder="basic", **options), folds=0)
    assert records(model, picture(photos)) == records(model, photos / "images" / "p1.png")


def test_a_list_or_a_stack_gives_a_bag_each_and_writes_nothing(
    model, photos, tmp_path, monkeypatch
):
    monkeypatch.setenv("BAGSTUDIO_CACHE", str(tmp_path))
    frames = [picture(photos, number) for number in (0, 1, 2)]
    for given in (frames, np.stack(frames)):
        prediction = bagstudio.predict(model, given)
        assert prediction.bag_names == ("frame 1", "frame 2", "frame 3")
        assert list(prediction.bag_predictions) == ["good", "defect", "good"]
    assert not list(tmp_path.iterdir())


def test_a_frame_is_exported_as_it_was_when_it_was_read(model, photos, tmp_path):
    buffer = picture(photos, 0).copy()
    data = bagstudio.read_for(model, buffer)
    buffer[:] = 0
    bagstudio.save_predictions(model, data, tmp_path, ["csv", "overlays", "masks", "report"])
    overlay = np.asarray(Image.open(tmp_path / "overlays" / "frame 1.png"))
    assert 60 < overlay[:64, :96].mean() < 200


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((3, 64, 96), np.uint8), "shape"),
        (np.zeros(5), "shape"),
        (np.zeros((0, 4), np.uint8), "shape"),
        (np.full((8, 8), "a"), "numbers"),
        (np.full((64, 96), 4000, np.uint16), "0:4095"),
        ([], "list"),
    ],
)
def test_what_is_no_such_picture_is_refused(model, array, words):
    with pytest.raises(bagstudio.BagstudioError, match=words):
        bagstudio.predict(model, array)


def test_a_model_of_tables_takes_no_picture(tmp_path):
    model = bagstudio.train(witness_data(tmp_path), folds=0)
    with pytest.raises(bagstudio.BagstudioError, match="not trained on images"):
        model.predict(np.zeros((6, 4)))

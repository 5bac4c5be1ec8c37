"""Models of every released format, which every later version must load and apply as they were."""

import json

import numpy as np
import pytest

import bagstudio
from bagstudio.media.images.options import image_options
from bagstudio.migrations import MODEL_FORMAT
from scripts.make_tables import schemas
from tests.stored import facts

MODELS = [
    pytest.param(folder, name, record, id=f"{folder.name}/{name}")
    for folder in facts.FORMATS
    for name, record in facts.recorded(folder, "models").items()
]
PRETRAINED = [case for case in MODELS if "features" in case.values[2]]


class NoDownload(Exception):
    pass


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    def refuse(*arguments, **keywords):
        raise NoDownload

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)


@pytest.mark.parametrize("folder", facts.FORMATS, ids=lambda folder: folder.name)
def test_every_model_has_a_record(folder):
    names = {path.stem for path in (folder / "models").iterdir()}
    assert names == facts.recorded(folder, "models").keys()


def test_no_schema_changes_without_a_new_format_number():
    """Methods and parts may be added, as no released file holds them."""
    folder = facts.FORMATS[0].with_name(f"format-{MODEL_FORMAT}")
    if not folder.exists():
        pytest.skip(f"Format {MODEL_FORMAT} is not released, so it may still change")
    released = (folder / "schemas.md").read_text(encoding="utf-8").splitlines()
    changed = sorted({*released} - {*schemas().splitlines()})
    assert not changed, "raise the format number and add a step in bagstudio/migrations"


@pytest.mark.parametrize(("folder", "name", "record"), MODELS)
def test_a_model_says_and_predicts_what_it_did(folder, name, record):
    model = bagstudio.load_model(folder / "models" / f"{name}.bagmodel")
    facts.assert_same(facts.of_model(model), record["model"])
    assert bagstudio.Model.from_bytes(model.to_bytes()).to_bytes() == model.to_bytes()
    prediction = bagstudio.predict(model, facts.data_for(model, folder, record))
    facts.assert_same(facts.of_prediction(prediction), record["prediction"], tolerance(model))


@pytest.mark.parametrize("name", ["basic-tiles", "basic-tiles-fraction", "basic-superpixels"])
def test_a_model_from_before_findings_has_one_for_each_faulty_photo(name):
    folder = facts.FORMATS[0]
    model = bagstudio.load_model(folder / "models" / f"{name}.bagmodel")
    data = facts.data_for(model, folder, facts.recorded(folder, "models")[name])
    prediction = bagstudio.predict(model, data)
    faulty = np.flatnonzero(prediction.bag_codes != prediction.background_code)
    assert len(faulty) and np.array_equal(np.unique(prediction.findings.bags), faulty)


def tolerance(model):
    """Features of images are rounded to float16, which processors may do to either side."""
    return 2e-4 if image_options(model.recipe).encoder is None else 5e-3


@pytest.mark.parametrize(("folder", "name", "record"), PRETRAINED)
def test_a_pretrained_encoder_sees_the_pixels_as_it_did(folder, name, record):
    model = bagstudio.load_model(folder / "models" / f"{name}.bagmodel")
    try:
        data = facts.pixels_or_rows(model, folder, record)
    except bagstudio.BagstudioError as error:
        if isinstance(error.__cause__, NoDownload):
            pytest.skip(
                f"The weights of {image_options(model.recipe).encoder} have not been downloaded"
            )
        raise
    slack = 0.1 if image_options(model.recipe).precision == "int8" else 0.01
    features = np.load(folder / record["features"]).astype(np.float32)
    assert np.linalg.norm(data.bags.X - features) < slack * np.linalg.norm(features)
    found = facts.of_prediction(bagstudio.predict(model, data))
    for key in ("bag_proba", "instance_values"):
        facts.assert_same(found[key], record["prediction"][key], slack, key)


@pytest.mark.parametrize("folder", facts.FORMATS, ids=lambda folder: folder.name)
def test_the_model_of_the_packed_table_predicts_what_it_did(folder):
    model = bagstudio.load_model(folder / "table.bagmodel")
    prediction = model.predict(bagstudio.read(folder / "table.csv"))
    expected = json.loads((folder / "p_bad.json").read_text())
    np.testing.assert_allclose(prediction.instance_values[:, 0], expected, atol=1e-4)
    assert prediction.bag_predictions == ["good", "bad"] * 6

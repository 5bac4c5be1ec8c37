import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.numpy import load, save
from scipy.ndimage import gaussian_filter

import bagstudio
from bagstudio.core.errors import InputError, LabelError
from bagstudio.core.prediction import Status
from bagstudio.core.thresholds import Thresholds
from bagstudio.model.duplicates import keep_duplicates_together
from bagstudio.model.file import _digest
from bagstudio.model.model import Model
from bagstudio.model.preprocess import Preprocess
from tests.made import photo_folder, witness_data, witness_rows, write_rows


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return witness_data(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def model(data):
    return bagstudio.train(data, "MI-SI", method="joint").with_thresholds(Thresholds(0.3, 0.6))


def test_a_reloaded_model_gives_the_very_same_prediction(data, model, tmp_path):
    model.save(tmp_path / "m.bagmodel")
    before, after = model.predict(data), bagstudio.load_model(tmp_path / "m.bagmodel").predict(data)
    assert np.array_equal(before.bag_proba, after.bag_proba)
    assert np.array_equal(before.instance_values, after.instance_values)
    assert after.thresholds == Thresholds(0.3, 0.6)


@given(st.data())
def test_any_damage_to_a_model_is_refused_by_name(model, draw):
    whole = bytearray(model.to_bytes())
    at = draw.draw(st.integers(0, len(whole) - 1))
    whole[at] ^= 0x55
    for damaged in (bytes(whole), model.to_bytes()[:at]):
        with pytest.raises(InputError, match=r"old\.bagmodel"):
            Model.from_bytes(damaged, "old.bagmodel")


def places(node, path=()):
    children = (
        node.items()
        if isinstance(node, dict)
        else enumerate(node)
        if isinstance(node, list)
        else ()
    )
    return [
        place for key, child in children for place in ((*path, key), *places(child, (*path, key)))
    ]


@pytest.mark.parametrize("method", ["auto", "joint", "bag-knn"])
def test_a_forged_model_is_refused_or_works(data, method):
    """Someone else can recompute the checksum, so each value in the file must be checked too."""
    arrays = load(bagstudio.train(data, method=method, folds=2).to_bytes())
    text, rng = arrays["bagstudio"].tobytes(), np.random.default_rng(0)
    del arrays["sha256"]
    every, odd = places(json.loads(text)), [None, -1, 10**12, 0.5, "x", [], {}, {"array": "array0"}]
    for choice in rng.integers(len(every), size=300):
        node = description = json.loads(text)
        for key in every[choice][:-1]:
            node = node[key]
        node[every[choice][-1]] = odd[rng.integers(len(odd))]
        arrays["bagstudio"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
        with suppress(InputError), np.errstate(all="ignore"):
            forged = Model.from_bytes(save({**arrays, "sha256": _digest(arrays)}))
            assert len(forged.predict(data[:3]).bag_predictions) == 3, every[choice]


def test_images_that_were_cut_differently_are_refused(tmp_path):
    folder = photo_folder(tmp_path)
    model = bagstudio.train(bagstudio.read(folder, encoder="basic", tile=16))
    with pytest.raises(InputError, match="tile 16"):
        model.predict(bagstudio.read(folder, encoder="basic", tile=32))


def test_a_model_from_a_newer_format_says_so(model):
    arrays = load(model.to_bytes())
    newer = json.dumps({"format": 3}).encode()
    with pytest.raises(InputError, match=r"format 3.*Update"):
        Model.from_bytes(save({**arrays, "bagstudio": np.frombuffer(newer, np.uint8)}))


def test_columns_are_matched_by_name_and_labels_may_be_absent(data, model, tmp_path):
    rows = [[row[0], *row[:2:-1]] for row in witness_rows()]
    prediction = bagstudio.predict(model, write_rows(tmp_path / "new.csv", rows))
    assert np.allclose(prediction.bag_proba, model.predict(data).bag_proba)


def test_a_missing_column_is_named(model, tmp_path):
    other = bagstudio.read(write_rows(tmp_path / "new.csv", [r[:-1] for r in witness_rows()]))
    with pytest.raises(InputError, match="'d'"):
        model.predict(other)


def test_bags_are_known_again_by_content_and_strange_ones_are_flagged(model, tmp_path):
    rows = witness_rows(2) + [[f"new {r[0]}", *r[1:]] for r in witness_rows(2, seed=5)[1:]]
    rows += [["strange", "good", "good", 50, -50, 50, 0]]
    prediction = bagstudio.predict(model, write_rows(tmp_path / "mixed.csv", rows))
    assert prediction.status.tolist() == [Status.TRAINED_ON] * 2 + [Status.NEW] * 3
    assert prediction.unusual.tolist() == [False] * 4 + [True]


def test_missing_cells_take_the_training_median_and_unseen_categories_are_no_error(tmp_path):
    cells = [["n", "kind"], [1, "x"], [2, "y"], [9, "x"], ["", "y"], [2, "x"], [1, "y"], [9, "x"]]
    preprocess = Preprocess.fit(bagstudio.read(write_rows(tmp_path / "a.csv", cells)))
    new = write_rows(tmp_path / "b.csv", [["kind", "n"], ["Y", ""], ["z", 5], ["Y", 7], ["z", 5]])
    assert preprocess(bagstudio.read(new)).X[:2].tolist() == [[2, 0, 1], [5, 0, 0]]


def test_documents_are_classified_by_their_words(tmp_path):
    rng, words = np.random.default_rng(0), ["the", "one", "of", "and", "with", "some", "few", "red"]
    rows = [["bag", "label", "paragraph"]]
    for bag in range(20):
        for row in range(3):
            text = " ".join(rng.choice(words, 12)) + " puck goalie" * (bag % 2 and row == 0)
            rows.append([bag, "hockey" if bag % 2 else "other", text])
    data = bagstudio.read(write_rows(tmp_path / "documents.csv", rows))
    model = Model.from_bytes(bagstudio.train(data, "MI-SI").to_bytes())
    found = model.predict(data).instance_values[:, 0].reshape(20, 3)
    assert (found[1::2].argmax(axis=1) == 0).all()


def test_a_class_without_labels_gets_probability_zero(data):
    wider = replace(data, labels=data.labels.with_classes([*data.classes, "crack"]))
    prediction = bagstudio.train(wider, "MI-SI", method="joint").predict(wider)
    assert prediction.classes == ("bad", "crack", "good")
    assert not prediction.bag_proba[:, 1].any()


def test_one_class_or_no_labels_get_a_clear_message(data):
    with pytest.raises(LabelError, match="second class"):
        bagstudio.train(data[::2])
    with pytest.raises(LabelError, match="Nothing is labelled"):
        bagstudio.train(replace(data, labels=data.labels.hide(np.arange(len(data)))))


def test_copies_and_near_copies_share_a_group_and_no_others_do(tmp_path):
    rows = witness_rows()
    rows += [["copy", *row[1:]] for row in rows[6:0:-1]]
    rows += [["near", *row[1:3], *np.add(row[3:], 0.003)] for row in rows[7:13]]
    path = write_rows(tmp_path / "data.csv", rows)
    groups = keep_duplicates_together(bagstudio.read(path)).bags.groups
    assert (groups[30], groups[31]) == (groups[0], groups[1])
    assert len(set(groups)) == 30
    assert keep_duplicates_together(bagstudio.read(path, group="none")).bags.groups is None


def test_shifted_and_darker_shots_of_one_object_share_a_group(tmp_path):
    rng = np.random.default_rng(0)
    for part in range(5):
        surface = gaussian_filter(rng.normal(128, 90, (150, 150)), 1)
        for shot, (start, light) in enumerate([(0, 1.0), (9, 0.6)]):
            pixels = (surface[start : start + 128, start : start + 120] * light).clip(0, 255)
            path = tmp_path / ("good" if part % 2 else "bad") / f"{part}-{shot}.png"
            path.parent.mkdir(exist_ok=True)
            Image.fromarray(pixels.astype(np.uint8)).save(path)
    data = bagstudio.read(tmp_path, label="folder", encoder="basic", tile=32)
    groups = keep_duplicates_together(data).bags.groups
    assert len(set(groups)) == 5
    assert (groups[::2] == groups[1::2]).all()

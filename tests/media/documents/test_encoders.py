import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

import bagstudio
from bagstudio.core.errors import InputError, WeightsError
from bagstudio.media.documents.encoders import WIDTH, MiniLm, network_for
from bagstudio.media.files import sha256
from bagstudio.media.lookup import medium_of
from tests.media.documents.writing import USUAL, write_notes

VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", *USUAL]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One random layer in the layout of BERT, and a tokenizer that would cut long text short."""
    folder, random = tmp_path_factory.mktemp("weights"), np.random.default_rng(0).standard_normal
    shapes = {f"embeddings.{n}_embeddings.weight": (20, WIDTH) for n in ("word", "position")}
    shapes["embeddings.token_type_embeddings.weight"] = (2, WIDTH)
    dense = [f"attention.self.{name}" for name in ("query", "key", "value")]
    dense += ["attention.output.dense", "intermediate.dense", "output.dense"]
    sizes = {f"encoder.layer.0.{name}": (WIDTH, WIDTH) for name in dense}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        sizes[f"{name}.LayerNorm"] = (WIDTH,)
    for name, shape in sizes.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": (WIDTH,)}
    weights = {name: random(shape, np.float32) / 20 for name, shape in shapes.items()}
    weights |= {name: weights[name] + 1 for name in weights if name.endswith("Norm.weight")}
    save_file(weights, folder / "model.safetensors")
    model = {"type": "WordLevel", "unk_token": "[UNK]"}
    model["vocab"] = {word: number for number, word in enumerate(VOCABULARY)}
    settings = {
        "version": "1.0",
        "truncation": {"max_length": 5, "strategy": "LongestFirst", "stride": 0},
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": model,
    }
    (folder / "tokenizer.json").write_text(json.dumps(settings))
    return folder


@pytest.fixture(autouse=True)
def _pinned(folder, monkeypatch):
    download = replace(MiniLm.download, sha256=sha256(folder / "model.safetensors"))
    monkeypatch.setattr(MiniLm, "download", download)
    monkeypatch.setattr(MiniLm, "tokenizer_sha256", sha256(folder / "tokenizer.json"))
    monkeypatch.setattr(MiniLm, "max_tokens", 10)
    yield
    network_for.cache_clear()


def test_features_do_not_depend_on_other_passages(folder):
    encoder = MiniLm(str(folder), "int8")
    together = encoder.embed(["strap " * 7, "lid box", "cable"])
    assert (together[1] == encoder.embed(["lid box"])[0]).all()
    assert together[1] @ MiniLm(str(folder), "float32").embed(["lid box"])[0] > 0.99


def test_every_word_of_a_long_passage_counts(folder):
    parts = ["lid " * 8, "box " * 8, "cable " * 8]
    encoder = MiniLm(str(folder / "model.safetensors"), "float32")
    whole, each = encoder.embed(["".join(parts)])[0], encoder.embed(parts).sum(axis=0)
    assert whole @ each / np.linalg.norm(each) > 0.999
    assert whole @ encoder.embed(parts[:1])[0] < 0.95


def test_another_tokenizer_is_refused(folder, monkeypatch):
    monkeypatch.setattr(MiniLm, "tokenizer_sha256", "0")
    with pytest.raises(WeightsError, match=r"tokenizer\.json"):
        MiniLm(str(folder), "int8").prepare()


def test_documents_are_encoded_into_the_cache(folder, tmp_path):
    data = bagstudio.read(write_notes(tmp_path, 4), weights=folder, passages="Paragraph")
    assert data.bags.X.shape == (4, WIDTH)
    assert medium_of(data).encoded_bags().all()
    assert medium_of(data).nouns.instance == "paragraph"


def test_an_unknown_encoder_is_refused_with_the_choices(tmp_path):
    with pytest.raises(InputError, match="all-MiniLM-L6-v2"):
        bagstudio.read(write_notes(tmp_path, 2), encoder="resnet18")

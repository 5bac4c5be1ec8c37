import os
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from bagstudio.core.errors import WeightsError
from bagstudio.media.files import sha256
from bagstudio.media.lookup import medium_of
from bagstudio.media.recordings.sound import encoders
from bagstudio.media.recordings.sound.medium import Sound
from bagstudio.media.recordings.sound.spectrum import power_spectra
from bagstudio.media.recordings.sound.whisper import Whisper, log_mel
from tests.media.recordings.sound.sounds import features, murmur, read, save

WIDTH, LAYERS = 128, 3
# From WhisperFeatureExtractor and WhisperModel of transformers, for ``4 * murmur(30)``.
MEL, TOKENS = [1.19819, 0.91583, 1.14752], [0.01111, -0.00413, 0.02227]


def mel_of(sound):
    return log_mel(np.concatenate(list(power_spectra([np.float32(sound)[:, None]], 16000, 201))))


@pytest.fixture(scope="module")
def random_weights(tmp_path_factory):
    """Narrow layers in the layout of Whisper, with a decoder that must be left out."""
    matrices = {"conv1": (WIDTH, 80, 3), "conv2": (WIDTH, WIDTH, 3)}
    for layer in range(LAYERS):
        dense = ("fc1", "fc2", *(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")))
        matrices |= {f"layers.{layer}.{name}": (WIDTH, WIDTH) for name in dense}
        matrices |= {f"layers.{layer}.{n}_layer_norm": (WIDTH,) for n in ("self_attn", "final")}
    shapes = {f"{name}.weight": shape for name, shape in matrices.items()}
    shapes |= {f"{name}.bias": (WIDTH,) for name in matrices if "k_proj" not in name}
    shapes["embed_positions.weight"] = 1500, WIDTH
    shapes = {f"model.encoder.{name}": shape for name, shape in shapes.items()}
    shapes["model.decoder.layers.0.fc1.bias"] = (WIDTH,)
    random = np.random.default_rng(0).standard_normal
    path = tmp_path_factory.mktemp("weights") / "model.safetensors"
    save_file(
        {n: random(s, np.float32) / (1 if "norm" in n else 12) for n, s in shapes.items()}, path
    )
    return path


@pytest.fixture
def offline(random_weights, monkeypatch, tmp_path):
    """A computer with no weights and no connection, which would accept the random weights."""

    def download(*_, **__):
        raise ConnectionError

    monkeypatch.setenv("BAGSTUDIO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(Whisper, "width", WIDTH)
    monkeypatch.setattr(
        Whisper, "download", replace(Whisper.download, sha256=sha256(random_weights))
    )
    encoders._whisper.cache_clear()
    yield
    encoders._whisper.cache_clear()


def by_hand(weights, mel):
    """The encoder as its paper describes it, in numpy."""

    def parts(name):
        return weights[f"model.encoder.{name}.weight"], weights.get(f"model.encoder.{name}.bias", 0)

    def gelu(x):
        return x * (1 + erf(x / 2**0.5)) / 2

    def dense(x, name):
        return x @ parts(name)[0].T + parts(name)[1]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * parts(name)[0] + parts(name)[1]

    def convolve(x, name):
        threes = np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0)
        return gelu(np.einsum("tik,oik->to", threes, parts(name)[0]) + parts(name)[1])

    x = convolve(convolve(mel, "conv1"), "conv2")[::2]
    x, directions = x + parts("embed_positions")[0][: len(x)], []
    for layer in (f"layers.{number}" for number in range(LAYERS)):
        y = norm(x, f"{layer}.self_attn_layer_norm")
        q, k, v = (np.hsplit(dense(y, f"{layer}.self_attn.{p}_proj"), WIDTH // 64) for p in "qkv")
        heads = [softmax(a @ b.T / 8, axis=1) @ c for a, b, c in zip(q, k, v, strict=True)]
        x = x + dense(np.hstack(heads), f"{layer}.self_attn.out_proj")
        y = gelu(dense(norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        x = x + dense(y, f"{layer}.fc2")
        directions.append(x / np.linalg.norm(x, axis=1, keepdims=True))
    return np.mean(directions[1:], axis=0)


@pytest.mark.parametrize(("precision", "most"), [("float32", 1e-5), ("int8", 0.03)])
def test_the_graph_computes_the_network(offline, random_weights, precision, most):
    network = Whisper(str(random_weights), precision)
    for seconds in 0.01, 0.51:
        mel = mel_of(murmur(seconds))
        assert np.abs(network.tokens(mel) - by_hand(load_file(random_weights), mel)).max() < most


def test_the_download_is_named_and_nothing_stands_in_for_it(offline, random_weights, tmp_path):
    path = save(tmp_path / "a.wav", murmur(13))
    assert Sound.download_for(read(path).recipe) is None
    assert Sound.download_for(read(path).recipe.having(encoder="whisper-tiny")).megabytes == 151
    with pytest.raises(WeightsError, match=r'whisper-tiny.*encoder="basic".*weights='):
        features(path, encoder=None)
    data = read(path, encoder=None, weights=random_weights)
    assert medium_of(data).download() is None
    assert features(path, encoder=None, weights=random_weights).shape == (129, len(data.columns))


def test_a_bang_leaves_distant_windows_as_they_were(offline, random_weights, tmp_path):
    quiet = murmur(4)
    bang = quiet.copy()
    bang[8000:9000] += np.random.default_rng(0).uniform(-0.5, 0.5, 1000)
    options = {"encoder": None, "weights": random_weights, "precision": "float32"}
    first, second = (
        features(save(tmp_path / f"{number}.wav", sound), **options)[:, :WIDTH]
        for number, sound in enumerate((quiet, bang))
    )
    change = np.abs(first - second).max(axis=1)
    assert change[5] > 1e-2
    assert change[18:].max() < 1e-5


def test_a_sound_has_the_same_features_wherever_it_lies_in_a_file(
    offline, random_weights, tmp_path
):
    sound = murmur(12)
    options = {"encoder": None, "weights": random_weights, "precision": "float32"}
    long, short = (
        features(save(tmp_path / f"{number}.wav", part), **options)[:, :WIDTH]
        for number, part in enumerate((sound, sound[16000 * 7 : 16000 * 10]))
    )
    assert np.abs(long[80:89] - short[10:19]).max() < 1e-3 < np.abs(long[80] - long[70]).max()


def test_the_input_is_that_of_transformers():
    assert mel_of(4 * murmur(30))[[0, 1500, 2999], [3, 20, 50]] == pytest.approx(MEL, abs=1e-4)


@pytest.mark.skipif(not os.environ.get("BAGSTUDIO_TEST_WEIGHTS"), reason="It needs the weights")
def test_the_tokens_are_those_of_transformers():
    mel = mel_of(4 * murmur(30))
    tokens = Whisper().tokens(np.maximum(mel, mel.max() - 2))
    assert tokens[[0, 700, 1499], [1, 100, 383]] == pytest.approx(TOKENS, abs=1e-4)

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import numpy as np
import onnxruntime
import pytest
from safetensors.numpy import load_file, save_file

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, WeightsError, WriteError
from bagstudio.core.progress import watch
from bagstudio.media.encoding.encode import encode
from bagstudio.media.encoding.onnx_graph import OnnxGraph
from bagstudio.media.encoding.session import OnnxSession, accelerators
from bagstudio.media.files import sha256
from bagstudio.media.images.encoders import catalogue
from bagstudio.media.images.encoders.dinov2 import Dinov2, Dinov2Registers
from bagstudio.media.images.encoders.resnet import Resnet18
from bagstudio.media.images.encoders.runtime import network_input
from bagstudio.media.images.medium import Images
from bagstudio.media.images.options import image_options
from tests.media.images.pictures import features, noise, read, save

with_weights = pytest.mark.skipif(
    not os.environ.get("BAGSTUDIO_TEST_WEIGHTS"), reason="BAGSTUDIO_TEST_WEIGHTS is not set"
)


@pytest.fixture(scope="module")
def random_weights(tmp_path_factory):
    """Two narrow layers in the layout of DINOv2."""
    random = np.random.default_rng(0).standard_normal
    matrices = {"embeddings.patch_embeddings.projection": (64, 3, 14, 14), "layernorm": (64,)}
    shapes = {"embeddings.cls_token": (1, 1, 64), "embeddings.position_embeddings": (1, 10, 64)}
    shapes["embeddings.register_tokens"] = (1, 4, 64)
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        attention = ("attention.query", "attention.key", "attention.value", "output.dense")
        names = ("mlp.fc1", "mlp.fc2", *(f"attention.{name}" for name in attention))
        matrices |= {f"{layer}.{name}": (64, 64) for name in names}
        matrices |= {f"{layer}.norm{number}": (64,) for number in (1, 2)}
        shapes |= {f"{layer}.layer_scale{number}.lambda1": (64,) for number in (1, 2)}
    for name, shape in matrices.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": (64,)}
    path = tmp_path_factory.mktemp("weights") / "model.safetensors"
    save_file({name: random(shape, np.float32) / 4 for name, shape in shapes.items()}, path)
    return path


@pytest.fixture
def hub(random_weights, monkeypatch):
    """A hub that gives the answers put in this list, to a computer that has no weights yet."""
    answers = []

    def download(*_, **__):
        answer = answers.pop(0)
        if isinstance(answer, Exception):
            raise answer
        return str(answer)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(Dinov2, "width", 64)
    for kind in Dinov2, Dinov2Registers:
        monkeypatch.setattr(kind, "download", replace(kind.download, sha256=sha256(random_weights)))
    catalogue._pretrained.cache_clear()
    yield answers
    catalogue._pretrained.cache_clear()


@pytest.fixture
def photo(tmp_path):
    return save(tmp_path / "a.png", noise(40, 70))


def test_the_download_is_announced_and_happens_once(hub, random_weights, photo):
    hub.append(random_weights)
    assert Images.download_for(DataOptions(as_="images")).megabytes == 88
    steps = []
    with watch(steps.append):
        assert features(photo, encoder=None).shape == (15, 64)
    assert any("Downloading dinov2-registers" in step.stage and not step.total for step in steps)
    assert Images.download_for(DataOptions(as_="images")) is None
    catalogue._pretrained.cache_clear()
    assert features(photo, encoder=None, tile="whole").shape == (1, 128)


@pytest.mark.parametrize("fault", ["offline", "damaged"])
def test_a_failed_download_offers_the_ways_out_and_a_retry_works(hub, random_weights, photo, fault):
    hub += [ConnectionError() if fault == "offline" else photo, random_weights]
    with pytest.raises(WeightsError, match=r'encoder="basic".*weights='):
        features(photo, encoder=None)
    assert len(features(photo, encoder=None)) == 15


def test_local_weights_are_checked_and_need_no_hub(hub, random_weights, photo):
    with pytest.raises(WeightsError, match="is not the weights of dinov2-registers"):
        features(photo, encoder=None, weights=photo)
    assert len(features(photo, encoder=None, weights=random_weights.parent)) == 15


@pytest.mark.parametrize(("provider", "most"), [("Dml", 1), ("CUDA", 2)])
def test_only_directml_is_run_by_one_thread_at_a_time(monkeypatch, provider, most):
    meeting, met = threading.Barrier(2), []

    class Graph:
        def get_inputs(self):
            return []

        def run(self, *_):
            with suppress(threading.BrokenBarrierError):
                meeting.wait(0.2 if most == 1 else 30)
                met.append(True)
            return [None]

    available = [f"{provider}ExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: available)
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *_, **__: Graph())
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(OnnxSession(Path("a.onnx")).run, [{}, {}]))
    assert max(len(met), 1) == most


@pytest.mark.parametrize("sound", [True, False])
def test_a_graph_that_another_process_has_open_is_not_replaced(
    hub, random_weights, photo, monkeypatch, tmp_path, sound
):
    monkeypatch.setenv("BAGSTUDIO_CACHE", str(tmp_path / "cache"))
    rename = Path.replace

    def as_on_windows(source, target):
        if not source.name.startswith("draft-") or "draft-" in Path(target).name:
            return rename(source, target)
        shutil.copy(source if sound else photo, target)
        raise PermissionError(13, "The process cannot access the file")

    monkeypatch.setattr(Path, "replace", as_on_windows)
    if sound:
        assert features(photo, encoder=None, weights=random_weights).shape == (15, 64)
    else:
        with pytest.raises(WriteError, match="Close other programs"):
            features(photo, encoder=None, weights=random_weights)
    assert not list((tmp_path / "cache").rglob("draft-*"))


def test_int8_is_close_to_float_and_cached_apart(hub, random_weights, photo):
    rounded, exact = (
        features(photo, encoder=None, weights=random_weights, precision=precision)
        for precision in ("int8", "float32")
    )
    assert 0 < np.linalg.norm(rounded - exact) < 0.1 * np.linalg.norm(exact)


def test_a_damaged_graph_is_built_again(hub, random_weights):
    picture = noise(28, 42).astype(np.float32) / 255
    first = Dinov2(str(random_weights))
    before = first.tiles(picture)
    first.graphs()[0].write_bytes(b"damaged")
    assert (Dinov2(str(random_weights)).tiles(picture) == before).all()


def test_an_accelerator_is_preferred_and_gets_float_weights(monkeypatch, photo):
    listed = ["AzureExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    assert accelerators() == ["CUDAExecutionProvider"]
    assert image_options(read(photo, encoder=None).recipe).precision == "float32"


def mean_colour_network(path, dense):
    graph = OnnxGraph()
    if dense:
        output = graph.add("AveragePool", "x", kernel_shape=[8, 8], strides=[8, 8])
        graph.save(path, {"x": ["n", 3, "h", "w"]}, output, 4)
    else:
        output = graph.add("Flatten", graph.add("GlobalAveragePool", "x"))
        graph.save(path, {"x": [1, 3, 32, 32]}, output, 2)
    return path


@pytest.mark.parametrize("dense", [True, False])
def test_an_own_network_encodes_each_tile(tmp_path, dense):
    colours = noise(2, 3)
    path = save(tmp_path / "a.png", colours.repeat(32, axis=0).repeat(32, axis=1))
    network = mean_colour_network(tmp_path / "mine.onnx", dense)
    expected = network_input(colours / 255)[0].reshape(3, -1).T
    np.testing.assert_allclose(features(path, encoder=network, tile=32), expected, atol=0.1)
    assert features(path, encoder=network, tile="whole").shape == (1, 3)


def test_an_own_network_is_pinned_and_may_move(tmp_path, photo):
    network = mean_colour_network(tmp_path / "mine.onnx", True)
    recipe = read(photo, encoder=network).recipe.portable().given()
    moved = network.rename(tmp_path / "moved.onnx")
    with pytest.raises(WeightsError, match=r"missing.*weights="):
        read(photo, **recipe)
    with pytest.raises(WeightsError, match="not the encoder"):
        read(photo, **recipe, weights=mean_colour_network(tmp_path / "other.onnx", False))
    assert encode(read(photo, **recipe, weights=moved)).bags.X.shape == (15, 3)


def test_a_file_that_is_no_network_is_refused(tmp_path, photo):
    (tmp_path / "mine.onnx").write_text("text")
    with pytest.raises(InputError, match="not a usable ONNX encoder"):
        read(photo, encoder=tmp_path / "mine.onnx")


@with_weights
@pytest.mark.parametrize("shape", [(70, 154), (518, 518), (560, 28)])
def test_the_float_graph_agrees_with_transformers(shape):
    torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
    picture, source = noise(*shape).astype(np.float32) / 255, Dinov2.download
    peer = transformers.AutoModel.from_pretrained(source.repository, revision=source.revision)
    with torch.inference_mode():
        tokens = peer(torch.from_numpy(network_input(picture))).last_hidden_state[0].numpy()
    np.testing.assert_allclose(np.vstack(Dinov2().tiles(picture)), tokens[1:], atol=5e-3)


@with_weights
@pytest.mark.parametrize("shape", [(70, 154), (518, 518), (560, 28)])
def test_the_graph_with_registers_agrees_with_transformers(shape):
    torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
    picture, source = noise(*shape).astype(np.float32) / 255, Dinov2Registers.download
    peer = transformers.AutoModel.from_pretrained(source.repository, revision=source.revision)
    unit = torch.nn.functional.normalize
    with torch.inference_mode():
        blocks = peer(torch.from_numpy(network_input(picture)), output_hidden_states=True)
        used = (peer.layernorm(blocks.hidden_states[number][0, 5:]) for number in (6, 8, 10, 12))
        tokens = unit(sum(map(unit, used))).numpy()
    np.testing.assert_allclose(np.vstack(Dinov2Registers().tiles(picture)), tokens, atol=2e-4)


@with_weights
def test_the_resnet_graph_agrees_with_transformers():
    torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2, 2, 2], hidden_sizes=[64, 128, 256]
    )
    peer = transformers.ResNetModel(config).eval()
    weights = load_file(Resnet18.download.fetch())
    layers = {"embedder.embedder": ("conv1", "bn1")}
    for stage, block in np.ndindex(3, 2):
        theirs, ours = f"encoder.stages.{stage}.layers.{block}", f"layer{stage + 1}.{block}"
        layers[f"{theirs}.shortcut"] = f"{ours}.downsample.0", f"{ours}.downsample.1"
        for number in (1, 2):
            layers[f"{theirs}.layer.{number - 1}"] = f"{ours}.conv{number}", f"{ours}.bn{number}"
    for name, tensor in peer.state_dict().items():
        layer, part, kind = name.rsplit(".", 2)
        tensor.copy_(torch.tensor(weights[f"{layers[layer][part == 'normalization']}.{kind}"]))
    picture = noise(64, 96).astype(np.float32) / 255
    with torch.inference_mode():
        stages = peer(torch.from_numpy(network_input(picture)), output_hidden_states=True)
    pooled = [torch.nn.functional.adaptive_avg_pool2d(s, (4, 6)) for s in stages.hidden_states[1:]]
    expected = torch.cat(pooled, dim=1)[0].permute(1, 2, 0).numpy()
    np.testing.assert_allclose(Resnet18().tiles(picture), expected, atol=1e-3)

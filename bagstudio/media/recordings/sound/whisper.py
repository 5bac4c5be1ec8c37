"""The encoder of Whisper tiny (Radford et al. 2022), in which a token is 20 ms of sound."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.encoding.network import Network
from bagstudio.media.encoding.weights import Download
from bagstudio.media.recordings.sound.spectrum import QUIETEST, mel_power

HEAD_WIDTH = 64
TOKENS_PER_SECOND = 50
#: It hears nothing above this frequency, in Hz.
TOP = 8000
# The greatest distance, in tokens, that has a bias of its own; and the two biases after those.
_FARTHEST = 150
_UNBIASED, _MASKED = 2 * _FARTHEST + 1, 2 * _FARTHEST + 2
_BANDS = 80


def log_mel(power: Array) -> Array:
    """(frames, 80): the network's input, from (frames, bins) of power.

    Whisper's own floor lies 80 dB below the loudest moment of the input. This one is fixed, so that
    one bang does not change the features of all that is around it.
    """
    bands = mel_power(power, _BANDS, TOP)
    return np.asarray((np.log10(np.maximum(bands, QUIETEST)) + 4) / 4, np.float32)


class Whisper(Network):
    """A token's features are the mean direction of its states after each block but the first.

    The earlier blocks know what a moment sounds like, and the last one what is said. The network
    runs on the sound as long as it is, up to 30 s, where the published one pads it with silence.
    """

    download = Download(
        name="whisper-tiny",
        repository="openai/whisper-tiny",
        revision="169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        sha256="7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
        megabytes=151,
        licence="Apache-2.0",
    )
    width = 384
    version = 8

    def tokens(self, mel: Array) -> Array:
        """(tokens, width) from ``log_mel``, as published. Token n is centred on frame 2 n."""
        places = np.arange((len(mel) + 1) // 2)
        return self._run(mel, places, np.full((len(places),) * 2, _UNBIASED))

    def local_tokens(self, mel: Array, reach: float) -> Array:
        """As ``tokens``, but each depends only on the sound near it, wherever that lies.

        All tokens are given one place. Instead, each head prefers the distances that it does among
        the published places, and attends to none over ``reach`` tokens.
        """
        places = np.arange((len(mel) + 1) // 2)
        distances = places - places[:, None]
        near = abs(distances) <= min(np.round(reach), _FARTHEST)
        biases = np.where(near, distances + _FARTHEST, _MASKED)
        return self._run(mel, np.full_like(places, _FARTHEST), biases)

    def _run(self, mel: Array, places: Array, biases: Array) -> Array:
        """``biases`` says for each two tokens which of a head's ``_biases`` applies."""
        inputs = {"places": places.astype(np.int64), "biases": biases.astype(np.int64)}
        return np.asarray(self.infer({"mel": np.ascontiguousarray(mel.T)[None], **inputs})[0])

    def build(self, weights: Mapping[str, Array], path: Path) -> None:
        from bagstudio.media.encoding.onnx_graph import RUNTIME, OnnxGraph

        graph = OnnxGraph()
        add = graph.add

        def pair(name: str) -> tuple[Array, Array]:
            matrix = weights[f"model.encoder.{name}.weight"]
            # The keys of attention have no bias.
            return matrix, weights.get(f"model.encoder.{name}.bias", np.zeros(len(matrix), "f4"))

        def dense(x: str, name: str) -> str:
            matrix, bias = pair(name)
            return add("Add", add("MatMul", x, matrix.T), bias)

        def norm(x: str, name: str) -> str:
            return add("LayerNormalization", x, *pair(name), epsilon=1e-5)

        def gelu(x: str) -> str:
            return add("Gelu", x, domain=RUNTIME)

        x = gelu(add("Conv", "mel", *pair("conv1"), pads=[1, 1]))
        x = gelu(add("Conv", x, *pair("conv2"), pads=[1, 1], strides=[2]))
        x = add("Transpose", x, perm=[0, 2, 1])
        positions = pair("embed_positions")[0]
        x = add("Add", x, add("Gather", positions, "places"))
        some = positions[: 4 * _FARTHEST]
        some = (some - some.mean(axis=1, keepdims=True)) / some.std(axis=1, keepdims=True)
        heads, directions = positions.shape[1] // HEAD_WIDTH, []
        for number in range(sum("encoder.layers" in n and "fc1.bias" in n for n in weights)):
            layer = f"layers.{number}"
            y = norm(x, f"{layer}.self_attn_layer_norm")
            parts = [dense(y, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
            gain, shift = pair(f"{layer}.self_attn_layer_norm")
            projections = (pair(f"{layer}.self_attn.{part}_proj") for part in "qk")
            table = _biases(*((some * gain + shift) @ w.T + b for w, b in projections))
            bias = add("Gather", table, "biases", axis=2)
            y = add("MultiHeadAttention", *parts, "", "", bias, domain=RUNTIME, num_heads=heads)
            x = add("Add", x, dense(y, f"{layer}.self_attn.out_proj"))
            y = gelu(dense(norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
            x = add("Add", x, dense(y, f"{layer}.fc2"))
            if number:
                directions.append(add("LpNormalization", x, axis=-1))
        inputs: dict[str, list[int | str]] = {
            "mel": [1, _BANDS, "frames"],
            "places": ["tokens"],
            "biases": ["tokens", "tokens"],
        }
        graph.save(path, inputs, add("Mean", *directions), 3, ("places", "biases"))


def _biases(queries: Array, keys: Array) -> Array:
    """(1, heads, biases): each head's mean logit at each distance, then 0, then one that masks."""
    heads, rows = queries.shape[1] // HEAD_WIDTH, []
    for own, other in zip(np.hsplit(queries, heads), np.hsplit(keys, heads), strict=True):
        logits = own @ other.T / np.sqrt(HEAD_WIDTH)
        means = [logits.diagonal(distance).mean() for distance in range(-_FARTHEST, _FARTHEST + 1)]
        rows.append([*means, 0, -1e4])
    return np.array([rows], np.float32)

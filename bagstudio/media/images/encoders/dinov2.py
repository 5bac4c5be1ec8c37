"""DINOv2-small (Oquab et al. 2023), in which a tile is one patch token."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.encoding.weights import Download
from bagstudio.media.images.encoders.runtime import Pretrained

HEAD_WIDTH = 64


class Dinov2(Pretrained):
    """The published network as it is: tokens of the last block."""

    download = Download(
        name="dinov2-small",
        repository="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        megabytes=88,
        licence="Apache-2.0",
    )
    width = 384
    patch = 14
    sensitive_to_padding = True
    tiles_per_second = 6000
    # The positions, and the first layer, where rounding does as much harm as in all the others.
    float_matrices = 2 + 6
    #: How the grid of position embeddings is scaled, as attributes of ONNX's Resize.
    resizing: ClassVar[Mapping[str, Any]] = {"mode": "cubic"}

    def tiles(self, picture: Array) -> Array:
        return self.run(picture)[1:].reshape(len(picture) // self.patch, -1, self.width)

    def whole(self, picture: Array) -> Array:
        tokens = self.run(picture)
        return np.concatenate([tokens[0], tokens[1:].mean(axis=0)])

    def build(self, weights: Mapping[str, Array], path: Path) -> None:
        from bagstudio.media.encoding.onnx_graph import RUNTIME, OnnxGraph

        graph = OnnxGraph()
        add = graph.add

        def pair(name: str) -> tuple[Array, Array]:
            return weights[f"{name}.weight"], weights[f"{name}.bias"]

        def norm(x: str, name: str) -> str:
            return add("LayerNormalization", x, *pair(name), epsilon=1e-6)

        def dense(x: str, name: str, scale: str | None = None) -> str:
            matrix, bias = pair(name)
            gain = weights[f"{scale}.lambda1"] if scale else np.float32(1)
            return add("Add", add("MatMul", x, matrix.T * gain), bias * gain)

        positions = weights["embeddings.position_embeddings"][0]
        side = round((len(positions) - 1) ** 0.5)
        grid = positions[1:].T.reshape(1, self.width, side, side)
        projection = pair("embeddings.patch_embeddings.projection")
        x = add("Conv", "pixels", *projection, strides=[self.patch] * 2)
        # Bicubic scaling is linear, and two products do it far faster than resizing each channel.
        unit, full = np.eye(side, dtype=np.float32)[None, None], np.array([side])
        rows, columns = (add("Shape", x, start=axis, end=axis + 1) for axis in (2, 3))
        ones = np.array([1, 1])
        down, across = (
            add("Resize", unit, "", "", add("Concat", ones, *size, axis=0), **self.resizing)
            for size in ((rows, full), (full, columns))
        )
        x = add("Add", x, add("MatMul", add("MatMul", down, grid), across))
        x = add("Transpose", add("Reshape", x, np.array([1, self.width, -1])), perm=[0, 2, 1])
        x = add("Concat", self._leading_tokens(weights, positions[0]), x, axis=1)
        blocks = []
        for number in range(sum(name.endswith("norm1.bias") for name in weights)):
            layer = f"encoder.layer.{number}"
            y = norm(x, f"{layer}.norm1")
            parts = [
                dense(y, f"{layer}.attention.attention.{p}") for p in ("query", "key", "value")
            ]
            y = add(
                "MultiHeadAttention", *parts, domain=RUNTIME, num_heads=self.width // HEAD_WIDTH
            )
            x = add("Add", x, dense(y, f"{layer}.attention.output.dense", f"{layer}.layer_scale1"))
            y = add("Gelu", dense(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1"), domain=RUNTIME)
            x = add("Add", x, dense(y, f"{layer}.mlp.fc2", f"{layer}.layer_scale2"))
            blocks.append(x)
        tokens = self._output(add, blocks, lambda block: norm(block, "layernorm"))
        graph.save(path, {"pixels": [1, 3, "height", "width"]}, tokens, rank=3)

    def _leading_tokens(self, weights: Mapping[str, Array], position: Array) -> Array:
        """(1, tokens, width): what goes before the patches."""
        return np.asarray(weights["embeddings.cls_token"] + position)

    def _output(
        self, add: Callable[..., str], blocks: Sequence[str], final_norm: Callable[[str], str]
    ) -> str:
        """Add the nodes that give the class token and then the patch tokens."""
        return final_norm(blocks[-1])


class Dinov2Registers(Dinov2):
    """DINOv2 with registers (Darcet et al. 2024), whose patch tokens hold no stray global facts.

    A tile is the mean direction of its tokens in every second block of the later half. The middle
    blocks know texture and the exact place, and the last ones know what a thing is.
    """

    download = Download(
        name="dinov2-registers",
        repository="facebook/dinov2-with-registers-small",
        revision="0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
        sha256="78e7f952c5af83cf6da38f08ff52b062bbe00c1adf39c4c7e0361969f27abae7",
        megabytes=88,
        licence="Apache-2.0",
    )
    # PyTorch's antialiased bicubic scaling, with which this network was trained.
    resizing: ClassVar[Mapping[str, Any]] = {
        "mode": "cubic",
        "antialias": 1,
        "cubic_coeff_a": -0.5,
        "exclude_outside": 1,
    }
    registers = 4

    def _leading_tokens(self, weights: Mapping[str, Array], position: Array) -> Array:
        first = super()._leading_tokens(weights, position)
        return np.concatenate([first, weights["embeddings.register_tokens"]], axis=1)

    def _output(
        self, add: Callable[..., str], blocks: Sequence[str], final_norm: Callable[[str], str]
    ) -> str:
        def unit(tokens: str) -> str:
            return add("LpNormalization", tokens, axis=-1)

        def part(tokens: str, start: int, stop: int) -> str:
            return add("Slice", tokens, np.array([start]), np.array([stop]), np.array([1]))

        used = [unit(final_norm(block)) for block in blocks[len(blocks) // 2 - 1 :][::-2]]
        mean = unit(reduce(lambda total, tokens: add("Add", total, tokens), used))
        return add("Concat", part(used[0], 0, 1), part(mean, 1 + self.registers, 2**31), axis=1)

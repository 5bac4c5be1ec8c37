"""DINOv2-small (Oquab et al. 2023): a tile is one patch token of the last layer."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.images.encoders.runtime import Pretrained
from bagstudio.media.images.encoders.weights import Download

HEAD_WIDTH = 64


class Dinov2(Pretrained):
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

    def tiles(self, picture: Array) -> Array:
        return self.run(picture)[1:].reshape(len(picture) // self.patch, -1, self.width)

    def whole(self, picture: Array) -> Array:
        tokens = self.run(picture)
        return np.concatenate([tokens[0], tokens[1:].mean(axis=0)])

    def build(self, weights: Mapping[str, Array], path: Path) -> None:
        from bagstudio.media.images.encoders.onnx_graph import RUNTIME, OnnxGraph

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
            add("Resize", unit, "", "", add("Concat", ones, *size, axis=0), mode="cubic")
            for size in ((rows, full), (full, columns))
        )
        x = add("Add", x, add("MatMul", add("MatMul", down, grid), across))
        x = add("Transpose", add("Reshape", x, np.array([1, self.width, -1])), perm=[0, 2, 1])
        x = add("Concat", weights["embeddings.cls_token"] + positions[0], x, axis=1)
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
        graph.save(path, {"pixels": [1, 3, "height", "width"]}, norm(x, "layernorm"), rank=3)

"""ResNet-18 (He et al. 2016), dense: stages 1 to 3, each averaged over a tile."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.encoding.weights import Download
from bagstudio.media.images.encoders.runtime import Pretrained


class Resnet18(Pretrained):
    download = Download(
        name="resnet18",
        repository="timm/resnet18.a1_in1k",
        revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
        sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        megabytes=47,
        licence="Apache-2.0",
    )
    width = 64 + 128 + 256
    patch = 16
    window = 64
    overlap = 12
    tiles_per_second = 16_000

    def tiles(self, picture: Array) -> Array:
        return self.run(picture).transpose(1, 2, 0)

    def build(self, weights: Mapping[str, Array], path: Path) -> None:
        from bagstudio.media.encoding.onnx_graph import OnnxGraph

        graph = OnnxGraph()
        add = graph.add

        def convolve(x: str, name: str, norm: str, stride: int = 1) -> str:
            gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
            bias = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
            kernel = weights[f"{name}.weight"] * gain[:, None, None, None]
            pads = [kernel.shape[-1] // 2] * 4
            return add("Conv", x, kernel, bias, strides=[stride] * 2, pads=pads)

        x = add("Relu", convolve("pixels", "conv1", "bn1", 2))
        x = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        stages = []
        for stage, cells in ((1, 4), (2, 2), (3, 1)):
            for block in (f"layer{stage}.0", f"layer{stage}.1"):
                halves = f"{block}.downsample.0.weight" in weights
                y = add("Relu", convolve(x, f"{block}.conv1", f"{block}.bn1", 1 + halves))
                y = convolve(y, f"{block}.conv2", f"{block}.bn2")
                if halves:
                    x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
                x = add("Relu", add("Add", x, y))
            stages.append(add("AveragePool", x, kernel_shape=[cells] * 2, strides=[cells] * 2))
        output = add("Concat", *stages, axis=1)
        graph.save(path, {"pixels": [1, 3, "height", "width"]}, output, rank=4)

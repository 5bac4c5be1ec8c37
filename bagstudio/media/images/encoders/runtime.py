"""Encoders that are networks, run in onnxruntime."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.encoding.network import Network
from bagstudio.media.images.encoders.base import Encoder

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


def network_input(picture: Array) -> Array:
    """(1, 3, height, width), standardised as networks trained on ImageNet expect."""
    planes = np.ascontiguousarray(picture.transpose(2, 0, 1))
    return np.asarray((planes - IMAGENET_MEAN) / IMAGENET_SPREAD)[None]


class Pretrained(Network, Encoder):
    """A published network for pictures. Its graph's input is named ``pixels``."""

    def run(self, picture: Array) -> Array:
        return np.asarray(self.infer({"pixels": network_input(picture)})[0])

"""The user's own network, from an ``.onnx`` file."""

from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError, WeightsError
from bagstudio.media.encoding.session import OnnxSession
from bagstudio.media.files import digest
from bagstudio.media.images.encoders.base import Encoder
from bagstudio.media.images.encoders.runtime import network_input
from bagstudio.media.images.io.resample import resized

SIDE = 224
EXPECTED = (
    "It must take float32 (batch, 3, height, width) and give (batch, features), "
    "(batch, tokens, features) or (batch, features, height, width)."
)


def onnx_identity(sha256: str | None) -> str:
    return f"onnx-{sha256}-1"


class CustomOnnx(Encoder):
    """A network that takes any size and gives a map of features is run densely, with a tile for
    each cell of the map. Any other is shown one tile at a time, scaled to its input."""

    name = "onnx"

    def __init__(self, path: Path, expected_sha256: str | None) -> None:
        if not path.is_file():
            raise WeightsError(f"The encoder {path} is missing.", "Give its place with {weights}.")
        self.sha256 = digest(path)
        if expected_sha256 not in (None, self.sha256):
            raise WeightsError(
                f"{path} is not the encoder that these settings were made with.",
                "Give the original file with {weights}.",
            )
        self.identity = onnx_identity(self.sha256)
        self._path = path
        try:
            self._session = OnnxSession(path)
            (self._input,) = self._session.inputs
            _, _, height, width = self._input.shape
        except Exception as error:  # onnxruntime's errors share no base class.
            raise InputError(f"{path} is not a usable ONNX encoder. {EXPECTED}") from error
        fixed = isinstance(height, int) and isinstance(width, int)
        self._size = (width, height) if fixed else (SIDE, SIDE)
        probe = self._run(np.zeros((self._size[1], self._size[0], 3), np.float32))
        self._dense = not fixed and probe.ndim == 3 and probe.shape[1] > 1
        self._dense = self._dense and SIDE % probe.shape[1] == 0
        self.width = len(_pooled(probe))
        if self._dense:
            self.patch, self.tiles_per_second = SIDE // probe.shape[1], 2000
        else:
            self.patch, self.tiles_per_second = max(self._size), 20
            self.window, self.overlap = 1, 0

    def tiles(self, picture: Array) -> Array:
        if self._dense:
            return self._run(picture).transpose(1, 2, 0)
        return self.whole(picture)[None, None]

    @property
    def whole_width(self) -> int:
        return self.width

    def whole(self, picture: Array) -> Array:
        return _pooled(self._run(picture if self._dense else resized(picture, self._size)))

    def _run(self, picture: Array) -> Array:
        try:
            output = self._session.run({self._input.name: network_input(picture)})
        except Exception as error:
            raise WeightsError(f"The encoder {self._path} failed to run. {EXPECTED}") from error
        if np.ndim(output) not in (2, 3, 4):
            raise WeightsError(f"The encoder {self._path} gives no features. {EXPECTED}")
        return np.asarray(output[0], np.float32)


def _pooled(output: Array) -> Array:
    axes = {1: (), 2: (0,), 3: (1, 2)}[output.ndim]
    return np.asarray(output.mean(axis=axes))

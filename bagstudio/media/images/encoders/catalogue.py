"""The encoders by name."""

from functools import lru_cache
from pathlib import Path

from bagstudio.core.errors import InputError
from bagstudio.media.images.encoders.base import Encoder
from bagstudio.media.images.encoders.basic import Basic
from bagstudio.media.images.encoders.custom_onnx import CustomOnnx, onnx_identity
from bagstudio.media.images.encoders.dinov2 import Dinov2, Dinov2Registers
from bagstudio.media.images.encoders.resnet import Resnet18
from bagstudio.media.images.options import ImageOptions, is_onnx_file

DEFAULT = "dinov2-registers"
#: The networks that run in int8 or in float32.
WITH_PRECISION = {DEFAULT: Dinov2Registers, "dinov2-small": Dinov2}
NAMES = (*WITH_PRECISION, "resnet18", "basic")


def identity_of(recipe: ImageOptions) -> str:
    """The encoder's identity, which is known even where its file is missing."""
    if is_onnx_file(recipe.encoder):
        return onnx_identity(recipe.encoder_sha256)
    return encoder_for(recipe).identity


def encoder_for(options: ImageOptions) -> Encoder:
    """The encoder that the options name. It is shared, so that a network is loaded once."""
    name = options.encoder or DEFAULT
    if name == "basic":
        return Basic(8 if isinstance(options.tile, int) and options.tile < 12 else 16)
    if is_onnx_file(name):
        path = Path(options.weights or name)
        changed = path.stat().st_mtime_ns if path.is_file() else 0
        return _custom(path, options.encoder_sha256, changed)
    if name not in NAMES:
        raise InputError(f"There is no encoder '{name}'. Use {', '.join(NAMES)} or an .onnx file.")
    return _pretrained(name, options.weights, options.precision or "int8")


@lru_cache(maxsize=2)
def _custom(path: Path, sha256: str | None, _changed: int) -> Encoder:
    return CustomOnnx(path, sha256)


@lru_cache(maxsize=2)
def _pretrained(name: str, weights: str | None, precision: str) -> Encoder:
    return WITH_PRECISION[name](weights, precision) if name in WITH_PRECISION else Resnet18(weights)

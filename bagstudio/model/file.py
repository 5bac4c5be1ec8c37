"""The model file: plain arrays and a JSON description in one safetensors file."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError
from bagstudio.learn.state import pack, unpack
from bagstudio.migrations import MODEL_FORMAT, upgrade_model

T = TypeVar("T")
SUFFIX = ".bagmodel"
DAMAGE = (
    SafetensorError, ArithmeticError, AssertionError, AttributeError, LookupError, MemoryError,
    RecursionError, TypeError, ValueError,
)  # fmt: skip


def encode(fields: dict[str, Any], parts: dict[str, Any]) -> bytes:
    """A model file of these JSON ``fields`` and fitted ``parts``."""
    arrays: dict[str, Array] = {}
    description = {"format": MODEL_FORMAT, **fields, "parts": pack(parts, arrays)}
    arrays["bagstudio"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    return save({**arrays, "sha256": _digest(arrays)})


def decode(data: bytes, name: str, build: Callable[[dict[str, Any], dict[str, Any]], T]) -> T:
    """What ``build`` makes of a model file's fields and parts, in the current format.

    A built-in error in ``build`` counts as damage to the file, which messages call ``name``.
    """
    damaged = InputError(f"{name} is damaged, or is not a bagstudio model. Export it again.")
    try:
        arrays = load(data)
        description = json.loads(arrays["bagstudio"].tobytes())
        newer = description["format"] > MODEL_FORMAT
        if not newer and np.array_equal(arrays.pop("sha256"), _digest(arrays)):
            upgrade_model(description)
            return build(description, unpack(description["parts"], arrays))
    except DAMAGE as error:
        raise damaged from error
    if newer:
        raise InputError(
            f"{name} has model format {description['format']}, and this version reads up to "
            f"{MODEL_FORMAT}. Update bagstudio to use it."
        )
    raise damaged


def is_model(path: Path) -> bool:
    """Whether a file is meant as a model: by its suffix, or by how safetensors files begin."""
    if path.suffix.lower() == SUFFIX or not path.is_file():
        return path.suffix.lower() == SUFFIX
    with path.open("rb") as file:
        return file.read(10)[5:] == b'\0\0\0{"'


def _digest(arrays: dict[str, Array]) -> Array:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode())
        digest.update(arrays[name].tobytes())
    return np.frombuffer(digest.digest(), np.uint8)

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
from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.files import writing
from bagstudio.learn.state import pack, unpack
from bagstudio.migrations import MODEL_FORMAT, upgrade_model

T = TypeVar("T")
SUFFIX = ".bagmodel"
_LARGEST_HEADER = 100_000_000  # The limit that safetensors sets.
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


def content_digest(parts: dict[str, Any]) -> str:
    """The SHA-256 of fitted parts, which is the same before they are saved and after."""
    arrays: dict[str, Array] = {}
    description = json.dumps(pack(parts, arrays), sort_keys=True).encode()
    return hashlib.sha256(description + _digest(arrays).tobytes()).hexdigest()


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


def holds_model(path: Path) -> bool:
    """Whether bagstudio wrote a file as a model. Other safetensors files lack its description."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(10)
        header = min(int.from_bytes(start[:8], "little"), _LARGEST_HEADER)
        return start[8:] == b'{"' and b'"bagstudio":{"dtype":"U8"' in start + file.read(header)


def check_model_target(path: Path) -> None:
    """Refuse to save a model in the place of anything but an earlier model or an empty file."""
    with writing(path):
        if path.is_dir() or (path.exists() and path.stat().st_size and not holds_model(path)):
            raise WriteError(
                f"{path} is there already, and is no model. Choose a new name, ending in {SUFFIX}."
            )


def _digest(arrays: dict[str, Array]) -> Array:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode())
        digest.update(arrays[name].tobytes())
    return np.frombuffer(digest.digest(), np.uint8)

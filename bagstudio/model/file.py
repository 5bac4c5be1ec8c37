"""The model file: plain arrays and a JSON description in one safetensors file."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.prediction import Thresholds
from bagstudio.core.settings import Settings
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.learn.state import pack, unpack
from bagstudio.model.model import Model
from bagstudio.model.summary import summary_words

FORMAT = 1
SUFFIX = ".bagmodel"
DAMAGE = (
    SafetensorError, ArithmeticError, AssertionError, AttributeError, LookupError, MemoryError,
    RecursionError, TypeError, ValueError,
)  # fmt: skip


def to_bytes(model: Model) -> bytes:
    arrays: dict[str, Array] = {}
    description = {
        "format": FORMAT,
        "classes": model.classes,
        "recipe": model.recipe.given(),
        "settings": asdict(model.settings),
        "thresholds": asdict(model.thresholds),
        "held_out": model.held_out,
        "parts": pack([model.preprocess, model.learner, model.familiar], arrays),
    }
    arrays["bagstudio"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    return save({**arrays, "sha256": _digest(arrays)})


def from_bytes(data: bytes, name: str = "The model") -> Model:
    damaged = InputError(f"{name} is damaged, or is not a bagstudio model. Export it again.")
    try:
        arrays = load(data)
        description = json.loads(arrays["bagstudio"].tobytes())
        newer = description["format"] > FORMAT
        if not newer and np.array_equal(arrays.pop("sha256"), _digest(arrays)):
            return _tried(_model(description, arrays))
    except DAMAGE as error:
        raise damaged from error
    if newer:
        raise InputError(
            f"{name} has model format {description['format']}, and this version reads up to "
            f"{FORMAT}. Update bagstudio to use it."
        )
    raise damaged


def is_model(path: Path) -> bool:
    """Whether a file is meant as a model: by its suffix, or by how safetensors files begin."""
    if path.suffix.lower() == SUFFIX or not path.is_file():
        return path.suffix.lower() == SUFFIX
    with path.open("rb") as file:
        return file.read(10)[5:] == b'\0\0\0{"'


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model file. Nothing in it is run as code."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    return from_bytes(data, str(path))


def _model(description: dict[str, Any], arrays: dict[str, Array]) -> Model:
    preprocess, learner, familiar = unpack(description["parts"], arrays)
    return Model(
        classes=tuple(description["classes"]),
        recipe=DataOptions.of(description["recipe"]).portable(),
        settings=Settings(**description["settings"]),
        preprocess=preprocess,
        learner=learner,
        familiar=familiar,
        thresholds=Thresholds(**description["thresholds"]),
        held_out=description["held_out"],
    )


def _tried(model: Model) -> Model:
    """Predict a few blank bags, so that parts which do not fit together fail here, not later."""
    blank = Bags(np.full((7, len(model.columns)), np.nan, np.float32), np.array([0, 1, 3, 7]))
    bags = blank.map(model.preprocess.coder(model.columns), model.preprocess.width)
    names = model.learner.classes_.tolist()
    sound = (
        model.learner.outputs(bags).bags.shape == (len(bags), len(names))
        and list(model.classes) == sorted({*map(str, model.classes), *names})
        and model.learner.sets_ in (False, True)
        and model.background in (None, *names)
        and model.settings.scenario in SCENARIOS
        and model.settings.assumption in ASSUMPTIONS
        and all(isinstance(column.name, str) for column in model.columns)
    )
    if not sound:
        raise ValueError("The parts do not match.")
    if model.familiar is not None:
        model.familiar.judge(bags)
    if model.held_out is not None:
        summary_words(model.held_out)
    model.describe()
    return model


def _digest(arrays: dict[str, Array]) -> Array:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode())
        digest.update(arrays[name].tobytes())
    return np.frombuffer(digest.digest(), np.uint8)

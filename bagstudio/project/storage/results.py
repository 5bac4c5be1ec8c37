"""A prediction as bytes and back, for a project's cache. Nothing is pickled."""

import json
from dataclasses import replace

import numpy as np
from safetensors.numpy import load, save

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError
from bagstudio.core.prediction import Prediction, Status, Thresholds
from bagstudio.model.file import DAMAGE

_ARRAYS = ("offsets", "bag_proba", "instance_values", "status", "unusual", "assigned")
_PLAIN = ("classes", "background", "bag_names", "instance_output", "sets")


def prediction_to_bytes(prediction: Prediction) -> bytes:
    """The thresholds are left out."""
    arrays = {name: getattr(prediction, name) for name in _ARRAYS}
    about = json.dumps({name: getattr(prediction, name) for name in _PLAIN}).encode()
    arrays["about"] = np.frombuffer(about, np.uint8)
    return save({k: np.ascontiguousarray(v) for k, v in arrays.items() if v is not None})


def prediction_from_bytes(data: bytes) -> Prediction:
    try:
        arrays = load(data)
        plain = json.loads(arrays.pop("about").tobytes())
        found = Prediction(**{"instance_values": None, **arrays, **plain})
        texts = {name: tuple(map(str, plain[name])) for name in ("classes", "bag_names")}
        found = replace(found, **texts, thresholds=Thresholds())  # type: ignore[arg-type]
        _check(found)
    except DAMAGE as error:
        raise InputError("The stored results are damaged. Train again to renew them.") from error
    return found


def _check(found: Prediction) -> None:
    bags, classes, count = len(found), len(found.classes), int(found.offsets[-1])
    shapes: list[tuple[Array | None, tuple[int, ...]]] = [
        (found.offsets, (bags + 1,)),
        (found.bag_proba, (bags, classes)),
        (found.instance_values, (count, classes)),
        (found.status, (bags,)),
        (found.unusual, (bags,)),
        (found.assigned, (count,)),
    ]
    sound = (
        classes > 0
        and all(array is None or array.shape == shape for array, shape in shapes)
        and np.isin(found.status, list(Status)).all()
        and found.unusual.dtype == bool
        and (found.instance_values is None) == (found.instance_output == "nothing")
        and (found.assigned is None or np.isin(found.assigned, range(-1, classes)).all())
    )
    if not sound:
        raise ValueError("The arrays do not fit together.")

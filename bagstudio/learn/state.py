"""A fitted learner as JSON and named plain arrays, and back. Nothing here runs stored code."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import WriteError
from bagstudio.learn.base import Learner
from bagstudio.learn.classifiers.outside import FittedEstimator
from bagstudio.learn.params import plain_params
from bagstudio.learn.registry import is_built_in, learner_class
from bagstudio.learn.stored import PARTS, checked, schema


class NotStorableError(WriteError):
    """A model holds an object that no plain arrays stand for."""


def pack(value: Any, arrays: dict[str, Array]) -> Any:
    """Describe a learner, a stored part or plain data as JSON; its arrays go into ``arrays``."""
    if is_dataclass(value):
        _check_storable(value)
        kind: type = type(value)
        held = {name: getattr(value, name) for name in schema(kind) if hasattr(value, name)}
        if isinstance(value, Learner):
            params = pack(plain_params(value.get_params(deep=False)), arrays)
            return {"method": value.info.id, "params": params, "fitted": pack(held, arrays)}
        tag = next(tag for tag, part in PARTS.items() if part is kind)
        return {"part": tag, "fields": pack(held, arrays)}
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "UO":
            return {"texts": value.tolist()}
        name = f"array{len(arrays)}"
        arrays[name] = np.asarray(value, order="C")
        return {"array": name}
    if isinstance(value, dict):
        return {"dict": {key: pack(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple):
        return {"tuple": pack(list(value), arrays)}
    if isinstance(value, list):
        return value if _all_text(value) else [pack(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def unpack(node: Any, arrays: Mapping[str, Array]) -> Any:
    """The inverse of ``pack``. A description that breaks a schema raises a built-in error."""
    match node:
        case {"method": str(method), "params": params, "fitted": fitted}:
            learner = learner_class(method)(**unpack(params, arrays))
            learner.check_params()
            vars(learner).update(checked(type(learner), unpack(fitted, arrays)))
            return learner
        case {"part": str(tag), "fields": fields}:
            return PARTS[tag](**checked(PARTS[tag], unpack(fields, arrays)))
        case {"array": str(name)}:
            return arrays[name]
        case {"texts": list(texts)}:
            return np.array(texts, None if texts else str)
        case {"dict": dict(items)}:
            return {key: unpack(item, arrays) for key, item in items.items()}
        case {"tuple": list(items)}:
            return tuple(unpack(items, arrays))
        case list():
            return node if _all_text(node) else [unpack(item, arrays) for item in node]
        case dict():
            raise KeyError(next(iter(node), ""))
    return node


def _check_storable(value: Any) -> None:
    if isinstance(value, FittedEstimator):
        why = (
            f"its base, {type(value.estimator).__name__}, cannot be stored as plain arrays. Linear "
            "classifiers, forests and the bases that have a name can"
        )
    elif isinstance(value, Learner) and not is_built_in(type(value)):
        why = f"{type(value).__name__} is your own code, and a model file holds only plain arrays"
    else:
        return
    raise NotStorableError(f"This model cannot be saved: {why}. To keep it, pickle it yourself.")


def _all_text(items: list[Any]) -> bool:
    """A prediction may name a million bags, too many to convert one by one."""
    return set(map(type, items)) == {str}

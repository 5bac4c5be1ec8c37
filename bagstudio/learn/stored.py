"""The dataclasses that may appear in a model file, each under a fixed tag, and their schemas."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from types import UnionType
from typing import (
    Any,
    Literal,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from bagstudio.core.arrays import Array

T = TypeVar("T", bound=type)
PARTS: dict[str, type] = {}


@dataclass_transform(eq_default=False, frozen_default=True)
def stored(tag: str) -> Callable[[T], T]:
    """Make a frozen dataclass that can be saved. Its ``__post_init__`` checks its arrays."""

    def register(kind: T) -> T:
        PARTS[tag] = dataclass(kind, frozen=True, eq=False)
        return kind

    return register


@cache
def schema(kind: type) -> dict[str, Any]:
    """The name and type of each stored field: a learner's ``learned`` ones, or all of a part's."""
    types = get_type_hints(kind)
    learned = [field for field in fields(kind) if "optional" in field.metadata]
    return {field.name: types[field.name] for field in learned or fields(kind)}


def checked(kind: type, values: dict[str, Any]) -> dict[str, Any]:
    """The loaded fields of a learner or a part. One that is unknown, mistyped or missing raises."""
    for name, value in values.items():
        require(_is_of(value, schema(kind)[name]), f"{name} has the wrong type")
    for field in fields(kind):
        require(field.name in values or field.metadata.get("optional", True), f"no {field.name}")
    return values


def _is_of(value: Any, annotation: Any) -> bool:
    if type(value) is annotation or annotation is Any:
        return True
    origin, args = get_origin(annotation), get_args(annotation)
    if origin is None:
        return isinstance(value, int | float if annotation is float else annotation)
    if origin in (Union, UnionType):
        return any(_is_of(value, arg) for arg in args)
    if origin is Literal:
        return value in args
    if origin is np.ndarray or not isinstance(value, origin):
        return isinstance(value, origin)
    if origin is tuple and args[-1] is not ...:
        return len(value) == len(args) and all(map(_is_of, value, args))
    if isinstance(value, Mapping):
        return all(_is_of(item, args[1]) for item in value.values())
    return set(map(type, value)) == {args[0]} or all(_is_of(item, args[0]) for item in value)


def require(holds: object, problem: str) -> None:
    """Refuse a part that no fit could have made. Whoever loads a model names the file."""
    if not holds:
        raise ValueError(problem)


def shaped(
    array: Array, *shape: int | None, kinds: str = "f", empty: bool = False
) -> tuple[int, ...]:
    """The shape of an array that must be finite and fit ``shape``, where None is any length."""
    require(isinstance(array, np.ndarray) and array.dtype.kind in kinds, "an array is mistyped")
    fits = (wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=False))
    require(array.ndim == len(shape) and all(fits), "an array has the wrong shape")
    require(empty or array.size, "an array is empty")
    require(np.isfinite(array).all(), "an array holds NaN or infinity")
    return array.shape

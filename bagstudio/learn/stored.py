"""The dataclasses that may appear in a model file, by a tag that never changes."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from bagstudio.core.arrays import Array

T = TypeVar("T", bound=type)
PARTS: dict[str, type] = {}


def stored(tag: str) -> Callable[[T], T]:
    """Let a dataclass of arrays and plain values be saved. Its ``__post_init__`` checks them."""

    def register(kind: T) -> T:
        PARTS[tag] = kind
        return kind

    return register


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

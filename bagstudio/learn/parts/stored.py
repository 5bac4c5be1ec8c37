"""The dataclasses that may appear in a model file, by a tag that never changes."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=type)
PARTS: dict[str, type] = {}


def stored(tag: str) -> Callable[[T], T]:
    """Let a dataclass of arrays and plain values be saved. Its ``__post_init__`` checks them."""

    def register(kind: T) -> T:
        PARTS[tag] = kind
        return kind

    return register

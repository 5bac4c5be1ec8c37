"""Brings projects and models of earlier formats up to the current one, a step per format.

Steps work on plain JSON and arrays and import nothing else of the program, so they stay right
whatever is renamed later. No other package knows an earlier format.
"""

from typing import Any

from bagstudio.migrations import format_2

MODEL_FORMAT = 2
PROJECT_FORMAT = 2

# By the format that a step starts from.
_MODEL_STEPS = {1: format_2.model}
_PROJECT_STEPS = {1: format_2.slots}
_CACHE_STEPS = {1: format_2.cache_entry}


def upgrade_model(description: dict[str, Any]) -> None:
    """Change a model file's description, in place, to the current format."""
    for version in range(description["format"], MODEL_FORMAT):
        _MODEL_STEPS[version](description)


def upgrade_slots(slots: dict[str, Any], start: int) -> None:
    """Change a project's slots, in place, from the format ``start`` to the current one.

    A slot is a list of JSON values or an array. A step replaces an array, and never alters one.
    """
    for version in range(start, PROJECT_FORMAT):
        _PROJECT_STEPS[version](slots)


def upgrade_cache_entry(name: str, data: bytes, start: int) -> bytes:
    """An entry of a project's cache, written in the format ``start``, as it is written now."""
    for version in range(start, PROJECT_FORMAT):
        data = _CACHE_STEPS[version](name, data)
    return data

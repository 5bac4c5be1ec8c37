"""What a project keeps outside undo: the settings, the thresholds and the state of the views."""

from collections.abc import Mapping
from typing import Any

from bagstudio.core.settings import Settings
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.core.thresholds import Thresholds
from bagstudio.project.storage.records import typed

PREFIX = "preferences/"


def as_slots(preferences: Mapping[str, Any]) -> dict[str, tuple[Any]]:
    return {PREFIX + key: (value,) for key, value in preferences.items()}


def checked(slots: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON values that the slots hold, by their keys."""
    preferences = {
        name.removeprefix(PREFIX): typed(value, tuple)[0]
        for name, value in slots.items()
        if name.startswith(PREFIX)
    }
    settings = Settings(**preferences.get("settings", {}))
    typed(settings.method, str), typed(settings.params, dict), typed(settings.seed, int)
    if settings.scenario not in (None, *SCENARIOS):
        raise ValueError("the scenario is unknown")
    if settings.assumption not in (None, *ASSUMPTIONS):
        raise ValueError("the assumption is unknown")
    thresholds = Thresholds(**preferences.get("thresholds", {}))
    if not all(value is None or 0 <= value <= 1 for value in (thresholds.bag, thresholds.instance)):
        raise ValueError("a threshold is not a probability")
    return preferences

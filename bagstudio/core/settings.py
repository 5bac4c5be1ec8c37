"""What the user chose to train."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A scenario or assumption of None is taken from the labels. ``aggregate`` says how a bag's
    number comes from its instances'; None leaves that to validation."""

    scenario: str | None = None
    assumption: str | None = None
    method: str = "auto"
    params: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    aggregate: str | None = None

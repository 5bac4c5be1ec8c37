"""What a model, a prediction or a score was computed from, which tells whether it is stale."""

from dataclasses import dataclass, field
from enum import Enum, auto

from bagstudio.core.settings import Settings


@dataclass(frozen=True)
class Stamp:
    """One state of a project: the revision of its data and labels, and its resolved settings."""

    revision: int = -1
    settings: Settings = field(default_factory=Settings)


class Origin(Enum):
    """The source of a result that comes from no single state of the project."""

    APPLIED = auto()  # A model that was trained elsewhere, which no label can outdate.
    MIXED = auto()  # Partly an earlier model, whose answers fill the gaps for a moment.


Basis = Stamp | Origin


def is_current(basis: Basis, now: Stamp) -> bool:
    return basis in (Origin.APPLIED, now)

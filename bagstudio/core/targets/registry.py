"""Every target, in the order of their codes. Later ones get the first try at a plain value."""

from bagstudio.core.targets.base import Target
from bagstudio.core.targets.classes import ClassTarget, SetTarget
from bagstudio.core.targets.proportions import ProportionsTarget

MISSING = Target()
TARGETS: list[Target] = [
    CLASS := ClassTarget(),
    PROPORTIONS := ProportionsTarget(),
    SET := SetTarget(),
]

"""Every target, in the order of their codes. Later ones get the first try at a plain value."""

from bagstudio.core.targets.base import Target
from bagstudio.core.targets.classes import ClassTarget, SetTarget
from bagstudio.core.targets.proportions import ProportionsTarget
from bagstudio.core.targets.quantities import CountTarget, GradeTarget, NumberTarget, RowCountTarget

MISSING = Target()
TARGETS: list[Target] = [
    CLASS := ClassTarget(),
    PROPORTIONS := ProportionsTarget(),
    SET := SetTarget(),
    NUMBER := NumberTarget(),
    COUNT := CountTarget(),
    GRADE := GradeTarget(),
    ROW_COUNT := RowCountTarget(),
]

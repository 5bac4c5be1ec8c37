"""A limit on one kind of error, from which the threshold for bags is set."""

from dataclasses import dataclass
from typing import Literal

from bagstudio.core.errors import InputError

ErrorKind = Literal["miss", "false alarm"]


@dataclass(frozen=True)
class ErrorLimit:
    """The largest part of new positive bags to miss, or of new background bags to reject.

    Examples
    --------
    >>> ErrorLimit.of(None, 0.05)
    ErrorLimit(kind='false alarm', rate=0.05)
    """

    kind: ErrorKind
    rate: float

    def __post_init__(self) -> None:
        if not 0 <= self.rate < 1:
            raise InputError(f"The {self.kind} limit is a part from 0 to below 1, not {self.rate}.")

    @classmethod
    def of(cls, max_miss: float | None, max_false_alarms: float | None) -> "ErrorLimit | None":
        """Whichever of the two limits is given."""
        if max_miss is not None and max_false_alarms is not None:
            raise InputError(
                "One threshold cannot keep two limits.",
                "Limit either the misses or the false alarms.",
            )
        if max_false_alarms is not None:
            return cls("false alarm", max_false_alarms)
        return None if max_miss is None else cls("miss", max_miss)

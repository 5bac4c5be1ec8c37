"""Labels that are amounts, as plain Python values. A bare ``3`` is a class; ``Count(3)`` is not."""

import math
from dataclasses import dataclass
from numbers import Real

from bagstudio.core.errors import LabelError

# Past this, squared errors overflow single precision.
LARGEST = 1e15


@dataclass(frozen=True)
class Number:
    """A measurement of a bag, such as a molecule's pIC50.

    Parameters
    ----------
    value : float

    Examples
    --------
    >>> Number(6.5).value
    6.5
    """

    value: float

    def __post_init__(self) -> None:
        if not (isinstance(self.value, Real) and abs(self.value) <= LARGEST):
            raise LabelError(f"{self.value!r} cannot be a label. Give a number below {LARGEST:g}.")


@dataclass(frozen=True)
class Count(Number):
    """How many things a bag shows, such as the cells in a photo.

    Parameters
    ----------
    value : a whole number from 0 up.

    Examples
    --------
    >>> Count(12).value
    12
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.value < 0 or self.value != math.floor(self.value):
            raise LabelError(f"A count is a whole number from 0 up, not {self.value:g}.")


@dataclass(frozen=True)
class RowCount(Count):
    """How many of a bag's rows are of one class.

    Parameters
    ----------
    value, rows : the count, and the size of the bag.
    of, rest : the class that is counted, and that of the other rows.

    Examples
    --------
    >>> RowCount(3, 20, "buyer", "other").of
    'buyer'
    """

    rows: int
    of: str
    rest: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.value > self.rows or self.of == self.rest:
            raise LabelError(f"{self.value:g} of {self.rows} rows cannot be '{self.of}'.")


@dataclass(frozen=True)
class Grade:
    """A step on an ordered scale.

    Parameters
    ----------
    name : str
    scale : all the grades, the lowest first.

    Examples
    --------
    >>> Grade("moderate", ("low", "moderate", "high")).value
    1
    """

    name: str
    scale: tuple[str, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", tuple(map(str, self.scale)))
        object.__setattr__(self, "name", str(self.name))
        if self.name not in self.scale or len(set(self.scale)) < len(self.scale):
            raise LabelError(
                f"The scale {list(self.scale)} must hold '{self.name}', and each once."
            )

    @property
    def value(self) -> int:
        """The position on the scale, from 0."""
        return self.scale.index(self.name)

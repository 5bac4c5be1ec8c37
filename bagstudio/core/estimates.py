"""What a model says of a count, a number or a grade."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from bagstudio.core.arrays import Array, take
from bagstudio.core.words import figure

Quantity = Literal["count", "number", "grade"]
# The part of new bags whose true value lies between ``low`` and ``high``.
COVERAGE = 0.9
_PER_BAG = ("value", "low", "high")
_BANDS = 5


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each bag's predicted value with a 90% interval, and the values of the instances.

    Parameters
    ----------
    kind : "count", "number" or "grade". Counts are whole, and grades are positions in ``grades``.
    value, low, high : ndarray of shape (bags,)
        NaN for a bag that is not predicted.
    instances : ndarray of shape (instances,), or None
        Their ``aggregate`` over a bag is its value, before rounding. Under "none" they only show
        which instances raise or lower it, and their mean is the value.
    aggregate : "mean", "sum", "max" or "none".
    grades : the scale, the lowest first.
    span : the instance values that an overlay shows faintest and strongest, the same on every
        image. None where each instance is counted as one or not at all.

    Examples
    --------
    >>> Estimates("count", np.array([12.0]), np.array([9.0]), np.array([16.0])).words(0)
    '12 (9 to 16)'
    """

    kind: Quantity
    value: Array
    low: Array
    high: Array
    instances: Array | None = None
    aggregate: str = "none"
    grades: tuple[str, ...] = ()
    span: tuple[float, float] | None = None

    def levels(self) -> Array | None:
        """The instance values from 0 to 1, by their ``span``."""
        least, most = self.span or (0, 1)
        if self.instances is None:
            return None
        return np.asarray(((self.instances - least) / max(most - least, 1e-30)).clip(0, 1))

    def recounted(self, counts: Array, instances: Array) -> "Estimates":
        """With lower counts, as some objects were dropped. The intervals move with them."""
        lost = self.value - counts
        low, high = (self.low - lost).clip(0), self.high - lost
        return replace(self, value=counts, low=low, high=high, instances=instances)

    @staticmethod
    def joined(parts: Sequence["Estimates"]) -> "Estimates | None":
        """Those of several runs of bags as one; None if there is none."""
        if not parts:
            return None
        names = (*_PER_BAG, "instances")
        arrays: dict[str, Any] = {n: np.concatenate([getattr(p, n) for p in parts]) for n in names}
        return replace(parts[0], **arrays)

    def take(self, bags: Array, rows: Array) -> "Estimates":
        """Those of some bags, whose instances are ``rows``."""
        ends: dict[str, Any] = {name: getattr(self, name)[bags] for name in _PER_BAG}
        return replace(self, instances=take(self.instances, rows), **ends)

    def blank(self, bags: int, rows: int) -> "Estimates":
        """The same form for other bags, none of which is predicted yet."""
        ends: dict[str, Any] = {name: np.full(bags, np.nan) for name in _PER_BAG}
        instances = None if self.instances is None else np.full(rows, np.nan, np.float32)
        return replace(self, instances=instances, **ends)

    def with_bags(self, bags: Array, rows: Array, part: "Estimates") -> "Estimates":
        """A copy in which these bags, and their instances ``rows``, are as in ``part``."""
        arrays: dict[str, Any] = {}
        for name, places in (*((name, bags) for name in _PER_BAG), ("instances", rows)):
            old, new = getattr(self, name), getattr(part, name)
            if old is not None and new is not None:
                arrays[name] = old.copy()
                arrays[name][places] = new
        return replace(self, **arrays)

    def with_grades(self, grades: tuple[str, ...]) -> "Estimates":
        """The same predictions on a scale that holds all of this one."""
        places = [grades.index(name) for name in self.grades]
        steps = np.arange(len(places))
        ends: dict[str, Any] = {n: np.interp(getattr(self, n), steps, places) for n in _PER_BAG}
        return replace(self, grades=grades, **ends)

    def plain(self, values: Array) -> list[Any]:
        """Values as Python's: floats, whole counts or the grades' names; None for NaN."""
        form: Any = {"count": int, "number": float}.get(self.kind, lambda at: self.grades[int(at)])
        return [form(value) if value == value else None for value in values.tolist()]

    def text(self, value: float) -> str:
        """A value for people to read."""
        if value != value:
            return ""
        if self.kind == "number":
            return figure(value, self._digits)
        return self.grades[int(value)] if self.grades else f"{value + 0.0:,.0f}"

    @cached_property
    def _digits(self) -> int:
        """Enough to tell the ends of an interval apart, as at 1,000.2 give or take 0.3."""
        known = ~np.isnan(self.value)
        sizes, widths = abs(self.value[known]), (self.high - self.low)[known]
        ratio = np.median(sizes) / np.median(widths) if known.any() and widths.min() > 0 else 1
        return int(np.clip(np.log10(ratio + 1e-9) + 3, 3, 7))

    def bands(self) -> list[tuple[str, int]]:
        """How many bags get each grade or count, or a value in each of a few ranges."""
        values = self.value[~np.isnan(self.value)]
        distinct, counts = np.unique(values, return_counts=True)
        if self.grades or len(distinct) <= _BANDS:
            return list(zip(map(self.text, distinct.tolist()), counts.tolist(), strict=True))
        band = np.digitize(values, np.linspace(distinct[0], distinct[-1], _BANDS + 1)[1:-1])
        parts = (values[band == at] for at in np.unique(band))
        return [(self._range(part.min(), part.max()), len(part)) for part in parts]

    def _range(self, low: float, high: float) -> str:
        return " to ".join(dict.fromkeys((self.text(low), self.text(high))))

    def interval_words(self, bag: int) -> str:
        """Such as "9 to 16"."""
        return self._range(self.low[bag], self.high[bag])

    def words(self, bag: int) -> str:
        """A bag's value with its interval."""
        value, interval = self.text(self.value[bag]), self.interval_words(bag)
        return value if interval in (value, "") else f"{value} ({interval})"

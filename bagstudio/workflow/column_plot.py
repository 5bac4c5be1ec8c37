"""The instances on a plane whose axes are two of the table's own columns."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.contents import carried_columns, column_values
from bagstudio.core.dataset import Dataset
from bagstudio.core.texts import Texts
from bagstudio.core.ticks import round_step
from bagstudio.core.words import natural_ranks
from bagstudio.media.lookup import is_encoded

MISSING = "(empty)"
# Where empty cells of numbers lie, before the lowest value at 0.
_APART = -0.1
# The part of its lane over which a category's dots are spread.
_SPREAD = 0.7


@dataclass(frozen=True)
class Axis:
    """A column laid out from 0 to 1: numbers from ``low`` to ``high``, and ``named`` places."""

    title: str
    low: float = 0
    high: float = 0
    named: tuple[tuple[float, str], ...] = ()

    def ticks(self, start: float, stop: float, most: int) -> list[tuple[float, str]]:
        """The names, and about so many round numbers, between two places.

        >>> Axis("age", 10, 90).ticks(0, 1, 2)
        [(0.5, '50')]
        """
        marks = [(at, name) for at, name in self.named if start <= at <= stop]
        span, start, stop = self.high - self.low, max(start, 0), min(stop, 1)
        if span <= 0 or stop <= start:
            return marks
        step = round_step(span * (stop - start) / max(most, 1))
        first, last = (self.low + span * np.array([start, stop])) / step
        values = np.arange(np.ceil(first), np.floor(last) + 1) * step + 0.0
        return marks + [(float((value - self.low) / span), f"{value:,.10g}") for value in values]


def plottable(dataset: Dataset) -> list[str]:
    """The columns that can be an axis: numbers first, and no free text."""
    if is_encoded(dataset):
        return []
    kinds = ("number", "category")
    features = [own.name for kind in kinds for own in dataset.columns if own.kind == kind]
    return list(dict.fromkeys([*features, *carried_columns(dataset)]))


def along(dataset: Dataset, name: str, seed: int) -> tuple[Array, Axis]:
    """Each instance's place on the axis of a column. ``seed`` spreads the dots of a category."""
    names = [column.name for column in dataset.columns]
    if name not in names:
        cells = dataset.extras[name]
        with suppress(ValueError):
            return _numbers(name, cells.per_row(map(float, cells.values), np.nan, float))
        return _categories(name, cells, seed)
    column = dataset.columns[names.index(name)]
    values = column_values(dataset, [names.index(name)])[:, 0].astype(float)
    if column.kind == "number":
        return _numbers(f"{name} ({column.unit})" if column.unit else name, values)
    return _categories(name, Texts(np.nan_to_num(values, nan=-1).astype(int), column.values), seed)


def _numbers(title: str, values: Array) -> tuple[Array, Axis]:
    known = np.isfinite(values)
    low, high = (values[known].min(), values[known].max()) if known.any() else (0, 0)
    if low == high:
        low, high = low - max(1, abs(low) / 10), high + max(1, abs(low) / 10)
    places = np.where(known, (values - low) / (high - low), _APART)
    return places, Axis(title, float(low), float(high), ((_APART, MISSING),) * (not known.all()))


def _categories(title: str, cells: Texts, seed: int) -> tuple[Array, Axis]:
    used, codes = np.unique(cells.codes, return_inverse=True)
    names = [cells.values[code] if code >= 0 else MISSING for code in used.tolist()]
    lanes = (np.array(natural_ranks(names)) + 0.5) / len(names)
    spread = np.random.default_rng(seed).uniform(-0.5, 0.5, len(codes)) * _SPREAD / len(names)
    named = tuple(sorted(zip(lanes.tolist(), names, strict=True)))
    return lanes[codes] + spread, Axis(title, named=named)

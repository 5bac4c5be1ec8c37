"""From raw values to numbers: missing cells filled, categories one-hot, running text TF-IDF."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.units import conversion, differing_units, positions
from bagstudio.learn.stored import shaped, stored
from bagstudio.model.categories import matched
from bagstudio.model.levels import chosen_levels

MAX_TERMS = 2000
_SAMPLE_ROWS = 4096
# A column's reach leaves out its farthest cells: one per ten bags, and at most three.
_STRAY_CELLS, _BAGS_PER_STRAY, _ROWS_FOR_REACH = 3, 10, 50
# Cells this many reaches from the median are clipped, so that a strong witness stays the strongest.
# Much farther out they are taken for codes or faults, and count as missing.
_CLIPPED, _WILD = 3, 100
# Where the reach is unknown, wild cells are this many times the median, or 1.
_ABSURD = 1e15


@stored("preprocess")
class Preprocess:
    """Fitted on training rows only. Numbers come first in the result, then the coded columns.

    Parameters
    ----------
    names, kinds : the raw columns.
    fill : what replaces a missing cell in each numeric column: its median.
    levels : for each other column, its categories or its terms.
    idf : for each text column, the weight of each term.
    units : for the numeric columns whose cells stated one, the unit.
    reach : how far each numeric column's values lie from its median, but for a few; 0 if unknown.
    """

    names: list[str]
    kinds: list[Any]
    fill: Array
    levels: dict[str, list[str]]
    idf: dict[str, Array]
    units: dict[str, str] = field(default_factory=dict)
    reach: Array | None = None

    def __post_init__(self) -> None:
        if self.reach is not None:
            shaped(self.reach, len(self.fill), empty=True)

    @classmethod
    def fit(cls, dataset: Dataset) -> "Preprocess":
        columns, bags = dataset.columns, dataset.bags
        numeric = [place for place, column in enumerate(columns) if column.kind == "number"]
        codes = {
            at: category_codes(bags.X[:, at]) for at, c in enumerate(columns) if c.kind != "number"
        }
        texts = {at: codes.pop(at) for at in list(codes) if columns[at].kind == "text"}
        levels, idf = chosen_levels(dataset, codes), {}
        for place, own in texts.items():
            name, values = columns[place].name, columns[place].values
            levels[name], idf[name] = _terms([values[code] for code in np.unique(own[own >= 0])])
        sample = bags.thinned(_SAMPLE_ROWS)[:, numeric]
        # Sorting puts the missing cells last, so the median is the middle of those before them.
        middle = np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0) // 2
        fill = np.nan_to_num(np.sort(sample, axis=0)[middle, np.arange(len(numeric))])
        names, kinds = [c.name for c in columns], [c.kind for c in columns]
        units = {column.name: column.unit for column in columns if column.unit}
        stray = min(len(bags) // _BAGS_PER_STRAY, _STRAY_CELLS)
        reach = _reach(sample, fill, stray)
        if bags.streamed:
            reach[:] = 0
        elif len(sample) < bags.n_instances:
            # The sample may lack the rare witnesses, which must not pass for stray cells.
            low, high = (end.reduce(bags.X)[numeric] for end in (np.fmin, np.fmax))
            for at in np.flatnonzero(np.fmax(high - fill, fill - low) / _CLIPPED > reach):
                reach[[at]] = _reach(bags.X[:, [numeric[at]]], fill[[at]], stray)
        return cls(names, kinds, fill, levels, idf, units, reach)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        named = zip(self.names, self.kinds, strict=True)
        return tuple(Column(name, kind, unit=self.units.get(name, "")) for name, kind in named)

    @property
    def width(self) -> int:
        return len(self.fill) + sum(map(len, self.levels.values()))

    def __call__(self, dataset: Dataset) -> Bags:
        return dataset.bags.map(self.coder(dataset.columns), self.width)

    def coder(self, columns: Sequence[Column]) -> "Coder":
        """The function that turns raw rows with these columns, matched by name, into numbers."""
        numeric: list[int] = []
        tables, converted = [], {}
        for own, place in self._places(columns):
            column = columns[place]
            if column.kind != own.kind:
                raise InputError(
                    f"The column '{own.name}' is a {column.kind} here, but was a {own.kind} in "
                    "training. Give the model the file's path, so that it reads it its own way."
                )
            if own.kind != "number":
                tables.append((place, self._table(column)))
                continue
            units = differing_units(column, own)
            if units and (line := conversion(*units)):
                converted[len(numeric)] = line
            numeric.append(place)
        fill = self.fill.astype(np.float64)
        reach = np.zeros_like(fill) if self.reach is None else self.reach.astype(np.float64)
        wild = np.where(reach > 0, _WILD * reach, _ABSURD * np.maximum(np.abs(fill), 1))
        clipped = np.where(reach > 0, _CLIPPED * reach, wild)
        largest = np.finfo(np.float32).max
        fences = np.clip([fill - clipped, fill + clipped], -largest, largest).astype(np.float32)
        return Coder(numeric, converted, self.fill, fences, wild, tables)

    def unit_conflicts(self, columns: Sequence[Column]) -> Iterator[tuple[str, str]]:
        """Each column whose unit has no exact conversion to that in training, and what they are."""
        for own, place in self._places(columns):
            units = differing_units(columns[place], own)
            if units and conversion(*units) is None:
                yield columns[place].name, "is in {}, but was in {} in training".format(*units)

    def _places(self, columns: Sequence[Column]) -> list[tuple[Column, int]]:
        """Each of the model's columns, and its position among these."""
        place = positions(self.names, columns)
        if missing := [name for name in self.names if name not in place]:
            more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
            raise InputError(
                f"The data lacks the column '{missing[0]}'{more}, which the model was trained on. "
                "Apply it to data of the same kind."
            )
        return [(own, place[own.name]) for own in self.columns]

    def _table(self, column: Column) -> Any:
        """A sparse row of features for each value of the column, then zeros for a missing one."""
        from scipy.sparse import csr_array

        levels = self.levels[column.name]
        shape = len(column.values) + 1, len(levels)
        if column.kind == "text" and levels:
            from sklearn.feature_extraction.text import TfidfVectorizer

            vectorizer = TfidfVectorizer(vocabulary=levels, sublinear_tf=True)
            vectorizer.idf_ = self.idf[column.name]
            return csr_array(vectorizer.transform([*column.values, ""]), dtype=np.float32)
        found = matched(column.values, levels)
        rows = np.flatnonzero(found >= 0)
        return csr_array((np.ones(len(rows), np.float32), (rows, found[rows])), shape=shape)


@dataclass(frozen=True, eq=False)
class Coder:
    """Turns a block of raw rows into a model's features.

    Parameters
    ----------
    numeric : the positions of the model's numeric columns among the raw ones.
    converted : the factor and offset of those that are in another unit, by position in ``numeric``.
    fill, fences, wild : their medians, the lowest and highest values that are kept as they are,
        and the distance from the median at which a cell counts as missing.
    tables : the position of each other column, with a sparse row of features for each value.
    """

    numeric: list[int]
    converted: dict[int, tuple[float, float]]
    fill: Array
    fences: Array
    wild: Array
    tables: list[tuple[int, Any]]

    def __call__(self, raw: Array) -> Array:
        numbers = self.tamed(self.numbers(raw))
        if not self.tables:
            return np.ascontiguousarray(numbers)
        widths = [numbers.shape[1], *(table.shape[1] for _, table in self.tables)]
        coded = np.zeros((len(raw), sum(widths)), np.float32)
        coded[:, : widths[0]] = numbers
        for start, (at, table) in zip(np.cumsum(widths), self.tables, strict=False):
            cells = table[category_codes(raw[:, at])].tocoo()
            coded[cells.row, start + cells.col] = cells.data
        return coded

    def numbers(self, raw: Array) -> Array:
        """The numeric columns, in the model's order and units."""
        if not self.converted and self.numeric == list(range(raw.shape[1])):
            return raw
        numbers = raw[:, self.numeric]
        for at, (factor, offset) in self.converted.items():
            with np.errstate(over="ignore"):
                numbers[:, at] = numbers[:, at].astype(np.float64) * factor + offset
        return numbers

    def tamed(self, numbers: Array) -> Array:
        """The numbers with missing and wild cells filled, and far ones clipped."""
        odd = self._odd_columns(numbers)
        if not len(odd):
            return numbers
        cells, numbers = numbers[:, odd], numbers.copy()
        usable = np.abs(cells - self.fill[odd]) <= self.wild[odd]
        numbers[:, odd] = np.where(usable, cells.clip(*self.fences[:, odd]), self.fill[odd])
        return numbers

    def wild_rows(self, raw: Array) -> Array:
        """A mask of the rows with a wild cell."""
        numbers = self.numbers(raw)
        odd = self._odd_columns(numbers)
        return np.asarray((np.abs(numbers[:, odd] - self.fill[odd]) > self.wild[odd]).any(axis=1))

    def _odd_columns(self, numbers: Array) -> Array:
        """The columns with a cell that is missing or outside the fences."""
        low, high = self.fences
        # The block's own extremes are several times quicker to find, and often settle it.
        if not numbers.size or (numbers.min() >= low.max() and numbers.max() <= high.min()):
            return np.zeros(0, int)
        return np.flatnonzero(~((numbers.min(axis=0) >= low) & (numbers.max(axis=0) <= high)))


def _reach(sample: Array, median: Array, stray: int) -> Array:
    if len(sample) < _ROWS_FOR_REACH:
        return np.zeros_like(median)
    distances = np.abs(sample.T - median[:, None], order="C")
    distances[~(distances < _ABSURD * np.maximum(np.abs(median), 1.0, dtype=float)[:, None])] = 0
    rank = len(sample) - 1 - stray
    distances.partition(rank, axis=1)
    return np.array(distances[:, rank])


def category_codes(cells: Array) -> Array:
    """A raw column of categories or texts as whole numbers, with -1 for a missing cell."""
    return np.where(np.isnan(cells), -1, cells).astype(np.int64)


def _terms(texts: list[str]) -> tuple[list[str], Array]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    try:
        vectorizer = TfidfVectorizer(max_features=MAX_TERMS).fit(texts)
    except ValueError:  # The training rows hold no word.
        return [], np.zeros(0)
    return vectorizer.get_feature_names_out().tolist(), vectorizer.idf_

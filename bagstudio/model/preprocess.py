"""From raw values to numbers: missing cells filled, categories one-hot, running text TF-IDF."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.formats.spelling import class_key
from bagstudio.learn.stored import stored

MAX_CATEGORIES = 500
MAX_TERMS = 2000
_SAMPLE_ROWS = 4096


@stored("preprocess")
class Preprocess:
    """Fitted on training rows only. Numbers come first in the result, then the coded columns.

    Parameters
    ----------
    names, kinds : the raw columns.
    fill : what replaces a missing cell in each numeric column: its median.
    levels : for each other column, its categories or its terms.
    idf : for each text column, the weight of each term.
    """

    names: list[str]
    kinds: list[Any]
    fill: Array
    levels: dict[str, list[str]]
    idf: dict[str, Array]

    @classmethod
    def fit(cls, dataset: Dataset) -> "Preprocess":
        columns, bags = dataset.columns, dataset.bags
        numeric = [place for place, column in enumerate(columns) if column.kind == "number"]
        levels, idf = {}, {}
        for place, column in enumerate(columns):
            if column.kind != "number":
                codes = _codes(bags.X[:, place])
                counts = np.bincount(codes[codes >= 0], minlength=len(column.values))
                if column.kind == "category":
                    levels[column.name] = _commonest(column.values, counts)
                else:
                    texts = [column.values[code] for code in np.flatnonzero(counts)]
                    levels[column.name], idf[column.name] = _terms(texts)
        sample = bags.thinned(_SAMPLE_ROWS)[:, numeric]
        # Sorting puts the missing cells last, so the median is the middle of those before them.
        middle = np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0) // 2
        fill = np.nan_to_num(np.sort(sample, axis=0)[middle, np.arange(len(numeric))])
        return cls([c.name for c in columns], [c.kind for c in columns], fill, levels, idf)

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(map(Column, self.names, self.kinds))

    @property
    def width(self) -> int:
        return len(self.fill) + sum(map(len, self.levels.values()))

    def __call__(self, dataset: Dataset) -> Bags:
        return dataset.bags.map(self.coder(dataset.columns), self.width)

    def coder(self, columns: Sequence[Column]) -> Callable[[Array], Array]:
        """The function that turns raw rows with these columns, matched by name, into numbers."""
        place = {column.name: number for number, column in enumerate(columns)}
        if missing := [name for name in self.names if name not in place]:
            more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
            raise InputError(
                f"The data lacks the column '{missing[0]}'{more}, which the model was trained on. "
                "Apply it to data of the same kind."
            )
        numeric, tables = [], []
        for name, kind in zip(self.names, self.kinds, strict=True):
            column = columns[place[name]]
            if column.kind != kind:
                raise InputError(
                    f"The column '{name}' is a {column.kind} here, but was a {kind} in training. "
                    "Give the model the file's path, so that it reads the file its own way."
                )
            if kind == "number":
                numeric.append(place[name])
            else:
                tables.append((place[name], self._table(column)))
        as_is = numeric == list(range(len(columns)))
        return partial(_code, slice(None) if as_is else numeric, self.fill, tables)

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
        # Case may tell categories apart, as with the genotypes AA and Aa, so it is tried first.
        exact = {level: number for number, level in enumerate(levels)}
        loose = {class_key(level): number for level, number in exact.items()}
        found = np.array([exact.get(v, loose.get(class_key(v), -1)) for v in column.values], int)
        rows = np.flatnonzero(found >= 0)
        return csr_array((np.ones(len(rows), np.float32), (rows, found[rows])), shape=shape)


def _code(numeric: Any, fill: Array, tables: list[tuple[int, Any]], raw: Array) -> Array:
    numbers = raw[:, numeric]
    if numbers.size and np.isnan(numbers.min()):
        numbers = np.where(np.isnan(numbers), fill, numbers)
    if not tables:
        return np.ascontiguousarray(numbers)
    return np.hstack([numbers, *(table[_codes(raw[:, at])].toarray() for at, table in tables)])


def _codes(cells: Array) -> Array:
    return np.where(np.isnan(cells), -1, cells).astype(np.int64)


def _commonest(values: Sequence[str], counts: Array) -> list[str]:
    seen = sorted(np.flatnonzero(counts).tolist(), key=lambda code: (-counts[code], values[code]))
    return sorted(values[code] for code in seen[:MAX_CATEGORIES])


def _terms(texts: list[str]) -> tuple[list[str], Array]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    try:
        vectorizer = TfidfVectorizer(max_features=MAX_TERMS).fit(texts)
    except ValueError:  # The training rows hold no word.
        return [], np.zeros(0)
    return vectorizer.get_feature_names_out().tolist(), vectorizer.idf_

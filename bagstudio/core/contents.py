"""What the rows of a table hold, in the words and numbers of the user's file."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.texts import Texts

_BLOCK_CELLS = 4 << 20
_COMPARED_ROWS = 2000
_EXTRAS = 3


@dataclass(frozen=True)
class Contents:
    """Some instances' cells as text: one of ``rows`` each, with a cell for each of ``titles``.

    ``left_out`` is the number of columns that are not among them.
    """

    titles: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    left_out: int = 0

    def lines(self, place: int) -> list[str]:
        """The filled cells of one of the rows, as in "age: 54"."""
        cells = zip(self.titles, self.rows[place], strict=True)
        return [f"{title}: {cell}" for title, cell in cells if cell]


def contents(dataset: Dataset, rows: Array, most: int) -> Contents:
    """The cells of these instances in at most so many columns, in the file's order.

    Text comes first. Of too many columns, those are kept in which the instances differ most from
    the others.
    """
    values, columns = dataset.bags.values[rows], dataset.columns
    carried = carried_columns(dataset)
    extras = list(carried)[: min(_EXTRAS, most - 1)]
    places = list(range(len(columns)))
    if len(places) > (room := most - len(extras)):
        places = sorted(np.argsort(-_contrasts(dataset, values), kind="stable")[:room].tolist())
    places.sort(key=lambda place: columns[place].kind != "text")
    cells = [[cell_text(columns[at], value) for value in values[:, at]] for at in places]
    cells += [[carried[name].at(row) for row in rows] for name in extras]
    return Contents(
        (*(columns[place].name for place in places), *extras),
        tuple(zip(*cells, strict=True)),
        len(columns) + len(carried) - len(cells),
    )


def carried_columns(dataset: Dataset) -> dict[str, Texts]:
    """The columns that the model ignores, such as names and remarks."""
    return {name: dataset.extras[name] for name in dataset.recipe.ignore if name in dataset.extras}


def cell_text(column: Column, value: float) -> str:
    """A raw value as it stood in the file, or "" if it is missing."""
    if value != value:
        return ""
    if column.kind != "number":
        return column.values[int(value)]
    return f"{number_text(value)} {column.unit}".rstrip()


def number_text(value: float) -> str:
    """A number with the digits that people read, and no exponent where it is a usual size.

    >>> number_text(0.123456), number_text(1234.5), number_text(25_000_000)
    ('0.1235', '1234.5', '25000000')
    """
    if 1e7 <= abs(value) < 1e15:
        return np.format_float_positional(np.float32(value), trim="-")
    return f"{value:.7g}" if abs(value) >= 100 else f"{value:.4g}"


def column_values(dataset: Dataset, places: list[int]) -> Array:
    """(instances, places) raw values, read in blocks so that the other columns may be any size."""
    values = dataset.bags.values
    step = max(_BLOCK_CELLS // max(values.shape[1], 1), 1)
    return np.concatenate([values[at : at + step][:, places] for at in range(0, len(values), step)])


def _contrasts(dataset: Dataset, values: Array) -> Array:
    """For each column, how far these values lie from those of a sample of all the instances, in
    its standard deviations. A category counts as 1 for the values' usual one, and else 0."""
    every = dataset.bags.values
    size = min(len(every), _COMPARED_ROWS, max(_BLOCK_CELLS // every.shape[1], 50))
    sample = every[np.sort(np.random.default_rng(0).choice(len(every), size, replace=False))]
    both = np.concatenate([values, sample]).astype(float)
    kinds = np.array([column.kind for column in dataset.columns])
    for place in np.flatnonzero(kinds == "category"):
        codes, counts = np.unique(values[:, place], return_counts=True)
        both[:, place] = both[:, place] == codes[counts.argmax()]
    known = np.ma.masked_invalid(both)
    apart = abs(known[: len(values)].mean(axis=0) - known.mean(axis=0)) / known.std(axis=0)
    return np.where(kinds == "text", np.inf, np.ma.filled(apart, 0))

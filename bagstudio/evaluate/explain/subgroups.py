"""Dividing the instances by a column, whether or not it is a feature."""

import math
import re
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.core.words import listed, natural_order, quoted
from bagstudio.formats.spelling import is_named_serial, is_named_set, name_key, unify
from bagstudio.formats.table.numbers import number, telling_marks
from bagstudio.media.lookup import medium_of
from bagstudio.model.preprocess import category_codes

MISSING = "(missing)"
_BANDS, _CROWDED = 5, 0.5
# A number with up to this many values, such as a rating, keeps each as a subgroup.
_FEW_VALUES = 10
_EDGES = re.compile(r"(.+):\s*([-+.\de]+(?:\s*,\s*[-+.\de]+)*)")

Span = tuple[float | None, float | None]


@dataclass(frozen=True, eq=False)
class Subgroups:
    """Each instance's subgroup. A band of numbers has a span: from its first end to under its
    second, with None for an open one."""

    column: str
    cells: Texts
    spans: dict[str, Span]


def subgroup_columns(dataset: Dataset) -> list[str]:
    """The columns that instances can be divided by. An encoder's features are not among them."""
    features = () if medium_of(dataset).is_encoded else dataset.columns
    names = [column.name for column in features if column.kind != "text"]
    return list(dict.fromkeys([*names, *dataset.extras, *dataset.bag_extras]))


def subgroups_of(dataset: Dataset, asked: str) -> Subgroups:
    """The subgroups of a column. ``age:30,50`` cuts a number at those values."""
    offered, edges = subgroup_columns(dataset), None
    names = {name_key(name): name for name in offered}
    if name_key(asked) not in names and (cut := _EDGES.fullmatch(asked)):
        asked, typed = cut[1], [number(edge.strip()) for edge in cut[2].split(",")]
        edges = np.unique(np.array(typed, float))
        if not (np.abs(edges) < np.finfo(np.float32).max).all():
            raise InputError(f"{quoted(cut[2])} is no list of numbers, such as 30,50.")
    name = asked if asked in offered else names.get(name_key(asked))
    if name is None:
        near = get_close_matches(asked, offered, 1)
        remedy = (
            f"Did you mean {quoted(near[0])}?" if near else f"There are: {listed(offered, 12)}."
        )
        remedy = remedy if offered else "Add one to the file of labels."
        raise InputError(f"There is no column {quoted(asked)} to give rates by. {remedy}")
    cells = _cells(dataset, name, edges is not None)
    if not isinstance(cells, Texts):
        return _of_numbers(name, cells, edges)
    if edges is not None:
        raise InputError(f"{quoted(name)} holds no numbers, so it cannot be cut into bands.")
    values = tuple(natural_order(dict.fromkeys(cells.values)))
    return Subgroups(name, _with_missing(cells.codes_in(values), values), {})


def _cells(dataset: Dataset, name: str, cut: bool) -> Array | Texts:
    for place, column in enumerate(dataset.columns):
        if column.name == name:
            raw = np.concatenate([block.X[:, place].copy() for _, block in dataset.bags.blocks()])
            return raw if column.kind == "number" else Texts(category_codes(raw), column.values)
    if name in dataset.extras:
        cells = dataset.extras[name]
    else:
        cells = dataset.bag_extras[name][dataset.bags.bag_of]
    naming = name in (*dataset.recipe.bag, dataset.group_source)
    if not cut and (naming or is_named_set(name) or is_named_serial(name)):
        return cells
    mark = "," if telling_marks(cells.values) == {","} else "."
    numbers = [number(value, mark) for value in cells.values]
    if None in numbers or any(re.match(r"0\d", value) for value in cells.values):
        return unify(cells)
    return cells.per_row(numbers, np.nan, np.float32)


def _of_numbers(name: str, cells: Array, edges: Array | None) -> Subgroups:
    present = np.isfinite(cells)
    distinct = np.unique(cells[present])
    if edges is None and len(distinct) <= _FEW_VALUES:
        codes = np.where(present, np.searchsorted(distinct, cells), -1)
        return Subgroups(name, _with_missing(codes, tuple(map(_text, distinct))), {})
    edges = _even_edges(cells[present], distinct) if edges is None else edges
    whole = not (distinct % 1).any() and not (edges % 1).any()
    ends = [None, *edges.tolist(), None]
    spans = {_band(*span, whole): span for span in pairwise(ends)}
    codes = np.where(present, np.searchsorted(edges.astype(np.float32), cells, "right"), -1)
    return Subgroups(name, _with_missing(codes, tuple(spans)), spans)


def _even_edges(cells: Array, distinct: Array) -> Array:
    """Round numbers at equal steps, such as decades of age, unless most cells would share one."""
    low, high = np.quantile(cells, [0.05, 0.95]).tolist()
    if high > low:
        unit = 10.0 ** math.floor(math.log10((high - low) / (_BANDS + 1)))
        step = next(unit * n for n in (1, 2, 5, 10) if unit * n * (_BANDS + 1) >= high - low)
        step = step if (distinct % 1).any() else max(step, 1)
        steps = range(math.floor(low / step) + 1, math.floor(high / step) + 1)
        edges = np.unique([float(f"{step * count:.7g}") for count in steps])
        if np.bincount(np.searchsorted(edges, cells, "right")).max() <= _CROWDED * len(cells):
            return edges
    return _quantile_edges(cells, distinct)


def _quantile_edges(cells: Array, distinct: Array) -> Array:
    """Round numbers that cut the cells into bands of about equal counts."""
    parts = np.arange(1, _BANDS) / _BANDS
    marks = np.unique(np.quantile(cells, parts, method="lower")).astype(float)
    if len(marks) < 3:
        # Most cells hold one value, such as 0, which gets a band of its own.
        usual = np.quantile(cells, 0.5, method="lower")
        above = distinct[distinct > usual][:1]
        rest = np.quantile(cells[cells != usual], [1 / 3, 2 / 3], method="lower")
        marks = np.unique([usual, *above, *rest]).astype(float)
    gaps = np.diff(marks)
    room = np.minimum(np.append(gaps, gaps[-1]), np.insert(gaps, 0, gaps[0]))
    steps = 10.0 ** np.floor(np.log10(room))
    steps *= np.where(room >= 5 * steps, 5, 1)
    edges = np.unique([float(f"{edge:.7g}") for edge in np.round(marks / steps) * steps])
    return np.asarray(edges[edges.astype(np.float32) > distinct[0]])


def _band(start: float | None, stop: float | None, whole: bool) -> str:
    if start is None or stop is None:
        return f"under {_text(stop or 0)}" if start is None else f"{_text(start)} and over"
    if not whole:
        return f"{_text(start)} to under {_text(stop)}"
    return _text(start) if stop - start == 1 else f"{_text(start)} to {_text(stop - 1)}"


def _text(value: float) -> str:
    return str(int(value)) if math.floor(value) == value else str(np.float32(value))


def _with_missing(codes: Array, values: tuple[str, ...]) -> Texts:
    return Texts(np.where(codes < 0, len(values), codes), (*values, MISSING))

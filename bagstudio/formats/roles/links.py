"""A file of links between instances: two ids a row, and perhaps a weight."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed, quoted
from bagstudio.formats.registry import read_table
from bagstudio.formats.spelling import IDENTIFIER, as_names, name_key
from bagstudio.formats.table.column_values import required_values, values_of
from bagstudio.formats.table.table import ReadRequest, Table

_ENDS = ("source", "target", "from", "to", "src", "dst")
_WEIGHTS = ("weight", "weights", "strength")


def attach_links(dataset: Dataset, path: Path) -> Dataset:
    ids = _ids(dataset, path)
    request = ReadRequest(expected=frozenset(_ENDS + _WEIGHTS), lookup=True)
    table = read_table(path, request)
    if sum(name in table.columns for name in ids) >= 2:
        table = read_table(path, replace(request, options=DataOptions(header_row=0)))
    rows = {name: as_names(table.texts(name)).codes_in(ids) for name in table.columns}
    ends = _end_columns(table, rows)
    pairs = np.column_stack([rows[name] for name in ends]).astype(np.int64)
    known = (pairs >= 0).all(axis=1)
    if len(ends) < 2 or not known.any():
        raise InputError(
            f"No row of {path} names two instances. The ids in the data are {listed(ids, 3)}.",
            "Give it two columns of such ids, or mark the data's id column with {id}.",
        )
    weights = _weights(table, ends)
    kept = known & (pairs[:, 0] != pairs[:, 1]) & (True if weights is None else weights > 0)
    pairs = np.sort(pairs[kept], axis=1)
    numbers, link_of = np.unique(pairs[:, 0] * len(ids) + pairs[:, 1], return_inverse=True)
    strongest = None
    if weights is not None:
        strongest = np.zeros(len(numbers), np.float32)
        np.maximum.at(strongest, link_of, weights[kept])
    notes = list(table.notes)
    if not known.all():
        notes.append(
            f"Left out {counted(int((~known).sum()), 'link')} of {path.name} to ids that the data "
            f"does not have, the first in row {table.lines[~known][0]}."
        )
    links = np.column_stack(np.divmod(numbers, len(ids)))
    return replace(
        dataset,
        bags=replace(dataset.bags, links=links, link_weights=strongest),
        recipe=replace(dataset.recipe, links=str(path)),
        inputs=tuple(dict.fromkeys((*dataset.inputs, path))),
        notes=(*dataset.notes, *notes),
    )


def _ids(dataset: Dataset, path: Path) -> list[str]:
    names = dataset.instance_names
    if names is None and dataset.recipe.bag and len(dataset) == dataset.bags.n_instances:
        names = Texts.of(dataset.bag_names)
    if names is None:
        raise InputError(
            f"The links in {path} need ids in the data.", "Mark their column with {id}."
        )
    counts = np.bincount(names.codes + 1, minlength=2)[1:]
    if counts.max() > 1:
        raise InputError(
            f"The id {quoted(names.values[counts.argmax()])} is on several rows, so the links in "
            f"{path} are ambiguous. Give each row its own id."
        )
    return names.tolist()


def _end_columns(table: Table, rows: dict[str, Array]) -> list[str]:
    """The two columns named as ends, else the first two that mostly hold ids."""

    def rank(name: str) -> tuple[bool, bool, bool]:
        key = name_key(name)
        aside = key in _WEIGHTS or (key.startswith("unnamed") and table.headed)
        return key not in _ENDS, aside, bool((rows[name] >= 0).mean() < 0.5)

    return sorted(table.columns, key=rank)[:2]


def _weights(table: Table, ends: list[str]) -> Array | None:
    plain = DataOptions()
    others = [name for name in table.columns if name not in ends]
    names = [name for name in others if name_key(name) in _WEIGHTS]
    if not names and len(others) == 1 and values_of(table, others[0], plain).numeric:
        names = [] if table.headed and IDENTIFIER.fullmatch(name_key(others[0])) else others
    if not names:
        return None
    weights = required_values(table, names[0], plain)
    if len(wrong := np.flatnonzero((weights < 0) | (weights > 1e30))):
        raise table.fault(wrong, names[0], "{} cannot be a weight", "Give a number from 0 up.")
    return np.nan_to_num(weights, nan=1.0)

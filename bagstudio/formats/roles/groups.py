"""Bags that stay together in one fold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, quoted
from bagstudio.formats.roles.leaks import names_sets
from bagstudio.formats.spelling import (
    NONE,
    as_names,
    evident_groups,
    filled_down,
    name_key,
    named,
    unify,
)
from bagstudio.media.lookup import medium_of

_LARGEST_SETS = 20
JOIN_ROWS = "Each row is a bag of one; to join them, use {bag:{}}."


def per_bag(codes: Array, bag_of: Array, n_bags: int) -> tuple[Array, Array, Array]:
    """A cell that a bag's rows share, though some may leave it blank.

    Returns each bag's code, the row that gave it, and the first row of each bag that disagrees.
    """
    rows = np.flatnonzero((codes >= 0) & (bag_of >= 0))
    source = np.full(n_bags, -1)
    source[bag_of[rows[::-1]]] = rows[::-1]
    shared = np.where(source >= 0, codes[source], -1)
    differing = rows[codes[rows] != shared[bag_of[rows]]]
    return shared, source, differing[np.sort(np.unique(bag_of[differing], return_index=True)[1])]


def group_cells(cells: Texts) -> Texts:
    """A column of groups. If each is written once, from the top, blanks are merged cells."""
    cells = unify(as_names(cells), key=str.casefold)
    merged = cells.codes[0] >= 0 and (cells.codes >= 0).sum() == len(cells.values)
    return filled_down(cells) if merged else cells


def with_groups(dataset: Dataset, options: DataOptions) -> Dataset:
    """Group by the per-bag column that the options name, else by an evident one."""
    if options.group is not None and not named(options.group):
        return replace(dataset.with_groups(None, None), recipe=replace(dataset.recipe, group=NONE))
    columns = list(dataset.bag_extras)
    asked = [name for name in columns if name_key(name) == name_key(options.group or "")]
    if options.group is not None and asked:
        return grouped_by(dataset, asked[0])
    name = next(_evident(dataset), None)
    if name is None:
        return dataset
    dataset = grouped_by(dataset, name)
    if name_key(name) == "group":
        return dataset
    alone = len(dataset) == dataset.bags.n_instances and not medium_of(dataset).has_places
    note = Message(
        f"Bags with the same {quoted(name)} stay together in one fold "
        f"({counted(len(dataset.group_names), 'group')});",
        "{group:none} turns this off." + f" {JOIN_ROWS}" * alone,
        name,
    )
    return replace(dataset, notes=tuple(dict.fromkeys((*dataset.notes, note))))


def _evident(dataset: Dataset) -> Iterator[str]:
    """Columns named for a group or a patient, then those that name small sets of bags with one
    label, such as the photos of one part."""
    columns = dataset.bag_extras
    counts = {
        name: len(np.unique(cells.codes[cells.codes >= 0])) for name, cells in columns.items()
    }
    for name in evident_groups(list(columns)):
        # A column 'case' with two values says case or control.
        least = 3 if name_key(name) == "case" else 2
        shared = least <= counts[name] < (columns[name].codes >= 0).sum()
        if shared or (name_key(name) == "group" and counts[name]):
            yield name
    if dataset.bags.groups is None:
        for name in sorted(columns, key=counts.__getitem__):
            small = counts[name] * _LARGEST_SETS >= len(dataset)
            if small and names_sets(columns[name].codes, dataset.labels.codes):
                yield name


def grouped_by(dataset: Dataset, column: str) -> Dataset:
    """The bags grouped by one of ``bag_extras``. A bag without a value is a group of its own."""
    cells = dataset.bag_extras[column].tolist()
    pairs = zip(cells, dataset.bag_names, strict=True)
    groups = Texts.of(cell or f"{bag} (alone)" for cell, bag in pairs)
    recipe = replace(dataset.recipe, group=column)
    return replace(dataset.with_groups(groups, column), recipe=recipe)

"""Bags that stay together in one fold."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, quoted
from bagstudio.formats.roles.dates import are_numeric_dates, are_written_dates
from bagstudio.formats.roles.sets import leaves_folds, names_sets, numbers_sets, shifts_amounts
from bagstudio.formats.spelling import (
    NONE,
    as_names,
    evident_groups,
    filled_down,
    is_named_set,
    name_key,
    named,
    unify,
)
from bagstudio.formats.table.numbers import is_number, number_or_zero
from bagstudio.media.lookup import medium_of

_LARGEST_SETS = 20
# What recordings are taken from. Its own voice or hum would give the label away.
_RECORDED = re.compile(r"(speaker|talker|record|machine|device)(_?(id|no|nr|number|name))?")
_JOIN_ROWS = "Each row is a bag of one; to join them, use {bag:{}}."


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
    asked = [name for name in dataset.bag_extras if name_key(name) == name_key(options.group or "")]
    if options.group is not None and asked:
        return grouped_by(dataset, asked[0])
    columns = _per_bag_columns(dataset)
    name = next(_evident(dataset, columns), None)
    if name is None:
        return dataset
    bag_extras = {**dataset.bag_extras, name: columns[name]}
    dataset = grouped_by(replace(dataset, bag_extras=bag_extras), name)
    if name_key(name) == "group":
        return dataset
    alone = len(dataset) == dataset.bags.n_instances and not medium_of(dataset).has_places
    note = Message(
        f"Bags with the same {quoted(name)} stay together in one fold "
        f"({counted(len(dataset.group_names), 'group')});",
        "{group:none} turns this off." + f" {_JOIN_ROWS}" * alone,
        name,
    )
    return replace(dataset, notes=tuple(dict.fromkeys((*dataset.notes, note))))


def _per_bag_columns(dataset: Dataset) -> dict[str, Texts]:
    """The columns without another role that have one cell for each bag."""
    columns = dict(dataset.bag_extras)
    for name in (*dataset.recipe.ignore, dataset.recipe.id or ""):
        cells = dataset.extras.get(name)
        if cells is not None and name not in columns and len(cells.values) <= len(dataset):
            codes, _, conflicts = per_bag(cells.codes, dataset.bags.bag_of, len(dataset))
            if not len(conflicts):
                columns[name] = Texts(codes.astype(np.int32), cells.values)
    columns.pop(dataset.recipe.label or "", None)
    return columns


def _evident(dataset: Dataset, columns: dict[str, Texts]) -> Iterator[str]:
    """Columns named for a group or a patient, or for what was recorded; then those that name sets
    of bags with one label, such as the photos of one part."""
    counts = {
        name: np.count_nonzero(np.bincount(cells.codes + 1)[1:]) for name, cells in columns.items()
    }
    patients = evident_groups(list(dataset.bag_extras))
    for name in patients:
        # A column 'case' with two values says case or control.
        least = 3 if name_key(name) == "case" else 2
        shared = least <= counts[name] < (columns[name].codes >= 0).sum()
        if shared or (name_key(name) == "group" and counts[name]):
            yield name
    if dataset.bags.groups is not None:
        return
    for name in columns if medium_of(dataset).has_axis else ():
        if _RECORDED.fullmatch(name_key(name)) and 2 < counts[name] < len(dataset):
            yield name
    for name in sorted(columns, key=counts.__getitem__):
        small = counts[name] * _LARGEST_SETS >= len(dataset)
        likely = small or name in dataset.extras or is_named_set(name)
        if likely and counts[name] < len(dataset) and _holds_sets(dataset, name, columns[name]):
            yield name


def _holds_sets(dataset: Dataset, name: str, cells: Texts) -> bool:
    if dataset.labels.measured.any():
        return shifts_amounts(name, cells.codes, dataset.labels.numbers)
    labels = dataset.labels.codes
    if not (names_sets(name, cells.codes, labels) and leaves_folds(cells.codes, labels)):
        return False
    if not all(map(is_number, cells.values)):
        return is_named_set(name) or not are_written_dates(cells.values)
    values = cells.per_row(map(number_or_zero, cells.values), np.nan, float)
    dated = not is_named_set(name) and are_numeric_dates(name, values, np.arange(len(values)))
    return not dated and numbers_sets(name, values, labels)


def grouped_by(dataset: Dataset, column: str) -> Dataset:
    """The bags grouped by one of ``bag_extras``. A bag without a value is a group of its own."""
    cells = dataset.bag_extras[column].tolist()
    pairs = zip(cells, dataset.bag_names, strict=True)
    groups = Texts.of(cell or f"{bag} (alone)" for cell, bag in pairs)
    ignore = tuple(name for name in dataset.recipe.ignore if name != column)
    recipe = replace(dataset.recipe, group=column, ignore=ignore)
    return replace(dataset.with_groups(groups, column), recipe=recipe)

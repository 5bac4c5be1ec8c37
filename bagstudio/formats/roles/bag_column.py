"""Which column of the data names the bags, where its name does not say so."""

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.texts import Texts
from bagstudio.formats.labels.matching import match
from bagstudio.formats.roles.feature_columns import is_prose
from bagstudio.formats.roles.groups import per_bag
from bagstudio.formats.spelling import evident_groups, filled_down, name_key, named, unify
from bagstudio.formats.table.column_values import values_of
from bagstudio.formats.table.table import Table

_SAMPLE_ROWS = 200
_FEWEST_BAGS = 10


def bag_column(table: Table, lookup: Table, free: list[str]) -> str | None:
    """The ``free`` column that shares its name, or else its cells, with a labels file's key."""
    keys = key_columns(lookup)
    for key in sorted(keys, key=lambda key: -len(keys[key])):
        if (name := table.find(key)) in free:
            return name
    names = (name for name in free if _may_name_bags(table, name))
    fits = (n for n in names for own in keys.values() if names_the_same(table.texts(n).values, own))
    return next(fits, None)


def key_columns(lookup: Table) -> dict[str, tuple[str, ...]]:
    """The columns of a labels file that could name its rows, with their distinct cells."""
    return {
        name: values
        for name in lookup.columns
        if len(values := lookup.texts(name).values) >= 0.9 * len(lookup)
    }


def leading_names(table: Table, roles: DataOptions, free: list[str]) -> str | None:
    """A first column of many names, each over a run of rows with one label, as a molecule is."""
    name = next((name for name in table.columns if not name_key(name).startswith("unnamed")), "")
    if name not in free or evident_groups([name]) or name == roles.id or roles.instance_label:
        return None
    if values_of(table, name, roles).numeric or is_prose(table.texts(name)):
        return None
    cells = filled_down(table.texts(name))
    count, runs = len(cells.values), np.count_nonzero(np.diff(cells.codes)) + 1
    if cells.codes[0] < 0 or not _FEWEST_BAGS <= count == runs <= len(table) / 2:
        return None
    label = named(roles.label)
    mixed = label and len(per_bag(unify(table.texts(label)).codes, cells.codes, count)[2])
    return None if mixed else name


def _may_name_bags(table: Table, name: str) -> bool:
    """Whether a column holds words, or whole numbers in runs, which measurements seldom do."""
    cells = table.columns[name]
    if isinstance(cells, Texts) or cells.odd:
        return True
    head = cells.values[:_SAMPLE_ROWS]
    return not (head % 1).any() and int(np.count_nonzero(np.diff(head))) <= len(head) * 0.75


def names_the_same(cells: tuple[str, ...], keys: tuple[str, ...]) -> bool:
    """Whether distinct cells match half of the keys; nearly all, if they are only numbers."""
    numbered = all(value.isdecimal() for value in cells)
    enough = max(0.9 * max(len(keys), len(cells)) if numbered else 0.5 * len(keys), 2)
    return min(len(keys), len(cells)) >= enough <= match(keys, cells).count

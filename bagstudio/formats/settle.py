"""The last step of reading and of every edit: which columns are features, and which bags groups.

Both depend on the bags and the labels, so they are decided here, from the dataset alone. Data that
is put together by edits therefore ends up as it would if it were read at once.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bag_rules import GROUPS
from bagstudio.core.dataset import SAME_NAME, SAME_ORIGIN, Column, Dataset, SetAside
from bagstudio.core.errors import InputError
from bagstudio.core.store import RowStore
from bagstudio.core.texts import Texts
from bagstudio.core.words import listed
from bagstudio.formats.roles.feature_columns import features_like
from bagstudio.formats.roles.groups import grouped_by, per_bag, with_groups
from bagstudio.formats.roles.leaks import find_leaks, left_out_notes
from bagstudio.formats.spelling import NONE, as_names, evident_groups, unify
from bagstudio.formats.table.table import Table


def settled(
    dataset: Dataset, leaks: Mapping[str, str], cells_of: Callable[[str], Texts]
) -> Dataset:
    """The dataset without the ``leaks`` that ``find_leaks`` gave, and with its evident groups.

    ``cells_of`` gives a feature's cells as text. If nothing changes, the same object is returned.
    """
    dataset = _restored(dataset)
    notes = []
    if leaks and len(leaks) == len(dataset.columns):
        # A label is never refused, and a dataset needs a feature.
        notes = [f"Every feature {next(iter(leaks.values()))}, so a score says nothing."]
        leaks = {}
    dataset = settled_groups(_without_leaks(dataset, leaks, cells_of) if leaks else dataset)
    notes += left_out_notes({n: why for n, why in leaks.items() if n != dataset.recipe.group})
    notes = [note for note in notes if note not in dataset.notes]
    return dataset.with_notes(*notes) if notes else dataset


def features_may_change(dataset: Dataset) -> bool:
    """Whether ``settled`` would set a feature aside or bring one back."""
    return bool(find_leaks(dataset) or _cleared(dataset))


def settled_groups(dataset: Dataset) -> Dataset:
    """The dataset grouped by the recipe's column or an evident one, unless the user chose."""
    recipe, column = dataset.recipe, dataset.recipe.group
    by_rule = any(rule.startswith(GROUPS) for rule in recipe.rule)
    unasked = dataset.group_source in (None, SAME_NAME, SAME_ORIGIN, *dataset.bag_extras)
    if column == NONE or by_rule or not unasked:
        return dataset
    found = {}
    for name in [column] if column else evident_groups([*dataset.bag_extras, *recipe.ignore]):
        if (cells := _per_bag(dataset, name)) is not None:
            # Files that were added one by one may spell a name in different ways.
            found[name] = unify(as_names(cells), key=str.casefold)
    grouped = replace(dataset, bag_extras={**dataset.bag_extras, **found})
    if column is None:
        grouped = with_groups(grouped, recipe)
    elif found:
        grouped = grouped_by(grouped, column)
    same = grouped.recipe.group == column and _same_groups(grouped, dataset)
    return dataset if same else grouped


def _per_bag(dataset: Dataset, name: str) -> Texts | None:
    """A column's cell for each bag, or None if it is absent or a bag has several."""
    cells = dataset.bag_extras.get(name)
    if name not in dataset.extras or (cells is not None and (cells.codes >= 0).all()):
        return cells
    rows = dataset.extras[name]
    codes, _, conflicts = per_bag(rows.codes, dataset.bags.bag_of, len(dataset))
    if len(conflicts):
        return cells
    own = Texts(codes.astype(np.int32), rows.values)
    return own if cells is None else cells.filled_from(own)


def _same_groups(one: Dataset, other: Dataset) -> bool:
    first, second = one.bags.fold_groups, other.bags.fold_groups
    pairs = len(np.unique(first * np.int64(second.max() + 1) + second))
    return pairs == len(np.unique(first)) == len(np.unique(second))


def _without_leaks(
    dataset: Dataset, leaks: Collection[str], cells_of: Callable[[str], Texts]
) -> Dataset:
    kept = [at for at, column in enumerate(dataset.columns) if column.name not in leaks]
    values = dataset.bags.values
    if isinstance(values, RowStore):
        values = values.map(lambda block: block[:, kept], len(kept))
    else:
        values = values.take(kept, axis=1)
    aside = {column.name for column in dataset.set_aside}.union(leaks)
    every = enumerate(_all_columns(dataset))
    return replace(
        dataset,
        bags=replace(dataset.bags, values=values),
        columns=tuple(dataset.columns[at] for at in kept),
        extras={**dataset.extras, **{name: cells_of(name) for name in leaks}},
        recipe=replace(dataset.recipe, ignore=(*dataset.recipe.ignore, *leaks)),
        set_aside=tuple(SetAside(c.name, c.kind, at) for at, c in every if c.name in aside),
    )


def _all_columns(dataset: Dataset) -> list[Column]:
    """The features, with those that were set aside in their former places."""
    columns = list(dataset.columns)
    for name, kind, place in dataset.set_aside:
        columns.insert(place, Column(name, kind))
    return columns


def _cleared(dataset: Dataset) -> dict[str, tuple[Column, Array]]:
    """The columns that were set aside and no longer give the labels away, with their values."""
    unused = set(dataset.recipe.ignore) & dataset.extras.keys()
    wanted = [Column(name, kind) for name, kind, _ in dataset.set_aside if name in unused]
    if not wanted:
        return {}
    table = Table(Path(), {c.name: dataset.extras[c.name] for c in wanted}, dataset.rows + 1)
    try:
        read = features_like(table, dataset.recipe, wanted)
    except InputError:
        return {}  # Data that was added has words in a column of numbers.
    values = read.matrix(np.arange(len(table)))
    alone = replace(dataset, bags=replace(dataset.bags, values=values), columns=tuple(read.columns))
    leaks = find_leaks(alone)
    pairs = zip(read.columns, values.T, strict=True)
    return {column.name: (column, own) for column, own in pairs if column.name not in leaks}


def _restored(dataset: Dataset) -> Dataset:
    """Bring back the features that only agreed with the labels so far."""
    back = _cleared(dataset)
    if not back:
        return dataset
    columns = [*dataset.columns, *(column for column, _ in back.values())]
    place = {column.name: at for at, column in enumerate(_all_columns(dataset))}
    order = np.argsort([place[column.name] for column in columns])
    values = np.column_stack([dataset.bags.X, *(own for _, own in back.values())])[:, order]
    ignore = tuple(name for name in dataset.recipe.ignore if name not in back)
    return replace(
        dataset,
        bags=replace(dataset.bags, values=values),
        columns=tuple(columns[at] for at in order),
        extras={name: cells for name, cells in dataset.extras.items() if name not in back},
        recipe=replace(dataset.recipe, ignore=ignore),
        set_aside=tuple(column for column in dataset.set_aside if column.name not in back),
    ).with_notes(f"A feature again, as it no longer gives the label away: {listed(back)}.")

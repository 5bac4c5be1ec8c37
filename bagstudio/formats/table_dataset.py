"""A table whose columns have roles, as a ``Dataset``."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.words import natural_key, quoted
from bagstudio.formats.labels.bag_labels import RowLabels, class_cells, read_column
from bagstudio.formats.labels.labels_file import LabelsReport
from bagstudio.formats.labels.proportions import LabelContext
from bagstudio.formats.roles import places
from bagstudio.formats.roles.assign import chosen_features, role_columns
from bagstudio.formats.roles.feature_columns import (
    feature_notes,
    features_like,
    guess_features,
    is_prose,
    no_features,
)
from bagstudio.formats.roles.groups import group_cells, per_bag
from bagstudio.formats.roles.leaks import USE_ANYWAY, find_leaks, left_out_notes
from bagstudio.formats.roles.sequence import linked_in_order
from bagstudio.formats.settle import settled
from bagstudio.formats.side_files import join_side_files
from bagstudio.formats.spelling import (
    USUAL_NAMES,
    as_names,
    evident_groups,
    filled_down,
    name_key,
    named,
)
from bagstudio.formats.table.column_values import values_of
from bagstudio.formats.table.table import MOST_PROBLEMS, Table, TableError

_LOCAL_DATE = re.compile(r"\d\d?[./-]\d\d?[./-]\d{2,4}\b.*")


def build_dataset(
    table: Table, roles: DataOptions, options: DataOptions, like: Sequence[Column] | None = None
) -> tuple[Dataset, LabelsReport | None]:
    """The table as a dataset; ``roles`` are the user's ``options`` with every guess filled in.

    Labels are read before features, so that a column which copies them can be left out.
    """
    dataset = places.with_places(without_features(table, roles, like), table, roles)
    dataset, report = join_side_files(dataset, options, applying=like is not None)
    dataset = _with_features(dataset, table, roles, like)
    guessed = set(roles.bag) - {*table.suggested.bag, roles.image_column} if not options.bag else ()
    for name in (name for name in guessed if name_key(name) not in USUAL_NAMES["bag"]):
        note = Message(
            f"Rows with the same {quoted(name)} form a bag;", "{bag:none} turns this off."
        )
        dataset = replace(dataset, notes=(note, *dataset.notes))
    steps = named(roles.order)
    if steps and not any(map(named, roles.bag)) and dataset.bags.links is None:
        sequence = _row_order(table, roles, np.zeros(len(table), int))
        dataset = linked_in_order(dataset, sequence, steps)
    return dataset, report


def _with_features(
    dataset: Dataset, table: Table, roles: DataOptions, like: Sequence[Column] | None
) -> Dataset:
    """The dataset with its features, and with the table's other columns as extras."""
    order = dataset.rows
    if like is None:
        bag_of = np.empty_like(dataset.bags.bag_of)
        bag_of[order] = dataset.bags.bag_of
        features = guess_features(table, roles, bag_of)
    else:
        features = features_like(table, roles, like)
    if not features.columns:
        raise no_features(table, features.left_out)
    used = {table.find(column.name) for column in features.columns}
    extras = {name: table.texts(name)[order] for name in table.columns if name not in used}
    bags = replace(dataset.bags, values=features.matrix(order))
    dataset = replace(dataset, bags=bags, columns=tuple(features.columns), extras=extras)
    special = role_columns(roles) | {dataset.recipe.group}
    ignore = tuple(name for name in extras if name not in special)
    dataset = replace(dataset, recipe=replace(dataset.recipe, ignore=ignore))
    if like is None:
        leaks = find_leaks(dataset)
        if len(leaks) == len(dataset.columns):
            raise no_features(table, features.left_out | leaks)
        dataset = settled(dataset, leaks, lambda name: table.texts(name)[order])
    extras = {name: dataset.extras[name] for name in table.columns if name in dataset.extras}
    features.left_out.pop(dataset.recipe.group or "", None)
    notes = (*left_out_notes(features.left_out), *feature_notes(dataset, table))
    return replace(dataset, extras=extras).with_notes(*notes)


def without_features(table: Table, roles: DataOptions, like: Sequence[Column] | None) -> Dataset:
    """The table's rows in their bags, with the labels that its own columns give."""
    bags = bag_cells(table, roles)
    sizes = np.bincount(bags.codes)
    order, offsets = _row_order(table, roles, bags.codes), offsets_of(sizes)
    painted = _classes(table, roles.instance_label, roles, ())
    known = painted.values if painted else ()
    truth = _classes(table, roles.truth, roles, known)
    context = LabelContext(sizes[bags.codes], known, truth)
    found, codes = _bag_labels(table, roles, bags, context)
    ids = named(roles.id)
    nothing = np.empty((len(table), 0), np.float32)
    features = chosen_features(roles) | {column.name for column in like or ()}
    return Dataset(
        bags=Bags(nothing, offsets, ordered=named(roles.order) is not None),
        labels=found.for_bags(codes, offsets, painted[order] if painted else None),
        bag_names=bags.values,
        columns=(),
        rows=order,
        instance_names=as_names(table.texts(ids))[order] if ids else None,
        truth=truth[order] if truth else None,
        bag_extras=_group_columns(table, roles, features, bags),
        recipe=DataOptions.of(table.written.given() | roles.given()),
        inputs=(table.path,),
        notes=(*table.notes, *found.notes),
    )


def bag_cells(table: Table, roles: DataOptions) -> Texts:
    """Each row's bag, numbered in the order that the bags first appear."""
    columns = [name for name in roles.bag if named(name)]
    if not columns:
        ids = as_names(table.texts(roles.id)) if roles.id and named(roles.id) else None
        if ids is None or len(ids.values) < len(table):
            return Texts(np.arange(len(table)), tuple(map(str, range(1, len(table) + 1))))
        return Texts(np.arange(len(table)), tuple(ids.tolist()))
    parts = [filled_down(as_names(table.texts(name))) for name in columns]
    codes = np.zeros(len(table), np.int64)
    for name, cells in zip(columns, parts, strict=True):
        if len(rows := _nameless(table.texts(name).codes)):
            raise table.fault(rows, name, "the row names no bag", "Fill in the bag's name.")
        combined = codes * len(cells.values) + cells.codes
        _, first, codes = np.unique(combined, return_index=True, return_inverse=True)
    rows = np.sort(first)
    pieces = list(zip(*(cells[rows].tolist() for cells in parts), strict=True))
    names = tuple(map("/".join, pieces))
    if len(set(names)) < len(names):
        names = tuple(map(repr, pieces))
    return Texts(np.searchsorted(rows, first)[codes], names)


def _nameless(codes: Array) -> Array:
    """The rows whose blank bag cell is a mistake, and not part of a merged cell."""
    blank, written = np.flatnonzero(codes < 0), np.flatnonzero(codes >= 0)
    if codes[0] < 0:
        return blank[:1]
    if 10 * len(blank) > len(codes) or 2 * len(written) < 3 * (codes.max() + 1):
        return blank[:0]
    below = np.searchsorted(written, blank)
    return np.asarray(blank[codes[written[below - 1]] != codes[written.take(below, mode="clip")]])


def _row_order(table: Table, roles: DataOptions, bag_of: Array) -> Array:
    name = named(roles.order)
    if name is None:
        return np.argsort(bag_of, kind="stable")
    values, cells = values_of(table, name, roles), table.texts(name)
    if values.numeric:
        ranks, wrong = values.numbers, np.isnan(values.numbers)
    else:
        ranks = cells.codes_in(sorted(cells.values, key=natural_key))
        dates = (bool(_LOCAL_DATE.fullmatch(cell)) for cell in cells.values)
        wrong = cells.per_row(dates, True, bool)
    if wrong.any():
        remedy = "Give every row a number, or a date written like 2024-01-31."
        raise table.fault(np.flatnonzero(wrong), name, "{} has no clear place in an order", remedy)
    return np.lexsort((ranks, bag_of))


def _classes(
    table: Table, column: str | None, roles: DataOptions, known: Sequence[str]
) -> Texts | None:
    name = named(column)
    cells = None if name is None else class_cells(table, name, roles, known)
    return cells if cells and cells.values else None


def _bag_labels(
    table: Table, roles: DataOptions, bags: Texts, context: LabelContext
) -> tuple[RowLabels, Array]:
    name = named(roles.label)
    none = RowLabels(np.full(len(table), -1), ()), np.full(len(bags.values), -1)
    if name is None:
        return none
    try:
        found = read_column(table, name, roles, context)
        codes, source, conflicts = per_bag(found.codes, bags.codes, len(bags.values))
        if len(conflicts):
            raise _conflict(table, name, bags, source, conflicts)
    except InputError:
        if roles.labels is None:
            raise
        # The labels file has the last word, so this column need not make sense.
        note = Message(f"Not a feature, as it is named like the label: {quoted(name)}.", USE_ANYWAY)
        return replace(none[0], notes=(note,)), none[1]
    return found, codes


def _conflict(table: Table, name: str, bags: Texts, source: Array, rows: Array) -> TableError:
    cells = table.texts(name)
    problems = []
    for row in rows[:MOST_PROBLEMS]:
        first = source[bags.codes[row]]
        text = (
            f"the bag {quoted(bags.at(row))} is {quoted(cells.at(row))} here but "
            f"{quoted(cells.at(first))} in row {table.lines[first]}"
        )
        problems.append(table.problem(row, name, text))
    remedy = Message(
        "Give each bag one label,", "or read the column with {instance_label:{}}.", name
    )
    return TableError(problems, remedy, len(rows))


def _group_columns(
    table: Table, roles: DataOptions, features: set[str], bags: Texts
) -> dict[str, Texts]:
    """The columns that may keep bags together, with one cell per bag."""
    asked = named(roles.group)
    columns = {}
    taken = (role_columns(roles) - set(roles.bag)) | features
    evident = [name for name in evident_groups(list(table.columns)) if name not in taken]
    for name in [asked] if asked else evident:
        if not asked and is_prose(table.texts(name)):
            continue
        cells = group_cells(table.texts(name))
        codes, _, conflicts = per_bag(cells.codes, bags.codes, len(bags.values))
        if len(conflicts) and (asked or (roles.group is None and name_key(name) == "group")):
            remedy = "Give each bag one group, or choose another column (or none) with {group}."
            raise table.fault(conflicts, name, "{} is a second group for this row's bag", remedy)
        if not len(conflicts):
            columns[name] = Texts(codes.astype(np.int32), cells.values)
    return columns

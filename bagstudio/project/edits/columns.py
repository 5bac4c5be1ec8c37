"""Changes what a column of the data is for, after import."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.core.words import quoted
from bagstudio.media.lookup import is_encoded
from bagstudio.project.edits.roles import without_features
from bagstudio.project.state import State
from bagstudio.project.storage.features import to_copy, with_store

CHANGEABLE = ("feature", "category", "text", "group", "ignore")


def roles_of(dataset: Dataset) -> dict[str, str]:
    """The role of each column that can take another: first those that are no features."""
    recipe = dataset.recipe
    if is_encoded(dataset) or dataset.bags.streamed:
        return {}
    roles = dict.fromkeys((name for name in recipe.ignore if name in dataset.extras), "ignore")
    if recipe.group and recipe.group in dataset.extras and recipe.group not in recipe.bag:
        roles[recipe.group] = "group"
    kinds = {"number": "feature", "category": "category", "text": "text"}
    return roles | {column.name: kinds[column.kind] for column in dataset.columns}


def set_role(state: State, name: str, role: str) -> State:
    """Give a column one of the ``CHANGEABLE`` roles, as that option would have when reading.

    A column that is made a feature stays one, even if it gives the label away.
    """
    dataset = state.dataset
    if name not in roles_of(dataset) or role not in CHANGEABLE:
        raise InputError(f"The role of {quoted(name)} cannot change. Import the data again.")
    if dataset.recipe.group == name and role != "group":
        recipe = replace(dataset.recipe, group="none", ignore=(*dataset.recipe.ignore, name))
        dataset = replace(dataset.with_groups(None, None), recipe=recipe)
    aside = tuple(column for column in dataset.set_aside if column.name != name)
    notes = tuple(note for note in dataset.notes if not _is_about(note, name))
    state = replace(state, dataset=replace(dataset, set_aside=aside, notes=notes))
    if role in ("group", "ignore"):
        state = without_features(state, (name,))
        state = state.having(recipe=_unlisted(state.dataset.recipe, name, "text"))
        return replace(state, dataset=_grouped(state.dataset, name)) if role == "group" else state
    return replace(state, dataset=_as_feature(state.dataset, name, role))


def _is_about(note: str, name: str) -> bool:
    """Whether a note says only that this column is no feature."""
    return note.startswith("Not a feature") and f": {quoted(name)}." in note


def _unlisted(recipe: DataOptions, name: str, *options: str) -> DataOptions:
    kept = {option: [n for n in getattr(recipe, option) if n != name] for option in options}
    return recipe.having(**kept)


def _grouped(dataset: Dataset, name: str) -> Dataset:
    from bagstudio.core.bag_rules import GROUPS
    from bagstudio.formats.roles.groups import group_cells, grouped_by, per_bag

    cells = group_cells(dataset.extras[name])
    codes, _, conflicts = per_bag(cells.codes, dataset.bags.bag_of, len(dataset))
    if len(conflicts):
        bag = dataset.bag_names[dataset.bags.bag_of[conflicts[0]]]
        raise InputError(
            f"The bag {quoted(bag)} has several values of {quoted(name)}, so the column cannot be "
            "its group. Choose a column with one value for each bag."
        )
    recipe = dataset.recipe
    former = [recipe.group] if recipe.group in dataset.extras.keys() - set(recipe.bag) else []
    rules = [rule for rule in recipe.rule if not rule.startswith(GROUPS)]
    recipe = recipe.having(ignore=[*recipe.ignore, *former], rule=rules)
    columns = {**dataset.bag_extras, name: Texts(codes.astype(np.int32), cells.values)}
    return grouped_by(replace(dataset, bag_extras=columns, recipe=recipe), name)


def _as_feature(dataset: Dataset, name: str, role: str) -> Dataset:
    from bagstudio.formats.roles.feature_columns import guess_features
    from bagstudio.formats.table.table import Table
    from bagstudio.project.bagging.units import Units

    recipe = _unlisted(dataset.recipe, name, "ignore", "feature", "category", "text")
    recipe = recipe.having(**{role: [*getattr(recipe, role), name]})
    cells = {name: Units(dataset).column(name)}
    table = Table(next(iter(dataset.inputs), Path()), cells, dataset.rows + 1)
    read = guess_features(table, recipe, dataset.bags.bag_of)
    names = [column.name for column in dataset.columns]
    # A feature that changes its kind keeps its place.
    at = names.index(name) if name in names else len(names)
    old, own = dataset.bags.X, read.matrix(np.arange(len(table)))
    values = np.hstack([old[:, :at], own, old[:, at + 1 :]])
    return replace(
        with_store(dataset, to_copy(values, values.shape[1])),
        columns=(*dataset.columns[:at], *read.columns, *dataset.columns[at + 1 :]),
        extras={other: cells for other, cells in dataset.extras.items() if other != name},
        recipe=recipe,
    )

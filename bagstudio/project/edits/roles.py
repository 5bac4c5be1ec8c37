"""Gives a column the role that it would have had if the data had been read that way."""

from dataclasses import replace
from typing import Literal

from bagstudio.core.errors import InputError
from bagstudio.media.lookup import is_cut
from bagstudio.project.bagging.units import Units
from bagstudio.project.state import State
from bagstudio.project.storage.features import to_copy, with_store


def give_role(state: State, names: tuple[str, ...], role: Literal["bag", "group"]) -> State:
    """Let these columns name the bags or the groups, so that they are no features.

    A model takes the recipe along, and so forms the same bags in the data it is applied to.
    """
    state = without_features(state, names)
    dataset, recipe = state.dataset, state.dataset.recipe
    in_data = names == ("folder",) if is_cut(dataset) else set(names) <= dataset.extras.keys()
    if role == "bag" and in_data:
        ignore = tuple(name for name in recipe.ignore if name not in names)
        group = None if recipe.group in names else recipe.group
        return state.having(recipe=replace(recipe, bag=names, ignore=ignore, group=group))
    return state


def without_features(state: State, names: tuple[str, ...]) -> State:
    """Turn these features into extra columns: a model would learn the bags' names from them."""
    dataset = state.dataset
    gone = tuple(column.name for column in dataset.columns if column.name in names)
    if not gone:
        return state
    kept = [number for number, column in enumerate(dataset.columns) if column.name not in gone]
    if not kept:
        raise InputError("That would leave no feature to learn from. Choose fewer columns.")
    recipe = replace(
        dataset.recipe,
        ignore=(*dataset.recipe.ignore, *gone),
        feature=tuple(name for name in dataset.recipe.feature if name not in gone),
        category=tuple(name for name in dataset.recipe.category if name not in gone),
    )
    store = to_copy(dataset.bags.values, len(kept), lambda block: block[:, kept])
    state = replace(state, dataset=with_store(dataset, store)).having(
        columns=tuple(dataset.columns[number] for number in kept),
        extras={**dataset.extras, **{name: Units(dataset).column(name) for name in gone}},
        recipe=recipe,
    )
    return state.remarking(f"No longer a feature: {', '.join(gone)}.")

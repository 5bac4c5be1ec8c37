"""Edits that make bags or groups by a rule, and put that rule in the recipe."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bag_rules import BAGS, GROUPS, bag_rules
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError, NoBagsError
from bagstudio.core.texts import Texts
from bagstudio.formats.spelling import named
from bagstudio.media.lookup import is_encoded, medium_of
from bagstudio.project.bagging.rules import ByClusters, ByColumns, ByFolder, combined
from bagstudio.project.bagging.steps import RuleStep
from bagstudio.project.bagging.units import Units
from bagstudio.project.edits.bags import make_bags, set_groups
from bagstudio.project.edits.carry_over import Pieces
from bagstudio.project.edits.roles import give_role, without_features
from bagstudio.project.state import State


def bag_cells(dataset: Dataset, step: RuleStep) -> tuple[Texts, Array | None]:
    """Each instance's new bag, and its place in it if the rule gives an order.

    Windows, clusters and random bags never mix groups, or none could be held out.
    """
    units, bags, rule = Units(dataset), dataset.bags, step.rule
    outer = None
    if step.within:
        outer = Texts(bags.bag_of, dataset.bag_names)
    elif rule.invents_names and bags.groups is not None:
        outer = Texts(bags.groups[bags.bag_of], dataset.group_names)
    cells = rule.cells(units, np.zeros(len(units), int) if outer is None else outer.codes)
    if outer is not None and not (rule.invents_names and len(outer.values) == 1):
        cells = combined([outer, cells])
    if not rule.invents_names:
        cells = _by_first_appearance(cells, units.input_order())
    return _require_some(cells), rule.order(units)


def group_cells(dataset: Dataset, step: RuleStep) -> Texts:
    """Each bag's new group. Groups that share a bag are joined."""
    units = Units(dataset, of_bags=True)
    cells = _require_some(step.rule.cells(units, np.zeros(len(dataset), int)))
    if step.rule.invents_names:
        return cells
    given = cells.codes >= 0
    bags, numbers = np.unique(dataset.bags.bag_of[given], return_inverse=True)
    pieces = Pieces.of(numbers, cells.codes[given])
    codes = np.full(len(dataset), -1)
    codes[bags] = pieces.tied(pieces.old, len(cells.values))
    return Texts(codes, cells.values)


def bags_by(state: State, step: RuleStep, cells: Texts, order: Array | None) -> State:
    """Make the bags that ``bag_cells`` gave for this step."""
    before, rule = state.dataset, step.rule
    state, earlier = make_bags(state, cells, order), before.recipe.rule
    names = rule.names if isinstance(rule, ByColumns) else ()
    state = without_features(state, names)
    if rule == ByFolder() and not step.within:
        names = ("folder",)
    if names and not (step.within and bag_rules(earlier)):
        columns = tuple(dict.fromkeys((*before.recipe.bag, *names) if step.within else names))
        state = give_role(state, columns, "bag")
        if state.dataset.recipe.bag == columns:
            # Reading forms these bags by itself.
            return _with_rules(state, [text for text in earlier if text.startswith(GROUPS)])
    from_scratch = rule.invents_names and not step.within and before.bags.groups is None
    return _with_rules(state, [str(step)] if from_scratch else [*earlier, str(step)])


def groups_by(state: State, step: RuleStep, cells: Texts) -> State:
    """Make the groups that ``group_cells`` gave for this step."""
    state = set_groups(state, cells, step.rule.source)
    if isinstance(step.rule, ByColumns):
        state = without_features(state, step.rule.names)
    return _with_rules(state, [*state.dataset.recipe.rule, str(step)])


def follow_rules(state: State, rules: Sequence[str]) -> State:
    """Make bags and groups by the rules of a recipe. Data can do without the groups."""
    for step in map(RuleStep.parse, filter(named, rules)):
        dataset = state.dataset
        if isinstance(step.rule, ByClusters):
            units = len(Units(dataset, of_bags=step.makes == GROUPS))
            step = replace(step, rule=replace(step.rule, count=min(step.rule.count, units)))
            dataset = medium_of(dataset).encode() if is_encoded(dataset) else dataset
        try:
            if step.makes == BAGS:
                state = bags_by(state, step, *bag_cells(dataset, step))
            else:
                state = groups_by(state, step, group_cells(dataset, step))
        except InputError as error:
            cause = f"The rule '{step}' does not fit this data. {error}"
            if step.makes == BAGS:
                raise NoBagsError(cause, "Or else form the bags with {bag}.") from error
            state = state.remarking(cause)
    return _with_rules(state, rules)


def _with_rules(state: State, rules: Sequence[str]) -> State:
    return state.having(recipe=replace(state.dataset.recipe, rule=tuple(filter(named, rules))))


def _require_some(cells: Texts) -> Texts:
    if not (cells.codes >= 0).any():
        raise InputError("This matches nothing in the data. Change it, or choose another way.")
    return cells


def _by_first_appearance(cells: Texts, order: Array) -> Texts:
    """The same cells, with the values in the order in which reading the input would meet them."""
    codes = cells.codes[np.argsort(order)]
    found, first = np.unique(codes[codes >= 0], return_index=True)
    found = found[np.argsort(first)]
    moved = np.full(len(cells.values) + 1, -1)
    moved[found] = np.arange(len(found))
    return Texts(moved[cells.codes], tuple(cells.values[code] for code in found.tolist()))

"""Edits that decide which instances form a bag, and which bags a group."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bag_rules import GROUPS
from bagstudio.core.errors import InputError
from bagstudio.core.shapes import Shape
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, made_unique
from bagstudio.formats.spelling import NONE
from bagstudio.project.edits.carry_over import remade
from bagstudio.project.edits.labels import rows_on, usable
from bagstudio.project.state import Positions, State, chosen, typed_name


def make_bags(state: State, assignment: Texts, order: Array | None = None) -> State:
    """Each instance goes to the bag that its cell names, and stays where its cell is missing.

    ``order`` is a number per instance that makes each bag a sequence.
    """
    dataset = state.dataset
    count = dataset.bags.n_instances
    if len(assignment) != count or (order is not None and len(order) != count):
        raise InputError("The instances changed in the meantime. Make the bags again.")
    stays = assignment.codes < 0
    staying = [dataset.bag_names[bag] for bag in np.unique(dataset.bags.bag_of[stays])]
    names = (*dataset.bag_names, *made_unique(assignment.values, staying))
    targets = np.where(stays, dataset.bags.bag_of, len(dataset) + assignment.codes)
    if stays.any():
        state = state.remarking(
            f"No new bag for {counted(stays.sum(), 'instance')}: left in place."
        )
    return remade(state, targets, names, order=order)


def new_bag(
    state: State, instances: Positions, name: str | None = None, stem: str = "bag"
) -> State:
    """Split these instances off into a bag of their own, by default named ``stem`` and a number."""
    dataset = state.dataset
    targets = dataset.bags.bag_of.copy()
    targets[chosen(instances, len(targets), "instance")] = len(dataset)
    if name is None:
        taken = set(dataset.bag_names)
        name = next(n for k in range(1, len(taken) + 2) if (n := f"{stem} {k}") not in taken)
    return remade(state, targets, (*dataset.bag_names, _free_name(state, name)))


def bag_from_region(state: State, image: int, shape: Shape, name: str | None = None) -> State:
    dataset = state.dataset
    chosen([image], len(dataset.sources), "image")
    assert dataset.bags.boxes is not None
    rows = rows_on(dataset, image)
    inside = rows[usable(shape).covers(dataset.bags.boxes[rows])]
    if not len(inside):
        raise InputError("The region holds no instance. Draw it larger, or on the image.")
    return new_bag(state, inside, name, f"{dataset.sources[image].name} region")


def merge(state: State, bags: Positions, name: str | None = None) -> State:
    dataset = state.dataset
    picked = chosen(bags, len(dataset), "bag")
    if len(picked) < 2:
        raise InputError("Select at least two bags to merge.")
    becomes, names = np.arange(len(dataset)), list(dataset.bag_names)
    becomes[picked] = picked[0]
    if name is not None:
        names[picked[0]] = _free_name(state, name, picked)
    return remade(state, becomes[dataset.bags.bag_of], tuple(names))


def split(state: State, bags: Positions) -> State:
    """A bag on several images becomes one per image; any other, one per instance."""
    dataset = state.dataset
    picked = chosen(bags, len(dataset), "bag")
    picked = picked[dataset.bags.sizes[picked] > 1]
    if not len(picked):
        raise InputError("A bag of one instance cannot be split. Select a larger bag.")
    targets = dataset.bags.bag_of.copy()
    names: list[str] = []
    for bag in picked:
        rows, images = dataset.bags.rows(bag), dataset.sources_of(bag)
        first = len(dataset) + len(names)
        if dataset.bags.frames is not None and dataset.sources and len(images) > 1:
            targets[rows] = first + np.searchsorted(images, dataset.bags.frames[rows])
            names += [dataset.sources[image].name for image in images]
        else:
            numbers = np.arange(rows.stop - rows.start)
            targets[rows] = first + numbers
            names += [f"{dataset.bag_names[bag]} #{number + 1}" for number in numbers]
    staying = np.delete(np.array(dataset.bag_names, object), picked).tolist()
    return remade(state, targets, (*dataset.bag_names, *made_unique(names, staying)))


def rename(state: State, bag: int, name: str) -> State:
    names = list(state.dataset.bag_names)
    picked = chosen([bag], len(names), "bag")
    names[bag] = _free_name(state, name, picked)
    return state.having(bag_names=tuple(names))


def move(state: State, instances: Positions, bag: int) -> State:
    dataset = state.dataset
    chosen([bag], len(dataset), "bag")
    targets = dataset.bags.bag_of.copy()
    targets[chosen(instances, len(targets), "instance")] = bag
    return remade(state, targets, dataset.bag_names, correcting=True)


def remove_bags(state: State, bags: Positions) -> State:
    gone = np.zeros(len(state.dataset), bool)
    gone[chosen(bags, len(gone), "bag")] = True
    return remove_instances(state, np.flatnonzero(gone[state.dataset.bags.bag_of]))


def remove_instances(state: State, instances: Positions) -> State:
    targets = state.dataset.bags.bag_of.copy()
    targets[chosen(instances, len(targets), "instance")] = -1
    return remade(state, targets, state.dataset.bag_names, correcting=True)


def set_groups(state: State, groups: Texts | None, source: str = "hand") -> State:
    """Keep bags with the same cell together; a bag whose cell is missing is a group of its own.

    ``source`` follows the words "split by".
    """
    # Rules that made groups before the last bags were made have shaped those bags.
    rules = list(state.dataset.recipe.rule)
    while rules and rules[-1].startswith(GROUPS):
        rules.pop()
    recipe = replace(
        state.dataset.recipe, rule=tuple(rules), group=NONE if groups is None else None
    )
    dataset = replace(state.dataset, recipe=recipe)
    if groups is None:
        return replace(state, dataset=dataset.with_groups(None, None))
    if len(groups) != len(dataset):
        raise InputError("The bags changed in the meantime. Choose the groups again.")
    alone = np.flatnonzero(groups.codes < 0)
    codes = groups.codes.astype(np.int64)
    codes[alone] = len(groups.values) + np.arange(len(alone))
    names = (*groups.values, *made_unique([dataset.bag_names[bag] for bag in alone], groups.values))
    if len(alone):
        state = state.remarking(f"No group for {counted(len(alone), 'bag')}: each stands alone.")
    return replace(state, dataset=dataset.with_groups(Texts(codes, names), source))


def _free_name(state: State, name: str, besides: Array | None = None) -> str:
    name, names = typed_name(name, "bag"), state.dataset.bag_names
    if name in names and (besides is None or names.index(name) not in besides):
        raise InputError(f"There is a bag named '{name}' already. Choose another name.")
    return name

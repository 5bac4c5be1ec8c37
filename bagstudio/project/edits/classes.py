"""Edits to the list of classes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bagstudio.core.background import IMPLICIT, find_background, with_set_background
from bagstudio.core.colours import BACKGROUND, PALETTE
from bagstudio.core.errors import InputError
from bagstudio.core.targets.registry import MISSING
from bagstudio.core.words import counted, natural_order
from bagstudio.project.bagging.units import recoded
from bagstudio.project.state import State, typed_name
from bagstudio.project.storage.records import COLOUR


def including(
    state: State, names: Iterable[str], background: str | None = None
) -> tuple[State, dict[str, str]]:
    """Add the classes that are new, and say which class each name is: case does not matter.

    A project without a background takes ``background``, or a new class with a usual name.
    """
    dataset = state.dataset
    known = {name.casefold(): name for name in dataset.classes}
    spelled = {
        name: name if name in state.colours else known.setdefault(name.casefold(), name)
        for name in names
    }
    new = natural_order(sorted(set(spelled.values()) - set(dataset.classes)))
    if not new:
        return state, spelled
    labels = dataset.labels.with_classes([*dataset.classes, *new])
    usual = find_background(labels.classes.tolist())
    background = dataset.background or spelled.get(background or "")
    background = background or (usual if usual in new else None)
    colours = dict(state.colours)
    for name in sorted(new, key=lambda name: name != background):
        colours[name] = BACKGROUND if name == background else _free_colour(colours)
    state = state.having(labels=labels, background=background)
    return replace(state, colours=colours), spelled


def class_name(state: State, name: str) -> str:
    """A class's name as the user typed it."""
    if name not in state.colours and ";" in name:
        raise InputError("A class's name cannot hold ';', which separates the classes of a set.")
    return name if name in state.colours else typed_name(name, "class")


def with_sets_marked(state: State) -> State:
    """Sets of classes need a background, and hold it exactly where they hold nothing else."""
    if not state.dataset.labels.multilabel.any():
        return state
    background = state.dataset.background or find_background(state.dataset.classes)
    if background is None:
        state, spelled = including(state, [IMPLICIT], IMPLICIT)
        background = spelled[IMPLICIT]
    labels = with_set_background(state.dataset.labels, background)
    return state.having(labels=labels, background=background)


def add(state: State, name: str, colour: str | None = None) -> State:
    name = class_name(state, name)
    _refuse_taken(name, state.dataset.classes)
    state, _ = including(state, [name])
    return state if colour is None else recolour(state, name, colour)


def rename(state: State, name: str, new_name: str) -> State:
    _require(state, name)
    new_name = class_name(state, new_name)
    _refuse_taken(new_name, [other for other in state.dataset.classes if other != name])
    return _mapped(state, {name: new_name})


def merge(state: State, names: Sequence[str], into: str) -> State:
    for name in (*names, into):
        _require(state, name)
    return with_sets_marked(_mapped(state, dict.fromkeys(names, into)))


def delete(state: State, name: str) -> State:
    """Delete a class. A bag partly of it loses its proportions, as the rest would not add up."""
    _require(state, name)
    labels = state.dataset.labels
    lost = labels.values[:, state.dataset.classes.index(name)] > 0
    for target, bags in labels.by_target().items():
        lost[bags] &= ~target.survives_deletion(labels.values[bags])
    kinds = np.where(lost, MISSING.code, labels.kinds).astype(np.int8)
    numbers = np.where(lost, np.nan, labels.numbers)
    state = state.with_labels(kinds=kinds, values=labels.values * ~lost[:, None], numbers=numbers)
    if lost.any():
        state = state.remarking(f"{counted(lost.sum(), 'bag')} lost a label with '{name}' in it.")
    return with_sets_marked(_mapped(state, {name: None}))


def recolour(state: State, name: str, colour: str) -> State:
    _require(state, name)
    if not COLOUR.fullmatch(colour.lower()):
        raise InputError(f"'{colour}' is not a colour. Write it like #d55e00.")
    return replace(state, colours={**state.colours, name: colour.lower()})


def put_first(state: State, names: Sequence[str]) -> State:
    """Give these classes the first number keys, in this order. Unknown names are skipped."""
    first = {name: state.colours[name] for name in names if name in state.colours}
    return replace(state, colours={**first, **state.colours})


def set_background(state: State, name: str | None) -> State:
    """Make a class the background. It turns grey, unless the user chose its colour."""
    colours, former = dict(state.colours), state.dataset.background
    if name is not None:
        _require(state, name)
        if colours[name] in PALETTE:
            colours[name] = BACKGROUND
    if former is not None and former != name and colours[former] == BACKGROUND:
        colours[former] = _free_colour(colours)
    return with_sets_marked(replace(state.having(background=name), colours=colours))


def _mapped(state: State, becomes: Mapping[str, str | None]) -> State:
    """Give classes other names, everywhere. Those that become None are dropped."""
    dataset = state.dataset
    new_names = [becomes.get(name, name) for name in dataset.classes]
    names = sorted({name for name in new_names if name is not None})
    labels = dataset.labels.with_classes(names, new_names)
    truth = dataset.truth
    if truth is not None:
        truth = recoded(truth.codes, [becomes.get(value) or value for value in truth.values])
    # A shape of a deleted class goes on hiding what it was painted over.
    shapes = {
        image: tuple(replace(s, label=s.label and becomes.get(s.label, s.label)) for s in drawn)
        if any(shape.label in becomes for shape in drawn)
        else drawn
        for image, drawn in state.shapes.items()
    }
    sources = dict(zip(new_names, dataset.classes, strict=True))
    # A renamed class keeps its place, and with it its key. A merged one gives its place up.
    kept = {name if name in state.colours else sources[name]: name for name in names}
    colours = {kept[name]: colour for name, colour in state.colours.items() if name in kept}
    background = dataset.background and becomes.get(dataset.background, dataset.background)
    state = state.having(labels=labels, truth=truth, background=background)
    return replace(state, shapes=shapes, colours=colours)


def _free_colour(colours: Mapping[str, str]) -> str:
    used = list(colours.values())
    return min(PALETTE, key=used.count)


def _require(state: State, name: str) -> None:
    if name not in state.colours:
        raise InputError(f"There is no class '{name}'. Choose one from the list of classes.")


def _refuse_taken(name: str, others: Sequence[str]) -> None:
    for other in others:
        if other.casefold() == name.casefold():
            raise InputError(
                f"There is a class '{other}' already. Choose another name, or merge the classes."
            )

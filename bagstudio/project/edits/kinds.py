"""Edits to what the labels are: classes, grades, counts or numbers; and to the scale of grades."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.estimates import Quantity
from bagstudio.core.grades import MOST_GRADES, natural_scale
from bagstudio.core.labels import Labels
from bagstudio.core.media import TABLE
from bagstudio.core.quantities import Count, Grade, Number, RowCount
from bagstudio.core.targets.registry import COUNT, GRADE, MISSING, NUMBER
from bagstudio.core.words import counted, quoted
from bagstudio.formats.labels.proportions import two_classes
from bagstudio.formats.table.numbers import number
from bagstudio.project.edits import classes
from bagstudio.project.state import State, typed_name


def quantity_of(dataset: Dataset) -> Quantity | None:
    """What the bags' labels are, or while there are none, what they will be. None for classes."""
    labels = dataset.labels
    if labels.stated.any():
        return (labels.quantity or MISSING).quantity
    asked = (target.quantity for target in (GRADE, COUNT, NUMBER))
    return next((kind for kind in asked if kind == dataset.recipe.label_kind), None)


def counts_rows(dataset: Dataset) -> bool:
    """Whether a count is of a bag's rows, as on tables, rather than of things that it shows."""
    of_rows = dataset.medium == TABLE and dataset.bags.n_instances > len(dataset)
    return of_rows and not (dataset.labels.kinds == COUNT.code).any()


def row_classes(dataset: Dataset) -> tuple[str, str]:
    """The class whose rows are counted, and that of the other rows."""
    column = dataset.labels.counted or dataset.recipe.label or ""
    return two_classes(column, dataset.recipe, dataset.classes)


def set_kind(state: State, kind: Quantity | None) -> State:
    """Read the bags' labels as another kind, or with None as classes, and expect more of it."""
    dataset, labels = state.dataset, state.dataset.labels
    if (labels.stated & ~labels.measured & (labels.codes < 0)).any():
        raise InputError(
            "Sets and shares cannot be turned into another kind of label.",
            "Read their file again with {label|labels}, and choose the kind there.",
        )
    words = [labels.words(bag) for bag in range(len(labels))]
    used = set(words) - {""}
    order = labels.grades or [name for name in state.colours if name in used or not used]
    if labels.measured.any() and not labels.grades:
        order = sorted(sorted(used), key=lambda word: number(word) or 0)
    if kind in (None, "grade") and len(order) > MOST_GRADES:
        raise InputError(
            f"The labels have {len(order):,} different values, and {MOST_GRADES} are the most "
            f"that can become {'grades' if kind else 'classes'}."
        )
    painted = {dataset.classes[code] for code in np.unique(labels.instances) if code >= 0}
    state = state.having(labels=_cleared(labels))
    for name in set(dataset.classes) - painted:
        state = classes.delete(state, name)
    scale: tuple[str, ...] = ()
    plain: list[Any] = [word or None for word in words]
    if kind is None:
        state = classes.put_first(classes.including(state, order)[0], order)
    elif kind == "grade":
        scale = _checked_scale((natural_scale(order) if order else None) or order)
        plain = [Grade(word, scale) if word else None for word in words]
    else:
        state, plain = _amounts(state, words, kind)
    made = Labels.build(labels.offsets, plain, classes=state.dataset.classes)
    made = replace(made, instances=state.dataset.labels.instances, grades=scale)
    recipe = replace(dataset.recipe, label_kind=kind, cutoff=None, grades=",".join(scale) or None)
    return state.having(labels=made, recipe=recipe)


def set_grades(state: State, grades: Sequence[str]) -> State:
    """Give the scale these grades, the lowest first. A bag loses a grade that is left out."""
    scale, labels = _checked_scale(grades), state.dataset.labels
    moved = labels.with_grades(scale)
    lost = labels.measured & ~moved.measured
    if lost.any():
        state = state.remarking(f"{counted(lost.sum(), 'bag')} lost a grade. Undo brings it back.")
    return _with_scale(state, replace(moved, kinds=np.where(lost, MISSING.code, moved.kinds)))


def rename_grade(state: State, name: str, new_name: str) -> State:
    labels = state.dataset.labels
    scale = _checked_scale([new_name if grade == name else grade for grade in labels.grades])
    return _with_scale(state, replace(labels, grades=scale))


def _with_scale(state: State, labels: Labels) -> State:
    """The recipe goes with a model, which then reads the labels of other data on this scale."""
    grades = ",".join(labels.grades) or None
    recipe = replace(state.dataset.recipe, label_kind="grade", grades=grades)
    return state.having(labels=labels, recipe=recipe)


def _checked_scale(grades: Sequence[str]) -> tuple[str, ...]:
    scale = tuple(typed_name(name, "grade") for name in grades)
    if len({name.casefold() for name in scale}) < len(scale):
        raise InputError("That grade is on the scale already. Choose another name.")
    if any("," in name for name in scale):
        raise InputError("A grade's name cannot hold a comma, which separates the grades.")
    if len(scale) > MOST_GRADES:
        raise InputError(f"A scale has at most {MOST_GRADES} grades. Use numbers for a finer one.")
    return scale


def _cleared(labels: Labels) -> Labels:
    return replace(labels.hide(np.arange(len(labels))), instances=labels.instances, grades=())


def _amounts(state: State, words: list[str], kind: Quantity) -> tuple[State, list[Any]]:
    """The plain labels that the words spell, and the state with the classes that they need."""
    dataset, values = state.dataset, {word: number(word) for word in dict.fromkeys(words) if word}
    amounts: dict[str, Number] = {}
    for word, value in values.items():
        if value is None or not np.isfinite(value):
            raise InputError(
                f"The label {quoted(word)} is not a {kind}. Rename it, or choose grades."
            )
        amounts[word] = Count(value) if kind == "count" else Number(value)
    plain, sizes = [amounts.get(word) for word in words], dataset.bags.sizes.tolist()
    pairs = list(zip(plain, sizes, strict=True))
    fitting = all(label is None or label.value <= size for label, size in pairs)
    if kind != "count" or not (amounts and fitting and counts_rows(dataset)):
        return state, plain
    this, rest = row_classes(dataset)
    state, spelled = classes.including(state, [this, rest], rest)
    names = spelled[this], spelled[rest]
    return state, [label and RowCount(label.value, size, *names) for label, size in pairs]

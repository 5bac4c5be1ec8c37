"""Edits to the labels of bags and instances, and the shapes that paint them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError, LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.progress import checkpoint
from bagstudio.core.quantities import RowCount
from bagstudio.core.shapes import Shape
from bagstudio.core.words import counted
from bagstudio.project.edits.classes import class_name, including, with_sets_marked
from bagstudio.project.state import Positions, State, chosen
from bagstudio.project.storage.records import checked_shape


def label_bags(state: State, bags: Positions, label: Any) -> State:
    """Give bags a class, a set of classes, a mapping from class to fraction or count, a
    ``Number``, ``Count``, ``RowCount`` or ``Grade``, or None."""
    picked = chosen(bags, len(state.dataset), "bag")
    return _labelled(state, picked, [label], np.zeros(len(picked), int))


def label_each(state: State, labels: Mapping[int, Any]) -> State:
    """Give each of some bags its own label, of the kinds that ``label_bags`` takes."""
    picked = chosen(sorted(labels), len(state.dataset), "bag")
    return _labelled(state, picked, [labels[bag] for bag in picked], np.arange(len(picked)))


def _labelled(state: State, bags: Array, given: list[Any], which: Array) -> State:
    """Give each bag the label at its place in ``which``."""
    if not all(math.isfinite(v) for one in given if isinstance(one, Mapping) for v in one.values()):
        raise LabelError("Proportions must be numbers: fractions, percentages or counts.")
    new = Labels.build(np.arange(len(given) + 1), given)
    names = [class_name(state, str(name)) for name in new.classes.tolist()]
    state, spelled = including(state, names)
    labels = state.dataset.labels
    new = new.with_classes(state.dataset.classes, map(spelled.get, names))
    rows = np.array([one.rows if isinstance(one, RowCount) else -1 for one in given])[which]
    if ((rows >= 0) & (state.dataset.bags.sizes[bags] != rows)).any():
        raise LabelError("A count of rows goes to bags of one size. Label the others in turn.")
    state = state.having(labels=labels.giving(bags, new, which))
    return with_sets_marked(state) if new.multilabel.any() else state


def over_classes(state: State, other: Dataset) -> tuple[State, Labels]:
    """Add another dataset's classes to the project, and give its labels over all of them."""
    state, spelled = including(state, other.classes, other.background)
    return state, other.labels.with_classes(state.dataset.classes, map(spelled.get, other.classes))


def import_labels(state: State, labelled: Dataset) -> State:
    """Take the bag labels, groups and columns of a copy of the dataset that has them attached.

    Bags that the import leaves without a label keep theirs.
    """
    before = state.dataset
    same = np.array_equal(labelled.bags.offsets, before.bags.offsets)
    if not same or labelled.bag_names != before.bag_names:
        raise InputError("The bags changed while the labels were read. Import the labels again.")
    state, given = over_classes(state, labelled)
    own = state.dataset.labels
    merged, changed = given.over(own)
    state = state.having(
        labels=replace(merged, instances=own.instances),
        bag_extras={**before.bag_extras, **labelled.bag_extras},
    )
    groups = labelled.bags.groups
    if groups is not None and not np.array_equal(groups, before.bags.groups):  # type: ignore[arg-type]
        grouped = state.dataset.with_groups(labelled.named_groups, labelled.group_source)
        state = replace(state, dataset=grouped)
    roles = {
        role: getattr(labelled.recipe, role) for role in ("label", "cutoff", "group", "grades")
    }
    state = state.having(recipe=before.recipe.having(**roles))
    state = state.remarking(*(note for note in labelled.notes if note not in before.notes))
    if replaced := changed.sum():
        state = state.remarking(f"The file replaced the label of {counted(replaced, 'bag')}.")
    return with_sets_marked(state)


def label_instances(state: State, instances: Positions, label: str | None) -> State:
    picked = chosen(instances, state.dataset.bags.n_instances, "instance")
    state, label = _with_class(state, label)
    codes = state.dataset.labels.instances.copy()
    codes[picked] = _code(state.dataset, label)
    return state.with_labels(instances=codes)


def add_shape(state: State, image: int, shape: Shape) -> State:
    return add_shapes(state, {image: [shape]})


def add_shapes(state: State, shapes: Mapping[int, Sequence[Shape]]) -> State:
    drawn: dict[int, tuple[Shape, ...]] = {}
    for image, given in shapes.items():
        chosen([image], len(state.dataset.sources), "image")
        new = []
        for shape in given:
            state, label = _with_class(state, shape.label)
            new.append(replace(usable(shape), label=label))
        drawn[int(image)] = tuple(new)
    codes = state.dataset.labels.instances.copy()
    for image, added in drawn.items():
        checkpoint()
        rows = rows_on(state.dataset, image)
        codes[rows] = painted(state.dataset, rows, added, codes[rows])
    joined = {image: state.shapes.get(image, ()) + added for image, added in drawn.items()}
    return replace(state, shapes={**state.shapes, **joined}).with_labels(instances=codes)


def remove_shapes(state: State, image: int, positions: Positions | None = None) -> State:
    """Remove some of an image's shapes, or with None all its shapes and instance labels."""
    dataset = state.dataset
    chosen([image], len(dataset.sources), "image")
    rows, codes = rows_on(dataset, image), dataset.labels.instances.copy()
    shapes = dict(state.shapes)
    drawn = shapes.pop(image, ())
    if positions is None:
        codes[rows] = -1
    else:
        gone = set(chosen(positions, len(drawn), "shape").tolist())
        left = tuple(shape for number, shape in enumerate(drawn) if number not in gone)
        # An instance that was labelled directly, after it was painted, keeps that label.
        from_shapes = rows[codes[rows] == painted(dataset, rows, drawn)]
        codes[from_shapes] = painted(dataset, rows, left)[np.isin(rows, from_shapes)]
        shapes |= {image: left} if left else {}
    return replace(state, shapes=shapes).with_labels(instances=codes)


def painted(
    dataset: Dataset, rows: Array, shapes: Iterable[Shape], under: Array | None = None
) -> Array:
    """The labels of an image's instances once the shapes are drawn, in order, over ``under``."""
    assert dataset.bags.boxes is not None
    boxes = dataset.bags.boxes[rows]
    codes = np.full(len(rows), -1, np.int32) if under is None else under.copy()
    for shape in shapes:
        codes[shape.covers(boxes)] = _code(dataset, shape.label)
    return codes


def rows_on(dataset: Dataset, image: int) -> Array:
    return np.flatnonzero(dataset.bags.frames == image)


def usable(shape: Shape) -> Shape:
    try:
        return checked_shape(shape)
    except ValueError as error:
        raise InputError(f"This cannot be drawn: {error}. Draw it again.") from error


def _with_class(state: State, label: str | None) -> tuple[State, str | None]:
    if label is None:
        return state, None
    label = class_name(state, label)
    state, spelled = including(state, [label])
    return state, spelled[label]


def _code(dataset: Dataset, label: str | None) -> int:
    return -1 if label is None else dataset.classes.index(label)

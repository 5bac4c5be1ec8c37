"""Cuts a project's sources into other instances, and carries over what was made on the old ones.

Everything is carried by its place on the source: bags, labels, truth and columns.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.media import MEDIA
from bagstudio.core.progress import report
from bagstudio.core.shapes import Shape
from bagstudio.core.words import counted
from bagstudio.media.lookup import encoding_medium, is_cut, is_encoded, medium_of
from bagstudio.project.edits.labels import painted
from bagstudio.project.sources.matching import Pairing, centres, nearest
from bagstudio.project.sources.truth import carried_truth
from bagstudio.project.sources.unused import without_unused_sources
from bagstudio.project.state import State
from bagstudio.project.storage.features import adopted, with_store


def recut(state: State, recipe: DataOptions, sources: Sequence[Source] | None = None) -> State:
    """The state with the instances that the recipe cuts from the same sources.

    ``sources`` are the dataset's own as they are now, if their files have changed.
    """
    old = state.dataset
    kind = encoding_medium(old.recipe)
    if kind is None or not is_cut(old):
        raise InputError("The project's features come from a table, so they cannot be made anew.")
    # Where shapes were read as bags, an image without any has no instance to carry over.
    on_old = old.rows_by_source()
    used = [number for number, rows in enumerate(on_old) if len(rows)]
    recipe = recipe.having(as_=old.medium)
    present, like = kind.resampled([(sources or old.sources)[number] for number in used], recipe)
    cut = kind.cut(present, recipe)
    pairs = [
        Pairing.of(used[at], on_old[used[at]], after, old.sources[used[at]], now)
        for at, after, now in zip(like, cut.rows_by_source(), cut.sources, strict=True)
    ]
    bags, closest, anchors = _carried_bags(state, cut, pairs)
    sizes = np.bincount(bags[bags >= 0], minlength=len(old))
    if not sizes.all():
        raise InputError(
            f"The bag '{old.bag_names[int(sizes.argmin())]}' would be left without an instance. "
            "Choose smaller instances or a larger search region, or merge or remove that bag first."
        )
    rows = np.argsort(bags, kind="stable")[len(bags) - sizes.sum() :]
    offsets, (labels, shapes) = offsets_of(sizes), _carried_labels(state, cut, pairs)
    files = {name: cut.recipe.given().get(name) for name in ("weights", "objects")}
    dataset = replace(
        old,
        bags=cut.bags.regroup(rows, offsets, old.bags.groups),
        labels=replace(old.labels, instances=labels[rows], offsets=offsets),
        columns=cut.columns,
        rows=cut.rows[rows],
        instance_names=None,
        truth=None,
        extras={name: cells[closest[rows]] for name, cells in old.extras.items()}
        | {name: cells[rows] for name, cells in cut.extras.items()},
        sources=cut.sources,
        recipe=old.recipe.having(**_settings(cut), **files),
    )
    dataset = replace(dataset, truth=carried_truth(old, cut, dataset, rows, closest, pairs))
    if not is_encoded(dataset):
        dataset = with_store(dataset, adopted(dataset.bags.values))
    return without_unused_sources(
        replace(state, dataset=dataset, shapes=shapes, bag_anchors=anchors)
    )


def new_sources(added: State, present: Dataset) -> State:
    """The added sources that the project lacks, cut the way that its own are."""
    dataset, noun = added.dataset, medium_of(present).inputs_noun
    known = {(source.digest, source.page) for source in present.sources}
    repeated = np.array([(source.digest, source.page) in known for source in dataset.sources])
    assert dataset.bags.frames is not None
    fresh = dataset.bags.min(repeated[dataset.bags.frames]) == 0
    if not fresh.any():
        raise InputError(f"All these {noun} are in the project already. Choose other {noun}.")
    if not fresh.all():
        added = without_unused_sources(replace(added, dataset=dataset[fresh]))
        added = added.remarking(f"Left out {counted((~fresh).sum(), 'bag')} that the project has.")
    if _settings(present) == _settings(dataset):
        return added
    weights = present.recipe.given().get("weights")
    return recut(added, dataset.recipe.having(**_settings(present), weights=weights))


def _settings(dataset: Dataset) -> dict[str, Any]:
    """The options that decide a dataset's instances and their features."""
    return dataset.recipe.for_medium(MEDIA[dataset.medium].options_class).portable()


def _carried_bags(state: State, cut: Dataset, pairs: list[Pairing]) -> tuple[Array, Array, Array]:
    """Each new instance's bag, or -1, and its nearest old instance; and the bags' anchors."""
    old = state.dataset
    bags, closest = np.empty((2, cut.bags.n_instances), np.int64)
    old_centres, new_centres, anchors = centres(old), centres(cut), [state.bag_anchors[:0]]
    for number, pair in enumerate(pairs):
        report("Moving the bags", number, len(pairs))
        owners, places = old.bags.bag_of[pair.before], new_centres[pair.after]
        former = pair.moved(old_centres[pair.before])
        closest[pair.after] = pair.before[nearest(former, places)]
        marks = state.bag_anchors[state.bag_anchors[:, 0] == pair.old]
        marks[:, 0], marks[:, 1:3] = number, pair.moved(marks[:, 1:3])
        if (len(marks) or (owners != owners[0]).any()) and not (marks[:, 3] >= 0).any():
            own = np.column_stack([np.full(len(former), number), former, owners])
            marks = np.concatenate([own, marks])
        anchors.append(marks)
        bags[pair.after] = marks[nearest(marks[:, 1:3], places), 3] if len(marks) else owners[0]
    return bags, closest, np.concatenate(anchors)


def _carried_labels(
    state: State, cut: Dataset, pairs: list[Pairing]
) -> tuple[Array, dict[int, tuple[Shape, ...]]]:
    """The new instances' labels, and the shapes that paint them."""
    old, shapes = state.dataset, {}
    labels, canvas = np.full(cut.bags.n_instances, -1, np.int32), replace(cut, labels=old.labels)
    for number, pair in enumerate(pairs):
        report("Moving the labels", number, len(pairs))
        if drawn := _as_shapes(old, pair, state.shapes.get(pair.old, ())):
            shapes[number] = tuple(map(pair.moved_shape, drawn))
            labels[pair.after] = painted(canvas, pair.after, shapes[number])
    return labels, shapes


def _as_shapes(dataset: Dataset, pair: Pairing, drawn: tuple[Shape, ...]) -> tuple[Shape, ...]:
    """The shapes, then rectangles for the instances that were labelled without one."""
    rows = pair.before
    codes = dataset.labels.instances[rows]
    if not drawn and (codes < 0).all():
        return ()
    assert dataset.bags.boxes is not None
    direct, boxes = codes != painted(dataset, rows, drawn), dataset.bags.boxes[rows]
    if along := dataset.sources[pair.old].height == 1:
        order = np.argsort(boxes[:, 0], kind="stable")
        boxes, codes, direct = _end_to_end(boxes[order]), codes[order], direct[order]
    runs: list[list[Any]] = []
    for (x, y, width, height), code in zip(
        boxes[direct].tolist(), codes[direct].tolist(), strict=True
    ):
        if runs and runs[-1][1:] == [x, y, y + height, code]:
            runs[-1][1] = x + width
        else:
            runs.append([x, x + width, y, y + height, code])
    names = (*dataset.classes, None)
    if along:
        # A short mark lies on top, so that a longer window which holds it takes its class.
        runs.sort(key=lambda run: names[run[4]] not in (None, dataset.background))
    return drawn + tuple(
        Shape("polygon", ((left, top), (right, top), (right, low), (left, low)), names[code])
        for left, right, top, low, code in runs
    )


def _end_to_end(boxes: Array) -> Array:
    """Windows along an axis, shortened so that two which overlap meet halfway."""
    boxes = boxes.astype(float)
    starts, ends = boxes[:, 0].copy(), boxes[:, 0] + boxes[:, 2]
    middles = (starts[1:] + ends[:-1]) / 2
    starts[1:], ends[:-1] = np.maximum(starts[1:], middles), np.minimum(ends[:-1], middles)
    boxes[:, 0], boxes[:, 2] = starts, ends - starts
    return boxes

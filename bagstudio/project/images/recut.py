"""Cuts a project's images into other instances, and carries over what was made on the old ones.

Everything is carried by its place on the image: bags, labels, truth and columns.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.media import TABLE
from bagstudio.core.progress import report
from bagstudio.core.shapes import Shape
from bagstudio.core.store import RowStore
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted
from bagstudio.media.images.options import image_options
from bagstudio.media.images.search_region import searched_points
from bagstudio.media.lookup import is_encoded
from bagstudio.project.edits.labels import painted
from bagstudio.project.state import State
from bagstudio.project.storage.features import store_of


def recut(state: State, recipe: DataOptions) -> State:
    """The state with the instances that the recipe cuts from the same images."""
    from bagstudio.media.images.instances.layout import rows_by_image
    from bagstudio.media.images.medium import Images

    if not is_encoded(state.dataset):
        raise InputError("The project's features come from a table, so it has no image settings.")
    # Where shapes were read as bags, an image without any has no instance to carry over.
    state = without_unused_images(state)
    old = state.dataset
    cut = Images.cut(old.sources, recipe)
    bags = np.empty(cut.bags.n_instances, np.int64)
    nearest = np.empty_like(bags)
    labels = np.full(len(bags), -1, np.int32)
    shapes, bag_anchors = dict(state.shapes), [state.bag_anchors]
    old_centres, new_centres = _centres(old), _centres(cut)
    pairs = list(zip(rows_by_image(old), rows_by_image(cut), strict=True))
    for image, (before, after) in enumerate(pairs):
        report("Moving the labels", image, len(pairs))
        owners, places = old.bags.bag_of[before], new_centres[after]
        nearest[after] = before[_nearest(old_centres[before], places)]
        marks = state.bag_anchors[state.bag_anchors[:, 0] == image]
        if (len(marks) or (owners != owners[0]).any()) and not (marks[:, 3] >= 0).any():
            present = np.column_stack([np.full(len(before), image), old_centres[before], owners])
            bag_anchors.append(present)
            marks = np.concatenate([present, marks])
        bags[after] = marks[_nearest(marks[:, 1:3], places), 3] if len(marks) else owners[0]
        if drawn := _as_shapes(old, before, shapes.get(image, ())):
            shapes[image] = drawn
            labels[after] = painted(replace(cut, labels=old.labels), after, drawn)
    sizes = np.bincount(bags[bags >= 0], minlength=len(old))
    if not sizes.all():
        raise InputError(
            f"The bag '{old.bag_names[int(sizes.argmin())]}' would be left without an instance. "
            "Choose a smaller tile or a larger search region, or merge or remove that bag first."
        )
    rows = np.argsort(bags, kind="stable")[len(bags) - sizes.sum() :]
    offsets = offsets_of(sizes)
    truth = _truth(old, cut, nearest, pairs)
    own = image_options(cut.recipe)
    dataset = replace(
        old,
        bags=cut.bags.regroup(rows, offsets, old.bags.groups),
        labels=replace(old.labels, instances=labels[rows], offsets=offsets),
        columns=cut.columns,
        rows=cut.rows[rows],
        instance_names=None,
        truth=None if truth is None else truth[rows],
        extras={name: cells[nearest[rows]] for name, cells in old.extras.items()},
        sources=cut.sources,
        recipe=old.recipe.having(**own.portable(), weights=own.weights, objects=own.objects),
    )
    state = replace(state, dataset=dataset, shapes=shapes, bag_anchors=np.concatenate(bag_anchors))
    return without_unused_images(state)


def new_images(added: State, present: Dataset) -> State:
    """The added images that the project lacks, cut the way that its own are."""
    dataset = added.dataset
    known = {(image.digest, image.page) for image in present.sources}
    repeated = np.array([(image.digest, image.page) in known for image in dataset.sources])
    assert dataset.bags.frames is not None
    fresh = dataset.bags.min(repeated[dataset.bags.frames]) == 0
    if not fresh.any():
        raise InputError("All these images are in the project already. Choose other images.")
    if not fresh.all():
        added = without_unused_images(replace(added, dataset=dataset[fresh]))
        added = added.remarking(f"Left out {counted((~fresh).sum(), 'bag')} that the project has.")
    recipe = present.recipe.having(objects=image_options(dataset.recipe).objects)
    if image_options(recipe).portable() == image_options(dataset.recipe).portable():
        return added
    return recut(added, recipe)


def without_unused_images(state: State) -> State:
    """Forget the images that no instance lies on, and number the others anew."""
    dataset, bags = state.dataset, state.dataset.bags
    if bags.frames is None or not dataset.sources:
        return state
    used = np.bincount(bags.frames, minlength=len(dataset.sources)) > 0
    if used.all():
        return state
    kept, number = np.flatnonzero(used).tolist(), np.cumsum(used) - 1
    store = bags.values
    if is_encoded(dataset):
        former = store_of(dataset)
        store = RowStore(tuple(former.parts[image] for image in kept), former.width)
        shift = store.starts[number[bags.frames]] - former.starts[bags.frames]
        store = replace(store, index=former.stacked_rows + shift)
    bag_anchors = state.bag_anchors[used[state.bag_anchors[:, 0].astype(int)]]
    bag_anchors[:, 0] = number[bag_anchors[:, 0].astype(int)]
    shapes = {int(number[image]): drawn for image, drawn in state.shapes.items() if used[image]}
    return replace(state, shapes=shapes, bag_anchors=bag_anchors).having(
        bags=replace(bags, values=store, frames=number[bags.frames].astype(bags.frames.dtype)),
        sources=tuple(dataset.sources[image] for image in kept),
        medium=dataset.medium if kept else TABLE,
    )


def _as_shapes(dataset: Dataset, rows: Array, drawn: tuple[Shape, ...]) -> tuple[Shape, ...]:
    """The shapes, then rectangles for the instances that were labelled without one."""
    codes = dataset.labels.instances[rows]
    if not drawn and (codes < 0).all():
        return ()
    assert dataset.bags.boxes is not None
    direct = codes != painted(dataset, rows, drawn)
    runs: list[list[Any]] = []
    for (x, y, width, height), code in zip(
        dataset.bags.boxes[rows[direct]].tolist(), codes[direct].tolist(), strict=True
    ):
        if runs and runs[-1][1:] == [x, y, y + height, code]:
            runs[-1][1] = x + width
        else:
            runs.append([x, x + width, y, y + height, code])
    names = (*dataset.classes, None)
    return drawn + tuple(
        Shape("polygon", ((left, top), (right, top), (right, low), (left, low)), names[code])
        for left, right, top, low, code in runs
    )


def _truth(
    old: Dataset, cut: Dataset, nearest: Array, pairs: list[tuple[Array, Array]]
) -> Texts | None:
    """From the masks where they are at hand; else a new instance takes the truth that it holds."""
    if old.truth is None:
        return None
    names, was = old.truth.values, old.truth.codes
    marked = (was >= 0) & (was != (names.index(old.background) if old.background in names else -1))
    codes, classes = was[nearest], []
    old_centres, new_centres = _centres(old), _centres(cut)
    options = image_options(cut.recipe)
    for ref, (before, after) in zip(cut.sources, pairs, strict=True):
        found = before[marked[before]]
        classes.append(names[was[found[0]]] if len(found) else _class_of(old, before[0]))
        found = found[searched_points(ref, options, old_centres[found])]
        if old.background is not None and len(found):
            codes[after[_nearest(new_centres[after], old_centres[found])]] = was[found]
    if (exact := _from_masks(old, cut, classes)) is not None:
        for before, after in pairs:
            # A mask that is gone, or of classes renamed since, tells less than the old truth.
            known = was[before[marked[before]]]
            moved = options.region != image_options(old.recipe).region
            if (exact[after] >= 0).all() and (moved or np.isin(exact[after], known).any()):
                codes[after] = exact[after]
    return Texts(codes, names)


def _class_of(dataset: Dataset, row: int) -> str | None:
    """The class of the bag that a row is in, else the background."""
    code = dataset.labels.codes[dataset.bags.bag_of[row]]
    return dataset.classes[code] if code >= 0 else dataset.background


def _from_masks(old: Dataset, cut: Dataset, classes: list[str | None]) -> Array | None:
    """The truth that the masks give the new instances, where each image is of these classes."""
    from bagstudio.formats.annotations.masks import with_masks

    masks = image_options(old.recipe).masks
    if masks is None or old.truth is None:
        return None
    labels = Labels.build(cut.bags.offsets, classes, classes=old.classes)
    labelled = replace(cut, labels=labels, background=old.background)
    try:
        truth = with_masks(labelled, Path(masks)).truth
    except InputError:
        return None
    return None if truth is None else truth.codes_in(old.truth.values)


def _centres(dataset: Dataset) -> Array:
    assert dataset.bags.boxes is not None
    return np.asarray(dataset.bags.boxes[:, :2] + dataset.bags.boxes[:, 2:] / 2)


def _nearest(known: Array, places: Array) -> Array:
    from scipy.spatial import KDTree

    return np.asarray(KDTree(known).query(places)[1])

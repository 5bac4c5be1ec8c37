"""Adds a dataset to a project, after what it holds already."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.store import RowStore
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, made_unique
from bagstudio.media.lookup import is_encoded
from bagstudio.project.edits.classes import with_sets_marked
from bagstudio.project.edits.labels import over_classes, usable
from bagstudio.project.images import recut
from bagstudio.project.state import State
from bagstudio.project.storage.features import adopted, store_of, to_copy, with_store


def add_data(state: State, dataset: Dataset) -> State:
    if not len(dataset):
        raise InputError("There is nothing to add: the data holds no bag.")
    present, notes = state.dataset, dataset.notes
    added = _as_state(dataset)
    if len(present):
        added = _fitted(added, present)
    elif not is_encoded(dataset):
        added = replace(added, dataset=with_store(added.dataset, adopted(dataset.bags.values)))
    state, labels = over_classes(state, added.dataset)
    spelled = {name.casefold(): name for name in state.dataset.classes}
    spelled |= {name: name for name in state.dataset.classes}
    shapes = {
        len(present.images) + image: tuple(
            replace(s, label=s.label and spelled.get(s.label, spelled[s.label.casefold()]))
            for s in drawn
        )
        for image, drawn in added.shapes.items()
    }
    dataset = replace(added.dataset, labels=labels, background=state.dataset.background)
    state = replace(state, shapes={**state.shapes, **shapes}).remarking(*notes, *added.remarks)
    if not len(present):
        return replace(state, dataset=dataset)
    renamed = len(set(present.bag_names).intersection(dataset.bag_names))
    if renamed:
        state = state.remarking(
            f"{counted(renamed, 'new bag')} had a name that is taken, and got a number after it."
        )
    return with_sets_marked(replace(state, dataset=_joined(state.dataset, dataset)))


def _as_state(dataset: Dataset) -> State:
    """With paths that hold from any working folder, and the shapes behind its instance labels."""
    shapes = {}
    if is_encoded(dataset) and (dataset.labels.instances >= 0).any():
        from bagstudio.formats.annotations.shapes import shapes_of

        shapes = {
            image: tuple(usable(s) for s in drawn if s.label in (None, *dataset.classes))
            for image, drawn in shapes_of(dataset).items()
        }
    files = {name: path.absolute() for name, path in dataset.recipe.files().items()}
    dataset = replace(
        dataset,
        images=tuple(replace(i, path=i.path and i.path.absolute()) for i in dataset.images),
        inputs=tuple(path.absolute() for path in dataset.inputs),
        recipe=DataOptions.of(dataset.recipe.given() | files),
    )
    return State(dataset=dataset, shapes=shapes)


def _fitted(added: State, present: Dataset) -> State:
    """The further data with the project's features."""
    dataset = added.dataset
    if is_encoded(dataset) != is_encoded(present) or dataset.medium != present.medium:
        raise InputError(
            "A project holds one kind of data: images, a table, or a table with positions. "
            "Start a new project for this data."
        )
    if is_encoded(dataset):
        return recut.new_images(added, present)
    columns, convert = _matched_columns(present.columns, dataset.columns)
    values = dataset.bags.values
    store = adopted(values) if convert is None else to_copy(values, len(columns), convert)
    unused = {column.name for column in dataset.columns} - {column.name for column in columns}
    if unused:
        added = added.remarking(f"The project has no use for: {', '.join(sorted(unused)[:10])}.")
    return replace(added, dataset=replace(with_store(dataset, store), columns=columns))


def _matched_columns(
    present: tuple[Column, ...], given: tuple[Column, ...]
) -> tuple[tuple[Column, ...], Callable[[Array], Array] | None]:
    """The project's columns with any new categories, and what turns given rows into theirs."""
    if present == given:
        return present, None
    place = {column.name: number for number, column in enumerate(given)}
    columns, codes = list(present), {}
    for number, column in enumerate(present):
        other = given[place[column.name]] if column.name in place else None
        if other is None or (other.kind == "number") != (column.kind == "number"):
            kind = "numbers" if column.kind == "number" else "text"
            raise InputError(
                f"The project's feature '{column.name}' is not in the new data as a column of "
                f"{kind}. Add that column, or start a new project."
            )
        if column.kind != "number":
            cells = Texts(np.arange(len(other.values)), other.values)
            columns[number] = replace(column, values=_union(column.values, other.values))
            codes[number] = np.append(cells.codes_in(columns[number].values), np.nan)
    order = [place[column.name] for column in present]

    def convert(block: Array) -> Array:
        block = block[:, order]
        for number, moved in codes.items():
            block[:, number] = moved[np.nan_to_num(block[:, number], nan=-1).astype(int)]
        return block

    return tuple(columns), convert


def _joined(first: Dataset, second: Dataset) -> Dataset:
    a, b = first.bags, second.bags
    sizes, counts = (a.n_instances, b.n_instances), (len(a), len(b))
    offsets = np.concatenate([a.offsets, a.n_instances + b.offsets[1:]])
    names = (*first.bag_names, *made_unique(second.bag_names, first.bag_names))
    groups = None
    if a.groups is not None or b.groups is not None:
        renamed = replace(second, bag_names=names[len(a) :])
        groups = _joined_texts(first.named_groups, renamed.named_groups, counts)
    boxes = frames = None
    if a.boxes is not None and b.boxes is not None:
        boxes = np.concatenate([a.boxes, b.boxes])
    if a.frames is not None and b.frames is not None:
        frames = np.concatenate([a.frames, b.frames + (len(first.images) or a.frames.max() + 1)])
    links, weights = _joined_links(a, b)
    store = _joined_stores(store_of(first), store_of(second))
    codes = None if groups is None else groups.codes
    image_names = made_unique([i.name for i in second.images], [i.name for i in first.images])
    one, two = first.labels, second.labels
    return replace(
        first,
        bags=Bags(store, offsets, codes, boxes, frames, links, weights, a.ordered and b.ordered),
        labels=Labels(
            one.classes,
            np.concatenate([one.kinds, two.kinds]),
            np.concatenate([one.values, two.values]),
            np.concatenate([one.instances, two.instances]),
            offsets,
        ),
        bag_names=names,
        columns=second.columns,
        rows=np.concatenate([first.rows, int(first.rows.max()) + 1 + second.rows.astype(np.int64)]),
        instance_names=_joined_texts(first.instance_names, second.instance_names, sizes),
        truth=_joined_texts(first.truth, second.truth, sizes),
        group_names=() if groups is None else groups.values,
        group_source=first.group_source or second.group_source,
        extras=_joined_columns(first.extras, second.extras, sizes),
        bag_extras=_joined_columns(first.bag_extras, second.bag_extras, counts),
        images=(
            *first.images,
            *(replace(i, name=name) for i, name in zip(second.images, image_names, strict=True)),
        ),
        inputs=tuple(dict.fromkeys((*first.inputs, *second.inputs))),
        notes=_union(first.notes, second.notes),
    )


def _joined_stores(first: RowStore, second: RowStore) -> RowStore:
    index = None
    if first.index is not None or second.index is not None:
        index = np.concatenate([first.stacked_rows, first.starts[-1] + second.stacked_rows])
    return RowStore((*first.parts, *second.parts), first.width, index)


def _joined_links(first: Bags, second: Bags) -> tuple[Array | None, Array | None]:
    """The links of both, and their weights. Beside weighted links, the others weigh 1."""
    links, weights = [], []
    for bags, shift in ((first, 0), (second, first.n_instances)):
        if bags.links is not None:
            links.append(bags.links + shift)
            own = bags.link_weights
            weights.append(np.ones(len(bags.links)) if own is None else own)
    weighted = first.link_weights is not None or second.link_weights is not None
    return np.concatenate(links) if links else None, np.concatenate(weights) if weighted else None


def _joined_texts(
    first: Texts | None, second: Texts | None, sizes: tuple[int, int]
) -> Texts | None:
    if first is None and second is None:
        return None
    first = Texts(np.full(sizes[0], -1), ()) if first is None else first
    second = Texts(np.full(sizes[1], -1), ()) if second is None else second
    values = _union(first.values, second.values)
    return Texts(np.concatenate([first.codes_in(values), second.codes_in(values)]), values)


def _joined_columns(
    first: Mapping[str, Texts], second: Mapping[str, Texts], sizes: tuple[int, int]
) -> dict[str, Texts]:
    names = _union(tuple(first), tuple(second))
    joined = {name: _joined_texts(first.get(name), second.get(name), sizes) for name in names}
    return {name: cells for name, cells in joined.items() if cells is not None}


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))

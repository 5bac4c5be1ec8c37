"""Adds a dataset to a project, after what it holds already."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array, components
from bagstudio.core.bag_rules import bag_rules, windows_along
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import SAME_NAME, Column, Dataset
from bagstudio.core.errors import InputError, NoBagsError
from bagstudio.core.grades import merged_scale
from bagstudio.core.labels import Labels
from bagstudio.core.store import RowStore
from bagstudio.core.texts import Texts
from bagstudio.core.units import conversion, differing_units, positions
from bagstudio.core.words import counted, made_unique
from bagstudio.formats.spelling import FILE, NONE
from bagstudio.media.lookup import is_cut, is_encoded, medium_of
from bagstudio.project.edits.by_rule import follow_rules
from bagstudio.project.edits.carry_over import remade
from bagstudio.project.edits.classes import with_sets_marked
from bagstudio.project.edits.labels import over_classes, usable
from bagstudio.project.edits.overlap import repeated_rows, spelled_like
from bagstudio.project.sources import recut
from bagstudio.project.state import State
from bagstudio.project.storage.features import adopted, store_of, to_copy, with_store

_COUNTED = re.compile(r"((?:window|cluster|random) |)([1-9]\d{0,8})")


def add_data(state: State, dataset: Dataset) -> State:
    if not len(dataset):
        raise InputError("There is nothing to add: the data holds no bag.")
    present, notes = state.dataset, dataset.notes
    added = _as_state(dataset)
    if len(present):
        added = _fitted(added, present)
        if present.recipe.rule and not dataset.recipe.rule:
            added = _by_rules(added, present.recipe.rule)
    elif not is_encoded(dataset):
        added = replace(added, dataset=with_store(added.dataset, adopted(dataset.bags.values)))
    state, labels = over_classes(state, added.dataset)
    spelled = {name.casefold(): name for name in state.dataset.classes}
    spelled |= {name: name for name in state.dataset.classes}
    shapes = {
        len(present.sources) + image: tuple(
            replace(s, label=s.label and spelled.get(s.label, spelled[s.label.casefold()]))
            for s in drawn
        )
        for image, drawn in added.shapes.items()
    }
    dataset = replace(added.dataset, labels=labels, background=state.dataset.background)
    state = replace(state, shapes={**state.shapes, **shapes}).remarking(*notes, *added.remarks)
    if not len(present):
        return replace(state, dataset=dataset)
    return with_sets_marked(_with_further(state, dataset))


def _by_rules(added: State, rules: tuple[str, ...]) -> State:
    try:
        return follow_rules(added, rules)
    except NoBagsError:
        return added.remarking("The rule that made the project's bags does not fit the new data.")


def _with_further(state: State, further: Dataset) -> State:
    """Append the bags. One with the name of a present bag is more of that bag if the data says so,
    and otherwise stays in its fold."""
    first = state.dataset
    further = spelled_like(further, first)
    own_names = _named_by_data(further) or further.recipe.id or further.recipe.bag == (FILE,)
    if not own_names and all(map(_COUNTED.fullmatch, further.bag_names)):
        return replace(state, dataset=_joined(first, _counted_on(further, first)))
    state = replace(state, dataset=_joined(first, further))
    namesakes = Texts(np.arange(len(further)), further.bag_names).codes_in(first.bag_names)
    new = len(first) + np.flatnonzero(namesakes >= 0)
    if not len(new):
        return state
    dataset, old, count = state.dataset, namesakes[namesakes >= 0], counted(len(new), "new bag")
    labels = dataset.labels
    stated = labels.stated[old] & labels.stated[new]
    disagree = (stated & ~labels.alike(old, labels, new)).any()
    if _named_by_data(first) and _named_by_data(further) and not disagree:
        return _merged(state, old, new).remarking(f"{count} joined the bags of the same names.")
    note = f"{count} had a name that is taken, and got a number after it."
    if dataset.recipe.group == NONE:
        return state.remarking(note)
    groups = dataset.named_groups
    tied = components(np.column_stack([groups.codes[old], groups.codes[new]]), len(groups.values))
    groups = Texts(tied[groups.codes], groups.values)
    dataset = dataset.with_groups(groups, dataset.group_source or SAME_NAME)
    return replace(state, dataset=dataset).remarking(f"{note} Namesakes stay in one fold.")


def _named_by_data(dataset: Dataset) -> bool:
    """Whether cells of the table name the bags, and not files or a count."""
    recipe = dataset.recipe
    if bag_rules(recipe.rule):
        dated = not dataset.bag_names[0].rpartition(" / ")[2].startswith("window")
        return windows_along(recipe.rule) is not None and dated
    columns = set(recipe.bag) - {FILE, NONE}
    return bool(columns) and columns <= dataset.extras.keys() and not dataset.sources


def _counted_on(further: Dataset, first: Dataset) -> Dataset:
    """Row numbers, windows and the like, counted on from the last of the present ones."""
    if set(first.bag_names).isdisjoint(further.bag_names):
        return further
    last = max(int(found[2]) for name in first.bag_names if (found := _COUNTED.fullmatch(name)))
    names = (_COUNTED.sub(lambda n: f"{n[1]}{int(n[2]) + last}", old) for old in further.bag_names)
    return replace(further, bag_names=tuple(names))


def _merged(state: State, old: Array, new: Array) -> State:
    """Each ``new`` bag as part of the ``old`` one, with the labels and the cells that either has.
    Rows that it has already are left out."""
    dataset = state.dataset
    labels = dataset.labels
    source = np.where(labels.stated[old], old, new)
    labels = labels.giving(old, labels, source).giving(new, labels, source)
    columns = {}
    for name, cells in dataset.bag_extras.items():
        codes = cells.codes.copy()
        for blank, other in ((old, new), (new, old)):
            codes[blank] = np.where(codes[blank] < 0, codes[other], codes[blank])
        columns[name] = Texts(codes, cells.values)
    becomes = np.arange(len(dataset))
    becomes[new] = old
    originals, repeats = repeated_rows(dataset, old, new)
    painted = labels.instances.copy()
    painted[originals] = np.where(painted[originals] < 0, painted[repeats], painted[originals])
    state = state.having(labels=replace(labels, instances=painted), bag_extras=columns)
    merged, remarks = remade(state, becomes[dataset.bags.bag_of], dataset.bag_names), state.remarks
    if len(repeats):
        whole = merged.dataset
        targets = np.where(np.isin(whole.rows, dataset.rows[repeats]), -1, whole.bags.bag_of)
        merged = remade(merged, targets, whole.bag_names, correcting=True)
        remarks = (*remarks, f"Left out {counted(len(repeats), 'row')} that the project has.")
    return replace(merged, remarks=remarks)


def _as_state(dataset: Dataset) -> State:
    """With paths that hold from any working folder, and the shapes behind its instance labels."""
    shapes = {}
    if (
        is_cut(dataset)
        and not medium_of(dataset).has_axis
        and (dataset.labels.instances >= 0).any()
    ):
        from bagstudio.formats.annotations.shapes import shapes_of

        shapes = {
            image: tuple(usable(s) for s in drawn if s.label in (None, *dataset.classes))
            for image, drawn in shapes_of(dataset).items()
        }
    files = {name: path.absolute() for name, path in dataset.recipe.files().items()}
    dataset = replace(
        dataset,
        sources=tuple(replace(i, path=i.path and i.path.absolute()) for i in dataset.sources),
        inputs=tuple(path.absolute() for path in dataset.inputs),
        recipe=DataOptions.of(dataset.recipe.given() | files),
    )
    return State(dataset=dataset, shapes=shapes)


def _fitted(added: State, present: Dataset) -> State:
    """The further data with the project's features."""
    dataset = added.dataset
    if is_cut(dataset) != is_cut(present) or dataset.medium != present.medium:
        held = medium_of(present).inputs_noun if is_cut(present) else "a table"
        raise InputError(
            f"A project holds one kind of data, and this one holds {held}"
            f"{' with positions' if present.sources and not is_cut(present) else ''}. "
            "Start a new project for the other data."
        )
    if is_cut(dataset):
        added = recut.new_sources(added, present)
        if is_encoded(dataset := added.dataset):
            return added
    columns, convert = _matched_columns(present.columns, dataset.columns)
    values = dataset.bags.values
    store = adopted(values) if convert is None else to_copy(values, len(columns), convert)
    place = positions([column.name for column in columns], dataset.columns)
    used = {place[column.name] for column in columns}
    unused = {column.name for at, column in enumerate(dataset.columns) if at not in used}
    if unused:
        added = added.remarking(f"The project has no use for: {', '.join(sorted(unused)[:10])}.")
    return replace(added, dataset=replace(with_store(dataset, store), columns=columns))


def _matched_columns(
    present: tuple[Column, ...], given: tuple[Column, ...]
) -> tuple[tuple[Column, ...], Callable[[Array], Array] | None]:
    """The project's columns with any new categories, and what turns given rows into theirs."""
    if present == given:
        return present, None
    place = positions([column.name for column in present], given)
    columns, codes, lines = list(present), {}, {}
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
        elif units := differing_units(other, column):
            if (line := conversion(*units)) is None:
                raise InputError(
                    f"The feature '{column.name}' is in {units[0]} in the new data, but in "
                    f"{units[1]} in the project. Convert it first."
                )
            lines[number] = line
    order = [place[column.name] for column in present]

    def convert(block: Array) -> Array:
        block = block[:, order]
        for number, moved in codes.items():
            block[:, number] = moved[np.nan_to_num(block[:, number], nan=-1).astype(int)]
        for number, (factor, offset) in lines.items():
            block[:, number] = block[:, number] * factor + offset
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
        frames = np.concatenate([a.frames, b.frames + (len(first.sources) or a.frames.max() + 1)])
    links, weights = _joined_links(a, b)
    store = _joined_stores(store_of(first), store_of(second))
    codes = None if groups is None else groups.codes
    image_names = made_unique([i.name for i in second.sources], [i.name for i in first.sources])
    grades = merged_scale([first.labels.grades, second.labels.grades])
    one, two = first.labels.with_grades(grades), second.labels.with_grades(grades)
    return replace(
        first,
        bags=Bags(store, offsets, codes, boxes, frames, links, weights, a.ordered and b.ordered),
        labels=Labels(
            one.classes,
            np.concatenate([one.kinds, two.kinds]),
            np.concatenate([one.values, two.values]),
            np.concatenate([one.instances, two.instances]),
            offsets,
            np.concatenate([one.numbers, two.numbers]),
            grades,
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
        sources=(
            *first.sources,
            *(replace(i, name=name) for i, name in zip(second.sources, image_names, strict=True)),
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

"""A state as the named slots of an archive, and back with every size and index checked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset, SetAside
from bagstudio.core.labels import Labels
from bagstudio.core.media import MEDIA
from bagstudio.core.store import RowStore
from bagstudio.core.targets.registry import GRADE, MISSING, TARGETS
from bagstudio.core.texts import Texts
from bagstudio.media.lookup import encoding_medium, is_encoded, media
from bagstudio.project.state import State
from bagstudio.project.storage.archive import Archive, distrusting
from bagstudio.project.storage.features import BlobPart, store_of
from bagstudio.project.storage.records import COLOUR, MAX_LENGTH, MAX_SIDE, typed, whole


@dataclass(frozen=True)
class Loaded:
    """A state as the file holds it, and the slots that say so."""

    state: State
    revision: int
    slots: Mapping[str, Any]


def flatten(state: State, revision: int, before: Loaded | None = None) -> Loaded:
    """The state's slots. Those that did not change since ``before`` are the same objects."""
    dataset, labels = state.dataset, state.dataset.labels
    files = dataset.recipe.files()
    about = {
        "revision": revision,
        "structure": state.structure,
        "colours": dict(state.colours),
        "classes": list(dataset.classes),
        "background": dataset.background,
        "medium": dataset.medium,
        "recipe": {k: v for k, v in dataset.recipe.given().items() if k not in files},
        "ordered": dataset.bags.ordered,
        "group_source": dataset.group_source,
        "extras": list(dataset.extras),
        "bag_extras": list(dataset.bag_extras),
        "set_aside": [list(column) for column in dataset.set_aside],
    }
    slots: dict[str, Any] = {
        "about": (about,),
        "label_kinds": labels.kinds,
        "label_values": labels.values,
        "label_numbers": labels.numbers,
        "texts/grades": labels.grades,
        "instance_labels": labels.instances,
        "bag_anchors": state.bag_anchors,
        "rows": dataset.rows,
        "columns": dataset.columns,
        "images": dataset.sources,
        "inputs": dataset.inputs,
        "texts/bags": dataset.bag_names,
        "texts/groups": dataset.group_names,
        "texts/notes": tuple(getattr(note, "parts", note) for note in dataset.notes),
        "index": store_of(dataset).index,
    }
    for name in ("offsets", "groups", "boxes", "frames", "links", "link_weights"):
        slots[name] = getattr(dataset.bags, name)
    if not is_encoded(dataset):
        slots["parts"] = store_of(dataset).parts
    elif before is not None and store_of(before.state.dataset) is store_of(dataset):
        slots["counts"] = before.slots["counts"]
    else:
        slots["counts"] = np.diff(store_of(dataset).starts)
    slots |= {f"inputs/{name}": (path,) for name, path in files.items()}
    texts = {"ids": dataset.instance_names, "truth": dataset.truth}
    texts |= {f"extra/{n}": cells for n, cells in enumerate(dataset.extras.values())}
    texts |= {f"bag_extra/{n}": cells for n, cells in enumerate(dataset.bag_extras.values())}
    for name, cells in texts.items():
        if cells is not None:
            slots[f"codes/{name}"], slots[f"texts/{name}"] = cells.codes, cells.values
    slots |= {f"texts/column/{n}": c.values for n, c in enumerate(dataset.columns) if c.values}
    slots |= {f"shapes/{image}": shapes for image, shapes in state.shapes.items()}
    return Loaded(state, revision, {k: v for k, v in slots.items() if v is not None})


def difference(old: Loaded, new: Loaded) -> dict[str, Any]:
    """The slots to write, and None for those to delete."""
    before = old.slots
    changes = {name: value for name, value in new.slots.items() if before.get(name) is not value}
    return changes | dict.fromkeys(before.keys() - new.slots.keys())


def load(archive: Archive, before: Loaded | None = None) -> Loaded:
    """The file's present state. Its bags are those of ``before`` if only labels changed."""
    archive.refresh()
    slots = archive.values
    with distrusting(archive.path):
        (about,) = slots["about"]
        structure, offsets = whole(about["structure"]), slots["offsets"]
        bags = None
        if before and before.state.structure == structure and before.slots["offsets"] is offsets:
            bags = before.state.dataset.bags
        dataset = _dataset(slots, about, bags, archive.path)
        keyed = sorted(dataset.classes, key=list(about["colours"]).index)
        state = State(
            dataset=dataset,
            colours={name: about["colours"][name] for name in keyed},
            shapes={
                whole(int(name[7:]), 0, len(dataset.sources)): typed(shapes, tuple)
                for name, shapes in slots.items()
                if name.startswith("shapes/")
            },
            bag_anchors=_array(slots, "bag_anchors", (None, 4), "f"),
            structure=structure,
        )
        _check(state)
        return flatten(state, whole(about["revision"]))


def _numbers(slots: Mapping[str, Any], kinds: Array) -> tuple[Array, tuple[str, ...]]:
    """The labels' numbers, which are there for exactly the targets that have one, and grades."""
    numbers, grades = typed(slots["label_numbers"], np.ndarray), typed(slots["texts/grades"], tuple)
    due = np.array([target.quantity is not None for target in (MISSING, *TARGETS)])[kinds]
    sound = numbers.dtype.kind == "f" and np.array_equal(np.isfinite(numbers), due)
    if not sound or not np.isin(numbers[kinds == GRADE.code], range(len(grades))).all():
        raise ValueError("the labels' numbers do not fit their kinds")
    return numbers, grades


def _dataset(slots: Mapping[str, Any], about: Any, bags: Bags | None, path: Path) -> Dataset:
    names = typed(slots["texts/bags"], tuple)
    instances = _array(slots, "instance_labels", (None,), "i", -1, len(about["classes"]))
    count = len(instances)
    files = {name[7:]: typed(slots[name][0], Path) for name in slots if name.startswith("inputs/")}
    recipe = DataOptions.of(about["recipe"] | files)
    for name, value in recipe.given().items():
        for item in value if isinstance(value, tuple) else (value,):
            if not isinstance(item, str | int | float):
                raise TypeError(f"the option '{name}' is not plain")
    columns = tuple(
        replace(column, values=typed(slots[f"texts/column/{n}"], tuple))
        if f"texts/column/{n}" in slots
        else typed(column, Column)
        for n, column in enumerate(slots["columns"])
    )
    if bags is None:
        if len(set(names)) != len(names):
            raise ValueError("two bags share a name")
        store = _store(slots, recipe, len(columns), count, path)
        bags = _bags(slots, store, len(names), bool(about["ordered"]))
    classes = [typed(name, str) for name in about["classes"]]
    kinds = _array(slots, "label_kinds", (len(names),), "i", 0, len(TARGETS) + 1)
    values = _array(slots, "label_values", (len(names), len(classes)), "f", 0, 1.001)
    if classes != sorted(set(classes)) or len(bags) != len(names) or bags.n_instances != count:
        raise ValueError("the labels do not fit the bags")
    numbers, grades = _numbers(slots, kinds)
    source = about["group_source"]
    return Dataset(
        bags=bags,
        labels=Labels(np.array(classes), kinds, values, instances, bags.offsets, numbers, grades),
        bag_names=names,
        columns=columns,
        rows=_array(slots, "rows", (count,), "iu", 0, 1 << 40),
        instance_names=_texts(slots, "ids", count) if "codes/ids" in slots else None,
        truth=_texts(slots, "truth", count) if "codes/truth" in slots else None,
        background=about["background"],
        group_names=typed(slots["texts/groups"], tuple),
        group_source=None if source is None else typed(source, str),
        extras={
            typed(name, str): _texts(slots, f"extra/{n}", count)
            for n, name in enumerate(about["extras"])
        },
        bag_extras={
            typed(name, str): _texts(slots, f"bag_extra/{n}", len(names))
            for n, name in enumerate(about["bag_extras"])
        },
        set_aside=tuple(
            SetAside(typed(name, str), typed(kind, str), whole(place))  # type: ignore[arg-type]
            for name, kind, place in about["set_aside"]
        ),
        sources=typed(slots["images"], tuple),
        medium=about["medium"],
        recipe=recipe,
        inputs=typed(slots["inputs"], tuple),
        notes=typed(slots["texts/notes"], tuple),
    )


def _store(
    slots: Mapping[str, Any], recipe: DataOptions, width: int, count: int, path: Path
) -> RowStore:
    images = slots["images"]
    if "counts" in slots and (kind := encoding_medium(recipe)) is not None:
        counts = _array(slots, "counts", (len(images),), "i", 0, 1 << 31)
        store = kind.cached(images, counts.tolist(), recipe, width)
    else:
        store = RowStore(typed(slots["parts"], tuple), width)
        inside = [part for part in store.parts if isinstance(part, BlobPart)]
        fitting = all(part.width == width and whole(part.blob) >= 0 for part in inside)
        if not fitting or 4 * width * sum(part.rows for part in inside) > path.stat().st_size:
            raise ValueError("it is too small for the features that it lists")
    if "index" in slots:
        store = replace(store, index=_array(slots, "index", (count,), "iu", 0, len(store)))
    if len(store) != count:
        raise ValueError("the features do not fit the instances")
    return store


def _bags(slots: Mapping[str, Any], store: RowStore, n_bags: int, ordered: bool) -> Bags:
    count = len(store)
    offsets = _array(slots, "offsets", (n_bags + 1,), "i", 0, count + 1)
    if offsets[0] != 0 or offsets[-1] != count or (np.diff(offsets) <= 0).any():
        raise ValueError("the bags do not span the instances")
    checks: dict[str, tuple[Any, ...]] = {
        "groups": ((n_bags,), "iu", 0, len(slots["texts/groups"])),
        "boxes": ((count, 4), "iuf", -(1 << 40), 1 << 40),
        "frames": ((count,), "iu", 0, len(slots["images"]) or count),
        "links": ((None, 2), "iu", 0, count),
        "link_weights": ((len(slots.get("links", ())),), "iuf"),
    }
    arrays = {name: _array(slots, name, *check) for name, check in checks.items() if name in slots}
    if len(slots["images"]) and not {"boxes", "frames"} <= arrays.keys():
        raise ValueError("the instances have no places on the images")
    return Bags(store, offsets, **arrays, ordered=ordered, smoother=None, feature_names=None)


def _check(state: State) -> None:
    dataset = state.dataset
    if dataset.medium not in MEDIA or bool(dataset.sources) != media()[dataset.medium].has_places:
        raise ValueError("the kind of data is unknown, or does not fit the instances")
    named = {shape.label for shapes in state.shapes.values() for shape in shapes}
    if not named | {dataset.background} <= {None, *dataset.classes}:
        raise ValueError("a label is not one of the classes")
    if not all(COLOUR.fullmatch(colour) for colour in state.colours.values()):
        raise ValueError("a colour is not written as #rrggbb")
    low = [0, -MAX_LENGTH, -MAX_SIDE, -1]
    high = [len(dataset.sources), MAX_LENGTH, MAX_SIDE, len(dataset)]
    if not ((state.bag_anchors >= low) & (state.bag_anchors < high)).all():
        raise ValueError("a hand-made bag lies outside the images")


def _texts(slots: Mapping[str, Any], name: str, count: int) -> Texts:
    values = typed(slots[f"texts/{name}"], tuple)
    return Texts(_array(slots, f"codes/{name}", (count,), "i", -1, len(values)), values)


def _array(
    slots: Mapping[str, Any],
    name: str,
    shape: tuple[int | None, ...],
    kinds: str,
    low: float = -np.inf,
    high: float = np.inf,
) -> Array:
    """A slot's array, of this shape (None is any length), with values from low to below high."""
    values: Array = typed(slots[name], np.ndarray)
    fits = all(want in (None, have) for want, have in zip(shape, values.shape, strict=True))
    if not fits or values.dtype.kind not in kinds:
        raise ValueError(f"'{name}' has the wrong size or type")
    if values.size and not low <= values.min().item() <= values.max().item() < high:
        raise ValueError(f"'{name}' is out of range")
    return values

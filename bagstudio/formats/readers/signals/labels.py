"""The labels and groups that the columns of logs give to their bags and windows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.background import IMPLICIT, find_background
from bagstudio.core.dataset import Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, quoted
from bagstudio.formats.labels.bag_labels import read_column
from bagstudio.formats.labels.proportions import LabelContext
from bagstudio.formats.readers.signals.columns import Columns
from bagstudio.formats.spelling import class_key, name_key, unify
from bagstudio.formats.table.table import Table
from bagstudio.media.recordings.signals.curves import Curves
from bagstudio.media.recordings.signals.pieces import curves_of

# With fewer series than this, each is parted into stretches, so that there are about as many.
_FOLDS, _STRETCHES = 5, 10


def with_columns(dataset: Dataset, files: Mapping[Path | None, Columns]) -> Dataset:
    """A dataset with a bag for each source, given what the columns of their files say."""
    curves = [curves_of(source, dataset.recipe) for source in dataset.sources]
    columns = [files[source.path] for source in dataset.sources]
    roles = {role: name for file in reversed(columns) for role, name in file.roles.items()}
    facts = _facts(curves, columns)
    # A group that was only guessed is left to the guesses of all media.
    stated = {role: name for role, name in roles.items() if role != "group"}
    dataset = replace(dataset, bag_extras=facts, recipe=dataset.recipe.having(**stated))
    if "truth" in roles:
        truth = _window_classes(dataset, curves, columns, "truth", margin=0)
        dataset = replace(dataset, truth=truth)
    marked = any(file.roles.get("label") in file.marks for file in files.values())
    offsets, painted = dataset.bags.offsets, None
    if marked or "instance_label" in roles:
        role = "instance_label" if "instance_label" in roles else "label"
        painted = _window_classes(dataset, curves, columns, role, margin=0.25)
    if marked:
        assert painted is not None
        note = f"{quoted(roles['label'])} changes over time, so it labels the windows."
        truth = dataset.truth or _window_classes(dataset, curves, columns, "label", margin=0)
        instances = [name or None for name in painted.tolist()]
        labels = Labels.build(offsets, _held(dataset, painted), instances)
        return replace(dataset, labels=labels, truth=truth).with_notes(note)
    name = roles.get("label", "label")
    cells = facts.pop(name, Texts.of([None] * len(dataset)))
    if not (cells.values or painted):
        return dataset
    table = Table(dataset.inputs[0], {name: cells}, np.arange(len(dataset)) + 1)
    context = LabelContext(dataset.bags.sizes, painted.values if painted else (), None)
    found = read_column(table, name, dataset.recipe, context)
    labels = found.for_bags(found.codes, offsets, painted)
    return replace(dataset, labels=labels).with_notes(*found.notes)


def with_stretches(dataset: Dataset) -> Dataset:
    """Keep the bags of a series that was cut in one fold, or else long stretches of them.

    Neighbouring bags are alike, so a score on bags between those of the training would flatter.
    """
    grouped = dataset.bags.groups is not None or dataset.recipe.group is not None
    if grouped or len(dataset) != len(dataset.sources):
        return dataset
    whole = [curves_of(source, dataset.recipe).is_whole for source in dataset.sources]
    if all(whole):
        return dataset
    # The bags of a series are named like it, with a number.
    pairs = zip(dataset.bag_names, whole, strict=True)
    series = Texts.of(name if one else name.rpartition(" ")[0] for name, one in pairs)
    groups, source = series, "series"
    if len(series.values) < _FOLDS:
        sizes, parts = np.bincount(series.codes), -(-_STRETCHES // len(series.values))
        places = np.arange(len(dataset)) - offsets_of(sizes)[series.codes]
        numbers = places * parts // sizes[series.codes] + 1
        groups = Texts.of(map("{}, stretch {}".format, series.tolist(), numbers))
        source = "stretch of the log"
    note = Message(
        f"The bags of each {source} stay together in one fold "
        f"({counted(len(groups.values), 'group')});",
        "{group:none} turns this off.",
    )
    return dataset.with_groups(groups, source).with_notes(note)


def _facts(curves: list[Curves], columns: list[Columns]) -> dict[str, Texts]:
    """The columns with one cell for each bag. A group that changes is that of the bag's middle."""
    cells: dict[str, list[str]] = {}
    spelled: dict[str, str] = {}
    for bag, (own, file) in enumerate(zip(curves, columns, strict=True)):
        found = {name: values.at(own.series.number) for name, values in file.facts.items()}
        if (name := file.roles.get("group", "")) in file.marks:
            found[name] = file.marks[name].at((own.rows.start + own.rows.stop) // 2)
        for name, cell in found.items():
            name = spelled.setdefault(name_key(name), name)
            if name not in cells:
                cells[name] = [""] * len(curves)
            cells[name][bag] = cell
    return {name: Texts.of(own) for name, own in cells.items()}


def _window_classes(
    dataset: Dataset, curves: list[Curves], columns: list[Columns], role: str, margin: float
) -> Texts:
    """Each window's class: the commonest among its rows but for the background, else that.

    A window has none if its class shows only within the ``margin`` at either end, where the
    encoder hardly sees it. Blank cells are the background, unless that has a name in the column.
    """
    every = [file.marks.get(file.roles.get(role, "")) for file in columns]
    steady = [file.facts.get(file.roles.get(role, "")) for file in columns]
    words = [word for cells in dict.fromkeys(every + steady) if cells for word in cells.values]
    blanks = any((cells.codes < 0).any() for cells in set(every) if cells)
    classes = list(unify(Texts.of(words)).values)
    background, blank = _background(dataset, classes), -1
    if background is None and role != "instance_label" and blanks:
        background, blank = dataset.recipe.background or IMPLICIT, len(classes)
        classes.append(background)
    place = {class_key(name): code for code, name in enumerate(classes)}
    usual = -1 if background is None else classes.index(background)
    found = np.full(dataset.bags.n_instances, -1, np.int32)
    for bag, (own, fact, cells) in enumerate(zip(curves, steady, every, strict=True)):
        rows = dataset.bags.rows(bag)
        if cells is not None:
            whole, inner = _rows_of_windows(dataset, bag, own, margin)
            codes = cells[own.rows].per_row((place[class_key(v)] for v in cells.values), blank, int)
            found[rows] = _commonest(codes, whole, inner, usual)
        elif fact is not None:
            found[rows] = place.get(class_key(fact.at(own.series.number)), blank)
    return Texts(found, tuple(classes))


def _rows_of_windows(dataset: Dataset, bag: int, own: Curves, margin: float) -> Iterator[Array]:
    """The first and the last rows of a bag's windows, whole and without their margins."""
    assert dataset.bags.boxes is not None
    starts, lengths = dataset.bags.boxes[dataset.bags.rows(bag), ::2].T
    ends = starts + lengths
    # A window has no margin where none overlaps it.
    before = np.append(False, ends[:-1] > starts[1:])
    inner = starts + margin * lengths * before, ends - margin * lengths * np.roll(before, -1)
    for edges in ((starts, ends), inner):
        yield np.searchsorted(own.times, own.times[0] + (np.array(edges) - 0.5) * own.step)


def _commonest(codes: Array, whole: Array, inner: Array, background: int) -> Array:
    found, most = np.full(whole.shape[1], -1), np.zeros(whole.shape[1])
    touched = np.zeros(len(found), bool)
    for code in sorted(np.unique(codes[codes >= 0]).tolist(), key=lambda code: code == background):
        total = np.append(0, (codes == code).cumsum())
        count = np.diff(total[inner], axis=0)[0]
        if code == background:
            found[~touched & (count > 0)] = code
        else:
            found[count > most] = code
            most = np.maximum(most, count)
            touched |= total[whole[1]] > total[whole[0]]
    return found


def _held(dataset: Dataset, painted: Texts) -> list[str | frozenset[str] | None] | None:
    """Each bag's label, if there is a background: its windows' other classes, or else that."""
    background = _background(dataset, painted.values)
    if background is None:
        return None
    held: list[frozenset[str] | None] = []
    for bag in range(len(dataset)):
        names = frozenset(painted[dataset.bags.rows(bag)].tolist())
        others = names - {background, ""}
        held.append(others if others or "" not in names else None)
    if any(names and len(names) > 1 for names in held):
        return list(held)
    return [None if names is None else min(names, default=background) for names in held]


def _background(dataset: Dataset, classes: Sequence[str]) -> str | None:
    if (asked := dataset.recipe.background) is None:
        found: str | None = find_background(classes)
        return found
    return next((name for name in classes if class_key(name) == class_key(asked)), None)

"""A file with one row per bag: its label, and perhaps its group and other columns."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.cells import guarded
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.files import replacing
from bagstudio.core.labels import Labels
from bagstudio.core.manifest import read_manifest
from bagstudio.core.media import TABLE
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed, quoted
from bagstudio.formats.annotations.box_files import box_format, lists_classes
from bagstudio.formats.labels import bag_labels, proportions
from bagstudio.formats.labels.bag_labels import RowLabels, label_texts
from bagstudio.formats.labels.classes import with_background
from bagstudio.formats.labels.label_columns import guess_label_columns
from bagstudio.formats.labels.matching import Matches, match
from bagstudio.formats.registry import format_of, read_table
from bagstudio.formats.roles.groups import group_cells, per_bag, with_groups
from bagstudio.formats.spelling import (
    FOLDER,
    column_key,
    evident_groups,
    name_key,
    named,
)
from bagstudio.formats.table.table import ReadRequest, Table, TableError

_KEY_NAMES = frozenset({"image", "file", "filename", "file_name", "path", "name", "slide_id"})


@dataclass(frozen=True)
class LabelsReport:
    """How a labels file met the bags. ``changed`` bags had another label before."""

    columns: tuple[str, ...]
    key: str
    label: tuple[str, ...]
    matched: int
    bags_without_row: tuple[str, ...]
    rows_without_bag: tuple[str, ...]
    changed: tuple[str, ...]


def is_named_labels(path: Path) -> bool:
    """Whether a file is a table with a name such as ``labels.csv`` or ``train_labels.xlsx``."""
    named_so = re.match(r"([^.]*[ _-])?labels?\.", path.name.lower())
    return bool(named_so) and format_of(path) in ("delimited", "spreadsheet")


def find_labels_file(folder: Path) -> Path | None:
    """A folder's own labels file: ``labels.csv`` or the like, else the only one named so."""
    found = sorted(filter(is_named_labels, folder.glob("*")), key=lambda path: path.name.lower())
    found = [path for path in found if not _lists_classes(path)]
    plain = (path for path in found if path.stem.lower() == "labels")
    # An exported sheet counts only under the plain name, which the user gave it on purpose.
    others = [path for path in found if path.name not in read_manifest(folder)]
    return next(plain, others[0] if len(others) == 1 else None)


def _lists_classes(path: Path) -> bool:
    """Annotation tools keep a labels.txt beside the images that only names the classes.
    The boxes of an image such as torn_label.jpg are no labels file either."""
    if box_format(path) or lists_classes(path):
        return True
    with suppress(InputError):
        return path.suffix == ".txt" and len(read_table(path, ReadRequest(lookup=True)).columns) < 2
    return False


def attach_labels(dataset: Dataset, path: Path | str, options: DataOptions) -> Dataset:
    """The dataset with the file's labels and groups; its other columns join ``bag_extras``."""
    return join_labels(dataset, Path(path), options)[0]


def write_labels(dataset: Dataset, path: Path | str) -> None:
    """Write each bag's label and group as a CSV file that ``attach_labels`` reads back."""
    columns = {"bag": list(dataset.bag_names), "label": label_texts(dataset.labels)}
    if dataset.bags.groups is not None:
        columns["group"] = [dataset.group_names[group] for group in dataset.bags.groups]
    with replacing(Path(path)) as part, part.open("w", encoding="utf-8-sig", newline="") as file:
        rows = zip(*columns.values(), strict=True)
        csv.writer(file).writerows([list(columns), *(map(guarded, row) for row in rows)])


def join_labels(
    dataset: Dataset, path: Path, options: DataOptions, *, applying: bool = False
) -> tuple[Dataset, LabelsReport]:
    table, keys, bag_of = _keyed_table(dataset, path, options)
    sizes = np.append(dataset.bags.sizes, 0)[bag_of]
    names = _label_columns(table, keys, options, dataset, sizes, applying)
    context = _context(dataset, sizes, names)
    found = _row_labels(table, names, options, context)
    codes, source, conflicts = per_bag(found.codes, bag_of, len(dataset))
    if len(conflicts):
        text = "the bag {} has another label in row {}"
        problems = [
            table.problem(row, names[0], text.format(quoted(dataset.bag_names[bag]), first))
            for row, bag in zip(conflicts, bag_of[conflicts], strict=True)
            for first in [table.lines[source[bag]]]
        ]
        raise TableError(problems, "Keep one row for each bag.")
    old = dataset.labels
    painted = None
    if (old.instances >= 0).any():
        painted = Texts.of(Texts(old.instances, dataset.classes).tolist())
    labels, changed = _merged(old, found.for_bags(codes, old.offsets, painted))
    listed_bags = np.isin(np.arange(len(dataset)), bag_of)
    report = LabelsReport(
        columns=tuple(table.columns),
        key=" + ".join(keys),
        label=tuple(names),
        matched=int(listed_bags.sum()),
        bags_without_row=tuple(dataset.bag_names[bag] for bag in np.flatnonzero(~listed_bags)),
        rows_without_bag=tuple(filter(None, _key_cells(table, keys)[bag_of < 0].tolist())),
        changed=tuple(dataset.bag_names[bag] for bag in changed),
    )
    label = names[0] if len(names) == 1 else None if names else dataset.recipe.label
    extras = _extras(table, keys, names, bag_of, dataset, options)
    joined = replace(
        dataset,
        labels=labels,
        bag_extras=_updated(dataset.bag_extras, extras, options.group),
        recipe=replace(
            dataset.recipe,
            labels=str(path),
            label=label,
            cutoff=options.cutoff,
            grades=options.grades,
        ),
        inputs=tuple(dict.fromkeys((*dataset.inputs, path))),
        notes=(*dataset.notes, *table.notes, *found.notes, *_notes(path, report)),
    )
    return with_background(with_groups(joined, options), options, applying=applying), report


def _updated(
    earlier: Mapping[str, Texts], given: Mapping[str, Texts], group: str | None
) -> dict[str, Texts]:
    """The bags' columns with a file's cells. A bag that the file says nothing of keeps its own, so
    that sheets can come one by one, even if they spell a header in different ways."""
    columns = dict(earlier)
    spelled = {column_key(name): name for name in earlier if name not in given}
    for name, cells in given.items():
        other = None if name in earlier or name == group else spelled.get(column_key(name))
        continues = other and not ((earlier[other].codes >= 0) & (cells.codes >= 0)).any()
        name = other if other and continues else name
        columns[name] = cells.filled_from(columns[name]) if name in columns else cells
    return columns


def _context(dataset: Dataset, sizes: Array, names: list[str]) -> proportions.LabelContext:
    labels = dataset.labels
    same = {"label", name_key(dataset.recipe.label or "")}.issuperset(map(name_key, names))
    further = labels.quantity if same else None
    return proportions.LabelContext(
        sizes,
        dataset.classes,
        dataset.truth,
        lookup=True,
        quantity=further.quantity if further else None,
        grades=labels.grades if same else (),
        counts_rows=dataset.medium == TABLE,
    )


def _readings(path: Path, request: ReadRequest) -> Iterator[Table]:
    """Ways to read the file: with the guessed header, without one, and from its other sheets."""
    table = read_table(path, request)
    yield table
    others = [DataOptions(header_row=0, sheet=table.written.sheet)]
    others += [DataOptions(sheet=sheet) for sheet in table.sheets if sheet != table.written.sheet]
    for options in others:
        with suppress(InputError):
            yield read_table(path, replace(request, options=options))


def labels_request(options: DataOptions) -> ReadRequest:
    names = filter(None, (named(options.label), named(options.group), *options.bag))
    return ReadRequest(expected=_KEY_NAMES | set(map(name_key, names)), lookup=True)


def _keyed_table(
    dataset: Dataset, path: Path, options: DataOptions
) -> tuple[Table, list[str], Array]:
    """The reading of the file, and its columns, that name the most bags; and each row's bag."""
    best: tuple[float, Table, list[str], Matches] | None = None
    for candidate in _candidates(dataset, path, options):
        best = candidate if best is None or candidate[0] > best[0] else best
        if best[0] >= len(dataset):
            break
    assert best is not None
    _, table, keys, matches = best
    cells = _key_cells(table, keys)
    if not matches.count:
        raise InputError(
            f"No row of {path} names a bag. The bags are called {listed(dataset.bag_names, 3)}, "
            f"and its column {quoted(keys[0])} holds {listed(cells.values, 3) or 'nothing'}.",
            "Give it a column with the bags' names, or name the data's bag column with {bag}.",
        )
    if matches.ambiguous:
        fits = [dataset.bag_names[bag] for bag in matches.ambiguous[min(matches.ambiguous)]]
        raise table.fault(
            np.flatnonzero(np.isin(cells.codes, list(matches.ambiguous))),
            keys[0],
            "{} fits several bags",
            Message(f"Write the bag's whole name, such as {listed(fits, 2)}."),
        )
    return table, keys, cells.per_row(matches.bags, -1, np.int64)


def _candidates(
    dataset: Dataset, path: Path, options: DataOptions
) -> Iterator[tuple[float, Table, list[str], Matches]]:
    """Each column that could name the bags, likeliest first, with how many bags it matches."""
    folder = dataset.inputs[0].resolve().as_posix() if dataset.inputs else ""
    numbered = not dataset.recipe.bag and dataset.bag_names[0] == "1"
    for table in _readings(path, labels_request(options)):
        same_sheet = path in dataset.inputs[:1] and table.written.sheet == dataset.recipe.sheet
        own = [name for name in map(table.find, dataset.recipe.bag or ("bag",)) if name]
        others = [name for name in table.columns if name_key(name) != "label"] or [*table.columns]
        ranked = sorted(others, key=lambda name: name_key(name) not in _KEY_NAMES)
        for keys in filter(None, [own, *([name] for name in ranked)]):
            values = _key_cells(table, keys).values
            # Classes such as 0 and 1 are no row numbers.
            classes = numbered and 2 * len(values) <= len(table)
            matches = match(values, () if classes else dataset.bag_names, folder)
            # The index from pandas matches numbered bags by accident.
            index = table.headed and name_key(keys[0]).startswith("unnamed")
            merit = matches.count / (2 if index else 1)
            if same_sheet and table.sheets[1:]:
                # The data's own sheet names every bag too, so it is the last resort.
                merit = min(merit, 0.1)
            yield merit, table, keys, matches
            if keys is own and matches.count:
                break


def _key_cells(table: Table, keys: list[str]) -> Texts:
    if len(keys) == 1:
        return table.texts(keys[0])
    return Texts.of(map("/".join, zip(*(table.texts(key).tolist() for key in keys), strict=True)))


def _label_columns(
    table: Table,
    keys: list[str],
    options: DataOptions,
    dataset: Dataset,
    sizes: Array,
    applying: bool,
) -> list[str]:
    """One column with the label, or one per class. There is none in a file of groups."""
    if options.label is not None:
        name = named(options.label)
        if name is None or (table.find(name) is None and name == dataset.recipe.label == FOLDER):
            return []
        if not applying or table.find(name):
            return [table.require(name, "label")]
    return guess_label_columns(table, keys, options, sizes)


def _row_labels(
    table: Table, names: list[str], options: DataOptions, context: proportions.LabelContext
) -> RowLabels:
    if not names:
        return RowLabels(np.full(len(table), -1), ())
    if len(names) > 1:
        bag_labels.label_kind(options)
        labels, notes = proportions.of_all_classes(table, names, options, context)
        return RowLabels.of(np.arange(len(table)), labels, *notes)
    return bag_labels.read_column(table, names[0], options, context)


def _merged(old: Labels, new: Labels) -> tuple[Labels, Array]:
    """The new labels over the old, and the bags that changed. Unrelated classes replace all."""
    before, after = set(old.classes[old.values.any(axis=0)].tolist()), set(new.classes.tolist())
    if old.quantity and old.quantity is new.quantity:
        before = after = after | set(old.classes.tolist())
    elif not before or (new.stated.any() and not before & after):
        return new, np.empty(0, int)
    merged, changed = new.with_classes(before | after).over(old.with_classes(before | after))
    return merged, np.flatnonzero(changed)


def _extras(
    table: Table,
    keys: list[str],
    labels: list[str],
    bag_of: Array,
    dataset: Dataset,
    options: DataOptions,
) -> dict[str, Texts]:
    asked = table.find(named(options.group) or "")
    groups = {asked, *evident_groups(list(table.columns))}
    extras = {}
    for name in table.columns:
        # The numbers behind a cut-off show which features only restate them.
        if name in groups or not (name in keys or (name in labels and options.cutoff is None)):
            cells = group_cells(table.texts(name)) if name in groups else table.texts(name)
            codes, _, conflicts = per_bag(cells.codes, bag_of, len(dataset))
            if name == asked and len(conflicts):
                text = "{} is a second group for this bag"
                raise table.fault(conflicts, name, text, "Keep one row for each bag.")
            extras[name] = Texts(codes.astype(np.int32), cells.values)
    return extras


def _notes(path: Path, report: LabelsReport) -> Iterator[str]:
    without, spare, changed = report.bags_without_row, report.rows_without_bag, report.changed
    total = counted(report.matched + len(without), "bag")
    missing = f"; it has no row for {listed(without, 3)}" if without else ""
    yield f"{path.name} matches {report.matched:,} of {total} by {quoted(report.key)}{missing}."
    if len(report.label) == 1 and len(report.columns) > 2 and report.label != ("label",):
        yield f"The labels are the column {quoted(report.label[0])} of {path.name}."
    if spare:
        yield f"No bag fits {counted(len(spare), 'row')} of {path.name}: {listed(spare, 3)}."
    if changed:
        count = counted(len(changed), "bag")
        yield f"{path.name} replaces the label of {count}: {listed(changed, 3)}."

"""What the import dialog shows of an input: plain values, which a worker process can send."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.core.media import TABLE
from bagstudio.core.messages import Option
from bagstudio.core.words import figure
from bagstudio.formats import reading
from bagstudio.formats.claims import claimant
from bagstudio.formats.labels.bag_labels import label_texts
from bagstudio.formats.labels.labels_file import LabelsReport, join_labels
from bagstudio.formats.readers import bag_files, folders
from bagstudio.formats.registry import format_of
from bagstudio.formats.roles.assign import SINGLE
from bagstudio.formats.spelling import named, tidy
from bagstudio.formats.table.table import Table, TableError, TableProblem, as_texts
from bagstudio.formats.table_dataset import build_dataset
from bagstudio.formats.table_media import first_table, fitting_medium

_SHOWN_ROWS = 100
_SHOWN_CELLS = 50_000
_SHOWN_LENGTH = 200
_COMPARED_CELLS = 1_000_000
_MOST_POSSIBLE = 4
_TEXT_OPTIONS = ("separator", "encoding", "decimal", "header_row")
_LAYOUT_OPTIONS = {
    "delimited": _TEXT_OPTIONS,
    "c45": _TEXT_OPTIONS,
    "arff": ("encoding",),
    "spreadsheet": ("sheet", "decimal", "header_row"),
}
_LISTS = ("bag", "place", "ignore", "feature", "category", "text")


@dataclass(frozen=True)
class Counts:
    """How many bags, instances and labels an input holds.

    ``classes`` gives each class's number of labelled bags, and ``kind`` says what they have.

    ``label_kind`` is the kind that they were read as, if one option's value names it. Under
    grades, ``classes`` are the grades in order; ``span`` is that of counts or numbers.
    """

    bags: int
    instances: int
    features: int
    labelled: int
    labelled_instances: int
    kind: str
    classes: dict[str, int]
    background: str | None
    groups: int
    group_source: str | None
    links: int
    lacks_images: bool
    label_kind: str | None = None
    span: str = ""


@dataclass
class ImportPreview:
    """An input's first rows, and how they are understood.

    As much as could be read before the first ``error``.

    ``cells`` holds each column's first rows and those with a problem, which are the file's rows
    ``lines``. ``roles`` names the data option that describes each column. Without labels,
    ``possible_labels`` are the few features that have one value for each bag. If the input
    ``is_tabular``, the user chooses its medium, and ``fitting`` is another that it looks like.
    """

    cells: dict[str, list[str]] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    recipe: DataOptions = field(default_factory=DataOptions)
    layout_options: tuple[str, ...] = ()
    medium: str = TABLE
    is_tabular: bool = False
    has_clock: bool = False
    fitting: str | None = None
    sheets: tuple[str, ...] = ()
    counts: Counts | None = None
    labels: LabelsReport | None = None
    labels_columns: tuple[str, ...] = ()
    possible_labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    error: BagstudioError | None = None

    @property
    def problems(self) -> tuple[TableProblem, ...]:
        return self.error.problems if isinstance(self.error, TableError) else ()


def preview(
    path: Path,
    options: DataOptions,
    onto: Dataset | None = None,
    like: tuple[Column, ...] | None = None,
) -> ImportPreview:
    """Read all of the input as ``read`` does, so that the counts and the problems are complete.

    With ``onto``, the input is a labels file for that dataset. ``like`` is as for ``read``.
    """
    result = ImportPreview(recipe=options)
    table = None
    try:
        result.medium = claimant(path, options) if onto is None else TABLE
        tables = onto is None and (claimant(path) if options.as_ else result.medium) == TABLE
        result.is_tabular = tables and like is None
        if onto is not None:
            dataset, result.labels = join_labels(replace(onto, notes=()), path, options)
            _show_bags(result, dataset)
        elif result.medium != TABLE or bag_files.holds_array_bags(path, options):
            if result.medium != TABLE and tables:
                table = _show_columns(result, path, options)
            dataset = reading.read(path, options, like=like)
            if dataset.recipe.labels is not None:
                result.labels = join_labels(dataset, Path(dataset.recipe.labels), options)[1]
            result.has_clock = any(source.clock for source in dataset.sources[:1])
            if table is None:
                _show_bags(result, dataset)
            else:
                table = _show_columns(result, path, dataset.recipe, known=True)
        else:
            options = folders.with_own_labels(path, options)
            result.layout_options = _LAYOUT_OPTIONS.get(format_of(path) or "delimited", ())
            table = reading.table_of(path, options, like)
            result.sheets = table.sheets
            result.recipe = DataOptions.of(table.written.given() | options.given())
            # Shown if the roles cannot be settled, so that the user can settle them.
            result.roles = _roles(table, options)
            roles = reading.roles_of(table, options, like)
            result.roles = _roles(table, roles)
            dataset, result.labels = build_dataset(table, roles, options, like)
            result.roles = _roles(table, dataset.recipe)
            result.roles |= {c.name: c.kind for c in dataset.columns if c.kind != "number"}
            if like is None and not dataset.labels.labelled.any():
                result.possible_labels = _possible_labels(dataset)
        result.recipe, result.counts, result.notes = dataset.recipe, _counts(dataset), dataset.notes
    except BagstudioError as error:
        result.error = error.with_traceback(None)
    with suppress(BagstudioError):
        lookup = reading.labels_table(result.recipe)
        result.labels_columns = () if lookup is None else tuple(lookup.columns)
        if onto is not None and result.error is not None:
            # A question about the file's columns is answered by looking at them.
            table = lookup
    if result.is_tabular and result.medium == TABLE and options.as_ is None:
        result.fitting = fitting_medium(table or first_table(path, options))
    if table is not None and result.medium != TABLE:
        result.recipe = DataOptions.of(table.written.given() | result.recipe.given())
    if table is not None:
        _show_rows(result, table)
    elif "sheet" in result.layout_options and path.is_file():
        # The sheet that failed may simply be the wrong one.
        from bagstudio.formats.readers.spreadsheet import sheet_names

        with suppress(BagstudioError, OSError):
            result.sheets = sheet_names(path)
    return result


def with_role(options: DataOptions, columns: list[str], role: str) -> DataOptions:
    """The options with these columns in this role and in no other."""
    given = options.given()
    for name in (*SINGLE, "group"):
        if given.get(name) in columns:
            del given[name]
    for name in _LISTS:
        given[name] = tuple(column for column in given.get(name, ()) if column not in columns)
    if role == "label":
        given.pop("labels", None)
    if role not in _LISTS:
        given[role] = columns[0]
    else:
        kept = () if role == "bag" else tuple(filter(named, given[role]))
        given[role] = (*kept, *columns)
    return DataOptions.of(given)


def with_remedy(options: DataOptions, remedy: Option) -> DataOptions:
    """The options with the value that a remedy names."""
    if remedy.name == "missing":
        return replace(options, missing=(*options.missing, str(remedy.value)))
    if remedy.name == "label":
        return replace(options, label=str(remedy.value))
    if remedy.name in (*SINGLE, *_LISTS):
        return with_role(options, [str(remedy.value)], remedy.name)
    return DataOptions.of(options.given() | {remedy.name: remedy.value})


def _roles(table: Table, recipe: DataOptions) -> dict[str, str]:
    roles = dict.fromkeys(table.columns, "feature")
    for role in ("ignore", "category", "text", "place", "group", *reversed(SINGLE), "bag"):
        value = getattr(recipe, role)
        names = value if isinstance(value, tuple) else (value,)
        roles |= {name: role for name in names if name in roles}
    return roles


def _show_columns(
    result: ImportPreview, path: Path, recipe: DataOptions, *, known: bool = False
) -> Table | None:
    """The first table of another medium's input, with its roles. Once the recipe is ``known``,
    the columns that it does not name are ignored."""
    table = first_table(path, recipe)
    if table is not None:
        result.layout_options = _LAYOUT_OPTIONS.get(format_of(table.path) or "delimited", ())
        result.sheets, used = table.sheets, recipe.given().get("channels", ())
        result.roles = {
            name: "ignore" if known and role == "feature" and name not in used else role
            for name, role in _roles(table, recipe).items()
        }
    return table


def _possible_labels(dataset: Dataset) -> tuple[str, ...]:
    rows = min(dataset.bags.n_instances, max(_COMPARED_CELLS // dataset.bags.n_features, 2))
    values, within = dataset.bags.values[:rows], np.diff(dataset.bags.bag_of[:rows]) == 0
    changes = np.nan_to_num(np.diff(values, axis=0)) != 0
    found = np.flatnonzero(changes.any(axis=0) & ~changes[within].any(axis=0))
    # Many such columns describe the bag, and the label is no likelier than any of them.
    few = within.any() and len(found) <= _MOST_POSSIBLE
    return tuple(dataset.columns[at].name for at in found) if few else ()


def _counts(dataset: Dataset) -> Counts:
    labels, links = dataset.labels, dataset.bags.links
    bags = (labels.values > 0).sum(axis=0).tolist()
    classes, span = dict(zip(dataset.classes, bags, strict=True)), ""
    target, numbers = labels.target(int(labels.kinds.argmax())), labels.numbers[labels.measured]
    if labels.grades:
        classes = {name: int((numbers == at).sum()) for at, name in enumerate(labels.grades)}
    elif len(numbers):
        span = f"from {figure(numbers.min())} to {figure(numbers.max())}"
    kinds = [kind for kind, _ in target.label_kinds]
    return Counts(
        bags=len(dataset),
        instances=dataset.bags.n_instances,
        features=dataset.bags.n_features,
        labelled=int(labels.stated.sum()),
        labelled_instances=int((labels.instances >= 0).sum()),
        kind=target.phrase,
        classes=classes,
        background=dataset.background,
        groups=len(dataset.group_names),
        group_source=dataset.group_source,
        links=0 if links is None else len(links),
        lacks_images=any(image.path is None for image in dataset.sources),
        label_kind=target.quantity or (kinds[0] if len(kinds) == 1 else None),
        span=span,
    )


def _show_rows(result: ImportPreview, table: Table) -> None:
    most = int(np.clip(_SHOWN_CELLS // len(table.columns), 25, _SHOWN_ROWS))
    own = [problem.row or 0 for problem in result.problems if problem.file == str(table.path)]
    faulty = np.flatnonzero(np.isin(table.lines, own))[:most]
    rows = np.union1d(np.arange(min(most, len(table))), faulty)
    result.lines = table.lines[rows].tolist()
    for name, cells in table.columns.items():
        result.cells[name] = [tidy(cell)[:_SHOWN_LENGTH] for cell in as_texts(cells[rows]).tolist()]


def _show_bags(result: ImportPreview, dataset: Dataset) -> None:
    """Images and feature files have no columns, so their bags are listed instead."""
    shown = slice(_SHOWN_ROWS)
    result.cells = {
        "bag": list(dataset.bag_names[shown]),
        "instances": [f"{size:,}" for size in dataset.bags.sizes[shown]],
        "label": label_texts(dataset.labels[shown]),
    } | {name: cells[shown].tolist() for name, cells in dataset.bag_extras.items()}
    result.lines = list(range(1, len(result.cells["bag"]) + 1))

"""The columns without a role, as numbers, categories or running text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message
from bagstudio.core.progress import checkpoint
from bagstudio.core.texts import Texts
from bagstudio.core.units import in_other_unit
from bagstudio.core.words import counted, listed, quoted
from bagstudio.formats.labels import stated_kind
from bagstudio.formats.roles.assign import chosen_features, role_columns
from bagstudio.formats.roles.dates import DATES, are_months, are_numeric_dates, are_written_dates
from bagstudio.formats.roles.durations import are_durations, as_seconds
from bagstudio.formats.roles.leaks import EMPTY, NAMES_ROWS
from bagstudio.formats.roles.numbering import are_barcodes, is_running_number
from bagstudio.formats.spelling import (
    IDENTIFIER,
    ROLE_NAMES,
    category_key,
    evident_groups,
    name_key,
    unify,
)
from bagstudio.formats.table.column_values import unit_of, values_of, words_of
from bagstudio.formats.table.numbers import as_features, number
from bagstudio.formats.table.table import Table, TableError
from bagstudio.media.images.options import image_options

_BLOCK_ROWS = 4096


@dataclass
class FeatureColumns:
    """The features in the table's row order, and why each other column is none."""

    columns: list[Column] = field(default_factory=list)
    values: list[Array] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    faults: list[TableError] = field(default_factory=list)

    def matrix(self, order: Array) -> Array:
        """The rows in this order. Blocks keep the transposition inside the processor's cache."""
        matrix = np.empty((len(order), len(self.values)), np.float32)
        in_order = bool((np.diff(order) == 1).all())
        for start in range(0, len(order), _BLOCK_ROWS):
            checkpoint()
            span = slice(start, start + _BLOCK_ROWS)
            rows = span if in_order else order[span]
            matrix[span] = as_features([values[rows] for values in self.values]).T
        return matrix


def feature_notes(dataset: Dataset, table: Table) -> Iterator[str]:
    """What becomes of the words and the missing cells among a table's features."""
    for kind, fate in (("category", "Categories, one-hot coded"), ("text", "Text, as TF-IDF")):
        if names := [column.name for column in dataset.columns if column.kind == kind]:
            yield f"{fate}: {listed(names)}."
    missing = np.isnan(dataset.bags.X)
    if missing.any():
        names = [dataset.columns[at].name for at in np.flatnonzero(missing.any(axis=0))]
        count = counted(int(missing.sum()), "missing cell")
        first = table.lines[dataset.rows[missing.any(axis=1)].min()]
        yield f"The model fills in {count} of {listed(names)}; the first is in row {first}."


def guess_features(table: Table, roles: DataOptions, bag_of: Array) -> FeatureColumns:
    """The free columns but for names, dates and running numbers. ``bag_of`` is each row's bag."""
    features = FeatureColumns()
    chosen = chosen_features(roles)
    taken = (role_columns(roles) | set(roles.ignore)) - chosen
    taken |= {stated_kind.COLUMN} if stated_kind.stated_kind(table) else set()
    groups = evident_groups(list(table.columns))
    categories = {*roles.category, *table.suggested.category}
    for name in (name for name in table.columns if name not in taken):
        checkpoint()
        kind = "text" if name in roles.text else "category" if name in categories else None
        key = name_key(name)
        reason = None
        if name not in chosen:
            if key in ROLE_NAMES or (name in groups and not is_prose(table.texts(name))):
                reason = "is named like a role"
            elif IDENTIFIER.fullmatch(key) and not _is_measurement(table, name, roles):
                reason = NAMES_ROWS if key.startswith("unnamed") else "is named like an id"
            elif isinstance(cells := table.columns[name], Texts) and _are_moments(
                name, cells.values
            ):
                reason = DATES
        if reason is None:
            column, values = _read(table, name, kind, roles, features)
            reason = None if name in chosen else _objection(column, values, bag_of)
        if reason is None:
            features.columns.append(column)
            features.values.append(values)
        else:
            features.left_out[name] = reason
    _raise_faults(features)
    return features


def no_features(table: Table, left_out: dict[str, str]) -> InputError:
    why = "; ".join(f"{quoted(name)} {why}" for name, why in list(left_out.items())[:4])
    return InputError(
        f"{table.path} has no feature columns{f' ({why})' if why else ''}.",
        "If it holds only labels, open the images or features and give it as {labels}. "
        "Otherwise check {separator}, or mark a column with {feature}.",
    )


def features_like(table: Table, options: DataOptions, like: Sequence[Column]) -> FeatureColumns:
    """Exactly a model's features, by name, with categories in the model's spelling."""
    found = [table.find(column.name) for column in like]
    spare = table.columns.keys() - set(found)
    names = [name or in_other_unit(c.name, spare) for c, name in zip(like, found, strict=True)]
    absent = [column.name for column, name in zip(like, names, strict=True) if name is None]
    if absent and image_options(options).encoder is not None:
        raise InputError(f"The model was trained on images, and {table.path} holds none.")
    if absent:
        raise InputError(
            f"{table.path} lacks {counted(len(absent), 'column')} that the model was trained on: "
            f"{listed(absent)}. Add or rename them."
        )
    features = FeatureColumns()
    for wanted, name in zip(like, filter(None, names), strict=True):
        column, values = _read(table, name, wanted.kind, options, features, wanted.values)
        # A name that states another unit is kept, so that the values get converted.
        features.columns.append(replace(column, name=wanted.name) if name in found else column)
        features.values.append(values)
    _raise_faults(features)
    return features


def with_extras(dataset: Dataset, columns: Sequence[Column], options: DataOptions) -> Dataset:
    """The dataset with these of its other columns as features too."""
    table = Table(next(iter(dataset.inputs), Path()), dataset.extras, dataset.rows + 1)
    added = features_like(table, options, columns)
    values = np.hstack([dataset.bags.X, added.matrix(np.arange(len(table)))])
    bags = replace(dataset.bags, values=values)
    return replace(dataset, bags=bags, columns=(*dataset.columns, *added.columns))


def is_prose(cells: Texts) -> bool:
    """Whether cells are sentences rather than the names of a few categories."""
    sample = cells.values[:500]
    if not sample:
        return False
    # Chinese and Japanese put no spaces between words.
    words = np.mean([len(cell.split()) + len(re.findall("[぀-鿿]", cell)) / 2 for cell in sample])
    varied = len(cells.values) > min(50, (cells.codes >= 0).sum() / 2)
    return bool(words >= 8 or (words >= 3 and varied))


def _are_moments(name: str, cells: Sequence[str]) -> bool:
    return are_months(cells) or (are_written_dates(cells) and not are_durations(name, cells))


def _read(
    table: Table,
    name: str,
    kind: str | None,
    options: DataOptions,
    features: FeatureColumns,
    known: Sequence[str] = (),
) -> tuple[Column, Array]:
    if kind in (None, "number"):
        written = table.columns[name]
        timed = isinstance(written, Texts) and (kind or are_durations(name, written.values))
        if timed and (seconds := as_seconds(table.texts(name))) is not None:
            return Column(name), seconds
        values = values_of(table, name, options)
        if kind or values.numeric:
            if len(values.words):
                features.faults.append(_stray_words(table, name, values.words, bool(kind)))
            return Column(name, unit=unit_of(table, name)), values.numbers
    cells = words_of(table, name, options)
    if kind == "text" or (kind is None and is_prose(cells)):
        column = Column(name, "text", cells.values)
    else:
        cells = unify(cells, known, category_key)
        column = Column(name, "category", tuple(sorted(cells.values)))
    codes = cells.codes_in(column.values)
    return column, np.where(codes >= 0, codes, np.nan)


def _stray_words(table: Table, name: str, rows: Array, required: bool) -> TableError:
    if required and 2 * len(rows) > len(table):
        advice = (
            "The model was trained on numbers in this column. Write the words as those numbers, "
            "such as 1 for yes and 0 for no."
        )
        return table.fault(rows, name, "{} is not a number", advice)
    template = "Correct it, or use {missing:{}}"
    template += "." if required else ", {category:{}} or {ignore:{}}."
    remedy = Message("", template, table.texts(name).at(rows[0]), name, name)
    return table.fault(rows, name, "{} is not a number", remedy)


def _objection(column: Column, values: Array, bag_of: Array) -> str | None:
    if np.isnan(values[0]) and np.isnan(values).all():
        return EMPTY
    if column.kind == "number":
        with np.errstate(invalid="ignore", over="ignore"):
            if are_numeric_dates(column.name, values, bag_of):
                return DATES
            naming = is_running_number(column.name, values) or are_barcodes(column.name, values)
            return NAMES_ROWS if naming else None
    if column.kind == "text":
        return None
    count, rows = len(column.values), int(np.isfinite(values).sum())
    if count == 1 and rows == len(values):
        return "is the same in every row"
    unique = (count == rows >= min(len(values), 20) >= 4) or 0.95 * rows < count >= 50
    return NAMES_ROWS if unique else None


def _is_measurement(table: Table, name: str, options: DataOptions) -> bool:
    """Whether a column named like an id is none, as ``id_mm`` with decimals is a diameter."""
    if name_key(name).startswith("unnamed"):
        return name not in list(table.columns)[:2]
    cells = table.texts(name).values[:_BLOCK_ROWS]
    numbers = [number(cell, options.decimal or table.written.decimal or ".") for cell in cells]
    return 2 * sum(bool(value and value % 1 > 0) for value in numbers) > len(cells)


def _raise_faults(features: FeatureColumns) -> None:
    if faults := features.faults:
        problems = [problem for fault in faults for problem in fault.problems]
        raise TableError(problems, faults[0].remedy, sum(fault.total for fault in faults))

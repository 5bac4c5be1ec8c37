"""Bag labels as they are written in cells: a class, a set ``a;b``, or proportions."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.core.labels import Labels
from bagstudio.core.messages import ONE_OF, Option
from bagstudio.core.targets.registry import TARGETS
from bagstudio.core.texts import Texts
from bagstudio.core.words import quoted
from bagstudio.formats import limits
from bagstudio.formats.labels import proportions
from bagstudio.formats.labels.proportions import LabelContext
from bagstudio.formats.labels.stated_kind import stated_kind
from bagstudio.formats.spelling import recode, unify
from bagstudio.formats.table.column_values import (
    refuse_mixed_measurements,
    required_values,
    values_of,
    words_of,
)
from bagstudio.formats.table.numbers import MISSING, is_number, number, number_or_zero
from bagstudio.formats.table.table import Table

_READERS = {kind: target.reader for target in TARGETS for kind, _ in target.label_kinds}
HIGH, LOW = "high", "low"
_SHARE = re.compile(r"(.+?) ?[:=] ?([\d.,]+(?:e-?\d+)? ?%?)")


@dataclass(frozen=True, eq=False)
class RowLabels:
    """Row ``i`` has the plain label ``labels[codes[i]]``, or none where its code is -1."""

    codes: Array
    labels: Sequence[Any]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, codes: Array, labels: Sequence[Any], *notes: str) -> "RowLabels":
        """Give equal labels one code, so that rows can be compared."""
        place: dict[Hashable, int] = {}
        moved = [
            -1 if label is None else place.setdefault(_comparable(label), at)
            for at, label in enumerate(labels)
        ]
        return cls(np.array([*moved, -1])[codes], labels, notes)

    def for_bags(self, codes: Array, offsets: Array, instances: Texts | None) -> Labels:
        """The labels of bags with these codes. Only distinct labels are parsed, for speed."""
        used, codes = np.unique(codes, return_inverse=True)
        plain = [None if code < 0 else self.labels[code] for code in used.tolist()]
        painted = instances or Texts(np.full(offsets[-1], -1, np.int32), ())
        few = Labels.build(np.arange(len(plain) + 1), plain, classes=painted.values)
        instance_codes = painted.codes_in(few.classes.tolist())
        return few.like(codes, instance_codes, offsets)


def class_cells(table: Table, name: str, options: DataOptions, known: Sequence[str]) -> Texts:
    """A column of classes, one spelling each."""
    cells = words_of(table, name, options)
    _check_count(table, name, len({*map(str.casefold, cells.values)}))
    return unify(_numbered_classes(table, name, cells, options), known)


def read_column(table: Table, name: str, options: DataOptions, context: LabelContext) -> RowLabels:
    """The labels in one column, of whichever kind they are."""
    kind = label_kind(options)
    stated = stated_kind(table) if name in ("label", "class") else None
    if stated and kind in (None, stated[0]):
        kind, names = stated
        if kind == "grade":
            context = replace(context, grades=names)
        elif kind == "count":
            context = replace(context, counts_rows=len(names) == 2, counted=names)
    cells = words_of(table, name, options)
    if options.cutoff is not None and cells.values and not {*cells.values} <= {HIGH, LOW}:
        values = required_values(table, name, options)
        return RowLabels(np.where(np.isnan(values), -1, values >= options.cutoff), (LOW, HIGH))
    if not cells.values:
        kind = "class"
    elif kind is None and not {*map(str.casefold, context.grades)}.isdisjoint(
        map(str.casefold, cells.values)
    ):
        kind = "grade"
    elif kind is None and (parsed := values_of(table, name, options)).numeric:
        kind = context.quantity or proportions.kind_of_column(
            table, name, parsed.numbers, options, context
        )
    if kind is None and not context.known:
        refuse_mixed_measurements(table, name, cells)
    kind = kind or ("set" if any(";" in cell for cell in cells.values) else "class")
    found: RowLabels = resolve_name(_READERS[kind])(table, name, options, kind, context)
    return found


def read_classes(
    table: Table, name: str, options: DataOptions, _: str, context: LabelContext
) -> RowLabels:
    cells = class_cells(table, name, options, context.known)
    return RowLabels(cells.codes, [cell.replace("\\;", ";") for cell in cells.values])


def read_shares(
    table: Table, name: str, options: DataOptions, kind: str, context: LabelContext
) -> RowLabels:
    """A column of numbers, each the share of one class as a fraction, percentage or count."""
    labels, note = proportions.of_one_class(table, name, options, kind, context)
    return RowLabels.of(np.arange(len(table)), labels, note)


def label_kind(options: DataOptions) -> str | None:
    if options.label_kind not in (None, *_READERS):
        cause = f"{quoted(str(options.label_kind))} is no kind of label."
        raise InputError(cause, ONE_OF, Option("label_kind"), ", ".join(_READERS))
    return options.label_kind or ("grade" if options.grades else None)


def label_texts(labels: Labels) -> list[str]:
    """Each bag's label as one cell that reads back as the same label."""
    names = [str(name).replace(";", "\\;") for name in labels.classes.tolist()]
    return [
        labels.words(bag) if measured else labels.target(bag).cell(names, row)
        for bag, (row, measured) in enumerate(zip(labels.values, labels.measured, strict=True))
    ]


def _numbered_classes(table: Table, name: str, cells: Texts, options: DataOptions) -> Texts:
    """Classes that are numbers, written one way. Among them ``NA`` is missing, and no class."""
    words = [cell for cell in cells.values if not is_number(cell)]
    if len(cells.values) - len(words) < 2 or options.label_kind == "class":
        return cells
    plain = {cell: "" for cell in words if cell.casefold() in MISSING - {"none"}}
    strays = [cells.values.index(cell) for cell in words if cell not in plain]
    rows = np.flatnonzero(np.isin(cells.codes, strays))
    if len(rows) == 1 and len(cells) >= 10:
        remedy = "Correct it, or use {label_kind:class} if it is a class of its own."
        raise table.fault(rows, name, "{} is a word among classes that are numbers", remedy)
    if not strays:
        # 01 may be a code, and differ from 1.
        numbers = {cell: number(cell) for cell in cells.values if not cell.isdecimal()}
        plain |= {c: str(int(n)) for c, n in numbers.items() if n is not None and n % 1 == 0}
    return recode(cells, lambda cell: plain.get(cell, cell))


def read_lists(
    table: Table, name: str, options: DataOptions, _: str, context: LabelContext
) -> RowLabels:
    """Cells with several parts: sets, or named shares. Beside sets, one class is a set of one."""
    cells, any_mark = words_of(table, name, options), options.label_kind == "set"
    mark = re.compile(r"(?<!\\)[;,|]" if any_mark else r"(?<!\\);")
    split = [mark.split(cell) for cell in cells.values]
    parts = [[p.strip().replace("\\;", ";") for p in cell if p.strip()] for cell in split]
    shares = [
        _shares(cell) if len(raw) > 1 else None for raw, cell in zip(split, parts, strict=True)
    ]
    sets = any_mark or any(len(raw) > 1 and not s for raw, s in zip(split, shares, strict=True))
    words = [word for cell, share in zip(parts, shares, strict=True) for word in share or cell]
    spelled = dict(zip(words, unify(Texts.of(words), context.known).tolist(), strict=True))
    _check_count(table, name, len(set(spelled.values())))
    labels: list[Any] = []
    for code, (cell, share) in enumerate(zip(parts, shares, strict=True)):
        if share is None:
            labels.append(frozenset(map(spelled.get, cell)) if sets else spelled[cell[0]])
        elif proportions.adds_up(list(share.values()), percent="%" in cells.values[code]):
            labels.append({spelled[word]: part for word, part in share.items()})
        else:
            rows = np.flatnonzero(cells.codes == code)
            raise table.fault(rows, name, "{} does not add up to 100%", "Correct the shares.")
    return RowLabels.of(cells.codes, labels)


def _shares(parts: list[str]) -> dict[str, float] | None:
    matches = [match for match in map(_SHARE.fullmatch, parts) if match and is_number(match[2])]
    if not parts or len(matches) < len(parts):
        return None
    return {match[1]: number_or_zero(match[2]) for match in matches}


def _comparable(label: Any) -> Hashable:
    return tuple(sorted(label.items())) if isinstance(label, dict) else label


def _check_count(table: Table, name: str, count: int) -> None:
    if count > limits.CLASSES:
        raise TooLargeError(
            f"{table.path}, column {quoted(name)} has {count:,} classes; the limit is "
            f"{limits.CLASSES:,}. Choose the column that holds the classes."
        )

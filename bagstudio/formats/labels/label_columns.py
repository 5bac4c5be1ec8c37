"""Which columns of a labels file hold the label. Where nothing in the file settles it, ask."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import find_background
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message, Option
from bagstudio.formats.labels import proportions
from bagstudio.formats.roles.dates import are_written_dates
from bagstudio.formats.spelling import (
    IDENTIFIER,
    USUAL_NAMES,
    evident_groups,
    is_named_measure,
    is_named_serial,
    is_named_set,
    name_key,
    name_words,
)
from bagstudio.formats.table.column_values import values_of
from bagstudio.formats.table.table import Table

_REMARKS = frozenset({"note", "notes", "comment", "comments", "remark", "remarks"})
_LABEL_WORDS = frozenset(
    {"diagnosis", "diagnose", "dx", "outcome", "verdict", "result", "label", "class", "disease"}
)
_SEX = frozenset({"sex", "gender"})
_AMOUNTS = ("count", "number")
_GRADE_WORDS = frozenset({"grade", "grading", "stage", "severity", "gleason", "isup"})
_SOURCES = frozenset(
    {"slide", "operator", "observer", "reader", "annotator", "camera", "scanner", "smiles"}
)
_MOST_CHOICES = 8


def guess_label_columns(
    table: Table, keys: list[str], options: DataOptions, sizes: Array
) -> list[str]:
    """One column with the label, one per class, or none in a file of groups.

    ``keys`` name the bags, and ``sizes`` is the size of each row's bag, or 0.
    """
    asides = {*keys, *evident_groups(list(table.columns)), table.find(options.group or "")}
    asides.update(map(table.find, options.ignore))
    others = [name for name in table.columns if name not in asides]
    for usual in USUAL_NAMES["label"]:
        if table.keys.get(usual) in others:
            return [table.keys[usual]]
    others = [name for name in others if table.texts(name).values]
    if len(others) > 1:
        others = [
            name
            for name in others
            if name_key(name) not in _REMARKS
            and not (table.headed and IDENTIFIER.fullmatch(name_key(name)))
        ]
    if len(others) == 1 or (not others and any(name not in keys for name in asides if name)):
        return others
    if not others:
        raise InputError(f"{table.path} names the bags but has no labels. Add a column 'label'.")
    parsed = {name: values_of(table, name, options) for name in others}
    words = [name for name in others if not parsed[name].numeric]
    numbers = {name: parsed[name].numbers for name in others if name not in words}
    total = proportions.total_column(table, list(numbers), options, sizes)
    if total and not options.total and not _is_a_total(table, total, numbers):
        total = None
    parts = {name: values for name, values in numbers.items() if name != total}
    coded = [name for name in parts if not total and len(table.texts(name).values) <= 10]
    if options.label_kind in (None, "class", "set") and (one := _class_column(table, words, coded)):
        return [one]
    if len(parts) == 1 and (not words or options.total or options.label_kind in _AMOUNTS):
        return list(parts)
    if one := _amount_column(table, words, parts, options):
        return [one]
    if options.label_kind in ("number", "grade"):
        raise _question(table, words, parts, options)
    whole = numbers[total] if total else sizes
    if shares := _share_columns(table, parts, whole, alone=not words):
        return shares
    if options.label_kind is not None and len(parts) > 1:
        return list(parts)
    raise _question(table, words, parts, options)


def _is_a_total(table: Table, name: str, numbers: dict[str, Array]) -> bool:
    """A column called 'count' is the label itself, unless another could be a part of it."""
    return any(
        proportions.is_called_share(table, other)
        or not is_named_measure(other)
        or proportions.is_called_count(other)
        for other in numbers
        if other != name
    )


def _amount_column(
    table: Table, words: list[str], parts: dict[str, Array], options: DataOptions
) -> str | None:
    """The one column that is called like the stated kind of label. If none is stated, the one
    column of measurements or counts, where the words beside it only say who, where or when."""
    called = []
    if options.label_kind == "grade" or options.grades:
        called = [name for name in (*words, *parts) if _GRADE_WORDS.intersection(name_words(name))]
    elif options.label_kind == "count":
        counts = [name for name in parts if proportions.is_called_count(name)]
        called = counts if all(is_named_measure(n) for n in parts if n not in counts) else []
    elif options.label_kind is None and len(parts) == 1:
        aside = all(_is_bookkeeping(table, name) for name in words)
        called = [name for name in parts if aside and name_key(name) != "age"]
    return called[0] if len(called) == 1 else None


def _is_bookkeeping(table: Table, name: str) -> bool:
    named_so = is_named_set(name) or is_named_serial(name) or name_key(name) in _SOURCES
    return named_so or are_written_dates(table.texts(name).values)


def _class_column(table: Table, words: list[str], coded: list[str]) -> str | None:
    """The only column that is called like a label, or the only words if one is like 'healthy'."""
    varied = [name for name in words if len(table.texts(name).values) > 1]
    called = [name for name in varied if _LABEL_WORDS.intersection(name_words(name)[-1:])]
    called = called or [name for name in coded if name_key(name) in _LABEL_WORDS - {"disease"}]
    if called:
        return called[0] if len(called) == 1 else None
    varied = [name for name in varied if name_key(name) not in _SEX]
    background = find_background(table.texts(varied[0]).values) if len(varied) == 1 else None
    # 'No', 'none' and 'other' are as usual in a patient's history as in a label.
    telling = background and background.casefold() not in ("none", "no", "false", "other")
    return varied[0] if telling else None


def _share_columns(
    table: Table, parts: dict[str, Array], whole: Array, *, alone: bool
) -> list[str]:
    """The columns that their sums or their names show to be shares or marks, if any do."""
    names = list(parts)
    called = [name for name in names if proportions.is_called_share(table, name)]
    counted = [name for name in names if proportions.is_called_count(name)]
    subsets = [names, called, counted]
    # One column, such as an age, may be a bystander. Among marks of 0 and 1 it is a class.
    if 2 < len(names) <= 30 and not all(map(_are_marks, parts.values())):
        subsets += [[other for other in names if other != name] for name in names]
    for subset in (subset for subset in subsets if len(subset) > 1):
        if _add_up(np.column_stack([parts[name] for name in subset]), whole):
            return subset
    if len(called) == 1:
        return called if alone else []
    if not (subset := called or (names if alone else [])):
        return []
    values = np.nan_to_num(np.column_stack([parts[name] for name in subset]))
    sums = values.sum(axis=1)
    if called or _are_marks(values):
        return subset if not called or np.median(sums) <= 102 else []
    # In 'n_buyers, n_customers' one count may include the other.
    nested = len(values) >= 5 and (values == values.max(axis=1, keepdims=True)).all(axis=0).any()
    return subset if sums.max() <= 1.02 or (counted == names and not nested) else []


def _are_marks(values: Array) -> bool:
    return bool(np.isin(np.nan_to_num(values), (0, 1)).all())


def _add_up(values: Array, whole: Array) -> bool:
    """Whether most rows add up to 1, to 100 or to their ``whole``, and no one column does."""
    given = ~np.isnan(values).all(axis=1)
    sums, slack = np.nansum(values[given], axis=1), proportions.tolerance(values.shape[1])
    rounded = (abs(sums - 1) <= slack) | (abs(sums / 100 - 1) <= slack)
    exact = (sums == whole[given]) & (sums > 0)
    return bool(given.any() and max(rounded.mean(), exact.mean()) > 0.6)


def _question(
    table: Table, words: list[str], parts: dict[str, Array], options: DataOptions
) -> InputError:
    """The error whose remedy lists the ways to read the file, the likeliest first."""
    words = [] if options.label_kind in _AMOUNTS and parts else words
    choices = [Option("label", name) for name in (*words, *parts)][:_MOST_CHOICES]
    counts = {name: values for name, values in parts.items() if not (values % 1 > 0).any()}
    measured = any(is_named_measure(n) and not proportions.is_called_count(n) for n in parts)
    measured |= options.label_kind in ("number", "grade")
    marks = all(map(_are_marks, parts.values()))
    if len(parts) > 1 and not measured:
        kind = "set" if marks else "count" if len(counts) == len(parts) else "fraction"
        choices.insert(len(words) if marks else len(choices), Option("label_kind", kind))
    if len(counts) == len(parts) == 2 and not (measured or marks):
        (_, part), (name, whole) = sorted(counts.items(), key=lambda item: np.nansum(item[1]))
        if not (part > whole).any():
            choices.insert(len(words), Option("total", name))
    endings = {
        "label_kind": " for a class per column",
        "total": " for a count out of it",
    }
    pieces = [
        piece
        for at, choice in enumerate(choices)
        for piece in (", or " * bool(at), choice, endings.get(choice.name, ""))
    ]
    cause = f"Which column of {table.path} holds the label?"
    return InputError(cause, Message.joined("Use ", *pieces, "."))

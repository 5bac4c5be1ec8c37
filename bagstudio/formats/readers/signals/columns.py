"""What the columns of a log are for: channels, labels, or facts about a whole series."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.core.messages import ONE_OF, Message, Option
from bagstudio.core.texts import Texts
from bagstudio.core.words import listed, quoted
from bagstudio.formats.labels.bag_labels import class_cells
from bagstudio.formats.readers.signals.log_file import LogFile
from bagstudio.formats.readers.signals.times import is_counter, is_named_time
from bagstudio.formats.roles.leaks import USE_ANYWAY
from bagstudio.formats.spelling import (
    IDENTIFIER,
    ROLE_NAMES,
    USUAL_NAMES,
    evident_groups,
    is_named_serial,
    name_key,
    named,
)
from bagstudio.media.recordings.signals.kernels import MOST_CHANNELS

ROLES = ("label", "instance_label", "truth", "group")
_ANSWERS = frozenset({"anomaly", "is_anomaly", "fault", "failure", "event", "annotation", "attack"})
_CONSTANT = "it does not change over time"
# A column with more different values is a measurement, and no flag or label.
_FEW_VALUES = 20


@dataclass(frozen=True, eq=False)
class Columns:
    """What is needed of a file once its log is in the cache.

    Parameters
    ----------
    numeric : each column of numbers, with why it is no channel, or "".
    roles : the column of each of ``ROLES`` that the file has.
    facts : the columns that have one cell for each series, with those cells.
    marks : the columns of roles that change within a series, with a cell for each row of the log.
    """

    numeric: Mapping[str, str]
    roles: Mapping[str, str]
    facts: Mapping[str, Texts]
    marks: Mapping[str, Texts]
    time: tuple[str, ...]
    bag: tuple[str, ...]
    notes: tuple[str, ...]


def columns_of(file: LogFile, options: DataOptions) -> Columns:
    table, log = file.table, file.log
    starts = np.array([series.first for series in log.series])
    roles = {role: name for role in ROLES if (name := _role_column(file, role, options))}
    numeric = {
        name: _objection(name, values, starts)
        for name, values in zip(log.columns, log.values, strict=True)
    }
    facts, marks = {}, {}
    for name in table.columns:
        steady = name not in file.time and numeric.get(name, _CONSTANT) == _CONSTANT
        if steady or name in roles.values():
            cells = table.texts(name)[file.rows]
            whole = name not in (roles.get("instance_label"), roles.get("truth"))
            if whole and (firsts := _per_series(cells, starts, file.rows)) is not None:
                facts[name] = firsts
            elif name == roles.get("group"):
                marks[name] = cells
            elif name in roles.values():
                _refuse_measurements(file, name, options)
                marks[name] = class_cells(table, name, options, ())[file.rows]
    answers = [cells for name, cells in marks.items() if name != roles.get("group")]
    for name, values in zip(log.columns, log.values, strict=True):
        if name in roles.values():
            del numeric[name]
        elif not numeric[name] and any(_copies(values, cells.codes) for cells in answers):
            numeric[name] = "it gives the label away"
    return Columns(numeric, roles, facts, marks, file.time, file.bag, file.notes)


def chosen_channels(
    files: Sequence[Columns], options: DataOptions
) -> tuple[tuple[str, ...], list[str]]:
    """The channels that are asked for, or else the columns that are curves; and notes on it."""
    spelled = {name_key(name): name for file in reversed(files) for name in file.numeric}
    asked = list(options.given().get("channels", ()))
    if asked:
        if options.given().get("channel_scales"):
            return tuple(asked), []
        lists = ([one] if name_key(one) in spelled else one.split(",") for one in asked)
        names = [name.strip() for some in lists for name in some]
        for name in names:
            if name_key(name) not in spelled:
                cause = f"There is no column of numbers {quoted(name)}."
                raise InputError(cause, ONE_OF, Option("channels"), listed(spelled.values(), 12))
        return _checked([spelled[name_key(name)] for name in names]), []
    ignored, forced = ({*map(name_key, names)} for names in (options.ignore, options.feature))
    present = Counter(name_key(name) for file in files for name in file.numeric)
    reasons: dict[str, set[str]] = {key: set() for key in present if key not in ignored}
    for file in files:
        for name, reason in file.numeric.items():
            reasons.get(name_key(name), set()).add(reason)
    left_out: dict[str, list[str]] = {}
    channels = []
    for key, own in reasons.items():
        # A curve in one file is a channel in all, as a sensor may be stuck in some.
        reason = min(own - {_CONSTANT} or own)
        reason = reason if 2 * present[key] >= len(files) else "most files lack it"
        if key in forced or not reason:
            channels.append(spelled[key])
        else:
            left_out.setdefault(reason, []).append(spelled[key])
    if not channels:
        raise InputError(
            f"No column is a curve over time. There are: {listed(spelled.values(), 12)}.",
            "Name some with {channels}.",
        )
    notes: list[str] = [
        Message(f"Not a channel, as {reason}: {listed(names, 8)}.", USE_ANYWAY)
        for reason, names in left_out.items()
    ]
    return _checked(channels), notes


def _checked(channels: list[str]) -> tuple[str, ...]:
    if len(channels) > MOST_CHANNELS:
        cause = f"There are {len(channels):,} channels; the limit is {MOST_CHANNELS}."
        raise TooLargeError(cause, "Choose some with {channels}, or read the data as a table.")
    return tuple(dict.fromkeys(channels))


def _role_column(file: LogFile, role: str, options: DataOptions) -> str | None:
    """The column that an option names, or else one with a usual name that no option names."""
    table, asked = file.table, getattr(options, role)
    if asked is not None:
        return table.find(asked) if named(asked) else None
    taken = (*file.bag, *file.time, *options.ignore, *options.feature)
    taken += (*options.given().get("channels", ()), *(getattr(options, own) or "" for own in ROLES))
    free = [key for key in table.keys if key not in map(name_key, taken)]
    if role == "group":
        return next((table.keys[key] for key in evident_groups(free)), None)
    found = next((table.keys[key] for key in USUAL_NAMES[role] if key in free), None)
    if found is None and role == "label" and options.labels is None:
        flags = (table.keys[key] for key in free if key in _ANSWERS)
        return next((name for name in flags if len(table.texts(name).values) <= _FEW_VALUES), None)
    return found


def _refuse_measurements(file: LogFile, name: str, options: DataOptions) -> None:
    many = name in file.log.columns and len(file.table.texts(name).values) > _FEW_VALUES
    if many and options.label_kind != "class":
        raise InputError(
            f"{file.table.path}: {quoted(name)} changes over time, so it has to hold classes, "
            "but it holds many numbers.",
            "Give each bag one number, or use {label_kind:class} or {ignore:{}}.",
            name,
        )


def _objection(name: str, values: Array, starts: Array) -> str:
    """Why a column of numbers is no channel, or ""."""
    key = name_key(name)
    if not (np.fmax.reduceat(values, starts) > np.fmin.reduceat(values, starts)).any():
        return _CONSTANT
    if key in ROLE_NAMES | _ANSWERS and len(np.unique(values[:10_000])) <= _FEW_VALUES:
        return "it is named like a label"
    counts = IDENTIFIER.fullmatch(key) or is_named_serial(name) or is_named_time(name)
    if is_named_time(name, clearly=True) or ((counts or len(key) == 1) and is_counter(values)):
        return "it only counts the rows or the time"
    # The time that is left until a failure is known only afterwards.
    steps = np.diff(values[:10_000])
    if len(steps) > _FEW_VALUES and (steps == -1).mean() > 0.9:
        return "it counts down"
    return ""


def _per_series(cells: Texts, starts: Array, rows: Array) -> Texts | None:
    """Each series' cell, if it stands in all of its rows, or only in its first in the file."""
    low, high = np.minimum.reduceat(cells.codes, starts), np.maximum.reduceat(cells.codes, starts)
    filled = np.add.reduceat(cells.codes >= 0, starts, dtype=int)
    written = np.minimum.reduceat(np.where(cells.codes >= 0, rows, rows.max() + 1), starts)
    once = (filled == 1) & (written == np.minimum.reduceat(rows, starts))
    return Texts(high, cells.values) if ((low == high) | once).all() else None


def _copies(values: Array, codes: Array) -> bool:
    """Whether a column of a few values says exactly which rows have the commonest label."""
    if len(np.unique(values[:10_000])) > _FEW_VALUES:
        return False
    usual = codes == np.bincount(codes + 1).argmax() - 1
    levels = np.unique(values[usual])
    return len(levels) == 1 and not usual.all() and not (values[~usual] == levels[0]).any()

"""A file of events: rows of bag, start, end and class, as people and programs save them."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed, quoted
from bagstudio.formats.days import readings
from bagstudio.formats.labels.matching import match
from bagstudio.formats.registry import read_table
from bagstudio.formats.spelling import name_words, unify
from bagstudio.formats.table.numbers import MISSING, number, telling_marks
from bagstudio.formats.table.table import ReadRequest, Table
from bagstudio.media.stretches.units import SECONDS

# The words in a column's name that give it a role, the clearest first.
_WORDS = {
    "start": "start onset begin beginning from first time timestamp at t position",
    "end": "end offset stop finish to until last",
    "length": "duration length dur",
    "class": "class label event type category kind annotation species tag",
    "bag": "bag file filename clip recording document series video path name",
}
_LAYOUT = "Give it the columns bag, start, end and class."
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class EventRows:
    """What a file says, with a row for each event and each bag that it may lie in.

    Parameters
    ----------
    bags, lines : each row's bag, and its number in the file.
    starts, ends : in the data's unit; NaN where a row only says that its bag has no event.
    classes : missing where the file names none.
    dated : whether the times are dates, as seconds since 1970.
    """

    bags: Array
    lines: Array
    starts: Array
    ends: Array
    classes: Texts
    dated: bool
    notes: tuple[str, ...]


def read_events(path: Path, dataset: Dataset) -> EventRows:
    """Read a file of events, and find the dataset's bags that its rows name."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.", "Check {events}.")
    table, roles = _with_roles(path, dataset)
    notes = list(table.notes)
    starts, dated = _places(table, roles["start"], dataset)
    ends = starts
    if "end" in roles:
        ends = _places(table, roles["end"], dataset)[0]
    elif "length" in roles:
        ends = starts + _places(table, roles["length"], dataset)[0]
    if len(wrong := np.flatnonzero(np.isnan(starts) & ~np.isnan(ends))):
        raise table.fault(wrong, roles["start"], "the event has no start", "Fill it in.")
    if len(wrong := np.flatnonzero(ends < starts)):
        column = roles.get("end") or roles["length"]
        raise table.fault(wrong, column, "{} ends the event before it starts", "Correct it.")
    classes = Texts.of([None] * len(table))
    if "class" in roles:
        classes = unify(table.texts(roles["class"]), dataset.classes)
    owners = _owners(table, roles.get("bag"), dataset, notes)
    rows = np.repeat(np.arange(len(table)), [len(some) for some in owners])
    return EventRows(
        bags=np.array([bag for some in owners for bag in some], int),
        lines=table.lines[rows],
        starts=starts[rows],
        ends=np.fmax(starts, ends)[rows],
        classes=classes[rows],
        dated=dated,
        notes=tuple(notes),
    )


def _with_roles(path: Path, dataset: Dataset) -> tuple[Table, dict[str, str]]:
    """The table and its columns by role: from their names, else from their order."""
    expected = frozenset(word for words in _WORDS.values() for word in words.split())
    table = read_table(path, ReadRequest(expected=expected, lookup=True))
    first = [name for name in table.columns if not np.isnan(SECONDS.parse(name))]
    if first:
        options = DataOptions(header_row=0, sheet=table.written.sheet)
        table = read_table(path, ReadRequest(options, lookup=True))
    timed = [name for name in table.columns if _holds_times(table.texts(name))]
    roles = _by_name(table.columns if table.headed else (), timed)
    free = [name for name in table.columns if name not in roles.values()]
    counts = {name: len(set().union(*_bags_named(table.texts(name), dataset)[0])) for name in free}
    # Numbers may be like the names of bags by accident, as times and pandas' index are.
    likely = [n for n in free if n not in timed] or free[: len(timed) > 2 and not table.headed]
    likely = [roles.pop("bag")] if "bag" in roles else likely
    if likely and (likely[0] not in counts or counts[max(likely, key=counts.__getitem__)]):
        roles["bag"] = max(likely, key=lambda name: counts.get(name, 0))
    elif not table.headed and len(timed) > 2:
        roles["bag"] = timed[0]
    free = [name for name in table.columns if name not in roles.values()]
    if "start" not in roles:
        times = [n for n in free if n in timed and not (table.headed and n.startswith("unnamed"))]
        if not times or (table.headed and len(times) != 2):
            cause = f"{path} has no column with the events' start. It has {listed(table.columns)}."
            raise InputError(cause, _LAYOUT)
        roles.update(zip(("start", "end"), times, strict=False))
    rest = [name for name in free if name not in roles.values()]
    after = list(table.columns)[list(table.columns).index(roles["start"]) :]
    worded = [name for name in rest if name in after and not (table.headed and name in timed)]
    if "class" not in roles and len(worded) == 1:
        roles["class"] = worded[0]
    return table, roles


def _by_name(columns: Collection[str], timed: list[str]) -> dict[str, str]:
    """The roles that names give. "End time" is an end, and "event id" is no class."""
    roles: dict[str, str] = {}
    for role in ("end", "length", "start", "bag", "class"):
        free = [name for name in columns if name not in roles.values()]
        words = _WORDS[role].split()
        fits = [
            (name_words(name) != (word,), rank, name not in timed, len(name), name)
            for rank, word in enumerate(words)
            for name in free
            if word in name_words(name)
            if role != "class" or name_words(name)[-1] not in ("id", "no", "number")
        ]
        if fits:
            roles[role] = min(fits, key=lambda fit: (fit[1] > 3, *fit))[-1]
    return roles


def _holds_times(cells: Texts) -> bool:
    some = [cell for cell in cells.values[:50] if cell.casefold() not in MISSING]
    plain = sum(not np.isnan(SECONDS.parse(cell)) or number(cell) is not None for cell in some)
    return bool(some) and (2 * plain > len(some) or bool(np.isfinite(readings(some)[0]).all()))


def _places(table: Table, column: str, dataset: Dataset) -> tuple[Array, bool]:
    """A column in seconds or characters, NaN where blank; and whether its cells are dates."""
    cells = table.texts(column)
    marks = telling_marks(cells.values)
    mark = "," if marks == {","} or (not marks and table.written.separator == ";") else "."
    unit = next((w for w in reversed(name_words(column)) if w in SECONDS.factors), "s")
    values = []
    for cell in cells.values:
        plain = number(cell, mark)
        values.append(SECONDS.parse(cell) if plain is None else plain * SECONDS.factors[unit])
    known = np.array(values, float)
    blank = np.array([cell.casefold() in MISSING for cell in cells.values], bool)
    dated = bool((~blank).any() and np.isnan(known).all() and re.search(r"\d", cells.values[0]))
    if dated:
        first = min(source.origin for source in dataset.sources)
        both = (days * _DAY for days in readings(cells.values))
        known = min(both, key=lambda times: np.nansum(abs(times - first))).round(3)
    if len(wrong := np.flatnonzero(cells.per_row(~np.isfinite(known) & ~blank, False, bool))):
        remedy = "Write seconds, as 62.5 or 1:02.5; in a document, a number of characters."
        raise table.fault(wrong, column, "{} is no start or end", remedy)
    return cells.per_row(known, np.nan, float), dated


def _owners(table: Table, key: str | None, dataset: Dataset, notes: list[str]) -> list[list[int]]:
    """The bags that each row may speak of. Without a ``key`` column, those of the only file."""
    if key is None:
        if len({source.path or source.name for source in dataset.sources}) > 1:
            cause = (
                f"No column of {table.path} names a bag, such as {listed(dataset.bag_names, 2)}."
            )
            raise InputError(cause, _LAYOUT)
        return [list(range(len(dataset)))] * len(table)
    cells = table.texts(key)
    if len(wrong := np.flatnonzero(cells.codes < 0)):
        raise table.fault(wrong, key, "the event has no bag", "Name its bag in every row.")
    found, ambiguous = _bags_named(cells, dataset)
    if ambiguous:
        fits = [dataset.bag_names[bag] for bag in ambiguous[min(ambiguous)]]
        remedy = Message(f"Write the bag's whole name, such as {listed(fits, 2)}.")
        rows = np.flatnonzero(np.isin(cells.codes, list(ambiguous)))
        raise table.fault(rows, key, "{} fits several bags", remedy)
    strangers = [name for name, bags in zip(cells.values, found, strict=True) if not bags]
    if len(strangers) == len(found):
        raise InputError(
            f"No row of {table.path} names a bag. The bags are called "
            f"{listed(dataset.bag_names, 3)}, and its column {quoted(key)} holds "
            f"{listed(strangers, 3)}.",
            "Check {events}.",
        )
    if strangers:
        count = counted(len(strangers), "name")
        notes.append(f"{count} in {table.path.name} fit no bag: {listed(strangers, 3)}.")
    return [found[code] for code in cells.codes]


def _bags_named(cells: Texts, dataset: Dataset) -> tuple[list[list[int]], dict[int, list[int]]]:
    """For each distinct cell its bag, or all bags of the file that it names; and those in doubt."""
    folder = dataset.inputs[0].resolve().as_posix() if dataset.inputs else ""
    files: dict[str, list[int]] = defaultdict(list)
    for bag in range(len(dataset)):
        for path in {dataset.sources[source].path for source in dataset.sources_of(bag)}:
            files[path.as_posix() if path else ""].append(bag)
    singles = {name: [bag] for bag, name in enumerate(dataset.bag_names)}
    found: list[list[int]] = [[] for _ in cells.values]
    ambiguous: dict[int, list[int]] = {}
    for named, above in ((singles, folder), (files, "")):
        bags, progress = list(named.values()), True
        # A bag takes one spelling at a time, and a file may spell it in several ways.
        while progress:
            left = [at for at, some in enumerate(found) if not some and at not in ambiguous]
            matches = match([cells.values[at] for at in left], list(named), above)
            ambiguous |= {left[at]: [bags[n][0] for n in f] for at, f in matches.ambiguous.items()}
            for at, place in zip(left, matches.bags, strict=True):
                found[at] = bags[place] if place >= 0 else []
            progress = max(matches.bags, default=-1) >= 0
    return found, ambiguous

"""Take events, each a stretch of a recording or a document, as truth or as instance labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import IMPLICIT, find_background
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.messages import ONE_OF, Message, Option
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, figure, listed, quoted
from bagstudio.formats.annotations.event_file import EventRows, read_events
from bagstudio.formats.registry import format_of
from bagstudio.formats.spelling import NONE, named
from bagstudio.formats.table.table import NoRowsError
from bagstudio.media.lookup import medium_of
from bagstudio.media.stretches.units import is_dated

#: The class of events for which neither the file nor their bag's label names one.
EVENT = "event"
_ROLES = ("truth", "labels")
# To be trained on, an instance shares at least this part of itself or of the event with it.
_CLEARLY = 0.5


@dataclass(frozen=True, eq=False)
class Events:
    """The events of a dataset, by bag, in the unit of its exports.

    Parameters
    ----------
    bags, starts, ends, classes : a value for each event.
    listed : whether the file speaks of each bag, if only to say that it has no event.
    """

    bags: Array
    starts: Array
    ends: Array
    classes: Texts
    listed: Array
    notes: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset, path: Path) -> "Events":
        """Read the file, and keep the events that lie in their bags."""
        rows = read_events(path, dataset)
        starts, ends, inside = _laid(rows, dataset, path)
        given = ~np.isnan(starts)
        notes, lost = rows.notes, np.setdiff1d(rows.lines[given], rows.lines[inside])
        if len(lost):
            cause = f"{counted(len(lost), 'event')} in {path.name} lie outside their bags"
            notes += (f"{cause}, such as that in row {lost[0]}.",)
        kept = np.flatnonzero(inside)[np.lexsort((starts[inside], rows.bags[inside]))]
        bags = rows.bags[kept]
        classes = rows.classes[kept].filled_from(_own_classes(dataset)[bags])
        spoken = np.isin(np.arange(len(dataset)), rows.bags)
        return cls(bags, starts[kept], ends[kept], classes, spoken, notes)

    def of_bag(self, bag: int) -> range:
        return range(*np.searchsorted(self.bags, [bag, bag + 1]))

    def complete(self, dataset: Dataset) -> Array:
        """The bags in which all that no event covers is background.

        That is none if the file marks the background too, and none whose label says that it holds
        something while the file does not speak of it.
        """
        labels = dataset.labels
        if dataset.background in self.classes.values:
            return np.zeros(len(dataset), bool)
        if dataset.background is None and set(self.classes.values) >= set(dataset.classes) != set():
            return np.zeros(len(dataset), bool)
        holds = (labels.values[:, labels.classes != dataset.background] > 0).any(axis=1)
        return np.asarray(self.listed | ~(holds & labels.stated & ~labels.measured))


def is_named_events(path: Path) -> bool:
    """Whether a file is a table with a name such as ``events.csv`` or ``test_events.xlsx``."""
    named_so = re.match(r"([^.]*[ _-])?events\.", path.name.lower())
    return bool(named_so) and format_of(path) in ("delimited", "spreadsheet")


def with_events(dataset: Dataset, options: DataOptions, *, applying: bool = False) -> Dataset:
    """The dataset with the events that the options name, else those of its folder's ``events.csv``.

    They are truth. They are labels too where the options say so, or where nothing else is labelled
    and no model is being applied.
    """
    if not medium_of(dataset).has_axis:
        if named(options.events) or options.events_as:
            cause = "Only recordings and documents have events, and this was read as neither."
            raise InputError(cause, "Leave out {events}, or say what the data is with {as_}.")
        return dataset
    role = options.events_as and options.events_as.strip().lower()
    if role not in (None, *_ROLES):
        cause = f"Events cannot be taken as {quoted(str(options.events_as))}."
        raise InputError(cause, ONE_OF, Option("events_as"), listed(_ROLES))
    path = Path(options.events).absolute() if options.events and named(options.events) else None
    evident = options.events is None and (path := _evident(dataset)) is not None
    if path is None:
        if role:
            raise InputError("There are no events.", "Name their file with {events}.")
        return dataset
    try:
        events = Events.of(dataset, path)
    except InputError as error:
        if not evident or role:
            raise
        unread = Message(f"The events in {path.name} were left out.", error.message)
        return dataset if isinstance(error, NoRowsError) else dataset.with_notes(unread)
    role = role or ("truth" if applying or dataset.labels.labelled.any() else "labels")
    notes = list(events.notes)
    if evident:
        use = "truth, only for scoring" if role == "truth" else "the labels"
        cause = f"The events in {path.name} are {use};"
        notes.append(Message(cause, "{} turns this off.", Option("events", NONE)))
    dataset = replace(
        dataset.with_notes(*notes),
        recipe=dataset.recipe.having(events=str(path), events_as=role),
        inputs=tuple(dict.fromkeys((*dataset.inputs, path))),
    )
    dataset = replace(dataset, truth=_marks(dataset, events, 0))
    return _as_labels(dataset, events) if role == "labels" else dataset


def background_for(dataset: Dataset, events: Events) -> str:
    """What to call the instances that no event covers."""
    if dataset.labels.measured.any():
        return "background"
    return dataset.background or find_background(events.classes.values) or IMPLICIT


def shared_lengths(starts: Array, ends: Array, start: float, end: float) -> Array:
    """How much of an event lies in each stretch; -1 where none does. An event of no length lies in
    the stretches that start at it, and not in those that end at it.

    >>> shared_lengths(np.array([0, 2, 4]), np.array([2, 4, 6]), 2, 2).tolist()
    [-1, 0, -1]
    """
    shared = np.minimum(ends, end) - np.maximum(starts, start)
    return np.where((shared > 0) | ((starts <= start) & (start < ends)), shared, -1)


def _evident(dataset: Dataset) -> Path | None:
    files = sorted(dataset.inputs[0].glob("[eE][vV][eE][nN][tT][sS].*")) if dataset.inputs else []
    return next(filter(is_named_events, files), None)


def _extents(dataset: Dataset) -> tuple[Array, Array]:
    places = medium_of(dataset).places()
    return np.asarray(places["start"], float), np.asarray(places["end"], float)


def _laid(rows: EventRows, dataset: Dataset, path: Path) -> tuple[Array, Array, Array]:
    """The rows' starts and ends as exports give places, and whether each lies in its bag.

    Times count as the data's own do, or from each bag's start if more events then fit.
    """
    bags, (starts, ends) = dataset.bags, _extents(dataset)
    assert bags.frames is not None
    first, last = -bags.max(-starts)[rows.bags], bags.max(ends)[rows.bags]
    own = [dataset.sources[frame] for frame in bags.frames[bags.offsets[:-1]]]
    origins = np.array([source.origin if is_dated(source) else 0 for source in own])
    shifts = [-origins[rows.bags]]
    if not rows.dated and len(np.unique(rows.lines)) == len(rows.lines):
        shifts.append(np.where(origins[rows.bags] != 0, 0, first))
    elif not rows.dated and origins.any():
        shifts.append(origins.min() - origins[rows.bags])
    fits = [(rows.ends + shift >= first) & (rows.starts + shift <= last) for shift in shifts]
    best = int(np.argmax([inside.sum() for inside in fits]))
    given = np.flatnonzero(~np.isnan(rows.starts))
    if 2 * len(np.unique(rows.lines[fits[best]])) < len(np.unique(rows.lines[given])):
        at = given[~fits[best][given]][0]
        start = rows.starts[at] + rows.dated * shifts[best][at]
        raise InputError(
            f"Most events in {path} lie outside their bags. That in row {rows.lines[at]} starts at "
            f"{figure(start)}, and "
            f"{quoted(dataset.bag_names[rows.bags[at]])} runs from {figure(first[at])} to "
            f"{figure(last[at])}. Give times in seconds, and places in a document in characters."
        )
    # An event at the very end belongs to the last instance.
    starts = np.minimum((rows.starts + shifts[best]).round(6), np.nextafter(last, -np.inf))
    return starts, (rows.ends + shifts[best]).round(6), fits[best]


def _own_classes(dataset: Dataset) -> Texts:
    """The class of each bag's unnamed events: its own, else the only one but the background."""
    others = [name for name in dataset.classes if name != dataset.background]
    usual = others[0] if len(others) == 1 else EVENT
    own = Texts(dataset.labels.codes, dataset.classes).tolist()
    return Texts.of(name if name in others else usual for name in own)


def _overlaps(dataset: Dataset, events: Events) -> Iterator[tuple[int, Array, Array]]:
    """Each event, the instances that overlap it, and what part of the shorter the two share."""
    starts, ends = _extents(dataset)
    for bag in np.unique(events.bags).tolist():
        own = dataset.bags.rows(bag)
        order = own.start + np.argsort(starts[own], kind="stable")
        firsts, reach = starts[order], np.maximum.accumulate(ends[order])
        for event in events.of_bag(bag):
            start, end = events.starts[event], events.ends[event]
            rows = order[np.searchsorted(reach, start) : np.searchsorted(firsts, end, "right")]
            shared = shared_lengths(starts[rows], ends[rows], start, end)
            shorter = np.minimum(ends[rows] - starts[rows], end - start)
            parts = np.divide(shared, shorter, out=np.ones(len(rows)), where=shorter > 0)
            yield event, rows[shared >= 0], parts[shared >= 0]


def _marks(dataset: Dataset, events: Events, least: float) -> Texts:
    """Each instance's class: that of the event that it shares most with, else the background. One
    that shares less than the ``least`` part has none."""
    background = background_for(dataset, events)
    values = tuple(dict.fromkeys([*events.classes.values, background]))
    codes = np.where(events.complete(dataset)[dataset.bags.bag_of], values.index(background), -1)
    most = np.zeros(len(codes))
    for event, rows, parts in _overlaps(dataset, events):
        better = parts > most[rows]
        rows, parts = rows[better], parts[better]
        codes[rows], most[rows] = np.where(parts >= least, events.classes.codes[event], -1), parts
    return Texts.of(Texts(codes.astype(np.int32), values).tolist())


def _as_labels(dataset: Dataset, events: Events) -> Dataset:
    """A bag that neither the file nor a label speaks of may just not have been looked at."""
    marks, silent = _marks(dataset, events, _CLEARLY), ~(events.listed | dataset.labels.labelled)
    marks = Texts(np.where(silent[dataset.bags.bag_of], -1, marks.codes), marks.values)
    classes = sorted({*dataset.classes, *marks.values})
    labels = replace(dataset.labels.with_classes(classes), instances=marks.codes_in(classes))
    background = background_for(dataset, events)
    dataset = replace(
        dataset, labels=labels, background=background if background in classes else None
    )
    if silent.any():
        count = medium_of(dataset).nouns.count_bags(int(silent.sum()))
        dataset = dataset.with_notes(
            f"The events say nothing of {count}, which stay unlabelled. A row with only a name "
            "says that there is no event."
        )
    return dataset

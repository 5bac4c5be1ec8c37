"""Flow cytometry (FCS 2.0 to 3.1): an instance per event, in linear and compensated values."""

import re
import struct
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from flowio import FlowData
from flowio.exceptions import FlowIOException

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, explained
from bagstudio.core.words import counted, quoted
from bagstudio.formats import limits
from bagstudio.formats.spelling import name_key, tidy
from bagstudio.formats.table.table import NoRowsError, ReadRequest, Table

# When an event was recorded says which sample it is from, and nothing of the cell.
_BOOKKEEPING = re.compile(
    r"(hdr.?)?t|time.?(stamp|[lm]s[bw]|\d)?|event.?(#|no|number|count)?", re.I
)
# What FlowJo puts between a detector and its marker.
_BETWEEN = " :: "
_DAMAGE = (
    FlowIOException, ArithmeticError, EOFError, LookupError, NotImplementedError, TypeError,
    ValueError, re.error, struct.error,
)  # fmt: skip


def read_table(path: Path, request: ReadRequest) -> Table:
    limits.check_size(path, path.stat().st_size)
    with (
        explained(_DAMAGE, f"{path} cannot be opened as FCS", "Export it again as FCS 3.1."),
        warnings.catch_warnings(action="ignore"),
        path.open("rb") as file,
    ):
        # Many cytometers put the end of the data one byte too far.
        data = FlowData(file, ignore_offset_error=True, nextdata_offset=0)
        if not data.event_count:
            raise NoRowsError(f"{path} holds no events. Export it again.")
        limits.check_shape(path, data.event_count, data.channel_count)
        # This undoes logarithmic amplifiers ($PnE) and gains ($PnG).
        events = data.as_array()
        if events.shape != (data.event_count, len(data.pnn_labels)):
            raise ValueError("its counts of events and channels do not fit its data")
        further = int(data.text.get("nextdata", 0))
    detectors = [tidy(name) for name in data.pnn_labels]
    notes = [_compensate(path, events, detectors, data.text)]
    if further:
        notes.append("Read only the first data set of each FCS file.")
    names = _as_expected(_column_names(detectors, data.pns_labels), request.expected, notes)
    table = Table.of(path, events, {}, names)
    pairs = zip(table.columns, detectors, strict=True)
    aside = tuple(name for name, detector in pairs if _BOOKKEEPING.fullmatch(detector))
    return replace(table, suggested=DataOptions(ignore=aside), notes=tuple(filter(None, notes)))


def with_common_names(tables: list[Table]) -> list[Table]:
    """The files' tables with one name for each detector: the one that most of them give it.

    Markers are typed in for each run, so they vary within a study. Files that have a marker on
    another detector are of another panel; those keep their names, and so are refused.
    """
    counts = Counter(name for table in tables for name in table.columns)
    usual = {_detector(name): name for name, _ in reversed(counts.most_common())}
    homes = {name_key(name.partition(_BETWEEN)[2]) for name in usual.values()} - {""}
    others = [name for name in counts if name != usual[_detector(name)]]
    if any(
        name_key(name.partition(_BETWEEN)[2]) in homes for name in others if _differs(name, usual)
    ):
        return tables
    notes = tuple(
        f"Read {quoted(name)} in {counted(counts[name], 'file')} as "
        f"{quoted(usual[_detector(name)])}. Check that the stain is the same."
        for name in others
        if _differs(name, usual)
    )
    return [
        replace(
            table,
            columns={usual[_detector(name)]: cells for name, cells in table.columns.items()},
            notes=(*notes, *table.notes),
        )
        for table in tables
    ]


def _detector(name: str) -> str:
    return name.partition(_BETWEEN)[0]


def _differs(name: str, usual: dict[str, str]) -> bool:
    return name_key(name) != name_key(usual[_detector(name)])


def _column_names(detectors: list[str], markers: list[str]) -> list[str]:
    """Each detector ($PnN) with its marker ($PnS), if it has one: "PE-A :: CD38"."""
    return [
        detector
        if marker in ("", detector) or _BOOKKEEPING.fullmatch(detector)
        else f"{detector}{_BETWEEN}{marker}"
        for detector, marker in zip(detectors, map(tidy, markers), strict=True)
    ]


def _as_expected(names: list[str], expected: frozenset[str], notes: list[str]) -> list[str]:
    """The names, with a model's own for a detector whose marker is called otherwise here."""
    keys, names = [name_key(_detector(name)) for name in names], list(names)
    markers = [name_key(name.partition(_BETWEEN)[2]) for name in names]
    for wanted in sorted(expected - set(map(name_key, names))):
        fitting = [key for key in keys if f"{wanted}_".startswith(f"{key}_")]
        at = keys.index(max(fitting, key=len)) if fitting else None
        if at is None or name_key(names[at]) in expected:
            continue
        marker = wanted[len(keys[at]) + 1 :]
        if not marker or marker not in markers:
            notes.append(
                f"The marker of {quoted(names[at])} had another name in training. "
                "Check that the stain is the same."
            )
            names[at] = f"{_detector(names[at])}{_BETWEEN * bool(marker)}{marker}"
    return names


def _compensate(path: Path, events: Array, detectors: list[str], keywords: dict[str, str]) -> str:
    """Take the spillover out of the events, in place, and say what was done.

    A row of the matrix is one dye's signal in each detector, so recorded = true · matrix.
    """
    text = keywords.get("spillover") or keywords.get("spill") or ""
    first, *cells = (tidy(cell) for cell in text.strip().rstrip(",").split(","))
    if first in ("", "0"):
        return ""
    problem, remedy = f"The spillover matrix of {path} is faulty", "Export the file again."
    with explained((ValueError,), problem, remedy):
        count = int(first)
        matrix = np.array(cells[count:], float).reshape(count, count)
        unmixing = np.linalg.inv(matrix)
    if not np.isfinite(unmixing).all():
        raise InputError(f"{problem}. {remedy}")
    # Some programs give a channel's number for its name.
    places = {str(at + 1): at for at in range(len(detectors))}
    places |= {name: at for at, name in enumerate(detectors)}
    if not places.keys() >= set(cells[:count]):
        # FlowJo renames the channels that it has compensated, and may keep the old matrix.
        return "Did not compensate, as the spillover matrix names channels that the file lacks."
    if np.array_equal(matrix, np.eye(count)):
        return ""
    columns = [places[name] for name in cells[:count]]
    events[:, columns] = events[:, columns] @ unmixing
    return "Compensated the fluorescence by each file's spillover matrix."

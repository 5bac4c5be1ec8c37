"""Which rows of a log belong together: those of one drive, one patient or one trial."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message
from bagstudio.core.texts import Texts
from bagstudio.core.words import quoted
from bagstudio.formats.readers.signals.times import Times, runs_on
from bagstudio.formats.roles.bag_column import bag_column
from bagstudio.formats.spelling import PATIENT, USUAL_NAMES, name_key, named
from bagstudio.formats.table.column_values import values_of
from bagstudio.formats.table.numbers import as_features
from bagstudio.formats.table.table import Cells, Numbers, Table
from bagstudio.media.recordings.signals.kernels import MOST_CHANNELS

# A column names series only if they have this many rows on average.
FEWEST_ROWS = 8
_THINGS = re.compile(
    r"(drive|disk|device|machine|engine|unit|asset|serial|series|recording|record|run|trial|trip"
    r"|session|vehicle|turbine|pump|motor|meter|station|animal|file|id)(_?(id|no|nr|number|name))?"
)
_MEASURED = re.compile(r"(sensor|channel|variable|tag|metric|parameter|measurement)(_?name)?")
_ANSWERS = (*USUAL_NAMES["label"], *USUAL_NAMES["instance_label"], *USUAL_NAMES["truth"])
# Pairs are tried among this many of the first columns that could name something.
_PAIRED = 5


class SameTimesError(InputError):
    """Rows that were taken for one series are of several."""


def likely_column(table: Table, times: Times | None, lookup: Table | None) -> str | None:
    """The column of a lone log that seems to name its series: the key of the labels file
    ``lookup``, or one that is called like the things that logs are kept of."""
    free = [name for name in table.columns if name not in (times.columns if times else ())]
    if lookup is not None and (key := bag_column(table, lookup, free)):
        return key
    things = [name for name in free if _THINGS.fullmatch(name_key(name))]
    for name in things + [name for name in free if PATIENT.fullmatch(name_key(name))]:
        cells = table.texts(name)
        together = np.count_nonzero(np.diff(cells.codes)) + 1 == len(cells.values)
        if 1 < len(cells.values) <= len(table) / FEWEST_ROWS and (times or together):
            return name
    return None


def series_columns(table: Table, times: Times | None, options: DataOptions) -> tuple[str, ...]:
    """The columns that tell series apart: those asked for, one called so, or those that have to,
    since the same times come again with each of their values."""
    if not all(map(named, options.bag)):
        return ()
    found = [table.find(name) for name in options.bag]
    if found and all(found):
        return tuple(filter(None, found))
    if usual := next(filter(None, map(table.keys.get, USUAL_NAMES["bag"])), None):
        return (usual,)
    if times is None or (times.values[1:] > times.values[:-1]).all():
        return ()
    moments, at = np.unique(times.values, return_inverse=True)
    if len(moments) > 0.9 * len(table) and not runs_on(times.values):
        return ()
    names = [
        name
        for name, cells in table.columns.items()
        if name not in times.columns and name_key(name) not in _ANSWERS and _may_name(cells)
    ]
    for columns in (*combinations(names, 1), *combinations(names[:_PAIRED], 2)):
        codes = np.zeros(len(table), np.int64)
        for cells in map(table.texts, columns):
            codes = np.unique(codes * len(table) + cells.codes, return_inverse=True)[1]
        if 1 < codes.max() + 1 <= len(table) / 4 and _tells_apart(codes, at, len(moments)):
            return columns
    return ()


def side_by_side(table: Table, times: Times, options: DataOptions) -> Table:
    """A table with a row for each sensor and time, as one with a column for each sensor."""
    key = next((name for name in table.columns if _MEASURED.fullmatch(name_key(name))), None)
    value = table.find("value") or table.find("reading")
    if key is None or value is None or key in (*map(table.find, options.bag), *times.columns):
        return table
    sensors, values = table.texts(key), as_features(values_of(table, value, options).numbers)
    if len(sensors.values) > MOST_CHANNELS or not set(table.columns).isdisjoint(sensors.values):
        return table
    columns = {name: cells for name, cells in table.columns.items() if name not in (key, value)}
    for code, name in enumerate(sensors.values):
        columns[name] = Numbers(np.where(sensors.codes == code, values, np.nan))
    note = Message(f"Each {quoted(key)} is a channel;", "{bag:{}} makes each a bag.", key)
    return replace(table, columns=columns, notes=(*table.notes, note))


def _may_name(cells: Cells) -> bool:
    return isinstance(cells, Texts) or bool(cells.odd) or bool((cells.values[:1000] % 1 == 0).all())


def _tells_apart(codes: Array, moments: Array, count: int) -> bool:
    """Whether times that repeat hardly do so within a value, or else go back only between two."""
    repeated = len(codes) - count
    if repeated > 0.1 * len(codes):
        return bool(len(codes) - len(np.unique(codes * count + moments)) < 0.05 * repeated)
    changes, back = np.diff(codes) != 0, np.diff(moments) < 0
    return bool(changes.sum() == codes.max() and back.any() and changes[back].mean() > 0.9)

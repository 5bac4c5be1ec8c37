"""What a table seems to be, before anyone has said that it holds signals."""

import re

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.formats.readers.signals.columns import MOST_CHANNELS
from bagstudio.formats.readers.signals.log_file import log_of
from bagstudio.formats.readers.signals.times import TimeColumns, Times, is_counter
from bagstudio.formats.roles.bag_column import bag_column
from bagstudio.formats.spelling import PATIENT, name_key
from bagstudio.formats.table.table import Table

_THINGS = re.compile(
    r"(drive|disk|device|machine|engine|unit|asset|serial|series|recording|record|run|trial|trip"
    r"|session|vehicle|turbine|pump|motor|meter|station|animal|file|id)(_?(id|no|nr|number|name))?"
)
_FEWEST_ROWS, _FEWEST_SIGNAL_ROWS = 8, 30


def holds_signals(table: Table) -> bool:
    """Whether there are times, and two signs of curves over them: readings come at even steps,
    they change little from one to the next, and they are nearly all that the table holds."""
    if len(table) < _FEWEST_SIGNAL_ROWS or len(table.columns) > 2 * MOST_CHANNELS:
        return False
    options = DataOptions()
    try:
        times = TimeColumns(options).of(table, list(table.columns))
        if times is None:
            return False
        bag = series_column(table, times, None)
        log = log_of(table, times, options.having(bag=bag)).log
    except InputError:
        return False
    series = max(log.series, key=lambda one: one.last - one.first)
    curves = [row[np.isfinite(row)] for row in log.values[:, series.first : series.last]]
    curves = [curve for curve in curves if len(curve) >= _FEWEST_ROWS and curve.std()]
    smooth = any(np.diff(curve).std() < curve.std() and not is_counter(curve) for curve in curves)
    longest = max(map(len, curves), default=0)
    alone = len(curves) >= len(table.columns) - 3 and longest >= _FEWEST_SIGNAL_ROWS
    return series.even + smooth + alone >= 2


def series_column(table: Table, times: Times | None, lookup: Table | None) -> str | None:
    """The column of a lone log that names its series: the key of the labels file ``lookup``, or
    one that is called like the things that logs are kept of."""
    free = [name for name in table.columns if name not in (times.columns if times else ())]
    if lookup is not None and (key := bag_column(table, lookup, free)):
        return key
    things = [name for name in free if _THINGS.fullmatch(name_key(name))]
    for name in things + [name for name in free if PATIENT.fullmatch(name_key(name))]:
        cells = table.texts(name)
        together = np.count_nonzero(np.diff(cells.codes)) + 1 == len(cells.values)
        if 1 < len(cells.values) <= len(table) / _FEWEST_ROWS and (times or together):
            return name
    return None

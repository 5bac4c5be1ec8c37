"""What a table seems to be, before anyone has said that it holds signals."""

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.formats.readers.signals.log_file import lone_log
from bagstudio.formats.readers.signals.series import FEWEST_ROWS
from bagstudio.formats.readers.signals.times import TimeColumns, is_counter
from bagstudio.formats.table.table import Table
from bagstudio.media.recordings.signals.kernels import MOST_CHANNELS

_FEWEST_SIGNAL_ROWS = 30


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
        log = lone_log(table, times, options, None).log
    except InputError:
        return False
    series = max(log.series, key=lambda one: one.last - one.first)
    curves = [row[np.isfinite(row)] for row in log.values[:, series.first : series.last]]
    curves = [curve for curve in curves if len(curve) >= FEWEST_ROWS and curve.std()]
    smooth = any(np.diff(curve).std() < curve.std() and not is_counter(curve) for curve in curves)
    longest = max(map(len, curves), default=0)
    alone = len(curves) >= len(table.columns) - 3 and longest >= _FEWEST_SIGNAL_ROWS
    return series.even + smooth + alone >= 2

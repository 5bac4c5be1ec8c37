"""What a table seems to be, before anyone has said that it holds signals."""

import re

import numpy as np

from bagstudio.formats.readers.signals.times import Times
from bagstudio.formats.roles.bag_column import bag_column
from bagstudio.formats.spelling import PATIENT, name_key
from bagstudio.formats.table.table import Table

_THINGS = re.compile(
    r"(drive|disk|device|machine|engine|unit|asset|serial|series|recording|record|run|trial|trip"
    r"|session|vehicle|turbine|pump|motor|meter|station|animal|file|id)(_?(id|no|nr|number|name))?"
)
_FEWEST_ROWS = 8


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

"""A file's readings in order of time, as they are kept in the cache."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.files import replacing

Clock = Literal["", "date", "time"]


@dataclass(frozen=True)
class Series:
    """The rows ``first:last`` of a log, which are of one thing, such as a drive. ``number``
    is its place among the series.

    ``step`` is the usual time between them, and ``even`` whether nearly all keep to it.
    ``pauses`` is the usual time between the readings of each column, which may lack in many rows.
    """

    name: str
    number: int
    first: int
    last: int
    step: float
    even: bool
    pauses: Sequence[float]


@dataclass(frozen=True, eq=False)
class Log:
    """Series after series, each in order of time and with no time twice.

    Parameters
    ----------
    columns : the names of the numeric columns.
    times : (rows,) seconds, or numbers in the file's own unit where ``clock`` is "".
    values : (columns, rows), NaN where missing.
    timed : whether the file has times. Otherwise they are the numbers of the rows, from 0.
    """

    columns: Sequence[str]
    times: Array
    values: Array
    series: Sequence[Series]
    clock: Clock
    timed: bool

    def save(self, path: Path) -> None:
        """Write a line of JSON, the times and the values."""
        head = {"columns": self.columns, "clock": self.clock, "timed": self.timed}
        line = json.dumps(head | {"series": [asdict(one) for one in self.series]}).encode()
        with replacing(path, durable=False) as temporary, temporary.open("wb") as file:
            # The padding aligns the numbers, without which numpy would copy them to search them.
            file.write(line + b" " * (7 - len(line) % 8) + b"\n")
            self.times.astype("<f8", copy=False).tofile(file)
            for column in self.values:
                column.astype("<f4", copy=False).tofile(file)

    @classmethod
    def load(cls, path: Path) -> "Log":
        """Map what ``save`` wrote. Raises ``OSError`` or ``ValueError`` if it is gone or cut."""
        with path.open("rb") as file:
            head, start = json.loads(file.readline()), file.tell()
            data = np.asarray(np.memmap(file, np.uint8, "r", start))
        series = [Series(**one) for one in head.pop("series")]
        rows = series[-1].last
        values = data[8 * rows :].view("<f4").reshape(len(head["columns"]), rows)
        return cls(times=data[: 8 * rows].view("<f8"), values=values, series=series, **head)

"""How wide the table's columns are: as narrow as can be read, and wider only with room to spare."""

import re
from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QFontMetrics

#: Text of more characters is prose, which is wrapped and not only shortened.
LONG = 40
PADDING = 5
_SHORT_TITLE = 8
# In average characters: what a name may be cut to, and the least and most for prose.
_NAME, _PROSE = 12, (40, 110)


def folded(title: str) -> str:
    """A long title on two lines, broken between the words that are nearest to its middle.

    >>> folded("hours_per_week").split("\\n"), folded("age")
    (['hours_', 'per_week'], 'age')
    """
    breaks = [found.end() for found in re.finditer(r"[ _./-]+(?=.)|(?<=^P)(?=\()", title)]
    if len(title) <= _SHORT_TITLE or not breaks:
        return title
    at = min(breaks, key=lambda at: max(at, len(title) - at))
    return f"{title[:at].rstrip()}\n{title[at:]}"


def wanted(
    metrics: QFontMetrics, title: str, cells: Sequence[str], numeric: bool
) -> tuple[int, int]:
    """A column's least and its full width, from some of its cells. No number is ever cut."""
    letter = metrics.averageCharWidth()
    heading = min(max(map(metrics.horizontalAdvance, folded(title).split("\n"))) + 4, 24 * letter)
    full = max((metrics.horizontalAdvance(cell[: _PROSE[1]]) for cell in cells), default=0)
    prose = any(len(cell) > LONG for cell in cells)
    least = full if numeric else min(full, letter * (_PROSE[0] if prose else _NAME))
    return max(least, heading) + 2 * PADDING + 2, max(full, heading) + 2 * PADDING + 2


def fitted(wishes: Sequence[tuple[int, int]], room: int) -> list[int]:
    """Each column's least width, and its part of the room that those leave.

    >>> fitted([(50, 50), (60, 160)], 150), fitted([(50, 50), (60, 160)], 80)
    ([50, 100], [50, 60])
    """
    least, full = np.array(wishes, int).reshape(-1, 2).T
    part = np.clip((room - least.sum()) / max((full - least).sum(), 1), 0, 1)
    return [int(width) for width in least + part * (full - least)]

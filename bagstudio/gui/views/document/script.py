"""A bag's documents as the one text that is shown, and where its passages lie in that."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.media.documents.passages import PAGE_BREAK

# Qt lays out a paragraph at once, so a longer one gets a line break before a passage.
_LONGEST_PARAGRAPH = 4000
_WIDE = re.compile("[\U00010000-\U0010ffff]")


@dataclass(frozen=True, eq=False)
class Script:
    """A bag's documents joined into one text, with the places of its passages.

    ``rows`` are the bag's instances in reading order. ``starts`` and ``ends`` are their places
    in ``text`` as Qt counts them, to which an emoji is two characters.
    """

    text: str
    rows: Array
    starts: Array
    ends: Array

    @classmethod
    def of(cls, dataset: Dataset, bag: int) -> "Script":
        """Several documents follow each other, each under its name."""
        boxes, frames, own = dataset.bags.boxes, dataset.bags.frames, dataset.bags.rows(bag)
        assert boxes is not None and frames is not None
        rows = own.start + np.lexsort((boxes[own, 0], frames[own]))
        numbers, place = np.unique(frames[rows], return_inverse=True)
        text, origins = "", []
        for source in (dataset.sources[number] for number in numbers):
            text += "\n\n" * bool(text) + f"— {source.name} —\n" * (len(numbers) > 1)
            origins.append(len(text))
            text += source.text.replace(PAGE_BREAK, "\u200b")
        starts = np.array(origins)[place] + boxes[rows, 0]
        ends = starts + boxes[rows, 2]
        breaks = _breaks(text, starts)
        doubled = np.sort([*breaks, *(found.start() for found in _WIDE.finditer(text))])
        parts = (text[a:b] for a, b in zip([0, *breaks], [*breaks, None], strict=True))
        moved = np.searchsorted(doubled, starts) + np.isin(starts, breaks)
        return cls("\n".join(parts), rows, starts + moved, ends + np.searchsorted(doubled, ends))

    def between(self, start: int, end: int) -> slice:
        """The passages that a part of the text touches, as positions in ``rows``."""
        first, last = np.searchsorted(self.ends, start, "right"), np.searchsorted(self.starts, end)
        return slice(int(first), int(last))

    def places_of(self, rows: Array) -> Array:
        """The positions in ``rows`` of those of these instances that are in the bag."""
        own = rows - self._first
        return np.sort(self._places[own[(own >= 0) & (own < len(self.rows))]])

    @cached_property
    def _first(self) -> int:
        return int(self.rows.min())

    @cached_property
    def _places(self) -> Array:
        return np.argsort(self.rows)


def _breaks(text: str, starts: Array) -> list[int]:
    breaks = []
    for line in re.finditer(f"^.{{{_LONGEST_PARAGRAPH},}}", text, re.MULTILINE):
        wanted = np.arange(*line.span(), _LONGEST_PARAGRAPH // 2)[1:]
        found = starts[np.searchsorted(starts, wanted).clip(max=len(starts) - 1)]
        breaks += np.unique(found[(found > line.start()) & (found < line.end())]).tolist()
    return breaks

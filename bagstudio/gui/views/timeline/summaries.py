"""Keeps the timeline supplied: all of a recording coarsely, and the part in view finely."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from bagstudio.core.arrays import Array
from bagstudio.core.errors import BagstudioError
from bagstudio.gui.views.loader import Loader, Recent
from bagstudio.media.recordings.summary import Summary, summarise
from bagstudio.media.recordings.trace import Trace

# The columns in a tile, the most tiles that the whole recording takes, and the finer ones kept.
_TILE, _OVERVIEW_TILES, _KEPT = 1024, 16, 48


class Summaries(QObject):
    """Supplies the timeline with a recording's curves, at the resolution that it shows.

    ``across`` returns what is at hand and orders what is missing; ``arrived`` says to ask again.

    A tile is known by the samples in each of its columns, a power of two, and by its number.

    Attributes
    ----------
    overview : the whole recording, as far as it has been read.
    problem : why it cannot be read, or "".
    """

    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tiles: Recent[Summary] = Recent(_KEPT)
        # Reading all of a long recording must not hold up the part that is zoomed in on.
        self._near, self._whole = Loader(self, limit=8), Loader(self)
        self._near.done.connect(self._receive)
        self._whole.done.connect(self._receive)
        self.open(None, 0)

    @property
    def reading(self) -> bool:
        """Whether the overview still has blanks that are no gaps."""
        return self._unread > 0 and not self.problem

    def open(self, trace: Trace | None, samples: int) -> None:
        """Turn to another recording of so many samples, or to none."""
        self._near.reset()
        self._whole.reset()
        self._tiles.clear()
        self.trace, self.problem, self._unread = trace, "", 0
        if trace is None:
            return
        self._span = 1 << max(math.ceil(math.log2(max(samples, 1) / _TILE / _OVERVIEW_TILES)), 0)
        tiles = self._unread = max(math.ceil(samples / self._span / _TILE), 1)
        self.overview = Summary.blank(trace, tiles * _TILE)
        for number in reversed(range(tiles)):
            self._order(self._whole, self._span, number)

    def across(self, edges: Array) -> Summary:
        """A column between each two of these evenly spaced positions, which count samples."""
        span = 1 << max(math.floor(math.log2(edges[1] - edges[0])), 0)
        if span >= self._span:
            span, first, columns = self._span, 0, self.overview
        else:
            first, last = (max(int(edge // span // _TILE), 0) for edge in (edges[0], edges[-1] + 1))
            for beside in {max(first - 1, 0), last + 1} - {first}:
                if self._tiles.get((span, beside)) is None:
                    self._order(self._near, span, beside)
            columns = Summary.joined([self._tile(span, n) for n in range(first, last + 1)])
        within = edges / span - first * _TILE
        return columns.interpolated(within) if edges[1] - edges[0] < 1 else columns.between(within)

    def _tile(self, span: int, number: int) -> Summary:
        """The tile or, until it has come, the finest that there is in its place."""
        if (tile := self._tiles.get((span, number))) is not None:
            return tile
        self._order(self._near, span, number)
        samples = (number * _TILE + np.arange(_TILE)) * span
        while (span := 2 * span) < self._span:
            if (tile := self._tiles.get((span, int(samples[0]) // span // _TILE))) is not None:
                return tile[samples // span % _TILE]
        return self.overview[np.minimum(samples // self._span, len(self.overview.low) - 1)]

    def _order(self, loader: Loader, span: int, number: int) -> None:
        if self.trace is not None and not self.problem:
            work = partial(summarise, self.trace, number * _TILE * span, span, _TILE)
            loader.ask((span, number), work)

    def _receive(self, key: tuple[int, int], tile: Summary | BagstudioError) -> None:
        span, number = key
        if isinstance(tile, BagstudioError):
            self.problem = str(tile)
        elif span == self._span:
            self._unread -= 1
            for whole, part in zip(self.overview.arrays, tile.arrays, strict=True):
                whole[number * _TILE : (number + 1) * _TILE] = part
        else:
            self._tiles.put(key, tile)
        self.arrived.emit()

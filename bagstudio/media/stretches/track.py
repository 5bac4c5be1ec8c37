"""The instances of a bag on one source, in order, each with a part of the axis to itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.media.stretches.units import CHARACTERS, Unit


class AxisMedium(Protocol):
    """What a track needs of a ``Stretches`` medium."""

    @property
    def dataset(self) -> Dataset: ...

    @property
    def unit(self) -> Unit: ...

    def spans(self) -> Array: ...


@dataclass(frozen=True, eq=False)
class Track:
    """Instances along an axis, in steps.

    Parameters
    ----------
    source : a position in ``dataset.sources``.
    rows : the instances, as rows of the dataset, from the first to the last.
    starts, ends : the part of the axis that each stands for. Windows that overlap meet halfway.
    joined : whether each follows on from the one before it, with no gap in the data between them.
    """

    source: int
    rows: Array
    starts: Array
    ends: Array
    joined: Array

    @classmethod
    def each(cls, medium: AxisMedium, bag: int) -> Iterator["Track"]:
        """A track for each source that a bag lies on."""
        bags = medium.dataset.bags
        assert bags.frames is not None
        own = bags.rows(bag)
        frames, spans = bags.frames[own], medium.spans()[own]
        order = np.lexsort((spans[:, 0], frames))
        for some in np.split(order, np.flatnonzero(np.diff(frames[order])) + 1):
            # The tiles of a video's frame share one span.
            fresh = np.append(True, (np.diff(spans[some], axis=0) != 0).any(axis=1))
            rows, starts = some + own.start, spans[some[fresh], 0].astype(np.int64)
            ends, span = starts + spans[some[fresh], 1], np.cumsum(fresh) - 1
            touching, halfway = starts[1:] <= ends[:-1], (starts[1:] + ends[:-1]) // 2
            starts[1:][touching] = ends[:-1][touching] = halfway[touching]
            if medium.unit is CHARACTERS:
                # Only white space lies between the passages that followed each other in the input.
                touching |= np.diff(medium.dataset.rows[rows[fresh]]) == 1
            joined = np.append(False, touching)[span] | ~fresh
            yield cls(int(frames[some[0]]), rows, starts[span], ends[span], joined)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def length(self) -> int:
        """The steps that it covers, without its gaps."""
        firsts, stops = self.runs(np.zeros(len(self), int))
        return int((self.ends[stops - 1] - self.starts[firsts]).sum())

    def runs(self, keys: Array) -> tuple[Array, Array]:
        """The first position of each run of joined instances with one key, and that after it."""
        firsts = np.flatnonzero(~self.joined | (keys != np.roll(keys, 1)))
        return firsts, np.append(firsts[1:], len(self))

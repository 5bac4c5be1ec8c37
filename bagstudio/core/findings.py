"""Findings: adjacent instances of one class, with a place, a size and a probability."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, offsets_of, positions, run_of_row, select_runs, take

_PER_FINDING = ("codes", "p", "frames", "lengths")


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    """One region of an image, stretch of a recording or passage of a document.

    Parameters
    ----------
    code : its class, as a position in the prediction's ``classes``.
    p : how likely it is to be real, and not background.
    frame : what it lies on: a position in ``dataset.sources``, or 0.
    pieces : ndarray of shape (pieces, 4)
        Its exact outline, as rectangles x, y, width, height that do not overlap. A stretch is one
        rectangle of height 1.
    length : the distance between its two farthest points.
    members : the instances that it touches, counted from the first of its bag.
    piece_frames : what each piece lies on, if it runs through several frames of a video. Then
        ``frame`` is the one that shows it best, and ``box`` and ``length`` are those on it.

    Examples
    --------
    >>> pieces = np.array([[4, 2, 3, 1], [5, 3, 1, 1]])
    >>> spot = Finding(code=0, p=0.9, frame=0, pieces=pieces, length=3.2, members=np.array([0]))
    >>> spot.size, spot.box
    (4, (4, 2, 3, 2))
    """

    code: int
    p: float
    frame: int
    pieces: Array
    length: float
    members: Array
    piece_frames: Array | None = None

    def on(self, frame: int) -> "Finding | None":
        """The part of it that lies on one frame, if any. It keeps all ``members``."""
        if self.piece_frames is None:
            return self if frame == self.frame else None
        pieces = self.pieces[self.piece_frames == frame]
        return replace(self, frame=frame, pieces=pieces, piece_frames=None) if len(pieces) else None

    @property
    def size(self) -> float:
        """Its area in pixels, or the length of a stretch."""
        size: float = self.pieces[:, 2:].prod(axis=1).sum().item()
        return size

    @property
    def box(self) -> tuple[float, ...]:
        """x, y, width and height of the least rectangle around it."""
        pieces = (self.on(self.frame) or self).pieces
        low = pieces[:, :2].min(axis=0)
        high = (pieces[:, :2] + pieces[:, 2:]).max(axis=0)
        return (*low.tolist(), *(high - low).tolist())


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Findings:
    """The findings of some bags, by bag and the likeliest first. Each item is a ``Finding``.

    Parameters
    ----------
    offsets : bag ``i`` has the findings ``offsets[i]:offsets[i + 1]``.
    searched : whether each bag has been searched. One that has not has no findings yet.
    totals : each searched bag's own size, of which its findings are a share.
    codes, p, frames, lengths : a value for each finding; see ``Finding``.
    pieces, piece_offsets, members, member_offsets : those of all findings, and where each starts.
    piece_frames : what each piece lies on, or None if no finding leaves its own frame.

    Examples
    --------
    >>> [(spot.box, spot.size) for spot in prediction.findings.of_bag(0)]  # doctest: +SKIP
    """

    offsets: Array
    searched: Array
    totals: Array
    codes: Array
    p: Array
    frames: Array
    lengths: Array
    pieces: Array
    piece_offsets: Array
    members: Array
    member_offsets: Array
    piece_frames: Array | None = None

    @classmethod
    def of(cls, by_bag: Sequence[Sequence[Finding]], totals: Sequence[float] | Array) -> "Findings":
        """The findings of searched bags, given the size of each bag."""
        found = [one for some in by_bag for one in sorted(some, key=lambda one: -one.p)]
        piece_frames = None
        if any(one.piece_frames is not None for one in found):
            own = [one.frame if one.piece_frames is None else one.piece_frames for one in found]
            counts = [len(one.pieces) for one in found]
            piece_frames = np.concatenate(list(map(np.broadcast_to, own, counts)), dtype=np.int32)
        return cls(
            offsets=offsets_of([len(some) for some in by_bag]),
            searched=np.ones(len(by_bag), bool),
            totals=np.array(totals, float),
            codes=np.array([one.code for one in found], np.int32),
            p=np.array([one.p for one in found], float),
            frames=np.array([one.frame for one in found], np.int32),
            lengths=np.array([one.length for one in found], float),
            pieces=np.concatenate([np.zeros((0, 4), np.int32), *(one.pieces for one in found)]),
            piece_offsets=offsets_of([len(one.pieces) for one in found]),
            members=np.concatenate([np.zeros(0, np.int32), *(one.members for one in found)]),
            member_offsets=offsets_of([len(one.members) for one in found]),
            piece_frames=piece_frames,
        )

    @classmethod
    def unsearched(cls, bags: int) -> "Findings":
        return replace(cls.of([()] * bags, np.zeros(bags)), searched=np.zeros(bags, bool))

    def __len__(self) -> int:
        return len(self.p)

    def __repr__(self) -> str:
        return f"Findings({len(self)} in {len(self.searched)} bags)"

    def __getitem__(self, at: int) -> Finding:
        at = range(len(self))[at]
        own = slice(self.piece_offsets[at], self.piece_offsets[at + 1])
        return Finding(
            code=int(self.codes[at]),
            p=float(self.p[at]),
            frame=int(self.frames[at]),
            pieces=self.pieces[own],
            length=float(self.lengths[at]),
            members=self.members[self.member_offsets[at] : self.member_offsets[at + 1]],
            piece_frames=None if self.piece_frames is None else self.piece_frames[own],
        )

    def __iter__(self) -> Iterator[Finding]:
        return map(self.__getitem__, range(len(self)))

    def of_bag(self, bag: int) -> list[Finding]:
        return [self[at] for at in range(self.offsets[bag], self.offsets[bag + 1])]

    def on_frame(self, frame: int) -> list[Finding]:
        """The findings on one image, whichever bags they belong to."""
        return list(self.parts_on(frame).values())

    def parts_on(self, frame: int) -> dict[int, Finding]:
        """What lies on one image or frame of a video, by the position of its finding."""
        if self.piece_frames is None:
            here = np.flatnonzero(self.frames == frame)
        else:
            pieces = np.flatnonzero(self.piece_frames == frame)
            here = np.unique(np.searchsorted(self.piece_offsets, pieces, "right") - 1)
        return {at: part for at in here.tolist() if (part := self[at].on(frame))}

    def frames_of_pieces(self) -> Array:
        if self.piece_frames is None:
            return np.repeat(self.frames, np.diff(self.piece_offsets))
        return self.piece_frames

    def on_own_frames(self) -> "Findings":
        """Each finding as it is on the frame that shows it best."""
        if self.piece_frames is None:
            return self
        owners = run_of_row(self.piece_offsets)
        kept = self.piece_frames == self.frames[owners]
        offsets = offsets_of(np.bincount(owners[kept], minlength=len(self)))
        return replace(self, pieces=self.pieces[kept], piece_offsets=offsets, piece_frames=None)

    @cached_property
    def bags(self) -> Array:
        """Each finding's bag."""
        return run_of_row(self.offsets)

    @property
    def numbers(self) -> Array:
        """Each finding's number within its bag, from 1."""
        return np.asarray(np.arange(len(self)) - self.offsets[self.bags] + 1)

    @cached_property
    def sizes(self) -> Array:
        areas = self.pieces[:, 2:].prod(axis=1)
        return np.asarray(np.add.reduceat(areas, self.piece_offsets[:-1]))

    @cached_property
    def boxes(self) -> Array:
        """(findings, 4): x, y, width and height. A stretch runs from x to x + width."""
        if self.piece_frames is not None:
            return self.on_own_frames().boxes
        corners, starts = self.pieces[:, :2], self.piece_offsets[:-1]
        low = np.minimum.reduceat(corners, starts)
        return np.hstack([low, np.maximum.reduceat(corners + self.pieces[:, 2:], starts) - low])

    def tally(self, classes: int, weights: Array | None = None) -> Array:
        """(bags, classes): the count of findings, or the sum of a weight such as ``sizes``."""
        cells, count = self.bags * classes + self.codes, len(self.searched)
        return np.bincount(cells, weights, count * classes).reshape(count, classes)

    def where(self, kept: Array) -> "Findings":
        """The same bags with only the findings of this mask."""
        counts = np.bincount(self.bags[kept], minlength=len(self.searched))
        return replace(self._taken(np.flatnonzero(kept)), offsets=offsets_of(counts))

    def likeliest_first(self) -> "Findings":
        """The same findings, put in order again after their probabilities have changed."""
        return self._taken(np.lexsort((-self.p, self.bags)))

    def for_bags(self, key: Any) -> "Findings":
        """The findings of the bags picked by a slice, mask or positions."""
        bags = positions(key, len(self.searched))
        rows, offsets = select_runs(self.offsets, bags)
        searched, totals = self.searched[bags], self.totals[bags]
        return replace(self._taken(rows), offsets=offsets, searched=searched, totals=totals)

    def with_bags(self, bags: Array, part: "Findings") -> "Findings":
        """A copy in which the bags at these positions have the findings of ``part``."""
        both = {}
        for name in (*_PER_FINDING, "searched", "totals", "pieces", "members"):
            both[name] = np.concatenate([getattr(self, name), getattr(part, name)])
        for name in ("offsets", "piece_offsets", "member_offsets"):
            first = getattr(self, name)
            both[name] = np.concatenate([first, getattr(part, name)[1:] + first[-1]])
        if self.piece_frames is not None or part.piece_frames is not None:
            both["piece_frames"] = np.append(self.frames_of_pieces(), part.frames_of_pieces())
        order = np.arange(len(self.searched))
        order[bags] = len(order) + np.arange(len(bags))
        return Findings(**both).for_bags(order)

    def _taken(self, rows: Array) -> "Findings":
        pieces, piece_offsets = select_runs(self.piece_offsets, rows)
        members, member_offsets = select_runs(self.member_offsets, rows)
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in _PER_FINDING},
            pieces=self.pieces[pieces],
            piece_offsets=piece_offsets,
            members=self.members[members],
            member_offsets=member_offsets,
            piece_frames=take(self.piece_frames, pieces),
        )

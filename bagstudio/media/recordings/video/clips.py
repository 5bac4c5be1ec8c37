"""The clips that sampled frames belong to, and where in them frames and findings lie.

Each sampled frame is a ``Source``, named like ``clip.mp4@1.25s``. It stands for the ``step``
seconds from its ``origin``, and shows their middle. Its ``page`` is that moment in milliseconds.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.findings import Findings


def clip_name(frame: Source) -> str:
    return frame.name.rpartition("@")[0]


def end_of(frame: Source) -> float:
    return round(frame.origin + (frame.step or 0), 6)


def by_clip(frames: Sequence[Source]) -> list[list[Source]]:
    return [list(own) for _, own in groupby(frames, lambda one: (clip_name(one), one.digest))]


def spans_of(frames: Sequence[Source]) -> Array:
    """(frames, 2): the start and the end of the time that each frame stands for."""
    return np.array([(frame.origin, end_of(frame)) for frame in frames]).reshape(-1, 2)


def spans_of_findings(findings: Findings, frames: Sequence[Source]) -> Array:
    """(findings, 2): the start of each one's first frame, and the end of its last."""
    spans, firsts = spans_of(frames)[findings.frames_of_pieces()], findings.piece_offsets[:-1]
    starts, ends = (
        np.minimum.reduceat(spans[:, 0], firsts),
        np.maximum.reduceat(spans[:, 1], firsts),
    )
    return np.column_stack([starts, ends])

"""The clips that sampled frames belong to, and where in them frames and findings lie.

Each sampled frame is a ``Source``, named like ``clip.mp4@1.25s``. It stands for the ``step``
seconds from its ``origin``, and shows their middle. Its ``page`` is that moment in milliseconds.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.findings import Finding


def clip_name(frame: Source) -> str:
    return frame.name.rpartition("@")[0]


def end_of(frame: Source) -> float:
    return round(frame.origin + (frame.step or 0), 6)


def by_clip(frames: Sequence[Source]) -> list[list[Source]]:
    return [list(own) for _, own in groupby(frames, lambda one: (clip_name(one), one.digest))]


def spans_of(frames: Sequence[Source]) -> Array:
    """(frames, 2): the start and the end of the time that each frame stands for."""
    return np.array([(frame.origin, end_of(frame)) for frame in frames]).reshape(-1, 2)


def frames_of(finding: Finding) -> range:
    """From a finding's first frame to its last, as positions in the sources."""
    if finding.piece_frames is None:
        return range(finding.frame, finding.frame + 1)
    return range(finding.piece_frames.min(), finding.piece_frames.max() + 1)


def span_of(finding: Finding, frames: Sequence[Source]) -> tuple[float, float]:
    own = frames_of(finding)
    return frames[own[0]].origin, end_of(frames[own[-1]])


def seconds_added(
    findings: Iterable[Finding], frames: Sequence[Source], *, by_class: bool = False
) -> list[float]:
    """How long each finding lasts while none of those before it does, or none of its class."""
    seen_by_class: dict[int, set[int]] = {}
    added = []
    for one in findings:
        own, seen = frames_of(one), seen_by_class.setdefault(one.code if by_class else 0, set())
        added.append(sum((frames[at].step or 0.0 for at in own if at not in seen), 0.0))
        seen.update(own)
    return added

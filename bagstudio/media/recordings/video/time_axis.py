"""Videos as a timeline sees them: each clip a recording, and each tile a stretch of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bagstudio.core.arrays import Array, offsets_of, run_of_row
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.findings import Finding
from bagstudio.media.recordings.medium import Recordings
from bagstudio.media.recordings.video.clips import by_clip, clip_name, end_of, frames_of, spans_of
from bagstudio.media.stretches.boxes import stretch_boxes

#: The seconds in a step of the axis.
STEP = 0.001


@dataclass(frozen=True, eq=False)
class ClipAxis:
    """The times of a dataset of videos, in steps."""

    dataset: Dataset

    @cached_property
    def clips(self) -> Array:
        """Each frame's clip, as a position in the sources of ``recordings``."""
        return run_of_row(offsets_of([len(own) for own in by_clip(self.dataset.sources)]))

    @cached_property
    def spans(self) -> Array:
        """(frames, 2): where each frame starts and ends."""
        return np.asarray(np.rint(spans_of(self.dataset.sources) / STEP), np.int32)

    @cached_property
    def recordings(self) -> Recordings:
        """The same bags and rows, whose sources are the clips."""
        bags, sources = self.dataset.bags, []
        for *_, last in by_clip(self.dataset.sources):
            length = round(end_of(last) / STEP)
            sources.append(Source(clip_name(last), last.path, length, 1, step=STEP, clock="time"))
        boxes = stretch_boxes(*self.spans.T)[bags.frames]
        bags = replace(bags, boxes=boxes, frames=self.clips[bags.frames])
        return Recordings(replace(self.dataset, bags=bags, sources=tuple(sources)))

    def stretch(self, finding: Finding) -> Finding:
        """A finding as one stretch of its clip."""
        own = frames_of(finding)
        pieces = stretch_boxes(self.spans[[own[0]], 0], self.spans[[own[-1]], 1])
        return replace(
            finding, frame=int(self.clips[finding.frame]), pieces=pieces, piece_frames=None
        )

    def frame_at(self, frames: Sequence[int], clip: int, step: float) -> int:
        """Of some frames, the one that stands for a place in a clip, or else the last before it."""
        own = np.array(frames)[self.clips[list(frames)] == clip]
        return int(own[max(np.searchsorted(self.spans[own, 0], step, "right") - 1, 0)])

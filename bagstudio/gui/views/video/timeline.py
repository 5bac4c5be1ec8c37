"""The timeline under a video's frame."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bagstudio.core.findings import Finding
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.gui.views.timeline.overlay import TrackOverlay
from bagstudio.gui.views.timeline.widget import Timeline
from bagstudio.media.recordings.medium import Recordings
from bagstudio.media.recordings.video.medium import Video
from bagstudio.media.recordings.video.time_axis import ClipAxis


class FrameOverlay(TrackOverlay):
    """Shows an amount by the mean of each frame, as some tile of every frame has a high one."""

    def _along_axis(self, colouring: Colouring) -> Colouring:
        session = self._display.session
        estimates = session.prediction.estimates if session.prediction else None
        if colouring.layer != "heatmap" or not colouring.scale or not estimates:
            return colouring
        assert session.dataset is not None and session.dataset.bags.frames is not None
        frames = session.dataset.bags.frames
        means = (np.bincount(frames, estimates.instances) / np.bincount(frames).clip(1))[frames]
        levels = (means - means.min()) / (np.ptp(means) or 1)
        return replace(colouring, values=np.stack([1 - levels, levels], axis=1, dtype=np.float32))

    def row_at(self, step: float) -> int | None:
        return self._of_tiles.row_at(step)

    @cached_property
    def _of_tiles(self) -> TrackOverlay:
        return TrackOverlay(self._display, self._track)


class ClipTimeline(Timeline):
    """Each moment shows the strongest tile of its frame, and a drag takes all of their tiles."""

    serves = Video
    overlay_class = FrameOverlay

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._axis: ClipAxis | None = None
        self._stretches: tuple[list[Finding], list[Finding]] = [], []
        self.setFixedHeight(8 * self.fontMetrics().height() + 44)

    @property
    def axis(self) -> ClipAxis:
        if self._axis is None:
            assert self.session.dataset is not None
            self._axis = ClipAxis(self.session.dataset)
        return self._axis

    def medium(self) -> Recordings:
        return self.axis.recordings

    def found(self) -> list[Finding]:
        if self._stretches[0] is not (found := self.review.found):
            self._stretches = found, [self.axis.stretch(one) for one in found]
        return self._stretches[1]

    def forget(self) -> None:
        self._axis = None
        super().forget()

"""The timeline under a video's frame."""

from bagstudio.core.findings import Finding
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.timeline.widget import Timeline
from bagstudio.media.recordings.medium import Recordings
from bagstudio.media.recordings.video.medium import Video
from bagstudio.media.recordings.video.time_axis import ClipAxis


class ClipTimeline(Timeline):
    """Each moment shows the strongest tile of its frame, and a drag takes all of their tiles."""

    serves = Video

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

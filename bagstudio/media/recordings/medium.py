"""The base of sound and signals: stretches of time, which are shown on a timeline."""

from collections.abc import Mapping
from typing import ClassVar

from bagstudio.core.nouns import Nouns
from bagstudio.media.base import Medium
from bagstudio.media.recordings.trace import Trace
from bagstudio.media.stretches.medium import Stretches


class Recordings(Stretches):
    """The base of media whose axis is time, and which are shown on a timeline."""

    views: ClassVar[Mapping[str, str]] = {
        "Timeline": "bagstudio.gui.views.timeline.view:TimelineView",
        **Medium.views,
    }
    first_view = detail_view = "Timeline"
    portraits = "bagstudio.gui.views.gallery.stretches:CurvePortraits"
    finding_headings = ("Start", "Duration")
    usual_nouns = Nouns("recording", "moment")

    @property
    def illustrator(self) -> str:
        return "bagstudio.export.recordings"

    def trace(self, source: int) -> Trace | None:
        """The samples of one of ``dataset.sources``, if it has any to draw. It reads nothing."""
        return None

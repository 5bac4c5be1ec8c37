"""The findings of the bag on screen as frames and bars on the timeline."""

import numpy as np

from bagstudio.core.answers import Answer
from bagstudio.core.arrays import Array
from bagstudio.core.colours import BACKGROUND
from bagstudio.core.findings import Finding
from bagstudio.gui.views.findings.review import FindingReview
from bagstudio.gui.views.overlay.outlines import CROWD
from bagstudio.gui.views.timeline.lanes import bands
from bagstudio.gui.views.timeline.sheet import Band, Sheet


class FindingMarks:
    """Places the findings of the bag on screen on the timeline.

    ``found`` are the review's findings as stretches. It serves until the review has others.
    """

    def __init__(self, review: FindingReview, found: list[Finding]) -> None:
        self._review, self.found = review, found
        rows = [(one.frame, one.code, *one.pieces[0].tolist()[::2]) for one in found]
        self._sources, codes, self._starts, lengths = np.array(rows, np.int64).reshape(-1, 4).T
        self._ends, self._several = self._starts + lengths, len(np.unique(codes)) > 1
        dismissed = np.array([answer is Answer.DISMISSED for answer in review.answers], bool)
        self._shades = np.where(dismissed, 0, codes + 1)

    def near(self, source: int, step: float, reach: float) -> int | None:
        """The finding that is nearest to a place, if one is within reach."""
        away = np.maximum(self._starts - step, step - self._ends)
        away[self._sources != source] = np.inf
        return int(away.argmin()) if len(away) and away.min() <= reach else None

    def add_to(self, sheet: Sheet, source: int, edges: Array, ratio: float) -> None:
        """The likeliest in view get a frame and their number, and the others only a bar."""
        review, session = self._review, self._review.session
        assert session.prediction is not None
        colours = [BACKGROUND, *map(session.colour, session.prediction.classes)]
        columns = len(edges) - 1
        lefts, rights = (
            (at - edges[0]) / (edges[1] - edges[0]) for at in (self._starts, self._ends)
        )
        seen = (self._sources == source) & (lefts <= columns) & (rights >= 0)
        framed = seen & ((seen.cumsum() <= CROWD) | (np.arange(len(seen)) == review.current))
        for number in np.flatnonzero(framed).tolist():
            current = number == review.current
            name = review.class_of(self.found[number]) * (current or self._several)
            text = " ".join(filter(None, [str(number + 1), name, review.answers[number].value]))
            colour = colours[self._shades[number]]
            band = Band(lefts[number] / ratio, rights[number] / ratio, colour, text)
            if current:
                sheet.current = band
            else:
                sheet.findings.append(band)
        shown = np.full(columns, -1)
        for shade in np.unique(self._shades[seen & ~framed]).tolist():
            own = seen & ~framed & (self._shades == shade)
            begun, ended = (
                np.bincount(at.clip(0, columns).astype(int), minlength=columns + 1).cumsum()
                for at in (lefts[own], np.maximum(rights[own], lefts[own] + 1))
            )
            shown[(begun > ended)[:-1]] = shade
        sheet.crowd = bands(shown, ratio, colours, [""] * len(colours))

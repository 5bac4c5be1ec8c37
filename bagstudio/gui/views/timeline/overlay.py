"""What the model, the user and the truth say of a recording, a column of pixels at a time."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF

from bagstudio.core.arrays import Array
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.views.timeline.lanes import bands
from bagstudio.gui.views.timeline.sheet import Lane, Sheet, bars
from bagstudio.gui.widgets.painting import to_image
from bagstudio.media.recordings.sketch import WASH
from bagstudio.media.stretches.columns import strongest
from bagstudio.media.stretches.track import Track


class TrackOverlay:
    """Colours the columns of pixels along a recording by the instances in them.

    Where a column holds several instances it shows the strongest, so a short event stays.
    """

    def __init__(self, display: Display, track: Track) -> None:
        self._display, self._track = display, track
        self._tinted: tuple[Colouring, Array, Array] | None = None

    def row_at(self, step: float) -> int | None:
        """The instance at a place; of several, the strongest."""
        _, strengths = self._tints(self._display.colouring())
        at = strongest(self._track, strengths[:, 3], np.array([step, step + 1e-6]))[0]
        return None if at < 0 else int(self._track.rows[at])

    def sheet(self, edges: Array, area: QRectF, line: int, ratio: float) -> Sheet:
        """A sheet with the lanes of the model, the labels and the truth at the foot of the area.

        ``edges`` are the steps between its columns, and ``line`` is the height of a text.
        """
        display, track, session = self._display, self._track, self._display.session
        look, dataset = display.look, session.dataset
        assert dataset is not None
        sheet = Sheet(area.adjusted(0, line + 5, 0, 0))

        def room(height: int) -> QRectF:
            sheet.body.adjust(0, 0, 0, -height)
            return QRectF(0, sheet.body.bottom(), area.width(), height)

        def runs(title: str, colouring: Colouring, hatched: bool) -> Lane:
            assert colouring.codes is not None
            codes = colouring.codes[track.rows]
            codes = np.where(codes == colouring.background, -1, codes)
            plain = [
                code for code, name in enumerate(colouring.names) if name == session.background
            ]
            ranks = (codes >= 0) * (2 - np.isin(codes, plain))
            shown = np.append(codes, [-1])[strongest(track, ranks, edges)]
            found = bands(shown, ratio, colouring.colours, colouring.names)
            return Lane(
                title, room(line + 6), bands=found, style="hatched" if hatched else "dashed"
            )

        if look.truth and dataset.truth is not None:
            sheet.lanes.append(runs("Truth", display.colouring("truth"), hatched=False))
        if (look.labels or display.layer == "labels") and not session.classless:
            sheet.lanes.append(runs("Your labels", display.painted(), hatched=True))
        if (colouring := display.over_images()) is not None:
            tints, strengths = self._tints(colouring)
            shown = strongest(track, strengths[:, 3], edges)
            if colouring.style in ("heatmap", "uncertainty"):
                lane = room(2 * line + 4)
                raster = bars(strengths[shown], round(lane.height() * ratio))
                sheet.lanes.append(Lane("Model", lane, None if look.hidden else raster))
            if colouring.layer != "outlines":
                sheet.tint, sheet.opacity = to_image(tints[shown][None]), WASH * display.opacity
        if len(session.selected_instances):
            chosen = np.isin(track.rows, session.selected_instances)
            shown = np.append(chosen, False)[strongest(track, chosen, edges)]
            sheet.selected = bands(np.where(shown, 0, -1), ratio)
        return sheet

    def _along_axis(self, colouring: Colouring) -> Colouring:
        """The colouring as the timeline shows it."""
        return colouring

    def _tints(self, colouring: Colouring) -> tuple[Array, Array]:
        """Each instance's RGBA, with the threshold and without. A last, clear row is for -1."""
        if self._tinted is None or self._tinted[0] is not colouring:
            shown = self._along_axis(colouring)
            both = (c.wash(self._track.rows) for c in (shown, replace(shown, threshold=None)))
            cut, whole = (np.pad(tints, ((0, 1), (0, 0))) for tints in both)
            self._tinted = colouring, cut, whole
        return self._tinted[1:]

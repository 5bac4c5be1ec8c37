"""The bag on screen along its time axis. It has no keys of its own, so any view can hold it."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QScrollBar

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.findings import Finding
from bagstudio.core.shapes import Shape
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.canvas.gestures import REACH
from bagstudio.gui.views.findings.review import FindingReview
from bagstudio.gui.views.timeline.canvas import TimeCanvas
from bagstudio.gui.views.timeline.finding_marks import FindingMarks
from bagstudio.gui.views.timeline.lanes import bands, trace_lanes
from bagstudio.gui.views.timeline.overlay import TrackOverlay
from bagstudio.gui.views.timeline.summaries import Summaries
from bagstudio.gui.widgets.basic import named
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.media.base import Medium
from bagstudio.media.lookup import medium_of
from bagstudio.media.recordings.medium import Recordings
from bagstudio.media.stretches.track import Track
from bagstudio.media.stretches.units import is_dated

# Qt's scroll bars count in 32-bit integers, so any recording is mapped to this range.
_SCROLL_STEPS = 10**8
# The closest zoom.
_PIXELS_PER_SAMPLE = 24
# A close-up shows this many times a stretch's own length, and at least so many instances.
_SURROUNDINGS, _LEAST_SEEN = 4, 24


class Timeline(View):
    """Places are in the steps of the recording. A drag selects, unless ``on_drag`` is another.

    Attributes
    ----------
    tracks, track : the bag's instances on each of its recordings, and on the one in view.
    place : where the cursor is.
    on_drag : is given the rows of the instances that were dragged over, and whether Shift was held.
    """

    #: The media that it can show. It is there in projects of others too, on a hidden tab.
    serves: ClassVar[type[Medium]] = Recordings
    overlay_class: ClassVar[type[TrackOverlay]] = TrackOverlay

    cursor_moved = Signal()
    turned = Signal()
    """Another recording is in view, or none."""
    pointed = Signal(str)
    """What is under the pointer, in words."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.review, self.summaries = FindingReview.of(session), Summaries(self)
        self.tracks: list[Track] = []
        self.track: Track | None = None
        self.source: Source | None = None
        self.place = 0.0
        self.on_drag: Callable[[Array, bool], None] | None = None
        self._overlay: TrackOverlay | None = None
        self._marked: FindingMarks | None = None
        self._bag = -1
        self.canvas = canvas = TimeCanvas()
        self.along = named(QScrollBar(Qt.Orientation.Horizontal), "Time")
        self.down = named(QScrollBar(Qt.Orientation.Vertical), "Channels")
        vbox((hbox((canvas, 1), self.down, spacing=0), 1), self.along, on=self, spacing=0)
        self.setFocusProxy(canvas)
        canvas.set_gesture("stretch")
        canvas.drawn.connect(self._take_drag)
        canvas.clicked.connect(self._click)
        canvas.hovered.connect(self._read_out)
        canvas.jumped.connect(self.set_cursor)
        self.along.valueChanged.connect(self._scroll)
        self.review.sought.connect(self._seek_finding)
        session.instance_focused.connect(self._seek_selected)
        session.instance_suggested.connect(self._seek_instance)
        self.follow(canvas.box.sigRangeChanged, canvas.box.sigResized, self.down.valueChanged)
        self.follow(self.summaries.arrived, self.display.restyled, self.review.changed)
        self.follow(session.current_bag_changed, session.instances_changed)

    def medium(self) -> Recordings:
        """The session's instances as stretches of time."""
        assert self.session.dataset is not None
        medium = medium_of(self.session.dataset)
        assert isinstance(medium, Recordings)
        return medium

    def found(self) -> list[Finding]:
        """The findings under review, as stretches of time."""
        return self.review.found

    @property
    def samples_per_step(self) -> float:
        trace, source = self.summaries.trace, self.source
        return trace.rate * (source.step or 1) if trace and source else 1.0

    def forget(self) -> None:
        self._bag, self.tracks, self.track, self._overlay = -1, [], None, None
        if self.session.dataset is None:
            self.source = None
            self.summaries.open(None, 0)
            self.turned.emit()

    def turn_to(self, source: int | None = None) -> None:
        """Catch up with the bag on screen, and show this one of its recordings."""
        if self._bag != self.session.current_bag:
            self._bag, self.track = self.session.current_bag, None
            self.tracks = list(Track.each(self.medium(), self._bag))
        if self.track is not None and source in (None, self.track.source):
            return
        self.track = track = next((t for t in self.tracks if t.source == source), self.tracks[0])
        self._overlay, medium, box = None, self.medium(), self.canvas.box
        if (recording := medium.dataset.sources[track.source]) != self.source:
            self.source = recording
            trace = medium.trace(track.source)
            samples = recording.width * (recording.step or 1) * trace.rate if trace else 0
            self.summaries.open(trace, round(samples))
            self.canvas.axis.unit, self.canvas.axis.dated = medium.unit, is_dated(recording)
            box.max_zoom = _PIXELS_PER_SAMPLE * self.samples_per_step if trace else 400
            self.canvas.set_bounds(QRectF(0, 0, max(recording.width, 1), 1))
            self.place, self.canvas.mark = 0.0, None
        start, end = float(track.starts[0]), float(track.ends[-1])
        if end - start < recording.width / 2:
            box.show_steps(start - (end - start) / 20, (end - start) * 1.1)
        self.turned.emit()
        self.outdate()

    def set_cursor(self, place: float) -> None:
        """Move the cursor, and turn the page if it leaves the view."""
        box = self.canvas.box
        self.place = self.canvas.mark = min(max(place, 0), box.bounds.width())
        start, end = box.seen
        if not start <= self.place <= end:
            box.show_steps(self.place - (end - start) / 20, end - start)
        self.canvas.redraw()
        self.cursor_moved.emit()

    def bring_into_view(self, start: float, end: float, close_up: bool) -> None:
        """Put the cursor at the start of a stretch, and see that all of it is on screen."""
        assert self.track is not None
        box, (left, right) = self.canvas.box, self.canvas.box.seen
        usual = float(np.median(self.track.ends - self.track.starts))
        length = max(_SURROUNDINGS * (end - start), _LEAST_SEEN * usual)
        if close_up or start < left or end > right:
            length = length if close_up or end - start > right - left else right - left
            box.show_steps((start + end - length) / 2, length)
        self.set_cursor(start)

    def rows_between(self, start: float, end: float) -> Array:
        """The instances whose middle lies in a stretch, or else those that it touches."""
        if (track := self.track) is None:
            return np.zeros(0, np.int64)
        middles = (track.starts + track.ends) / 2
        chosen = (middles >= start) & (middles <= end)
        return np.asarray(
            track.rows[chosen if chosen.any() else (track.ends > start) & (track.starts <= end)]
        )

    def span_of(self, rows: Array) -> tuple[float, float] | None:
        """From the first to the last of those of some instances that are on this recording."""
        if (track := self.track) is None or not (among := np.isin(track.rows, rows)).any():
            return None
        return float(track.starts[among].min()), float(track.ends[among].max())

    def refresh(self) -> None:
        canvas, session = self.canvas, self.session
        if session.dataset is None or not self._applies() or session.current_bag < 0:
            return
        self.turn_to()
        assert self.track is not None and self.source is not None
        if self._overlay is None:
            self._overlay = self.overlay_class(self.display, self.track)
        (start, end), ratio = canvas.box.seen, self.devicePixelRatioF()
        edges = np.linspace(start, end, round(canvas.width() * ratio) + 1)
        line, floor = self.fontMetrics().height(), canvas.height() - canvas.axis_height
        sheet = self._overlay.sheet(edges, QRectF(0, 0, canvas.width(), floor), line, ratio)
        if (trace := self.summaries.trace) is not None and not self.summaries.problem:
            channels = self._channels(len(trace.channels), int(sheet.body.height() // (line + 14)))
            samples = edges * self.samples_per_step
            sheet.lanes += trace_lanes(self.summaries, samples, sheet.body, channels, ratio)
        else:
            self.down.hide()
        if len(session.dataset) > len(self.medium().dataset.sources) or len(self.tracks) > 1:
            beyond = (edges[1:] <= self.track.starts[0]) | (edges[:-1] >= self.track.ends[-1])
            sheet.outside = bands(np.where(beyond, 0, -1), ratio)
        if not self.display.look.hidden and self.display.shows_findings(self._bag):
            self._marks().add_to(sheet, self.track.source, edges, ratio)
        origin, step = self.source.origin, self.source.step or 1
        canvas.caption = self.summaries.problem or "Reading…" * self.summaries.reading
        canvas.show_sheet(sheet, origin + start * step, origin + end * step)
        share = (end - start) / canvas.box.bounds.width()
        with QSignalBlocker(self.along):
            page = max(round(share * _SCROLL_STEPS), 1)
            self.along.setRange(0, _SCROLL_STEPS - page)
            self.along.setPageStep(page)
            self.along.setSingleStep(max(page // 10, 1))
            self.along.setValue(round(start / canvas.box.bounds.width() * _SCROLL_STEPS))

    def _channels(self, count: int, room: int) -> range:
        """The channels in view. A scroll bar appears if there is not ``room`` for all."""
        shown = min(count, max(room, 1))
        self.down.setVisible(shown < count)
        self.down.setRange(0, count - shown)
        self.down.setPageStep(shown)
        return range(self.down.value(), self.down.value() + shown)

    def _marks(self) -> FindingMarks:
        if self._marked is None or self._marked.found is not self.found():
            self._marked = FindingMarks(self.review, self.found())
        return self._marked

    def _scroll(self, value: int) -> None:
        box, (start, end) = self.canvas.box, self.canvas.box.seen
        box.show_steps(value / _SCROLL_STEPS * box.bounds.width(), end - start)

    def _take_drag(self, shape: Shape, adding: bool) -> None:
        places = [x for x, _ in shape.points]
        rows, session = self.rows_between(min(places), max(places)), self.session
        if self.on_drag is not None:
            self.on_drag(rows, adding)
        elif len(places) == 1:
            self._click(QPointF(places[0], 0), adding)
        else:
            session.select_instances(
                np.union1d(session.selected_instances, rows) if adding else rows
            )

    def _click(self, point: QPointF, adding: bool) -> None:
        session, x = self.session, point.x()
        if adding:
            rows = self.rows_between(x, x)
            session.select_instances(np.setxor1d(session.selected_instances, rows))
            return
        session.select_instances([])
        if self.track is not None:
            number = self._marks().near(self.track.source, x, REACH / self.canvas.box.zoom)
            if number is not None:
                self.review.point_at(number)
        self.set_cursor(x)

    def _read_out(self, point: QPointF | None) -> None:
        if point is None or self._overlay is None or self.track is None:
            self.pointed.emit("")
            return
        row = self._overlay.row_at(point.x())
        known = [] if row is None else wording.instance_lines(self.session, row)[1:]
        place = self.medium().place_words(self.track.source, point.x(), 30 / self.canvas.box.zoom)
        self.pointed.emit(" · ".join([place, *known]))

    def _seek_finding(self) -> None:
        if self._applies() and self.review.current is not None:
            finding = self.found()[self.review.current]
            self.turn_to(finding.frame)
            start, _, length, _ = finding.box
            self.bring_into_view(start, start + length, self.review.close_up)

    def _seek_selected(self) -> None:
        self._seek_instance(int(self.session.selected_instances[0]))

    def _seek_instance(self, row: int) -> None:
        if self._applies():
            frames = self.medium().dataset.bags.frames
            assert frames is not None
            self.turn_to(int(frames[row]))
            if (span := self.span_of(np.array([row]))) is not None:
                self.bring_into_view(*span, (span[1] - span[0]) * self.canvas.box.zoom < 8)

    def _applies(self) -> bool:
        return issubclass(self.session.medium, self.serves)

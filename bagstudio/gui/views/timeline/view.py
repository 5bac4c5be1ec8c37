"""The tab of a recording: its timeline, the tools that label it, and playback."""

from functools import partial

from PySide6.QtGui import QColor, QHideEvent

from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.canvas.tools import Tool, ToolColumn, shortcut
from bagstudio.gui.views.findings.review import add_keys
from bagstudio.gui.views.stretch_tools import (
    BRUSH,
    ERASER,
    SELECT,
    brush_words,
    erase_stretch,
    paint_stretch,
)
from bagstudio.gui.views.timeline.playback import Player
from bagstudio.gui.views.timeline.widget import Timeline
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import button, combo, refill, rule
from bagstudio.gui.widgets.icons import give_icon
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, tooltip

MOVE = Tool("Move", "hand", "V", None, "Drag to pan, scroll to zoom")


class TimelineView(View):
    """The tab that shows a recording on a timeline, to label it and to play it."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.timeline = timeline = Timeline(session)
        self.canvas = timeline.canvas
        self.tools = ToolColumn(self.canvas, (SELECT, MOVE, BRUSH, ERASER))
        self.player = Player(self)
        self.play = button("Play", "flat", "play")
        self.play.setMinimumWidth(self.play.sizeHint().width() + 6)
        self.recordings = combo("The bag's recordings")
        self.recordings.setMinimumContentsLength(14)
        self.note = ElidedLabel(role="muted")
        self._pointed = ""
        bar = hbox(self.play, self.recordings, (self.note, 1), spacing=8, margins=(6, 2, 6, 2))
        column = vbox((timeline, 1), rule(), bar, spacing=0)
        hbox(self.tools, (column, 1), on=self, spacing=0)
        self.setFocusProxy(self.canvas)
        self.follow(self.tools.picked, timeline.turned, self.player.changed)
        self.follow(session.active_class_changed, session.instances_changed)
        self.tools.picked.connect(self._ready_tool)
        self.canvas.escaped.connect(self._escape)
        self.play.clicked.connect(self.toggle_playing)
        self.recordings.activated.connect(self._turn)
        self.player.moved.connect(self._follow_sound)
        self.player.failed.connect(session.failed)
        timeline.turned.connect(self.player.stop)
        timeline.pointed.connect(self._read_out)
        timeline.cursor_moved.connect(self._take_cursor)
        session.project_changed.connect(self.tools.put_down)
        self._space = shortcut(self.canvas, "Play or stop", ["Space"], self.toggle_playing)
        self._space.setAutoRepeat(False)
        self._following = False
        add_keys(self.canvas, timeline.review)

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.painting = False
        self.player.stop()

    def refresh(self) -> None:
        session, timeline, dataset = self.session, self.timeline, self.session.dataset
        if dataset is None:
            return
        self.tools.offer((BRUSH, ERASER), not session.classless)
        self._ready_tool()
        trace, playing = timeline.summaries.trace, self.player.playing
        self.play.setVisible(audible := trace is not None and trace.audible)
        self._space.setEnabled(audible)
        self.play.setText("Stop" if playing else "Play")
        give_icon(self.play, "stop" if playing else "play")
        tip = "Play the selection, the finding at the cursor, or else from the cursor on (Space)"
        self.play.setToolTip(tooltip(tip))
        self.recordings.setVisible(len(timeline.tracks) > 1)
        if timeline.track is not None and len(timeline.tracks) > 1:
            refill(self.recordings, [dataset.sources[t.source].name for t in timeline.tracks])
            self.recordings.setCurrentIndex(timeline.tracks.index(timeline.track))
        self._read_out(self._pointed)

    def toggle_playing(self) -> None:
        timeline, trace = self.timeline, self.timeline.summaries.trace
        if self.player.playing or trace is None:
            self.player.stop()
            return
        first, last = (round(end * timeline.samples_per_step) for end in self._to_play())
        self.player.play(trace, first, last)

    def _to_play(self) -> tuple[float, float]:
        timeline, whole = self.timeline, self.canvas.box.bounds.width()
        if (selected := timeline.span_of(self.session.selected_instances)) is not None:
            return selected
        finding, slack = timeline.review.finding, 1 / timeline.samples_per_step
        if finding is not None and self.canvas.mark is not None:
            start, _, length, _ = finding.box
            if start <= timeline.place <= start + length + slack:
                return start, start + length
        return timeline.place if timeline.place < whole - max(slack, 1) else 0, whole

    def _follow_sound(self, sample: int) -> None:
        self._following = True
        self.timeline.set_cursor(sample / self.timeline.samples_per_step)
        self._following = False

    def _take_cursor(self) -> None:
        """Sound that is playing goes on from where the user has put the cursor."""
        if self.player.playing and not self._following:
            self.player.stop()
            self.toggle_playing()

    def _turn(self, number: int) -> None:
        self.timeline.turn_to(self.timeline.tracks[number].source)

    def _ready_tool(self) -> None:
        session, tool = self.session, self.tools.tool
        session.painting = tool is BRUSH and self.isVisible()
        self.timeline.on_drag = {
            BRUSH: partial(paint_stretch, session),
            ERASER: partial(erase_stretch, session),
        }.get(tool)
        colours = theme.current()
        inks = {BRUSH: session.colour(session.active_class), ERASER: colours.muted}
        self.canvas.ink = QColor(inks.get(tool, colours.accent))

    def _read_out(self, pointed: str) -> None:
        session, tool, self._pointed = self.session, self.tools.tool, pointed
        parts = [pointed or tool.hint]
        if tool is SELECT and session.classless and not pointed:
            parts = ["Scroll to zoom, and with Shift to pan"]
        if tool is BRUSH:
            parts.insert(0, brush_words(session))
        self.note.setText(" · ".join(parts))

    def _escape(self) -> None:
        if self.player.playing:
            self.player.stop()
        elif len(self.session.selected_instances):
            self.session.select_instances([])
        else:
            self.tools.put_down()

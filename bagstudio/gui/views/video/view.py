"""A clip's frame with its overlay and the tools of images, above the timeline."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QHideEvent

from bagstudio.core.dataset import Dataset, Source
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.canvas import tools
from bagstudio.gui.views.image.pictures import Frame
from bagstudio.gui.views.image.view import ImageView
from bagstudio.gui.views.overlay.outlines import Outlined
from bagstudio.gui.views.stretch_tools import erase_stretch, paint_stretch
from bagstudio.gui.views.video.playback import VideoPlayer
from bagstudio.gui.views.video.timeline import ClipTimeline
from bagstudio.gui.widgets.basic import button, combo, refill, rule
from bagstudio.gui.widgets.icons import give_icon
from bagstudio.gui.widgets.layouts import hbox
from bagstudio.gui.widgets.text import ElidedLabel, tooltip
from bagstudio.media.lookup import medium_of
from bagstudio.media.recordings.video.medium import Video
from bagstudio.media.recordings.video.time_axis import STEP
from bagstudio.media.stretches.units import clock


class VideoView(ImageView):
    """The timeline's cursor and ``image``, the sampled frame on screen, follow each other."""

    def __init__(self, session: Session) -> None:
        self.timeline = timeline = ClipTimeline(session)
        super().__init__(session, "Video", bagging=())
        self.player = VideoPlayer(self)
        self.play = button("Play", "flat", "train")
        self.play.setMinimumWidth(self.play.sizeHint().width() + 6)
        self.back, self.forth = button("‹", "flat"), button("›", "flat")
        self.clips = combo("The bag's clips")
        self.clips.setMinimumContentsLength(14)
        self.note = ElidedLabel(role="muted")
        self._of_bag: tuple[int, list[int]] = -1, []
        self._pointed_at, self._following = "", False
        for control, title, key, slot in (
            (self.play, "Play or stop", "Space", self.toggle_playing),
            (self.back, "Previous frame", ",", self.step_back),
            (self.forth, "Next frame", ".", self.step_forth),
        ):
            action = tools.shortcut(self.canvas, title, [key], slot)
            action.setAutoRepeat(control is not self.play)
            control.setAccessibleName(title)
            control.setToolTip(tooltip(f"{title} ({key})"))
            control.clicked.connect(slot)
        bar = self.play, self.back, self.forth, self.clips, (self.note, 1)
        for part in (rule(), timeline, rule()):
            self.column.addWidget(part)
        self.column.addLayout(hbox(*bar, spacing=4, margins=(6, 2, 6, 2)))
        self.column.setSpacing(0)
        self.follow(self.player.changed)
        self.player.moved.connect(self._follow_picture)
        self.clips.activated.connect(self._turn_to_clip)
        timeline.cursor_moved.connect(self._follow_cursor)
        timeline.pointed.connect(self._read_out_time)
        timeline.canvas.escaped.connect(self._escape)
        session.current_bag_changed.connect(self.player.stop)

    def forget(self) -> None:
        super().forget()
        self.player.stop()
        self._of_bag = -1, []

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.player.stop()

    def refresh(self) -> None:
        super().refresh()
        self.play.setText("Stop" if self.player.playing else "Play")
        give_icon(self.play, "stop" if self.player.playing else "train")
        self._read_out_time(self._pointed_at)

    def toggle_playing(self) -> None:
        """Play the selection, or else from the cursor on."""
        timeline, clip = self.timeline, self.timeline.source
        if self.player.playing or clip is None or clip.path is None or self._ref is None:
            self.player.stop()
            return
        last = self.image == self._frame_at(clip.width)
        onward = 0 if last else timeline.place, clip.width
        start, end = timeline.span_of(self.session.selected_instances) or onward
        self.player.play(clip.path, start * STEP, (end - 1) * STEP)

    def step_back(self) -> None:
        self._step(-1)

    def step_forth(self) -> None:
        self._step(1)

    def _step(self, frames: int) -> None:
        self.player.stop()
        if self.image in (images := self._of_bag[1]):
            self._turn_to(images[min(max(images.index(self.image) + frames, 0), len(images) - 1)])

    def _images(self, dataset: Dataset) -> list[int]:
        if (bag := self.session.current_bag) != self._of_bag[0]:
            filmed = isinstance(medium_of(dataset), Video)
            self._of_bag = bag, dataset.sources_of(bag) if filmed else []
        return self._of_bag[1]

    def _pick_image(self, images: list[int]) -> None:
        """A clip opens on its likeliest finding. The cursor comes to the frame on screen."""
        timeline, found = self.timeline, self.review.found
        if self.image not in images:
            self.image = found[0].frame if found else images[0]
        timeline.turn_to(int(timeline.axis.clips[self.image]))
        if timeline.canvas.mark is None or self._frame_at(timeline.place) != self.image:
            with QSignalBlocker(timeline):
                timeline.set_cursor(float(timeline.axis.spans[self.image].mean()))
        self.clips.setVisible(len(timeline.tracks) > 1)
        if timeline.track is not None and len(timeline.tracks) > 1:
            sources = timeline.medium().dataset.sources
            refill(self.clips, [sources[track.source].name for track in timeline.tracks])
            self.clips.setCurrentIndex(timeline.tracks.index(timeline.track))

    def _frame_at(self, step: float) -> int:
        assert self.timeline.track is not None and self.session.dataset is not None
        images = self._images(self.session.dataset)
        return self.timeline.axis.frame_at(images, self.timeline.track.source, step)

    def _goes_on_to(self, other: Source | None) -> bool:
        return other is not None and self._ref is not None and other.path == self._ref.path

    def _place_words(self, ref: Source, images: list[int]) -> list[str]:
        return []

    def _show_layers(self, dataset: Dataset, whole: Frame, found: Outlined | None) -> list[str]:
        """While it plays, every frame is shown, under the overlay of the sampled one."""
        if self.player.picture is None:
            return super()._show_layers(dataset, whole, found)
        self._detail.setVisible(False)
        self._whole.setVisible(True)
        frame, unit = replace(whole, pixels=self.player.picture), round(self.devicePixelRatioF())
        self._whole.show_frame(frame, self.canvas.box.zoom, unit, found)
        return self._whole.key

    def _follow_picture(self, seconds: float) -> None:
        self._following = True
        self.timeline.set_cursor(seconds / STEP)
        self._following = False
        self.outdate()

    def _follow_cursor(self) -> None:
        if not self._following:
            self.player.stop()
        if self.timeline.track is not None:
            self._turn_to(self._frame_at(self.timeline.place))

    def _turn_to_clip(self, number: int) -> None:
        self.timeline.turn_to(self.timeline.tracks[number].source)
        self.timeline.set_cursor(0)

    def _read_out_time(self, pointed: str) -> None:
        self._pointed_at, ref, images = pointed, self._ref, self._of_bag[1]
        if ref is None or self.image not in images:
            self.note.setText("")
            return
        seconds = self.timeline.place * STEP if self.player.playing else ref.page / 1000
        place = f"{clock(seconds, 2)}, frame {images.index(self.image) + 1:,} of {len(images):,}"
        hint = "Drag over the timeline, then press a class's number"
        if self.timeline.on_drag is not None:
            hint = "On the timeline, a drag takes whole frames"
        parts = place, pointed or ("" if self.session.classless else hint)
        self.note.setText(" · ".join(filter(None, parts)))

    def _ready_tool(self) -> None:
        super()._ready_tool()
        actions = {tools.BRUSH: paint_stretch, tools.ERASER: erase_stretch}
        action = actions.get(self.tools.tool)
        self.timeline.on_drag = action and partial(action, self.session)
        self.timeline.canvas.ink = self.canvas.ink

    def _escape(self) -> None:
        if self.player.playing:
            self.player.stop()
        else:
            super()._escape()

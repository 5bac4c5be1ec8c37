"""Playing a stretch of a video, without its sound. Frames that come late are skipped."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QElapsedTimer, QObject, QTimer, Signal

from bagstudio.core.arrays import Array
from bagstudio.core.errors import BagstudioError
from bagstudio.gui.views.loader import Loader
from bagstudio.media.recordings.video.playhead import Playhead
from bagstudio.media.recordings.video.streams import timing_of

_TICK_MS = 33
_MAX_SIDE = 1280


class VideoPlayer(QObject):
    """Plays a stretch of a video, without its sound.

    ``picture`` is the last frame that was decoded, while it plays.
    """

    moved = Signal(float)
    """The second that is being shown."""
    changed = Signal()
    """It has started or stopped."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.picture: Array | None = None
        self._reader: _Reader | None = None
        self._span, self._waiting = (0.0, 0.0), False
        self._clock, self._timer = QElapsedTimer(), QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._loader = Loader(self)
        self._loader.done.connect(self._receive)

    @property
    def playing(self) -> bool:
        return self._reader is not None

    def play(self, path: Path, start: float, end: float) -> None:
        self.stop()
        self._reader, self._span = _Reader(path), (start, end)
        self._clock.start()
        self._timer.start()
        self.changed.emit()

    def stop(self) -> None:
        if self._reader is not None:
            self._reader, self.picture, self._waiting = None, None, False
            self._timer.stop()
            self._loader.reset()
            self.changed.emit()

    def _tick(self) -> None:
        assert self._reader is not None
        start, end = self._span
        if (seconds := start + self._clock.elapsed() / 1000) >= end:
            self.moved.emit(end)
            self.stop()
        elif not self._waiting:
            self._waiting = True
            self._loader.ask(seconds, partial(self._reader.picture, seconds))

    def _receive(self, seconds: float, picture: Array | BagstudioError) -> None:
        self.picture = None if isinstance(picture, BagstudioError) else picture
        self._waiting = False
        self.moved.emit(seconds)


class _Reader:
    """A playhead of its own, which loading the sampled frames ahead does not move."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._playhead: Playhead | None = None

    def picture(self, seconds: float) -> Array:
        self._playhead = self._playhead or Playhead(self._path, timing_of(self._path))
        picture = Image.fromarray(self._playhead.pixels(seconds, np.inf))
        return np.asarray(picture.reduce(max(max(picture.size) // _MAX_SIDE, 1)))

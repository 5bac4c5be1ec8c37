"""Playing a stretch of sound, which is read and handed to the device on a thread of its own."""

import threading
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.media.recordings.trace import Trace

# So often a second the device gets more sound, and Stop is heeded.
_WRITES = 50
_NO_DEVICE = "Nothing can be played: no loudspeaker or headphones were found that take this sound."
_NO_EXTRA = (
    "Playing sound needs the extra 'media'. Install it with: pip install \"bagstudio[media]\""
)
_NO_LIBRARY = "Playing sound needs PortAudio. On Debian and Ubuntu, install libportaudio2."


class Player(QObject):
    """The thread holds no Qt object: a timer reads how far it has come."""

    moved = Signal(int)
    """The sample that is being heard."""
    changed = Signal()
    """It has started or stopped."""
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._run: _Run | None = None
        self._timer = QTimer(self, interval=25)
        self._timer.timeout.connect(self._follow)

    @property
    def playing(self) -> bool:
        return self._run is not None

    def play(self, trace: Trace, first: int, last: int) -> None:
        self.stop()
        self._run = _Run(trace, first, last, first)
        threading.Thread(target=self._run.play, name="playback", daemon=True).start()
        self._timer.start()
        self.changed.emit()

    def stop(self) -> None:
        if self._run is not None:
            self._run.over.set()
            self._run = None
            self._timer.stop()
            self.changed.emit()

    def _follow(self) -> None:
        run = self._run
        assert run is not None
        over = run.over.is_set()
        self.moved.emit(run.heard)
        if over:
            self.stop()
        if over and run.problem:
            self.failed.emit(run.problem)


@dataclass
class _Run:
    trace: Trace
    first: int
    last: int
    heard: int
    problem: str = ""
    over: threading.Event = field(default_factory=threading.Event)

    def play(self) -> None:
        try:
            self._write()
        except BagstudioError as error:
            self.problem = str(error)
        finally:
            self.over.set()

    def _write(self) -> None:
        try:
            import sounddevice
        except ImportError as error:
            raise InputError(_NO_EXTRA) from error
        except OSError as error:
            raise InputError(_NO_LIBRARY) from error
        rate, written = self.trace.rate, self.first
        try:
            with sounddevice.OutputStream(rate, channels=1, dtype="float32") as stream:
                for block in self.trace.blocks(self.first, self.last):
                    sound = np.nan_to_num(block.mean(axis=1)).clip(-1, 1).astype(np.float32)
                    for part in np.array_split(sound, len(sound) * _WRITES // int(rate) + 1):
                        if self.over.is_set():
                            stream.abort()
                            return
                        stream.write(part)
                        written += len(part)
                        self.heard = max(written - round(stream.latency * rate), self.first)
        except sounddevice.PortAudioError as error:
            raise InputError(_NO_DEVICE) from error
        self.heard = written

"""Fills the feature cache behind the user's back, the bags that matter most first."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.media.lookup import is_encoded, medium_of

if TYPE_CHECKING:
    from bagstudio.gui.state.session import Session

KEY = "encode"
POLL_MS = 400


class Encoding(QObject):
    """Keeps ``session.encoded`` up to date.

    Attributes
    ----------
    download : the weights that must be fetched first, while the user has not agreed to that.
    stopped : why encoding is at a standstill, if it is.
    unreadable : the instances that lie on images that cannot be decoded.
    """

    changed = Signal()

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.session = session
        self.download: Any = None
        self.stopped = ""
        self.unreadable: Array = np.empty(0, np.int64)
        self._agreed = self._ran = False
        self._looking: Dataset | None = None
        self._first: set[int] = set()
        self._poll = QTimer(self, singleShot=True, interval=POLL_MS)
        self._poll.timeout.connect(self._look)
        session.dataset_changed.connect(self._start_over)

    def resume(self, *, download: bool = False) -> None:
        """Go on after a stop, or look again at a cache that may have lost entries."""
        self._agreed |= download
        self.download, self.stopped, self._ran = None, "", False
        self.unreadable = self.unreadable[:0]
        self.changed.emit()
        self._look()

    def _start_over(self) -> None:
        self.session.jobs.supersede(KEY)
        self._agreed, self._looking = False, None
        self._poll.stop()
        self.resume()

    def _look(self) -> None:
        dataset = self.session.dataset
        if dataset is not None and is_encoded(dataset) and self._looking is None:
            self._looking = dataset
            self.session.io_thread.run(_survey, dataset, on_done=partial(self._saw, dataset))

    def _saw(self, dataset: Dataset, found: tuple[Array, Any]) -> None:
        if dataset is not self._looking:
            return
        session, (encoded, download) = self.session, found
        self._looking = None
        if not np.array_equal(encoded, session.encoded):
            session.encoded = encoded
            session.encoded_changed.emit()
        if encoded.all() or self.stopped:
            return
        if self._ran:
            self._stop("Some features left the cache as soon as they were made. Is the disk full?")
        elif download is not None and not self._agreed:
            self.download = download
            self.changed.emit()
        else:
            self._encode()
            self._poll.start()

    def _encode(self) -> None:
        session = self.session
        assert session.dataset is not None
        labelled = np.flatnonzero(session.labelled)
        # Taking the classes in turn gives Live something to learn from early.
        codes = np.asarray(session.dataset.labels)[labelled]
        order = np.argsort(codes, kind="stable")
        turn = np.arange(len(order)) - np.searchsorted(codes[order], codes[order])
        labelled = labelled[order][np.argsort(turn, kind="stable")]
        urgent = np.r_[session.current_bag, labelled]
        job = session.jobs.find(KEY)
        medium, waiting = medium_of(session.dataset), urgent[~session.encoded[urgent]].tolist()
        # Changing the order drops the bag in hand, which for a slide is minutes of work.
        if job and (medium.encodes_slowly or self._first.issuperset(waiting)):
            return
        first = np.r_[session.current_bag, session.upcoming(3), labelled, session.upcoming(30)]
        self._first = set(first.tolist())
        session.run(
            "read",
            medium.encode,
            list(dict.fromkeys(first.tolist())),
            key=KEY,
            title="Encoding",
            background=True,
            on_done=self._finished,
            on_error=self._stop,
            on_cancel=partial(self._stop, "Encoding is paused."),
        )

    def _finished(self, readable: Dataset) -> None:
        dataset = self.session.dataset
        assert dataset is not None
        self._poll.stop()
        self._looking, self._ran = None, True
        if readable.bags.n_instances < dataset.bags.n_instances:
            self.unreadable = np.flatnonzero(~np.isin(dataset.rows, readable.rows))
            self._stop(" ".join(note for note in readable.notes if note not in dataset.notes))
        self._look()

    def _stop(self, reason: str) -> None:
        self.stopped = reason
        self.changed.emit()


def _survey(dataset: Dataset) -> tuple[Array, Any]:
    medium = medium_of(dataset)
    ready = medium.encoded_bags()
    return ready, None if ready.all() else medium.download()

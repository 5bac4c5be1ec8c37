"""Fills the feature cache in the background, the bags that matter most first."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.gui.option_names import in_window
from bagstudio.gui.state.document import Document
from bagstudio.media.lookup import is_encoded, medium_of

KEY = "encode"
POLL_MS = 400


class Encoding(QObject):
    """Keeps ``document.encoded`` up to date.

    Attributes
    ----------
    download : the weights that must be fetched first, while the user has not agreed to that.
    stopped : why encoding is at a standstill, if it is.
    unreadable : the instances that lie on images that cannot be decoded.
    """

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.download: Any = None
        self.stopped = ""
        self.unreadable: Array = np.empty(0, np.int64)
        self._may_download = self._job_finished = False
        self._checking: Dataset | None = None
        self._prioritised: set[int] = set()
        self._poll = QTimer(self, singleShot=True, interval=POLL_MS)
        self._poll.timeout.connect(self._check_cache)
        document.dataset_changed.connect(self._start_over)

    def resume(self, *, download: bool = False) -> None:
        """Go on after a stop, or look again at a cache that may have lost entries."""
        self._may_download |= download
        self.download, self.stopped, self._job_finished = None, "", False
        self.unreadable = self.unreadable[:0]
        self.changed.emit()
        self._check_cache()

    def _start_over(self) -> None:
        self.document.jobs.supersede(KEY)
        self._may_download, self._checking = False, None
        self._poll.stop()
        self.resume()

    def _check_cache(self) -> None:
        dataset = self.document.dataset
        if dataset is not None and is_encoded(dataset) and self._checking is None:
            self._checking = dataset
            self.document.io_thread.run(
                _cache_state, dataset, on_done=partial(self._cache_checked, dataset)
            )

    def _cache_checked(self, dataset: Dataset, found: tuple[Array, Any]) -> None:
        if dataset is not self._checking:
            return
        document, (encoded, download) = self.document, found
        self._checking = None
        if not np.array_equal(encoded, document.encoded):
            document.encoded = encoded
            document.encoded_changed.emit()
        if encoded.all() or self.stopped:
            return
        if self._job_finished:
            self._stop("Some features left the cache as soon as they were made. Is the disk full?")
        elif download is not None and not self._may_download:
            self.download = download
            self.changed.emit()
        else:
            self._encode()
            self._poll.start()

    def _encode(self) -> None:
        document = self.document
        assert document.dataset is not None
        labelled = np.flatnonzero(document.labelled)
        # Taking the classes in turn gives Live something to learn from early.
        codes = np.asarray(document.dataset.labels)[labelled]
        order = np.argsort(codes, kind="stable")
        turn = np.arange(len(order)) - np.searchsorted(codes[order], codes[order])
        labelled = labelled[order][np.argsort(turn, kind="stable")]
        urgent = np.r_[document.current_bag, labelled]
        job = document.jobs.find(KEY)
        medium, waiting = medium_of(document.dataset), urgent[~document.encoded[urgent]].tolist()
        # Changing the order drops the bag in hand, which for a slide is minutes of work.
        if job and (medium.encodes_slowly or self._prioritised.issuperset(waiting)):
            return
        first = np.r_[document.current_bag, document.upcoming(3), labelled, document.upcoming(30)]
        self._prioritised = set(first.tolist())
        document.run(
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
        dataset = self.document.dataset
        assert dataset is not None
        self._poll.stop()
        self._checking, self._job_finished = None, True
        if readable.bags.n_instances < dataset.bags.n_instances:
            self.unreadable = np.flatnonzero(~np.isin(dataset.rows, readable.rows))
            self._stop(in_window(*(note for note in readable.notes if note not in dataset.notes)))
        self._check_cache()

    def _stop(self, reason: str) -> None:
        self.stopped = reason
        self.changed.emit()


def _cache_state(dataset: Dataset) -> tuple[Array, Any]:
    medium = medium_of(dataset)
    ready = medium.encoded_bags()
    return ready, None if ready.all() else medium.download()

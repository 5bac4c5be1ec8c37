"""How unusual each bag is among all of them, worked out in the background once it is wanted."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from bagstudio.core.arrays import Array
from bagstudio.gui.state.session import Session
from bagstudio.workflow.live.tasks import unless_outdated
from bagstudio.workflow.unusual import unusualness


class Unusualness(QObject):
    """Each bag's unusualness among all bags, computed in the background.

    It needs no label, so only other bags or more encoded ones outdate it.
    """

    arrived = Signal(bool)
    """Whether these are the first values for these bags."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._values: Array | None = None
        self._seen = 0
        session.dataset_changed.connect(self._forget)

    def values(self) -> Array:
        """What is known so far, with NaN for the rest. It never waits."""
        session, count = self._session, len(self._session.encoded)
        ready = int(session.encoded.sum())
        # While encoding goes on, the list is sorted anew only each time that the bags double.
        if ready > self._seen and ready >= min(2 * self._seen, count):
            self._seen = ready
            session.run(
                "fit",
                unless_outdated,
                *(session.source(), unusualness),
                key=unusualness,
                title="Looking for unusual bags",
                on_done=self._take,
                on_error=session.notice.emit,
                on_cancel=self._forget,
            )
        return np.full(count, np.nan) if self._values is None else self._values

    def _take(self, values: Array | None) -> None:
        first, self._values = self._values is None, values
        self.arrived.emit(first)

    def _forget(self) -> None:
        self._session.jobs.supersede(unusualness)
        self._values, self._seen = None, 0

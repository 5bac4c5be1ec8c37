"""The phases of Train and Live, and the events that lead from one to the next."""

from enum import Enum, auto


class Phase(Enum):
    RESTORING = auto()  # The project's last results are being read, and no job starts.
    TRAIN_QUEUED = auto()  # The same, and the user has asked to train.
    READY = auto()  # Nothing is asked for. Live, if it is on, follows the edits.
    FIT_DUE = auto()  # The user asked to train, and that fit has not arrived.
    SCORE_DUE = auto()  # It has arrived, and its score has not started.


class Event(Enum):
    RESTORED = auto()
    TRAIN = auto()
    FITTED = auto()
    SCORE_ASKED = auto()
    SCORE_STARTED = auto()
    ABANDONED = auto()  # A job failed or was cancelled, or a model was applied instead.


# Any other event leaves the state as it is.
TRANSITIONS = {
    (Phase.RESTORING, Event.RESTORED): Phase.READY,
    (Phase.RESTORING, Event.TRAIN): Phase.TRAIN_QUEUED,
    (Phase.TRAIN_QUEUED, Event.RESTORED): Phase.FIT_DUE,
    (Phase.TRAIN_QUEUED, Event.ABANDONED): Phase.RESTORING,
    (Phase.READY, Event.TRAIN): Phase.FIT_DUE,
    (Phase.READY, Event.SCORE_ASKED): Phase.SCORE_DUE,
    (Phase.FIT_DUE, Event.FITTED): Phase.SCORE_DUE,
    (Phase.FIT_DUE, Event.ABANDONED): Phase.READY,
    (Phase.SCORE_DUE, Event.SCORE_STARTED): Phase.READY,
    (Phase.SCORE_DUE, Event.TRAIN): Phase.FIT_DUE,
    (Phase.SCORE_DUE, Event.ABANDONED): Phase.READY,
}

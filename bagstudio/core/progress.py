"""Progress and cancelling for long work, without a parameter on every function.

Work calls ``report`` or ``checkpoint`` often; a front wraps it in ``watch``.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


class Cancelled(BaseException):
    """The user cancelled. Like KeyboardInterrupt, it passes through ``except Exception``."""


@dataclass(frozen=True)
class Progress:
    """How far some long work has come.

    ``done`` of ``total`` steps of a stage; a total of 0 is an announcement.
    """

    stage: str
    done: int = 0
    total: int = 0


Listener = Callable[[Progress], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_cancelled: ContextVar[Callable[[], bool] | None] = ContextVar("cancelled", default=None)


@contextmanager
def watch(
    listener: Listener | None = None, cancelled: Callable[[], bool] | None = None
) -> Iterator[None]:
    """Send the progress of the enclosed work to ``listener``; stop it once ``cancelled()``.

    A bare ``watch()`` silences nested work, which stays cancellable.
    """
    listening = _listener.set(listener)
    cancelling = _cancelled.set(cancelled or _cancelled.get())
    try:
        yield
    finally:
        _listener.reset(listening)
        _cancelled.reset(cancelling)


def checkpoint() -> None:
    """Raise ``Cancelled`` if the user asked for it."""
    cancelled = _cancelled.get()
    if cancelled is not None and cancelled():
        raise Cancelled


def report(stage: str, done: int = 0, total: int = 0) -> None:
    """Tell the listener how far the work is. Also a checkpoint."""
    checkpoint()
    listener = _listener.get()
    if listener is not None:
        listener(Progress(stage, done, total))

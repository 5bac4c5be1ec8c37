"""The window's handle on one worker process."""

import atexit
import multiprocessing
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, Signal

from bagstudio.gui.workers.serve import Reply, kill_with_children, serve
from bagstudio.gui.workers.wire import Pipe, pack, receive, send, unpack


class Worker(QObject):
    """Starts a process at once. Two threads talk to it, so a slow pipe never blocks the window."""

    # It names its sender, because a reply may still be on its way when the worker is replaced.
    replied = Signal(object, object, object)

    def __init__(self, preload: Sequence[str] = (), niceness: int = 0) -> None:
        super().__init__()
        context = multiprocessing.get_context("spawn")
        their_requests, requests = context.Pipe(duplex=False)
        replies, their_replies = context.Pipe(duplex=False)
        self.process = context.Process(
            target=serve, args=(their_requests, their_replies, preload, niceness)
        )
        self.process.start()
        # Otherwise Python would wait at its exit for a process that waits for work.
        atexit.register(self.close)
        their_requests.close()
        their_replies.close()
        self._outbox: SimpleQueue[tuple[Any, ...] | None] = SimpleQueue()
        self._threads = [
            threading.Thread(target=self._write, args=(requests,), daemon=True),
            threading.Thread(target=self._read, args=(replies,), daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self._outbox.put((function, args))

    def interrupt(self) -> None:
        """Ask the job to stop at its next checkpoint."""
        self._outbox.put(())

    def close(self) -> None:
        """End the process now, whatever it is doing."""
        atexit.unregister(self.close)
        assert self.process.pid is not None
        kill_with_children(self.process.pid)
        self.process.kill()
        self._outbox.put(None)
        for thread in self._threads:
            thread.join(timeout=2)
        self.process.join()

    def _write(self, pipe: Pipe) -> None:
        with suppress(OSError):
            while (request := self._outbox.get()) is not None:
                try:
                    packet = pack(*request) if request else []
                except Exception:
                    self.replied.emit(self, Reply.CRASHED, traceback.format_exc())
                else:
                    send(pipe, packet)
        pipe.close()

    def _read(self, pipe: Pipe) -> None:
        try:
            while True:
                self.replied.emit(self, *unpack(receive(pipe)))
        except (EOFError, OSError):
            self.replied.emit(self, Reply.DIED, None)
        except Exception:
            self.replied.emit(self, Reply.CRASHED, traceback.format_exc())
        pipe.close()

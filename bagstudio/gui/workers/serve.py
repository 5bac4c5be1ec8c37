"""The worker process's side: run one job at a time, and answer each exactly once."""

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from importlib import import_module
from queue import SimpleQueue

from bagstudio.core.errors import BagstudioError
from bagstudio.core.progress import Cancelled, Progress, watch
from bagstudio.gui.option_names import in_window
from bagstudio.gui.workers.wire import Packet, Pipe, pack, receive, send, unpack

PROGRESS_SECONDS = 0.1


class Reply(Enum):
    READY = auto()
    PROGRESS = auto()
    DONE = auto()
    CANCELLED = auto()
    FAILED = auto()
    CRASHED = auto()
    DIED = auto()


def plain_message(error: BaseException) -> str | None:
    """What to tell the user about an error that is not our fault; None for any other."""
    if isinstance(error, BagstudioError):
        return in_window(error.message)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs, and try again."
    if isinstance(error, OSError) and error.strerror:
        place = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror}{place}. Check the drive and its free space, and try again."
    return None


def perform(request: Packet, answer: Callable[[Packet], None], stop: Callable[[], bool]) -> None:
    """Run a packed function and its arguments. The last answer tells how it ended."""
    due = 0.0

    def tell(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due or progress.done == progress.total:
            due = time.monotonic() + PROGRESS_SECONDS
            answer(pack(Reply.PROGRESS, progress))

    try:
        function, args = unpack(request)
        if stop():
            raise Cancelled
        with watch(tell, stop):
            ending = pack(Reply.DONE, function(*args))
    except Cancelled:
        ending = pack(Reply.CANCELLED, None)
    except Exception as error:
        message = plain_message(error)
        ending = pack(Reply.FAILED if message else Reply.CRASHED, message or traceback.format_exc())
    answer(ending)


def serve(requests: Pipe, replies: Pipe, preload: Sequence[str], niceness: int) -> None:
    """The worker's life. An empty request cancels the job that came before it."""
    if sys.platform != "win32":
        os.setpgid(0, 0)
        os.nice(niceness)
    jobs: SimpleQueue[tuple[Packet, threading.Event]] = SimpleQueue()
    sending = threading.Lock()

    def listen() -> None:
        stop = threading.Event()
        with suppress(EOFError, OSError):
            while True:
                if request := receive(requests):
                    stop = threading.Event()
                    jobs.put((request, stop))
                else:
                    stop.set()
        # The window has gone, perhaps killed, and nothing may outlive it.
        kill_with_children(os.getpid())

    def answer(packet: Packet) -> None:
        with sending, suppress(OSError):
            send(replies, packet)

    threading.Thread(target=listen, daemon=True).start()
    for module in preload:
        import_module(module)
    answer(pack(Reply.READY, None))
    while True:
        request, stop = jobs.get()
        perform(request, answer, stop.is_set)


def kill_with_children(pid: int) -> None:
    """End a worker and, where it leads a process group, the processes that its job started."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)

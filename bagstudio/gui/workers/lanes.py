"""Jobs, and the lanes in which they queue for a worker process."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from shiboken6 import isValid

from bagstudio.core.progress import Progress
from bagstudio.gui.workers.serve import Reply
from bagstudio.gui.workers.worker import Worker

# How long a job may take to reach a checkpoint before its process is killed. One that merely gives
# way has longer, because a new process costs the next job a second or so.
CANCEL_MS = 250
GIVE_WAY_MS = 2000
# What each lane's process imports while it waits for work, and how far it yields the processor.
LANES = {
    "read": (("bagstudio.formats",), 5),
    "fit": (("bagstudio.workflow.live.tasks", "scipy.sparse", "scipy.optimize"), 1),
    "score": ((), 10),
}
WorkerFactory = Callable[[Sequence[str], int], Worker]


@dataclass(eq=False, kw_only=True)
class Job:
    """A function to run in a worker.

    Parameters
    ----------
    key : a newer job with the same key supersedes this one, which then ends without a word.
    background : it stops for any other job in its lane, and afterwards starts again.
    on_error : takes the message in place of the usual dialog.
    on_cancel : called when it is cancelled, but not when it is superseded.
    """

    lane: "WorkerLane"
    function: Callable[..., Any]
    args: tuple[Any, ...]
    title: str = "Working"
    key: Hashable = None
    background: bool = False
    on_done: Callable[[Any], object] | None = None
    on_error: Callable[[str], object] | None = None
    on_cancel: Callable[[], object] | None = None
    on_progress: Callable[[Progress], object] | None = None
    progress: Progress | None = field(default=None, init=False)
    active: bool = field(default=True, init=False)

    def cancel(self) -> None:
        if self.active:
            self.lane.drop(self, CANCEL_MS)
            _call(self.on_cancel)


class WorkerLane(QObject):
    """Runs its jobs in turn in one process, and replaces that process when it has to."""

    def __init__(self, jobs: "Jobs", name: str) -> None:
        super().__init__(jobs)
        self.name = name
        self.jobs = jobs
        self.queue: list[Job] = []
        self.worker: Worker | None = None
        self._running: Job | None = None
        self._ready = False
        self._stopping = False
        self._deadline = QTimer(self, singleShot=True)
        self._deadline.timeout.connect(self._kill)

    @property
    def busy(self) -> bool:
        """Whether the process is at work, even if on a job that is being cancelled."""
        return self._running is not None

    def start(self) -> Worker:
        if self.worker is None:
            self.worker, self._ready = self.jobs.make_worker(*LANES[self.name]), False
            self.worker.replied.connect(self._on_reply)
        return self.worker

    def add(self, job: Job) -> None:
        self.queue.append(job)
        if self._running and self._running.background and not job.background:
            self._interrupt(GIVE_WAY_MS)
        self._advance()

    def drop(self, job: Job, grace_ms: int) -> None:
        job.active = False
        self.queue.remove(job)
        if job is self._running:
            self._interrupt(grace_ms)
        self.jobs.changed.emit()

    def close(self) -> None:
        """End the process; the next job starts another."""
        worker, self.worker, self._running = self.worker, None, None
        self._deadline.stop()
        if worker is not None:
            worker.close()

    def _advance(self) -> None:
        if self._running is None and self.queue:
            self._running = min(self.queue, key=lambda job: job.background)
            self._stopping = False
            self.start().submit(self._running.function, self._running.args)
        self.jobs.changed.emit()

    def _interrupt(self, grace_ms: int) -> None:
        if not self._stopping or grace_ms < self._deadline.remainingTime():
            self._stopping = True
            self.start().interrupt()
            self._deadline.start(grace_ms)

    def _kill(self) -> None:
        # A process that is still starting has not seen the job, and will skip it by itself.
        if self._ready:
            self.close()
            self._advance()
        else:
            self._deadline.start()

    def _on_reply(self, worker: Worker, reply: Reply, value: Any) -> None:
        if worker is not self.worker:
            return
        job = self._running
        if reply is Reply.READY:
            self._ready = True
            if self._deadline.isActive():
                self._deadline.start()
        elif reply is not Reply.PROGRESS:
            self._end(job, reply, value)
        elif job and job.active:
            job.progress = value
            _call(job.on_progress, value)
            self.jobs.changed.emit()

    def _end(self, job: Job | None, reply: Reply, value: Any) -> None:
        self._running = None
        self._deadline.stop()
        if reply in (Reply.DIED, Reply.CRASHED):
            self.close()
        try:
            # A job that is cancelled yet active only gave way, and keeps its place in the queue.
            if job and job.active and reply is not Reply.CANCELLED:
                job.active = False
                self.queue.remove(job)
                self._deliver(job, reply, value)
        finally:
            self._advance()

    def _deliver(self, job: Job, reply: Reply, value: Any) -> None:
        if reply is Reply.DONE:
            _call(job.on_done, value)
        elif reply is Reply.CRASHED:
            _call(job.on_error, f"{job.title} met an unexpected error.")
            self.jobs.crashed.emit(value)
        else:
            message = value or (
                f"{job.title} stopped because its process was ended, perhaps for lack of memory. "
                "Your labels are safe. Close other programs, and try again."
            )
            _call(job.on_error or self.jobs.failed.emit, message)


class Jobs(QObject):
    """Three lanes, so that a label waits for nothing: "read" reads and encodes, "fit" trains, and
    "score" does whatever takes long, at the lowest priority."""

    changed = Signal()
    failed = Signal(str)
    crashed = Signal(str)

    def __init__(self, parent: QObject | None = None, make_worker: WorkerFactory = Worker) -> None:
        super().__init__(parent)
        self.make_worker = make_worker
        self.lanes = {name: WorkerLane(self, name) for name in LANES}

    @property
    def active(self) -> list[Job]:
        """The jobs that are running or waiting."""
        return [job for lane in self.lanes.values() for job in lane.queue]

    def run(self, lane: str, function: Callable[..., Any], *args: Any, **details: Any) -> Job:
        """Run a module-level function in a worker. ``details`` are fields of ``Job``."""
        job = Job(lane=self.lanes[lane], function=function, args=args, **details)
        if job.key is None:
            job.key = getattr(function, "func", function)
        self.supersede(job.key)
        job.lane.add(job)
        return job

    def find(self, key: Hashable) -> Job | None:
        return next((job for job in self.active if job.key == key), None)

    def supersede(self, *keys: Hashable) -> None:
        for key in keys:
            if job := self.find(key):
                job.lane.drop(job, GIVE_WAY_MS)

    def cancel_all(self) -> None:
        for job in self.active:
            job.cancel()

    def close(self) -> None:
        self.cancel_all()
        for lane in self.lanes.values():
            lane.close()


def _call(callback: Callable[..., object] | None, *args: Any) -> None:
    """A dialog may have closed, and been deleted, while its job ran."""
    if callback is not None and isValid(getattr(callback, "__self__", callback)):
        callback(*args)

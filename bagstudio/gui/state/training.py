"""Connects the training machine to the window's workers, timers and project."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from bagstudio.gui.state.document import Document
from bagstudio.gui.state.encoding import Encoding
from bagstudio.gui.workers.lanes import Jobs
from bagstudio.model.model import Model
from bagstudio.workflow.live import result_cache
from bagstudio.workflow.live.machine import OnDone, OnFailed, Task, TrainingMachine, Work
from bagstudio.workflow.live.results import LiveResults, Trained
from bagstudio.workflow.review.kept_models import RESTING_LIMIT, resting_limit

# Live waits this long after an edit, and trains properly and scores once all is quiet.
PAUSE_MS = 20
IDLE_MS = 1500
# Each task's lane and title.
_JOBS = {
    Task.FIT: ("fit", "Training"),
    Task.UPDATE: ("fit", "Updating"),
    Task.REFIT: ("score", "Training"),
    Task.PREDICT: ("fit", "Predicting"),
    Task.OUTLINE: ("fit", "Outlining"),
    Task.SCORE: ("score", "Scoring"),
}


class JobRunner(QObject):
    """A ``TaskRunner`` whose tasks are jobs in worker processes, and whose waits are timers."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._jobs = jobs
        self._after: dict[Task, Callable[[], None]] = {}
        self._timers: dict[Task, QTimer] = {}
        for task, interval in ((Task.PAUSE, PAUSE_MS), (Task.IDLE, IDLE_MS)):
            self._timers[task] = QTimer(self, singleShot=True, interval=interval)
            self._timers[task].timeout.connect(partial(self._ring, task))

    def start(self, task: Task, work: Work, done: OnDone, failed: OnFailed) -> None:
        lane, title = _JOBS[task]
        then = {"on_done": done, "on_error": failed, "on_cancel": partial(failed, "")}
        background = task in (Task.SCORE, Task.OUTLINE)
        self._jobs.run(lane, work, key=task, title=title, background=background, **then)

    def wait(self, task: Task, done: Callable[[], None]) -> None:
        self._after[task] = done
        self._timers[task].start()

    def stop(self, *tasks: Task) -> None:
        self._jobs.supersede(*tasks)
        for task in self._after.keys() & tasks:
            del self._after[task]
            self._timers[task].stop()

    def is_running(self, *tasks: Task) -> bool:
        return any(task in self._after or self._jobs.find(task) for task in tasks)

    def _ring(self, task: Task) -> None:
        self._after.pop(task)()


class ProjectTraining(TrainingMachine, QObject):
    """Train and Live for an open project, in which the results are cached."""

    changed = Signal()
    taken_into_use = Signal(object)
    """Carries a model that the user applies."""

    def __init__(self, document: Document, results: LiveResults, encoding: Encoding) -> None:
        QObject.__init__(self, document)
        TrainingMachine.__init__(self, document, results, JobRunner(document.jobs))
        self._document, self._encoding = document, encoding
        document.dataset_changed.connect(self.bags_changed)
        document.encoded_changed.connect(self.encoded_changed)

    @property
    def follows_labels(self) -> bool:
        """Whether Live is on and able to train, so that a new model comes without being asked."""
        return self.live and not (self.problem or self.why_not())

    def train(self) -> None:
        if self._encoding.stopped:
            self._encoding.resume()
        super().train()

    def use(self, model: Model) -> None:
        if (limit := self.results.limit) is not None:
            self._document.remember(RESTING_LIMIT, [limit.kind, limit.rate])
            self._document.store_now()
        super().use(model)
        self.taken_into_use.emit(model)

    def _take_model(self, trained: Trained) -> None:
        project, resumes = self._document.project, self.applied and not trained.applied
        super()._take_model(trained)
        if resumes and project is not None and (limit := resting_limit(project)):
            self._document.remember(RESTING_LIMIT, None)
            self.results.set_limit(self.results.limit or limit)

    def set_live(self, live: bool) -> None:
        self._document.remember("live", live)
        super().set_live(live)

    def on_change(self) -> None:
        self.changed.emit()

    def on_failure(self, message: str, awaited: bool) -> None:
        if awaited:
            self._document.failed.emit(message)
        if not self._encoding.stopped:
            # The cause may be a cache entry that was deleted or damaged.
            self._encoding.resume()

    def on_result(self, entry: result_cache.Entry) -> None:
        document, project = self._document, self._document.project
        if project is not None and not project.read_only_reason:
            place = document.revision, document.structure
            document.io_thread.run(result_cache.write, project, entry, *place)

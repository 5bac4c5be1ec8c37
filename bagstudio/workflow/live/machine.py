"""Train and Live as a state machine, which decides what job is due and takes in its result."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Any, Protocol

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.settings import Settings
from bagstudio.evaluate.crossval import cross_validate
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.model.model import Model
from bagstudio.project.edits.kinds import quantity_of
from bagstudio.workflow.live import tasks
from bagstudio.workflow.live.phases import TRANSITIONS, Event, Phase
from bagstudio.workflow.live.result_cache import CachedResults, Entry
from bagstudio.workflow.live.results import LiveResults, ModelScore, Trained
from bagstudio.workflow.live.stamp import Origin, Stamp, is_current


class Task(Enum):
    FIT = auto()  # The cold fit that the user asked for.
    UPDATE = auto()  # Live's quick fit, from the last model.
    REFIT = auto()  # Live's cold fit, once the user is idle.
    PREDICT = auto()
    OUTLINE = auto()  # The findings of some bags that are predicted already.
    SCORE = auto()
    PAUSE = auto()  # A short wait after an edit, for more to follow.
    IDLE = auto()  # The longer wait before REFIT.


FITS = Task.FIT, Task.UPDATE, Task.REFIT
Work = Callable[[], Any]
OnDone = Callable[[Any], None]
OnFailed = Callable[[str], None]


class TrainingInputs(Protocol):
    """The open project. ``labelled`` and ``encoded`` are masks over its bags."""

    dataset: Dataset | None
    settings: Settings
    stamp: Stamp
    labelled: Array
    encoded: Array

    def source(self) -> tasks.ProjectSource: ...
    def bags_in_view(self) -> Array: ...


class TaskRunner(Protocol):
    """Runs tasks out of the user's way. A task that is stopped never calls back."""

    def start(self, task: Task, work: Work, done: OnDone, failed: OnFailed) -> None:
        """``failed`` gets a message, which is empty if the user cancelled."""

    def wait(self, task: Task, done: Callable[[], None]) -> None: ...
    def stop(self, *tasks: Task) -> None: ...
    def is_running(self, *tasks: Task) -> bool: ...


class TrainingMachine:
    """Keeps ``results`` in step with ``inputs``. A subclass overrides the ``on_`` methods.

    Attributes
    ----------
    live : whether each edit retrains.
    problem : why the last fit or prediction failed.
    score_problem : why there is no held-out score.
    """

    def __init__(self, inputs: TrainingInputs, results: LiveResults, runner: TaskRunner) -> None:
        self.inputs, self.results, self.runner = inputs, results, runner
        self.reset()

    def on_change(self) -> None:
        """The state, a problem or a running task may have changed."""

    def on_failure(self, message: str, awaited: bool) -> None:
        """A fit or prediction failed. Unless the user ``awaited`` it, it was Live's own attempt."""

    def on_result(self, entry: Entry) -> None:
        """A final model, its whole prediction or its score is ready to be cached."""

    def reset(self, live: bool = False) -> None:
        """Begin with another project, whose last results ``restore`` is to bring."""
        self.state, self.live = Phase.RESTORING, live
        self.problem = self.score_problem = ""
        # What is not to be tried again until something changes.
        self._tried: list[tuple[object, ...]] = []
        self._measures: dict[str, Any] | None = None
        self._then: tuple[Callable[[], object], tuple[Task, ...]] | None = None
        self.runner.stop(*Task)

    @property
    def applied(self) -> bool:
        """Whether the overlay comes from a model that was trained elsewhere."""
        return self.results.shown is not None and self.results.shown.applied

    @property
    def fit_asked(self) -> bool:
        """Whether the user asked to train, and that model has not arrived."""
        return self.state in (Phase.TRAIN_QUEUED, Phase.FIT_DUE)

    @property
    def waits_for_encoding(self) -> bool:
        return self.fit_asked and self._usable_bags() is not None

    @property
    def up_to_date(self) -> bool:
        """Whether the model to save has seen every label, and has predicted every bag."""
        return self._final_is_current() and bool(self.results.fresh.all())

    def why_not(self) -> str:
        """What is missing before anything can be trained."""
        if self.inputs.dataset is None:
            return "Open some data first."
        if not self.inputs.labelled.any() and (kind := quantity_of(self.inputs.dataset)):
            return f"Give a few bags their {kind}, under This bag."
        if not (len(self.inputs.dataset.classes) or self.inputs.labelled.any()):
            return "Add classes, then label a few bags with the number keys."
        if not self.inputs.labelled.any():
            return "Label a few bags of each class with the number keys."
        return ""

    def restore(self, cached: CachedResults) -> None:
        self.results.restore(cached, self.inputs.dataset)
        self._fire(Event.RESTORED)
        self._step()

    def train(self) -> None:
        """Fit cold, show the overlay, then cross-validate."""
        self._fire(Event.TRAIN)
        self.runner.stop(*FITS, Task.SCORE)
        self._retry()

    def set_live(self, live: bool) -> None:
        self.live = live
        if not live:
            self.results.drop_earlier_score()
        self._retry()

    def use(self, model: Model) -> None:
        """Show what a model from elsewhere says. Live goes off, or it would replace that model."""
        self._fire(Event.ABANDONED)
        self.runner.stop(*FITS, Task.SCORE)
        self._take_model(Trained(model, Origin.APPLIED))
        self.set_live(False)

    def when_up_to_date(self, callback: Callable[[], object], *, scored: bool = False) -> None:
        """Train if need be, then call back, unless that fails or is cancelled. With ``scored``,
        also wait for a held-out score that is under way."""
        self._then = callback, (Task.SCORE,) if scored else ()
        if self._final_is_current():
            # A limit has no threshold without a score, so one that was cancelled is redone.
            limited = self.results.limit is not None and self.results.own_score is None
            if scored and limited and not self.runner.is_running(Task.SCORE):
                self._fire(Event.SCORE_ASKED)
                self._tried.clear()
            self._tried = [attempt for attempt in self._tried if attempt != (Task.PREDICT,)]
            self._step()
        else:
            self.train()

    def labels_changed(self) -> None:
        """The labels or the settings were edited."""
        if self.live and self.state in (Phase.READY, Phase.SCORE_DUE) and not self.applied:
            self.runner.stop(*FITS, Task.SCORE)
            self.runner.wait(Task.PAUSE, self._step)
        elif not self.live:
            self.problem = ""
        # A dialog that opened by itself, once the user has gone back to work, would be a trap.
        self._then, self.score_problem = None, ""
        self.runner.stop(Task.IDLE)
        self._retry()

    def bags_changed(self) -> None:
        """Whatever is running refers to other bags. ``labels_changed`` is to follow."""
        self.runner.stop(*FITS, Task.PREDICT, Task.OUTLINE, Task.SCORE)
        self._tried.clear()

    def thresholds_changed(self) -> None:
        """The regions of each class may have to be outlined again."""
        self._step()

    def encoded_changed(self) -> None:
        if self.problem:
            self._tried.clear()
        self._step()

    def _fire(self, event: Event) -> None:
        self.state = TRANSITIONS.get((self.state, event), self.state)

    def _final_is_current(self) -> bool:
        final = self.results.final
        shown = final is self.results.shown
        return final is not None and shown and is_current(final.basis, self.inputs.stamp)

    def _usable_bags(self) -> int | None:
        """How many labelled bags are encoded; None once all of them are."""
        ready = self.inputs.encoded[self.inputs.labelled]
        return None if ready.all() else int(ready.sum())

    def _retry(self) -> None:
        self._tried.clear()
        self._step()

    def _step(self, idle: bool = False) -> None:
        """Start whichever task is due."""
        self._follow_measures()
        restoring = self.state in (Phase.RESTORING, Phase.TRAIN_QUEUED)
        if self.inputs.dataset and not restoring and not self.runner.is_running(Task.PAUSE):
            if not self.runner.is_running(*FITS):
                self._fit_if_due(idle)
            if not self.runner.is_running(*FITS):
                self._predict_if_due()
                self._score_if_due()
                self._outline_if_due()
            if self._then and self.up_to_date and not self.runner.is_running(*self._then[1]):
                (callback, _), self._then = self._then, None
                callback()
        self.on_change()

    def _follow_measures(self) -> None:
        """Another least size or scale keeps the model, but may change what it finds."""
        if self.inputs.dataset is not None:
            before, self._measures = self._measures, self.inputs.dataset.recipe.measures()
            if before not in (None, self._measures):
                self.runner.stop(Task.PREDICT, Task.OUTLINE)
                self.results.fresh[:] = False

    def _work(self, function: Callable[..., Any], *args: Any) -> Work:
        return partial(tasks.unless_outdated, self.inputs.source(), function, *args)

    def _fit_if_due(self, idle: bool) -> None:
        results, stamp, usable = self.results, self.inputs.stamp, self._usable_bags()
        shown = results.shown
        if self.state is Phase.FIT_DUE and usable is None:
            self._fit(Task.FIT)
        elif not self.live or self.why_not() or (Task.FIT, stamp, usable) in self._tried:
            return
        elif shown is None or (shown.basis, shown.usable_bags) != (stamp, usable):
            # While only encoding moves on, the bags at hand get their turn between two fits.
            predicting = self.runner.is_running(Task.PREDICT) and not results.stale(stamp)
            if usable != 0 and not predicting:
                self._fit(Task.UPDATE)
        elif not shown.cold and usable is None and idle:
            self._fit(Task.REFIT)
        elif not shown.cold and usable is None and not self.runner.is_running(Task.IDLE):
            self.runner.wait(Task.IDLE, partial(self._step, idle=True))

    def _fit(self, task: Task) -> None:
        inputs, shown, usable = self.inputs, self.results.shown, self._usable_bags()
        cold = task is not Task.UPDATE
        warm = None if cold or shown is None or shown.applied else shown.model
        if task is not Task.REFIT:
            self.runner.stop(Task.PREDICT, Task.OUTLINE)
        encoded, first = inputs.source().encoded, inputs.bags_in_view()
        work = self._work(tasks.fit, inputs.settings, encoded, first, cold, warm)
        done = partial(self._fitted, inputs.stamp, cold, usable)
        failed = partial(self._give_up, (Task.FIT, inputs.stamp, usable))
        self.runner.start(task, work, done, failed)

    def _fitted(self, stamp: Stamp, cold: bool, usable: int | None, fitted: tasks.Fitted) -> None:
        if fitted is not None:
            if cold:
                self._fire(Event.FITTED)
            self._take_model(Trained(fitted[0], stamp, cold, usable))
            if not self.live:
                self.results.drop_earlier_score()
            self._take_prediction(fitted[1])
            self._retry()

    def _take_model(self, trained: Trained) -> None:
        self.runner.stop(Task.PREDICT, Task.OUTLINE)
        self.problem = self.score_problem = ""
        self.results.take_model(trained)
        if trained.cold:
            self.on_result((trained.model, trained.basis))

    def _predict_if_due(self) -> None:
        shown, attempt = self.results.shown, (Task.PREDICT,)
        due = np.flatnonzero(self.inputs.encoded & ~self.results.fresh)
        blocked = attempt in self._tried or self.runner.is_running(Task.PREDICT)
        if shown and len(due) and not blocked:
            work = self._work(tasks.predict, shown.model, due, self.inputs.bags_in_view())
            self.runner.start(Task.PREDICT, work, self._predicted, partial(self._give_up, attempt))

    def _outline_if_due(self) -> None:
        """Outline a few more bags, those in view first."""
        results, attempt = self.results, (Task.OUTLINE,)
        blocked = attempt in self._tried or self.runner.is_running(Task.PREDICT, Task.OUTLINE)
        if blocked or results.shown is None or results.prediction is None:
            return
        due = np.flatnonzero(results.unsearched)
        if len(due):
            due = due[np.argsort(~np.isin(due, self.inputs.bags_in_view()), kind="stable")]
            sizes = np.diff(results.prediction.offsets)[due]
            bags = np.sort(due[np.cumsum(sizes) - sizes < tasks.OUTLINED_AT_ONCE])
            work = self._work(tasks.outline, results.shown.model, bags, results.prediction[bags])
            self.runner.start(Task.OUTLINE, work, self._outlined, partial(self._give_up, attempt))

    def _outlined(self, part: tasks.Predicted | None) -> None:
        if part is not None:
            self.results.take_findings(*part)
            if not self.results.unsearched.any():
                self._cache_prediction()
            self._step()

    def _predicted(self, part: tasks.Predicted | None) -> None:
        if part is not None:
            self._take_prediction(part)
            self._step()

    def _take_prediction(self, part: tasks.Predicted | None) -> None:
        if part is not None and self.inputs.dataset is not None:
            self.results.take_prediction(*part, self.inputs.dataset)
            self._cache_prediction()

    def _cache_prediction(self) -> None:
        results = self.results
        if results.prediction and results.shown is results.final and results.fresh.all():
            self.on_result((results.prediction, results.prediction_basis))

    def _score_if_due(self) -> None:
        inputs, final, score = self.inputs, self.results.final, self.results.own_score
        missing = (self.live or self.applied) and (score is None or score.stamp != inputs.stamp)
        wanted = self.state is Phase.SCORE_DUE or (self.state is Phase.READY and missing)
        attempt = Task.SCORE, inputs.stamp
        if final is None or not wanted or self.why_not() or not self._final_is_current():
            return
        if attempt in self._tried or self._usable_bags() is not None:
            return
        if self.runner.is_running(Task.SCORE, Task.PREDICT):
            return
        self._fire(Event.SCORE_STARTED)
        # Once for each state of the labels, whatever comes of it.
        self._tried.append(attempt)
        work = self._work(cross_validate, inputs.settings)
        if final.applied:
            model = final.model.with_thresholds(self.results.thresholds)
            work = self._work(tasks.score_applied, model)
        done = partial(self._scored, inputs.stamp, final, _label_count(inputs.dataset))
        self.runner.start(Task.SCORE, work, done, self._no_score)

    def _scored(self, stamp: Stamp, of: Trained, labels: int, found: Evaluation | None) -> None:
        self.score_problem = ""
        score = None if found is None else ModelScore(found, stamp, of)
        if score is not None and not of.applied:
            self.results.extend_curve(labels, score.evaluation.score)
            self.on_result((score.evaluation, stamp))
        self.results.take_score(score)
        self._step()

    def _no_score(self, message: str) -> None:
        self.score_problem = message
        self.results.drop_earlier_score()
        self._step()

    def _give_up(self, attempt: tuple[object, ...], message: str) -> None:
        awaited = self.state is Phase.FIT_DUE or self._then is not None or self.applied
        self._tried.append(attempt)
        self._fire(Event.ABANDONED)
        self._then, self.problem = None, message
        self.on_change()
        if message:
            self.on_failure(message, awaited)


def _label_count(dataset: Dataset | None) -> int:
    """The labelled bags or, where only instances are labelled, those."""
    assert dataset is not None
    labels = dataset.labels
    return int(np.count_nonzero(labels.stated) or np.count_nonzero(labels.instances >= 0))

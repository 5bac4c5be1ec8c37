"""Train and Live: decides which job comes next, and shows what comes back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bagstudio.core.arrays import Array
from bagstudio.core.labels import Labels
from bagstudio.gui import keeping
from bagstudio.gui.aligning import aligned
from bagstudio.gui.workers import tasks
from bagstudio.model.model import Model
from bagstudio.workflow.projects import image_settings_differ

if TYPE_CHECKING:
    from bagstudio.evaluate.evaluation import Evaluation
    from bagstudio.gui.state.session import Session

FIT, PREDICT, SCORE = "fit", "predict", "score"
# Live waits this long after an edit, and trains properly and scores once all is quiet.
PAUSE_MS = 120
IDLE_MS = 1500


@dataclass(frozen=True)
class Trained:
    """A model, and the ``stamp`` of what it learned from; None if it was trained elsewhere.

    ``taught`` counts the labelled bags that were encoded by then; None if all were.
    """

    model: Model
    stamp: str | None
    cold: bool = True
    taught: int | None = None


class Training(QObject):
    """Attributes
    ----------
    live : whether each edit retrains.
    shown : the model behind the overlay, which may be a quick, warm one.
    kept : the last cold model, which is the one to save.
    problem : why the last fit or prediction failed.
    score_problem : why there is no held-out score.
    """

    changed = Signal()

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.session = session
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._step)
        self._idle = QTimer(self, singleShot=True, interval=IDLE_MS)
        self._idle.timeout.connect(partial(self._step, idle=True))
        self.forget()
        session.dataset_changed.connect(self._start_over)
        session.encoded_changed.connect(self._on_encoded)

    def forget(self) -> None:
        self.live = self._restored = self._asked = self._score_asked = False
        self._waits_for_score = False
        self.shown: Trained | None = None
        self.kept: Trained | None = None
        self.problem = self.score_problem = ""
        self._fresh: Array = np.empty(0, bool)
        self._tried: set[object] = set()
        self._waiting: Callable[[], object] | None = None
        self._pause.stop()
        self._idle.stop()

    def restore(self) -> None:
        """Bring back the model, overlay and scores of a project that was just opened."""
        project = self.session.project
        if project is not None:
            self.live = bool(project.view("live", True))
            self.session.io_thread.run(keeping.load, project, on_done=self._take_restored)
        self.changed.emit()

    @property
    def applied(self) -> bool:
        """Whether the overlay comes from a model that was trained elsewhere."""
        return self.shown is not None and self.shown.stamp is None

    @property
    def waits_for_encoding(self) -> bool:
        return self._asked and self._taught() is not None

    @property
    def up_to_date(self) -> bool:
        """Whether the model to save has seen every label, and has predicted every bag."""
        return self._kept_is_current() and bool(self._fresh.all())

    def why_not(self) -> str:
        """What is missing before anything can be trained."""
        dataset = self.session.dataset
        if dataset is None:
            return "Open some data first."
        if not len(dataset.classes):
            return "Add classes, then label a few bags with the number keys."
        if not self.session.labelled.any():
            return "Label a few bags of each class with the number keys."
        return ""

    def train(self) -> None:
        """Fit cold, show the overlay, then cross-validate."""
        self._asked = self._score_asked = True
        self._tried.clear()
        self.session.jobs.supersede(FIT, SCORE)
        if self.session.encoding.stopped:
            self.session.encoding.resume()
        self._step()

    def set_live(self, live: bool) -> None:
        self.live = live
        self._tried.clear()
        self.session.remember("live", live)
        self._step()

    def use(self, model: Model) -> None:
        """Show what a model from elsewhere says. Live goes off, or it would replace that model."""
        self.session.jobs.supersede(FIT, PREDICT, SCORE)
        self._asked = self._score_asked = False
        self._tried.clear()
        self.session.show_prediction(None)
        self.session.set_thresholds(model.thresholds)
        self.session.show_evaluation(None)
        self._take_model(Trained(model, None))
        self.set_live(False)

    def when_up_to_date(self, callback: Callable[[], object], *, scored: bool = False) -> None:
        """Train if need be, then call back, unless that fails or is cancelled. With ``scored``,
        also wait for a held-out score that is under way."""
        self._waiting, self._waits_for_score = callback, scored
        self._tried.discard(PREDICT)
        if self._kept_is_current():
            self._step()
        else:
            self.train()

    def notice_edit(self) -> None:
        if self.live and self._restored and not self._asked and not self.applied:
            self.session.jobs.supersede(FIT, SCORE)
            self._pause.start()
        elif not self.live:
            self.problem = ""
        # A dialog that opened by itself, once the user has gone back to work, would be a trap.
        self._waiting = None
        self._tried.clear()
        self._idle.stop()
        self._step()

    def _start_over(self) -> None:
        self.session.jobs.supersede(FIT, PREDICT, SCORE)
        self._fresh = np.zeros(len(self.session.predicted), bool)
        self._tried.clear()
        self.score_problem = ""
        self._fall_back()

    def _fall_back(self) -> None:
        """Show the kept model, if it can read these instances."""
        dataset, kept = self.session.dataset, self.kept
        self.shown = (
            kept if kept and dataset and not image_settings_differ(kept.model, dataset) else None
        )

    def _on_encoded(self) -> None:
        if self.problem:
            self._tried.clear()
        self._step()

    def _kept_is_current(self) -> bool:
        kept = self.kept
        return kept is not None and kept is self.shown and kept.stamp in (None, self.session.stamp)

    def _taught(self) -> int | None:
        """How many labelled bags are encoded; None once all of them are."""
        session = self.session
        ready = session.encoded[session.labelled]
        return None if ready.all() else int(ready.sum())

    def _step(self, idle: bool = False) -> None:
        """Start whichever job is due."""
        session = self.session
        if session.dataset and self._restored and not self._pause.isActive():
            if not session.jobs.find(FIT):
                self._fit_if_due(idle)
            if not session.jobs.find(FIT):
                self._predict_if_due()
                self._score_if_due()
            scoring = self._waits_for_score and session.jobs.find(SCORE)
            if self._waiting is not None and self.up_to_date and not scoring:
                waiting, self._waiting = self._waiting, None
                waiting()
        self.changed.emit()

    def _fit_if_due(self, idle: bool) -> None:
        session, shown, taught = self.session, self.shown, self._taught()
        if self._asked and taught is None:
            self._fit("fit", cold=True)
        elif not self.live or self.why_not() or (session.stamp, taught) in self._tried:
            return
        elif shown is None or (shown.stamp, shown.taught) != (session.stamp, taught):
            # While only encoding moves on, the bags at hand get their turn between two fits.
            if taught != 0 and not (session.jobs.find(PREDICT) and not session.stale):
                self._fit("fit", cold=False)
        elif not shown.cold and taught is None and idle:
            self._fit("score", cold=True)
        elif not shown.cold and taught is None and not self._idle.isActive():
            self._idle.start()

    def _fit(self, lane: str, *, cold: bool) -> None:
        session, taught = self.session, self._taught()
        if lane == "fit":
            session.jobs.supersede(PREDICT)
        attempt = session.stamp, taught
        session.run(
            lane,
            tasks.fit,
            session.source(),
            session.settings,
            np.unique(np.r_[session.current_bag, session.upcoming(2)]),
            cold,
            None if cold or self.applied or self.shown is None else self.shown.model,
            key=FIT,
            title="Training" if cold else "Updating",
            on_done=partial(self._fitted, session.stamp, cold, taught),
            on_error=partial(self._give_up, attempt),
            on_cancel=partial(self._give_up, attempt, ""),
        )

    def _fitted(
        self,
        stamp: str,
        cold: bool,
        taught: int | None,
        result: tuple[Model, tasks.Predicted | None] | None,
    ) -> None:
        if result is not None:
            self._asked &= not cold
            self._tried.clear()
            self.session.jobs.supersede(PREDICT)
            self._take_model(Trained(result[0], stamp, cold, taught))
            self._show(result[1])
            self._step()

    def _take_model(self, trained: Trained) -> None:
        self.shown, self.problem = trained, ""
        self._fresh = np.zeros_like(self._fresh)
        if trained.cold:
            self.kept = trained
            keeping.store(self.session, "model", trained.model, trained.stamp)
            self.session.model_changed.emit()

    def _predict_if_due(self) -> None:
        session, shown = self.session, self.shown
        due = np.flatnonzero(session.encoded & ~self._fresh)
        if shown and len(due) and PREDICT not in self._tried and not session.jobs.find(PREDICT):
            session.run(
                "fit",
                tasks.predict,
                session.source(),
                shown.model,
                due,
                key=PREDICT,
                title="Predicting",
                on_done=self._predicted,
                on_error=partial(self._give_up, PREDICT),
                on_cancel=partial(self._give_up, PREDICT, ""),
            )

    def _predicted(self, result: tasks.Predicted | None) -> None:
        if result is not None:
            self._show(result)
            self._step()

    def _show(self, part: tasks.Predicted | None) -> None:
        session, shown = self.session, self.shown
        assert session.dataset is not None and shown is not None
        self._tried.discard(PREDICT)
        if part is None:
            return
        self._fresh[part.bags] = True
        whole = aligned(part.prediction, part.bags, session.dataset, session.prediction)
        # An earlier model's answers fill the gaps for a moment, and must not pass as current.
        mixed = (~np.isnan(whole.bag_proba[:, 0]) & ~self._fresh).any()
        session.show_prediction(whole, "mixed" if mixed else shown.stamp)
        if shown.cold and self._fresh.all():
            keeping.store(session, "prediction", whole, shown.stamp)

    def _score_if_due(self) -> None:
        session = self.session
        scored = session.evaluation is not None and not session.evaluation_stale
        wanted = self._score_asked or ((self.live or self.applied) and not scored)
        attempt = SCORE, session.stamp
        if not wanted or self._asked or self.why_not() or not self._kept_is_current():
            return
        if attempt in self._tried or self._taught() is not None:
            return
        if session.jobs.find(SCORE) or session.jobs.find(PREDICT):
            return
        assert session.dataset is not None and self.kept is not None
        self._score_asked = False
        # Once for each state of the labels, whatever comes of it.
        self._tried.add(attempt)
        session.run(
            "score",
            tasks.score_applied if self.applied else tasks.score,
            session.source(),
            session.model if self.applied else session.settings,
            key=SCORE,
            title="Scoring",
            background=True,
            on_done=partial(self._scored, session.stamp, _label_count(session.dataset.labels)),
            on_error=self._no_score,
            on_cancel=partial(self._no_score, ""),
        )

    def _scored(self, stamp: str, labels: int, evaluation: "Evaluation | None") -> None:
        session, self.score_problem = self.session, ""
        score = None if evaluation is None or self.applied else evaluation.score
        if score is not None and np.isfinite(score):
            earlier = [point for point in session.curve if point[0] < labels]
            session.curve = [*earlier, (labels, float(score))]
            session.remember("curve", session.curve)
        session.show_evaluation(evaluation, stamp)
        if evaluation is not None and not self.applied:
            keeping.store(session, "evaluation", evaluation, stamp)
        self._step()

    def _no_score(self, message: str) -> None:
        self.score_problem = message
        self._step()

    def _give_up(self, attempt: object, message: str) -> None:
        """Live only notes why it failed; a user who asked is told."""
        session, told = self.session, self._asked or self._waiting is not None or self.applied
        self._tried.add(attempt)
        self._asked, self._score_asked, self._waiting = False, False, None
        self.problem = message
        self.changed.emit()
        if message and told:
            session.failed.emit(message)
        if message and not session.encoding.stopped:
            # The cause may be a cache entry that was deleted or damaged.
            session.encoding.resume()

    def _take_restored(self, stored: keeping.Stored) -> None:
        session, self._restored = self.session, True
        session.curve = stored.curve
        if stored.model is not None and self.shown is None:
            self.kept = Trained(stored.model, stored.model_stamp)
            self._fall_back()
            session.model_changed.emit()
            if stored.prediction is not None and stored.structure == session.structure:
                self._fresh[:] = True
                names = session.dataset.bag_names if session.dataset else ()
                session.show_prediction(
                    replace(stored.prediction, bag_names=names), stored.model_stamp
                )
        if stored.structure == session.structure and not self.applied:
            session.show_evaluation(stored.evaluation, stored.evaluation_stamp)
        self._step()


def _label_count(labels: Labels) -> int:
    """The labelled bags or, where only instances are labelled, those."""
    return int(np.count_nonzero(labels.kinds) or np.count_nonzero(labels.instances >= 0))

"""The status bar: how much is labelled, the result in one sentence, and what is running."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QStatusBar

from bagstudio.core.prediction import Prediction
from bagstudio.core.share_summary import overall_shares
from bagstudio.core.words import shares_text
from bagstudio.evaluate.plain_words import plain_result
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button, named
from bagstudio.gui.widgets.text import ElidedLabel, label, tooltip
from bagstudio.gui.workers.lanes import Job
from bagstudio.media.lookup import medium_of

_MOST_CLASSES = 4
NOTICE_MS = 4000
NOTICE_MS_PER_LETTER = 40


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self.session = session
        self.summary = ElidedLabel()
        self.summary.setContentsMargins(10, 0, 0, 0)
        self.work = label(role="muted")
        self.progress = named(QProgressBar(textVisible=False), "Progress")
        self.progress.setFixedWidth(130)
        self.cancel = button("Cancel", "flat", tip="Stop this")
        self.cancel.clicked.connect(self.cancel_job)
        self.details = button("Results ▴", "flat", tip="Show or fold the scores, curves and errors")
        self.details.setCheckable(True)
        self.details.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(self.cancel.sizeHint().height() + 4)
        self.addWidget(self.summary, 1)
        for widget in (self.work, self.progress, self.cancel, self.details):
            self.addPermanentWidget(widget)
        session.notice.connect(self._note)
        session.project_changed.connect(self.clearMessage)
        session.project_changed.connect(self._show_work)
        session.labels_changed.connect(self._summarise)
        session.evaluation_changed.connect(self._summarise)
        session.thresholds_changed.connect(self._summarise)
        session.training.changed.connect(self._summarise)
        session.jobs.changed.connect(self._show_work)
        # Moving a progress bar paints the whole window at once. Jobs also change in the middle of
        # an edit, when the other panels still hold the old data, so the bar waits for its end.
        session.jobs.changed.connect(self._move_bar, Qt.ConnectionType.QueuedConnection)
        self._show_work()

    def cancel_job(self) -> None:
        if job := self._foremost():
            job.cancel()

    def _foremost(self) -> Job | None:
        """The job that the user is most likely waiting for. Quick ones pass unnamed meanwhile."""
        jobs = self.session.jobs.active
        return min(
            jobs, key=lambda job: (job.progress is None, job.lane.name != "read"), default=None
        )

    def _note(self, text: str) -> None:
        """An empty notice takes the last one back."""
        self.showMessage(text and f"  {text}", NOTICE_MS + NOTICE_MS_PER_LETTER * len(text))

    def _summarise(self) -> None:
        session, training, parts = self.session, self.session.training, []
        if session.dataset is not None:
            labelled = int(session.labelled.sum())
            parts.append(
                f"{labelled:,} of {session.nouns.count_bags(len(session.dataset))} labelled"
            )
            if training.applied and training.up_to_date and session.prediction is not None:
                parts.append(_tally(session.prediction))
            if training.waits_for_encoding:
                sources = medium_of(session.dataset).inputs_noun
                parts.append(f"training starts once the labelled {sources} are encoded")
            elif training.problem:
                parts.append(training.problem)
            elif session.evaluation is not None:
                outdated = " (before the last changes)" * session.evaluation_stale
                result = plain_result(session.evaluation, session.nouns, session.thresholds.bag)
                model = "saved model" if training.applied else "model"
                basis = "On held-out data" if session.evaluation.held_out else "On training data"
                if training.applied and session.evaluation.held_out:
                    basis = "By your labels here"
                parts.append(f"{basis}, the {model} {result}{outdated}")
            elif not training.applied:
                parts.append(training.score_problem)
            results = session.results
            if results.limit is not None and results.final and session.evaluation is None:
                kind = results.limit.kind
                parts.append(f"no threshold keeps the {kind} limit until this model has a score")
        self.summary.setText("  ·  ".join(filter(None, parts)))
        if session.evaluation is not None:
            headline = session.evaluation.headline(session.thresholds.bag)
            self.summary.setToolTip(tooltip(f"{self.summary.text()}\n{headline}"))
        self.details.setVisible(session.dataset is not None)

    def _show_work(self) -> None:
        job = self._foremost()
        for widget in (self.work, self.progress, self.cancel):
            widget.setVisible(job is not None)
        self.setVisible(job is not None or self.session.project is not None)
        if job is None:
            return
        step = job.progress
        if step is None or not step.total:
            self.work.setText(f"{job.title if step is None else step.stage[:70]}…")
        else:
            self.work.setText(f"{step.stage[:70]} {step.done:,} of {step.total:,}")

    def _move_bar(self) -> None:
        job = self._foremost()
        if job is None or (step := job.progress) is None or not step.total:
            self.progress.setRange(0, 0)
        else:
            self.progress.setRange(0, 1000)
            self.progress.setValue(1000 * step.done // step.total)


def _tally(prediction: Prediction) -> str:
    """What a batch comes to, such as "predicted: 14 good, 6 defect"."""
    if estimates := prediction.estimates:
        values = estimates.value[prediction.predicted]
        if estimates.grades:
            return "predicted: " + ", ".join(f"{n:,} × {name}" for name, n in estimates.bands())
        total = f", {values.sum():,.0f} in all" * (estimates.kind == "count")
        return f"predicted: {estimates.text(values.min())} to {estimates.text(values.max())}{total}"
    if prediction.leads_with_shares:
        shares = overall_shares(prediction)
        shares.pop(prediction.background or "", None)
        return "predicted overall: " + shares_text(shares, _MOST_CLASSES)
    calls = prediction.bag_calls.sum(axis=0)
    order = np.argsort(-calls, kind="stable")[: np.count_nonzero(calls)]
    parts = [f"{calls[code]:,} {prediction.classes[code]}" for code in order[:_MOST_CLASSES]]
    return "predicted: " + ", ".join(parts + ["…"] * (len(order) > _MOST_CLASSES))

"""The one state object that every panel and view shows a part of."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, QTimer, Signal

from bagstudio.core.arrays import Array
from bagstudio.core.colours import BACKGROUND, default_colours
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError, LabelError
from bagstudio.core.prediction import Prediction, Thresholds
from bagstudio.core.progress import Cancelled
from bagstudio.core.settings import Settings
from bagstudio.core.taxonomy import ASSUMPTIONS
from bagstudio.gui.state.encoding import Encoding
from bagstudio.gui.state.selection import NOTHING, Selection
from bagstudio.gui.state.training import Training
from bagstudio.gui.workers.io_thread import IoThread, wait_for
from bagstudio.gui.workers.lanes import Jobs, WorkerFactory
from bagstudio.gui.workers.tasks import Source
from bagstudio.gui.workers.worker import Worker
from bagstudio.learn.advice import resolve
from bagstudio.project import Change, Project, edits
from bagstudio.project.storage.features import is_encoded

if TYPE_CHECKING:
    from bagstudio.evaluate.evaluation import Evaluation
    from bagstudio.model.model import Model

# Looks and settings are written once they have stood still this long; edits are written at once.
STORE_MS = 500


class Session(Selection):
    """The open project, what is selected in it, and what the model says about it.

    The state is consistent before any signal fires. ``dataset_changed`` means other bags or
    instances, and every other signal follows it. ``prediction`` always lines up with ``dataset``,
    with NaN for the bags that are not ``predicted`` yet. ``closing`` is the last chance to edit.
    """

    closing = Signal()
    project_changed = Signal()
    dataset_changed = Signal()
    labels_changed = Signal()
    classes_changed = Signal()
    active_class_changed = Signal()
    encoded_changed = Signal()
    settings_changed = Signal()
    thresholds_changed = Signal()
    prediction_changed = Signal()
    model_changed = Signal()
    evaluation_changed = Signal()
    failed = Signal(str)
    notice = Signal(str)

    def __init__(self, parent: QObject | None = None, make_worker: WorkerFactory = Worker) -> None:
        super().__init__(parent)
        self.project: Project | None = None
        self.structure = self.revision = -1
        self.classes: tuple[str, ...] = ()
        self.colours: dict[str, str] = {}
        self.background: str | None = None
        self.active_class: str | None = None
        self.painting = False
        self.settings = Settings()
        self.thresholds = Thresholds()
        self.miss_limit: float | None = None
        self.stamp = ""
        self.labelled: Array = np.empty(0, bool)
        self.encoded: Array = np.empty(0, bool)
        self.prediction: Prediction | None = None
        self.predicted: Array = np.empty(0, bool)
        self.evaluation: Evaluation | None = None
        self.curve: list[tuple[int, float]] = []
        self._resolved = Settings()
        self._prediction_stamp: str | None = None
        self._evaluation_stamp = ""
        self._unstored: dict[str, Callable[[], object]] = {}
        self._store_timer = QTimer(self, singleShot=True, interval=STORE_MS)
        self._store_timer.timeout.connect(self.store_now)
        self.jobs = Jobs(self, make_worker)
        self.jobs.failed.connect(self.failed)
        self.run = self.jobs.run
        self.io_thread = IoThread(self)
        self.io_thread.failed.connect(self.notice)
        self.encoding = Encoding(self)
        self.training = Training(self)
        self.current_bag_changed.connect(self._remember_bag)

    def open(self, project: Project | None) -> None:
        """Show a project in place of the present one, which is closed."""
        self.closing.emit()
        self.training.forget()
        self.jobs.cancel_all()
        self.store_now()
        self.io_thread.finish()
        if self.project is not None:
            self.project.close()
        self.project, self.dataset, self.curve = project, None, []
        self.settings = project.settings if project else Settings()
        self.thresholds = project.thresholds if project else Thresholds()
        limit = project.view("miss", None) if project else None
        self.miss_limit = limit if isinstance(limit, float) and 0 <= limit < 1 else None
        self.training.forget()
        self._refresh(opened=True)
        self.training.restore()

    def shut_down(self) -> None:
        """Close the project and end the workers."""
        self.open(None)
        self.jobs.close()

    def apply(self, edit: edits.Edit) -> bool:
        """Make an edit, which is stored at once. If it fails, the user is told why."""
        if self.project is None:
            return False
        return self._change(partial(self.project.apply, edit, self.structure), edit)

    def undo(self) -> None:
        if self.project and (title := self.project.undo_title):
            self._change(self.project.undo, "undo", f"Undone: {title}")

    def redo(self) -> None:
        if self.project and (title := self.project.redo_title):
            self._change(self.project.redo, "redo", f"Redone: {title}")

    def label_bags(self, label: Any, bags: ArrayLike | None = None) -> bool:
        """Give the bags, by default the selected ones, a class, proportions, a set, or None."""
        chosen = self.selected_bags if bags is None else np.asarray(bags)
        return len(chosen) > 0 and self.apply(edits.LabelBags(chosen, label))

    def source(self) -> Source:
        """What a worker needs to read the data as it is here."""
        assert self.project is not None
        return Source(self.project.path, self.structure, self.encoded)

    def colour(self, name: str | None) -> str:
        """A model may still name a class that was since renamed or deleted."""
        colours, said = self.colours, self.prediction
        if name not in colours and said is not None:
            colours = default_colours(said.classes, said.background)
        return colours.get(name or "", BACKGROUND)

    def set_active_class(self, name: str | None) -> None:
        if name != self.active_class:
            self.active_class = name
            self.active_class_changed.emit()

    def set_settings(self, settings: Settings) -> None:
        if self.project is not None and settings != self.settings:
            self.settings = settings
            self._store("settings", partial(self.project.set_settings, settings))
            scenario, restamped = self._resolved.scenario, self._restamp()
            if scenario != self._resolved.scenario:
                self.curve = []  # Its scores measured something else.
                self.remember("curve", [])
            self.settings_changed.emit()
            if restamped:
                self._outdate()

    def resolved_settings(self) -> Settings:
        """The settings, with what they leave open taken from the labels."""
        return self._resolved

    @property
    def lacks_background(self) -> bool:
        """Whether the assumption needs a background that is not settled. Sets bring their own."""
        data, assumption = self.dataset, self._resolved.assumption
        if data is None or assumption is None or self.background or len(self.classes) < 2:
            return False
        return ASSUMPTIONS[assumption].needs_background and not data.labels.multilabel.any()

    def set_thresholds(self, thresholds: Thresholds) -> None:
        """Another threshold for bags ends the ``miss_limit``."""
        if thresholds.bag != self.thresholds.bag:
            self.limit_misses(None)
        self._take_thresholds(thresholds)

    def limit_misses(self, limit: float | None) -> None:
        """Keep the bag threshold where at most this part of the held-out positives is missed.
        Each new model has other probabilities, so it is picked again with each score."""
        self.miss_limit = limit
        self.remember("miss", limit)
        self._keep_miss_limit()
        self.thresholds_changed.emit()

    def _keep_miss_limit(self) -> None:
        if self.miss_limit is not None and self.evaluation is not None:
            from bagstudio.evaluate.curves import OperatingCurve

            with suppress(LabelError):
                bag = OperatingCurve(self.evaluation.trial, "bag").threshold_for(self.miss_limit)
                self._take_thresholds(self.thresholds.changed(bag))

    def _take_thresholds(self, thresholds: Thresholds) -> None:
        if self.project is not None and thresholds != self.thresholds:
            self.thresholds = thresholds
            self._store("thresholds", partial(self.project.set_thresholds, thresholds))
            self.show_prediction(self.prediction, self._prediction_stamp)
            self.thresholds_changed.emit()

    @property
    def model(self) -> "Model | None":
        """The last model that was trained cold, or applied: the one to save."""
        kept = self.training.kept
        if kept is None:
            return None
        model = kept.model.with_thresholds(self.thresholds)
        if self.evaluation is not None and self._evaluation_stamp == kept.stamp:
            return model.with_held_out(self.evaluation.summary())
        return model

    @property
    def stale(self) -> bool:
        """Whether labels or settings changed since the prediction was made."""
        return self.prediction is not None and self._prediction_stamp not in (None, self.stamp)

    @property
    def evaluation_stale(self) -> bool:
        return self.evaluation is not None and self._evaluation_stamp != self.stamp

    def show_prediction(self, prediction: Prediction | None, stamp: str | None = None) -> None:
        """Without a ``stamp`` it comes from an applied model, which no label can outdate."""
        if prediction is None:
            self.prediction, self.predicted = None, np.zeros_like(self.predicted)
        else:
            self.prediction = replace(prediction, thresholds=self.thresholds)
            self.predicted = ~np.isnan(prediction.bag_proba[:, 0])
        self._prediction_stamp = stamp
        self.prediction_changed.emit()

    def show_evaluation(self, evaluation: "Evaluation | None", stamp: str | None = None) -> None:
        self.evaluation, self._evaluation_stamp = evaluation, stamp or self.stamp
        self._keep_miss_limit()
        self.evaluation_changed.emit()

    def remember(self, key: str, value: Any) -> None:
        """Keep a plain value with the project, for ``project.view(key)`` to give next time."""
        if self.project is not None:
            self._store(f"view {key}", partial(self.project.set_view, key, value))

    def store_now(self) -> None:
        self._store_timer.stop()
        while self._unstored:
            self.io_thread.run(self._unstored.popitem()[1])

    def _remember_bag(self) -> None:
        self.remember("bag", self.current_bag)

    def _store(self, key: str, write: Callable[[], object]) -> None:
        self._unstored[key] = write
        self._store_timer.start()

    def _change(self, make: Callable[[], Change | None], edit: Any, note: str = "") -> bool:
        assert self.project is not None
        try:
            change = wait_for("Saving", make) if self.project.takes_long(edit) else make()
        except Cancelled:
            return False
        except BagstudioError as error:
            self.failed.emit(str(error))
            return False
        self._refresh()
        if said := " ".join(filter(None, (note, *(change.notes if change else ())))):
            self.notice.emit(said)
        return True

    def _refresh(self, opened: bool = False) -> None:
        """Take over the project's state, then tell everyone what differs."""
        project, before = self.project, self.dataset
        looks = self.classes, self.colours, self.background, self.active_class
        rebuilt = opened or project is None or project.structure != self.structure
        self.dataset = project.dataset() if project and not project.is_empty else None
        if project is not None:
            self.structure, self.revision = project.structure, project.revision
        self.labelled = self.dataset.labels.labelled if self.dataset else np.empty(0, bool)
        self._read_classes()
        restamped = self._restamp()
        if rebuilt:
            self._start_over(before)
        if opened:
            self.project_changed.emit()
        if rebuilt:
            self.dataset_changed.emit()
        if rebuilt or looks != (self.classes, self.colours, self.background, self.active_class):
            self.classes_changed.emit()
            self.active_class_changed.emit()
        self.labels_changed.emit()
        if rebuilt:
            for signal in (
                *(self.filter_changed, self.listing_changed, self.current_bag_changed),
                *(self.selection_changed, self.instances_changed, self.encoded_changed),
                *(self.settings_changed, self.thresholds_changed, self.model_changed),
            ):
                signal.emit()
        if rebuilt or restamped:
            self._outdate()

    def _read_classes(self) -> None:
        self.colours = dict(self.project.colours) if self.project else {}
        self.background = self.dataset.background if self.dataset else None
        self.classes = tuple(sorted(self.colours, key=lambda name: name != self.background))
        if self.active_class not in self.classes:
            others = (name for name in self.classes if name != self.background)
            self.active_class = next(others, self.background)

    def _restamp(self) -> bool:
        data, before, self._resolved = self.dataset, self.stamp, self.settings
        if data is not None:
            try:
                self._resolved = resolve(self.settings, data.labels, data.bags, data.background)
            except BagstudioError:
                # Someone else's project may name a method that this version lacks.
                self.settings = Settings()
                self._resolved = resolve(self.settings, data.labels, data.bags, data.background)
        self.stamp = json.dumps([self.revision, asdict(self._resolved)], sort_keys=True)
        return self.stamp != before

    def _start_over(self, before: Dataset | None) -> None:
        """Drop whatever refers to bags by position. Stay with the bag on screen, or its heir."""
        names = self.dataset.bag_names if self.dataset else ()
        bag = self.project.view("bag", 0) if self.project and not before else self.current_bag
        if before and before.bag_names[bag] in names:
            bag = names.index(before.bag_names[bag])
        elif before and self.dataset:
            same = np.flatnonzero(self.dataset.rows == before.rows[before.bags.offsets[bag]])
            bag = int(self.dataset.bags.bag_of[same[0]]) if len(same) else bag
        self.current_bag = min(max(bag, 0) if isinstance(bag, int) else 0, len(names) - 1)
        self.listed_bags = np.arange(len(names))
        self.selected_bags = self.listed_bags[self.current_bag :][:1]
        self.selected_instances, self.bag_filter = NOTHING, None
        self.prediction, self.evaluation = None, None
        self.predicted = np.zeros(len(names), bool)
        self.encoded = np.full(len(names), not (self.dataset and is_encoded(self.dataset)))

    def _outdate(self) -> None:
        self.prediction_changed.emit()
        self.evaluation_changed.emit()
        self.training.notice_edit()

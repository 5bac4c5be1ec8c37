"""The one state object that every panel and view shows a part of."""

from functools import partial
from typing import get_args

from PySide6.QtCore import QObject, Qt, Signal

from bagstudio.core.arrays import Array
from bagstudio.core.colours import BACKGROUND, default_colours
from bagstudio.core.dataset import Dataset
from bagstudio.core.error_limit import ErrorKind
from bagstudio.core.nouns import Nouns
from bagstudio.core.prediction import Prediction
from bagstudio.core.thresholds import Thresholds
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.gui.state.document import Document
from bagstudio.gui.state.encoding import Encoding
from bagstudio.gui.state.training import ProjectTraining
from bagstudio.gui.workers.lanes import WorkerFactory
from bagstudio.gui.workers.worker import Worker
from bagstudio.media.base import Medium
from bagstudio.media.lookup import medium_of
from bagstudio.model.model import Model
from bagstudio.project import Project
from bagstudio.workflow.live import result_cache
from bagstudio.workflow.live.results import LiveResults, ResultPart
from bagstudio.workflow.open import limit_of
from bagstudio.workflow.review.kept_models import keep_model


class Session(Document):
    """The open project, with its encoding, its training and what the model says about it.

    The attributes below are described in ``LiveResults``. ``closing`` is the last chance to edit.
    """

    closing = Signal()
    thresholds_changed = Signal()
    prediction_changed = Signal()
    model_changed = Signal()
    evaluation_changed = Signal()

    def __init__(self, parent: QObject | None = None, make_worker: WorkerFactory = Worker) -> None:
        super().__init__(parent, make_worker)
        self.results = LiveResults(self._announce)
        self.show_prediction = self.results.show_prediction
        self.set_thresholds = self.results.set_thresholds
        self.encoding = Encoding(self)
        self.training = ProjectTraining(self, self.results, self.encoding)
        self.scenario_changed.connect(self._clear_curve)
        self.thresholds_changed.connect(
            self.training.thresholds_changed, Qt.ConnectionType.QueuedConnection
        )

    def open(self, project: Project | None) -> None:
        """Show a project in place of the present one, which is closed."""
        self.closing.emit()
        self.training.reset()
        self._close()
        if project is None:
            self.results.reset(Thresholds(), None)
        else:
            self.results.reset(project.thresholds, limit_of(project))
        self.training.reset(live=bool(project and project.view("live", True)))
        self._show(project)
        if project is not None:
            self.io_thread.run(result_cache.load, project, on_done=self._restore)

    def shut_down(self) -> None:
        """Close the project and end the workers."""
        self.open(None)
        self.jobs.close()

    @property
    def medium(self) -> type[Medium]:
        """The project's kind of data. The base class stands for none."""
        return Medium if self.dataset is None else type(medium_of(self.dataset))

    @property
    def nouns(self) -> Nouns:
        """What the project's bags and instances are called."""
        return Nouns() if self.dataset is None else medium_of(self.dataset).nouns

    @property
    def prediction(self) -> Prediction | None:
        return self.results.prediction

    @property
    def predicted(self) -> Array:
        return self.results.predicted

    @property
    def thresholds(self) -> Thresholds:
        return self.results.thresholds

    @property
    def model(self) -> Model | None:
        return self.results.model_to_save()

    @property
    def evaluation(self) -> Evaluation | None:
        return self.results.score.evaluation if self.results.score else None

    @property
    def stale(self) -> bool:
        return self.results.stale(self.stamp)

    @property
    def evaluation_stale(self) -> bool:
        return self.results.score is not None and self.results.score.stamp != self.stamp

    def keep_model(self, model: Model, use: str, trained_here: bool = False) -> None:
        """Store a model in the project, with a few words on what it was used for."""
        if self.project is not None:
            final = self.results.final
            trained_here |= bool(final and not final.applied and self.is_final(model))
            self.io_thread.run(keep_model, self.project, model, use, trained_here)

    def is_final(self, model: Model) -> bool:
        """Whether this is the project's present model, at whichever thresholds."""
        return self.results.final is not None and self.results.final.model.learner is model.learner

    def colour(self, name: str | None) -> str:
        """A class's colour, even of one that only the model still knows under that name."""
        colours, prediction = self.colours, self.prediction
        if name not in colours and prediction is not None:
            colours = default_colours(prediction.classes, prediction.background)
        return colours.get(name or "", BACKGROUND)

    def _announce(self, part: ResultPart) -> None:
        if part is ResultPart.CURVE:
            self.remember("curve", self.results.curve)
        elif part is ResultPart.THRESHOLDS and self.project is not None:
            self._store("thresholds", partial(self.project.set_thresholds, self.thresholds))
            limit = self.results.limit
            for kind in get_args(ErrorKind):
                self.remember(kind, limit.rate if limit and limit.kind == kind else None)
            self.thresholds_changed.emit()
        elif part is ResultPart.MODEL:
            self.model_changed.emit()
        elif part is ResultPart.PREDICTION:
            self.prediction_changed.emit()
        elif part is ResultPart.SCORE:
            self.evaluation_changed.emit()

    def _restore(self, cached: result_cache.CachedResults) -> None:
        if cached.structure != self.structure:
            cached.prediction = cached.evaluation = None
        self.training.restore(cached)

    def _clear_curve(self) -> None:
        self.results.curve = []  # Its scores measured something else.
        self._announce(ResultPart.CURVE)

    def _start_over(self, before: Dataset | None) -> None:
        super()._start_over(before)
        self.results.start_over(self.dataset)

    def _outdate(self, rebuilt: bool) -> None:
        if rebuilt:
            self.thresholds_changed.emit()
            self.model_changed.emit()
        self.prediction_changed.emit()
        self.evaluation_changed.emit()
        self.training.labels_changed()

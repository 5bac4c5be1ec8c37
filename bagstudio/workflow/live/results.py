"""A project's present models, with their prediction, score and thresholds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.error_limit import ErrorLimit
from bagstudio.core.prediction import Prediction
from bagstudio.core.thresholds import Thresholds
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.media.lookup import medium_of
from bagstudio.model.model import Model
from bagstudio.workflow.live.result_cache import CachedResults
from bagstudio.workflow.live.stamp import Basis, Origin, Stamp, is_current
from bagstudio.workflow.train import with_score, within_limit


class ResultPart(Enum):
    MODEL = auto()
    PREDICTION = auto()
    SCORE = auto()
    THRESHOLDS = auto()
    CURVE = auto()


@dataclass(frozen=True, eq=False)
class Trained:
    """A model, and what it learned from.

    A ``cold`` one was trained in full from the seed; any other is a quick update. While some
    labelled bags awaited encoding, ``usable_bags`` counts those that did not.
    """

    model: Model
    basis: Basis
    cold: bool = True
    usable_bags: int | None = None

    @property
    def applied(self) -> bool:
        return self.basis is Origin.APPLIED


@dataclass(frozen=True, eq=False)
class ModelScore:
    """An evaluation against the labels of ``stamp``, and the one model that it speaks for."""

    evaluation: Evaluation
    stamp: Stamp
    of: Trained | None


class LiveResults:
    """Calls ``notify`` with each part that changes.

    Attributes
    ----------
    shown : the model behind the overlay, which may be a quick update.
    final : the last cold or applied model, which is the one to save.
    prediction : lines up with the dataset, with NaN for the bags that are not ``predicted`` yet.
    fresh : the bags whose prediction comes from ``shown``.
    score : the final model's; while Live scores a new model, that of the one before.
    limit : if set, the bag threshold comes from the final model's own score, or is None.
    curve : the learning curve, as pairs of a number of labels and a score.
    """

    def __init__(self, notify: Callable[[ResultPart], object]) -> None:
        self._notify = notify
        self.reset(Thresholds(), None)

    def reset(self, thresholds: Thresholds, limit: ErrorLimit | None) -> None:
        """Forget everything, for another project."""
        self.shown: Trained | None = None
        self.final: Trained | None = None
        self.thresholds, self.limit = thresholds, limit
        self.curve: list[tuple[int, float]] = []
        self.start_over(None)

    def start_over(self, dataset: Dataset | None) -> None:
        """Drop what refers to bags by position. The final model shows if it can read the new."""
        self.prediction: Prediction | None = None
        self.prediction_basis: Basis = Origin.APPLIED
        self.score: ModelScore | None = None
        self.fresh: Array = np.zeros(len(dataset or ()), bool)
        self._show_final(dataset)

    def restore(self, cached: CachedResults, dataset: Dataset | None) -> None:
        """Take a project's last results, unless a model was applied in the meantime."""
        self.curve = cached.curve
        if self.shown is not None:
            return
        if cached.model is not None:
            self.final = Trained(*cached.model)
            self._show_final(dataset)
            self._notify(ResultPart.MODEL)
            if cached.prediction is not None and dataset is not None:
                self.fresh[:] = True
                prediction = replace(cached.prediction[0], bag_names=dataset.bag_names)
                prediction = self.final.model.awaiting_findings(dataset, prediction)
                self.show_prediction(prediction, self.final.basis)
        final, (evaluation, stamp) = self.final, cached.evaluation or (None, None)
        if evaluation is not None and isinstance(stamp, Stamp) and not (final and final.applied):
            own = final is not None and final.basis == stamp
            self.take_score(ModelScore(evaluation, stamp, final) if own else None)

    def stale(self, now: Stamp) -> bool:
        """Whether labels or settings changed since the prediction was made."""
        return self.prediction is not None and not is_current(self.prediction_basis, now)

    def _show_final(self, dataset: Dataset | None) -> None:
        final = self.final
        readable = final and dataset and not medium_of(dataset).differences(final.model.recipe)
        self.shown = final if readable else None

    @property
    def predicted(self) -> Array:
        """The mask of the bags that have a prediction, from whichever model."""
        return np.zeros_like(self.fresh) if self.prediction is None else self.prediction.predicted

    @property
    def unsearched(self) -> Array:
        """The mask of the ``fresh`` bags whose findings are still to be outlined."""
        found = None if self.prediction is None else self.prediction.findings
        return np.zeros_like(self.fresh) if found is None else self.fresh & ~found.searched

    @property
    def own_score(self) -> ModelScore | None:
        """The score, if it is the final model's."""
        return self.score if self.score and self.score.of is self.final else None

    def model_to_save(self) -> Model | None:
        """The final model with its thresholds and its own held-out score."""
        if self.final is None:
            return None
        # An applied model keeps the score that it came with.
        score = None if self.final.applied else self.own_score
        unset = self.limit is not None and self.own_score is None
        model = self.final.model.with_thresholds(
            replace(self.thresholds, bag=None) if unset else self.thresholds
        )
        return with_score(model, score.evaluation if score else None)

    def take_model(self, trained: Trained) -> None:
        """An applied model brings its own thresholds. They, and its score, also leave with it.

        Thresholds that were set by hand last while only the labels change.
        """
        if trained.applied or (self.final is not None and self.final.applied):
            self.final = None
            if trained.applied:
                self.set_limit(None)
            self.show_prediction(None)
            self.take_score(None)
            if trained.applied:
                self.set_thresholds(trained.model.thresholds)
            else:
                self._take_thresholds(Thresholds())
        elif self.shown is not None and not _judge_alike(self.shown.model, trained.model):
            self._take_thresholds(Thresholds())
        self.shown, self.fresh = trained, np.zeros_like(self.fresh)
        if trained.cold:
            self.final = trained
            self._keep_limit()
        self._notify(ResultPart.MODEL)

    def take_prediction(self, bags: Array, part: Prediction, dataset: Dataset) -> None:
        """Add what the shown model says about some bags. The others keep their earlier values if
        those have the same classes and meaning."""
        assert self.shown is not None
        self.fresh[bags] = True
        whole, earlier = part, self.prediction
        if len(bags) < len(dataset):
            if earlier is None or _meaning(earlier) != _meaning(part):
                earlier = part.blank(dataset.bag_names, dataset.bags.offsets)
            whole = replace(earlier.with_bags(bags, part), bag_names=dataset.bag_names)
        mixed = (whole.predicted & ~self.fresh).any()
        self.show_prediction(whole, Origin.MIXED if mixed else self.shown.basis)

    def take_findings(self, bags: Array, part: Prediction) -> None:
        """Take some bags' prediction again, now with their findings."""
        if self.prediction is not None:
            self.show_prediction(self.prediction.with_bags(bags, part), self.prediction_basis)

    def show_prediction(self, prediction: Prediction | None, basis: Basis = Origin.APPLIED) -> None:
        if prediction is not None:
            prediction = replace(prediction, thresholds=self.thresholds)
        self.prediction, self.prediction_basis = prediction, basis
        self._notify(ResultPart.PREDICTION)

    def take_score(self, score: ModelScore | None) -> None:
        self.score = score
        self._keep_limit()
        self._notify(ResultPart.SCORE)

    def drop_earlier_score(self) -> None:
        if self.score is not self.own_score:
            self.take_score(None)

    def extend_curve(self, labels: int, score: float) -> None:
        if np.isfinite(score):
            self.curve = [
                *(point for point in self.curve if point[0] < labels),
                (labels, float(score)),
            ]
            self._notify(ResultPart.CURVE)

    def set_thresholds(self, thresholds: Thresholds) -> None:
        """Another threshold for bags ends the limit."""
        if thresholds.bag != self.thresholds.bag:
            self.limit = None
        self._take_thresholds(thresholds)

    def set_limit(self, limit: ErrorLimit | None) -> None:
        """Keep the bag threshold where misses, or false alarms, stay within the limit."""
        self.limit = limit
        if limit is not None:
            self.drop_earlier_score()
        self._keep_limit()
        self._notify(ResultPart.THRESHOLDS)

    def _keep_limit(self) -> None:
        # While Live scores a new model the last threshold stays, or the verdicts would flicker.
        awaited = self.score is not None and self.own_score is None
        if self.limit is not None and not awaited:
            own = self.own_score.evaluation if self.own_score else None
            self._take_thresholds(within_limit(self.thresholds, own, self.limit))

    def _take_thresholds(self, thresholds: Thresholds) -> None:
        if thresholds != self.thresholds:
            self.thresholds = thresholds
            self.show_prediction(self.prediction, self.prediction_basis)
            self._notify(ResultPart.THRESHOLDS)


def _judge_alike(old: Model, new: Model) -> bool:
    """Whether a threshold means the same to both. A background that was renamed is the same."""
    swapped = old.background != new.background and old.background in new.classes
    one, other = old.settings, new.settings
    return not swapped and (one.scenario, one.method) == (other.scenario, other.method)


def _meaning(said: Prediction) -> tuple[object, ...]:
    findings = said.candidates is None, said.findings_decide, said.fitted_shares, said.trimmed
    return (
        said.classes,
        said.background,
        said.instance_output,
        said.sets,
        said.assigned is None,
        said.share_bounds is None,
        said.estimates and (said.estimates.kind, said.estimates.grades),
        findings,
    )

"""A prediction beside the answers that it is scored against."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bagstudio.core.arrays import Array, run_of_row
from bagstudio.core.dataset import Dataset
from bagstudio.core.grades import merged_scale
from bagstudio.core.labels import Labels
from bagstudio.core.prediction import Prediction
from bagstudio.core.settings import Settings
from bagstudio.core.texts import Texts
from bagstudio.evaluate.truth import translated
from bagstudio.formats.spelling import class_key
from bagstudio.learn.frame_labels import once_per_frame


@dataclass(frozen=True, eq=False)
class Cases:
    """The scorable items of one level, bags or instances, with a column per class.

    ``bags`` is each item's bag. ``wanted`` marks its true classes, ``called`` the predicted ones.
    """

    bags: Array
    values: Array
    wanted: Array
    called: Array

    def __len__(self) -> int:
        return len(self.bags)


@dataclass(frozen=True, eq=False)
class HeldOutRound:
    """One round of held-out predictions. Bags that were not predicted have NaN rows.

    Parameters
    ----------
    labels : the bags' labels, over ``classes``: those of the prediction and any that it lacks.
    answers : each instance's true class among ``classes``, or -1.
    from_truth : whether the answers are the truth, rather than held-out instance labels.
    folds : each bag's fold, or -1.
    """

    prediction: Prediction
    labels: Labels
    answers: Array
    from_truth: bool
    groups: Array
    folds: Array

    @classmethod
    def of(
        cls, dataset: Dataset, prediction: Prediction, folds: Array, settings: Settings
    ) -> "HeldOutRound":
        """Pair a prediction with the dataset's answers, in the prediction's spelling of classes."""
        spelt = {class_key(name): name for name in prediction.classes}

        def respelt(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(spelt.setdefault(class_key(name), name) for name in names)

        own, truth = respelt(dataset.classes), dataset.truth
        truth = None if truth is None else Texts(truth.codes, respelt(truth.values))
        names = sorted({*prediction.classes, *own})
        labels = replace(dataset.labels, classes=np.array(own)).with_classes(names)
        truth = truth and translated(truth, labels, names, prediction.background)
        labels = labels.with_classes({*names, *(truth.values if truth else ())})
        from_truth = truth is not None and bool((truth.codes >= 0).any())
        answers = labels.instance_codes(inherit=settings.assumption in ("all-same", "each-once"))
        if truth is not None and from_truth:
            answers = truth.codes_in(labels.classes.tolist())
        values, background = prediction.instance_values, prediction.background_code
        if dataset.bags.is_film and values is not None and background is not None:
            answers = once_per_frame(dataset.bags, answers, -values[:, background])
        if (estimates := prediction.estimated) and estimates.grades:
            spelt = {class_key(name): name for name in estimates.grades}
            labels = replace(labels, grades=respelt(labels.grades))
            # New data may lack some of the model's grades, or have one that it never saw.
            scale = merged_scale([estimates.grades, labels.grades])
            labels = labels.with_grades(scale)
            prediction = replace(prediction, estimated=estimates.with_grades(scale))
        return cls(prediction, labels, answers, from_truth, dataset.bags.fold_groups, folds)

    def of_predicted(self) -> "HeldOutRound":
        """The same round without the bags that were not predicted."""
        kept = self.prediction.predicted
        return HeldOutRound(
            self.prediction[kept],
            self.labels[kept],
            self.answers[np.repeat(kept, np.diff(self.labels.offsets))],
            self.from_truth,
            self.groups[kept],
            self.folds[kept],
        )

    @property
    def classes(self) -> list[str]:
        names: list[str] = self.labels.classes.tolist()
        return names

    @property
    def background(self) -> int | None:
        name = self.prediction.background
        return None if name is None else self.classes.index(name)

    @cached_property
    def foreground(self) -> list[int]:
        """The classes that are looked for: all but the background; of two equals, the rarer."""
        if self.background is None and len(self.classes) == 2:
            answered = np.bincount(self.answers + 1, minlength=3)[1:]
            first, second = self.labels.values.sum(axis=0) if self.labels.stated.any() else answered
            return [int(second <= first)]
        return [code for code in range(len(self.classes)) if code != self.background]

    @cached_property
    def bags(self) -> Cases:
        """The predicted bags whose label is a class or a set."""
        named = self.labels.tagged & self.prediction.predicted
        return Cases(
            np.flatnonzero(named),
            self._widened(self.prediction.bag_proba[named]),
            self.labels.values[named] > 0,
            self._widened(self.prediction.bag_calls[named]),
        )

    @cached_property
    def instances(self) -> Cases:
        """The predicted instances that have an answer."""
        bag_of, every = run_of_row(self.labels.offsets), np.arange(len(self.classes))
        values, codes = self.prediction.instance_values, self.prediction.instance_codes
        if values is None or codes is None:
            nothing = np.zeros((0, len(every)), bool)
            return Cases(bag_of[:0], nothing.astype(float), nothing, nothing)
        rows = (self.answers >= 0) & self.prediction.predicted[bag_of]
        wanted, called = self.answers[rows, None], self._columns[codes[rows], None]
        return Cases(bag_of[rows], self._widened(values[rows]), wanted == every, called == every)

    @cached_property
    def shares(self) -> tuple[Array, Array, Array]:
        """The predicted bags that have shares, with the given and the predicted ones."""
        return self.paired(self.labels.has_shares, self.prediction.shares)

    @cached_property
    def numbers(self) -> tuple[Array, Array, Array]:
        """The predicted bags that have a number, with the given and the predicted ones."""
        estimates, labels = self.prediction.estimates, self.labels
        bags = np.flatnonzero(labels.measured & self.prediction.predicted & bool(estimates))
        given = labels.numbers[bags]
        return bags, given, estimates.value[bags] if estimates else given

    def paired(self, among: Array, predicted: Array | None) -> tuple[Array, Array, Array]:
        """The predicted bags in a mask, their labels' values, and their rows of ``predicted``."""
        bags = np.flatnonzero(among & self.prediction.predicted & (predicted is not None))
        given = self.labels.values[bags]
        return bags, given, given if predicted is None else self._widened(predicted[bags])

    def cases(self, level: str) -> Cases:
        return self.bags if level == "bag" else self.instances

    @cached_property
    def _columns(self) -> Array:
        return np.searchsorted(self.labels.classes, self.prediction.classes)

    def _widened(self, values: Array) -> Array:
        wide = np.zeros((len(values), len(self.classes)), values.dtype)
        wide[:, self._columns] = values
        return wide

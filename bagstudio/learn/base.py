"""What every learner has in common.

Learners follow scikit-learn's conventions without inheriting from it, so that applying a model does
not pay for importing it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike

from bagstudio.core.arrays import Array
from bagstudio.core.background import find_background, missing_background, with_set_background
from bagstudio.core.bags import Bags
from bagstudio.core.errors import InputError, LabelError, TooLargeError
from bagstudio.core.estimates import Estimates
from bagstudio.core.labels import Labels
from bagstudio.core.progress import checkpoint
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.params import Param, learned
from bagstudio.learn.scaling import Scaler, check_finite
from bagstudio.learn.threads import threads_for

BagsLike = Bags | Iterable[ArrayLike]
LabelsLike = Labels | Iterable[Any]
_LABEL_WORDS = {
    "class": "a class on bags",
    "set": "sets of classes on bags",
    "proportions": "proportions on bags",
    "instance": "labels on instances",
}


@dataclass(frozen=True, eq=False)
class Outputs:
    """What a learner predicts, with a column for each class in ``classes_``.

    Attributes
    ----------
    bags : (bags, classes) probabilities.
    instances : (instances, classes) probabilities or scores, bag after bag, if the method has any.
    assigned : each instance's column, where a bag's instances are assigned classes together.
    share_intervals : (bags, classes, 2): the 90% interval of each share, if shares were labelled.
    estimates : a ``Regressor``'s counts, numbers or grades. It has no classes.
    """

    bags: Array
    instances: Array | None = None
    assigned: Array | None = None
    share_intervals: Array | None = None
    estimates: Estimates | None = None


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(kw_only=True, eq=False)
class Learner:
    """A classifier of bags, and often of their instances. ``create`` makes one.

    A method is a subclass with an ``info``, ``param`` and ``learned`` fields, ``_fit`` and
    ``_predict``; it becomes a dataclass by inheriting. Its ``learned`` fields are what is saved.

    Parameters
    ----------
    background : the class that the others are found in; by default one named "good", "normal", ...
    random_state : the seed.

    Attributes
    ----------
    classes_ : the sorted classes, in the order of every output's columns.
    background_ : the background's position in ``classes_``, or None.
    sets_ : whether it was trained on sets of classes.
    n_features_in_ : the number of features.
    feature_names_in_ : their names, if it was fitted on DataFrames. Later frames are matched so.

    Examples
    --------
    >>> from bagstudio.learn import create
    >>> bags = [[[0.0], [1.0]], [[1.0], [2.0]], [[0.0], [9.0]], [[1.0], [8.0]]]
    >>> learner = create("joint").fit(bags, ["good", "good", "bad", "bad"])
    >>> learner.predict([[[1.0], [9.0]]]).tolist()
    ['bad']
    >>> learner.predict_instance_proba(bags)[2].argmax(axis=0).tolist()
    [1, 0]
    """

    info: ClassVar[MethodInfo]
    # If true, the method gets unscaled bags, perhaps in files, and checks each block that it reads.
    reads_blocks: ClassVar[bool] = False

    background: Any = None
    random_state: int = 0

    classes_: Array = learned()
    background_: int | None = learned()
    sets_: bool = learned()
    n_features_in_: int = learned()
    scaler_: Scaler | None = learned()

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        """Learn from scaled bags. Some may be unlabelled, and some class may have no label."""
        raise NotImplementedError

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        """Predict scaled bags. ``known`` gives instance classes that neighbours may rely on."""
        raise NotImplementedError

    def _scaler(self, bags: Bags) -> Scaler | None:
        """The scaling to apply first; None for a method that sees to it itself."""
        return None if self.reads_blocks else Scaler.standard(bags)

    def _update(self, bags: Bags, labels: Labels) -> None:
        """Like ``_fit``, but free to start from the present state and to cut corners."""
        self._fit(bags, labels)

    def fit(self, bags: BagsLike, y: LabelsLike, groups: ArrayLike | None = None) -> Self:
        """Train from the seed, and return the learner.

        Parameters
        ----------
        bags : a ``Bags``, or one (instances, features) array or frame per bag. It is scaled here.
        y : a ``Labels``, or for each bag a class, a set of classes, proportions or None.
        groups : for each bag its patient, lot or the like. The learner's own tuning and calibration
            then hold out whole groups.
        """
        data, labels = self._prepare(self._naming(bags).with_groups(groups), y)
        with threads_for(data.n_instances * data.n_features):
            self.scaler_ = self._scaler(data)
            self._fit(self._scaled(data), labels)
        return self

    def update(self, bags: BagsLike, y: LabelsLike) -> Self:
        """Like ``fit``, but quicker after a few labels changed, for a live view. The result
        depends on the earlier fits, so it should be neither scored nor saved."""
        before = self._problem() if hasattr(self, "scaler_") else None
        data, labels = self._prepare(self._naming(bags), y)
        with threads_for(data.n_instances * data.n_features):
            if before == self._problem():
                self._update(self._scaled(data), labels)
            else:
                self.scaler_ = self._scaler(data)
                self._fit(self._scaled(data), labels)
        return self

    def outputs(self, bags: BagsLike, known: Array | None = None) -> Outputs:
        """Predict the bags and their instances in one pass.

        Parameters
        ----------
        bags : as for ``fit``, with the same features.
        known : for methods that use neighbours, each instance's position in ``classes_``, or -1.
            Under "each once", a boolean (bags, classes) array of the classes that a bag may hold.

        Returns
        -------
        An ``Outputs``.
        """
        if not hasattr(self, "scaler_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"Fit {self.info.id} before predicting.")
        data = self._checked(self._matched(bags))
        if data.n_features != self.n_features_in_:
            raise InputError(
                f"The bags have {data.n_features} features; training had {self.n_features_in_}."
            )
        with threads_for(data.n_instances * data.n_features):
            return self._predict(self._scaled(data), known)

    def predict_proba(self, bags: BagsLike) -> Array:
        """Return the (bags, classes) probabilities. A row sums to 1, except after training on
        sets of classes, when it says how likely each class is to be present."""
        return self.outputs(bags).bags

    def predict(self, bags: BagsLike) -> Array:
        """Return an array of each bag's likeliest class."""
        codes = self.predict_proba(bags).argmax(axis=1)
        return np.asarray(self.classes_[codes])

    def predict_instance_proba(self, bags: BagsLike) -> list[Array]:
        """Return an (instances, classes) array for each bag. ``fitted_info.instances`` says
        whether it holds probabilities, or scores that only rank."""
        data = Bags.of(bags)
        values = self.outputs(data).instances
        if values is None:
            raise InputError(f"{self.info.id} says nothing about instances. Try joint.")
        return data.split(values)

    def score(self, bags: BagsLike, y: LabelsLike) -> float:
        """Return the accuracy, from 0 to 1, on bags and labels given as for ``fit``.

        It counts the bags' labels, or if there are none, the instances'. A bag with proportions
        scores 1 minus the part of it that is misplaced.
        """
        data = Bags.of(bags)
        labels, out = Labels.of(y, data.offsets), self.outputs(data)
        labels = labels.with_classes({*self.classes_.tolist(), *labels.classes.tolist()})
        if self.sets_ and self.background_ is not None:
            labels = with_set_background(labels, self.classes_[self.background_].item())
        columns = np.searchsorted(labels.classes, self.classes_)
        if not labels.stated.any() and out.instances is not None:
            given = labels.instances >= 0
            return float((columns[out.instances.argmax(axis=1)] == labels.instances)[given].mean())
        shares = out.bags if out.instances is None else data.mean(out.instances)
        wanted, right = labels.values[:, columns], np.zeros(len(labels))
        for target, at in labels.by_target().items():
            right[at] = target.agreement(wanted[at], out.bags[at], shares[at], self.background_)
        return float(right[labels.stated].mean())

    @property
    def fitted_info(self) -> MethodInfo:
        """The ``info`` of what was really fitted; it differs for a method that chooses."""
        return self.info

    def describe(self) -> str:
        """What was fitted, in a sentence for the user."""
        return self.info.name

    @classmethod
    def parameters(cls) -> dict[str, Param]:
        """The parameters that users may set."""
        return {f.name: f.metadata["param"] for f in fields(cls) if "param" in f.metadata}

    def check_params(self) -> None:
        """Raise ``InputError`` if a parameter is out of its range."""
        for name, declared in self.parameters().items():
            declared.parse(name, getattr(self, name))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name. With ``deep``, also those of a scikit-learn ``base``."""
        own = {field.name: getattr(self, field.name) for field in fields(self) if field.init}
        return own | {
            f"{name}__{inner}": value
            for name, part in own.items()
            if deep and hasattr(part, "get_params")
            for inner, value in part.get_params().items()
        }

    def set_params(self, **params: Any) -> Self:
        """Set parameters by name, and return the learner. Their values are checked by ``fit``."""
        for name, value in sorted(params.items()):
            if name not in self.get_params():
                known = ", ".join(self.parameters()) or "none"
                raise InputError(f"{self.info.id} has no parameter '{name}'. It has: {known}.")
            owner, _, inner = name.partition("__")
            if inner:
                getattr(self, owner).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
        )

    def _prepare(self, bags: BagsLike, y: LabelsLike) -> tuple[Bags, Labels]:
        checkpoint()
        self.check_params()
        data = self._checked(bags)
        labels = Labels.of(y, data.offsets)
        if self._sets_have_background():
            labels = with_set_background(labels, self.background)
        self._check_labels(labels)
        names = labels.classes.tolist()
        background = find_background(names, self.background)
        if background is None and self.info.needs_background:
            raise missing_background(names)
        self.classes_ = labels.classes
        self.background_ = None if background is None else names.index(background)
        self.sets_ = bool(labels.multilabel.any()) and "set" in self.info.labels
        self.n_features_in_ = data.n_features
        return data, labels

    def _sets_have_background(self) -> bool:
        """False where every instance is of one of its bag's classes."""
        return True

    def _check_labels(self, labels: Labels) -> None:
        if not labels.labelled.any():
            raise LabelError("Nothing is labelled yet. Label some bags or instances first.")
        if "number" in labels.given():
            raise LabelError(
                "The labels are measurements. Give classes, or fractions from 0 to 1, or use "
                "bagstudio.learn.Regressor."
            )
        if labels.given().isdisjoint(self.info.labels):
            wanted = " or ".join(_LABEL_WORDS[k] for k in self.info.labels if k != "number")
            raise LabelError(f"{self.info.id} needs {wanted}. Add some, or use the method joint.")
        used = labels.classes[labels.used()]
        if len(used) < self._min_classes():
            raise LabelError(f"Every label is '{used[0]}'. Label examples of a second class too.")

    def _check_size(self, bags: Bags, width: int, most_values: int) -> None:
        """Refuse bags on which training, at ``width`` values an instance, would hold too many."""
        most = most_values // max(width, bags.n_features)
        if bags.n_instances > most:
            raise TooLargeError(
                f"{self.info.id} takes at most {most:,} instances of this width, and there are "
                f"{bags.n_instances:,}. Use the method joint."
            )

    def _min_classes(self) -> int:
        return 2

    def _problem(self) -> tuple[Any, ...]:
        """What must stay the same for an update to start from the last fit."""
        return self.classes_.tolist(), self.background_, self.sets_, self.n_features_in_

    def _naming(self, bags: BagsLike) -> Bags:
        """Training bags, the names of whose features are noted."""
        data = Bags.of(bags)
        vars(self).pop("feature_names_in_", None)
        if data.feature_names is not None:
            self.feature_names_in_ = np.array(data.feature_names, object)
        return data.in_order(None)

    def _matched(self, bags: BagsLike) -> Bags:
        names = getattr(self, "feature_names_in_", None)
        return Bags.of(bags).in_order(None if names is None else tuple(names))

    def _scaled(self, bags: Bags) -> Bags:
        return bags if self.scaler_ is None else bags.map(self.scaler_)

    def _checked(self, bags: BagsLike) -> Bags:
        data = Bags.of(bags)
        if not data.n_features:
            raise InputError("The instances have no features.")
        if self.reads_blocks or data.streamed:
            return data
        data = data.loaded()
        check_finite(data.X)
        return data

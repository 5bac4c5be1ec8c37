"""Choosing and stacking base classifiers of single instances, by held-out loss."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.words import in_series
from bagstudio.learn.calibration.stacking import StackedEnsemble, fit_stacking, log_loss, log_proba
from bagstudio.learn.classifiers.fitting import Classifier
from bagstudio.learn.classifiers.labelled_instances import Examples, InstanceSample
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.instance_trained import InstanceTrained
from bagstudio.learn.params import learned
from bagstudio.learn.stored import require, stored

# The most examples that a candidate is fitted to in each fold.
SELECTION_ROWS = 3_000
_COSTS = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
# Trees are slow to grow on many features, and seldom the best there.
_WIDEST_FOR_FOREST = 200
_MAX_CLASSES = 60
_MAX_ROWS = {"svm": 20_000, "forest": 100_000, "knn": 8_000}
_WORDS = {
    "logistic": "logistic regression",
    "svm": "a support vector machine",
    "forest": "a random forest",
    "knn": "nearest neighbours",
}


@stored("classifier-ensemble")
class ClassifierEnsemble:
    """Base classifiers, with their names and values of C, and the stacking that weighs them."""

    bases: tuple[str, ...]
    costs: tuple[float, ...]
    members: tuple[Classifier, ...]
    stacking: StackedEnsemble

    def __post_init__(self) -> None:
        require(
            len(self.members) <= len(_WORDS) and {*self.bases} <= {*_WORDS}, "a base is unknown"
        )

    @property
    def stores_instances(self) -> bool:
        return bool({"svm", "knn"} & {*self.bases})

    def logits(self, X: Any) -> Array:
        return self.stacking.logits([log_proba(member.logits(X)) for member in self.members])

    def describe(self) -> str:
        members = in_series(_WORDS[base] for base in self.bases)
        return f"a blend of {members}" if len(self.bases) > 1 else members

    def refitted(
        self, examples: Examples, sample: InstanceSample | None = None
    ) -> "ClassifierEnsemble":
        """The same members, fitted roughly: to a sample, or else warm from their last fit."""
        members = []
        for base, cost, last in zip(self.bases, self.costs, self.members, strict=True):
            if sample is not None:
                members.append(examples.fit(base, cost, sample, rough=True))
            else:
                few = examples.sample(20_000 if base == "logistic" else SELECTION_ROWS // 2)
                members.append(examples.fit(base, cost, few, start=last, rough=True))
        return ClassifierEnsemble(self.bases, self.costs, tuple(members), self.stacking)


class EnsembleLearner(InstanceTrained):
    """Chooses an ensemble of base classifiers; ``_extend`` adds what the assumption allows."""

    ensemble_: ClassifierEnsemble = learned()
    n_train_: int = learned()
    n_validation_: int = learned()

    @property
    def fitted_info(self) -> MethodInfo:
        return self.info.storing(self.ensemble_.stores_instances)

    def describe(self) -> str:
        words = self.ensemble_.describe().capitalize()
        if not self.n_validation_:
            return f"{words}, as there are too few labels to compare methods"
        return f"{words}, chosen on {self.n_validation_:,} held-out instances"

    def _learn(self, examples: Examples) -> None:
        self.ensemble_, alone = choose_ensemble(examples)
        self.n_validation_, self.n_train_ = len(examples.validation), len(examples.rows)
        self._extend(examples, alone)

    def _extend(self, examples: Examples, alone: Array | None) -> None:
        """``alone`` is the validation examples' held-out logits, if there are any."""
        raise NotImplementedError

    def _relearn(self, examples: Examples) -> None:
        """Choose anew each time that the labels double, while they are few enough to be quick."""
        outgrown = 2 * self.n_train_ <= len(examples.rows) and self.n_train_ < SELECTION_ROWS // 4
        (self._learn if outgrown else self._refresh)(examples)

    def _refresh(self, examples: Examples) -> None:
        self.ensemble_ = self.ensemble_.refitted(examples)

    def _logits(self, bags: Bags, known: Array) -> Array:
        return self.ensemble_.logits(bags.values)


def choose_ensemble(examples: Examples) -> tuple[ClassifierEnsemble, Array | None]:
    """The fitted ensemble, and its held-out logits for the validation examples, if there are any.

    Logistic regression is always there. The others are slower to apply, so each joins only if it
    clearly lowers the held-out loss.
    """
    validation = examples.validation
    if not len(validation):
        plain = StackedEnsemble.plain(examples.n_classes)
        only = examples.fit("logistic", 1.0)
        return ClassifierEnsemble(("logistic",), (1.0,), (only,), plain), None
    cost, view = choose_cost(examples)
    chosen, views = {"logistic": cost}, [view]
    stacking, losses = _stacked(views, validation)
    # An SVM is trained for each class, and each leaf of a tree holds a value for each.
    others = ["svm", "forest", "knn"] if examples.n_classes <= _MAX_CLASSES else ["knn"]
    for base in others:
        if base == "forest" and examples.bags.n_features > _WIDEST_FOR_FOREST:
            continue
        if np.average(losses, weights=validation.weights) < 0.01 * _guessing_loss(validation):
            break
        view = log_proba(
            examples.held_out(_rough_fitter(examples, base), validation.rows, SELECTION_ROWS)
        )
        extended, new_losses = _stacked([*views, view], validation)
        if clearly_lower(new_losses, losses, validation.weights):
            chosen[base], views, stacking, losses = 1.0, [*views, view], extended, new_losses
    members = [
        examples.fit(base, cost, examples.sample(_MAX_ROWS[base]) if base in _MAX_ROWS else None)
        for base, cost in chosen.items()
    ]
    return ClassifierEnsemble(
        (*chosen,), (*chosen.values(),), (*members,), stacking
    ), stacking.logits(views)


def choose_cost(examples: Examples) -> tuple[float, Array]:
    """Logistic regression's C, loosened while that helps, and its held-out log probabilities."""
    validation = examples.validation
    best: tuple[float, float, Array] | None = None
    for cost in _COSTS:
        logits = examples.held_out(
            _rough_fitter(examples, "logistic", cost), validation.rows, SELECTION_ROWS
        )
        view = log_proba(logits)
        loss = float(_stacked([view], validation)[1] @ validation.weights)
        if best is None or loss < 0.995 * best[0]:
            best = loss, cost, view
        elif loss > 1.01 * best[0] or cost >= 1:
            break
    assert best is not None
    return best[1:]


def clearly_lower(new: Array, old: Array, weights: Array, errors: float = 1.0) -> bool:
    """Whether the rows' losses fell by over 1%, and by more than so many standard errors."""
    shares = weights / weights.sum()
    gain = (old - new) @ shares
    error = np.sqrt((old - new - gain) ** 2 @ shares**2)
    return bool(gain > max(errors * error, 0.01 * (old @ shares)))


def _rough_fitter(
    examples: Examples, base: str, cost: float = 1.0
) -> Callable[[InstanceSample], Callable[[Array], Array]]:
    return lambda sample: examples.fit(base, cost, sample, rough=True).logits


def _stacked(views: list[Array], validation: InstanceSample) -> tuple[StackedEnsemble, Array]:
    stacking = fit_stacking(
        views, validation.codes, validation.weights, prior=[1 / len(views)] * len(views)
    )
    return stacking, log_loss(stacking.logits(views), validation.codes)


def _guessing_loss(validation: InstanceSample) -> float:
    shares = np.bincount(validation.codes, validation.weights) / validation.weights.sum()
    return float(-shares @ np.log(shares + 1e-12))

"""Choosing and blending base classifiers of single instances, by held-out loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.words import in_series
from bagstudio.learn.calibration.stacking import StackedEnsemble, fit_blend, log_proba, surprise
from bagstudio.learn.classifiers.fitting import Classifier
from bagstudio.learn.classifiers.labelled_instances import Examples, InstanceSample
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.instance_trained import InstanceTrained
from bagstudio.learn.params import learned
from bagstudio.learn.stored import require, stored

TRIAL_ROWS = 3_000
_COSTS = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
# Trees are slow to grow on many features, and seldom the best there.
_WIDEST_FOR_FOREST = 200
_MOST_CLASSES = 60
_MOST_ROWS = {"svm": 20_000, "forest": 100_000, "knn": 8_000}
_WORDS = {
    "logistic": "logistic regression",
    "svm": "a support vector machine",
    "forest": "a random forest",
    "knn": "nearest neighbours",
}


@stored("classifier-ensemble")
@dataclass(frozen=True, eq=False)
class ClassifierEnsemble:
    """Base classifiers, with their names and values of C, and the blend of what they say."""

    bases: tuple[str, ...]
    costs: tuple[float, ...]
    members: tuple[Classifier, ...]
    blend: StackedEnsemble

    def __post_init__(self) -> None:
        require(len(self.members) <= len(_WORDS) and {*self.bases} <= {*_WORDS}, "a wrong panel")

    @property
    def stores_instances(self) -> bool:
        return bool({"svm", "knn"} & {*self.bases})

    def logits(self, X: Any) -> Array:
        return self.blend.logits([log_proba(member.logits(X)) for member in self.members])

    def describe(self) -> str:
        members = in_series(_WORDS[base] for base in self.bases)
        return f"a blend of {members}" if len(self.bases) > 1 else members

    def refitted(
        self, examples: Examples, sample: InstanceSample | None = None
    ) -> "ClassifierEnsemble":
        """The same choice, fitted roughly to a sample, or quickly from the present state."""
        members = []
        for base, cost, last in zip(self.bases, self.costs, self.members, strict=True):
            if sample is not None:
                members.append(examples.fit(base, cost, sample, rough=True))
            else:
                few = examples.sample(20_000 if base == "logistic" else TRIAL_ROWS // 2)
                members.append(examples.fit(base, cost, few, start=last, rough=True))
        return ClassifierEnsemble(self.bases, self.costs, tuple(members), self.blend)


@dataclass(kw_only=True, eq=False)
class PanelLearner(InstanceTrained):
    """Chooses a panel; ``_extend`` adds what the scenario's assumption allows."""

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
        self.ensemble_, alone = choose_panel(examples)
        self.n_validation_, self.n_train_ = len(examples.judged), len(examples.rows)
        self._extend(examples, alone)

    def _extend(self, examples: Examples, alone: Array | None) -> None:
        """``alone`` is the judged examples' held-out logits, if there are any."""
        raise NotImplementedError

    def _relearn(self, examples: Examples) -> None:
        """Choose anew each time that the labels double, while they are few enough to be quick."""
        outgrown = 2 * self.n_train_ <= len(examples.rows) and self.n_train_ < TRIAL_ROWS // 4
        (self._learn if outgrown else self._refresh)(examples)

    def _refresh(self, examples: Examples) -> None:
        self.ensemble_ = self.ensemble_.refitted(examples)

    def _logits(self, bags: Bags, known: Array) -> Array:
        return self.ensemble_.logits(bags.values)


def choose_panel(examples: Examples) -> tuple[ClassifierEnsemble, Array | None]:
    """The fitted panel, and the judged examples' held-out logits, if any can be held out.

    Logistic regression is always there. The others are slower to apply, so each joins only if it
    clearly lowers the held-out loss.
    """
    judged = examples.judged
    if not len(judged):
        plain = StackedEnsemble.plain(examples.n_classes)
        return ClassifierEnsemble(
            ("logistic",), (1.0,), (examples.fit("logistic", 1.0),), plain
        ), None
    cost, view = choose_cost(examples)
    chosen, views = {"logistic": cost}, [view]
    blend, losses = _blended(views, judged)
    # A machine is trained for each class, and each leaf of a tree holds a value for each.
    others = ["svm", "forest", "knn"] if examples.n_classes <= _MOST_CLASSES else ["knn"]
    for base in others:
        if base == "forest" and examples.bags.n_features > _WIDEST_FOR_FOREST:
            continue
        if np.average(losses, weights=judged.weights) < 0.01 * _guessing_loss(judged):
            break
        view = log_proba(examples.held_out(_trial(examples, base), judged.rows, TRIAL_ROWS))
        wider, fewer = _blended([*views, view], judged)
        if clearly_lower(fewer, losses, judged.weights):
            chosen[base], views, blend, losses = 1.0, [*views, view], wider, fewer
    members = [
        examples.fit(base, cost, examples.sample(_MOST_ROWS[base]) if base in _MOST_ROWS else None)
        for base, cost in chosen.items()
    ]
    return ClassifierEnsemble((*chosen,), (*chosen.values(),), (*members,), blend), blend.logits(
        views
    )


def choose_cost(examples: Examples) -> tuple[float, Array]:
    """Logistic regression's C, loosened while that helps, and its held-out log probabilities."""
    judged = examples.judged
    best: tuple[float, float, Array] | None = None
    for cost in _COSTS:
        logits = examples.held_out(_trial(examples, "logistic", cost), judged.rows, TRIAL_ROWS)
        view = log_proba(logits)
        loss = float(_blended([view], judged)[1] @ judged.weights)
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


def _trial(
    examples: Examples, base: str, cost: float = 1.0
) -> Callable[[InstanceSample], Callable[[Array], Array]]:
    return lambda sample: examples.fit(base, cost, sample, rough=True).logits


def _blended(views: list[Array], judged: InstanceSample) -> tuple[StackedEnsemble, Array]:
    blend = fit_blend(views, judged.codes, judged.weights, usual=[1 / len(views)] * len(views))
    return blend, surprise(blend.logits(views), judged.codes)


def _guessing_loss(judged: InstanceSample) -> float:
    shares = np.bincount(judged.codes, judged.weights) / judged.weights.sum()
    return float(-shares @ np.log(shares + 1e-12))

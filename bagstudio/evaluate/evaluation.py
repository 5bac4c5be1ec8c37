"""The result of scoring: held-out predictions, their scores, and how the bags were split."""

from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction
from bagstudio.core.settings import Settings
from bagstudio.core.taxonomy import SCENARIOS
from bagstudio.core.words import figure, points, rounded
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.intervals import Score
from bagstudio.evaluate.operating_point import OperatingCurve
from bagstudio.evaluate.scores import Level
from bagstudio.evaluate.splitting import TestSets
from bagstudio.model.summary import LEADING, LOWER_IS_BETTER, NAMES, title


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation:
    """Scores on bags that the model did not train on, from ``cross_validate`` or ``score_model``.

    Parameters
    ----------
    levels : the scores of ``bag`` and of ``instance``, averaged over the repeats.
    first_round : the first repeat's predictions and answers.
    split : how the bags were split, in words.
    sets : the test sets, where they are not the dataset's own bags.
    held_out : false where a saved model had been trained on every labelled bag.

    Examples
    --------
    >>> evaluation = bagstudio.cross_validate("sample:musk", method="miles")
    >>> low, high = evaluation.get("bag", "auc").interval
    """

    settings: Settings
    levels: dict[str, Level]
    first_round: HeldOutRound
    split: str
    bag_names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    sets: TestSets | None = None
    seconds: float = 0.0
    held_out: bool = True

    def __repr__(self) -> str:
        return f"Evaluation({self.headline()})"

    def _repr_html_(self) -> str:
        return str(resolve_name("bagstudio.export.notebook:evaluation_html")(self))

    def score_frame(self, *, library: str | None = None) -> Any:
        """Return a DataFrame with a row for each score: its ``level``, ``metric``, ``score``,
        ``low``, ``high``, ``spread``, ``constant_guess`` and ``size_guess``.

        It is of pandas if the data was, and else of polars; ``library`` chooses.
        """
        return resolve_name("bagstudio.export.frames:evaluation_frame")(self, library)

    @cached_property
    def prediction(self) -> Prediction:
        """The held-out prediction of the dataset's bags, with NaN rows where there is none."""
        tested = self.first_round.prediction
        if self.sets is None:
            return tested
        bags_only = replace(tested, instance_output="nothing", assigned=None)
        return bags_only.blank(self.bag_names, np.arange(len(self.bag_names) + 1))

    def tested(self, dataset: Dataset) -> Dataset:
        """The bags that ``first_round`` is about."""
        return dataset if self.sets is None else self.sets.of(dataset)

    def get(self, level: str, name: str) -> Score | None:
        """A score of the level "bag" or "instance", such as "auc"; None if it is undefined."""
        return self.levels[level].scores.get(name)

    @property
    def main(self) -> tuple[str, str]:
        """The level and name of the score that says most about what the scenario predicts."""
        order = [*LEADING, ("instance", "auc")]
        if self.settings.scenario == "SI-MI":
            order = [("bag", "accuracy"), *order]
        elif SCENARIOS[str(self.settings.scenario)].predicts == "instances":
            # A few painted instances say less than the bag labels; a truth says more.
            sure = self.first_round.from_truth or self.settings.scenario == "SI-SI"
            order = [("instance", "auc"), *order] if sure else order
        order += [("bag", "accuracy"), ("instance", "accuracy")]
        return next((key for key in order if self.get(*key)), order[0])

    @property
    def score(self) -> float:
        """The main score as one number that rises with quality, up to 1. For a count or a number,
        it is the part of a constant guess's error that the model removes."""
        score = self.get(*self.main)
        if score is None:
            return float("nan")
        if self.main[1] == "mae" and score.guess:
            return 1 - score.value / score.guess
        return 1 - score.value if self.main[1] in LOWER_IS_BETTER else score.value

    @property
    def only_background(self) -> bool:
        """Whether all the scored bags are background, so that no miss could show."""
        wanted, background = self.first_round.bags.wanted, self.first_round.background
        return bool(len(wanted) and background is not None and wanted[:, background].all())

    def headline(self, threshold: float | None = None) -> str:
        """Such as "held-out bag AUC 0.88, 5 folds split by part".

        Background bags alone show only their false alarms, which are counted at the ``threshold``.
        """
        kind = "held-out" if self.held_out else "training"
        if self.only_background:
            alarms = OperatingCurve(self.first_round, "bag").describe(
                0.5 if threshold is None else threshold
            )
            return f"{kind} {alarms}, {self.split}; misses unknown, as all labels are background"
        keys = dict.fromkeys([*LEADING, self.main])
        if self.settings.scenario in ("SI-SI", "SI-MI"):
            keys = {self.main: None}
        if estimates := self.prediction.estimates:
            second = {"grade": "mae", "number": "rmse"}.get(estimates.kind, "mae")
            keys = dict.fromkeys([self.main, ("bag", second)])
        parts = [_brief(*key, score) for key in keys if (score := self.get(*key))]
        if not parts:
            return f"too few labels for a {kind} score"
        return f"{kind} {', '.join(parts)}, {self.split}"

    def summary(self) -> dict[str, Any]:
        """Everything as JSON. A score that cannot be computed is null."""
        result: dict[str, Any] = {}
        for name, level in self.levels.items():
            scores = level.scores
            result[name] = {
                **{key: scores[key].value if key in scores else None for key in NAMES[name]},
                "count": level.count,
                "interval": {key: score.interval for key, score in scores.items()},
                "constant_guess": {key: score.guess for key, score in scores.items()},
                "size_guess": {
                    key: s.size_guess for key, s in scores.items() if s.size_guess is not None
                },
                "classes": level.classes,
            } | ({"findings": level.findings} if level.findings else {})
        return result | {
            "headline": self.headline(),
            "target": estimates.kind if (estimates := self.prediction.estimates) else None,
            "aggregate": self.settings.aggregate,
            "scenario": self.settings.scenario,
            "assumption": self.settings.assumption,
            "method": self.settings.method,
            "background": self.first_round.prediction.background,
            "split": self.split,
            "notes": list(self.notes),
        }


def _brief(level: str, name: str, score: Score) -> str:
    if name == "share_error":
        by_size = score.size_guess and f" (size alone: {points(score.size_guess)})"
        return f"shares off by {points(score.value)}{by_size or ''}"
    if name in ("mae", "rmse"):
        # An error in the label's own unit says nothing without one to compare it with.
        guesses = {"constant guess": score.guess, "size alone": score.size_guess}
        beside = ", ".join(f"{k} {figure(v)}" for k, v in guesses.items() if v is not None)
        return f"{title(level, name)} {figure(score.value)} ({beside})"
    by_size = "" if score.size_guess is None else f" (size alone {rounded(score.size_guess, 2)})"
    return f"{title(level, name)} {rounded(score.value, 2)}{by_size}"

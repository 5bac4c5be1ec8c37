"""Several methods on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError, InputError, LabelError
from bagstudio.core.parallel import run_all
from bagstudio.core.settings import Settings
from bagstudio.evaluate.crossval import checked_splits, run_splits
from bagstudio.evaluate.intervals import Score
from bagstudio.evaluate.scores import FEWEST_BAGS
from bagstudio.evaluate.splitting import Protocol, Split
from bagstudio.learn.advice import scenario_id
from bagstudio.learn.registry import learner_class, list_methods, number_aggregates
from bagstudio.model.fitting import settings_for
from bagstudio.model.summary import LEADING, LOWER_IS_BETTER, title


@dataclass(frozen=True)
class Row:
    """One method's result, or the ``problem`` that kept it from having one.

    ``leader`` marks the best, and those that resampling cannot tell from it.
    """

    settings: Settings
    scores: dict[tuple[str, str], Score]
    main: tuple[str, str] | None = None
    summary: dict[str, Any] | None = None
    seconds: float = 0.0
    problem: str = ""
    leader: bool = False

    @property
    def name(self) -> str:
        if ("bag", "rmse") in self.scores:
            return self.settings.method  # An amount has no scenario.
        return f"{self.settings.method} ({self.settings.scenario})"


@dataclass(frozen=True)
class Comparison:
    """The rows, best first by the score ``key``."""

    rows: list[Row]
    key: tuple[str, str]
    split: str

    def verdict(self) -> str:
        leaders = [row.name for row in self.rows if row.leader]
        score = title(*self.key)
        if len(leaders) == 1 and sum(self.key in row.scores for row in self.rows) == 1:
            return f"Only {leaders[0]} has a score, so there is nothing to compare it with."
        if len(leaders) == 1:
            return f"{leaders[0]} has the best {score}, by more than resampling explains."
        named = ", ".join(leaders[:4]) + (f" and {len(leaders) - 4} more" if leaders[4:] else "")
        return f"The leaders can't be told apart by {score} on this data: {named}."

    def summary(self) -> dict[str, Any]:
        rows = []
        for row in self.rows:
            score = row.scores.get(self.key)
            rows.append(
                {
                    "method": row.settings.method,
                    "scenario": row.settings.scenario,
                    "assumption": row.settings.assumption,
                    "score": score and score.value,
                    "interval": score and score.interval,
                    "seconds": row.seconds,
                    "leader": row.leader,
                    "problem": row.problem or None,
                    **{level: row.summary and row.summary[level] for level in ("bag", "instance")},
                }
            )
        metric = ".".join(self.key)
        return {"metric": metric, "split": self.split, "verdict": self.verdict(), "rows": rows}


def compare(
    dataset: Dataset,
    settings: Settings,
    scenarios: Sequence[str] = (),
    methods: Sequence[str] = (),
    protocol: Protocol | None = None,
) -> Comparison:
    """Score the given methods, or all that suit, in the given scenarios or that of ``settings``."""
    candidates = _candidates(dataset, settings, scenarios, methods)
    splits: dict[str | None, list[Split]] = {}
    jobs = []
    for candidate in candidates:
        # Only SI-MI may need splits of its own; all the others share one set.
        kind = candidate.assumption if candidate.scenario == "SI-MI" else None
        if kind not in splits:
            splits[kind] = checked_splits(dataset, candidate, protocol or Protocol())
        jobs.append(partial(_row, dataset, splits[kind], candidate))
    rows = run_all(jobs, "Comparing methods")
    mains = [row.main for row in rows if row.main is not None]
    if not mains:
        raise InputError(rows[0].problem)
    if not any(row.scores for row in rows):
        raise LabelError(f"A comparison needs each class in at least {FEWEST_BAGS} bags.")
    key = mains[0] if len(set(mains)) == 1 else _common_key(rows, mains[0])
    first_splits = next(iter(splits.values()))
    return Comparison(_ranked(rows, key), key, first_splits[0].description)


def _candidates(
    dataset: Dataset, base: Settings, scenarios: Sequence[str], methods: Sequence[str]
) -> list[Settings]:
    base = replace(base, method="auto", params={})
    named = [scenario_id(name) for name in scenarios] or [base.scenario]
    if methods:
        asked = [
            replace(base, scenario=name, method=method) for name in named for method in methods
        ]
        # A method that serves none of the scenarios is kept, so that it is refused by name.
        serving = [s for s in asked if s.scenario in (None, *learner_class(s.method).info.serves)]
        missing = [s for s in asked if s.method not in {kept.method for kept in serving}]
        return [settings_for(dataset, settings) for settings in missing + serving]
    kinds, found = dataset.labels.given(), []
    if "number" in kinds:
        able = [info.id for info in list_methods() if "number" in info.labels]
        able = [name for name in able if base.aggregate in (None, *number_aggregates(name))]
        return [settings_for(dataset, replace(base, method=name)) for name in able]
    for name in named:
        resolved = settings_for(dataset, replace(base, scenario=name))
        for info in list_methods(resolved.scenario, base.assumption):
            usable = dataset.background is not None or not info.needs_background
            if info.id == "auto" or (usable and kinds & set(info.labels)):
                asked_for = replace(base, scenario=resolved.scenario, method=info.id)
                found.append(settings_for(dataset, asked_for))
        # What the labels are settles these two; the other assumptions are rivals worth comparing.
        found = [
            settings
            for settings in found
            if settings.scenario != resolved.scenario
            or settings.assumption == resolved.assumption
            or not {settings.assumption, resolved.assumption} & {"each-once", "neighbours"}
            or settings.assumption == "independent"
        ]
    return found


def _row(dataset: Dataset, splits: list[Split], settings: Settings) -> Row:
    try:
        evaluation = run_splits(dataset, splits, settings)
    except BagstudioError as error:
        return Row(settings, {}, problem=error.message)
    scores = {
        (level, name): score
        for level, result in evaluation.levels.items()
        for name, score in result.scores.items()
    }
    return Row(settings, scores, evaluation.main, evaluation.summary(), evaluation.seconds)


def _common_key(rows: list[Row], fallback: tuple[str, str]) -> tuple[str, str]:
    """The score that the most rows have."""
    keys = [*LEADING, fallback, ("bag", "accuracy")]
    return max(keys, key=lambda key: sum(key in row.scores for row in rows))


def _ranked(rows: list[Row], key: tuple[str, str]) -> list[Row]:
    sign = -1 if key[1] in LOWER_IS_BETTER else 1
    scored = sorted((r for r in rows if key in r.scores), key=lambda r: -sign * r.scores[key].value)
    ranked = []
    for row in scored:
        # The resamples are the same for every row, so their differences are paired.
        lead = sign * (scored[0].scores[key].samples - row.scores[key].samples)
        lead = lead[~np.isnan(lead)]
        ranked.append(replace(row, leader=not len(lead) or bool(np.quantile(lead, 0.025) <= 0)))
    return ranked + [row for row in rows if key not in row.scores]

"""Several methods on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError, InputError, LabelError
from bagstudio.core.parallel import run_all
from bagstudio.core.settings import Settings
from bagstudio.evaluate.candidates import Candidate, Methods, candidates
from bagstudio.evaluate.crossval import checked_splits, run_splits
from bagstudio.evaluate.intervals import Score
from bagstudio.evaluate.scores import FEWEST_BAGS
from bagstudio.evaluate.splitting import Protocol, Split
from bagstudio.learn.params import STORED_ESTIMATOR, plain_params
from bagstudio.model.summary import LEADING, LOWER_IS_BETTER, NAMES, title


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
    title: str = ""

    @property
    def params(self) -> str:
        """The parameters that were set, such as "C=10, base=svm"."""
        pairs = plain_params(self.settings.params).items()
        shown = ((name, f"{v:g}" if isinstance(v, float) else str(v)) for name, v in pairs)
        return ", ".join(f"{name}={text.removeprefix(STORED_ESTIMATOR)}" for name, text in shown)

    @property
    def label(self) -> str:
        """The user's ``title``, or else the method with its parameters."""
        return self.title or f"{self.settings.method} {self.params}".strip()

    @property
    def name(self) -> str:
        if ("bag", "rmse") in self.scores:
            return self.label  # An amount has no scenario.
        return f"{self.label} ({self.settings.scenario})"


@dataclass(frozen=True, repr=False)
class Comparison:
    """Several methods, scored on the same folds of one data set.

    Attributes
    ----------
    rows : each method's result, best first.
    key : the level and the name of the score that ranks them.
    split, repeats : how the bags were split, in words, and how often.
    inputs : what the data was read from.

    Examples
    --------
    >>> bagstudio.compare("sample:musk", methods=["miles", "joint"]).verdict()  # doctest: +SKIP
    """

    rows: list[Row]
    key: tuple[str, str]
    split: str
    repeats: int = 1
    inputs: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return f"Comparison({len(self.rows)} methods. {self.verdict()})"

    def _repr_html_(self) -> str:
        return str(resolve_name("bagstudio.export.notebook:comparison_html")(self))

    def score_frame(self, *, library: str | None = None) -> Any:
        """Return ``comparison.csv`` as a DataFrame: of pandas if the data was, else of polars."""
        return resolve_name("bagstudio.export.frames:comparison_frame")(self, library)

    def to_latex(self) -> str:
        """Return the means and spreads as a LaTeX table, for the package booktabs."""
        return str(resolve_name("bagstudio.export.comparison:latex_table")(self))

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
                    "spread": score and score.spread,
                    "params": row.params,
                    "name": row.label,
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
    methods: Methods = (),
    protocol: Protocol | None = None,
    params: Mapping[str, Any] | None = None,
    metric: str | None = None,
) -> Comparison:
    """Score the given methods, or all that suit, in the given scenarios or that of ``settings``.

    They are ranked by the ``metric``, or else by the score that suits the scenario.
    """
    protocol, wanted = protocol or Protocol(), metric_keys(metric) if metric else []
    splits: dict[str | None, list[Split]] = {}
    jobs = []
    for candidate in candidates(dataset, settings, scenarios, methods, params or {}):
        own = candidate.settings
        # Only SI-MI may need splits of its own; all the others share one set.
        kind = own.assumption if own.scenario == "SI-MI" else None
        if kind not in splits:
            splits[kind] = checked_splits(dataset, replace(own, seed=settings.seed), protocol)
        jobs.append(partial(_row, dataset, splits[kind], candidate))
    rows = run_all(jobs, "Comparing methods")
    mains = [row.main for row in rows if row.main is not None]
    if not mains:
        raise InputError(rows[0].problem)
    if not any(row.scores for row in rows):
        raise LabelError(f"A comparison needs each class in at least {FEWEST_BAGS} bags.")
    key = mains[0] if len(set(mains)) == 1 else _common_key(rows, mains[0])
    if wanted:
        key = _at_hand(wanted, rows)
    split = next(iter(splits.values()))[0].description
    split = f"{protocol.repeats} × {split}" if protocol.repeats > 1 else split
    return Comparison(_ranked(rows, key), key, split, protocol.repeats, dataset.inputs)


def metric_keys(metric: str) -> list[tuple[str, str]]:
    """The scores that a name such as "accuracy" or "instance.auc" may mean."""
    level, _, name = metric.strip().lower().replace("-", "_").replace(" ", "_").rpartition(".")
    keys = [(own, name) for own in NAMES if level in ("", own) and name in NAMES[own]]
    if not keys:
        known = dict.fromkeys(name for names in NAMES.values() for name in names)
        raise InputError(
            f"There is no metric '{metric}'. Use one of: {', '.join(known)}. Put 'bag.' or "
            "'instance.' in front where both have it."
        )
    return keys


def _at_hand(wanted: list[tuple[str, str]], rows: list[Row]) -> tuple[str, str]:
    """The one of these that was computed; of two, that of the bags unless they are single."""
    found = dict.fromkeys(key for row in rows for key in row.scores)
    single = all(row.settings.scenario == "SI-SI" for row in rows)
    for key in wanted[::-1] if single else wanted:
        if key in found:
            return key
    known = ", ".join(map(".".join, found))
    raise InputError(f"This data gives no {title(*wanted[0])}. Use one of: {known}.")


def _row(dataset: Dataset, splits: list[Split], candidate: Candidate) -> Row:
    settings = candidate.settings
    try:
        evaluation = run_splits(dataset, splits, settings)
    except BagstudioError as error:
        return Row(settings, {}, problem=error.message, title=candidate.title)
    scores = {
        (level, name): score
        for level, result in evaluation.levels.items()
        for name, score in result.scores.items()
    }
    summary, seconds = evaluation.summary(), evaluation.seconds
    return Row(settings, scores, evaluation.main, summary, seconds, title=candidate.title)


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

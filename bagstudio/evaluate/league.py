"""Comparisons on several data sets, as the table that a paper prints."""

from collections import Counter
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from bagstudio.evaluate.compare import Comparison, Row
from bagstudio.model.summary import LOWER_IS_BETTER, title


class Cell(NamedTuple):
    """A method's mean score on one data set, its spread, and whether it is among the leaders."""

    mean: float
    spread: float
    leader: bool


@dataclass(frozen=True, repr=False)
class League:
    """The same methods on several data sets.

    Attributes
    ----------
    comparisons : each data set's ``Comparison``, by name.

    Examples
    --------
    >>> bagstudio.compare(["musk1.csv", "fox.csv"], methods=["miles", "joint"])  # doctest: +SKIP
    """

    comparisons: dict[str, Comparison]

    def __repr__(self) -> str:
        return f"League({len(self.cells())} methods on {list(self.comparisons)})"

    def _repr_html_(self) -> str:
        return str(resolve_name("bagstudio.export.notebook:league_html")(self))

    def score_frame(self, *, library: str | None = None) -> Any:
        """Return ``comparison.csv`` as a DataFrame: a row for each data set and method."""
        return resolve_name("bagstudio.export.frames:comparison_frame")(self, library)

    def to_latex(self) -> str:
        """Return the table as LaTeX, for the package booktabs. The leaders are bold."""
        return str(resolve_name("bagstudio.export.comparison:latex_table")(self))

    def cells(self) -> dict[str, list[Cell | None]]:
        """Each method's result on each data set, or None where it has none; the best first."""
        table: dict[str, list[Cell | None]] = {}
        for column, comparison in enumerate(self.comparisons.values()):
            for name, row in zip(_names(comparison.rows), comparison.rows, strict=True):
                cells = table.setdefault(name, [None] * len(self.comparisons))
                if score := row.scores.get(comparison.key):
                    cells[column] = Cell(score.value, score.spread, row.leader)
        ranks = self._ranks(table)
        return dict(sorted(table.items(), key=lambda item: ranks[item[0]]))

    def mean_ranks(self) -> dict[str, float]:
        """Each method's rank, averaged over the data sets. Without a score it ranks last."""
        return self._ranks(self.cells())

    @property
    def metric(self) -> str | None:
        """The name of the score, if all data sets have the same one."""
        titles = {title(*comparison.key) for comparison in self.comparisons.values()}
        return titles.pop() if len(titles) == 1 else None

    def caption(self) -> str:
        """What the table shows, and how it was measured."""
        first = next(iter(self.comparisons.values()))
        splits = {name: comparison.split for name, comparison in self.comparisons.items()}
        how = "; ".join(f"{name}: {split}" for name, split in splits.items())
        how = first.split if len(set(splits.values())) == 1 else how
        spread = "standard error, from resampling the held-out bags"
        spread = f"standard deviation over {first.repeats} repeats" if first.repeats > 1 else spread
        return f"Held-out {self.metric or 'score'}: mean ± {spread} ({how})."

    def summary(self) -> dict[str, Any]:
        """Everything as JSON: the ``rows`` of all data sets, and each one's own summary."""
        each = {name: comparison.summary() for name, comparison in self.comparisons.items()}
        rows = [
            {"data": name, "metric": summary["metric"], **row}
            for name, summary in each.items()
            for row in summary.pop("rows")
        ]
        return {"data": each, "mean_ranks": self.mean_ranks(), "rows": rows}

    def _ranks(self, table: dict[str, list[Cell | None]]) -> dict[str, float]:
        from scipy.stats import rankdata

        signs = [1 if one.key[1] in LOWER_IS_BETTER else -1 for one in self.comparisons.values()]
        losses = [
            [
                np.inf if cell is None else sign * cell.mean
                for cell, sign in zip(row, signs, strict=True)
            ]
            for row in table.values()
        ]
        return dict(zip(table, rankdata(losses, axis=0).mean(axis=1).tolist(), strict=True))


def _names(rows: list[Row]) -> list[str]:
    """Distinct names that hold from one data set to the next, whose scenarios may differ."""
    uses = Counter(row.label for row in rows)
    return [row.label if uses[row.label] == 1 else row.name for row in rows]

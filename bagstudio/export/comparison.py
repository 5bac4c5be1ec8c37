"""Comparisons of methods as tables: for a program, for a reader and for a paper; and a study
of label kinds as a table and a page."""

from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.colours import default_colours
from bagstudio.core.texts import Texts
from bagstudio.evaluate.compare import Comparison
from bagstudio.evaluate.label_study import Study
from bagstudio.evaluate.league import Cell, League
from bagstudio.export.csv_file import write_csv
from bagstudio.export.destination import Destination
from bagstudio.export.markup import page, plot, swatch, tag
from bagstudio.export.tables import Table
from bagstudio.model.summary import score_words, title

_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"±": r"$\pm$", "×": r"$\times$", "–": "--", "\n": " "}
)


def write_comparison(compared: Comparison | League, destination: Destination) -> None:
    with destination.file("comparison.csv") as path:
        write_csv(comparison_table(compared), path)
    header, *rows = league_rows(_league(compared))
    with destination.file("comparison-table.csv") as path:
        write_csv({name: Texts.of(row[at] for row in rows) for at, name in enumerate(header)}, path)
    with destination.file("comparison-table.tex") as path:
        path.write_text(latex_table(compared), encoding="utf-8")


def comparison_table(compared: Comparison | League) -> Table:
    """A row for each method, and of a league for each data set too."""
    summary = compared.summary()
    rows = [{"metric": summary.get("metric")} | row for row in summary["rows"]]
    for row in rows:
        row["low"], row["high"] = row["interval"] or (None, None)
        row["leader"] = "yes" if row["leader"] else "no"
    data = ["data"] * isinstance(compared, League)
    table = _texts(rows, *data, "method", "scenario", "assumption", "metric")
    table |= _numbers(rows, "score", "low", "high", "seconds") | _texts(rows, "leader", "problem")
    return table | _numbers(rows, "spread") | _texts(rows, "params", "name")


def inputs_of(compared: Comparison | League) -> tuple[Path, ...]:
    return tuple(path for one in _league(compared).comparisons.values() for path in one.inputs)


def method_rows(comparison: Comparison) -> list[list[str]]:
    """Each method with its score and interval in words, under a header."""
    rows = [["method", "scenario", title(*comparison.key), "seconds", ""]]
    for row in comparison.summary()["rows"]:
        score = score_words(comparison.key[1], row["score"], row["interval"])
        remark = row["problem"] or ("leader" if row["leader"] else "")
        rows.append([row["name"], row["scenario"], score, f"{row['seconds']:.1f}", remark])
    return rows


def league_rows(league: League) -> list[list[str]]:
    """A method in each row and a data set in each column, under a header."""
    header = ["method"]
    for name, comparison in league.comparisons.items():
        header.append(name if league.metric else f"{name} ({title(*comparison.key)})")
    several, ranks = len(league.comparisons) > 1, league.mean_ranks()
    # Errors in the labels' own units cannot be averaged over data sets.
    unitless = all(one.key[1] not in ("mae", "rmse") for one in league.comparisons.values())
    averaged = several and unitless and league.metric is not None
    rows = [header + ["mean"] * averaged + ["mean rank"] * several]
    for name, cells in league.cells().items():
        means = [cell.mean for cell in cells if cell]
        mean = f"{np.mean(means):.3f}" if len(means) == len(cells) else "–"
        ends = [mean] * averaged + [f"{ranks[name]:.1f}"] * several
        rows.append([name, *map(_cell_words, cells), *ends])
    return rows


def latex_table(compared: Comparison | League) -> str:
    league = _league(compared)
    header, *rows = ([cell.translate(_LATEX) for cell in row] for row in league_rows(league))
    for row, cells in zip(rows, league.cells().values(), strict=True):
        for at, cell in enumerate(cells, 1):
            row[at] = rf"\textbf{{{row[at]}}}" if cell and cell.leader else row[at]
    caption = league.caption() + " Bold: the best, and those that resampling cannot tell from it."
    head, *body = (" & ".join(row) + r" \\" for row in (header, *rows))
    lines = [
        r"% Made by bagstudio. It needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption.translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _league(compared: Comparison | League) -> League:
    return compared if isinstance(compared, League) else League({title(*compared.key): compared})


def _cell_words(cell: Cell | None) -> str:
    """Three decimals, or fewer where the spread is large, or more where it would read as zero."""
    if cell is None:
        return "–"
    size = int(np.floor(np.log10(cell.spread))) if cell.spread > 0 else -2
    decimals = max(1 - size, 0) if size >= 0 else min(max(-size, 3), 6)
    return f"{cell.mean:.{decimals}f} ± {cell.spread:.{decimals}f}"


def write_study(study: Study, destination: Destination) -> None:
    rows = study.summary()["rows"]
    table = _texts(rows, "labels", "scenario") | {"count": np.array([r["count"] for r in rows])}
    with destination.file("label-kinds.csv") as path:
        write_csv(table | _numbers(rows, "bag_auc", "instance_auc"), path)
    colours = default_colours(study.arms, None)
    plots = [plot(chart, chart.title, colours.__getitem__) for chart in study.charts()]
    body = [
        tag("p", f"Each kind of label is derived from the truth, and scored in {study.split}."),
        tag("div", *plots, class_="row"),
        tag("p", *(swatch(name, colour) for name, colour in colours.items())),
    ]
    with destination.file("label-kinds.html") as path:
        path.write_text(page("Which labels are worth collecting?", body), encoding="utf-8")


def _texts(rows: list[dict[str, Any]], *keys: str) -> Table:
    return {key: Texts.of(row[key] for row in rows) for key in keys}


def _numbers(rows: list[dict[str, Any]], *keys: str) -> Table:
    return {key: np.array([row[key] for row in rows], float) for key in keys}

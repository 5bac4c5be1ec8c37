"""A comparison of methods as a table, and a study of label kinds as a table and a page."""

from typing import Any

import numpy as np

from bagstudio.core.colours import default_colours
from bagstudio.core.texts import Texts
from bagstudio.evaluate.compare import Comparison
from bagstudio.evaluate.label_study import Study
from bagstudio.export.csv_file import write_csv
from bagstudio.export.destination import Destination
from bagstudio.export.markup import page, plot, swatch, tag
from bagstudio.export.tables import Table


def write_comparison(comparison: Comparison, destination: Destination) -> None:
    rows = comparison.summary()["rows"]
    for row in rows:
        row["low"], row["high"] = row["interval"] or (None, None)
        row["leader"], row["metric"] = "yes" if row["leader"] else "no", ".".join(comparison.key)
    words = _texts(rows, "method", "scenario", "assumption", "metric")
    table = words | _numbers(rows, "score", "low", "high", "seconds")
    with destination.file("comparison.csv") as path:
        write_csv(table | _texts(rows, "leader", "problem"), path)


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

"""Writing an explanation: tables, charts, and one page that holds the charts and pictures."""

import base64
import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.messages import Option, worded
from bagstudio.core.texts import Texts
from bagstudio.evaluate.explain.explanation import Explanation
from bagstudio.evaluate.explain.reasons import Reasons
from bagstudio.export import markup
from bagstudio.export.csv_file import write_csv
from bagstudio.export.destination import Destination
from bagstudio.export.explanation.charts import feature_chart, push_chart, rate_chart
from bagstudio.export.markup import Markup, tag
from bagstudio.export.tables import Table
from bagstudio.media.lookup import medium_of
from bagstudio.model.model import Model


def write_explanation(
    dataset: Dataset,
    model: Model,
    explanation: Explanation,
    folder: Path,
    examples: Dataset | None = None,
) -> list[Path]:
    """Write all files of an explanation in place of an earlier one's, and list them."""
    keep = [*filter(None, [model.loaded_from]), *(examples.inputs if examples else ())]
    body = [tag("p", model.describe())]
    with Destination(folder, dataset, "explanation", keep=keep) as destination:
        for name, table in explanation_tables(explanation).items():
            with destination.file(f"{name}.csv") as path:
                write_csv(table, path)
        charts = [("features", feature_chart(explanation))] if explanation.features else []
        charts += [(rates.title.lower(), rate_chart(rates)) for rates in explanation.rates]
        for title, chart in charts:
            name = destination.name_for("charts", re.sub(r"\W+", "_", title), ".svg")
            with destination.file(name) as path:
                path.write_text(chart, encoding="utf-8")
            body.append(_picture(chart, title))
        body += [tag("h2", "Single instances")] * bool(explanation.instances)
        for reasons in explanation.instances:
            body += _instance(reasons, dataset, examples or dataset)
        body += [
            tag("p", worded(note, Option.as_flag), class_="note") for note in explanation.notes
        ]
        with destination.file("explanation.html") as path:
            path.write_text(markup.page("Why the model says so", body), encoding="utf-8")
    return destination.written


def explanation_tables(explanation: Explanation) -> dict[str, Table]:
    """The tables that have any rows, by the name of their file."""
    features = [feature.record() for feature in explanation.features]
    groups = [
        {name: cell for name, cell in group.items() if name != "bounds"}
        | dict(zip(("lowest", "highest"), group.get("bounds", ()), strict=False))
        for group in explanation.groups
    ]
    tables = {"features": _table(features), "groups": _table(groups)}
    parts = [
        {"column": _same(rates.column, by_bag), "class": _same(rates.of, by_bag), **by_bag}
        for rates in explanation.rates
        if (by_bag := rates.by_bag) is not None
    ]
    if parts:
        names = dict.fromkeys(["bag", "column", "value", *parts[0]])
        tables["bag_groups"] = {name: _joined([part[name] for part in parts]) for name in names}
    records = [reasons.record() for reasons in explanation.instances]
    for kind in ("pushes", "similar"):
        tables[kind] = _table(
            [
                {"of_bag": record["bag"], "of_instance": record["instance"], **item}
                if kind == "similar"
                else {name: record[name] for name in ("bag", "instance", "class")} | item
                for record in records
                for item in record[kind]
            ]
        )
    return {name: table for name, table in tables.items() if table}


def _table(records: Sequence[dict[str, Any]]) -> Table:
    table: Table = {}
    for name in dict.fromkeys(name for record in records for name in record):
        cells = [record.get(name) for record in records]
        if any(isinstance(cell, str | list) for cell in cells):
            table[name] = Texts.of(";".join(c) if isinstance(c, list) else c for c in cells)
        elif None in cells and any(isinstance(cell, bool) for cell in cells):
            table[name] = Texts.of(None if cell is None else str(cell).lower() for cell in cells)
        else:
            table[name] = np.array([np.nan if cell is None else cell for cell in cells])
    return table


def _same(text: str, table: Table) -> Texts:
    return Texts(np.zeros(len(table["bag"]), np.int32), (text,))


def _joined(parts: list[Any]) -> Any:
    if not isinstance(parts[0], Texts):
        return np.concatenate(parts)
    values = tuple(dict.fromkeys(value for part in parts for value in part.values))
    return Texts(np.concatenate([part.codes_in(values) for part in parts]), values)


def _picture(chart: Markup, title: str) -> Markup:
    source = "data:image/svg+xml;base64," + base64.b64encode(chart.encode()).decode()
    return tag("p", tag("img", src=source, alt=title, style="max-width:100%"))


def _instance(reasons: Reasons, dataset: Dataset, examples: Dataset) -> Iterator[Markup]:
    medium = medium_of(dataset)
    if not medium.is_encoded:
        yield _picture(push_chart(reasons), reasons.title)
        return
    yield tag("h3", reasons.title)
    if not (medium.illustrator and medium_of(examples).illustrator):
        yield tag("p", reasons.text)
        similar = [(e.bag, e.words, f"{e.similarity:.2f}", e.text) for e in reasons.similar]
        yield markup.table((), similar)
        return
    draw = import_module(medium.illustrator).instance_picture
    figures = [markup.figure(draw(dataset, reasons.row), tag("b", "This instance"))]
    for example in reasons.similar:
        caption = f"{example.bag}: {example.words}; similarity {example.similarity:.2f}"
        figures.append(markup.figure(draw(examples, example.row), caption))
    yield tag("div", *figures, class_="row crops")

"""The dataset as Weka's multi-instance ARFF."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.progress import report
from bagstudio.formats.labels import stated_kind

_ESCAPES = str.maketrans(
    {"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t", "%": "\\%"}
)


def write_arff(dataset: Dataset, path: Path) -> None:
    """A row per bag: its name, its instances as a relational attribute, and its label.

    Sets of classes take one 0/1 attribute per class, and proportions one number per class. A
    comment states the kind of labels that are amounts.
    """
    label_attributes, label_cells = _labels(dataset.labels)
    kind = stated_kind.statement(dataset.labels)
    header = [
        *([f"% {stated_kind.COLUMN} {_quoted(kind)}"] if kind else []),
        "@relation bags",
        f"@attribute bag_id {_nominal(dataset.bag_names)}",
        "@attribute bag relational",
        *(f"  @attribute {_quoted(column.name)} {_type(column)}" for column in dataset.columns),
        "@end bag",
        *label_attributes,
        "@data",
    ]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\n".join(header) + "\n")
        for run, block in dataset.bags.blocks(4096):
            report("Writing ARFF", run.start, len(dataset))
            rows = _rows(block.X, dataset.columns)
            for number, bag in enumerate(range(run.start, run.stop)):
                inner = "\n".join(rows[block.rows(number)]).translate(_ESCAPES)
                file.write(f'{_quoted(dataset.bag_names[bag])},"{inner}",{label_cells[bag]}\n')


def _rows(values: Array, columns: tuple[Column, ...]) -> list[str]:
    import polars as pl

    frame = pl.from_numpy(values, orient="row").fill_nan(None)
    for name, column in zip(frame.columns, columns, strict=True):
        if column.kind != "number":
            words = pl.Series(name, list(map(_quoted, column.values)), pl.String)
            frame = frame.with_columns(words.gather(frame[name].cast(pl.Int64)))
    return frame.write_csv(include_header=False, null_value="?", quote_style="never").split("\n")


def _labels(labels: Labels) -> tuple[list[str], list[str]]:
    names = labels.classes.tolist()
    if "number" in labels.given() or stated_kind.statement(labels):
        form = _quoted if labels.grades else str
        cells = [form(labels.words(at)) if has else "?" for at, has in enumerate(labels.measured)]
        return [
            f"@attribute class {_nominal(labels.grades) if labels.grades else 'numeric'}"
        ], cells
    if (labels.codes[labels.stated] >= 0).all():
        cells = np.array([*map(_quoted, names), "?"])[labels.codes].tolist()
        return [f"@attribute class {_nominal(names or ['unknown'])}"], cells
    kind = "numeric" if labels.has_shares.any() else "{0,1}"
    cells = [
        ",".join(f"{value:.10g}" if known else "?" for value in row)
        for row, known in zip(labels.values.tolist(), labels.kinds.tolist(), strict=True)
    ]
    taken = ("bag", "bag_id")
    titles = (f"{name}_class" if name in taken else name for name in names)
    return [f"@attribute {_quoted(title)} {kind}" for title in titles], cells


def _type(column: Column) -> str:
    if column.kind == "category":
        return _nominal(column.values)
    return "numeric" if column.kind == "number" else "string"


def _nominal(values: Iterable[str]) -> str:
    return "{" + ",".join(map(_quoted, values)) + "}"


def _quoted(text: str) -> str:
    return f"'{text.translate(_ESCAPES)}'"

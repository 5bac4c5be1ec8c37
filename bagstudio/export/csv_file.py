"""Tables as CSV files, in UTF-8, with formula-like text kept as text."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from bagstudio.core.cells import guarded
from bagstudio.core.texts import Texts
from bagstudio.export.destination import Destination
from bagstudio.export.results import Results
from bagstudio.export.tables import Table, bag_table, finding_table, fold_table, instance_table


def prediction_tables(results: Results) -> dict[str, Table]:
    """The tables of bags, instances and any findings, by file name."""
    tables = {"bags.csv": bag_table(results), "instances.csv": instance_table(results)}
    if (findings := finding_table(results)) is not None:
        tables["findings.csv"] = findings
    return tables


def write_predictions(results: Results, destination: Destination) -> None:
    for name, table in prediction_tables(results).items():
        with destination.file(name) as path:
            write_csv(table, path)


def write_folds(results: Results, destination: Destination) -> None:
    assert results.evaluation is not None
    held_out = results.evaluation.first_round
    table = fold_table(results.evaluation.tested(results.dataset), held_out.folds, held_out.groups)
    with destination.file("folds.csv") as path:
        write_csv(table, path)


def write_csv(table: Table, path: Path) -> None:
    with path.open("wb") as file:
        stream_csv(table, file)


def stream_csv(table: Table, file: BinaryIO) -> None:
    import polars as pl

    columns = []
    for name, cells in table.items():
        if isinstance(cells, Texts):
            values = pl.Series(guarded(name), [*map(guarded, cells.values), None], pl.String)
            columns.append(values.gather(cells.codes.astype(np.int64) % len(values)))
        else:
            columns.append(pl.Series(guarded(name), np.ascontiguousarray(cells), nan_to_null=True))
    pl.DataFrame(columns).write_csv(file)

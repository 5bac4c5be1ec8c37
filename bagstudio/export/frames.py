"""The exports' tables as DataFrames."""

from typing import Any

import narwhals as nw
import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.prediction import ORIGINS, Prediction
from bagstudio.core.texts import Texts
from bagstudio.evaluate.compare import Comparison
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.league import League
from bagstudio.export.comparison import comparison_table, inputs_of
from bagstudio.export.results import Results
from bagstudio.export.tables import Table, bag_table, finding_table, instance_table
from bagstudio.formats.frames import library_of

_TABLES = {"bags": bag_table, "instances": instance_table, "findings": finding_table}
_NO_FINDINGS: Table = {
    "bag": Texts.of([]),
    "finding": np.empty(0, int),
    "class": Texts.of([]),
    "p": np.empty(0),
}


def frame_of(prediction: Prediction, rows: str, data: Dataset | None, library: str | None) -> Any:
    """The table of a prediction's "bags", "instances" or "findings", as its CSV file has it."""
    predicted, model = ORIGINS.get(prediction, (None, None))
    dataset = predicted if data is None else data
    if dataset is None or not np.array_equal(dataset.bags.offsets, prediction.offsets):
        raise InputError("Give the dataset of just these bags, as in bag_frame(data[:5]).")
    table = _TABLES[rows](Results(dataset, prediction, model).handed_over()) or _NO_FINDINGS
    return _frame(table, library or library_of(dataset.inputs))


def evaluation_frame(evaluation: Evaluation, library: str | None) -> Any:
    levels = evaluation.levels.items()
    found = [(level, *item) for level, own in levels for item in own.scores.items()]
    figures = [
        (s.value, *(s.interval or (None, None)), s.spread, s.guess, s.size_guess) for *_, s in found
    ]
    names = ("score", "low", "high", "spread", "constant_guess", "size_guess")
    table: Table = {"level": Texts.of(row[0] for row in found)}
    table["metric"] = Texts.of(row[1] for row in found)
    table |= dict(zip(names, np.array(figures, float).reshape(-1, len(names)).T, strict=True))
    dataset, _ = ORIGINS.get(evaluation.prediction, (None, None))
    return _frame(table, library or library_of(dataset.inputs if dataset else ()))


def comparison_frame(compared: Comparison | League, library: str | None) -> Any:
    table = comparison_table(compared)
    table["leader"] = np.array([row["leader"] for row in compared.summary()["rows"]])
    return _frame(table, library or library_of(inputs_of(compared)))


def _frame(table: Table, library: Any) -> Any:
    if library not in ("pandas", "polars"):
        raise InputError(f"The library is 'pandas' or 'polars', not '{library}'.")
    columns = {
        name: np.array([*cells.values, None], object)[cells.codes].tolist()
        if isinstance(cells, Texts)
        else np.ascontiguousarray(cells)
        for name, cells in table.items()
    }
    return nw.from_dict(columns, backend=library).to_native()

"""The exports' tables as DataFrames."""

from typing import Any

import narwhals as nw
import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.prediction import ORIGINS, Prediction
from bagstudio.core.texts import Texts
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
    if library not in (None, "pandas", "polars"):
        raise InputError(f"The library is 'pandas' or 'polars', not '{library}'.")
    table = _TABLES[rows](Results(dataset, prediction, model).handed_over()) or _NO_FINDINGS
    columns = {
        name: np.array([*cells.values, None], object)[cells.codes].tolist()
        if isinstance(cells, Texts)
        else np.ascontiguousarray(cells)
        for name, cells in table.items()
    }
    backend: Any = library or library_of(dataset.inputs)
    return nw.from_dict(columns, backend=backend).to_native()

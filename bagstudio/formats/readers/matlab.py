"""MATLAB files in the layouts of Andrews, of a cell per bag, and of PRTools."""

import math
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from bagstudio.core.arrays import Array
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.texts import Texts
from bagstudio.formats import limits
from bagstudio.formats.readers.named_arrays import (
    LABELS,
    is_numeric,
    pick,
    table_of,
    table_of_bags,
    with_bag_labels,
    words,
)
from bagstudio.formats.table.table import ReadRequest, Table

_SAVE_AGAIN = (
    "In MATLAB, put the instances in a matrix 'features', and each row's bag and label in "
    "'bag_ids' and 'labels'; then run "
    "save('bags.mat', 'features', 'bag_ids', 'labels', '-v7')."
)


def read_table(path: Path, request: ReadRequest) -> Table:
    variables = _load(path)
    for value in variables.values():
        if {"data", "nlab", "lablist"} <= set(value.dtype.names or ()):
            return with_bag_labels(_prtools(path, value.flat[0]))
    for name, value in variables.items():
        if value.dtype == object and value.ndim == 2 and value.size and _are_bags(_first(value)):
            rest = {other: array for other, array in variables.items() if other != name}
            return _cells(path, name, value, rest)
    arrays = {name: value for name, value in variables.items() if value.dtype.kind in "biufU"}
    if not any(map(is_numeric, arrays.values())):
        raise InputError(f"{path} holds a MATLAB object, which only MATLAB can read. {_SAVE_AGAIN}")
    return with_bag_labels(table_of(path, arrays))


def _load(path: Path) -> dict[str, Array]:
    limits.check_size(path, path.stat().st_size)
    try:
        _load_apart(path)
        with warnings.catch_warnings(action="ignore"):
            loaded = io.loadmat(path, appendmat=False)
        return {name: _dense(path, value) for name, value in loaded.items() if name[:2] != "__"}
    except BagstudioError:
        raise
    except NotImplementedError as error:
        raise InputError(f"{path} is in MATLAB's format 7.3. {_SAVE_AGAIN}") from error
    # SciPy raises nearly any kind of error on a damaged file.
    except Exception as error:
        raise InputError(f"{path} is not a MATLAB file, or is damaged. {_SAVE_AGAIN}") from error


def _load_apart(path: Path) -> None:
    """Try the file in a process of its own, as some damage crashes SciPy's reader outright."""
    script = "import sys, scipy.io; scipy.io.loadmat(sys.argv[1], appendmat=False)"
    trial = subprocess.run([sys.executable, "-Pc", script, path], capture_output=True, check=False)
    # 1 is an ordinary exception, which the caller meets again and can explain.
    if trial.returncode not in (0, 1):
        raise ChildProcessError(trial.returncode)


def _dense(path: Path, value: Any) -> Array:
    if sparse.issparse(value):
        limits.check_unpacked(path, 4 * math.prod(value.shape))
        value = value.tocsc()
        value.check_format(full_check=True)
        value = value.astype(np.float32).toarray()
    return np.asarray(value)


def _first(cells: Array) -> Array:
    """The cells that would hold the bags: the only row, or else the first column."""
    return cells[0] if len(cells) == 1 and cells.shape[1] > 2 else cells[:, 0]


def _are_bags(cells: Array) -> bool:
    matrices = all(getattr(cell, "ndim", 0) == 2 and is_numeric(cell) for cell in cells)
    return matrices and len({cell.shape[1] for cell in cells if cell.shape[0]}) == 1


def _cells(path: Path, name: str, cells: Array, rest: dict[str, Array]) -> Table:
    bags = [_dense(path, cell) for cell in _first(cells)]
    width = max(bag.shape[1] for bag in bags)
    bags = [bag.reshape(-1, width) for bag in bags]
    # The multi-label benchmarks pair train_bags with train_target.
    label = pick(rest, (name.replace("bags", "target"), *LABELS))
    labels = {} if label is None else {"label": rest[label]}
    if len(cells) == len(bags) and cells.shape[1] > 1 and all(c.size == 1 for c in cells[:, 1]):
        labels = {"label": np.array([cell.item() for cell in cells[:, 1]])}
    table = table_of_bags(path, bags, (), labels)
    last = np.concatenate([bag[:, -1] for bag in bags])
    if "label" not in table.columns or not np.isin(last, (-1, 0, 1)).all():
        return table
    label_cells, bag_of = table.texts("label"), table.texts("bag").codes
    marked = np.isin(bag_of, bag_of[last > 0])
    if len(label_cells.values) != 2 or len(set(zip(marked, label_cells.codes, strict=True))) != 2:
        return table
    # The last column labels the instances, or copies the bag's label.
    columns = dict(list(table.columns.items())[:-1])
    if marked.any() and not marked.all() and (marked != (last > 0)).any():
        found = label_cells.codes[marked][0]
        columns["truth"] = Texts(np.where(last > 0, found, 1 - found), label_cells.values)
    note = "The last column of each bag holds labels, so it is not a feature."
    return replace(table, columns=columns, notes=(note,)) if 0 < marked.mean() < 1 else table


def _prtools(path: Path, dataset: Any) -> Table:
    try:
        classes, current = dataset["lablist"], 0
        if classes.dtype == object and classes.shape[1] == 4:
            # A row for each labelling, and a last row that says which one is in use.
            current = int(classes[-1, 1].item()) - 1
            classes = classes[current, 0]
        names = np.array(["", *words(classes).tolist()])
        arrays = {"features": _dense(path, dataset["data"])}
        arrays["label"] = names[dataset["nlab"][:, current].astype(int)]
        if "milbag" in (dataset["ident"].dtype.names or ()):
            arrays["bag"] = dataset["ident"].flat[0]["milbag"]
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} holds a PRTools object of an unknown kind. {_SAVE_AGAIN}"
        ) from error
    return table_of(path, arrays)

"""HDF5 files with named arrays at the top, as CLAM and TRIDENT write them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from bagstudio.core.errors import explained
from bagstudio.formats import limits
from bagstudio.formats.readers.named_arrays import table_of
from bagstudio.formats.table.table import ReadRequest, Table

_DAMAGE = (OSError, KeyError, RuntimeError, TypeError, ValueError)


def read_table(path: Path, request: ReadRequest) -> Table:
    with opened(path) as arrays:
        limits.check_unpacked(path, sum(array.nbytes for array in arrays.values()))
        return table_of(path, {name: np.asarray(array[()]) for name, array in arrays.items()})


@contextmanager
def opened(path: Path) -> Iterator[dict[str, Any]]:
    """The arrays, unread. Those that point into other files are left out."""
    with (
        explained(_DAMAGE, f"{path} cannot be read as HDF5", "Copy it again."),
        h5py.File(path, "r") as file,
    ):
        own = (name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink))
        arrays = {name: file[name] for name in own if isinstance(file[name], h5py.Dataset)}
        yield {
            name: array
            for name, array in arrays.items()
            if array.shape is not None and not array.is_virtual and not array.external
        }

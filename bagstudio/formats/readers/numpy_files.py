"""NumPy's .npy and .npz. Arrays of objects are pickles, and are refused."""

import tokenize
import zipfile
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.formats import limits
from bagstudio.formats.readers.named_arrays import is_numeric, table_of, words
from bagstudio.formats.table.table import Numbers, ReadRequest, Table

_DAMAGE = (OSError, MemoryError, SyntaxError, tokenize.TokenError, *limits.DAMAGED_ARCHIVE)


def read_table(path: Path, request: ReadRequest) -> Table:
    arrays = load(path)
    first = next(iter(arrays.values()), None)
    if len(arrays) == 1 and first is not None and first.dtype.names and first.ndim == 1:
        fields = {name: first[name] for name in first.dtype.names if first[name].ndim == 1}
        columns = {
            name: Numbers(cells.astype(np.float32))
            if is_numeric(cells) and not request.keeps_text(name)
            else words(cells)
            for name, cells in fields.items()
        }
        return Table(path, columns, np.arange(len(first)) + 1)
    return table_of(path, arrays)


def load(path: Path) -> dict[str, Array]:
    """The file's arrays; that of a .npy file is mapped, and is called ``features``."""
    try:
        if not zipfile.is_zipfile(path):
            return {"features": np.lib.format.open_memmap(path, "r")}
        limits.check_archive(path)
        with path.open("rb") as file, np.load(file, allow_pickle=False) as loaded:
            return {name: np.asarray(loaded[name]) for name in loaded.files}
    except BagstudioError:
        raise
    except (ValueError, TypeError, *_DAMAGE) as error:
        raise InputError(
            f"{path} is damaged, or holds Python objects, which can run code when they are opened. "
            "Save plain arrays: 'features' with a row per instance, 'bags' and 'labels'."
        ) from error

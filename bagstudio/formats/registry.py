"""The formats, by file suffix. Each module has ``read_table(path, request) -> Table``."""

import re
from importlib import import_module
from pathlib import Path

from bagstudio.core.errors import InputError
from bagstudio.formats import limits
from bagstudio.formats.annotations.box_files import box_format
from bagstudio.formats.frames import as_polars, stands_for_frame
from bagstudio.formats.table.table import NoRowsError, ReadRequest, Table
from bagstudio.formats.unread import unread_format

FORMATS = {
    "delimited": (".csv", ".tsv", ".tab", ".txt", ".dat"),
    "spreadsheet": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
    "numpy_files": (".npy", ".npz"),
    "hdf5": (".h5", ".hdf5"),
    "arff": (".arff",),
    "c45": (".data", ".test", ".names"),
    "svmlight": (".svm", ".svmlight", ".libsvm"),
    "matlab": (".mat",),
    "fcs": (".fcs",),
}
_MODULES = {suffix: module for module, suffixes in FORMATS.items() for suffix in suffixes}
SUFFIXES = (*_MODULES, ".gz")
_SVMLIGHT = re.compile(rb"(#.*\n)*\S+ (qid:\S+ )?\d+:\S+ \d+:")
_FCS = re.compile(rb"FCS\d\.\d {4}")
_GZIP = b"\x1f\x8b"
PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".joblib")


def format_of(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    return _MODULES.get(Path(name).suffix)


def read_table(path: Path, request: ReadRequest) -> Table:
    """Read a file in the format that its suffix names; any other is read as text."""
    if path.suffix.lower() in PICKLES:
        raise InputError(
            f"{path} is a pickle, which can run code when it is opened. "
            "Save the features as .h5, .npy or .csv instead."
        )
    if request.options.decimal not in (None, ".", ","):
        raise InputError(
            f"'{request.options.decimal}' is no decimal mark.", "Set {decimal} to '.' or ','."
        )
    if boxes := box_format(path):
        raise InputError(
            f"{path} holds {boxes} boxes, and is no table.",
            "Open the folder of their images, and if they are not found, give them with {shapes}.",
        )
    table = _frame_table(path, request) if stands_for_frame(path) else _file_table(path, request)
    if not len(table) or not table.columns:
        raise NoRowsError(f"{path} holds no rows of data. Export it again.")
    return table


def _frame_table(path: Path, request: ReadRequest) -> Table:
    from bagstudio.formats.readers.parquet import table_of

    frame = as_polars(path)
    limits.check_shape(path, *frame.shape)
    return table_of(frame, path, request)


def _file_table(path: Path, request: ReadRequest) -> Table:
    try:
        if not path.stat().st_size:
            raise InputError(f"{path} is empty. Export or copy it again.")
        module = import_module(f"bagstudio.formats.readers.{module_for(path)}")
        table: Table = module.read_table(path, request)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Check the name and the file."
        ) from error
    return table


def module_for(path: Path) -> str:
    """The reader for a file. svmlight files seldom have a suffix of their own."""
    module = format_of(path) or "delimited"
    if module not in ("delimited", "c45"):
        return module
    if unread := unread_format(path):
        raise InputError(f"{path} is {unread.explanation}")
    with path.open("rb") as file:
        head = file.read(1000)
    if _FCS.match(head):
        return "fcs"
    if format_of(path) is None and bytes(4) in head and not head.startswith(_GZIP):
        raise InputError(
            f"{path} is not text, and not in a format that bagstudio reads. "
            "Save it as CSV, or as TIFF or PNG if it is an image."
        )
    return "svmlight" if _SVMLIGHT.match(head) else module

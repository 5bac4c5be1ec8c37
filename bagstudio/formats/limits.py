"""The largest input that the readers take. Each limit is checked before the work that it bounds."""

import zipfile
import zlib
from pathlib import Path

from bagstudio.core.errors import TooLargeError

ROWS = 50_000_000
COLUMNS = 200_000
CELLS = 2_000_000_000
SHEET_CELLS = 100_000_000
CELL_LENGTH = 1_000_000
BYTES = 8 << 30
UNPACKED_BYTES = 4 << 30
CLASSES = 2_000

# zipfile raises RuntimeError for a password, and its subclass for an unknown method.
DAMAGED_ARCHIVE = (EOFError, RuntimeError, UnicodeError, zipfile.BadZipFile, zlib.error)

_SPLIT = "Split it, or save one .npy or .h5 file per bag in a folder, which is read as needed."


def check_shape(path: Path, rows: int, columns: int, cells: int | None = None) -> None:
    sizes = (
        (rows, ROWS, "rows"),
        (columns, COLUMNS, "columns"),
        (rows * columns, cells or CELLS, "cells"),
    )
    for count, limit, what in sizes:
        if count > limit:
            raise TooLargeError(f"{path} has {count:,} {what}; the limit is {limit:,}. {_SPLIT}")


def check_size(path: Path, size: int) -> None:
    if size > BYTES:
        raise TooLargeError(f"{path} is larger than the limit of {BYTES >> 30} GB. {_SPLIT}")


def check_unpacked(path: Path, size: int) -> None:
    if size > UNPACKED_BYTES:
        raise TooLargeError(
            f"{path} unpacks to more than the limit of {UNPACKED_BYTES >> 30} GB. {_SPLIT}"
        )


def check_archive(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))

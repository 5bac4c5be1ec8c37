"""Appending a ledger's output to files that people open, move and edit meanwhile."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO

from bagstudio.core.files import replacing
from bagstudio.workflow.watch.ledger import Ledger, Parcel


def deliver(ledger: Ledger, path: Path) -> None:
    """Append all that waits for a file. If that fails, the rest stays in the ledger.

    Each parcel for a ``.csv`` file is a whole table. A file that is missing is begun anew.
    """
    while (parcel := ledger.parcel(path.name)) is not None:
        data = parcel.data
        if path.suffix == ".csv":
            data = _for_table(path, parcel)
        if data:
            with path.open("a+b") as file:
                if not (written := _written(file, parcel.start, data)):
                    _end_the_line(file)
                    if file.tell() != parcel.start:
                        ledger.begin(parcel, file.tell())
                file.write(data[written:])
                file.flush()
                os.fsync(file.fileno())
        ledger.finish(parcel)


def _written(file: BinaryIO, start: int | None, data: bytes) -> int:
    """How much of the data an attempt that was cut short has written, if there was one."""
    if start is None:
        return 0
    file.seek(start)
    there = file.read(len(data))
    return len(there) if data.startswith(there) else 0


def _end_the_line(file: BinaryIO) -> None:
    """Go to the end of the file, and of its last line, which an editor may have left open."""
    if file.seek(0, os.SEEK_END):
        file.seek(-1, os.SEEK_END)
        if file.read(1) != b"\n":
            file.write(b"\n")
            file.flush()


def _for_table(path: Path, parcel: Parcel) -> bytes:
    """A parcel's rows in the columns of the file, which first gets any that it lacks."""
    if not path.exists() or not path.stat().st_size or parcel.start == 0:
        return parcel.data
    text = io.StringIO(parcel.data.decode(), newline="")
    rows = csv.reader(text)
    columns, present = next(rows), next(_rows_of(path), [])
    if present == columns:
        return text.read().encode()
    if present[:1] != columns[:1]:
        # A spreadsheet program saved it its own way, such as with semicolons.
        names = (path.with_stem(f"{path.stem}-{number}") for number in count(1))
        path.rename(next(name for name in names if not name.exists()))
        return parcel.data
    if added := [name for name in columns if name not in present]:
        with replacing(path) as wider, wider.open("wb") as file:
            for number, row in enumerate(_rows_of(path)):
                file.write(_csv([row + ([""] * len(added) if number else added)]))
    cells = (dict(zip(columns, row, strict=True)) for row in rows)
    return _csv([own.get(name, "") for name in present + added] for own in cells)


def _rows_of(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        yield from csv.reader(file)


def _csv(rows: Iterable[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="surrogateescape")

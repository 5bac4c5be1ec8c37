"""Where the features are: copied into the project, in large files of the user, or in the cache."""

import stat
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.progress import report
from bagstudio.core.store import Part, RowStore
from bagstudio.project.storage.database import DamagedError, get_blob, new_id, transaction

PART_BYTES = 1 << 20
# Feature files that together hold more than this stay where they are.
LINK_BYTES = 256 << 20


@dataclass(frozen=True)
class BlobPart:
    """Rows of float32 in one blob of a project."""

    path: Path
    rows: int
    width: int
    blob: int

    def read(self, start: int, stop: int) -> Array:
        with transaction(self.path) as connection:
            data = get_blob(connection, self.path, self.blob)
        if data is None or len(data) != 4 * self.rows * self.width:
            raise DamagedError(self.path, "some of its features are missing")
        return np.frombuffer(data, "<f4").reshape(self.rows, self.width)[start:stop]


@dataclass(frozen=True)
class LinkedPart:
    """Rows in one of the user's files, with the hash that the file had when it was added."""

    path: Path
    rows: int
    digest: str

    def read(self, start: int, stop: int) -> Array:
        from bagstudio.formats.readers.bag_files import FilePart

        if not self.path.is_file():
            raise InputError(f"{self.path} is missing. Relink the project's files in the window.")
        return FilePart(self.path, self.rows).read(start, stop)


@dataclass(frozen=True, eq=False)
class PendingPart:
    """Rows that become a ``BlobPart`` when the edit that adds them is saved."""

    source: Array | RowStore
    first: int
    rows: int
    convert: Callable[[Array], Array] | None
    path: Path = Path()

    def read(self, start: int, stop: int) -> Array:
        block = self.source[self.first + start : self.first + stop]
        return block if self.convert is None else self.convert(block)


def digest_of(path: Path) -> str:
    """The hash of a file's content, or "" if there is no such file to read."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return ""
        return _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return ""


@lru_cache(maxsize=1 << 18)
def _digest(path: Path, *version: int) -> str:
    from bagstudio.media.files import digest

    return digest(path)


def store_of(dataset: Dataset) -> RowStore:
    """The features of a dataset that is in a project."""
    assert isinstance(dataset.bags.values, RowStore)
    return dataset.bags.values


def with_store(dataset: Dataset, store: RowStore) -> Dataset:
    return replace(dataset, bags=replace(dataset.bags, values=store))


def to_copy(
    values: Array | RowStore, width: int, convert: Callable[[Array], Array] | None = None
) -> RowStore:
    """The values, marked to be copied into the project."""
    step = max(PART_BYTES // (4 * max(width, 1)), 1)
    starts = range(0, len(values), step)
    parts = (PendingPart(values, at, min(step, len(values) - at), convert) for at in starts)
    return RowStore(tuple(parts), width)


def adopted(values: Array | RowStore) -> RowStore:
    """A table's values, marked to be copied, or linked if they are large files."""
    width = values.shape[1]
    large = 4 * len(values) * width > LINK_BYTES
    if not (large and isinstance(values, RowStore) and values.transform is None):
        return to_copy(values, width)
    from bagstudio.formats.readers.bag_files import FilePart

    if not all(isinstance(part, FilePart) for part in values.parts):
        return to_copy(values, width)
    parts = []
    for done, part in enumerate(values.parts):
        report("Checking feature files", done, len(values.parts))
        parts.append(LinkedPart(part.path.absolute(), part.rows, digest_of(part.path)))
    return replace(values, parts=tuple(parts))


def saved(dataset: Dataset, path: Path, put: Callable[[list[tuple[int, bytes]]], None]) -> Dataset:
    """Write the dataset's pending parts to the project at ``path``, and refer to them there."""
    store = store_of(dataset)
    parts: list[Part] = list(store.parts)
    pending = [number for number, part in enumerate(parts) if isinstance(part, PendingPart)]
    for done in range(0, len(pending), 4):
        report("Saving the data", done, len(pending))
        blobs = []
        for number in pending[done : done + 4]:
            rows = parts[number].rows
            blobs.append((new_id(), parts[number].read(0, rows).astype("<f4").tobytes()))
            parts[number] = BlobPart(path, rows, store.width, blobs[-1][0])
        put(blobs)
    return with_store(dataset, replace(store, parts=tuple(parts))) if pending else dataset

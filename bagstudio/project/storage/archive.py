"""Named values in a project file, of which only what changed is written or read again.

A slot's header lists the blobs that hold its value. Blobs never change, so a large write can go
ahead in short transactions until the last one switches the headers, and a reader needs to hold
the file only for moments.

A file of an earlier format is migrated in memory as it is read. It stays as it is until the first
write, whose one switch of headers also brings in the migrated slots and the new format number.
"""

import json
import math
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from bagstudio.core.arrays import Array
from bagstudio.core.errors import BagstudioError, WriteError
from bagstudio.core.progress import checkpoint
from bagstudio.migrations import PROJECT_FORMAT, upgrade_cache_entry, upgrade_slots
from bagstudio.project.storage import database
from bagstudio.project.storage.database import DamagedError, transaction
from bagstudio.project.storage.records import Records, whole

CHUNK_BYTES = 64 << 10
CHUNK_ITEMS = 4096
TRANSACTION_BYTES = 2 << 20
DTYPES = ("|b1", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f4", "<f8")
# Slots with this prefix are read only when asked for.
CACHE = "cache/"
STAMP = "stamp"
_DAMAGE = (ArithmeticError, AttributeError, LookupError, SafetensorError, TypeError, ValueError)

Header = dict[str, Any]
Blobs = list[tuple[int, bytes]]


@dataclass(frozen=True)
class Cached:
    """Bytes that can be computed again, and the state that they were computed from."""

    data: bytes
    revision: int
    structure: int


@contextmanager
def distrusting(path: Path) -> Iterator[None]:
    """Whatever goes wrong in making sense of a file's content is damage to that file."""
    try:
        yield
    except BagstudioError:
        raise
    except _DAMAGE as error:
        raise DamagedError(path, f"{type(error).__name__}: {error}"[:200]) from error
    except RecursionError as error:
        raise DamagedError(path, "it is nested too deeply") from error


class Archive:
    """A project file's slots. ``values`` maps each to an array, or to a tuple of records."""

    def __init__(self, path: Path, *, portable: bool = False) -> None:
        self.path = path
        self.values: dict[str, Any] = {}
        self._headers: dict[str, Header] = {}
        # What a write must change besides, to bring the file to the current format.
        self._migrated: dict[str, Any] = {}
        self._records = Records(path, portable=portable)
        self._writing = threading.Lock()

    def refresh(self) -> None:
        """Catch up with the file, as it was at one moment."""
        fetched: dict[int, bytes] = {}
        complete, headers = False, None
        with distrusting(self.path):
            while not complete:
                before, (headers, version) = headers, self._read_headers()
                if headers == before:
                    raise DamagedError(self.path, "a part of it is missing")
                if headers == self._headers:
                    return
                # A migration needs all the slots.
                known = self._headers if version == PROJECT_FORMAT else {}
                changed = {
                    name: header
                    for name, header in headers.items()
                    if header != known.get(name) and not name.startswith(CACHE)
                }
                complete = self._fetch(_blobs_of(changed.values()), fetched)
            assert headers is not None
            plain = {name: _decode(name, header, fetched) for name, header in changed.items()}
            migrated = {} if version == PROJECT_FORMAT else _migrate(plain, version)
            values = {k: v for k, v in self.values.items() if k in known and k in headers}
            values |= {name: self._records.restored(name, value) for name, value in plain.items()}
        self.values, self._headers, self._migrated = values, headers, migrated

    def write(self, changes: Mapping[str, Any]) -> None:
        """Set these slots, all or none. A value of None deletes its slot."""
        blobs: Blobs = []
        self._switch(self._encode_all(changes, blobs), blobs, changes)

    def write_cached(self, name: str, entry: Cached | None) -> None:
        """Set a cache entry, or delete it."""
        blobs: Blobs = []
        header = None
        if entry is not None:
            header = {
                "revision": entry.revision,
                "structure": entry.structure,
                "format": PROJECT_FORMAT,
                "blobs": _cut(np.frombuffer(entry.data, np.uint8), blobs),
            }
        self._switch({CACHE + name: header}, blobs, {})

    def read_cached(self, name: str) -> Cached | None:
        """A cache entry, or None if it is absent or damaged."""
        header = self._headers.get(CACHE + name)
        fetched: dict[int, bytes] = {}
        with suppress(DamagedError), distrusting(self.path):
            if header is not None and self._fetch(header["blobs"], fetched):
                data = b"".join(fetched[blob] for blob in header["blobs"])
                data = upgrade_cache_entry(name, data, header.get("format", 1))
                return Cached(data, whole(header["revision"]), whole(header["structure"]))
        return None

    def cache_names(self) -> list[str]:
        return [name.removeprefix(CACHE) for name in self._headers if name.startswith(CACHE)]

    def put(self, blobs: Blobs) -> None:
        """Add blobs that no slot lists yet."""
        with self._writing, transaction(self.path, write=True) as connection:
            database.put_blobs(connection, blobs)
        time.sleep(0.001)  # Locks are not fair: let a waiting edit in before the next batch.

    def sweep(self, also_needed: Iterable[int]) -> None:
        """Free the blobs that only undo, or an interrupted write, had a use for."""
        needed = {*also_needed, *_blobs_of(self._headers.values())}
        with transaction(self.path) as connection:
            unused = {blob for (blob,) in connection.execute("SELECT id FROM blobs")} - needed
        if unused:
            with self._writing, transaction(self.path, write=True) as connection:
                self._check_stamp(connection)
                database.delete_blobs(connection, unused)
                database.shrink(connection)

    def _switch(
        self, headers: Mapping[str, Header | None], blobs: Blobs, values: Mapping[str, Any]
    ) -> None:
        pending = {name: value for name, value in self._migrated.items() if name not in headers}
        migrated, batch, size = self._encode_all(pending, blobs), Blobs(), 0
        for blob in blobs:
            if size >= TRANSACTION_BYTES:
                checkpoint()
                self.put(batch)
                batch, size = [], 0
            batch.append(blob)
            size += len(blob[1])
        with self._writing:
            # Another thread's write may have migrated the file meanwhile, and changed those slots.
            headers = {**migrated, **headers} if self._migrated else headers
            new = {name: header for name, header in headers.items() if header is not None}
            new[STAMP] = {"blobs": [], "token": database.new_id()}
            old = _blobs_of(self._headers[name] for name in headers if name in self._headers)
            with transaction(self.path, write=True) as connection:
                self._check_stamp(connection)
                database.delete_blobs(connection, set(old) - set(_blobs_of(new.values())))
                database.put_blobs(connection, batch)
                connection.executemany("DELETE FROM slots WHERE name = ?", zip(headers))
                connection.executemany(
                    "INSERT OR REPLACE INTO slots VALUES (?, ?)",
                    ((name, json.dumps(header)) for name, header in new.items()),
                )
                connection.execute(f"PRAGMA user_version = {PROJECT_FORMAT}")
            self._migrated = {}
            self._headers = {k: v for k, v in self._headers.items() if k not in headers} | new
            self.values = {k: v for k, v in {**self.values, **values}.items() if v is not None}

    def _check_stamp(self, connection: Any) -> None:
        row = connection.execute("SELECT header FROM slots WHERE name = ?", (STAMP,)).fetchone()
        with distrusting(self.path):
            stamp = json.loads(row[0]) if row else None
        if stamp != self._headers.get(STAMP):
            raise WriteError(
                f"{self.path} was changed in another window, so this change was not made. "
                "Open the project again to carry on from its present state."
            )

    def _read_headers(self) -> tuple[dict[str, Header], int]:
        """The header of each slot, and the file's format."""
        with transaction(self.path) as connection:
            rows = connection.execute("SELECT name, header FROM slots").fetchall()
            version = database.format_of(connection)
        headers = {name: json.loads(header) for name, header in rows}
        blobs = _blobs_of(headers.values())
        # Listing one blob many times would let a small file fill the memory.
        if len(set(blobs)) != len(blobs) or not all(type(blob) is int for blob in blobs):
            raise ValueError("the list of blobs is wrong")
        return headers, version

    def _fetch(self, blobs: list[int], fetched: dict[int, bytes]) -> bool:
        """Add the blobs to ``fetched``. False if a later write has taken one away."""
        wanted = [blob for blob in blobs if blob not in fetched]
        step = TRANSACTION_BYTES // CHUNK_BYTES
        for start in range(0, len(wanted), step):
            with transaction(self.path) as connection:
                for blob in wanted[start : start + step]:
                    data = database.get_blob(connection, self.path, blob)
                    if data is None:
                        return False
                    fetched[blob] = data
        return True

    def _encode_all(self, values: Mapping[str, Any], blobs: Blobs) -> dict[str, Header | None]:
        return {
            name: None if value is None else self._encode(name, value, blobs)
            for name, value in values.items()
        }

    def _encode(self, name: str, value: Any, blobs: Blobs) -> Header:
        if not isinstance(value, np.ndarray):
            start = len(blobs)
            for first in range(0, len(value), CHUNK_ITEMS):
                text = json.dumps(value[first : first + CHUNK_ITEMS], default=self._records.plain)
                blobs.append((database.new_id(), text.encode()))
            return {"blobs": [blob for blob, _ in blobs[start:]]}
        old, known = None if name in self._migrated else self.values.get(name), None
        if isinstance(old, np.ndarray) and (old.dtype, old.shape) == (value.dtype, value.shape):
            known = _bytes_of(old), self._headers[name]["blobs"]
        stored = _cut(_bytes_of(value), blobs, known)
        return {"dtype": value.dtype.str, "shape": list(value.shape), "blobs": stored}


def _decode(name: str, header: Header, fetched: Mapping[int, bytes]) -> Array | list[Any]:
    chunks = [fetched[blob] for blob in header["blobs"]]
    if "dtype" not in header:
        return [item for chunk in chunks for item in json.loads(chunk)]
    if header["dtype"] not in DTYPES or any(len(c) != CHUNK_BYTES for c in chunks[:-1]):
        raise ValueError(f"'{name}' is not an array of numbers")
    values = np.frombuffer(bytearray().join(chunks), header["dtype"])
    if len(header["shape"]) > 2 or math.prod(map(int, header["shape"])) != len(values):
        raise ValueError(f"'{name}' has the wrong size")
    return values.reshape(header["shape"])


def _migrate(slots: dict[str, Any], version: int) -> dict[str, Any]:
    """Upgrade the slots in place. Returns those that may have changed, and None for the removed."""
    before = dict(slots)
    upgrade_slots(slots, version)
    return dict.fromkeys(before.keys() - slots.keys()) | {
        name: value
        for name, value in slots.items()
        if name != STAMP and (isinstance(value, list) or value is not before.get(name))
    }


def _blobs_of(headers: Iterable[Header]) -> list[int]:
    return [blob for header in headers for blob in header["blobs"]]


def _bytes_of(values: Array) -> Array:
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8)


def _cut(data: Array, blobs: Blobs, known: tuple[Array, list[int]] | None = None) -> list[int]:
    """The ids of the data's chunks. Those that differ from the ``known`` ones join ``blobs``."""
    ids = []
    for number, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        chunk = data[start : start + CHUNK_BYTES].tobytes()
        if known is not None and chunk == known[0][start : start + CHUNK_BYTES].tobytes():
            ids.append(known[1][number])
        else:
            ids.append(database.new_id())
            blobs.append((ids[-1], chunk))
    return ids

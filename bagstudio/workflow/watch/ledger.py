"""A watcher's record: which files have their verdict, and the output that is still to be written.

A verdict and its output are stored in one transaction, and the output is then copied to the
tables. So a kill at any moment loses no verdict, and repeats none.
"""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from bagstudio.core.errors import WriteError
from bagstudio.core.manifest import LEDGER
from bagstudio.workflow.watch.arrivals import FileState

FORMAT = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS files (
    name TEXT PRIMARY KEY, size INTEGER, modified INTEGER, digest TEXT, verdicts INTEGER,
    failed INTEGER
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS outbox (id INTEGER PRIMARY KEY, target TEXT, data BLOB, start INTEGER);
CREATE INDEX IF NOT EXISTS outbox_order ON outbox (target, id);
CREATE TABLE IF NOT EXISTS exported (name BLOB PRIMARY KEY) WITHOUT ROWID;
"""


class BusyError(WriteError):
    """Another watcher writes to the same folder."""


class FileRecord(NamedTuple):
    """A file in the ``state`` that was last dealt with, and whether that ``failed``.

    ``verdicts`` counts those given under its name, and ``digest`` is the content of the latest.
    """

    state: FileState
    digest: str = ""
    verdicts: int = 0
    failed: bool = False


class Parcel(NamedTuple):
    """Output for one target. ``start`` is where in the target its writing begins, once known."""

    number: int
    data: bytes
    start: int | None


class Ledger:
    """The hidden database in a watcher's output folder. While it is open, no other watcher can
    open it; the lock ends with its process. It raises ``sqlite3.Error`` if its drive fails."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / LEDGER
        self._db = sqlite3.connect(self.path, timeout=0, check_same_thread=False)
        try:
            # With the exclusive lock, the log needs no shared memory, which a share lacks.
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._db.execute("PRAGMA journal_mode = WAL")
            if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise WriteError(f"A newer bagstudio wrote {folder}. Update it to go on there.")
            self._db.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT;")
        except BaseException as error:
            self._db.close()
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise BusyError(
                    f"Another watcher is writing to {folder}. Stop it, or choose another folder."
                ) from error
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """Store all changes of the block or none. Only ``durable`` ones outlast a power cut."""
        self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        with self._db:
            yield

    def fact(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return None if row is None else json.loads(row[0])

    def set_fact(self, name: str, value: Any) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def file(self, name: str) -> FileRecord | None:
        row = self._db.execute("SELECT * FROM files WHERE name = ?", [name]).fetchone()
        return None if row is None else FileRecord(FileState(*row[1:3]), *row[3:])

    def set_file(self, name: str, record: FileRecord) -> None:
        row = name, *record.state, *record[1:]
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)

    def is_exported(self, name: str) -> bool:
        query = "SELECT 1 FROM exported WHERE name = ?"
        return self._db.execute(query, [os.fsencode(name.casefold())]).fetchone() is not None

    def set_exported(self, name: str) -> None:
        self._db.execute("REPLACE INTO exported VALUES (?)", [os.fsencode(name.casefold())])

    def post(self, output: Mapping[str, bytes]) -> None:
        """Queue output, by its target. Noting now where it will start saves a wait for the disk."""
        for target, data in output.items():
            end = FileState.of(self.path.with_name(target)) if target else None
            start = end.size if end and end.size and self.parcel(target) is None else None
            self._db.execute("INSERT INTO outbox VALUES (NULL, ?, ?, ?)", [target, data, start])

    def targets(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT DISTINCT target FROM outbox")]

    def parcel(self, target: str) -> Parcel | None:
        """The oldest output that waits for a target."""
        query = "SELECT id, data, start FROM outbox WHERE target = ? ORDER BY id LIMIT 1"
        row = self._db.execute(query, [target]).fetchone()
        return None if row is None else Parcel(*row)

    def begin(self, parcel: Parcel, start: int) -> None:
        with self.transaction():
            self._db.execute("UPDATE outbox SET start = ? WHERE id = ?", [start, parcel.number])

    def finish(self, parcel: Parcel) -> None:
        with self.transaction(durable=False):
            self._db.execute("DELETE FROM outbox WHERE id = ?", [parcel.number])

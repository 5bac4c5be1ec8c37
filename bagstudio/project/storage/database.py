"""The SQLite file of a project: its tables, its transactions and what can go wrong with them.

Each transaction has its own connection. So any thread may start one, nothing stays open between
them, and a drive that comes back works again.
"""

import os
import secrets
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bagstudio.core.errors import BagstudioError, InputError, WriteError
from bagstudio.migrations import PROJECT_FORMAT

APPLICATION_ID = int.from_bytes(b"BAGP")
TABLES = (
    "CREATE TABLE blobs (id INTEGER PRIMARY KEY, crc INTEGER NOT NULL, data BLOB NOT NULL)",
    "CREATE TABLE slots (name TEXT PRIMARY KEY, header TEXT NOT NULL) WITHOUT ROWID",
)
WAIT_SECONDS = 10.0


class DamagedError(InputError):
    """The file is a project, but what it holds does not add up."""

    def __init__(self, path: Path, cause: object = None) -> None:
        # Unpickling passes the finished message alone.
        super().__init__(
            str(path)
            if cause is None
            else f"The project {path} is damaged ({cause}). Open a backup copy of it instead."
        )


def new_id() -> int:
    """A blob's id. It is random, so it can never mean something else in another file."""
    return secrets.randbits(63)


def create(file: Path) -> None:
    """Write the empty tables. Failures are ``OSError``, as from any other way to write a file."""
    try:
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(
                "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; BEGIN;"
                f"PRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {PROJECT_FORMAT}; {';'.join(TABLES)}; COMMIT"
            )
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def connect(path: Path) -> sqlite3.Connection:
    # Readers ask for "rw" too: only that lets them roll back what a killed writer left half done.
    # as_uri() puts a Windows server's name where SQLite allows none.
    uri = path.as_uri() if not path.drive.startswith("\\") else "file:////" + path.as_uri()[7:]
    return sqlite3.connect(f"{uri}?mode=rw", timeout=WAIT_SECONDS, uri=True, isolation_level=None)


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing, on a file that is checked to be a project of a known format."""
    try:
        with closing(connect(path)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.execute(f"PRAGMA query_only = {int(not write)}")
            connection.execute("PRAGMA secure_delete = FAST")
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _check(connection, path)
            yield connection
            connection.execute("COMMIT")
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise _explained(error, path, write) from error


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def put_blobs(connection: sqlite3.Connection, blobs: Iterable[tuple[int, bytes]]) -> None:
    rows = ((blob, zlib.crc32(data), data) for blob, data in blobs)
    connection.executemany("INSERT INTO blobs VALUES (?, ?, ?)", rows)


def delete_blobs(connection: sqlite3.Connection, blobs: Iterable[int]) -> None:
    connection.executemany("DELETE FROM blobs WHERE id = ?", ((blob,) for blob in blobs))


def shrink(connection: sqlite3.Connection) -> None:
    """Give the free pages back to the disk."""
    # The sqlite3 module runs this pragma for one page at a time.
    for _ in range(connection.execute("PRAGMA freelist_count").fetchone()[0]):
        connection.execute("PRAGMA incremental_vacuum(1)").close()


def get_blob(connection: sqlite3.Connection, path: Path, blob: int) -> bytes | None:
    """A blob's checked bytes, or None if it is gone."""
    row = connection.execute("SELECT crc, data FROM blobs WHERE id = ?", (blob,)).fetchone()
    if row is None:
        return None
    crc, data = row
    if not isinstance(data, bytes) or zlib.crc32(data) != crc:
        raise DamagedError(path, "a checksum is wrong")
    return data


def _check(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _not_a_project(path)
    version = format_of(connection)
    if version > PROJECT_FORMAT:
        raise InputError(
            f"{path} was saved by a newer bagstudio (project format {version}; this one reads "
            f"format {PROJECT_FORMAT}). Update bagstudio to open it."
        )
    # A trigger or a view in someone else's file would run its own SQL.
    schema = connection.execute("SELECT sql FROM sqlite_master ORDER BY name LIMIT 3")
    if tuple(sql for (sql,) in schema) != TABLES:
        raise DamagedError(path, "its tables are not those of a project")


def _not_a_project(path: Path) -> InputError:
    return InputError(f"{path} is not a bagstudio project. Choose a .bagproj file.")


def _explained(error: Exception, path: Path, write: bool) -> BagstudioError:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return _not_a_project(path)
    if code == sqlite3.SQLITE_FULL:
        remedy = "the disk is full. Free some space"
    elif code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        remedy = "another program is holding it. Close that program"
    elif code not in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR):
        return DamagedError(path, error)
    elif not os.path.isfile(path):  # noqa: PTH113
        remedy = "the file is not there. Connect its drive or put the file back"
    elif code == sqlite3.SQLITE_IOERR:
        remedy = "the disk is full or failing. Free some space or check the drive"
    else:
        remedy = "access to it or its folder is denied. Change the permissions"
    if write:
        return WriteError(
            f"Cannot save to {path}: {remedy}, and try again. The last change was not made; "
            "everything before it is saved."
        )
    return InputError(f"Cannot read {path}: {remedy}, and try again.")

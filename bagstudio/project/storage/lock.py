"""Keeps a second window from writing to a project that is open already."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from bagstudio.core.errors import WriteError


class Lock:
    """An exclusive transaction on an empty file beside the project.

    It works on every system, and ends with its process, so a crash never leaves a project locked.
    """

    def __init__(self, project: Path) -> None:
        self._file = project.with_name(f".{project.name}.lock")
        unwritable = WriteError(
            f"{project} cannot be changed: its folder is read-only, full or gone. "
            "Make the folder writable and try again, or save a copy of the project elsewhere."
        )
        try:
            if self._file.is_symlink():
                self._file.unlink()
            self._connection = sqlite3.connect(
                self._file, timeout=0, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise unwritable from error
        try:
            self._connection.execute("PRAGMA journal_mode = OFF")
            self._connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            self._connection.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise unwritable from error
            raise WriteError(
                f"{project} is open in another window, so it cannot be changed here. "
                "Close the other window and try again, or save a copy of the project."
            ) from error

    def release(self) -> None:
        self._connection.close()
        with suppress(OSError):
            self._file.unlink()

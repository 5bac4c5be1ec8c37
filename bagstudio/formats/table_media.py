"""Whether a table looks like data of another medium, such as a signal. It stays one unless told."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.media import MEDIA
from bagstudio.core.messages import Message, Option
from bagstudio.core.texts import Texts
from bagstudio.formats.open_table import open_table
from bagstudio.formats.readers.sources.files import source_files
from bagstudio.formats.registry import SUFFIXES
from bagstudio.formats.spelling import name_key
from bagstudio.formats.table.table import ReadRequest, Table

_HEAD_ROWS = 2000


def first_table(path: Path, options: DataOptions) -> Table | None:
    """The first rows of a file, or of a folder's first data file, if they can be read."""
    with suppress(InputError):
        file = source_files(path, SUFFIXES, options)[0]
        request = ReadRequest(options, texts=frozenset([name_key(options.order or "")]), brief=True)
        return open_table(file, request, one_bag=True)[:_HEAD_ROWS]
    return None


def fitting_medium(table: Table | None) -> str | None:
    """The medium that a table's first rows look like, if any."""
    head = table and _head(table)
    tests = {name: entry.fits for name, entry in MEDIA.items() if entry.fits}
    return next((name for name in tests if head and resolve_name(tests[name])(head)), None)


def _head(table: Table) -> Table:
    """The first rows, with only their own texts, as the tests parse each text of a column."""
    head = table[:_HEAD_ROWS]
    texts = {name: c.trimmed() for name, c in head.columns.items() if isinstance(c, Texts)}
    return replace(head, columns={**head.columns, **texts})


def offer(medium: str) -> Message:
    """The sentence that names the way to read a table as this medium."""
    return Message(f"This looks like {medium}s:", "{} reads it so.", Option("as_", medium))

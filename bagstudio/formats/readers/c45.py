"""C4.5: rows in a .data or .test file, with the class last, and their columns in a .names file."""

import re
from dataclasses import replace
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.formats.readers import delimited
from bagstudio.formats.table.headerless import layout, without_period
from bagstudio.formats.table.table import ReadRequest, Table, distinct_names
from bagstudio.formats.table.text_file import read_lines

_ATTRIBUTE = re.compile(r"([^:]+):\s*(.+?)\.?")


def read_table(path: Path, request: ReadRequest) -> Table:
    """Many .names files are prose. The rows are then read like any delimited text."""
    stem = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    if stem.suffix.lower() == ".names":
        path = stem.with_suffix(".data")
        if not path.is_file():
            raise InputError(f"{stem} only names the columns. Put {path.name} beside it.")
    table = delimited.read_table(path, request)
    if table.headed:
        return table
    attributes = _attributes(stem.with_suffix(".names"), request)
    if len(attributes) != len(table.columns) - 1:
        return table
    old = list(table.columns)
    new = distinct_names([*attributes, "label"])
    roles = {role: new[old.index(name)] for name, role in layout(table).items()}
    kinds = dict(zip(new, attributes.values(), strict=False))
    last = roles.get("label") == new[-1]
    suggested = DataOptions(
        bag=(roles["bag"],) if last and "bag" in roles else (),
        id=roles.get("id") if last else None,
        label=new[-1],
        ignore=tuple(name for name, kind in kinds.items() if kind in ("ignore", "label")),
        category=tuple(name for name, kind in kinds.items() if kind != "continuous"),
    )
    columns = dict(zip(new, table.columns.values(), strict=True))
    columns[new[-1]] = without_period(table.texts(old[-1]))
    written = replace(table.written, header_row=None)
    return replace(table, columns=columns, suggested=suggested, written=written)


def _attributes(path: Path, request: ReadRequest) -> dict[str, str]:
    """Each column's name, and ``continuous`` or its values."""
    if not path.is_file():
        return {}
    lines = (line.partition("|")[0].strip() for line in read_lines(path, request.options.encoding))
    matches = filter(None, map(_ATTRIBUTE.fullmatch, lines))
    return {match[1].strip(): match[2].strip().casefold() for match in matches}

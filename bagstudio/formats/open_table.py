"""A file as a table whose columns are named, and have the roles that its layout gives."""

from pathlib import Path

from bagstudio.formats.readers import cellprofiler, qupath
from bagstudio.formats.registry import read_table
from bagstudio.formats.table.headerless import name_columns
from bagstudio.formats.table.table import ReadRequest, Table


def open_table(path: Path, request: ReadRequest, *, one_bag: bool = False) -> Table:
    """Read a file and name its columns. If it is ``one_bag``, unnamed columns are all features."""
    table = read_table(path, request)
    if not table.headed:
        return name_columns(table, request, guess=not one_bag)
    if cellprofiler.is_export(table):
        return cellprofiler.with_roles(table)
    if qupath.is_export(table):
        return qupath.with_roles(table)
    return cellprofiler.with_image_roles(table)

"""CellProfiler's per-object export: a bag per image, and only measurements as features."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed
from bagstudio.formats.readers.centres import with_centres
from bagstudio.formats.registry import read_table
from bagstudio.formats.spelling import as_names
from bagstudio.formats.table.table import ReadRequest, Table

#: The start of a table of objects, with one header row or two.
OBJECTS_HEADER = re.compile(rb"([^\n]*\n)?[^\n]*ImageNumber[^\n]*ObjectNumber")
_BOOKKEEPING = re.compile(r"(ExecutionTime|ModuleError|MD5Digest|ImageSet|Series|Frame)_")
_DESCRIBES_IMAGE = re.compile(r"(Image_)?(Metadata|FileName)_")
# With two header rows, the object's name comes before a name that repeats.
_NO_MEASUREMENT = re.compile(
    r"(?:^|_)(?:(?:Location|Metadata|FileName|PathName|URL|Parent|Group|Channel)_"
    r"|(?:Image|Object)Number|Number_Object|AreaShape_(?:Center_|BoundingBoxM))|ClosestObjectNumber"
)


def is_export(table: Table) -> bool:
    return "ImageNumber" in table.columns and any("ObjectNumber" in name for name in table.columns)


def with_image_roles(table: Table) -> Table:
    """The per-image table has measurements too, among its timings and file details."""
    if "ImageNumber" not in table.columns or not is_image_table(table.path):
        return table
    aside = (n for n in table.columns if _NO_MEASUREMENT.search(n) or _BOOKKEEPING.match(n))
    note = "These are CellProfiler's rows per image. For bags of objects, open the objects' file."
    suggested = DataOptions(id="ImageNumber", ignore=tuple(aside))
    return replace(table, suggested=suggested, notes=(*table.notes, note))


def with_roles(table: Table) -> Table:
    table = _with_image_table(table)
    names = list(table.columns)
    endings = ("Location_Center_X", "AreaShape_Center_X")
    table = with_centres(table, (n for ending in endings for n in names if n.endswith(ending)))
    suggested = DataOptions(
        bag=("ImageNumber",),
        id=next((name for name in names if name.endswith("ObjectNumber")), None),
        place=table.suggested.place,
        image_column=next((name for name in names if "FileName_" in name), None),
        ignore=tuple(name for name in names if _NO_MEASUREMENT.search(name)),
    )
    note = "Read as CellProfiler objects: positions, ids and metadata are not features."
    return replace(table, suggested=suggested, notes=(*table.notes, note))


def is_image_table(path: Path) -> bool:
    return re.fullmatch(r"(.*_)?(image|experiment)\.csv", path.name.lower()) is not None


def _with_image_table(table: Table) -> Table:
    """Wells, plates and file names are in the Image.csv beside the objects."""
    beside = sorted(p for p in table.path.parent.glob("*[Ii]mage.csv") if is_image_table(p))
    prefix = [path for path in beside if table.path.name.startswith(path.name[:-9])]
    if not prefix:
        return table
    images = read_table(prefix[-1], ReadRequest(lookup=True))
    if "ImageNumber" not in images.columns:
        return table
    numbers = as_names(images.texts("ImageNumber")).tolist()
    rows = as_names(table.texts("ImageNumber")).codes_in(numbers)
    added = {
        name: Texts(np.append(cells.codes, np.int32(-1))[rows], cells.values)
        for name, cells in images.columns.items()
        if _DESCRIBES_IMAGE.match(name) and name not in table.columns and isinstance(cells, Texts)
    }
    notes = table.notes
    if empty := [numbers[row] for row in np.setdiff1d(np.arange(len(numbers)), rows)]:
        count = counted(len(empty), "image")
        notes = (*notes, f"No objects were found in {count}: number {listed(empty, 3)}.")
    return replace(table, columns={**table.columns, **added}, notes=notes)

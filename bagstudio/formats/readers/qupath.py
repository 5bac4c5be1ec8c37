"""QuPath's measurement export: a bag per image, and only measurements as features."""

import re
from dataclasses import replace

from bagstudio.core.messages import Message
from bagstudio.formats.readers.centres import with_centres
from bagstudio.formats.roles.groups import per_bag
from bagstudio.formats.spelling import NONE
from bagstudio.formats.table.table import Table

#: The start of a table of cells, as opposed to one of annotations.
CELLS_HEADER = re.compile(rb"[^\n]*Centroid X[^\n]*(Nucleus|Cell): ")
_CENTROID = re.compile(r"Centroid X\b.*")
_NO_MEASUREMENT = re.compile(
    r"Image|Object (ID|type)|Name|Class|Classification|Parent|ROI|TMA [Cc]ore|Missing( core)?"
    r"|(Z|Time) index|Timepoint|Centroid [XYZ]\b.*"
)


def is_export(table: Table) -> bool:
    described = not {"Object ID", "Object type", "Parent", "ROI"}.isdisjoint(table.columns)
    return described and any(map(_CENTROID.fullmatch, table.columns))


def with_roles(table: Table) -> Table:
    """An object's class and its parent's say what someone took it for, so they are no features."""
    table = with_centres(table, filter(_CENTROID.fullmatch, table.columns))
    image = table.find("Image")
    suggested = replace(
        table.suggested,
        bag=(image,) if image else (),
        id=table.find("Object ID"),
        image_column=image if table.suggested.place else None,
        label=table.find("label") or (NONE if _has_object_classes(table) else None),
        ignore=tuple(filter(_NO_MEASUREMENT.fullmatch, table.columns)),
    )
    note = "Read as QuPath objects: centroids, ids, classes and parents are not features."
    if column := table.find("Classification") or table.find("Class"):
        note = Message(note, "To learn the objects' classes, use {instance_label:{}}.", column)
    return replace(table, suggested=suggested, notes=(*table.notes, note))


def _has_object_classes(table: Table) -> bool:
    """Whether there is a column ``Class``, as older versions write it, that is no image's label."""
    if "Class" not in table.columns or "Image" not in table.columns:
        return "Class" in table.columns
    images = table.texts("Image")
    return bool(len(per_bag(table.texts("Class").codes, images.codes, len(images.values))[2]))

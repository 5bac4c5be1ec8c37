"""Outlines drawn in other programs: LabelMe's JSON, and GeoJSON as QuPath writes it."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.core.shapes import Shape
from bagstudio.formats.annotations.drawing import (
    Drawing,
    Outline,
    check_size,
    parsing,
    points_of,
    polygon,
    rectangle,
    stroke,
    text_of,
    traced,
)

SUFFIXES = (".json", ".geojson")
#: QuPath's objects that a program made, by their names in all of its versions.
_DETECTIONS = re.compile(r"(?i)(path)?(detection|cell|tile)(object)?")


def read_drawing(path: Path, ref: Source, encoding: str | None = None) -> Drawing:
    """A file's outlines on all planes. ``encoding`` is for a file that is not in Unicode."""
    from bagstudio.media.images.io.slides import bounds_offset

    with parsing(path, "LabelMe or GeoJSON"):
        document = json_document(path, encoding)
        if "shapes" in document or "flags" in document:
            return _labelme(document, path, ref)
        return _geojson(document, np.array(bounds_offset(ref)))


def json_document(path: Path, encoding: str | None) -> Any:
    """LabelMe has saved in the computer's own encoding, which a few letters do not give away."""
    raw = path.read_bytes()
    with suppress(UnicodeError):
        return json.loads(raw)
    with suppress(LookupError, ValueError):
        document = json.loads(raw.decode(encoding or "ascii", "strict" if encoding else "replace"))
        # Strange letters do no harm in the image's path.
        marks = {**document, "imagePath": None} if isinstance(document, dict) else document
        if "\ufffd" not in json.dumps(marks, ensure_ascii=False):
            return document
    raise InputError(
        f"{path} is not in UTF-8{f' or {encoding}' if encoding else ''}.",
        "Save it as UTF-8, or name its encoding, such as {encoding:gbk} or {encoding:cp1252}.",
    )


def _labelme(document: dict[str, Any], path: Path, ref: Source) -> Drawing:
    check_size(path, document.get("imageWidth"), document.get("imageHeight"), ref)
    outlines = []
    for entry in document.get("shapes") or ():
        label, kind = text_of(entry["label"]), entry.get("shape_type") or "polygon"
        ignored = label == "__ignore__"
        label = None if ignored else "background" if label == "_background_" else label
        points = points_of(entry["points"])
        if kind in ("point", "points"):
            shapes = [stroke(point[None], label) for point in points]
        elif kind in ("line", "linestrip"):
            shapes = [stroke(points, label)]
        elif kind == "circle":
            shapes = [stroke(points[:1], label, math.dist(points[0], points[1]))]
        elif kind == "mask":
            shapes = [polygon(_bitmap_rings(entry["mask"], points.min(axis=0)), label)]
        elif kind == "rectangle":
            shapes = [rectangle(points, label)]
        else:
            shapes = [polygon([points], label)]
        outlines.append(Outline(None, label, tuple(shapes), ignored, is_box=kind == "rectangle"))
    flags = [name for name, on in (document.get("flags") or {}).items() if on]
    return Drawing(tuple(outlines), tuple(name for name in flags if name != "__ignore__"))


def _bitmap_rings(encoded: str, corner: Array) -> list[Array]:
    """The outlines of a bitmap, which LabelMe stores as a PNG in base64."""
    from base64 import b64decode
    from io import BytesIO

    from PIL import Image

    inside = np.asarray(Image.open(BytesIO(b64decode(encoded)), formats=["PNG"]).convert("L")) > 0
    return traced(inside, corner)


def _geojson(document: Any, offset: Array) -> Drawing:
    features = document if isinstance(document, list) else document.get("features", [document])
    outlines = list(_outlines(features, offset))
    # The file's order means nothing, and an outline inside another refines it.
    return Drawing(tuple(sorted(outlines, key=lambda one: (-one.extent, one.ignored))))


def _outlines(features: Any, offset: Array) -> Iterator[Outline]:
    for feature in features:
        known, geometry = feature.get("properties") or {}, feature["geometry"]
        names = _class_names(
            known.get("classification") or known.get("label") or known.get("class")
        )
        # QuPath ignores a class that ends in a star. Its Region* only says where to look.
        starred = any(name.endswith("*") for name in names)
        label = None if starred else ": ".join(names) or None
        kind = known.get("objectType") or known.get("object_type") or feature.get("id")
        if shapes := tuple(_pieces(geometry, label, offset)):
            plane = geometry.get("plane") or {}
            yield Outline(
                text_of(known.get("name")),
                label,
                shapes,
                ignored=starred and names != ["Region*"],
                detection=bool(_DETECTIONS.fullmatch(str(kind))),
                plane=(int(plane.get("z", 0)), int(plane.get("t", 0))),
            )
        yield from _outlines(known.get("childObjects") or (), offset)


def _class_names(kind: Any) -> list[str]:
    """A class after its parents, such as Tumor and Positive, in any of QuPath's spellings."""
    if not isinstance(kind, dict):
        return list(filter(None, map(text_of, (text_of(kind) or "").split(": "))))
    parts = [kind.get("parentClass"), *(kind.get("names") or [kind.get("name")])]
    return [name for part in parts for name in _class_names(part)]


def _pieces(geometry: dict[str, Any] | None, label: str | None, offset: Array) -> Iterator[Shape]:
    if geometry is None:
        return
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for part in geometry["geometries"]:
            yield from _pieces(part, label, offset)
        return
    for part in geometry["coordinates"] if kind.startswith("Multi") else [geometry["coordinates"]]:
        if kind.endswith("Polygon"):
            yield polygon([points_of(ring) + offset for ring in part], label)
        else:
            yield stroke(points_of([part] if kind.endswith("Point") else part) + offset, label)

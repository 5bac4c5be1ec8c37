"""Outlines drawn in other programs: LabelMe's JSON, and GeoJSON as QuPath writes it."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import ImageRef
from bagstudio.core.errors import InputError, TooLargeError, explained
from bagstudio.core.shapes import Shape
from bagstudio.media.images.io.slides import bounds_offset

SUFFIXES = (".json", ".geojson")
MAX_BYTES = 256 << 20
MAX_COORDINATE = 1e9
_DAMAGE = OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError
#: QuPath's objects that a program made, by their names in all of its versions.
_DETECTIONS = re.compile(r"(?i)(path)?(detection|cell|tile)(object)?")


@dataclass(frozen=True)
class Outline:
    """One drawn object, which may have several pieces.

    What lies in an ``ignored`` one has no class, whatever was drawn below it. A ``detection`` was
    found by a program. ``plane`` is the focal plane and the time point, counted from 0.
    """

    name: str | None
    label: str | None
    shapes: tuple[Shape, ...]
    ignored: bool = False
    detection: bool = False
    plane: tuple[int, int] = (0, 0)

    @property
    def extent(self) -> float:
        """The area of its pieces' boxes."""
        return sum(float(np.ptp(shape.points, axis=0).prod()) for shape in self.shapes)


@dataclass(frozen=True)
class Drawing:
    """An image's outlines, the topmost last, and the classes flagged for all of it."""

    outlines: tuple[Outline, ...]
    flags: tuple[str, ...] = ()

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """The shapes that give a class or take it away."""
        marking = (one for one in self.outlines if one.label or one.ignored)
        return tuple(shape for one in marking for shape in one.shapes)


def read_drawing(path: Path, ref: ImageRef, encoding: str | None = None) -> Drawing:
    """A file's outlines on all planes. ``encoding`` is for a file that is not in Unicode."""
    cause = f"{path} is not a LabelMe or GeoJSON file that can be read"
    with explained(_DAMAGE, cause, "Save it again from the program that made it."):
        if path.stat().st_size > MAX_BYTES:
            raise TooLargeError(
                f"{path} is past the limit of {MAX_BYTES >> 20} MB. Export the annotations "
                "without their detections."
            )
        document = _document(path, encoding)
        if "shapes" in document or "flags" in document:
            return _labelme(document, path, ref)
        return _geojson(document, np.array(bounds_offset(ref)))


def _document(path: Path, encoding: str | None) -> Any:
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


def _labelme(document: dict[str, Any], path: Path, ref: ImageRef) -> Drawing:
    size = document.get("imageWidth") or ref.width, document.get("imageHeight") or ref.height
    if size != (ref.width, ref.height):
        raise InputError(
            f"{path} was drawn on an image of {size[0]} × {size[1]} pixels, and {ref.name} has "
            f"{ref.width} × {ref.height}. Use the image that it was drawn on."
        )
    outlines = []
    for entry in document.get("shapes") or ():
        label, kind = _text(entry["label"]), entry.get("shape_type") or "polygon"
        ignored = label == "__ignore__"
        label = None if ignored else "background" if label == "_background_" else label
        points = _points(entry["points"])
        if kind in ("point", "points"):
            shapes = [_stroke(point[None], label) for point in points]
        elif kind in ("line", "linestrip"):
            shapes = [_stroke(points, label)]
        elif kind == "circle":
            shapes = [_stroke(points[:1], label, math.dist(points[0], points[1]))]
        elif kind == "mask":
            shapes = [_polygon(_traced(entry["mask"], points.min(axis=0)), label)]
        elif kind == "rectangle":
            (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
            corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
            shapes = [_polygon([np.array(corners)], label)]
        else:
            shapes = [_polygon([points], label)]
        outlines.append(Outline(None, label, tuple(shapes), ignored))
    flags = [name for name, on in (document.get("flags") or {}).items() if on]
    return Drawing(tuple(outlines), tuple(name for name in flags if name != "__ignore__"))


def _traced(encoded: str, corner: Array) -> list[Array]:
    """The outlines of a bitmap, which LabelMe stores as a PNG in base64."""
    from base64 import b64decode
    from io import BytesIO

    from PIL import Image
    from skimage.measure import find_contours

    inside = np.asarray(Image.open(BytesIO(b64decode(encoded)), formats=["PNG"]).convert("L")) > 0
    return [ring[:, ::-1] + corner - 0.5 for ring in find_contours(np.pad(inside, 1), 0.5)]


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
                _text(known.get("name")),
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
        return list(filter(None, map(_text, (_text(kind) or "").split(": "))))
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
            yield _polygon([_points(ring) + offset for ring in part], label)
        else:
            yield _stroke(_points([part] if kind.endswith("Point") else part) + offset, label)


def _polygon(rings: list[Array], label: str | None) -> Shape:
    """One path through all the rings. It goes to each hole and back along one line, so that
    counting crossings leaves the holes out."""
    outer, *holes = rings
    path = [outer, *(part for hole in holes for part in (outer[:1], hole, hole[:1]))]
    points = np.vstack([*path, outer[:1]] if holes else path)
    return Shape("polygon", tuple(map(tuple, points.tolist())), label)


def _stroke(points: Array, label: str | None, radius: float = 1.0) -> Shape:
    """A line with points along it, as a brush leaves, so that it marks every tile it crosses."""
    along = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    steps = np.union1d(along, np.linspace(0, along[-1], int(min(along[-1] / 4, 2000)) + 1))
    x, y = (np.interp(steps, along, axis).tolist() for axis in points.T)
    return Shape("stroke", tuple(zip(x, y, strict=True)), label, radius)


def _points(pairs: Any) -> Array:
    points = np.array(pairs, float)[:, :2]
    if points.shape[1] != 2 or not (np.abs(points) < MAX_COORDINATE).all():
        raise ValueError("a point is not a pair of numbers")
    return points


def _text(value: Any) -> str | None:
    return None if value is None else str(value).strip() or None

"""Outlines drawn in other programs: LabelMe's JSON, and GeoJSON as QuPath writes it."""

import json
import math
from collections.abc import Iterator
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
#: LabelMe's two reserved labels.
RESERVED = {"__ignore__": None, "_background_": "background"}


@dataclass(frozen=True)
class Outline:
    """One drawn object, which may have several pieces."""

    name: str | None
    label: str | None
    shapes: tuple[Shape, ...]


@dataclass(frozen=True)
class Drawing:
    """An image's outlines, the topmost last, and the classes flagged for all of it."""

    outlines: tuple[Outline, ...]
    flags: tuple[str, ...] = ()

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """The shapes that have a class."""
        return tuple(shape for one in self.outlines if one.label for shape in one.shapes)


def read_drawing(path: Path, ref: ImageRef) -> Drawing:
    cause = f"{path} is not a LabelMe or GeoJSON file that can be read"
    with explained(_DAMAGE, cause, "Save it again from the program that made it."):
        if path.stat().st_size > MAX_BYTES:
            raise TooLargeError(
                f"{path} is past the limit of {MAX_BYTES >> 20} MB. Export the annotations "
                "without their detections."
            )
        document = json.loads(path.read_bytes())
        if "shapes" in document or "flags" in document:
            return _labelme(document, path, ref)
        return _geojson(document, np.array(bounds_offset(ref)))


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
        label = RESERVED.get(label or "", label)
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
        outlines.append(Outline(None, label, tuple(shapes)))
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
    outlines = []
    for feature in features:
        known = feature.get("properties") or {}
        kind = known.get("classification") or known.get("label") or known.get("class")
        if isinstance(kind, dict):
            kind = kind.get("name") or ": ".join(kind.get("names", ()))
        # A class that ends in a star is one that QuPath ignores.
        label = None if str(kind).endswith("*") else _text(kind)
        if shapes := tuple(_pieces(feature["geometry"], label, offset)):
            outlines.append(Outline(_text(known.get("name")), label, shapes))
    # The file's order means nothing, and an outline inside another refines it.
    return Drawing(tuple(sorted(outlines, key=_extent, reverse=True)))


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


def _extent(outline: Outline) -> float:
    return sum(float(np.ptp(shape.points, axis=0).prod()) for shape in outline.shapes)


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

"""COCO: one JSON file with the boxes, polygons and run-length masks of many images."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.shapes import Shape
from bagstudio.formats.annotations.drawing import (
    Drawing,
    Outline,
    check_size,
    parsing,
    points_of,
    polygon,
    rectangle,
    text_of,
    traced,
)
from bagstudio.formats.annotations.shape_files import json_document

_LISTS = re.compile(r'\s*\{.*?"(images|annotations|categories|licenses)"\s*:\s*\[', re.DOTALL)


@dataclass(frozen=True)
class CocoImage:
    """An entry of a file's ``images``, with its annotations and the names of the categories."""

    path: Path
    entry: dict[str, Any]
    annotations: list[dict[str, Any]]
    names: dict[str, str | None]

    @property
    def file_name(self) -> str:
        return str(self.entry["file_name"])

    def read(self, ref: Source) -> Drawing:
        with parsing(self.path, "COCO"):
            check_size(self.path, self.entry.get("width"), self.entry.get("height"), ref)
            return Drawing.of_objects(self._outline(one, ref) for one in self.annotations)

    def _outline(self, annotation: dict[str, Any], ref: Source) -> Outline:
        label = self.names.get(str(annotation["category_id"]))
        if label is None:
            raise ValueError(f"category {annotation['category_id']} has no name")
        crowd = annotation.get("iscrowd") in (1, "1")
        if shapes := _segments(annotation.get("segmentation"), label, ref):
            return Outline(None, label, shapes, uncounted=crowd)
        x, y, width, height = map(float, annotation["bbox"])
        degrees = float((annotation.get("attributes") or {}).get("rotation") or 0)
        shape = rectangle(points_of([(x, y), (x + width, y + height)]), label, degrees)
        return Outline(None, label, (shape,), is_box=True, uncounted=crowd)


def may_be_coco(head: str) -> bool:
    """Whether a JSON file that begins with this text is worth parsing as COCO."""
    return bool(_LISTS.match(head))


def coco_images(path: Path, encoding: str | None = None) -> list[CocoImage]:
    """The images that a file annotates. Captions and a test set's bare list annotate none."""
    with parsing(path, "COCO"):
        document = json_document(path, encoding)
        if not {"images", "annotations", "categories"} <= document.keys():
            return []
        names = {str(one["id"]): text_of(one["name"]) for one in document["categories"]}
        by_image = defaultdict(list)
        for annotation in document["annotations"]:
            by_image[str(annotation["image_id"])].append(annotation)
        listed = {str(entry["id"]): entry for entry in document["images"] if entry["file_name"]}
        if len(listed) < len(document["images"]):
            raise ValueError("two images have the same id, or one has no name")
        return [CocoImage(path, entry, by_image[key], names) for key, entry in listed.items()]


def _segments(segmentation: Any, label: str, ref: Source) -> tuple[Shape, ...]:
    if isinstance(segmentation, dict):
        rings = _run_rings(segmentation, ref)
        return (polygon(rings, label),) if rings else ()
    parts = segmentation or []
    parts = [parts] if parts and not isinstance(parts[0], list) else parts
    rings = [points_of(np.reshape(part, (-1, 2))) for part in parts if len(part) >= 6]
    return tuple(polygon([ring], label) for ring in rings)


def _run_rings(encoded: dict[str, Any], ref: Source) -> list[Array]:
    """The outlines of a mask whose runs go down the columns, and begin outside the object."""
    counts = encoded["counts"]
    runs = np.array(_unpacked(counts) if isinstance(counts, str) else counts, np.int64)
    if (runs < 0).any() or runs.sum() != ref.width * ref.height:
        raise ValueError(f"a mask does not have the size of {ref.name}")
    ends = runs.cumsum()
    starts, stops = ends[:-1:2][runs[1::2] > 0], ends[1::2][runs[1::2] > 0]
    if not len(starts):
        return []
    # Only the columns that the object spans are decoded.
    left, right = starts[0] // ref.height, -(-stops[-1] // ref.height)
    edges = [left * ref.height, *np.column_stack([starts, stops]).ravel(), right * ref.height]
    inside = np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges)).reshape(-1, ref.height).T
    rows = np.flatnonzero(inside.any(axis=1))
    return traced(inside[rows[0] : rows[-1] + 1], np.array([left, rows[0]]))


def _unpacked(text: str) -> list[int]:
    """Run lengths from COCO's text: five bits a letter, the lowest first, and a sixth to go on.

    Numbers are signed, and from the fourth on each is a difference from the last but one.
    """
    runs: list[int] = []
    value = shift = 0
    for letter in text.encode("ascii"):
        bits = letter - ord("0")
        value, shift = value | (bits & 31) << shift, shift + 5
        if shift > 64:
            raise ValueError("a mask's runs are damaged")
        if not bits & 32:
            value -= (1 << shift) if bits & 16 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs

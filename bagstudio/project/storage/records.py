"""The small objects of a project as JSON, and back with every field checked."""

import math
import os
import re
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Column, Source
from bagstudio.core.messages import Message, Option
from bagstudio.core.shapes import Shape
from bagstudio.project.storage.features import BlobPart, LinkedPart

MAX_SIDE = 1 << 24
MAX_LENGTH = 1 << 40
COLOUR = re.compile(r"#[0-9a-f]{6}")
T = TypeVar("T")


def typed(value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{kind.__name__} expected, not {type(value).__name__}")
    return value


def whole(value: Any, low: int = 0, high: int = 1 << 63) -> int:
    if not low <= typed(value, int) < high:
        raise ValueError("a number is out of range")
    return int(value)


def checked_shape(shape: Shape) -> Shape:
    """The shape with plain numbers, all of them possible on an image."""
    points, radius = tuple((float(x), float(y)) for x, y in shape.points), float(shape.radius)
    near = all(abs(x) < MAX_LENGTH and abs(y) < MAX_SIDE for x, y in points)
    if not (points and near and 0 <= radius < MAX_SIDE and shape.kind in ("polygon", "stroke")):
        raise ValueError("a shape has no points, or lies far outside its image")
    return replace(shape, points=points, radius=radius)


class Records:
    """Converts the records of the project at ``path``.

    A file is stored as its folder relative to the project, its absolute folder and its name. So it
    is found whether the project moves with it or without it. A ``portable`` project leaves out
    the absolute folder.
    """

    def __init__(self, path: Path, *, portable: bool) -> None:
        self._path = path
        self._portable = portable
        self._found: dict[tuple[Any, Any], Path] = {}
        self._relative: dict[str, str | None] = {}

    def plain(self, item: Any) -> Any:
        """The JSON form of a record that ``json`` cannot write by itself."""
        if isinstance(item, Path):
            return self._plain_path(item)
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, Column):
            return [item.name, item.kind, *filter(None, [item.unit])]
        if isinstance(item, BlobPart):
            return {"blob": item.blob, "rows": item.rows, "width": item.width}
        if isinstance(item, LinkedPart):
            place = {"path": item.path, "rows": item.rows}
            return {"kind": "bag-file", "digest": item.digest, "fields": place}
        return {field.name: getattr(item, field.name) for field in fields(item)}

    def restored(self, slot: str, items: Array | list[Any]) -> Array | tuple[Any, ...]:
        """An array as it is, or the records of a slot, whose name says what they are."""
        if isinstance(items, np.ndarray):
            return items
        self._found.clear()
        readers: dict[str, Callable[[Any], Any]] = {
            "columns": _column,
            "images": self._image,
            "inputs": self._located,
            "parts": self._part,
            "shapes": lambda item: checked_shape(Shape(**item)),
            "texts": _note if slot == "texts/notes" else lambda item: typed(item, str),
        }
        reader = readers.get(slot.partition("/")[0])
        return tuple(items if reader is None else map(reader, items))

    def _plain_path(self, path: Path) -> list[str | None]:
        folder, name = os.path.split(path)
        if folder not in self._relative:
            try:
                relative = Path(os.path.relpath(folder or ".", self._path.parent)).as_posix()
                self._relative[folder] = relative
            except ValueError:  # It is on another Windows drive.
                self._relative[folder] = None
        absolute = None if self._portable else os.path.abspath(folder)  # noqa: PTH100
        return [self._relative[folder], absolute, name]

    def _located(self, item: Any) -> Path:
        relative, absolute, name = item
        if "\0" in f"{relative}{absolute}{name}" or Path(name).anchor:
            raise ValueError("a file name is impossible")
        if (relative, absolute) not in self._found:
            home = self._path.parent
            places = [Path(os.path.normpath(home / p)) for p in (relative, absolute) if p]
            # Merely looking at another server's share would sign the user in to it.
            safe = [p for p in places if p.drive == home.drive or not p.drive.startswith("\\")]
            there = (place for place in safe if os.path.exists(place / name))  # noqa: PTH110
            self._found[relative, absolute] = next(there, safe[0] if safe else home)
        return self._found[relative, absolute] / typed(name, str)

    def _image(self, item: Any) -> Source:
        scale = item["microns_per_pixel"]
        if scale is not None and not 0 < scale < math.inf:
            raise ValueError("an image's scale is impossible")
        step, origin = item.get("step"), item.get("origin", 0.0)
        if (step is not None and not 0 < step < math.inf) or not math.isfinite(origin):
            raise ValueError("a recording's times are impossible")
        if (clock := item.get("clock", "")) not in ("", "date", "time"):
            raise ValueError("a recording's clock is unknown")
        return Source(
            typed(item["name"], str),
            None if item["path"] is None else self._located(item["path"]),
            whole(item["width"], 0, MAX_LENGTH if item["height"] == 1 else MAX_SIDE),
            whole(item["height"], 0, MAX_SIDE),
            _digest(item["digest"]),
            whole(item["page"], 0, MAX_SIDE),
            scale,
            typed(item["slide"], bool),
            step,
            origin,
            clock,
            typed(item.get("text", ""), str),
        )

    def _part(self, item: Any) -> BlobPart | LinkedPart:
        if "blob" in item:
            return BlobPart(self._path, whole(item["rows"], 1), whole(item["width"]), item["blob"])
        if item["kind"] != "bag-file":
            raise ValueError("a feature file is of an unknown kind")
        path, rows = self._located(item["fields"]["path"]), item["fields"]["rows"]
        return LinkedPart(path, whole(rows, 1, 1 << 40), _digest(item["digest"]))


def _digest(value: Any) -> str:
    # It becomes part of a file name in the feature cache.
    if not re.fullmatch(r"[0-9a-f]{0,128}", value):
        raise ValueError("a content hash is not hexadecimal")
    return str(value)


def _column(item: Any) -> Column:
    name, kind, *unit = item
    if kind not in ("number", "category", "text"):
        raise ValueError("a column is of an unknown kind")
    return Column(typed(name, str), kind, unit="".join(unit))


def _note(item: Any) -> str:
    """A sentence, or the pieces of one whose remedy names options."""
    if isinstance(item, str):
        return item
    parts = (p if isinstance(p, str) else Option(typed(p["name"], str), p["value"]) for p in item)
    return Message.joined(*parts)

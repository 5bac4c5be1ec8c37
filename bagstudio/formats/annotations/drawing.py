"""What was drawn on an image, whichever program and format it came from."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError, TooLargeError, explained
from bagstudio.core.shapes import Shape, polygon_pixels

MAX_BYTES = 256 << 20
MAX_COORDINATE = 1e9
_DAMAGE = (
    OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError,
    SyntaxError,
)  # fmt: skip


@dataclass(frozen=True)
class Outline:
    """One drawn object, which may have several pieces.

    What lies in an ``ignored`` one has no class, whatever was drawn below it. A ``detection`` was
    found by a program. ``plane`` is the focal plane and the time point, counted from 0. One that
    ``is_box`` only encloses its object. An ``uncounted`` one has its class, but is no single
    object that must be found: COCO's crowds, and what Pascal VOC calls difficult.
    """

    name: str | None
    label: str | None
    shapes: tuple[Shape, ...]
    ignored: bool = False
    detection: bool = False
    plane: tuple[int, int] = (0, 0)
    is_box: bool = False
    uncounted: bool = False

    @property
    def extent(self) -> float:
        """The area of its pieces' boxes."""
        return sum(float(np.ptp(shape.points, axis=0).prod()) for shape in self.shapes)

    def mask(self, width: int, height: int, scale: float = 1.0) -> tuple[int, int, Array]:
        """Its pixels on an image of this size, after its coordinates are multiplied by ``scale``.

        Returns the left and top of a window around it, and whether each pixel there has its centre
        inside. An object that is thinner than a pixel has the pixels that its corners lie in.
        """
        pieces = [np.array(shape.points) * scale for shape in self.shapes]
        points, reach = np.vstack(pieces), max(shape.radius for shape in self.shapes) * scale
        low = np.clip(np.floor(points.min(axis=0) - reach), 0, (width, height)).astype(int)
        high = np.clip(np.floor(points.max(axis=0) + reach) + 1, low, (width, height)).astype(int)
        inside = np.zeros((high - low)[::-1], bool)
        for shape, piece in zip(self.shapes, pieces, strict=True):
            if shape.kind == "polygon":
                inside |= polygon_pixels(piece - low, inside.shape)
            else:
                centres = np.argwhere(np.ones_like(inside))[:, ::-1] + low + 0.5
                inside |= shape.contains(centres / scale).reshape(inside.shape)
        if not inside.any():
            x, y = (points[((points >= low) & (points < high)).all(axis=1)] - low).astype(int).T
            inside[y, x] = True
        return int(low[0]), int(low[1]), inside


@dataclass(frozen=True)
class Drawing:
    """An image's outlines, the topmost last, and the classes flagged for all of it.

    A ``complete`` one shows every object, as a detector's data does: with none, the image is good.
    An ``implied`` one has no file, and is empty only by its format's convention.
    """

    outlines: tuple[Outline, ...]
    flags: tuple[str, ...] = ()
    complete: bool = False
    implied: bool = False

    @classmethod
    def of_objects(cls, outlines: Iterable[Outline]) -> "Drawing":
        """A complete drawing from a file whose order means nothing, so small objects lie on top."""
        return cls(tuple(sorted(outlines, key=lambda one: -one.extent)), complete=True)

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """The shapes that give a class or take it away."""
        marking = (one for one in self.outlines if one.label or one.ignored)
        return tuple(shape for one in marking for shape in one.shapes)


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Refuse a file that is too large, and explain any damage that shows while it is parsed."""
    cause = f"{path} is not a {kind} file that can be read"
    with explained(_DAMAGE, cause, "Save it again from the program that made it."):
        if path.stat().st_size > MAX_BYTES:
            raise TooLargeError(
                f"{path} is past the limit of {MAX_BYTES >> 20} MB. Export the annotations "
                "in parts, or without their detections."
            )
        yield


def check_size(path: Path, width: Any, height: Any, ref: Source) -> None:
    """Refuse what was drawn on an image of another size. A file may state none, or 0."""
    size = round(float(width or 0)) or ref.width, round(float(height or 0)) or ref.height
    if size != (ref.width, ref.height):
        raise InputError(
            f"{path} was drawn on an image of {size[0]} × {size[1]} pixels, and {ref.name} has "
            f"{ref.width} × {ref.height}. Use the image that it was drawn on."
        )


def rectangle(corners: Array, label: str | None, degrees: float = 0.0) -> Shape:
    """The box around some points, turned clockwise about its centre."""
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    ring = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    if degrees:
        centre, angle = ring.mean(axis=0), math.radians(degrees)
        cos, sin = math.cos(angle), math.sin(angle)
        ring = points_of((ring - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre)
    return polygon([ring], label)


def polygon(rings: list[Array], label: str | None) -> Shape:
    """One path through all the rings. It goes to each hole and back along one line, so that
    counting crossings leaves the holes out."""
    outer, *holes = rings
    path = [outer, *(part for hole in holes for part in (outer[:1], hole, hole[:1]))]
    points = np.vstack([*path, outer[:1]] if holes else path)
    return Shape("polygon", tuple(map(tuple, points.tolist())), label)


def stroke(points: Array, label: str | None, radius: float = 1.0) -> Shape:
    """A line with points along it, as a brush leaves, so that it marks every tile it crosses."""
    along = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    steps = np.union1d(along, np.linspace(0, along[-1], int(min(along[-1] / 4, 2000)) + 1))
    x, y = (np.interp(steps, along, axis).tolist() for axis in points.T)
    return Shape("stroke", tuple(zip(x, y, strict=True)), label, radius)


def traced(inside: Array, corner: Array) -> list[Array]:
    """The rings around a bitmap's pixels and holes, where its top left lies at ``corner``."""
    from skimage.measure import find_contours

    return [ring[:, ::-1] + corner - 0.5 for ring in find_contours(np.pad(inside, 1), 0.5)]


def points_of(pairs: Any) -> Array:
    points = np.array(pairs, float)[:, :2]
    if points.shape[1] != 2 or not (np.abs(points) < MAX_COORDINATE).all():
        raise ValueError("a point is not a pair of numbers")
    return points


def text_of(value: Any) -> str | None:
    return None if value is None else str(value).strip() or None

"""YOLO: a text file for each image, with a line for each object, and a list of the classes."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.formats.annotations.drawing import Drawing, Outline, parsing, polygon, rectangle

_LINE = re.compile(r"\s*\d+(\.0*)?([ \t]+[-+]?[\d.,]+([eE][-+]?\d+)?){4,}[ \t]*(\r|\n|$)")
_CLASS_LIST = re.compile(r"(?i)(classes|labels)\.txt|.*\.(names|labels|ya?ml)")
#: Ultralytics lets a coordinate pass the image's edge by this share.
_SLACK = 0.01


@dataclass(frozen=True)
class ClassList:
    """The classes' names by number, and the file that gave them, if any did.

    With ``keypoints``, the numbers after a box are points of a skeleton and no outline.
    """

    path: Path | None = None
    names: Mapping[int, str] = field(default_factory=dict)
    keypoints: bool = False

    @property
    def is_ultralytics(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in (".yaml", ".yml")

    def name(self, number: int, used_in: Path) -> str:
        if self.path is not None and not self.names.get(number):
            raise InputError(
                f"{used_in} has the class {number}, which {self.path} does not name. "
                "Its first name is that of class 0. Use the list that the boxes were drawn with."
            )
        return self.names.get(number, f"class_{number}")


def is_yolo(head: str) -> bool:
    """Whether text begins with a class's number and at least four more numbers."""
    return bool(_LINE.match(head))


def read_yolo(path: Path, ref: Source, classes: ClassList) -> Drawing:
    """A file's boxes and polygons. A confidence or a track's number at a line's end is ignored."""
    outlines = []
    with parsing(path, "YOLO"):
        for number, line in enumerate(decoded(path.read_bytes()).splitlines(), 1):
            if not line.strip():
                continue
            if not is_yolo(line):
                raise ValueError(f"line {number} is not a class's number and four or more numbers")
            code, *rest = (float(word.replace(",", ".")) for word in line.split())
            is_box = len(rest) < 6 or classes.keypoints
            pairs = np.reshape(rest[: 4 if is_box else len(rest) // 2 * 2], (-1, 2))
            if pairs.min() < -_SLACK or pairs.max() > 1 + _SLACK:
                raise InputError(
                    f"Line {number} of {path} has a number outside 0 to 1. "
                    "YOLO gives places as shares of the image's width and height, not in pixels."
                )
            label, size = classes.name(int(code), path), (ref.width, ref.height)
            if is_box:
                pairs = np.array([pairs[0] - pairs[1] / 2, pairs[0] + pairs[1] / 2])
            # Shares are written with six decimals, which blurs whole pixels.
            points = (pairs.clip(0, 1) * size).round(2)
            shape = rectangle(points, label) if is_box else polygon([points], label)
            outlines.append(Outline(None, label, (shape,), is_box=is_box))
    return Drawing.of_objects(outlines)


def class_list_in(folder: Path, encoding: str | None = None) -> ClassList | None:
    """The list in a folder's data.yaml, classes.txt, obj.names or the like. Several must agree."""
    paths = sorted(path for path in folder.glob("*.*") if _CLASS_LIST.fullmatch(path.name))
    lists = [found for path in paths if (found := _class_list(path, encoding))]
    lists.sort(key=lambda found: not found.is_ultralytics)
    for other in lists[1:]:
        if other.names != lists[0].names:
            raise InputError(
                f"{lists[0].path} and {other.path} name different classes. "
                "Move the one that the boxes were not drawn with out of the folder."
            )
    return lists[0] if lists else None


def decoded(raw: bytes, encoding: str | None = None) -> str:
    """Text in Unicode, else in ``encoding``. Strange letters do no harm to a line of numbers."""
    with suppress(UnicodeError):
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    return raw.decode(encoding or "utf-8-sig", "replace")


def _class_list(path: Path, encoding: str | None) -> ClassList | None:
    with parsing(path, "YOLO class list"):
        text = decoded(path.read_bytes(), encoding)
        if ClassList(path).is_ultralytics:
            found = _from_yaml(path, text) if re.search(r"(?m)^names\s*:", text) else None
        elif not text.strip() or is_yolo(text) or re.search(r"(?i)\.(jpe?g|png|tiff?|bmp)\b", text):
            # A labels.txt may also be an image's boxes, or a table of the images' labels.
            found = None
        else:
            found = ClassList(path, dict(enumerate(map(str.strip, text.strip().splitlines()))))
    if found and "\ufffd" in "".join(found.names.values()):
        raise InputError(
            f"{path} is not in UTF-8.",
            "Save it as UTF-8, or name its encoding, such as {encoding:gbk} or {encoding:cp1252}.",
        )
    return found


def _from_yaml(path: Path, text: str) -> ClassList:
    import yaml

    try:
        # This loader leaves all values text, so a class may be named "no" or "007".
        document = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    names = document["names"]
    if isinstance(names, str):
        raise TypeError("its names are not a list")
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return ClassList(path, {int(n): name.strip() for n, name in pairs}, "kpt_shape" in document)

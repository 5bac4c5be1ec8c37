"""Pascal VOC: an XML file of boxes for each image, as labelImg, CVAT and Roboflow write it."""

import re
from pathlib import Path
from xml.etree import ElementTree

from bagstudio.core.dataset import Source
from bagstudio.formats.annotations.drawing import (
    Drawing,
    Outline,
    check_size,
    parsing,
    points_of,
    polygon,
    rectangle,
    text_of,
)

_ROOT = re.compile(r"\s*(<\?.*?\?>\s*|<!.*?>\s*)*+<annotation[\s>/]", re.DOTALL)
_DECLARED = re.compile(rb"<\?xml[^>]*encoding=[\"']([\w-]+)")


def is_voc(head: str) -> bool:
    """Whether a file that begins with this text is Pascal VOC."""
    return bool(_ROOT.match(head))


def read_voc(path: Path, ref: Source, encoding: str | None = None) -> Drawing:
    """A file's objects. ``encoding`` is for a file that is not in Unicode and declares no other."""
    with parsing(path, "Pascal VOC"):
        raw = path.read_bytes()
        try:
            root = ElementTree.fromstring(raw)
        except (ElementTree.ParseError, ValueError):
            # The parser knows no encodings of several bytes, such as GBK.
            declared = _DECLARED.match(raw)
            own = declared[1].decode() if declared else "utf-8-sig"
            root = ElementTree.fromstring(raw.decode(encoding or own).strip())
        check_size(path, root.findtext("size/width"), root.findtext("size/height"), ref)
        # The challenge's own files count pixels from 1. Labelling tools give corners from 0.
        from_one = (root.findtext("source/annotation") or "").startswith("PASCAL VOC")
        return Drawing.of_objects(_outline(one, from_one) for one in root.findall("object"))


def _outline(entry: ElementTree.Element, from_one: bool) -> Outline:
    label = text_of(entry.findtext("name"))
    if label is None:
        raise ValueError("an object has no name")
    difficult = text_of(entry.findtext("difficult")) == "1"
    ring = [
        (entry.findtext(f"polygon/x{number}"), entry.findtext(f"polygon/y{number}"))
        for number in range(1, len(entry.findall("polygon/*")) // 2 + 1)
    ]
    if len(ring) > 2 and ring[0][0] is not None:
        return Outline(None, label, (polygon([points_of(ring)], label),), uncounted=difficult)
    if entry.find("bndbox") is None:
        raise ValueError(f"an object '{label}' has no box")
    ends = [[entry.findtext(f"bndbox/{axis}{end}") for axis in "xy"] for end in ("min", "max")]
    corners = points_of(ends)
    corners[0] -= from_one
    degrees = float(entry.findtext("attributes/attribute[name='rotation']/value") or 0)
    shape = rectangle(corners, label, degrees)
    return Outline(None, label, (shape,), is_box=True, uncounted=difficult)

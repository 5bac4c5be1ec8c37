"""The registry of media. It only names their code, so that reading it imports nothing heavy."""

from pkgutil import resolve_name
from typing import NamedTuple

from bagstudio.core.options import MediumOptions


class MediumEntry(NamedTuple):
    """The dotted paths of a medium's ``Medium`` class and of its ``MediumOptions`` class."""

    medium: str
    options: str = "bagstudio.core.options:MediumOptions"


TABLE = "table"
# The first medium that claims a path reads it. Tables claim every path, so they come last.
MEDIA = {
    "images": MediumEntry(
        "bagstudio.media.images.medium:Images", "bagstudio.media.images.options:ImageOptions"
    ),
    TABLE: MediumEntry("bagstudio.media.tables:Tables"),
}


def option_classes() -> list[type[MediumOptions]]:
    return [resolve_name(entry.options) for entry in MEDIA.values()]

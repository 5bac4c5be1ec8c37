"""The registry of media. It only names their code, so that reading it imports nothing heavy."""

from pkgutil import resolve_name
from typing import Any, NamedTuple, Protocol

from bagstudio.core.options import MediumOptions


class MediumEntry(NamedTuple):
    """The dotted paths of a medium's ``Medium`` class and of its ``MediumOptions`` class.

    The files of a medium that is ``tabular`` are tables, whose own columns may name their bags.
    If it can read tables when asked to, ``fits`` names a function that says of a table's first
    rows whether they look like its data.
    """

    medium: str
    options: str = "bagstudio.core.options:MediumOptions"
    tabular: bool = False
    fits: str = ""

    @property
    def options_class(self) -> type[MediumOptions]:
        kind: type[MediumOptions] = resolve_name(self.options)
        return kind


TABLE, IMAGES = "table", "images"
# Of media with equal claims on a path, the first reads it. What none claims is read as a table.
MEDIA = {
    IMAGES: MediumEntry(
        "bagstudio.media.images.medium:Images", "bagstudio.media.images.options:ImageOptions"
    ),
    "sound": MediumEntry(
        "bagstudio.media.recordings.sound.medium:Sound",
        "bagstudio.media.recordings.sound.options:SoundOptions",
    ),
    "document": MediumEntry(
        "bagstudio.media.documents.medium:Documents",
        "bagstudio.media.documents.options:DocumentOptions",
        fits="bagstudio.formats.readers.documents.fitting:holds_texts",
    ),
    "video": MediumEntry(
        "bagstudio.media.recordings.video.medium:Video",
        "bagstudio.media.recordings.video.options:VideoOptions",
    ),
    "signal": MediumEntry(
        "bagstudio.media.recordings.signals.medium:Signals",
        "bagstudio.media.recordings.signals.options:SignalOptions",
        tabular=True,
        fits="bagstudio.formats.readers.signals.fitting:holds_signals",
    ),
    TABLE: MediumEntry("bagstudio.media.tables:Tables", tabular=True),
}


def option_classes() -> list[type[MediumOptions]]:
    return [entry.options_class for entry in MEDIA.values()]


class _Recipe(Protocol):
    def given(self) -> dict[str, Any]: ...


def medium_name(recipe: _Recipe) -> str:
    """The medium that reads data by a recipe. Those of images and tables need not name it."""
    given = recipe.given()
    return str(given.get("as_") or (IMAGES if "encoder" in given else TABLE))

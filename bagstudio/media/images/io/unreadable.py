"""The limits of an image, and the errors of its decoders."""

from contextlib import AbstractContextManager
from pathlib import Path

from bagstudio.media import unreadable
from bagstudio.media.unreadable import UnreadableError

MAX_PIXELS = 170_000_000
MAX_BYTES = 2 << 30


def decoding_errors(path: Path) -> AbstractContextManager[None]:
    return unreadable.decoding_errors(path, "an image")


def too_large(path: Path) -> UnreadableError:
    return UnreadableError(
        path,
        f"it is past the limit of {MAX_PIXELS // 10**6} megapixels and {MAX_BYTES >> 30} GB; "
        "split it, or save it as a tiled 8-bit TIFF",
    )

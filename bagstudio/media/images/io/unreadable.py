"""Images that cannot be used. In a folder they are listed and skipped."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.messages import Message

MAX_PIXELS = 170_000_000
MAX_BYTES = 2 << 30


class UnreadableError(InputError):
    """An image that cannot be used because of its content, so that trying again is of no use."""

    def __init__(self, path: Path | None, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    @property
    def message(self) -> Message:
        return Message.joined(f"Cannot use the image {self.path}: ", self.reason, ".")


@contextmanager
def decoding_errors(path: Path) -> Iterator[None]:
    """Turn whatever a decoder raises inside the block into an error that names the image."""
    try:
        yield
    except (BagstudioError, MemoryError):
        raise
    except Exception as error:  # Decoders raise nearly every kind of error on a damaged file.
        if not path.exists():
            raise missing(path) from error
        denied = isinstance(error, PermissionError)
        reason = "reading it is not allowed" if denied else "it is damaged, or not an image"
        raise UnreadableError(path, reason) from error


def missing(path: Path | str) -> InputError:
    return InputError(f"The image {path} is missing. Reconnect its drive, or relink the images.")


def too_large(path: Path) -> UnreadableError:
    return UnreadableError(
        path,
        f"it is past the limit of {MAX_PIXELS // 10**6} megapixels and {MAX_BYTES >> 30} GB; "
        "split it, or save it as a tiled 8-bit TIFF",
    )


def skipped_notes(reasons: Mapping[str, str]) -> tuple[str, ...]:
    """A sentence for each reason, with every image that was skipped for it."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return tuple(Message.joined(f"Skipped {', '.join(names[why])}: ", why, ".") for why in names)

"""Files that cannot be used. In a folder they are listed and skipped."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bagstudio.core.dataset import Source
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.messages import Message


class UnreadableError(InputError):
    """A file that cannot be used because of its content, so that trying again is of no use."""

    def __init__(self, path: Path | None, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    @property
    def message(self) -> Message:
        return Message.joined(f"Cannot use {self.path}: ", self.reason, ".")


@contextmanager
def decoding_errors(path: Path, kind: str = "of the kind that its name says") -> Iterator[None]:
    """Turn whatever a decoder raises inside the block into an error that names the file.

    ``kind`` is what the file should be, such as "a recording".
    """
    try:
        yield
    except (BagstudioError, MemoryError):
        raise
    except Exception as error:  # Decoders raise nearly every kind of error on a damaged file.
        if not path.exists():
            raise missing(path) from error
        denied = isinstance(error, PermissionError)
        reason = "reading it is not allowed" if denied else f"it is damaged, or not {kind}"
        raise UnreadableError(path, reason) from error


def missing(path: Path | str) -> InputError:
    return InputError(f"The file {path} is missing. Reconnect its drive, or relink the files.")


def existing_path(source: Source) -> Path:
    if source.path is None or not source.path.is_file():
        raise missing(source.path or source.name)
    return source.path


def changed(source: Source) -> InputError:
    return InputError(f"The file {source.path} has changed since it was added. Add it again.")


def skipped_notes(reasons: Mapping[str, str]) -> tuple[str, ...]:
    """A sentence for each reason, with every file that was skipped for it."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return tuple(Message.joined(f"Skipped {', '.join(names[why])}: ", why, ".") for why in names)

"""Where the product's own files are, and how it writes the user's."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from bagstudio.core.errors import WriteError

_PACKAGE = Path(__file__).resolve().parents[1]


def shipped(name: str) -> Path:
    """The folder ``resources``, ``sample_data`` or ``docs``: beside the package in a checkout,
    inside it in a wheel."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


def cache_folder() -> Path:
    """Where features and weights are kept. Deleting it loses only time."""
    return Path(os.environ.get("BAGSTUDIO_CACHE") or user_cache_path("bagstudio", appauthor=False))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors into a ``WriteError`` that names ``path``."""
    try:
        yield
    except OSError as error:
        raise WriteError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Free some space or choose another place, and try again."
        ) from error


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write, which becomes ``path`` only if all goes well."""
    temporary = path.parent / f".{secrets.token_hex(6)}.part{path.suffix}"
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield temporary
            if durable:
                with temporary.open("r+b") as file:
                    os.fsync(file.fileno())
            temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()

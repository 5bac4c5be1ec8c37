"""The folder that an export goes to. Nothing lands outside it, and no input is overwritten."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import WriteError
from bagstudio.core.files import replacing
from bagstudio.media.images.io.names import image_stem
from bagstudio.media.lookup import medium_of

SIGNATURE = "bagstudio"
_SIGNATURES = {
    ".png": SIGNATURE,
    ".tif": SIGNATURE,
    "bags.csv": r"bag\W+prediction",
    "instances.csv": r"bag\W+instance\W+(prediction|status|x\W+y\W+width\W+height\W.*status)",
}
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*\\]|^\.|[. ]$')
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_PART = 60
_DEEPEST = 8


class Destination:
    """Writes files atomically under ``folder``, and lists them in ``written``."""

    def __init__(self, folder: Path, dataset: Dataset) -> None:
        self.folder = folder
        self.written: list[Path] = []
        self._inputs = {path.resolve() for path in (*dataset.inputs, *medium_of(dataset).files())}
        self._taken: set[str] = set()

    def check(self, name: str) -> Path:
        """The path of a file that may be written."""
        path = self.folder / name
        if path.resolve() in self._inputs or _is_users_file(path):
            raise WriteError(
                f"{path} is one of your own files, and would be overwritten. Export somewhere else."
            )
        return path

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """Yield a temporary path, which becomes the file ``name`` once it is written."""
        path = self.check(name)
        with replacing(path, durable=False) as temporary:
            yield temporary
        self.written.append(path)

    def name_for(self, subfolder: str, source: str, suffix: str) -> str:
        """A harmless, unused file name that resembles that of a source, such as a photo."""
        stem, _, page = source.rpartition("#") if re.search(r"#\d+$", source) else (source, "", "")
        parts = [part for part in PurePosixPath(stem).parts if part.strip("/.")] or ["image"]
        parts[-1] = image_stem(parts[-1]) + (f"_{page}" if page else "")
        base = "/".join([subfolder, *map(_safe_name, parts[-_DEEPEST:])])
        name, number = base + suffix, 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{base}_{number}{suffix}"
        self._taken.add(name.casefold())
        return name


def _safe_name(part: str) -> str:
    part = _UNSAFE.sub("_", part[:_LONGEST_PART])
    return f"_{part}" if _RESERVED.match(part) else part


def _is_users_file(path: Path) -> bool:
    """Whether a file with an export's name is the user's: it lacks the signature that ours have."""
    mark = _SIGNATURES.get(path.name) or _SIGNATURES.get(path.suffix)
    if mark is None or not path.is_file():
        return False
    with path.open("rb") as file:
        return not re.search(mark.encode(), file.read(2048))

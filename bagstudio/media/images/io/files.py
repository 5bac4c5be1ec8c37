"""Find image files, and know them by their content."""

import hashlib
import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.files import cache_folder, replacing
from bagstudio.core.manifest import exports_among
from bagstudio.core.progress import checkpoint
from bagstudio.core.words import natural_key

TIFF_SUFFIXES = frozenset({".tif", ".tiff", ".btf", ".tf8"})
SLIDE_SUFFIXES = frozenset({".svs", ".ndpi", ".mrxs", ".scn", ".vms", ".vmu", ".bif", ".svslide"})
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".pgm", ".ppm", ".pbm", ".pnm", ".webp", ".gif"}
)
SUFFIXES = PHOTO_SUFFIXES | TIFF_SUFFIXES | SLIDE_SUFFIXES
NEVER_INPUT = ("masks", "ground_truth", "overlays", "__macosx")
REMEMBERED_BYTES = 32 << 20


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def masks_among(images: Collection[Path]) -> set[Path]:
    """The files that are masks of another: named like an image in their folder, plus ``_mask``."""
    stems = {(path.parent, path.stem) for path in images}
    named = ((path, re.fullmatch(r"(?i)(.+)[-_.]masks?", path.stem)) for path in images)
    return {path for path, match in named if match and (path.parent, match[1]) in stems}


def find_files(
    folder: Path, suffixes: Collection[str] = SUFFIXES, skip: Collection[Path] = ()
) -> list[Path]:
    """The visible files in and below a folder, by default the images, in natural order: 2 before
    10. The folders in ``skip``, those of masks, and bagstudio's own exports are left out."""
    found, exports = [], set()
    seen = {path.resolve() for path in skip} | {folder.resolve()}
    for parent, folders, names in os.walk(folder, followlinks=True):
        checkpoint()
        below = []
        for name in sorted(folders):
            real = Path(parent, name).resolve()
            if name[0] != "." and name.lower() not in NEVER_INPUT and real not in seen:
                seen.add(real)
                below.append(name)
        folders[:] = below
        paths = (Path(parent, name) for name in names if name[0] != ".")
        exports |= exports_among(Path(parent), names)
        found += [path for path in paths if path.suffix.lower() in suffixes and path not in exports]
    return sorted(found, key=lambda path: natural_key(path.as_posix()))


def sha256(path: Path) -> str:
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(4 << 20):
            checkpoint()
            hashed.update(block)
    return hashed.hexdigest()


def digest(path: Path) -> str:
    """The file's SHA-256. That of a large file is remembered until the file is touched."""
    status = path.stat()
    if status.st_size < REMEMBERED_BYTES:
        return sha256(path)
    state = (str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = cache_folder() / "digests" / hashlib.sha256(ascii(state).encode()).hexdigest()
    with suppress(OSError, ValueError):
        if re.fullmatch("[0-9a-f]{64}", known := note.read_text()):
            return known
    known = sha256(path)
    with suppress(WriteError), replacing(note, durable=False) as temporary:
        temporary.write_text(known)
    return known


class Companions:
    """The files in a folder that belong to images, as masks and shapes do: by their stem."""

    ENDING = re.compile(r"(\.ome)?([-_. ](cp_)?(masks?|gt|labels?|seg))?$")

    def __init__(self, folder: Path, suffixes: Collection[str] = SUFFIXES) -> None:
        if not folder.exists():
            raise InputError(f"The folder {folder} does not exist. Check its name.")
        self.folder = folder
        self._exact: dict[str, list[Path]] = {}
        self._loose: dict[str, list[Path]] = {}
        for path in find_files(folder, suffixes) if folder.is_dir() else [folder]:
            stem = path.stem.casefold()
            self._exact.setdefault(stem, []).append(path)
            self._loose.setdefault(self.ENDING.sub("", stem, count=1), []).append(path)

    def of(self, image: Path) -> list[Path]:
        """The files with the image's stem, also with an ending such as ``_mask``."""
        stem = image.stem.casefold()
        for names, name in (
            (self._exact, image.name.casefold()),
            (self._exact, stem),
            (self._loose, stem.removesuffix(".ome")),
        ):
            found = names.get(name, [])
            if image.is_relative_to(self.folder):
                # Among the images themselves, a picture with the same stem is no mask.
                found = [path for path in found if not is_image(path) or path.stem != image.stem]
            if found:
                return found
        return []

    def one_of(self, image: Path) -> Path | None:
        """The image's file. One in a subfolder must be in a folder named like the image's."""
        found = self.of(image)
        alike = [path for path in found if _shared_folders(path, image, self.folder)]
        if alike:
            return max(alike, key=lambda path: _shared_folders(path, image, self.folder))
        return next((path for path in found if self.folder in (path, path.parent)), None)


def _shared_folders(path: Path, image: Path, root: Path) -> int:
    """How many folders below ``root`` the path has, if the image lies in folders so named."""
    folders = path.relative_to(root).parts[:-1]
    return len(folders) if image.parts[-1 - len(folders) : -1] == folders else 0

"""Find the user's files, and know them by their content."""

import hashlib
import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from bagstudio.core.errors import WriteError
from bagstudio.core.files import cache_folder, replacing
from bagstudio.core.manifest import LEDGER, exports_among
from bagstudio.core.progress import checkpoint
from bagstudio.core.words import natural_key

#: The last two hold the masks of Pascal VOC.
NEVER_INPUT = (
    "masks", "ground_truth", "overlays", "__macosx", "segmentationclass", "segmentationobject",
)  # fmt: skip
REMEMBERED_BYTES = 32 << 20


def find_files(folder: Path, suffixes: Collection[str], skip: Collection[Path] = ()) -> list[Path]:
    """The visible files in and below a folder that have these suffixes, in natural order: 2
    before 10. The folders in ``skip``, those of masks, and bagstudio's own exports are left out."""
    found, exports = [], set()
    seen = {path.resolve() for path in skip} | {folder.resolve()}
    for parent, folders, names in os.walk(folder, followlinks=True):
        checkpoint()
        if LEDGER in names and Path(parent) != folder:
            folders.clear()
            continue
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

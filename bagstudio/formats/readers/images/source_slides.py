"""Find the slides that files of features were made from."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.core.progress import report
from bagstudio.media.files import find_files
from bagstudio.media.images.io.files import SLIDE_SUFFIXES, TIFF_SUFFIXES
from bagstudio.media.images.io.headers import refs_of
from bagstudio.media.images.io.names import image_stem

USUAL_FOLDERS = ("slides", "wsi", "wsis", "images")
#: TRIDENT keeps its features this many folders below the one that a job is started in.
LEVELS_UP = 3


def find_slides(stems: Iterable[str], near: Path) -> dict[str, Source]:
    """The readable slides with these stems: in or below ``near``, in a folder above it, or in a
    folder there with a usual name."""
    suffixes = SLIDE_SUFFIXES | TIFF_SUFFIXES
    paths = find_files(near, suffixes)
    for parent in near.resolve().parents[:LEVELS_UP]:
        with suppress(OSError):
            for path in sorted(parent.iterdir()):
                if path.name.lower() in USUAL_FOLDERS:
                    paths += find_files(path, suffixes)
                elif path.suffix.lower() in suffixes:
                    paths.append(path)
    nearest = {image_stem(path.name): path for path in reversed(paths)}
    wanted = [(stem, nearest[image_stem(stem)]) for stem in stems if image_stem(stem) in nearest]
    found = {}
    for done, (stem, path) in enumerate(wanted):
        report("Opening slides", done, len(wanted))
        with suppress(InputError):
            found[stem] = refs_of(path.absolute(), path.name)[0]
    return found

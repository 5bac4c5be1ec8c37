"""Which files are images."""

from collections.abc import Collection
from pathlib import Path

from bagstudio.media.files import find_files

TIFF_SUFFIXES = frozenset({".tif", ".tiff", ".btf", ".tf8"})
SLIDE_SUFFIXES = frozenset({".svs", ".ndpi", ".mrxs", ".scn", ".vms", ".vmu", ".bif", ".svslide"})
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".pgm", ".ppm", ".pbm", ".pnm", ".webp", ".gif"}
)
SUFFIXES = PHOTO_SUFFIXES | TIFF_SUFFIXES | SLIDE_SUFFIXES


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def find_images(folder: Path, skip: Collection[Path] = ()) -> list[Path]:
    return find_files(folder, SUFFIXES, skip)

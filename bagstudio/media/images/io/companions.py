"""The files that belong to images, such as masks and shapes: find them, and pair them up."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from bagstudio.core.errors import InputError
from bagstudio.core.manifest import looks_exported, read_manifest
from bagstudio.core.progress import checkpoint
from bagstudio.media.files import NEVER_INPUT, find_files
from bagstudio.media.images.io.files import SUFFIXES, find_images, is_image
from bagstudio.media.images.io.names import image_stem

#: Folders with these names hold masks, unless their pictures show otherwise: a class may be "mask".
_MASK_FOLDER = re.compile(r"(?i)masks?|gt|ground[-_ ]?truths?|labels?|annotations?|segmentations?")
_ENDING = re.compile(r"(\.ome)?([-_. ](cp_)?(masks?|gt|labels?|seg))?$")
_BESIDE = re.compile(r"(?i)(.+)[-_.](?:(masks?)|gt|labels?|seg)")
_SAMPLED = 3
#: In a mask, at most this share of the pixels differ from the next one in their row.
_MOST_EDGES = 0.1


def masks_among(images: Collection[Path]) -> set[Path]:
    """The files that are named like an image in their folder, plus an ending such as ``_mask``."""
    stems = {(path.parent, image_stem(path.name)) for path in images}
    named = ((path, _BESIDE.fullmatch(image_stem(path.name))) for path in images)
    found = {path: match[2] for path, match in named if match and (path.parent, match[1]) in stems}
    unsure = [path for path, word in found.items() if not word]
    return set(found) if _look_like_masks(unsure) else set(found) - set(unsure)


def mask_folders(root: Path) -> list[Path]:
    """The folders of masks below a folder, such as anomalib's and MVTec's."""
    sure: list[Path] = []
    unsure: list[Path] = []
    for parent, folders, _ in os.walk(root):
        checkpoint()
        named = sorted(filter(_MASK_FOLDER.fullmatch, folders))
        for name in (name for name in named if not _are_predictions(Path(parent, name))):
            (sure if name.lower() in NEVER_INPUT else unsure).append(Path(parent, name))
        folders[:] = [name for name in folders if name[0] != "." and name not in named]
    if not unsure:
        return sorted(sure)
    stems = {_bare_stem(image) for image in find_images(root, skip=unsure)}
    for folder in unsure:
        paired = [file for file in find_images(folder) if not stems or _bare_stem(file) in stems]
        if paired and _look_like_masks(paired):
            sure.append(folder)
    return sorted(sure)


def _are_predictions(masks: Path) -> bool:
    """Whether a folder of masks is bagstudio's own export, which is no truth."""
    listed = f"{masks.name}/classes.csv" in read_manifest(masks.parent)
    return listed or looks_exported(masks / "classes.csv")


def _look_like_masks(paths: Sequence[Path]) -> bool:
    from bagstudio.media.images.io.decode import decode

    try:
        pictures = [decode(path, mask=True) for path in paths[:_SAMPLED]]
    except InputError:
        return False
    edges = ((picture[:, 1:] != picture[:, :-1]).any(axis=2) for picture in pictures)
    return all(edge.sum() <= _MOST_EDGES * edge.size for edge in edges)


def _bare_stem(path: Path) -> str:
    return _ENDING.sub("", path.stem.casefold(), count=1)


class Companions:
    """The files in a folder that belong to images, as masks and shapes do: by their stem."""

    def __init__(self, folder: Path, suffixes: Collection[str] = SUFFIXES) -> None:
        if not folder.exists():
            raise InputError(f"The folder {folder} does not exist. Check its name.")
        self.folder = folder
        nested = mask_folders(folder) if suffixes == SUFFIXES else []
        self._apart = {file for inner in nested for file in find_images(inner)}
        others = find_files(folder, suffixes, nested) if folder.is_dir() else [folder]
        self._exact: dict[str, list[Path]] = defaultdict(list)
        self._loose: dict[str, list[Path]] = defaultdict(list)
        self._numbered: dict[str, list[Path]] = defaultdict(list)
        for path in (*others, *sorted(self._apart)):
            self._exact[path.stem.casefold()].append(path)
            self._loose[_bare_stem(path)].append(path)
            if path.parent.name.isdecimal() and folder not in (path, path.parent):
                self._numbered[path.parent.name].append(path)

    def of(self, image: Path) -> list[Path]:
        """The files with the image's stem, also with an ending such as ``_mask``."""
        name = image.name.casefold()
        stem, among = image_stem(name), image.is_relative_to(self.folder)
        found = [
            *self._exact.get(name, ()),
            *self._exact.get(f"{stem}.ome", ()),
            *self._exact.get(stem, ()),
            *self._loose.get(stem, ()),
        ]
        return [p for p in dict.fromkeys(found) if not (among and self._is_twin(p, image))]

    def one_of(self, image: Path) -> Path | None:
        """The image's file. The folders that it lies in must be named like the image's."""
        depths = {path: self._shared_depth(path.parent, image) for path in self.of(image)}
        fitting = (path for path, depth in depths.items() if depth >= 0)
        return max(fitting, key=depths.__getitem__, default=None)

    def parts_of(self, image: Path) -> list[Path]:
        """The files in a folder with the image's number, where MVTec LOCO has one a defect."""
        found = self._numbered.get(image_stem(image.name), [])
        if image.is_relative_to(self.folder):
            found = [path for path in found if path in self._apart]
        return [path for path in found if self._shared_depth(path.parent.parent, image) >= 0]

    def paired(self, images: Sequence[Path], unlikely: Collection[Path] = ()) -> list[Path | None]:
        """Each image's file. Where folders repeat a name, such as 000.png, it is that of the
        likeliest image: not an ``unlikely`` one, and by preference one in a folder ``test``."""

        def likelihood(image: Path) -> tuple[bool, bool, bool, int]:
            folders = self._folders_of(image)
            alike = self.folder.name.casefold() in folders
            return image not in unlikely, alike, "test" in folders, -len(folders)

        own = {image: self.one_of(image) for image in dict.fromkeys(images)}
        best: dict[Path | None, tuple[bool, bool, bool, int]] = {}
        for image, file in own.items():
            best[file] = max(best.get(file, likelihood(image)), likelihood(image))
        return [own[image] if likelihood(image) == best[own[image]] else None for image in images]

    def _is_twin(self, path: Path, image: Path) -> bool:
        """Whether a file is just another picture with the image's stem."""
        same = image_stem(path.name).casefold() == image_stem(image.name).casefold()
        return same and is_image(path) and path not in self._apart

    def _folders_of(self, image: Path) -> list[str]:
        """The image's folders, below the one that it has in common with these files."""
        pairs = zip(image.parts[:-1], self.folder.parts, strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        return [part.casefold() for part in image.parts[shared:-1]]

    def _shared_depth(self, folder: Path, image: Path) -> int:
        """How deep a folder lies here, if the image lies in folders of the same names; else -1."""
        parts = folder.relative_to(self.folder).parts if folder.is_relative_to(self.folder) else ()
        own = self._folders_of(image)
        names = [n for n in map(str.casefold, parts) if n in own or not _MASK_FOLDER.fullmatch(n)]
        return len(names) if _in_order(names, own) else -1


def _in_order(some: Iterable[str], names: Iterable[str]) -> bool:
    rest = iter(names)
    return all(name in rest for name in some)

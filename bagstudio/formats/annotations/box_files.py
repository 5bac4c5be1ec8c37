"""Find the Pascal VOC, COCO or YOLO files of some images, in the layouts that tools write."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.core.progress import checkpoint
from bagstudio.formats.annotations.coco import coco_images, may_be_coco
from bagstudio.formats.annotations.drawing import Drawing
from bagstudio.formats.annotations.voc import is_voc, read_voc
from bagstudio.formats.annotations.yolo import ClassList, class_list_in, decoded, is_yolo, read_yolo
from bagstudio.media.files import find_files
from bagstudio.media.images.io.files import PHOTO_SUFFIXES, TIFF_SUFFIXES, find_images
from bagstudio.media.images.io.names import image_stem

SUFFIXES = (".json", ".xml", ".txt")
#: Suffixes of files that stand for a whole YOLO data set.
CLASS_LISTS = (".yaml", ".yml", ".names")
_HEAD_BYTES = 1 << 16
#: Folders that say what their files are, and not which images they belong to.
_BY_KIND = frozenset({"images", "jpegimages", "labels", "annotations"})
_SPLIT = re.compile(r"(?<![a-z])(train|val|test)(?:id|idation|ing)?(?![a-z])")
#: Label Studio puts this before the name of each file that is uploaded.
_UPLOAD = re.compile(r"[0-9a-f]{8}(-|__)")
_IMPLIED = Drawing((), complete=True, implied=True)

Reader = Callable[[Source], Drawing]


@dataclass(frozen=True)
class Record:
    """What ``file`` says of one image. ``name`` and ``folders`` tell which, in lower case."""

    file: Path
    name: str
    folders: tuple[str, ...]
    read: Reader


@dataclass
class BoxFiles:
    """The files of one format: how to read each image's drawing, and the files that this needs."""

    format: str
    readers: dict[Path, Reader]
    files: set[Path]
    notes: list[str] = field(default_factory=list)


def box_files(place: Path, images: Sequence[Path], encoding: str | None = None) -> BoxFiles | None:
    """What a folder or a file holds for these images, or None if it has nothing in these formats.

    Of several formats, the one that describes most images is read, and of equals the richest.
    """
    place = place.parent if place.suffix.lower() in CLASS_LISTS and place.is_file() else place
    files = find_files(place, SUFFIXES) if place.is_dir() else [place]
    by_suffix = {end: [file for file in files if file.suffix.lower() == end] for end in SUFFIXES}
    by_stem: dict[str, list[Path]] = defaultdict(list)
    for image in dict.fromkeys(images):
        by_stem[image_stem(image.name).casefold()].append(image)
    found = [
        _coco(by_suffix[".json"], by_stem, encoding),
        _voc(by_suffix[".xml"], by_stem, encoding),
        _yolo(by_suffix[".txt"], by_stem, encoding, place),
    ]
    found = sorted((one for one in found if one.readers), key=lambda one: -len(one.readers))
    for other in found[1:]:
        found[0].notes.append(
            f"The {found[0].format} files were read, not the {other.format} ones."
        )
    return found[0] if found else None


def places_around(path: Path) -> list[Path]:
    """Where the boxes of a folder of images may lie: in it, or in a folder of labels beside it."""
    places = [path] if path.is_dir() else [path.with_suffix(end) for end in (".xml", ".txt")]
    for folder in (path, *path.parents[:2]):
        if folder.name.casefold() in ("images", "jpegimages") or (
            folder == path and _SPLIT.match(path.name.casefold())
        ):
            beside = sorted(folder.parent.glob("*"))
            places += [one for one in beside if one.name.casefold() in ("labels", "annotations")]
            places += [one for one in beside if one.suffix == ".json" and may_be_coco(_head(one))]
    return [place for place in places if place.exists()]


def box_format(path: Path) -> str | None:
    """The format of a file of boxes. Lines of numbers are YOLO only if an image or a list of
    classes goes with them, as they may be a table."""
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, ".yaml", ".yml") or not path.is_file():
        return None
    head = _head(path)
    if suffix == ".json":
        return "COCO" if may_be_coco(head) else None
    if suffix == ".xml":
        return "Pascal VOC" if is_voc(head) else None
    if suffix != ".txt":
        return "YOLO" if re.search(r"(?m)^names\s*:", head) else None
    if head.strip() and not (is_yolo(head) and _has_shares(head)):
        return None
    parts = ["images" if part == "labels" else part for part in path.absolute().parts]
    ends = [end for lower in (*PHOTO_SUFFIXES, *TIFF_SUFFIXES) for end in (lower, lower.upper())]
    twins = (file.with_suffix(end) for file in {path, Path(*parts)} for end in ends)
    listed = (path.with_name(name) for name in ("classes.txt", "obj.names"))
    return "YOLO" if any(map(Path.exists, (*listed, *twins))) else None


def lists_classes(path: Path) -> bool:
    """Whether a labels.txt names the classes of YOLO files, though spaces make it look a table."""
    if path.name.lower() != "labels.txt":
        return False
    stems = {image_stem(image.name) for image in find_images(path.parent)}
    if not stems.isdisjoint(map(image_stem, re.split(r"[\s,;/\\]+", _head(path)))):
        return False
    return any(
        file.stem in stems and box_format(file) for file in find_files(path.parent, [".txt"])
    )


def _has_shares(head: str) -> bool:
    with suppress(ValueError):
        return all(0 <= float(word.replace(",", ".")) <= 1 for word in head.split()[1:5])
    return False


def _coco(files: list[Path], by_stem: dict[str, list[Path]], encoding: str | None) -> BoxFiles:
    records = []
    for file in files:
        for image in coco_images(file, encoding) if may_be_coco(_head(file)) else ():
            # A name may be a path on another computer, or an address.
            *folders, name = PureWindowsPath(image.file_name.casefold()).parts
            # The file's own name may say its images' folder, as instances_train2017.json does.
            words = file.stem.casefold().partition("_")[2]
            around = (*_folders(file), *([words] if "instances_" in file.name else []), *folders)
            records.append(Record(file, name, around, image.read))
    return _paired("COCO", records, by_stem)


def _voc(files: list[Path], by_stem: dict[str, list[Path]], encoding: str | None) -> BoxFiles:
    own = [file for file in files if _stem(file.stem, by_stem)]
    if not any(is_voc(_head(file)) for file in own):
        own = []
    read = partial(read_voc, encoding=encoding)
    return _paired("Pascal VOC", (_record(file, partial(read, file)) for file in own), by_stem)


def _yolo(
    files: list[Path], by_stem: dict[str, list[Path]], encoding: str | None, place: Path
) -> BoxFiles:
    listed_in = cache(partial(class_list_in, encoding=encoding))

    @cache
    def classes(folder: Path) -> ClassList:
        """The nearest list, which may lie above labels/train or train/labels."""
        above = [folder, *folder.parents]
        near = (one for n, one in enumerate(above) if n < 3 or one.is_relative_to(place))
        return next(filter(None, map(listed_in, near)), ClassList())

    own = [file for file in files if _stem(file.stem, by_stem)]
    # Captions and a camera's notes are named like their images too.
    if not any(is_yolo(_head(file)) for file in own) and (
        any(_head(file).strip() for file in own) or not any(classes(f.parent).path for f in own)
    ):
        own = []
    records = (_record(f, partial(read_yolo, f, classes=classes(f.parent))) for f in own)
    found = _paired("YOLO", records, by_stem)
    lists = [classes(folder) for folder in {file.parent for file in found.files}]
    found.files |= {one.path for one in lists if one.path}
    if not all(one.path for one in lists):
        found.notes.append("No data.yaml, classes.txt or obj.names names the boxes' classes.")
    elif all(one.is_ultralytics for one in lists):
        folders = {image.parent for image in found.readers}
        images = (image for some in by_stem.values() for image in some)
        if bare := [i for i in images if i.parent in folders and i not in found.readers]:
            found.readers |= dict.fromkeys(bare, lambda _: _IMPLIED)
    return found


def _record(file: Path, read: Reader) -> Record:
    return Record(file, file.stem.casefold(), _folders(file), read)


def _paired(format: str, records: Iterable[Record], by_stem: dict[str, list[Path]]) -> BoxFiles:
    """Give each record to the image of its name whose folders are most like its own."""
    folders = {image: _folders(image) for some in by_stem.values() for image in some}
    at: dict[tuple[str, tuple[str, ...]], list[Path]] = defaultdict(list)
    for stem, some in by_stem.items():
        for image in some:
            at[stem, folders[image]].append(image)
    claims: dict[Path, list[tuple[tuple[bool, int, bool], Record, list[Path]]]] = defaultdict(list)
    for record in records:
        checkpoint()
        stem = _stem(record.name, by_stem)
        fits = {
            image: (
                folders[image] == record.folders,
                len({*folders[image]} & {*record.folders}),
                image.name.casefold() == record.name,
            )
            for image in at.get((stem, record.folders)) or by_stem.get(stem) or []
            if not _in_other_splits(folders[image], record.folders)
        }
        best = [image for image, fit in fits.items() if fit == max(fits.values())]
        for image in best:
            claims[image].append((fits[image], record, best))
    found = BoxFiles(format, {}, set())
    for image, claimed in claims.items():
        most = max(fit for fit, _, _ in claimed)
        own = [(record, rivals) for fit, record, rivals in claimed if fit == most]
        found.readers[image] = partial(_read_one, own)
        found.files |= {record.file for record, _ in own}
    return found


def _read_one(claims: list[tuple[Record, list[Path]]], ref: Source) -> Drawing:
    """An image's drawing, unless its record fits other images too or its records disagree."""
    (first, rivals), *others = claims
    if len(rivals) > 1:
        raise InputError(
            f"The boxes in {first.file} fit both {rivals[0]} and {rivals[1]}. "
            "Rename one image, or put the file in a folder that is named like its image's."
        )
    drawing = first.read(ref)
    for other, _ in others:
        if other.read(ref) != drawing:
            raise InputError(
                f"{first.file} and {other.file} give {ref.name} different boxes.",
                "Choose one file or folder with {shapes}.",
            )
    return drawing


def _stem(name: str, stems: Collection[str]) -> str:
    """The stem of the images that a name stands for, or nothing."""
    plain = unquote(name.casefold())
    upload = _UPLOAD.match(plain)
    names = name.casefold(), plain, plain[upload.end() :] if upload else plain
    return next((stem for name in names for stem in (name, image_stem(name)) if stem in stems), "")


def _folders(path: Path) -> tuple[str, ...]:
    return tuple(part for part in map(str.casefold, path.parts[:-1]) if part not in _BY_KIND)


def _in_other_splits(some: tuple[str, ...], others: tuple[str, ...]) -> bool:
    """Whether one lies in train and the other in val or test, where names often repeat."""
    own = set(_SPLIT.findall(" ".join({*some} - {*others})))
    other = set(_SPLIT.findall(" ".join({*others} - {*some})))
    return bool(own and other and own.isdisjoint(other))


def _head(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return decoded(file.read(_HEAD_BYTES))
    return ""

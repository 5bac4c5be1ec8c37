"""Take shapes drawn in other programs as instance labels, as truth or as bags."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.background import IMPLICIT, find_background
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.labels import Labels
from bagstudio.core.messages import Message
from bagstudio.core.progress import checkpoint, report
from bagstudio.core.shapes import Shape
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted
from bagstudio.formats.annotations import objects
from bagstudio.formats.annotations.box_files import BoxFiles, box_files, box_format
from bagstudio.formats.annotations.drawing import Drawing, Outline
from bagstudio.formats.annotations.shape_files import SUFFIXES, read_drawing
from bagstudio.media.images.io.companions import Companions
from bagstudio.media.images.io.headers import planes_of
from bagstudio.media.images.options import image_options


def drawings_of(dataset: Dataset) -> dict[int, Drawing]:
    """What the recipe's files of shapes hold, in any role, by position in the dataset's images."""
    place = image_options(dataset.recipe).shapes
    return {} if place is None else _drawings(dataset, Path(place), strict=False)[0]


def shapes_of(dataset: Dataset) -> dict[int, tuple[Shape, ...]]:
    """The shapes behind the dataset's imported instance labels, by position in its images."""
    if image_options(dataset.recipe).shapes_as not in (None, "labels"):
        return {}
    return _shapes(_to_train_on(dataset, drawings_of(dataset))[1])


def shapes_in(dataset: Dataset, place: Path) -> tuple[Dataset, dict[int, tuple[Shape, ...]]]:
    """The dataset with the images' labels that a folder or a file gives, and the shapes in it."""
    drawings, notes = _drawings(dataset, place, strict=True)
    assert dataset.bags.frames is not None
    painted = set(np.unique(dataset.bags.frames[dataset.labels.instances >= 0]).tolist())
    labelled, drawings = _to_train_on(dataset.with_notes(*notes), drawings, painted)
    return labelled, _shapes(drawings)


def shape_sources(dataset: Dataset, place: Path) -> set[Path]:
    """The files that the dataset's shapes are read from, and none where they are unreadable."""
    with suppress(BagstudioError):
        return _sources(dataset, place).files
    return set()


def _to_train_on(
    dataset: Dataset, drawings: dict[int, Drawing], painted: Collection[int] = ()
) -> tuple[Dataset, dict[int, Drawing]]:
    """Drawings that show every object also label their images, and what lies around the objects.

    The ``painted`` images keep the labels that they have there.
    """
    if not _are_complete(drawings):
        return objects.within_region(dataset, drawings)
    dataset, drawings = objects.within_region(dataset, objects.in_own_words(dataset, drawings))
    dataset = objects.with_image_labels(dataset, drawings)
    blank = {image: one for image, one in drawings.items() if image not in painted}
    return dataset, drawings | objects.with_surroundings(dataset, blank)


def _are_complete(drawings: dict[int, Drawing]) -> bool:
    return any(drawing.complete for drawing in drawings.values())


def _shapes(drawings: dict[int, Drawing]) -> dict[int, tuple[Shape, ...]]:
    return {image: drawing.shapes for image, drawing in drawings.items()}


def with_shapes(dataset: Dataset, *, strict: bool = True, applying: bool = False) -> Dataset:
    """The dataset with the shapes that its recipe names, in the role that it names.

    Unless ``strict``, a file that cannot be read is left out with a note. When ``applying`` a
    model, an image without a file may just be new, and is never taken for good.
    """
    options = image_options(dataset.recipe)
    assert options.shapes is not None
    drawings, notes = _drawings(dataset, Path(options.shapes), strict=strict)
    dataset = dataset.with_notes(*notes)
    if applying:
        drawings = {image: one for image, one in drawings.items() if not one.implied}
    elif bare := sum(one.implied for one in drawings.values()):
        count = counted(bare, "image")
        dataset = dataset.with_notes(f"As in Ultralytics, no file of boxes means good ({count}).")
    role, complete = options.shapes_as or "labels", _are_complete(drawings)
    if role == "bags":
        outlines, owner = _owners(dataset, drawings, unnamed=True)
        return _as_bags(dataset, outlines, np.where(_ignored(outlines, owner), -1, owner))
    # Where some images have labels, the truth must not give the others away.
    if complete and (role == "labels" or not dataset.classes):
        dataset, drawings = objects.within_region(dataset, objects.in_own_words(dataset, drawings))
        dataset = objects.with_image_labels(dataset, drawings)
    elif role == "labels":
        dataset, drawings = objects.within_region(dataset, drawings)
    # Boxes that are trained on can still score the images that are held out.
    if complete or role == "truth":
        dataset = _as_truth(dataset, drawings)
    if role == "truth":
        return dataset
    drawings = objects.with_surroundings(dataset, drawings) if complete else drawings
    return _as_labels(dataset, _marks(*_owners(dataset, drawings)), drawings)


def _owners(
    dataset: Dataset, drawings: dict[int, Drawing], *, unnamed: bool = False, touching: bool = False
) -> tuple[list[tuple[int, Outline]], Array]:
    """The outlines with their images, and for each instance the topmost on it, or -1.

    ``unnamed`` includes those without a class. With ``touching``, one pixel marks an instance.
    """
    outlines: list[tuple[int, Outline]] = []
    owner = np.full(dataset.bags.n_instances, -1)
    assert dataset.bags.boxes is not None
    for image, rows in enumerate(dataset.rows_by_source()):
        boxes = dataset.bags.boxes[rows]
        for outline in drawings[image].outlines if image in drawings else ():
            if not (outline.label or outline.ignored or unnamed):
                continue
            if touching:
                covered = iter([objects.touched(outline, dataset.sources[image], boxes)])
            else:
                covered = (shape.covers(boxes) for shape in outline.shapes)
            for some in covered:
                checkpoint()
                owner[rows[some]] = len(outlines)
            outlines.append((image, outline))
    return outlines, owner


def _marks(outlines: list[tuple[int, Outline]], owner: Array) -> Texts:
    return Texts.of([*(outline.label for _, outline in outlines), None])[owner]


def _ignored(outlines: list[tuple[int, Outline]], owner: Array) -> Array:
    return np.asarray(np.array([*(outline.ignored for _, outline in outlines), False])[owner])


def _drawings(
    dataset: Dataset, place: Path, *, strict: bool
) -> tuple[dict[int, Drawing], list[str]]:
    """What was drawn on each image that has a file, and notes on what was left out."""
    sources = _sources(dataset, place)
    pages: dict[Path, list[int]] = defaultdict(list)
    for image, path in enumerate(_paths(dataset)):
        if path in sources.readers:
            pages[path].append(image)
    found, faults, unused = {}, [], 0
    rows = dataset.rows_by_source()
    for done, (path, images) in enumerate(pages.items()):
        report("Reading shapes", done, len(pages))
        first = dataset.sources[images[0]]
        try:
            drawing = sources.readers[path](first)
        except BagstudioError as error:
            faults.append(error)
            if strict or len(faults) == len(pages):
                raise faults[0] from None
            continue
        usable = _usable(drawing.outlines, dataset, rows[images[0]])
        unused += len(drawing.outlines) - len(usable)
        planes = planes_of(first) if len(images) > 1 or first.page else []
        # Boxes know no pages, and say nothing of those after the first.
        for image in images[:1] if drawing.complete else images:
            plane = planes[dataset.sources[image].page] if len(planes) > 1 else None
            own = tuple(outline for outline in usable if plane in (None, outline.plane))
            found[image] = replace(drawing, outlines=own)
    notes = list(sources.notes)
    if _are_complete(found) and (bare := len(set(_paths(dataset))) - len(pages)):
        notes.append(f"The {sources.format} files say nothing of {counted(bare, 'image')}.")
    if faults:
        count = counted(len(faults), "file")
        notes.append(Message(f"Left out the shapes in {count}.", faults[0].message))
    if unused:
        cause = f"Left out {counted(unused, 'QuPath detection')}."
        notes.append(Message(cause, "To label cells, give their masks with {objects}."))
    return found, notes


def _sources(dataset: Dataset, place: Path) -> BoxFiles:
    """The images' LabelMe or GeoJSON files, else their boxes."""
    paths, encoding = _paths(dataset), dataset.recipe.encoding
    alone = place.is_file() and len(set(paths)) == 1
    files = [place] * len(paths) if alone else Companions(place, SUFFIXES).paired(paths)
    named = {n: file for n, file in enumerate(files) if file and file.suffix.lower() in SUFFIXES}
    readers = {
        paths[n]: partial(read_drawing, file, encoding=encoding) for n, file in named.items()
    }
    drawn = BoxFiles("LabelMe or GeoJSON", dict(readers), set(named.values()))
    for image, file in list(named.items())[:1]:
        # Other JSON files may be named like the images too.
        with suppress(InputError):
            if not box_format(file) and read_drawing(file, dataset.sources[image], encoding):
                return drawn
    found = box_files(place, paths, encoding) or drawn
    if not found.readers:
        raise InputError(
            f"No file of shapes in {place} is named like an image, or names one. Give the shapes "
            "of a.jpg the name a.json (LabelMe), a.geojson, a.xml (Pascal VOC) or a.txt (YOLO), "
            "or list a.jpg in a COCO file."
        )
    return found


def _paths(dataset: Dataset) -> list[Path]:
    return [ref.path or Path(ref.name) for ref in dataset.sources]


def _usable(outlines: Sequence[Outline], dataset: Dataset, rows: Array) -> list[Outline]:
    """The outlines that can speak for instances. A cell says nothing of the tile around it, and
    what a program found does not overrule what someone drew."""
    options = image_options(dataset.recipe)
    drawn = [outline for outline in outlines if not outline.detection]
    if options.instances not in ("tiles", "superpixels") and options.shapes_as != "bags":
        return list(outlines)
    if any(outline.label for outline in drawn) or not len(rows):
        return drawn
    assert dataset.bags.boxes is not None
    least = np.median(dataset.bags.boxes[rows, 2:].prod(axis=1)) / 2
    return [outline for outline in outlines if not outline.detection or outline.extent >= least]


def _as_labels(dataset: Dataset, marks: Texts, drawings: dict[int, Drawing]) -> Dataset:
    """LabelMe's flags label the bags that have no label yet."""
    bags, frames = dataset.bags, dataset.bags.frames
    assert frames is not None
    given = [dataset.labels.bag_label(bag) for bag in range(len(bags))]
    flags = [drawings.get(image, Drawing(())).flags for image in frames[bags.offsets[:-1]].tolist()]
    several = any(len(some) > 1 for some in flags)
    for bag, some in enumerate(flags):
        if given[bag] is None and some:
            given[bag] = some if several else some[0]
    labels = Labels.build(bags.offsets, given, classes={*dataset.classes, *marks.values})
    labels = replace(labels, instances=marks.codes_in(labels.classes.tolist()))
    return replace(dataset, labels=labels)


def _as_truth(dataset: Dataset, drawings: dict[int, Drawing]) -> Dataset:
    """What no shape covers is background, on an image with shapes or in a background bag."""
    outlines, owner = _owners(dataset, drawings, touching=_are_complete(drawings))
    marks, ignored = _marks(outlines, owner), _ignored(outlines, owner)
    assert dataset.bags.frames is not None
    drawn_on = np.isin(dataset.bags.frames, list(drawings))
    background = dataset.background or find_background(marks.values) or IMPLICIT
    values = tuple(dict.fromkeys([*marks.values, background]))
    if background in dataset.classes:
        plain = dataset.labels.codes == dataset.classes.index(background)
        drawn_on = drawn_on | plain[dataset.bags.bag_of]
    codes = np.where(drawn_on & ~ignored & (marks.codes < 0), values.index(background), marks.codes)
    return replace(dataset, truth=Texts(codes.astype(np.int32), values))


def _as_bags(dataset: Dataset, outlines: list[tuple[int, Outline]], owner: Array) -> Dataset:
    """Each outline is a bag with its class, else its image's. Bags of one image stay together."""
    rows = np.flatnonzero(owner >= 0)
    if not len(rows):
        place = image_options(dataset.recipe).shapes
        raise InputError(f"No shape in {place} lies on its image's tiles.")
    rows = rows[np.argsort(owner[rows], kind="stable")]
    used, sizes = np.unique(owner[rows], return_counts=True)
    offsets = offsets_of(sizes)
    like = dataset.bags.bag_of[rows[offsets[:-1]]]
    names: list[str] = []
    counts: Counter[int] = Counter()
    given = []
    for number, bag in zip(used, like, strict=True):
        image, outline = outlines[number]
        counts[image] += 1
        names.append(f"{dataset.sources[image].name} #{counts[image]} {outline.name or ''}".strip())
        given.append(outline.label or dataset.labels.bag_label(bag))
    if dataset.bags.groups is None:
        dataset = dataset.with_groups(dataset.named_groups, "image")
    parts = dataset.regroup(rows, offsets, names=tuple(names), like=like)
    return replace(parts, labels=Labels.build(offsets, given))

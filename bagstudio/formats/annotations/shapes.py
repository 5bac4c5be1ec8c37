"""Take shapes drawn in other programs as instance labels, as truth or as bags."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.background import IMPLICIT, find_background
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.progress import checkpoint, report
from bagstudio.core.shapes import Shape
from bagstudio.core.texts import Texts
from bagstudio.formats.annotations.shape_files import SUFFIXES, Drawing, Outline, read_drawing
from bagstudio.media.images.instances.layout import rows_by_image
from bagstudio.media.images.io.files import Companions
from bagstudio.media.images.options import image_options


def shapes_of(dataset: Dataset) -> dict[int, tuple[Shape, ...]]:
    """The shapes behind the dataset's imported instance labels, by position in its images."""
    options = image_options(dataset.recipe)
    if options.shapes is None or options.shapes_as not in (None, "labels"):
        return {}
    return shapes_in(dataset, Path(options.shapes))


def shapes_in(dataset: Dataset, place: Path) -> dict[int, tuple[Shape, ...]]:
    """The shapes that a folder or a file holds for the dataset's images."""
    return {image: drawing.shapes for image, drawing in _drawings(dataset, place).items()}


def with_shapes(dataset: Dataset) -> Dataset:
    """The dataset with the shapes that its recipe names, in the role that it names."""
    options = image_options(dataset.recipe)
    assert options.shapes is not None
    drawings = _drawings(dataset, Path(options.shapes))
    outlines: list[tuple[int, Outline]] = []
    role = options.shapes_as or "labels"
    owner = np.full(dataset.bags.n_instances, -1)
    drawn_on = np.zeros(len(owner), bool)
    assert dataset.bags.boxes is not None
    for image, rows in enumerate(rows_by_image(dataset)):
        drawn_on[rows] = image in drawings
        boxes = dataset.bags.boxes[rows]
        for outline in drawings[image].outlines if image in drawings else ():
            if outline.label or role == "bags":
                for shape in outline.shapes:
                    checkpoint()
                    owner[rows[shape.covers(boxes)]] = len(outlines)
                outlines.append((image, outline))
    if role == "bags":
        return _as_bags(dataset, outlines, owner)
    marks = Texts.of([*(outline.label for _, outline in outlines), None])[owner]
    if role == "truth":
        return _as_truth(dataset, marks, drawn_on)
    return _as_labels(dataset, marks, drawings)


def _drawings(dataset: Dataset, place: Path) -> dict[int, Drawing]:
    files, found = Companions(place, SUFFIXES), {}
    for image, ref in enumerate(dataset.images):
        report("Reading shapes", image, len(dataset.images))
        alone = place.is_file() and len(dataset.images) == 1
        if path := place if alone else files.one_of(ref.path or Path(ref.name)):
            found[image] = read_drawing(path, ref)
    if not found:
        raise InputError(
            f"No file of shapes in {place} is named like an image. "
            "Give the shapes of a.jpg the name a.json or a.geojson."
        )
    return found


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


def _as_truth(dataset: Dataset, marks: Texts, drawn_on: Array) -> Dataset:
    """What no shape covers is background, on an image with shapes or in a background bag."""
    background = dataset.background or find_background(marks.values) or IMPLICIT
    values = tuple(dict.fromkeys([*marks.values, background]))
    if background in dataset.classes:
        plain = dataset.labels.codes == dataset.classes.index(background)
        drawn_on = drawn_on | plain[dataset.bags.bag_of]
    codes = np.where(drawn_on & (marks.codes < 0), values.index(background), marks.codes)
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
        names.append(f"{dataset.images[image].name} #{counts[image]} {outline.name or ''}".strip())
        given.append(outline.label or dataset.labels.bag_label(bag))
    if dataset.bags.groups is None:
        dataset = dataset.with_groups(dataset.named_groups, "image")
    parts = dataset.regroup(rows, offsets, names=tuple(names), like=like)
    return replace(parts, labels=Labels.build(offsets, given))

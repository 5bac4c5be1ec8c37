"""What complete drawings, such as a detector's boxes, say of whole images and of their tiles."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import find_background
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.labels import Labels
from bagstudio.core.words import listed
from bagstudio.formats.annotations.drawing import Drawing, Outline, rectangle
from bagstudio.formats.annotations.masks import box_sums
from bagstudio.formats.spelling import class_key
from bagstudio.media.images.options import image_options
from bagstudio.media.images.search_region import has_region, searched_points

#: The class of an image without objects, unless the data has a background already.
GOOD = "good"
_MOST_PIXELS = 1 << 24


def background_of(dataset: Dataset) -> str:
    """Boxes have no say in this: a kind of defect may well be called "other"."""
    named = dataset.background or dataset.recipe.background
    return named or find_background(dataset.classes) or GOOD


def in_own_words(dataset: Dataset, drawings: dict[int, Drawing]) -> dict[int, Drawing]:
    """The drawings with each class spelled in one way, and as the dataset's labels spell it.

    Where those only tell good from faulty, and the boxes on faulty images name kinds, every box
    takes the faulty class.
    """
    background = background_of(dataset)
    spelled = {class_key(name): name for name in (*dataset.classes, background)}
    drawn = [name for drawing in drawings.values() for name in _classes(drawing)]
    faulty = [name for name in dataset.classes if name != background]
    if len(faulty) == 1 and class_key(faulty[0]) not in map(class_key, drawn):
        assert dataset.bags.frames is not None
        is_faulty = dataset.labels.codes == dataset.classes.index(faulty[0])
        images = np.unique(dataset.bags.frames[is_faulty[dataset.bags.bag_of]]).tolist()
        if any(drawings[image].outlines for image in images if image in drawings):
            spelled = dict.fromkeys(map(class_key, drawn), faulty[0]) | spelled
    names = {name: spelled.setdefault(class_key(name), name) for name in drawn}

    def renamed(outline: Outline) -> Outline:
        label = names.get(outline.label or "")
        shapes = tuple(replace(shape, label=label) for shape in outline.shapes)
        return replace(outline, label=label, shapes=shapes)

    return {n: replace(d, outlines=tuple(map(renamed, d.outlines))) for n, d in drawings.items()}


def within_region(
    dataset: Dataset, drawings: dict[int, Drawing]
) -> tuple[Dataset, dict[int, Drawing]]:
    """Leave out the objects that lie outside the search region. A bag that had no others loses its
    class, which would teach a model to find a defect where there is none."""
    options, background = image_options(dataset.recipe), background_of(dataset)
    if not has_region(options):
        return dataset, drawings

    def is_searched(outline: Outline, ref: Source) -> bool:
        scale = min(1.0, (_MOST_PIXELS / (ref.width * ref.height)) ** 0.5)
        left, top, inside = outline.mask(round(ref.width * scale), round(ref.height * scale), scale)
        xy = (np.argwhere(inside)[:, ::-1] + (left + 0.5, top + 0.5)) / scale
        return not len(xy) or bool(searched_points(ref, options, xy).any())

    kept = {
        n: replace(d, outlines=tuple(o for o in d.outlines if is_searched(o, dataset.sources[n])))
        for n, d in drawings.items()
    }

    def has_objects(bag: int, some: dict[int, Drawing]) -> bool:
        own = (some[image] for image in dataset.sources_of(bag) if image in some)
        return any(name != background for drawing in own for name in _classes(drawing))

    bags = range(len(dataset))
    emptied = [bag for bag in bags if has_objects(bag, drawings) and not has_objects(bag, kept)]
    if not emptied or dataset.labels.measured.any() or "proportions" in dataset.labels.given():
        return dataset, kept
    names = listed([dataset.bag_names[bag] for bag in emptied], 3)
    note = f"Not counted as faulty, as all that is marked lies outside the region: {names}."
    return replace(dataset, labels=dataset.labels.hide(np.array(emptied))).with_notes(note), kept


def with_image_labels(dataset: Dataset, drawings: dict[int, Drawing]) -> Dataset:
    """Give each unlabelled bag the classes of its objects, or the background if it has none."""
    background, bags = background_of(dataset), range(len(dataset))
    given = [dataset.labels.bag_label(bag) for bag in bags]
    held: dict[int, list[str]] = {}
    for bag in (bag for bag in bags if given[bag] is None):
        own = [drawings.get(image) for image in dataset.sources_of(bag)]
        names = {name for drawing in own if drawing for name in _classes(drawing)} - {background}
        if names or all(own):
            held[bag] = sorted(names) or [background]
    several = any(len(names) > 1 for names in held.values())
    for bag, found in held.items():
        given[bag] = found if several else found[0]
    labels = Labels.build(dataset.bags.offsets, given, classes={*dataset.classes, background})
    old = dataset.labels.with_classes(labels.classes.tolist())
    recipe = dataset.recipe
    if find_background(labels.classes.tolist()) != background:
        recipe = replace(recipe, background=background)
    labels = replace(labels, instances=old.instances)
    return replace(dataset, labels=labels, background=background, recipe=recipe)


def with_surroundings(dataset: Dataset, drawings: dict[int, Drawing]) -> dict[int, Drawing]:
    """Around an image's objects, mark the instances that are clear of them all as background.

    Those that an object's box only grazes get no label.
    """
    background, marked = background_of(dataset), dict(drawings)
    assert dataset.bags.boxes is not None
    for image, rows in enumerate(dataset.rows_by_source()):
        if image not in drawings or not drawings[image].outlines or not len(rows):
            continue
        drawing, ref = drawings[image], dataset.sources[image]
        reach = np.median(dataset.bags.boxes[rows, 2:], axis=0) / 2 - 0.25
        corners = (np.array(shape.points) for shape in drawing.shapes)
        near = tuple(rectangle(np.vstack([some - reach, some + reach]), None) for some in corners)
        whole = rectangle(np.array([(0, 0), (ref.width, ref.height)]), background)
        below = Outline(None, background, (whole,)), Outline(None, None, near, ignored=True)
        marked[image] = replace(drawing, outlines=(*below, *drawing.outlines))
    return marked


def touched(outline: Outline, ref: Source, boxes: Array) -> Array:
    """Whether each box holds a pixel of the outline, which is how a mask gives truth too."""
    scale = min(1.0, (_MOST_PIXELS / max(outline.extent, 1)) ** 0.5)
    left, top, inside = outline.mask(round(ref.width * scale), round(ref.height * scale), scale)
    ends = np.array([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) * scale - (left, top)
    (x0, y0), (x1, y1) = ends.round().clip(0, inside.shape[::-1]).astype(int).transpose(0, 2, 1)
    return box_sums(inside, x0, y0, x1, y1) > 0


def _classes(drawing: Drawing) -> Iterable[str]:
    return (outline.label for outline in drawing.outlines if outline.label)

"""Shapes and boxes that lie with the images, and are taken without being asked for."""

from dataclasses import replace
from pathlib import Path

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.core.messages import Message
from bagstudio.formats.annotations.box_files import box_files, places_around
from bagstudio.formats.annotations.shape_files import SUFFIXES
from bagstudio.formats.annotations.shapes import with_shapes
from bagstudio.formats.labels.classes import with_background
from bagstudio.media.images.io.names import image_stem
from bagstudio.media.images.options import image_options

_USES = {
    "labels": "are labels to train on",
    "truth": "are truth for scoring",
    "bags": "are the bags",
}


def with_evident_shapes(dataset: Dataset, *, applying: bool) -> Dataset:
    """The dataset with the shapes beside its images, else with the boxes of a detector's data."""
    drawn = dataset if applying else _with_labelme(dataset)
    if image_options(drawn.recipe).shapes is not None:
        return drawn
    try:
        boxed = _with_boxes(dataset, applying)
    except (InputError, TooLargeError) as error:
        return drawn.with_notes(Message("The boxes were left out.", error.message))
    return drawn if boxed is None else boxed


def _with_labelme(dataset: Dataset) -> Dataset:
    """LabelMe keeps its files beside the images. Other JSON files there are no fault."""
    folder = dataset.inputs[0]
    paths = (ref.path for ref in dataset.sources if ref.path)
    names = (
        (path, name) for path in paths for name in (image_stem(path.name), path.stem, path.name)
    )
    files = (path.with_name(name + suffix) for path, name in names for suffix in SUFFIXES)
    first = next((file for file in files if file.is_file()), None)
    if first is None:
        return dataset
    place = folder if folder.is_dir() else first
    if dataset.classes:
        # They may be meant as truth, which must not be trained on.
        cause = f"Files such as {first.name} were not read, as the images have labels."
        remedy = "If they hold shapes, give {shapes:{}}, perhaps with {shapes_as:truth}."
        return dataset.with_notes(Message(cause, remedy, str(place)))
    try:
        dataset = _imported(dataset, place, image_options(dataset.recipe).shapes_as)
        note = Message(
            "The shapes beside the images were imported;", "{shapes:none} turns this off."
        )
    except (InputError, TooLargeError) as error:
        note = Message("The JSON files beside the images were left out.", error.message)
    return dataset.with_notes(note)


def _with_boxes(dataset: Dataset, applying: bool) -> Dataset | None:
    """Boxes are trained on only where nothing else gives labels. Masks are the better truth."""
    options, paths = image_options(dataset.recipe), [r.path for r in dataset.sources if r.path]
    role = options.shapes_as or ("truth" if applying or dataset.classes else "labels")
    if role == "truth" and options.masks is not None and dataset.classes:
        return None
    for place in places_around(dataset.inputs[0]):
        if found := box_files(place, paths, dataset.recipe.encoding):
            also = "label the images and " if role == "truth" and not dataset.classes else ""
            cause = f"The {found.format} boxes in {place.name} {also}{_USES[role]};"
            remedy = "{shapes_as} changes that, and {shapes:none} turns it off."
            return _imported(dataset, place, role, applying).with_notes(Message(cause, remedy))
    return None


def _imported(dataset: Dataset, place: Path, role: str | None, applying: bool = False) -> Dataset:
    recipe = dataset.recipe.having(shapes=str(place), shapes_as=role)
    dataset = with_shapes(replace(dataset, recipe=recipe), strict=False, applying=applying)
    return with_background(dataset, dataset.recipe, applying=applying)

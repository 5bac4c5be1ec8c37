"""A folder of images, or one image. Reading it is quick: nothing is encoded yet."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset, Source
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.core.messages import Message, Option
from bagstudio.core.texts import Texts
from bagstudio.core.words import listed
from bagstudio.formats.annotations.evident import with_evident_shapes
from bagstudio.formats.annotations.masks import with_masks
from bagstudio.formats.annotations.region_file import read_region, region_notes
from bagstudio.formats.annotations.shapes import with_shapes
from bagstudio.formats.labels.classes import with_background
from bagstudio.formats.readers.sources.bags import FOLDERS_HINT, joined_bags, labelled_bags
from bagstudio.formats.readers.sources.files import MAX_FILES, sources_of, with_labels_file
from bagstudio.formats.readers.sources.folder import check_columns
from bagstudio.formats.spelling import NONE, named
from bagstudio.media.files import NEVER_INPUT, find_files
from bagstudio.media.images.instances.regions import has_regions
from bagstudio.media.images.io.companions import mask_folders, masks_among
from bagstudio.media.images.io.files import SUFFIXES, TIFF_SUFFIXES
from bagstudio.media.images.io.headers import refs_of
from bagstudio.media.images.io.intensity import check_depth
from bagstudio.media.images.io.names import UNREAD_IMAGES, image_stem
from bagstudio.media.images.io.unreadable import MAX_PIXELS
from bagstudio.media.images.medium import Images
from bagstudio.media.images.options import ImageOptions, image_options
from bagstudio.media.images.recipe import WHOLE, checked, complete, sample_pixels, with_scale
from bagstudio.media.images.search_region import with_region
from bagstudio.media.unreadable import skipped_notes

PLACES = ("masks", "objects", "shapes", "weights")


def read_images(
    path: Path, options: DataOptions, *, like: tuple[Column, ...] | None = None
) -> Dataset:
    """A bag for each file, unless the options say otherwise.

    ``like`` holds a model's columns. Its label, group and bag columns may then be absent.
    """
    path, applying, given = Path(path).absolute(), like is not None, image_options(options)
    truth = mask_folders(path)
    if named(options.labels) and Path(options.labels or "").is_dir():
        cause = f"{options.labels} is a folder, and a labels file is one table."
        raise InputError(cause, "Give a folder of boxes or shapes with {shapes}.")
    options, notes = _with_companions(path, options.having(**vars(checked(given))), truth)
    own = image_options(options)
    paths, unread = _paths(path, own, truth)
    if masks := masks_among(paths):
        paths = [file for file in paths if file not in masks]
        notes.append(f"Files such as {min(masks).name} are masks, and not input.")
        if given.masks is None and own.masks is None:
            own = replace(own, masks=str(path))
    refs, skipped = sources_of(path, paths, refs_of, "images")
    skipped |= unread
    if has_regions(own) or own.objects:
        # Regions need the whole picture, and a small slide can be decoded whole.
        refs = [replace(ref, slide=False) if _is_small_tiff(ref) else ref for ref in refs]
    own = with_region(own, read_region(own.region, refs), applying=applying)
    notes += region_notes(own, refs)
    recipe = complete(own if applying else with_scale(own, refs), refs)
    if applying:
        check_depth(sample_pixels(refs), recipe)
    dataset = Images.cut(refs, options.having(**vars(recipe)), skip_unusable=True)
    check_columns(dataset, like, path)
    places = map(Path, filter(None, (options.labels, recipe.masks, recipe.objects, recipe.shapes)))
    dataset = replace(
        dataset,
        inputs=tuple(dict.fromkeys((path, *places))),
        notes=(*skipped_notes(skipped), *dataset.notes, *notes, *_scale_notes(refs, recipe)),
    )
    dataset = labelled_bags(_by_file(dataset), applying=applying)
    if recipe.shapes is not None:
        dataset = with_shapes(dataset, applying=applying)
        dataset = with_background(dataset, dataset.recipe, applying=applying)
    elif given.shapes is None:
        dataset = with_evident_shapes(dataset, applying=applying)
    if dataset.labels.kinds.any():
        dataset = replace(dataset, notes=tuple(n for n in dataset.notes if n != FOLDERS_HINT))
    if recipe.masks is not None:
        try:
            dataset = with_masks(dataset, Path(recipe.masks), strict=given.masks is not None)
        except InputError as error:
            if given.masks is not None:
                raise
            dataset = dataset.with_notes(Message("The masks were left out.", error.message))
    return dataset


def _with_companions(
    path: Path, options: DataOptions, truth: list[Path]
) -> tuple[DataOptions, list[str]]:
    """Make the options' paths absolute, and fill those that the folder evidently holds.

    The word ``none`` in place of a path turns that off. ``truth`` are the folders of masks in it.
    """
    beside = {entry.name.lower(): entry for entry in path.iterdir()} if path.is_dir() else {}
    evident: dict[str, tuple[Path | None, str]] = {}
    own = image_options(options)
    options, notes = with_labels_file(path, options)
    if own.shapes_as != "truth":
        evident["masks"] = (
            _evident_masks(path, truth),
            "The masks in {} are truth, only for scoring",
        )
    if own.instances == "objects":
        evident["objects"] = beside.get("objects"), "The objects come from the folder {}"
    places: dict[str, Any] = {}
    for name in PLACES:
        given, (found, use) = options.given().get(name), evident.get(name, (None, ""))
        if given is None and found is not None:
            places[name] = str(found)
            cause = f"{use.format(found.name)};"
            notes.append(Message(cause, "{} turns this off.", Option(name, NONE)))
        else:
            places[name] = str(Path(given).absolute()) if given and named(given) else None
    return options.having(**places), notes


def _evident_masks(path: Path, truth: list[Path]) -> Path | None:
    """The one folder that holds all masks. MVTec's lie beside the folder of its test images."""
    if truth:
        return truth[0] if len(truth) == 1 else path
    beside = path.parent / "ground_truth"
    return beside if path.name.lower() == "test" and beside.is_dir() else None


def _paths(
    path: Path, options: ImageOptions, truth: list[Path]
) -> tuple[list[Path], dict[str, str]]:
    """The image files, and why each image of a kind that has no reader is skipped."""
    if not path.is_dir():
        return [path], {}
    given = [Path(place) for place in (options.masks, options.objects) if place]
    found = find_files(path, {*SUFFIXES, *UNREAD_IMAGES}, [*given, *truth])
    paths = [file for file in found if file.suffix.lower() in SUFFIXES]
    # A camera's raw file beside its JPEG is no further picture.
    stems = {(file.parent, image_stem(file.name)) for file in paths}
    unread = {
        file.relative_to(path).as_posix(): f"bagstudio does not read {kind}; convert it to TIFF"
        for file in found
        if (kind := UNREAD_IMAGES.get(file.suffix.lower()))
        if (file.parent, image_stem(file.name)) not in stems
    }
    if not paths:
        raise InputError(
            f"There are no images in {path}. Choose a folder with JPEG, PNG, TIFF, BMP, PGM or "
            f"WebP files or slides. Folders named {' or '.join(NEVER_INPUT[:2])} are not input."
        )
    if len(paths) > MAX_FILES:
        raise TooLargeError(f"{path} holds over {MAX_FILES:,} images. Choose a part of them.")
    return paths, unread


def _by_file(images: Dataset) -> Dataset:
    """The pages of a file make one bag."""
    refs = images.sources
    whole = image_options(images.recipe).tile == WHOLE
    if whole:
        images = replace(images, instance_names=Texts.of(ref.name for ref in refs))
    if not any(ref.page for ref in refs):
        return images
    root = images.inputs[0] if images.inputs[0].is_dir() else images.inputs[0].parent
    files = Texts.of(ref.path.relative_to(root).as_posix() if ref.path else None for ref in refs)
    joined = joined_bags(images, files)
    return replace(joined, bags=replace(joined.bags, ordered=whole))


def _is_small_tiff(ref: Source) -> bool:
    is_tiff = ref.path is not None and ref.path.suffix.lower() in TIFF_SUFFIXES
    return is_tiff and ref.width * ref.height <= MAX_PIXELS


def _scale_notes(refs: list[Source], recipe: ImageOptions) -> list[str]:
    unknown = [ref.name for ref in refs if not ref.microns_per_pixel]
    if not unknown or recipe.microns_per_pixel is None or recipe.mm_per_pixel is not None:
        return []
    return [
        f"No resolution is stated in {listed(unknown, 5)}, so it is taken to be "
        f"{recipe.microns_per_pixel:.3g} microns per pixel."
    ]

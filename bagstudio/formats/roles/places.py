"""Rows that lie on an image: a point or a box each."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message
from bagstudio.core.progress import report
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed
from bagstudio.formats.labels.matching import match
from bagstudio.formats.readers import qupath
from bagstudio.formats.spelling import filled_down, name_key, named
from bagstudio.formats.table.column_values import required_values
from bagstudio.formats.table.table import Table
from bagstudio.media.images.io import files
from bagstudio.media.images.options import image_options

_CORNERS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("x_min", "y_min", "x_max", "y_max"),
    ("x1", "y1", "x2", "y2"),
    ("x0", "y0", "x1", "y1"),
    ("left", "top", "right", "bottom"),
    ("bbox_1", "bbox_0", "bbox_3", "bbox_2"),
)
_USUAL = (
    *_CORNERS,
    ("x", "y", "width", "height"),
    ("x", "y", "w", "h"),
    ("left", "top", "width", "height"),
    ("x", "y"),
    ("centroid_x", "centroid_y"),
    ("centroid_1", "centroid_0"),
    ("center_x", "center_y"),
    ("centre_x", "centre_y"),
    ("x_center", "y_center"),
    ("cx", "cy"),
)
#: The unit at the end of a name key. ``â`` is what a wrong encoding puts before the sign for micro.
_UNIT = re.compile(r"_?[_(\[](?:(â?μm|um|microns?)|px|pixels?)[)\]]?$")
#: QuPath adds to a file's name that of the picture in it.
_SERIES = re.compile(r"(?i)(?:(?<=\.tif)|(?<=\.tiff)) - (Image ?0|Series [01])$")
_CANVAS = 1000
FARTHEST = 2**30
# An image may leave out this part of its instances, as rounding at its edge does.
_STRAY = 0.05


def guess(table: Table, roles: DataOptions, taken: set[str]) -> DataOptions:
    """Columns such as x and y are a place, not features, only in a table that names images."""
    free = (name for name in table.columns if name not in taken or name in roles.bag)
    stated = table.suggested.image_column
    images = (name for name in free if name == stated or _names_images(table, name))
    image = roles.image_column or next(images, None)
    place = roles.place or table.suggested.place
    if not roles.place and {*place} & {*roles.ignore}:
        place = ()
    if not place and named(image):
        bare = {_UNIT.sub("", key): name for key, name in table.keys.items()} | table.keys
        found = ([bare.get(key, "") for key in keys] for keys in _USUAL)
        place = next((tuple(names) for names in found if all(names) and not taken & {*names}), ())
    return replace(roles, place=place, image_column=image if place else roles.image_column)


def with_places(dataset: Dataset, table: Table, roles: DataOptions) -> Dataset:
    """Give the instances boxes on their images, or on a blank canvas where there is no image."""
    names = [name for name in roles.place if named(name)]
    if not names:
        return dataset
    if len(names) not in (2, 4):
        raise InputError(
            "A position is two columns, or four for a box.",
            "Use {place} for x and y, and for a box also for its width and height.",
        )
    cells = np.column_stack([required_values(table, name, roles) for name in names])
    for name, values in zip(names, cells.T, strict=True):
        if len(wrong := np.flatnonzero(~(abs(values) < FARTHEST))):
            raise table.fault(wrong, name, "{} is no position", "Fill it in, or use {place:none}.")
    cells = cells[dataset.rows].astype(np.float64)
    column = named(roles.image_column)
    pictures = Texts(dataset.bags.bag_of, dataset.bag_names)
    if column is not None:
        pictures = filled_down(table.texts(column))
        if pictures.codes[0] < 0:
            raise table.fault([0], column, "the row names no image", "Fill in its file name.")
        pictures = pictures[dataset.rows]
    folder = Path(roles.image_folder or (table.path if table.path.is_dir() else table.path.parent))
    found = _find_images(pictures.values, folder) if column or roles.image_folder else {}
    absent = [name for name in pictures.values if name not in found]
    if tuple(_UNIT.sub("", name_key(name)) for name in names) in _CORNERS:
        cells[:, 2:] -= cells[:, :2]
    in_microns = bool((unit := _UNIT.search(name_key(names[0]))) and unit[1])
    if in_microns:
        found, notes = with_scales(found, roles)
        dataset = dataset.with_notes(*notes)
        scales = [found[n].microns_per_pixel if n in found else 1 for n in pictures.values]
        cells /= np.array(scales)[pictures.codes, None]
    if qupath.is_export(table):
        from bagstudio.media.images.io.slides import bounds_offset

        origins = [bounds_offset(found[n]) if n in found else (0, 0) for n in pictures.values]
        cells[:, :2] += np.array(origins)[pictures.codes]
    if not found:
        cells[:, :2] -= np.minimum(cells[:, :2].min(axis=0), 0)
    if not in_microns and cells.max() <= 1 and (cells % 1).any():
        # Detectors often give positions as fractions of the image's sides.
        refs = (found.get(name) for name in pictures.values)
        sides = np.array([(ref.width, ref.height) if ref else (_CANVAS, _CANVAS) for ref in refs])
        cells *= np.tile(sides[pictures.codes], len(names) // 2)
    if len(names) == 2:
        side = _point_side(cells, pictures.codes)
        cells = np.column_stack([cells - side / 2, np.full_like(cells, side)])
    dataset = on_images(dataset, cells, pictures, found)
    if column is None or not absent:
        return dataset
    note = Message(
        f"Found no file in {folder} for {counted(len(absent), 'image')} ({listed(absent, 3)}), so "
        "their rows show on a blank canvas.",
        "Name the images' folder with {image_folder}.",
    )
    return dataset.with_notes(note)


def with_scales(
    found: dict[str, Source], options: DataOptions
) -> tuple[dict[str, Source], list[str]]:
    """The images on which positions in microns can be placed, and a note on the others."""
    from bagstudio.media.images.recipe import checked

    given = checked(image_options(options)).microns_per_pixel
    scaled = {
        name: replace(ref, microns_per_pixel=microns)
        for name, ref in found.items()
        if (microns := ref.microns_per_pixel or given)
    }
    if len(scaled) == len(found):
        return scaled, []
    lacking = listed((ref.name for name, ref in found.items() if name not in scaled), 3)
    cause = f"The positions are in microns, and no scale is stated in {lacking}, so they show on a"
    return scaled, [Message(f"{cause} blank canvas.", "Give it with {microns_per_pixel}.")]


def on_images(dataset: Dataset, boxes: Array, pictures: Texts, found: dict[str, Source]) -> Dataset:
    """``pictures`` names each instance's image. One that is not ``found`` just holds its boxes."""
    boxes = np.maximum(np.rint(boxes), (0, 0, 1, 1)).astype(np.int32)
    extents = np.ones((len(pictures.values), 2), np.int32)
    for axis in (0, 1):
        np.maximum.at(extents[:, axis], pictures.codes, boxes[:, axis] + boxes[:, axis + 2])
    if foreign := _too_small(boxes, pictures, found):
        cause = f"Many positions lie outside {listed((found[name].name for name in foreign), 3)},"
        remedy = "Name the right images' folder with {image_folder}."
        dataset = dataset.with_notes(Message(f"{cause} so they show on a blank canvas.", remedy))
        found = {name: ref for name, ref in found.items() if name not in foreign}
    images = tuple(
        found.get(name) or Source(name, None, width, height)
        for name, (width, height) in zip(pictures.values, extents.tolist(), strict=True)
    )
    bags = replace(dataset.bags, boxes=boxes, frames=pictures.codes.astype(np.int32))
    return replace(dataset, bags=bags, sources=images, medium="images")


def _too_small(boxes: Array, pictures: Texts, found: dict[str, Source]) -> list[str]:
    """The images that only share their name with the right ones, or are reduced copies of them.
    Nothing could be found on the part that they lack."""
    refs = (found.get(name) for name in pictures.values)
    sizes = np.array([(ref.width, ref.height) if ref else (np.inf, np.inf) for ref in refs])
    outside = (boxes[:, :2] >= sizes[pictures.codes]).any(axis=1)
    many = np.bincount(pictures.codes, outside) > _STRAY * np.bincount(pictures.codes)
    return [pictures.values[code] for code in np.flatnonzero(many)]


def _point_side(points: Array, frames: Array) -> int:
    """A side for the box around a point: about half of the spacing on a typical image."""
    counts = np.bincount(frames)
    spacing = np.ptp(points, axis=0).max() / np.sqrt(np.median(counts[counts > 0]))
    return 2 * int(np.clip(spacing / 4, 2, 16))


def _names_images(table: Table, name: str) -> bool:
    cells = table.texts(name).values[:20] if isinstance(table.columns[name], Texts) else ()
    return bool(cells) and all(files.is_image(Path(cell[-100:])) for cell in cells)


def _find_images(names: Sequence[str], folder: Path) -> dict[str, Source]:
    from bagstudio.media.images.io.headers import refs_of

    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.", "Check {image_folder}.")
    # Path.is_file raises on a name that is too long.
    paths = {name: folder / name for name in names if os.path.isfile(folder / name)}  # noqa: PTH113
    if others := [name for name in names if name not in paths]:
        every = files.find_images(folder)
        relative = [path.relative_to(folder).as_posix() for path in every]
        keys = [_SERIES.sub("", name) for name in others]
        matches = match(keys, relative, folder.resolve().as_posix())
        paths |= {name: every[at] for name, at in zip(others, matches.bags, strict=True) if at >= 0}
    found = {}
    for done, (name, path) in enumerate(paths.items()):
        report("Opening images", done, len(paths))
        found[name] = replace(refs_of(path.absolute(), name)[0], name=name)
    return found

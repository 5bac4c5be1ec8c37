"""The part of every image that is trained on and searched.

It is a bitmap that is stretched over each image. A recipe holds it as a PNG in a data URL, so a
model needs no file.
"""

import math
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError, explained
from bagstudio.core.shapes import Shape, polygon_pixels
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.io.pixels import Picture
from bagstudio.media.images.io.resample import Region, Size
from bagstudio.media.images.options import ImageOptions

PREFIX = "data:image/png;base64,"
_MAX_PIXELS = 1 << 25
#: A tile's share of the region is judged on this many samples a side.
_SAMPLES = 8
#: Scaling an image mixes pixels from up to this far away into each.
_BLUR = 2


def region_of_mask(inside: Array) -> str:
    """The value of the option ``region`` for a mask of any size."""
    step = math.ceil(math.sqrt(inside.size / _MAX_PIXELS))
    inside = inside[step // 2 :: step, step // 2 :: step] != 0
    if not inside.any():
        raise InputError("The search region is empty. Mark the part that is to be searched.")
    data = BytesIO()
    Image.fromarray(inside).save(data, "PNG")
    return PREFIX + b64encode(data.getvalue()).decode()


def region_of_shapes(ref: Source, shapes: Sequence[Shape], holes: Sequence[Shape] = ()) -> str:
    """The value of the option ``region`` for shapes drawn on an image, less its ``holes``."""
    step = math.ceil(math.sqrt(ref.width * ref.height / _MAX_PIXELS))
    size = math.ceil(ref.width / step), math.ceil(ref.height / step)
    box = 0, 0, ref.width, ref.height
    return region_of_mask(shape_pixels(shapes, box, size) & ~shape_pixels(holes, box, size))


def shape_pixels(shapes: Sequence[Shape], box: Region, size: Size) -> Array:
    """Whether the centre of each pixel lies in a shape, on a ``box`` that is scaled to ``size``."""
    inside = np.zeros(size[::-1], bool)
    xs, ys = _centres(box, size)
    for shape in shapes:
        points = np.array(shape.points, float)
        low, high = points.min(axis=0) - shape.radius, points.max(axis=0) + shape.radius
        columns, rows = (
            slice(*np.searchsorted(line, [low[axis], high[axis] + 1e-9]))
            for axis, line in enumerate([xs, ys])
        )
        if shape.kind == "polygon":
            placed = (points - box[:2]) * size / box[2:] - (columns.start, rows.start)
            inside[rows, columns] |= polygon_pixels(placed, inside[rows, columns].shape)
        else:
            grid = np.stack(np.meshgrid(xs[columns], ys[rows]), axis=-1)
            inside[rows, columns] |= shape.contains(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    return inside


def has_region(recipe: ImageOptions) -> bool:
    return recipe.region is not None and recipe.region.startswith(PREFIX)


def is_same_region(one: ImageOptions, other: ImageOptions) -> bool:
    """Whether two recipes search the same pixels, however their bitmaps were compressed."""
    if one.region == other.region:
        return True
    first, second = region_bitmap(one), region_bitmap(other)
    return first is not None and second is not None and np.array_equal(first, second)


def hides_outside(recipe: ImageOptions) -> bool:
    """Whether the encoder gets a ``SearchedPicture``, and not the image as it is."""
    return has_region(recipe) and recipe.outside == "hide"


def with_region(recipe: ImageOptions, region: str | None, *, applying: bool) -> ImageOptions:
    """The recipe with this region, and with what the encoder sees outside it settled.

    Training hides the outside. A model that was trained on whole images has never seen a border
    drawn out, and would take it for a defect, so when ``applying`` it the outside is kept.
    """
    recipe = replace(recipe, region=region)
    if not has_region(recipe):
        return recipe if applying else replace(recipe, outside=None)
    return replace(recipe, outside=recipe.outside or ("keep" if applying else "hide"))


def region_bitmap(recipe: ImageOptions) -> Array | None:
    """The region at the size at which it was given, or None if all of each image is searched."""
    return _decoded(recipe.region) if has_region(recipe) else None


def searched(
    ref: Source, recipe: ImageOptions, box: Region | None = None, size: Size | None = None
) -> Array | None:
    """Whether each pixel is searched, or None if there is no region.

    ``box`` is the x, y, width and height of a part of the image, and ``size`` the width and height
    that it is scaled to. By default they are the whole image, at full resolution.
    """
    if (bitmap := region_bitmap(recipe)) is None:
        return None
    box = box or (0, 0, ref.width, ref.height)
    xs, ys = _centres(box, size or box[2:])
    height, width = bitmap.shape
    rows = (ys * height / ref.height).astype(int).clip(0, height - 1)
    return np.asarray(bitmap[rows][:, (xs * width / ref.width).astype(int).clip(0, width - 1)])


def searched_points(ref: Source, recipe: ImageOptions, xy: Array) -> Array:
    """Whether each (x, y) on an image is searched."""
    if (bitmap := region_bitmap(recipe)) is None:
        return np.ones(len(xy), bool)
    size = np.array(bitmap.shape[::-1])
    x, y = (xy * size / (ref.width, ref.height)).astype(int).clip(0, size - 1).T
    return np.asarray(bitmap[y, x])


def searched_tiles(ref: Source, recipe: ImageOptions, grid: TileGrid) -> Array:
    """(rows, columns): the tiles that lie half in the region, or less where it is narrow."""
    from scipy.ndimage import maximum_filter

    (rows, columns), samples = grid.shape, min(grid.side, _SAMPLES)
    box = 0, 0, columns * grid.side, rows * grid.side
    inside = searched(ref, recipe, box, (columns * samples, rows * samples))
    if inside is None or len(grid) == 1:
        return np.ones(grid.shape, bool)
    shares = inside.reshape(rows, samples, columns, samples).sum(axis=(1, 3), dtype=np.int16)
    return np.asarray((shares > 0) & (2 * shares >= maximum_filter(shares, 3)))


class SearchedPicture(Picture):
    """A picture in which the region's border pixels are drawn out over all that lies outside it.

    An encoder lets far pixels speak for a tile, so a fixture that differs between good and faulty
    photos would give their labels away. A plain fill would add an edge, and a mirror image bends
    lines; both look like defects.
    """

    def __init__(self, ref: Source, recipe: ImageOptions) -> None:
        super().__init__(ref, recipe)
        self._ref = ref

    def read(self, region: Region, size: Size) -> Array:
        pixels, inside = super().read(region, size), searched(self._ref, self._recipe, region, size)
        if inside is None or inside.all() or not inside.any():
            return pixels
        sources = _nearest_inside(inside.tobytes(), inside.shape)
        return np.asarray(pixels.reshape(-1, pixels.shape[2])[sources])


@lru_cache(maxsize=16)
def _nearest_inside(mask: bytes, shape: tuple[int, int]) -> Array:
    """For each pixel, the flat position of the nearest one inside the mask."""
    from scipy.ndimage import binary_erosion, distance_transform_edt

    inside = np.frombuffer(mask, bool).reshape(shape)
    pure = binary_erosion(inside, np.ones((2 * _BLUR + 1,) * 2), border_value=1)
    inside = pure if pure.any() else inside
    nearest = distance_transform_edt(~inside, return_distances=False, return_indices=True)
    return np.asarray(np.ravel_multi_index(nearest, shape), np.int32)


@lru_cache(maxsize=2)
def _decoded(region: str) -> Array:
    damage = OSError, ValueError, SyntaxError, Image.DecompressionBombError
    with explained(damage, "The stored search region is damaged", "Set the region again."):
        picture = Image.open(BytesIO(b64decode(region.removeprefix(PREFIX))), formats=["PNG"])
        return np.asarray(picture.convert("1"))


def _centres(box: Region, size: Size) -> tuple[Array, Array]:
    xs, ys = (box[a] + (np.arange(size[a]) + 0.5) * box[a + 2] / size[a] for a in (0, 1))
    return xs, ys

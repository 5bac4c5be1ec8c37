"""Where an image's instances lie."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.errors import TooLargeError
from bagstudio.core.messages import Message
from bagstudio.media.encoding import cache
from bagstudio.media.images.instances.regions import boxes_of, has_regions, regions_of
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.instances.tissue import tissue_tiles
from bagstudio.media.images.options import ImageOptions
from bagstudio.media.images.search_region import searched_tiles
from bagstudio.media.unreadable import UnreadableError, existing_path

MAX_TILES = 50_000_000


def instance_boxes(ref: Source, recipe: ImageOptions) -> Array:
    """x, y, width and height of each instance, in the order of its features."""
    if has_regions(recipe):
        return boxes_of(regions_of(ref, recipe))
    return TileGrid.of(ref, recipe).boxes(np.flatnonzero(kept_tiles(ref, recipe)))


def kept_tiles(ref: Source, recipe: ImageOptions) -> Array:
    """(rows, columns): the tiles that are instances, which leaves out a slide's glass and all
    that lies outside the search region."""
    grid = TileGrid.of(ref, recipe)
    check_count(len(grid), ref.name)
    inside = searched_tiles(ref, recipe, grid)
    if not inside.any():
        raise UnreadableError(ref.path, "the search region is too small to hold a tile of it")
    if not skips_glass(ref, recipe):
        return inside
    key = cache.key_of("tissue", ref.digest, grid.side)
    kept = inside & cache.cached_array(key, lambda: tissue_tiles(existing_path(ref), grid))
    if not kept.any():
        raise UnreadableError(
            ref.path, Message("no tissue was found on it;", "{glass:keep} takes all of it")
        )
    return kept


def skips_glass(ref: Source, recipe: ImageOptions) -> bool:
    return ref.slide and recipe.glass != "keep" and isinstance(recipe.tile, int)


def check_count(count: int, what: str) -> None:
    if count > MAX_TILES:
        raise TooLargeError(
            f"{what} would have {count:,} tiles, and the limit is {MAX_TILES:,}.",
            "Set {tile} to a larger size.",
        )

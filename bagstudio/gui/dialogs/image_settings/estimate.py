"""What the dialog shows for a choice of settings. It is worked out off the window's thread."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.gui.option_names import in_window
from bagstudio.media.encoding.weights import Download
from bagstudio.media.images.encoders.catalogue import encoder_for
from bagstudio.media.images.encoders.runtime import Pretrained
from bagstudio.media.images.features.cost_estimate import Estimate, estimate
from bagstudio.media.images.instances.layout import skips_glass
from bagstudio.media.images.instances.regions import has_regions, regions_of
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.instances.tissue import LEAST_SHARE, glass_colour, stained
from bagstudio.media.images.io.intensity import COLOUR, chosen_channels
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.io.resample import Region, resized
from bagstudio.media.images.medium import Images
from bagstudio.media.images.options import ImageOptions
from bagstudio.media.images.recipe import complete, sample_pixels

#: The preview shows at most this many tiles across, or its lines would hide the picture.
MOST_TILES = 48


@dataclass(frozen=True)
class Survey:
    """What some settings would give: a complete recipe, its cost and a preview.

    ``picture`` is RGB with the instances outlined; without one, ``caption`` says why.
    """

    recipe: ImageOptions
    estimate: Estimate
    download: Download | None
    picture: Array | None
    caption: str
    images: int


def survey(refs: Sequence[Source], shown: int, options: ImageOptions, side: int) -> Survey:
    recipe = complete(options, refs)
    cost, encoder = estimate(refs, recipe), encoder_for(recipe)
    if recipe.weights and isinstance(encoder, Pretrained) and not encoder.graphs():
        encoder.download.fetch(recipe.weights)
    for sample in sample_pixels(refs[shown : shown + 1]) if recipe.channels != COLOUR else ():
        chosen_channels(sample, recipe, refs[shown].path)
    try:
        picture, caption = _outlined(refs[shown], recipe, side)
    except InputError as error:
        picture, caption = None, in_window(error.message)
    download = Images.download_for(DataOptions.of(vars(recipe)))
    return Survey(recipe, cost, download, picture, caption, len(refs))


def _outlined(ref: Source, recipe: ImageOptions, side: int) -> tuple[Array, str]:
    grid = TileGrid.of(ref, recipe)
    x, y, width, height = region = _region(ref, recipe, grid)
    size = tuple(max(round(length * side / max(width, height)), 1) for length in (width, height))
    pixels = np.array(resized(display(ref, recipe, region, side), (size[0], size[1])))
    rows = y + np.arange(size[1]) * height // size[1]
    columns = x + np.arange(size[0]) * width // size[0]
    if has_regions(recipe):
        owner = regions_of(ref, recipe)[np.ix_(rows, columns)]
    else:
        owner = (rows // grid.side)[:, None] * grid.shape[1] + columns // grid.side
    if skips_glass(ref, recipe):
        tissue = stained(pixels, glass_colour(display(ref, recipe, max_side=256)))
        places = np.unique(owner, return_inverse=True)[1].reshape(owner.shape)
        shares = np.bincount(places.ravel(), tissue.ravel()) / np.bincount(places.ravel())
        owner = np.where(shares[places] >= LEAST_SHARE, owner, -1)
    lines = np.zeros(owner.shape, bool)
    lines[1:] = owner[1:] != owner[:-1]
    lines[:, 1:] |= owner[:, 1:] != owner[:, :-1]
    ink = (255, 221, 0) if pixels.mean() < 150 else (0, 60, 160)
    pixels[lines] = pixels[lines] // 3 + np.array(ink) * 2 // 3
    caption = f"{ref.width:,} × {ref.height:,} pixels"
    if (width, height) != (ref.width, ref.height):
        caption += f", of which {width:,} × {height:,} are shown"
    return pixels, caption


def _region(ref: Source, recipe: ImageOptions, grid: TileGrid) -> Region:
    """The middle of a photo, or a slide's most typical tissue, in whole tiles."""
    extent = np.array([ref.width, ref.height])
    size, centre = np.minimum(extent, MOST_TILES * grid.side), extent // 2
    if ref.slide:
        overview = display(ref, recipe, max_side=256)
        found = np.argwhere(stained(overview, glass_colour(overview)))[:, ::-1]
        if len(found):
            nearest = np.abs(found - np.median(found, axis=0)).sum(axis=1).argmin()
            centre = found[nearest] * extent // overview.shape[1::-1]
    x, y = (np.clip(centre - size // 2, 0, extent - size) // grid.side * grid.side).tolist()
    return x, y, int(size[0]), int(size[1])

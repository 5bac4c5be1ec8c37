"""What encoding some images will take, without opening them."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass

from bagstudio.core.dataset import Source
from bagstudio.media.encoding import cache
from bagstudio.media.images.encoders.catalogue import encoder_for
from bagstudio.media.images.features.image_features import (
    encoded_grid,
    feature_names,
    whole_patches,
)
from bagstudio.media.images.features.windows import window_plan
from bagstudio.media.images.instances.layout import check_count, skips_glass
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.io.intensity import channel_count
from bagstudio.media.images.options import ImageOptions
from bagstudio.media.images.recipe import WHOLE

PIXELS_DECODED_PER_SECOND = 60e6


@dataclass(frozen=True)
class Estimate:
    """The size and cost of encoding. ``at_most`` marks an upper bound, which counts a slide's glass
    or the space between objects."""

    instances: int
    seconds: float
    disk_bytes: int
    at_most: bool


def estimate(refs: Sequence[Source], recipe: ImageOptions) -> Estimate:
    encoder = encoder_for(recipe)
    instances = sum(len(TileGrid.of(ref, recipe)) for ref in refs)
    check_count(instances * (not any(ref.slide for ref in refs)), "These images")
    tiles = len(refs) * whole_patches(encoder)
    if recipe.tile != WHOLE:
        sides = (encoded_grid(ref, recipe).shape for ref in refs)
        tiles = sum(
            math.prod((*window_plan(rows, encoder), *window_plan(columns, encoder)))
            for rows, columns in sides
        )
    seconds = tiles * math.ceil(channel_count(recipe) / 3) / encoder.tiles_per_second
    seconds += sum(r.width * r.height for r in refs if not r.slide) / PIXELS_DECODED_PER_SECOND
    return Estimate(
        instances,
        seconds / (os.cpu_count() or 1) ** 0.7,
        instances * len(feature_names(recipe)) * cache.DTYPE.itemsize,
        recipe.instances == "objects" or any(skips_glass(ref, recipe) for ref in refs),
    )

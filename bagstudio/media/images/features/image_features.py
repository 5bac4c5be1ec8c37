"""One image's features: what they depend on, and how they are computed."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.media.encoding.features import SourceFeatures
from bagstudio.media.encoding.network import Network
from bagstudio.media.files import digest
from bagstudio.media.images.encoders.base import Encoder
from bagstudio.media.images.encoders.catalogue import encoder_for, identity_of
from bagstudio.media.images.features.windows import channel_groups, tile_features
from bagstudio.media.images.instances.layout import kept_tiles, skips_glass
from bagstudio.media.images.instances.regions import has_regions, objects_file, regions_of
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.io.intensity import channel_count
from bagstudio.media.images.io.pixels import Picture
from bagstudio.media.images.options import ImageOptions, is_onnx_file
from bagstudio.media.images.recipe import WHOLE
from bagstudio.media.images.search_region import SearchedPicture, has_region, hides_outside

#: A whole image is scaled to about this many patches.
WHOLE_PATCHES = 256
OBJECT_MEASURES = ("log_area", "elongation", "solidity")


def feature_names(recipe: ImageOptions) -> list[str]:
    encoder = encoder_for(recipe)
    width = encoder.whole_width if recipe.tile == WHOLE else encoder.width
    count = width * math.ceil(channel_count(recipe) / 3)
    names = [f"{encoder.name}_{number + 1}" for number in range(count)]
    return [*names, *OBJECT_MEASURES] if recipe.instances == "objects" else names


def whole_patches(encoder: Encoder) -> float:
    """About how many patches the encoder sees of an image that is not cut into tiles."""
    return min(WHOLE_PATCHES, (256 / encoder.patch) ** 2)


def encoded_grid(ref: Source, recipe: ImageOptions) -> TileGrid:
    """The tiles that the encoder sees. A superpixel is averaged over several."""
    grid = TileGrid.of(ref, recipe)
    return replace(grid, side=-(-grid.side // 2)) if recipe.instances == "superpixels" else grid


class ImageFeatures(SourceFeatures[ImageOptions]):
    @classmethod
    def network(cls, options: ImageOptions) -> Network | None:
        encoder = None if is_onnx_file(options.encoder) else encoder_for(options)
        return encoder if isinstance(encoder, Network) else None

    def prepare(self) -> None:
        encoder_for(self.options).prepare()

    @property
    def is_long(self) -> bool:
        return self.source.slide

    def facts(self) -> tuple[object, ...]:
        ref, recipe = self.source, self.options
        cut = [recipe.instances, recipe.tile == WHOLE, TileGrid.of(ref, recipe).side, self.rows]
        if recipe.instances == "objects":
            cut.append(digest(objects_file(ref, recipe)))
        cut.append(skips_glass(ref, recipe))
        cut += [recipe.region] if has_region(recipe) else []
        cut += [recipe.outside] if has_region(recipe) and not hides_outside(recipe) else []
        pixels = recipe.channels, recipe.intensity
        return identity_of(recipe), cut, pixels

    def blocks(self) -> Iterable[Array]:
        ref, recipe, encoder = self.source, self.options, encoder_for(self.options)
        encoder.prepare()
        picture = (SearchedPicture if hides_outside(recipe) else Picture)(ref, recipe)
        if recipe.tile == WHOLE:
            return [_whole(picture, ref, encoder)]
        grid = encoded_grid(ref, recipe)
        if not has_regions(recipe):
            return tile_features(picture, grid, kept_tiles(ref, recipe), encoder)
        regions = regions_of(ref, recipe)
        means = _region_means(picture, grid, regions, encoder)
        return [np.hstack([means, _measures(regions)]) if recipe.instances == "objects" else means]


def _whole(picture: Picture, ref: Source, encoder: Encoder) -> Array:
    scale = math.sqrt(whole_patches(encoder) / (ref.width * ref.height))
    width, height = (min(max(round(side * scale), 1), 64) for side in (ref.width, ref.height))
    size = width * encoder.patch, height * encoder.patch
    pixels = picture.read((0, 0, ref.width, ref.height), size)
    return np.concatenate([encoder.whole(group) for group in channel_groups(pixels)])


def _region_means(picture: Picture, grid: TileGrid, regions: Array, encoder: Encoder) -> Array:
    """Each region's tiles, weighted by how many of its pixels they hold."""
    from scipy.sparse import csc_array

    y, x = np.nonzero(regions >= 0)
    cells = y // grid.side * grid.shape[1] + x // grid.side
    shape = (regions.max() + 1, len(grid))
    shares = csc_array((np.ones(len(cells), np.float32), (regions[y, x], cells)), shape=shape)
    kept = np.diff(shares.indptr) > 0
    shares = shares[:, kept]
    total, start = np.float32(0), 0
    for band in tile_features(picture, grid, kept.reshape(grid.shape), encoder):
        total = total + shares[:, start : start + len(band)] @ band
        start += len(band)
    return np.asarray(total / shares.sum(axis=1)[:, None])


def _measures(regions: Array) -> Array:
    """Each object's ``OBJECT_MEASURES``, which an average over its pixels cannot tell."""
    from skimage.measure import regionprops

    objects = regionprops(regions + 1)
    return np.array([(math.log(one.area), one.eccentricity, one.solidity) for one in objects])

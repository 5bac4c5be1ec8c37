"""Image arrays, read for a model as their files would be."""

from typing import Any

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.formats.annotations.region_file import read_region
from bagstudio.formats.spelling import NONE
from bagstudio.media.encoding.encode import encode_in_memory
from bagstudio.media.images.io.arrays import ArrayImage
from bagstudio.media.images.io.intensity import channel_numbers, check_depth
from bagstudio.media.images.medium import Images
from bagstudio.media.images.options import image_options
from bagstudio.media.images.recipe import checked, sample_pixels
from bagstudio.media.images.search_region import with_region
from bagstudio.media.lookup import medium_of


def read_arrays(source: Any, recipe: DataOptions) -> Dataset:
    """An encoded bag for each picture, named "frame 1" and so on. No file is written.

    ``source`` is one picture, a list of them, or a stack with four axes. ``recipe`` is a model's.
    """
    options = checked(image_options(recipe))
    if options.instances == "objects":
        raise InputError("This model judges objects that label masks outline. Give it files.")
    arrays = source if isinstance(source, list | tuple) or source.ndim == 4 else [source]
    if not len(arrays):
        raise InputError("The stack of arrays holds no picture.")
    colour = channel_numbers(options.channels) is None
    refs = [ArrayImage.of(f"frame {n}", one, colour=colour) for n, one in enumerate(arrays, 1)]
    check_depth(sample_pixels(refs), options)
    own = with_region(options, read_region(options.region, refs), applying=True)
    recipe = recipe.having(region=own.region, outside=own.outside, bag=None, rule=NONE)
    return encode_in_memory(medium_of(Images.cut(refs, recipe)).with_measures())

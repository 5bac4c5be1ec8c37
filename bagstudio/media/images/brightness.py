"""How bright photos are. An encoder hardly sees that, yet a failing lamp hides defects."""

from functools import lru_cache

from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.options import ImageOptions, image_options

_SAMPLED_BAGS, _SIDE = 16, 32


def brightness(dataset: Dataset) -> list[float]:
    """The mean level, from 0 to 1, of the first photo of some evenly spaced bags. Slides, photos
    that are gone and data that is not encoded from photos give none."""
    options = image_options(dataset.recipe)
    if not dataset.sources or options.encoder is None:
        return []
    bags = range(0, len(dataset), -(-len(dataset) // _SAMPLED_BAGS))
    photos = (dataset.sources[dataset.sources_of(bag)[0]] for bag in bags)
    levels = (_level(photo, options.for_display()) for photo in photos if not photo.slide)
    return [level for level in levels if level is not None]


@lru_cache(maxsize=4 * _SAMPLED_BAGS)
def _level(photo: Source, options: ImageOptions) -> float | None:
    try:
        return float(display(photo, options, max_side=_SIDE).mean() / 255)
    except InputError:
        return None

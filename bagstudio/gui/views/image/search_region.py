"""A shape drawn on one photo as the search region of all."""

from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.shapes import Shape
from bagstudio.media.images.options import image_options
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.images.search_region import region_of_mask, searched, shape_pixels

_MAX_SIDE = 4096


def drawn_region(dataset: Dataset, ref: Source, shape: Shape, hole: bool, adding: bool) -> str:
    """The region that is the shape; or the present one without it, or with it added."""
    box, size = (0, 0, ref.width, ref.height), Window.of(ref, None, _MAX_SIDE).shape[::-1]
    drawn = shape_pixels([shape], box, size)
    present = searched(ref, image_options(dataset.recipe), box, size)
    if hole:
        return region_of_mask(~drawn if present is None else present & ~drawn)
    return region_of_mask(drawn | present if adding and present is not None else drawn)

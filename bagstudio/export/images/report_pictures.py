"""The pictures of instances and bags in the report."""

import numpy as np
from PIL import Image

from bagstudio.export.images.overlays import overlaid
from bagstudio.export.results import Results
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.options import image_options


def bag_picture(results: Results, bag: int) -> Image.Image:
    """The bag's first image, under its heatmap."""
    return overlaid(results, results.dataset.images_of(bag)[0], 240)


def instance_picture(results: Results, row: int) -> Image.Image:
    """The instance, with its surroundings."""
    bags = results.dataset.bags
    assert bags.boxes is not None and bags.frames is not None
    ref, (x, y, width, height) = results.dataset.images[bags.frames[row]], bags.boxes[row]
    side = int(min(max(4 * width, 4 * height, 48), max(ref.width, ref.height)))
    across, down = min(side, ref.width), min(side, ref.height)
    left = int(np.clip(x + (width - across) / 2, 0, ref.width - across))
    top = int(np.clip(y + (height - down) / 2, 0, ref.height - down))
    return Image.fromarray(
        display(ref, image_options(results.dataset.recipe), (left, top, across, down), 160)
    )

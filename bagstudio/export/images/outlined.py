"""Pictures on which each finding is outlined and numbered as in findings.csv."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bagstudio.core.arrays import Array
from bagstudio.export.results import Results
from bagstudio.media.images.findings.pieces import finding_raster
from bagstudio.media.images.options import image_options
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.images.search_region import searched
from bagstudio.media.shading import solid

# More numbers than this would hide the picture.
_NUMBERED = 30


def outlined(results: Results, image: int, pixels: Array, window: Window) -> Image.Image:
    """``pixels``, which show a window of an image, with what is not searched dimmed.

    The lines run outside the findings, so that even a small one is not covered, and have a white
    edge, so that they show on any colour.
    """
    from scipy.ndimage import maximum_filter

    dataset, findings, pixels = results.dataset, results.prediction.findings, pixels.copy()
    box = int(window.x), int(window.y), int(window.width), int(window.height)
    inside = searched(
        dataset.sources[image], image_options(dataset.recipe), box, window.shape[::-1]
    )
    if inside is not None:
        pixels[~inside] = pixels[~inside] // 3 + 20
    if findings is None or not (parts := findings.parts_on(image)):
        return Image.fromarray(pixels)
    own, owners = np.array(list(parts)), finding_raster(list(parts.values()), window)
    crowded = results.prediction.counts_findings and len(own) > _NUMBERED
    width = max(1 if crowded else 2, round(max(window.shape) / 600))
    near = maximum_filter(owners, 2 * width + 1)
    pixels[(maximum_filter(near, 2 * max(width // 2, 1) + 1) >= 0) & (near < 0)] = 255
    rim = (near >= 0) & (owners < 0)
    # Where two findings meet, or one meets the picture's edge, the line has to lie inside.
    rim |= (owners >= 0) & (near != owners)
    rim[:width] |= owners[:width] >= 0
    rim[-width:] |= owners[-width:] >= 0
    rim[:, :width] |= owners[:, :width] >= 0
    rim[:, -width:] |= owners[:, -width:] >= 0
    pixels[rim] = solid(results.palette)[findings.codes[own], :3][near[rim]]
    picture = Image.fromarray(pixels)
    if len(own) > 1 and not crowded:
        _number(picture, owners, findings.numbers[own[:_NUMBERED]], 2 * width + 2)
    return picture


def _number(picture: Image.Image, owners: Array, numbers: Array, gap: int) -> None:
    """Write each number above the topmost pixel of its finding, or as near as there is room."""
    from scipy.ndimage import find_objects

    size = max(13, max(picture.size) // 60)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    for at, (number, part) in enumerate(zip(numbers, find_objects(owners + 1), strict=False)):
        if part is not None:
            top = part[0].start
            x = np.clip(np.median(np.flatnonzero(owners[top] == at)), size, picture.width - size)
            y = (
                top - gap
                if top > size + gap
                else min(part[0].stop + gap + size, picture.height - gap)
            )
            left, high, right, low = draw.textbbox((x, y), str(number), font, "ms")
            draw.rectangle((left - 2, high - 2, right + 1, low + 1), "black")
            draw.text((x, y), str(number), "white", font, "ms")

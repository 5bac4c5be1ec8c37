"""Scale pixels of any depth and any number of channels."""

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array

#: x, y, width and height, in the image's pixels at full resolution.
Region = tuple[int, int, int, int]
Size = tuple[int, int]


def resized(pixels: Array, size: Size, box: tuple[float, ...] | None = None) -> Array:
    """(height, width, channels) scaled to ``size``, a width and height: uint8 as such, the rest
    as float32. ``box`` is the part to take: left, top, right and bottom."""
    height, width, channels = pixels.shape
    left, top, right, bottom = box or (0, 0, width, height)
    if pixels.dtype != np.uint8:
        pixels = pixels.astype(np.float32, copy=False)
    if (right - left, bottom - top) == size and left % 1 == top % 1 == 0:
        return pixels[int(top) : int(bottom), int(left) : int(right)]

    def scaled(plane: Array) -> Array:
        part = (left, top, min(right, width), min(bottom, height))
        return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BICUBIC, part, 3))

    if channels == 3 and pixels.dtype == np.uint8:
        return scaled(pixels)
    return np.stack([scaled(pixels[..., channel]) for channel in range(channels)], axis=-1)


def resized_region(pixels: Array, region: Region, size: Size) -> Array:
    """A region scaled as if the whole picture had been, at the cost of the region alone."""
    x, y, width, height = region
    rim = 2 + int(3 * max(width / size[0], height / size[1]))
    left, top = min(rim, x), min(rim, y)
    part = pixels[y - top : y + height + rim, x - left : x + width + rim]
    return resized(part, size, (left, top, left + width, top + height))

"""Pictures that are in memory and in no file, such as a camera's frames."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.media.images.io.intensity import MAX_CHANNELS, on_white
from bagstudio.media.images.io.unreadable import MAX_PIXELS


@dataclass(frozen=True, kw_only=True)
class ArrayImage(Source):
    """A picture with its own ``pixels``, as ``decode`` would give those of a file."""

    pixels: Array = field(compare=False, repr=False)

    @classmethod
    def of(cls, name: str, array: Array, *, colour: bool) -> "ArrayImage":
        """Check and copy an array. In a ``colour`` picture, a second or fourth channel is alpha."""
        channels = array.shape[2] if array.ndim == 3 else 1
        if array.ndim not in (2, 3) or not array.size or channels > (4 if colour else MAX_CHANNELS):
            raise InputError(
                f"The array for {name} has the shape {array.shape}. Give a picture as (height, "
                "width) or (height, width, channels), and several pictures as a list."
            )
        if array.dtype.kind not in "buif":
            raise InputError(f"The array for {name} holds {array.dtype}. Give it as numbers.")
        if array.shape[0] * array.shape[1] > MAX_PIXELS:
            raise InputError(f"The array for {name} is past {MAX_PIXELS // 10**6} megapixels.")
        # A camera's driver fills the same buffer again with the next frame.
        pixels = np.atleast_3d(np.array(array, array.dtype.newbyteorder("="), order="C"))
        if pixels.dtype == bool:
            pixels = pixels * np.uint8(255)
        if colour and channels in (2, 4):
            pixels = np.ascontiguousarray(on_white(pixels))
        digest = hashlib.sha256(f"{pixels.dtype}{pixels.shape}".encode())
        digest.update(pixels.data)
        height, width = pixels.shape[:2]
        return cls(name, None, width, height, digest.hexdigest(), pixels=pixels)

"""Generated pictures for the tests of images."""

import numpy as np
import tifffile
from PIL import Image

from bagstudio.core.data_options import DataOptions
from bagstudio.formats.readers.images.folder import read_images
from bagstudio.media.encoding.encode import encode


def noise(height=48, width=64, channels=3, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, channels), np.uint8)


def save(path, pixels, **keywords):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.squeeze(pixels)).save(path, **keywords)
    return path


def read(path, like=None, **options):
    return read_images(path, DataOptions.of({"encoder": "basic", "tile": 16} | options), like=like)


def features(path, **options):
    return encode(read(path, **options)).bags.X


def scan(side=1024):
    """Tinted glass, with a square of smooth pink tissue from a quarter to a half of the side."""
    pixels = np.full((side, side, 3), (236, 238, 232), np.uint8)
    tissue = Image.fromarray(noise(16, 16) // 4 + np.uint8((170, 70, 140)))
    pixels[side // 4 : side // 2, side // 4 : side // 2] = tissue.resize((side // 4,) * 2)
    return pixels


def save_slide(path, pixels, microns=0.5, subifds=False):
    with tifffile.TiffWriter(path) as file:
        for level in range(3):
            file.write(
                np.asarray(Image.fromarray(pixels).reduce(2**level)),
                tile=(128, 128),
                subifds=2 if subifds and not level else None,
                subfiletype=int(level > 0),
                resolution=(1e4 / microns / 2**level,) * 2,
                resolutionunit="CENTIMETER",
                metadata=None,
            )
    return path

"""Decode a picture, upright, as (height, width, channels) in the file's own depth.

Palettes, alpha and CMYK become grey or RGB. TIFF is in ``tiff``, and slides are in ``slides``.
"""

import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile

from bagstudio.core.arrays import Array
from bagstudio.media.images.io.intensity import full_scale, on_white
from bagstudio.media.images.io.resample import Size
from bagstudio.media.images.io.unreadable import MAX_PIXELS, decoding_errors, too_large

FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "GIF")
TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in TIFF_MARKS


def page_sizes(path: Path) -> list[Size]:
    """The upright width and height of each page, after a quick check that the file is whole."""
    with decoding_errors(path):
        if is_tiff(path):
            from bagstudio.media.images.io import tiff

            return tiff.page_sizes(path)
        with _open(path) as image:
            width, height = image.size
            size = (height, width) if _orientation(image) >= 5 else (width, height)
            # A phone's JPEG may hold further pictures, but those are previews and depth maps.
            pages = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
            if image.format == "PNG":
                image.verify()
            elif image.format not in ("JPEG", "MPO") or not _ends_like_jpeg(path):
                image.draft(None, (1, 1))
                image.load()
        return [size] * pages


def decode(path: Path, page: int = 0, *, shrink: int = 1, mask: bool = False) -> Array:
    """The upright pixels of one page. A JPEG may come up to ``shrink`` times smaller, for speed.

    What is transparent becomes white, or 0 in a ``mask``. A mask keeps its stored values, whatever
    colour table it is shown with.
    """
    with decoding_errors(path):
        if is_tiff(path):
            from bagstudio.media.images.io import tiff

            pixels, alpha, orientation = tiff.read_page(path, page, stored=mask)
        else:
            with _open(path) as image:
                orientation = _orientation(image)
                image.seek(page)
                if shrink > 1:
                    image.draft(None, (-(-image.width // shrink), -(-image.height // shrink)))
                if mask and _indices_count(image):
                    pixels, alpha = np.asarray(image)[..., None], False
                else:
                    pixels, alpha = _pixels(image, path)
    return _upright(_opaque(pixels, mask) if alpha else pixels, orientation)


def read_mask(path: Path, page: int = 0) -> Array:
    """(height, width) whole numbers: 0 outside, and one number for each value or colour inside.

    A mask with a single page serves for every ``page`` of its image.
    """
    pixels = decode(path, page if page and len(page_sizes(path)) > 1 else 0, mask=True)
    if path.suffix.lower() in (".jpg", ".jpeg"):
        return np.asarray(pixels.max(axis=2) > 127, np.uint8)
    plane = pixels[..., 0]
    if plane.dtype.kind == "f":
        plane = np.ceil(np.nan_to_num(plane)).astype(np.int64)
    for channel in range(1, pixels.shape[2]):
        plane = (plane.astype(np.int64) << 16) + pixels[..., channel].astype(np.int64)
    return plane


def _open(path: Path) -> ImageFile:
    try:
        image = Image.open(path, formats=FORMATS)
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise too_large(path)
    return image


def _orientation(image: Image.Image) -> int:
    # The PNG reader's own method would decode the whole picture first.
    value = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    return int(value) if value in range(1, 9) else 1


def _ends_like_jpeg(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-2, 2)
        return file.read() == b"\xff\xd9"


def _pixels(image: ImageFile, path: Path) -> tuple[Array, bool]:
    """The pixels, and whether the last channel is alpha."""
    if image.format == "PNG" and image.tile and ";16" in str(image.tile[0].args):
        # Pillow would cut 16-bit colour down to 8 bits.
        from imagecodecs import png_decode

        pixels = np.atleast_3d(png_decode(path.read_bytes()))
        return pixels, pixels.shape[2] in (2, 4)
    if image.mode in ("I", "I;16", "F"):
        return np.asarray(image, np.float32 if image.mode == "F" else np.uint16)[..., None], False
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    alpha = image.has_transparency_data
    mode += "A" * alpha
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode))), alpha


def _opaque(pixels: Array, mask: bool) -> Array:
    colour, alpha = pixels[..., :-1], pixels[..., -1:]
    if not mask or alpha.min() >= full_scale(pixels.dtype):
        return on_white(pixels)
    return np.where(alpha > 0, np.maximum(colour, 1), 0).astype(pixels.dtype)


def _indices_count(image: ImageFile) -> bool:
    """Whether a mask's stored values say what is inside, whatever colours its palette gives them.

    ImageJ's inverting table shows 0 as white and 255 as black. Only where black stands for a
    value between the two has a program reordered the palette to save space.
    """
    if image.mode != "P" or image.has_transparency_data:
        return False
    black = np.flatnonzero(~np.reshape(image.getpalette() or [], (-1, 3)).any(axis=1))
    used = {index for _, index in image.getcolors() or ()}
    return used.isdisjoint(black[(black > 0) & (black < 255)].tolist())


def _upright(pixels: Array, orientation: int) -> Array:
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)

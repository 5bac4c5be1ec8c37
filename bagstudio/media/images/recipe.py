"""Check the image options, and fill in every guess so that new images are read the same way."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median_high

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError, check_choice
from bagstudio.core.progress import checkpoint
from bagstudio.media.encoding.session import PRECISIONS, usual_precision
from bagstudio.media.images.encoders import catalogue
from bagstudio.media.images.encoders.custom_onnx import CustomOnnx
from bagstudio.media.images.io import intensity
from bagstudio.media.images.io.arrays import ArrayImage
from bagstudio.media.images.io.decode import decode
from bagstudio.media.images.io.scale import MAX_MICRONS, MIN_MICRONS
from bagstudio.media.images.options import ImageOptions, is_onnx_file

WHOLE = "whole"
KINDS = ("tiles", "superpixels", "objects")
MIN_TILE, MAX_TILE = 4, 4096
USUAL_TILES = (8, 12, 16, 20, 24, 32, 48, 64, 96, 128, 192, 256)
#: A slide's default tile holds a few cells.
SLIDE_TILE_MICRONS = 32
SAMPLED_IMAGES = 24


def complete(options: ImageOptions, refs: Sequence[Source]) -> ImageOptions:
    """The options with every unset one but the scale chosen to suit these images."""
    options = _with_encoder(checked(options))
    if not (options.channels and options.intensity):
        samples = sample_pixels(refs)
        options = replace(options, channels=options.channels or intensity.guess_channels(samples))
        levels = options.intensity or intensity.guess_intensity(samples, options)
        options = replace(options, intensity=levels)
    intensity.ranges(options)
    return replace(
        options,
        tile=options.tile or default_tile(refs, options.microns_per_pixel),
        instances=options.instances or ("objects" if options.objects else "tiles"),
    )


def with_scale(options: ImageOptions, refs: Sequence[Source]) -> ImageOptions:
    """The options with tile sizes counted at the images' median scale, unless one is given.

    This is for training data. A model that was trained without a scale goes on counting pixels.
    """
    known = [ref.microns_per_pixel for ref in refs if ref.microns_per_pixel]
    if options.microns_per_pixel is not None or not known:
        return options
    return replace(options, microns_per_pixel=median_high(known))


def checked(options: ImageOptions) -> ImageOptions:
    """The options, with numbers that came as text turned into numbers."""
    tile: int | str | None = None if options.tile is None else str(options.tile).strip().lower()
    if isinstance(tile, str) and tile != WHOLE:
        if not tile.isdecimal() or not MIN_TILE <= int(tile) <= MAX_TILE:
            raise InputError(
                f"The tile '{tile}' is not a size from {MIN_TILE} to {MAX_TILE}, or 'whole'."
            )
        tile = int(tile)
    for name, choices in (
        ("instances", KINDS),
        ("outside", ("hide", "keep")),
        ("glass", ("skip", "keep")),
        ("precision", PRECISIONS),
        ("shapes_as", ("labels", "truth", "bags")),
    ):
        check_choice(name, getattr(options, name), choices)
    if tile == WHOLE and (options.objects or options.instances not in (None, "tiles")):
        raise InputError(
            "A whole image has no superpixels or objects.", "Set {tile} to a size in pixels."
        )
    microns = None
    if options.microns_per_pixel is not None:
        with suppress(ValueError):
            microns = float(options.microns_per_pixel)
        if microns is None or not MIN_MICRONS <= microns <= MAX_MICRONS:
            raise InputError(
                "", "{microns_per_pixel} must be from 0.0001 to 100,000; a 20× scan has 0.5."
            )
    intensity.channel_numbers(options.channels)
    channels = tuple(map(str, options.channels))
    return replace(options, tile=tile, microns_per_pixel=microns, channels=channels)


def default_tile(refs: Sequence[Source], microns_per_pixel: float | None = None) -> int:
    """A tile side that grows with the images: 400 tiles at 320 pixels, 3,000 at 12 megapixels."""
    side = median_high([math.sqrt(ref.width * ref.height) for ref in refs] or [320])
    wanted = 16 * (side / 320) ** 0.6
    if any(ref.slide for ref in refs):
        wanted = min(wanted, SLIDE_TILE_MICRONS / (microns_per_pixel or 0.5))
    return min(USUAL_TILES, key=lambda tile: abs(math.log(tile / wanted)))


def sample_pixels(refs: Sequence[Source]) -> list[Array]:
    """Thinned pixels of some ordinary images, picked by content so that names don't matter."""
    samples = []
    ordinary = sorted((ref for ref in refs if not ref.slide), key=lambda ref: ref.digest)
    for ref in ordinary[:: math.ceil(len(ordinary) / SAMPLED_IMAGES) or 1]:
        checkpoint()
        # A JPEG is always 8-bit grey or colour, and slow to decode.
        if ref.path is not None and ref.path.suffix.lower() in (".jpg", ".jpeg"):
            samples.append(np.zeros((1, 1, 3), np.uint8))
        elif ref.path is not None:
            with suppress(InputError):
                samples.append(_thinned(decode(ref.path, ref.page)))
        elif isinstance(ref, ArrayImage):
            samples.append(_thinned(ref.pixels))
    return samples


def _thinned(pixels: Array) -> Array:
    step = 1 + max(pixels.shape[:2]) // 512
    return pixels[::step, ::step].copy()


def _with_encoder(options: ImageOptions) -> ImageOptions:
    """The options with the encoder's full name, and its precision or hash where it has one."""
    name = str(options.encoder or catalogue.DEFAULT)
    name = str(Path(name).absolute()) if is_onnx_file(name) else name.strip().lower()
    precision = sha256 = None
    if name in catalogue.WITH_PRECISION:
        precision = options.precision or usual_precision()
    elif isinstance(encoder := catalogue.encoder_for(replace(options, encoder=name)), CustomOnnx):
        sha256 = encoder.sha256
    return replace(options, encoder=name, precision=precision, encoder_sha256=sha256)

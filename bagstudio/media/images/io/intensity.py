"""Which channels count, and which values are black and white: the same for every image."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import mode

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import DepthError, InputError
from bagstudio.core.messages import Message
from bagstudio.media.images.options import ImageOptions
from bagstudio.media.unreadable import UnreadableError

#: The picture as it is, grey or RGB.
COLOUR = ("colour",)
#: From 0 to the largest value of the type, or to 1 for floats.
FULL = ("full",)
MAX_CHANNELS = 64
# White in pictures of floats, and of the usual numbers of bits.
_WHITES = tuple(2**bits - 1 for bits in (1, 8, 10, 12, 14, 16, 24, 32))


def channel_numbers(channels: Sequence[str]) -> list[int] | None:
    """The chosen channels, counted from 0; None for the picture as it is."""
    words = _words(channels)
    if not words or tuple(words) == COLOUR:
        return None
    if not all(word.isdecimal() and int(word) > 0 for word in words) or len(words) > MAX_CHANNELS:
        raise InputError(
            f"'{','.join(words)}' is not a list of up to {MAX_CHANNELS} channels.",
            "Count them from 1, as in {channels:1,3}.",
        )
    return [int(word) - 1 for word in words]


def full_scale(dtype: np.dtype[np.generic]) -> float:
    """White in a picture that uses the whole range of its type."""
    return float(np.iinfo(dtype.name).max) if dtype.kind in "iu" else 1.0


def channel_count(options: ImageOptions) -> int:
    return len(channel_numbers(options.channels) or range(3))


def ranges(options: ImageOptions) -> Array | None:
    """Black and white: one row, or one for each channel. None for the type's full range."""
    words = _words(options.intensity)
    if not words or tuple(words) == FULL:
        return None
    try:
        pairs = [(float(low), float(high)) for low, high in (word.split(":") for word in words)]
    except ValueError:
        pairs = []
    ordered = all(-math.inf < low < high < math.inf for low, high in pairs)
    if len(pairs) not in (1, channel_count(options)) or not ordered:
        raise InputError(
            f"'{','.join(words)}' is not a range such as 0:4095.",
            "Set {intensity} to one range, or one for each channel.",
        )
    return np.array(pairs)


def chosen_channels(pixels: Array, options: ImageOptions, path: Path | None) -> Array:
    numbers, count = channel_numbers(options.channels), pixels.shape[2]
    if numbers is None and count in (1, 3):
        return pixels
    if numbers is None:
        raise UnreadableError(
            path, Message(f"it has {count} channels;", "choose some with {channels}")
        )
    if max(numbers) >= count:
        raise UnreadableError(path, f"it has no channel {max(numbers) + 1}")
    return pixels[..., numbers]


def scaled(pixels: Array, options: ImageOptions) -> Array:
    """8-bit pixels as they are, and deeper ones as float32 with black at 0 and white at 1.

    Values past black and white are kept, up to many times the range.
    """
    if pixels.dtype == np.uint8:
        return pixels
    limits = ranges(options)
    low, high = np.array([[0, full_scale(pixels.dtype)]]).T if limits is None else limits.T
    precise = np.result_type(pixels.dtype, np.float32)
    unit = (pixels - low.astype(precise)) / (high - low).astype(precise)
    unit = np.nan_to_num(unit.astype(np.float32, copy=False), copy=False, posinf=1, neginf=0)
    return np.asarray(np.clip(unit, -50, 50, out=unit))


def guess_channels(samples: Sequence[Array]) -> tuple[str, ...]:
    """Every channel where most samples are neither grey nor RGB."""
    counts = [3 if sample.shape[2] == 1 else sample.shape[2] for sample in samples]
    count = min(mode(counts or [3]), MAX_CHANNELS)
    return COLOUR if count == 3 else tuple(str(number + 1) for number in range(count))


def guess_intensity(samples: Sequence[Array], options: ImageOptions) -> tuple[str, ...]:
    """The range that the deep samples use, but for a few stray pixels. The channels of a colour
    picture share one, which keeps its hues."""
    numbers = channel_numbers(options.channels)
    deep = [sample for sample in samples if sample.dtype != np.uint8]
    if not deep:
        return FULL
    if numbers is None:
        return (_range(deep),)
    return tuple(_range([s[..., n] for s in deep if n < s.shape[2]]) for n in numbers)


def check_depth(samples: Sequence[Array], recipe: ImageOptions) -> None:
    """Refuse 16-bit or float images that a recipe from 8-bit ones would show too dark or bright."""
    deep = [sample for sample in samples if sample.dtype != np.uint8]
    if deep and ranges(recipe) is None:
        top = max(float(scaled(sample, recipe).max()) for sample in deep)
        # Up to a quarter, the values fit in 14 bits.
        if not 1 / 4 < top < 2:
            most = max(float(sample[np.isfinite(sample)].max(initial=0)) for sample in deep)
            whites = _WHITES if deep[0].dtype.kind == "f" else _WHITES[1:]
            raise DepthError(
                f"The earlier images were 8-bit, and these are deeper, with values up to {most:g}.",
                "Give the full range of the camera, such as {intensity:{}}.",
                f"0:{next((white for white in whites if white >= most), _WHITES[-1])}",
            )


def is_bit_depth(options: ImageOptions) -> bool:
    """Whether black and white are the ends of a camera's whole range, as 0:4095 is for 12 bits."""
    limits = ranges(options)
    return limits is not None and all(low == 0 and high in _WHITES for low, high in limits)


def _range(samples: list[Array]) -> str:
    finite = [values for sample in samples if (values := sample[np.isfinite(sample)]).size]
    ends = np.array([np.percentile(values, [0.01, 99.99]) for values in finite] or [np.arange(2)])
    low, high = (float(f"{end:.6g}") for end in (ends.min(), ends.max()))
    return f"{low:.9g}:{high if high > low else low + max(abs(low), 1):.9g}"


def _words(values: Sequence[str]) -> list[str]:
    return [word for value in values for word in str(value).lower().replace(",", " ").split()]


def on_white(pixels: Array, *, premultiplied: bool = False) -> Array:
    """Pixels whose last channel is alpha, laid on a white ground."""
    colour, alpha, white = pixels[..., :-1], pixels[..., -1:], full_scale(pixels.dtype)
    if alpha.min() >= white:
        return colour
    opacity = alpha / np.float32(white)
    if premultiplied:
        mixed = np.minimum(colour + white * (1 - opacity), white)
    else:
        mixed = white - (white - colour.astype(np.float32)) * opacity
    return np.asarray(mixed if pixels.dtype.kind == "f" else mixed.round(), pixels.dtype)

"""Telling whether two photos show the same object, shifted, cropped or exposed differently.

Phase correlation keeps only where the fine detail lies. Two shots of one surface give a peak tens
of times above the noise, while different objects of one kind give none.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError
from bagstudio.core.progress import checkpoint, report
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.options import ImageOptions, image_options

MAX_PHOTOS = 8192
_SIDE = 128
# In standard deviations. The largest of 128 × 128 unrelated values is near 5.
_PEAK = 20.0
# Pairs at once: few enough that their spectra stay in the processor's cache.
_BATCH = 16
_RANDOM_PAIRS = 256


def repeat_shots(dataset: Dataset, bags: Array, pairs: Array) -> Array:
    """Of these pairs of positions in ``bags``, those whose photos show one object.

    Nothing is compared unless every bag is one whole photo.
    """
    frames = dataset.bags.frames
    assert frames is not None
    own = dataset.bags.min(frames)[bags]
    whole = len(np.unique(own)) == len(own) and (own == dataset.bags.max(frames)[bags]).all()
    photos = [dataset.sources[frame] for frame in own]
    if not whole or len(photos) > MAX_PHOTOS or any(photo.slide for photo in photos):
        return pairs[:0]
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    recipe = image_options(dataset.recipe).for_display()
    return np.asarray(pairs[_same_object(photos, recipe, pairs)])


def _same_object(photos: Sequence[Source], recipe: ImageOptions, pairs: Array) -> Array:
    """Whether each pair of positions in ``photos`` shows one object."""
    from scipy import fft

    # One scale for all, as a different crop must not change the size of the detail.
    shrink = max(1, round(float(np.median([max(p.width, p.height) for p in photos])) / _SIDE))
    phases = np.empty((len(photos), _SIDE, _SIDE // 2 + 1), np.complex64)
    for number, photo in enumerate(photos):
        report("Looking for repeated shots", number, len(photos))
        spectrum = fft.rfft2(_tapered(_centre(photo, recipe, shrink)), (_SIDE, _SIDE))
        phases[number] = spectrum / (np.abs(spectrum) + 1e-6)

    def peaks(pairs: Array) -> Array:
        found = np.empty(len(pairs))
        for start in range(0, len(pairs), _BATCH):
            checkpoint()
            one, other = pairs[start : start + _BATCH].T
            surface = fft.irfft2(phases[one] * phases[other].conj())
            found[start : start + _BATCH] = surface.max(axis=(1, 2)) * _SIDE
        return found

    # A fixed camera makes every pair match somewhat, so a pair must also beat most random ones.
    order = np.random.default_rng(0).permutation(len(photos))[:_RANDOM_PAIRS]
    usual = np.quantile(peaks(np.column_stack([order, np.roll(order, 1)])), 0.25)
    return np.asarray(peaks(pairs) > max(_PEAK, 2 * usual))


@lru_cache(maxsize=MAX_PHOTOS)
def _centre(photo: Source, recipe: ImageOptions, shrink: int) -> Array:
    """The middle of a photo, reduced and grey; blank if the file has gone since it was encoded."""
    try:
        pixels = display(photo, recipe, max_side=max(max(photo.width, photo.height) // shrink, 1))
    except InputError:
        return np.zeros((1, 1), np.uint8)
    top, left = (max(0, (side - _SIDE) // 2) for side in pixels.shape[:2])
    return np.asarray(pixels[top : top + _SIDE, left : left + _SIDE].mean(axis=2), np.uint8)


def _tapered(pixels: Array) -> Array:
    """Faded towards its borders, which would otherwise match those of any other photo."""
    down, across = (np.hanning(side).astype(np.float32) for side in pixels.shape)
    return np.asarray((pixels - pixels.mean(dtype=np.float32)) * np.sqrt(np.outer(down, across)))

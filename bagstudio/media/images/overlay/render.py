"""Lays the values of instances on an image's pixels, for ``media.shading`` to colour."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.media.images.io.resample import Region
from bagstudio.media.images.overlay.edges import planes_of, upsample
from bagstudio.media.images.overlay.geometry import Layout, Window


def rasterise(
    dataset: Dataset,
    image: int,
    values: Array,
    max_side: int | None = None,
    smooth: bool = False,
    pixels: Array | None = None,
    *,
    region: Region | None = None,
) -> Array:
    """(h, w, k) float32: the values of the instances on an image, NaN where there is none.

    Parameters
    ----------
    image : a position in ``dataset.sources``.
    values : (instances of the dataset, k).
    smooth : interpolate between tiles. Regions and points keep their outlines.
    pixels : the same region in uint8 RGB. The raster takes its size, and follows its edges if
        ``smooth``.
    """
    layout = Layout.of(dataset, image)
    window = Window.of(layout.ref, region, max_side)
    if pixels is not None:
        window = replace(window, shape=pixels.shape[:2])
    values = values[layout.rows]
    unusual = np.abs(values - values.mean(axis=0)).sum(axis=1) if len(values) else None
    return spread(layout, values, window, layout.index(window, unusual), smooth, pixels)


def spread(
    layout: Layout, values: Array, window: Window, index: Array, smooth: bool, pixels: Array | None
) -> Array:
    """``rasterise`` for a layout and its ``index``, with a row of values for each instance."""
    planes = upsample(layout, values, window, pixels) if smooth else None
    if planes is None:
        planes = planes_of(values, index, np.nan)
    else:
        planes[:, np.append(np.isnan(values[:, 0]), True)[index]] = np.nan
    # Each class stays contiguous in memory, which makes comparing classes many times faster.
    return np.moveaxis(planes, 0, -1)

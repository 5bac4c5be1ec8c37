"""Values per tile, made continuous: interpolated, and bent along the edges of the image."""

from dataclasses import replace

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.media.images.overlay.geometry import Layout, Window

# Colour differences below about this, on a scale of 0 to 1, are noise and not an edge.
_NOISE = 0.02
_MAX_CELLS = 3_000_000


def upsample(layout: Layout, values: Array, window: Window, pixels: Array | None) -> Array | None:
    """(k, h, w): the (instances, k) values, interpolated between the centres of the tiles.

    With the ``pixels`` that the window shows, a change of value moves to where the colour changes.
    The result is None where the tiles are too small on the raster for it to show.
    """
    tile = layout.tile
    if tile is None or (shown := (tile * window.scale).min()) < 3:
        return None
    tiles = window.width * window.height / tile.prod()
    fitting = [n for n in (9, 5) if n <= shown + 1 and tiles * n * n <= _MAX_CELLS]
    cells = fitting[0] if fitting and pixels is not None else 3
    work = _aligned(window, tile, cells)
    index = layout.index(work)
    index[np.isnan(values[:, 0])[index]] = -1
    values = np.nan_to_num(values)
    planes = _interpolate(values, index, cells)
    if pixels is not None:
        planes += _detail(values, index, _guide(pixels, window, work), cells)
        # Edges move a change of value; they must not make up a value that no tile has.
        np.clip(planes, *_extremes(values, index, cells), out=planes)
    left, top = (window.x - work.x, window.y - work.y) * work.scale
    across, down = (window.width, window.height) * work.scale
    return _resize(planes, window.shape, box=(left, top, left + across, top + down))


def _aligned(window: Window, tile: Array, cells: int) -> Window:
    """The window grown to whole tiles and a margin, with ``cells`` pixels a tile."""
    first = np.floor((window.x, window.y) / tile) - 1
    count = np.ceil((window.x + window.width, window.y + window.height) / tile) + 1 - first
    (x, y), (width, height) = first * tile, count * tile
    return Window(x, y, width, height, (int(count[1]) * cells, int(count[0]) * cells))


def planes_of(values: Array, index: Array, outside: float = 0) -> Array:
    """(k, h, w): each pixel's row of the values, and ``outside`` where its index is -1."""
    table = np.concatenate([values, np.full((1, values.shape[1]), outside)], dtype=np.float32)
    return np.asarray(table.T.take(index, axis=1))


def _interpolate(values: Array, index: Array, cells: int) -> Array:
    """Interpolate bilinearly, as a mean over one tile's width, which needs no regular grid."""
    return _local_mean(planes_of(values, index), (index >= 0).astype(np.float32), cells)


def _local_mean(planes: Array, weights: Array, side: int) -> Array:
    total = _sweep(np.add, weights, side)
    return np.asarray(_sweep(np.add, planes, side) / np.maximum(total, 1e-6))


def _extremes(values: Array, index: Array, cells: int) -> tuple[Array, Array]:
    low = _sweep(np.minimum, planes_of(values, index, values.max()), cells + 2)
    return low, _sweep(np.maximum, planes_of(values, index, values.min()), cells + 2)


def _sweep(combine: np.ufunc, planes: Array, side: int) -> Array:
    """Combine each pixel with its neighbours in a square of an odd side."""
    for _ in range(2):
        swept = planes.copy(order="K")
        for shift in range(1, side // 2 + 1):
            combine(swept[..., shift:], planes[..., :-shift], out=swept[..., shift:])
            combine(swept[..., :-shift], planes[..., shift:], out=swept[..., :-shift])
        planes = swept.swapaxes(-1, -2)
    return planes


def _guide(pixels: Array, window: Window, work: Window) -> Array:
    """The image's colours on the working raster: one plane if it is grey, else three."""
    across, down = np.maximum(np.rint((window.width, window.height) * work.scale), 1).astype(int)
    small = np.asarray(Image.fromarray(pixels).resize((across, down), Image.Resampling.BOX))
    source = replace(window, shape=(down, across))
    planes = np.moveaxis(np.atleast_3d(work.sample(small, source)), 2, 0)
    planes = planes[:1] if (planes == planes[0]).all() else planes
    return np.ascontiguousarray(planes / np.float32(255))


def _detail(values: Array, index: Array, guide: Array, cells: int) -> Array:
    """What the colours add to the interpolation.

    The values are regressed on colour among neighbouring tiles, as in a guided filter (He, Sun and
    Tang 2010). Only the colour that interpolating the tiles misses is passed through that slope,
    so a lone hot tile keeps its value where the image shows no edge.
    """
    inside = index >= 0
    counts = np.maximum(np.bincount(index[inside], minlength=len(values)), 1)
    means = [np.bincount(index[inside], plane[inside], len(values)) / counts for plane in guide]
    missed = guide - _interpolate(np.stack(means, axis=1), index, cells)
    coarse = index.shape[0] // cells, index.shape[1] // cells
    weights = _resize(inside[None].astype(np.float32), coarse)[0]

    def near(planes: Array) -> Array:
        return np.moveaxis(_local_mean(_resize(planes, coarse), weights, 3), 0, -1)

    colours, blocks = guide * inside, planes_of(values, index)
    colour, value = near(colours), near(blocks)
    variance = np.stack([near(plane * colours) for plane in colours], axis=-2)
    variance -= colour[..., None] * colour[..., None, :]
    covariance = np.stack([near(plane * blocks) for plane in colours], axis=-2)
    covariance -= colour[..., None] * value[..., None, :]
    slopes = np.linalg.solve(variance + _NOISE**2 * np.eye(len(guide)), covariance)
    detail = np.zeros_like(blocks)
    for plane, slope in zip(missed, slopes.transpose(2, 3, 0, 1), strict=True):
        detail += plane * _resize(slope, index.shape)
    return detail


def _resize(
    planes: Array, shape: tuple[int, ...], box: tuple[float, float, float, float] | None = None
) -> Array:
    reducing = box is None and shape[0] < planes.shape[1]
    how = Image.Resampling.BOX if reducing else Image.Resampling.BILINEAR
    out = np.empty((len(planes), *shape), np.float32)
    for target, plane in zip(out, planes, strict=True):
        picture = Image.fromarray(np.ascontiguousarray(plane, np.float32))
        target[:] = np.asarray(picture.resize((shape[1], shape[0]), how, box))
    return out

"""Encode an image of any size in bounded windows, faded into each other so that no seam shows."""

import math
from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.progress import report
from bagstudio.media.images.encoders.base import Encoder
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.io.pixels import Picture, unit


def channel_groups(pixels: Array) -> Iterator[Array]:
    """Pictures of three channels, as encoders take them. A lone channel is grey."""
    pixels = unit(pixels)
    for start in range(0, pixels.shape[2], 3):
        group = pixels[..., start : start + 3]
        if group.shape[2] == 2:
            group = np.dstack([group, group.mean(axis=2)])
        yield np.broadcast_to(group, (*group.shape[:2], 3))


def window_plan(length: int, encoder: Encoder) -> tuple[int, int]:
    """How many windows cover a length in tiles, and their size."""
    overlap = encoder.overlap
    count = max(math.ceil((length - overlap) / (encoder.window - overlap)), 1)
    return count, math.ceil((length + (count - 1) * overlap) / count)


def spans(length: int, encoder: Encoder) -> list[tuple[slice, Array]]:
    """Equal windows that cover a length, each with weights that add up to 1 across windows.

    A window's outermost tiles lack the context on one side, and so get no weight.
    """
    (count, size), overlap = window_plan(length, encoder), encoder.overlap
    rising = np.clip((np.arange(size) + 0.5 - overlap / 4) / max(overlap / 2, 0.5), 0, 1)
    total = np.zeros(length)
    found = []
    for number, start in enumerate(np.linspace(0, length - size, count).round().astype(int)):
        weights = np.ones(size)
        if number > 0:
            weights *= rising
        if number < count - 1:
            weights *= rising[::-1]
        span = slice(int(start), int(start) + size)
        total[span] += weights
        found.append((span, weights))
    return [(span, (weights / total[span]).astype(np.float32)) for span, weights in found]


def tile_features(
    picture: Picture, grid: TileGrid, kept: Array, encoder: Encoder
) -> Iterator[Array]:
    """The features of the ``kept`` tiles, along the rows, one band of the image at a time."""
    down, across = (spans(length, encoder) for length in grid.shape)
    starts = offsets_of(kept.sum(axis=1))
    carried = None
    for number, (rows, row_weights) in enumerate(down):
        place = np.cumsum(kept[rows]).reshape(kept[rows].shape) - 1
        band = None
        for columns, column_weights in across:
            weights = np.outer(row_weights, column_weights) * kept[rows, columns]
            used = weights > 0
            if not used.any():
                continue
            report("Encoding", int(starts[rows.start]), int(starts[-1]))
            tiles = _window(picture, grid, rows, columns, encoder)
            if band is None:
                band = np.zeros((place[-1, -1] + 1, tiles.shape[2]), np.float32)
            band[place[:, columns][used]] += tiles[used] * weights[used, None]
        following = down[number + 1][0].start if number + 1 < len(down) else rows.stop
        finished = starts[following] - starts[rows.start]
        if band is not None and carried is not None:
            band[: len(carried)] += carried
        band = carried if band is None else band
        if band is not None:
            yield band[:finished]
            carried = band[finished:].copy()


def _window(
    picture: Picture, grid: TileGrid, rows: slice, columns: slice, encoder: Encoder
) -> Array:
    region, size = grid.part(rows, columns, encoder.patch)
    pixels = picture.read(region, size)
    # The last tiles hang over the image's edge, and see its mirror image there.
    lacking = [
        (0, (span.stop - span.start) * encoder.patch - length)
        for span, length in zip((rows, columns), pixels.shape, strict=False)
    ]
    pixels = np.pad(pixels, [*lacking, (0, 0)], mode="symmetric")
    tiles = np.concatenate([encoder.tiles(group) for group in channel_groups(pixels)], axis=2)
    if encoder.sensitive_to_padding:
        # Lean on the neighbour instead, as a full tile that ended at the edge would overlap it.
        for lines, length in ((tiles, region[3]), (tiles.swapaxes(0, 1), region[2])):
            if len(lines) > 1:
                lines[-1] += (lines[-2] - lines[-1]) * (-length % grid.side / grid.side)
    return tiles

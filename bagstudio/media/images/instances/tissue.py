"""Tell a slide's tissue from its glass."""

from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.io.slides import read_region

#: Each tile is judged on this many samples a side, of which this share must be tissue.
SAMPLES = 4
LEAST_SHARE = 0.2
STRIP_ROWS = 64


def tissue_tiles(path: Path, grid: TileGrid) -> Array:
    """(rows, columns): whether each tile holds tissue."""
    rows, columns = grid.shape
    glass = glass_colour(read_region(path, (0, 0, grid.width, grid.height), (256, 256)))
    strips = []
    for top in range(0, rows, STRIP_ROWS):
        strip = slice(top, min(top + STRIP_ROWS, rows))
        tissue = stained(read_region(path, *grid.part(strip, slice(0, columns), SAMPLES)), glass)
        lacking = np.array([strip.stop - top, columns]) * SAMPLES - tissue.shape
        tissue = np.pad(tissue, [(0, more) for more in lacking], mode="edge")
        strips.append(
            tissue.reshape(-1, SAMPLES, columns, SAMPLES).mean(axis=(1, 3)) >= LEAST_SHARE
        )
    return np.concatenate(strips)


def glass_colour(overview: Array) -> Array:
    """Scanners tint their glass, so its colour is that of the pale, nearly grey pixels."""
    pixels = overview.reshape(-1, 3)
    pale = pixels[(pixels.min(axis=1) > 170) & (np.ptp(pixels, axis=1) < 20)]
    return np.median(pale, axis=0).astype(np.int16) if len(pale) else np.full(3, 255, np.int16)


def stained(pixels: Array, glass: Array) -> Array:
    """Coloured or darker than the glass, but not the black or white of unscanned areas."""
    planes = pixels.transpose(2, 0, 1).astype(np.int16, order="C")
    apart = planes - glass[:, None, None]
    coloured = (np.ptp(apart, axis=0) > 12) & (np.ptp(planes, axis=0) > 6)
    dark = planes.max(axis=0) < min(200, int(glass.min()) - 30)
    return np.asarray((coloured | dark) & (planes.max(axis=0) > 16))

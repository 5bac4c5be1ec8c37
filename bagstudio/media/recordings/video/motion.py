"""How the content of each tile moves, which no still frame shows: a skater looks like a walker.

The features are histograms of optical flow (Dalal, Triggs and Schmid 2006), by speed and by
direction.
"""

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.media.images.instances.tile_grid import TileGrid

#: The middle of each class of speed, in tiles a second. They are an octave apart.
SPEEDS = (0.5, 1, 2, 4, 8, 16)
DIRECTIONS = {"right": (0, 1), "down": (1, 0), "left": (0, -1), "up": (-1, 0)}
NAMES = (*(f"speed_{speed:g}" for speed in SPEEDS), *(f"moving_{way}" for way in DIRECTIONS))
# Flow is estimated with a tile at this many pixels a side, over squares of this radius.
_SIDE, _RADIUS = 8, 3
# Where two frames differ by less than this, from 0 to 1, it is noise and nothing moves.
_NOISE = 0.02


def motion_features(before: Array, after: Array, seconds: float, grid: TileGrid) -> Array:
    """(tiles, ``NAMES``): the root of the part of each tile that moves so, from 0 to 1.

    ``before`` and ``after`` are RGB frames ``seconds`` apart. What most of the picture does is
    taken for the camera's own movement, and left out.
    """
    from skimage.registration import optical_flow_ilk

    rows, columns = grid.shape
    first, second = _grey(before, grid), _grey(after, grid)
    moving = np.abs(second - first) > _NOISE
    if not seconds or not moving.any() or min(first.shape) < 2:
        return np.zeros((len(grid), len(NAMES)), np.float32)
    flow = optical_flow_ilk(first, second, radius=_RADIUS, num_warp=2)
    flow = (flow - np.median(flow, axis=(1, 2), keepdims=True)) / (_SIDE * seconds)
    speed = np.hypot(*flow) + 1e-6
    octave = np.log2(np.minimum(speed, SPEEDS[-1]) / SPEEDS[0])
    by_speed = (1 - np.abs(octave - np.arange(len(SPEEDS))[:, None, None])).clip(0) * moving
    along = np.tensordot(list(DIRECTIONS.values()), flow / speed, 1).clip(0)
    planes = np.concatenate([by_speed, along**2 * by_speed.sum(axis=0)])
    lacking = (0, 0), (0, rows * _SIDE - first.shape[0]), (0, columns * _SIDE - first.shape[1])
    tiles = np.pad(planes, lacking, "edge").reshape(-1, rows, _SIDE, columns, _SIDE)
    return np.asarray(np.sqrt(tiles.mean(axis=(2, 4))).reshape(len(NAMES), -1).T, np.float32)


def _grey(pixels: Array, grid: TileGrid) -> Array:
    width, height = (max(round(side * _SIDE / grid.side), 1) for side in (grid.width, grid.height))
    small = Image.fromarray(pixels).convert("L").resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(small, np.float32) / 255

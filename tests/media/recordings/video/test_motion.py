import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.recordings.video.motion import NAMES, motion_features

GRID = TileGrid(160, 128, 16)


def texture(seed):
    grain = gaussian_filter(np.random.default_rng(seed).normal(size=(128, 160)), 3)
    return (128 + 50 * grain / grain.std()).clip(0, 255).astype(np.uint8)[..., None].repeat(3, 2)


@pytest.mark.parametrize(
    ("shift", "seconds", "named"),
    [
        ((0, 2), 0.125, {"speed_1", "moving_right"}),
        ((-4, 0), 0.0625, {"speed_4", "moving_up"}),
        ((0, 2), -0.125, {"speed_1", "moving_left"}),
    ],
)
def test_a_patch_has_its_speed_in_tiles_a_second_and_its_direction(shift, seconds, named):
    before, after = texture(0), texture(0)
    before[32:80, 48:96] = texture(1)[32:80, 48:96]
    after[32:80, 48:96] = np.roll(texture(1), shift, (0, 1))[32:80, 48:96]
    tiles = motion_features(before, after, seconds, GRID).reshape(8, 10, -1)
    assert {NAMES[at] for at in np.flatnonzero(tiles[3, 4] > 0.5)} == named
    assert not tiles[6:].any()


def test_a_pan_of_the_camera_is_no_motion():
    tiles = motion_features(texture(0), np.roll(texture(0), 2, 1), 0.1, GRID).reshape(8, 10, -1)
    assert tiles[1:-1, 1:-1].mean() < 0.02

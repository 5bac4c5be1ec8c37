import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.media.encoding.encode import encode
from bagstudio.media.images.encoders.base import Encoder
from bagstudio.media.images.encoders.basic import Basic
from bagstudio.media.images.features.cost_estimate import estimate
from bagstudio.media.images.features.windows import tile_features
from bagstudio.media.images.instances import layout
from bagstudio.media.images.instances.regions import region_map
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.options import image_options
from bagstudio.media.images.recipe import default_tile
from tests.media.images.pictures import features, noise, read, save


class Shown:
    """A picture that is already at the encoder's scale."""

    def __init__(self, pixels):
        self.pixels = pixels

    def read(self, region, size):
        x, y, width, height = region
        return self.pixels[y : y + height, x : x + width]


class Copying(Encoder):
    patch, window, overlap = 1, 9, 4

    def tiles(self, picture):
        assert max(picture.shape[:2]) <= self.window
        return picture


@given(st.integers(1, 70), st.integers(1, 70), st.integers(4, 40))
def test_tiles_cover_every_pixel_once(width, height, side):
    covered = np.zeros((height + 1, width + 1), int)
    for x, y, w, h in TileGrid(width, height, side).boxes():
        covered[y : y + h, x : x + w] += 1
    assert (covered[:-1, :-1] == 1).all()
    assert covered.sum() == width * height


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0.01, 0.2, 1]))
def test_windows_give_each_kept_tile_its_own_features(width, height, share):
    pixels = noise(height, width).astype(np.float32)
    kept = np.random.default_rng(width).random((height, width)) < share
    kept[-1, 0] = True
    bands = tile_features(Shown(pixels), TileGrid(width, height, 1), kept, Copying())
    np.testing.assert_allclose(np.concatenate(list(bands)), pixels[kept], atol=1e-3)


def test_no_seam_shows_between_windows():
    pixels, encoder = noise(96, 1200).astype(np.float32) / 255, Basic(8)
    grid = TileGrid(1200, 96, 8)
    bands = tile_features(Shown(pixels), grid, np.ones(grid.shape, bool), encoder)
    np.testing.assert_allclose(
        np.concatenate(list(bands)), np.vstack(encoder.tiles(pixels)), atol=0.03
    )


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (17, 33)])
@pytest.mark.parametrize("options", [{}, {"tile": "whole"}, {"instances": "superpixels"}])
def test_tiny_and_thin_images_are_encoded(tmp_path, size, options):
    Image.fromarray(noise(*size)).save(tmp_path / "a.png")
    assert np.isfinite(features(tmp_path, **options)).all()


def test_basic_features_single_out_a_faint_spot_in_an_edge_tile(tmp_path):
    pixels = noise(100, 138) // 16 + 120
    pixels[51:55, 133:137] -= 50
    dataset = encode(read(save(tmp_path / "a.png", pixels)))
    apart = np.linalg.norm(dataset.bags.X - np.median(dataset.bags.X, axis=0), axis=1)
    assert dataset.bags.boxes[apart.argmax()].tolist() == [128, 48, 10, 16]


def test_superpixels_follow_an_edge(tmp_path):
    pixels = np.zeros((64, 96, 3), np.uint8)
    pixels[:, 41:] = 220
    dataset = encode(read(save(tmp_path / "a.png", pixels), instances="superpixels"))
    regions = region_map(dataset, 0)
    dark, bright = np.unique(regions[:, :39]), np.unique(regions[:, 43:])
    assert not set(dark) & set(bright)
    assert dataset.bags.X[dark, 0].mean() < 0.1 < 0.75 < dataset.bags.X[bright, 0].mean()


@pytest.mark.parametrize("numbers", [(7, 300), (255, 255)])
def test_objects_come_from_a_numbered_or_a_binary_mask(tmp_path, numbers):
    mask = np.zeros((48, 64), np.uint16)
    mask[2:6, 3:9], mask[20:40, 30:60] = numbers
    for seed, name in enumerate("ab"):
        save(tmp_path / f"{name}.png", noise(seed=seed))
        save(tmp_path / "objects" / f"{name}_cp_masks.png", mask)
    save(tmp_path / "c.png", noise(seed=3))
    dataset = encode(read(tmp_path, instances="objects"))
    assert dataset.bags.boxes[2:].tolist() == [[3, 2, 6, 4], [30, 20, 30, 20]]
    assert np.exp(dataset.bags.X[:2, -3]) == pytest.approx([24, 600], rel=0.01)
    assert "Skipped c.png: it has no label mask" in dataset.notes[0]
    assert region_map(dataset, 1)[[0, 3, 25], [0, 4, 35]].tolist() == [-1, 2, 3]
    assert region_map(dataset[1], 1)[[0, 3, 25], [0, 4, 35]].tolist() == [-1, 0, 1]


def test_the_default_tile_grows_with_the_images():
    sizes = [(64, 64), (320, 320), (4000, 3000)]
    assert [default_tile([Source("a", None, *size)]) for size in sizes] == [8, 16, 64]
    assert default_tile([Source("a", None, 90_000, 90_000, slide=True)], 0.25) == 128


def test_the_estimate_of_disk_is_what_encoding_writes(tmp_path):
    dataset = encode(read(save(tmp_path / "a.png", noise(200, 300))))
    written = dataset.bags.values.parts[0].path.stat().st_size
    assert estimate(dataset.sources, image_options(dataset.recipe)).disk_bytes == pytest.approx(
        written, abs=8
    )


@pytest.mark.parametrize(
    "options",
    [
        {"tile": 0},
        {"tile": "big"},
        {"encoder": "vgg"},
        {"channels": "0"},
        {"intensity": "9:1"},
        {"instances": "blobs"},
        {"microns_per_pixel": -1},
    ],
)
def test_a_bad_option_is_named(tmp_path, options):
    with pytest.raises(InputError, match=next(iter(options))):
        read(save(tmp_path / "a.png", noise()), **options)


def test_too_many_tiles_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MAX_TILES", 10)
    with pytest.raises(TooLargeError, match="tile= to a larger"):
        read(save(tmp_path / "a.png", noise()))


def test_a_narrow_edge_tile_is_filled_up_from_its_neighbour():
    class Averaging(Encoder):
        patch, sensitive_to_padding = 4, True

        def tiles(self, picture):
            return picture.reshape(1, 4, -1, 4, 3).mean(axis=(1, 3))

    pixels = np.zeros((4, 9, 3), np.float32)
    pixels[:, 8] = 1
    (band,) = tile_features(Shown(pixels), TileGrid(9, 4, 4), np.ones((1, 3), bool), Averaging())
    # Mirrored, the last tile is half bright; a quarter of it is on the image.
    assert band[:, 0].tolist() == [0, 0, 0.5 / 4]

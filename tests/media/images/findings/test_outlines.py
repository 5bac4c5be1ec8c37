"""Outlines follow the pixels, though the tiles only say roughly where a spot is."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from bagstudio.media.images.findings.pieces import class_raster, greatest_length
from bagstudio.media.images.overlay.geometry import Window
from tests.media.images.findings.test_one_answer import searched
from tests.media.images.pictures import read, save

SHAPES = {
    "pinhole": lambda pen: pen.ellipse((70, 50, 77, 57), 255),
    "crack": lambda pen: pen.line((30, 40, 120, 80), 255, 3),
    "stain": lambda pen: pen.ellipse((40, 30, 120, 95), 255),
}


def drawn(shape):
    mask = Image.new("L", (160, 128))
    SHAPES[shape](ImageDraw.Draw(mask))
    return np.array(mask) > 0


def outlined(folder, pixels, true, prepare=lambda path: None):
    """The findings and their mask, where every tile that touches the defect is sure of it."""
    path = save(folder / "photo.png", pixels.clip(0, 255).astype(np.uint8))
    dataset = read(folder)
    prepare(path)
    touched = true.reshape(8, 16, 10, 16).any(axis=(1, 3))
    found = list(searched(dataset, np.where(touched, 0.95, 0.0001)).findings)
    return found, class_raster(found, Window.of(dataset.sources[0])) >= 0


def grain(spread):
    return np.random.default_rng(0).normal(128, spread, (128, 160))


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


@pytest.mark.parametrize("contrast", [-90, 90])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_stark_defect_is_outlined_to_the_pixel(tmp_path, shape, contrast):
    true = drawn(shape)
    found, mask = outlined(tmp_path, grain(6) + contrast * true, true)
    assert len(found) == 1 and dice(mask, true) > 0.93


@pytest.mark.parametrize("shape", SHAPES)
def test_a_faint_defect_is_outlined_far_better_than_by_its_tiles(tmp_path, shape):
    true = drawn(shape)
    tiles = true.reshape(8, 16, 10, 16).any(axis=(1, 3)).repeat(16, 0).repeat(16, 1)
    _, mask = outlined(tmp_path, grain(12) - 30 * true, true)
    assert 1 - dice(mask, true) < 0.75 * (1 - dice(tiles, true))


def test_a_defect_of_another_hue_but_the_same_brightness_is_followed(tmp_path):
    true = drawn("crack")
    _, mask = outlined(tmp_path, grain(8)[..., None] + true[..., None] * [25, -25, 0], true)
    assert dice(mask, true) > 0.6


def test_where_pixels_tell_nothing_the_outline_is_one_piece_around_the_tiles(tmp_path):
    true = np.zeros((128, 160), bool)
    true[32:80, 48:112] = True
    _, mask = outlined(tmp_path, grain(12), true)
    assert ndimage.label(mask)[1] == 1 and dice(mask, true) > 0.8


def test_glare_inside_a_defect_belongs_to_it(tmp_path):
    true = drawn("stain")
    pixels = grain(4) - 80 * true
    pixels[60:66, 75:85] = 255
    assert outlined(tmp_path, pixels, true)[1][60:66, 75:85].all()


def test_a_photo_that_is_faulty_all_over_is_one_finding(tmp_path):
    found, mask = outlined(tmp_path, grain(8), np.ones((128, 160), bool))
    assert len(found) == 1 and mask.all()


def test_a_photo_whose_file_has_gone_is_outlined_by_its_tiles(tmp_path):
    true = drawn("stain")
    _, mask = outlined(tmp_path, grain(4) - 80 * true, true, lambda path: path.unlink())
    assert dice(mask, true) > 0.7


def test_the_length_is_between_the_farthest_corners():
    steps = np.array([[0, 0, 1, 1], [29, 39, 1, 1]])
    assert greatest_length(steps) == pytest.approx(50, abs=0.02)

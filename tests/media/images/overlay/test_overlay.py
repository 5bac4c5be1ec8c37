import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset, Source
from bagstudio.core.labels import Labels
from bagstudio.core.thresholds import decide
from bagstudio.formats.readers.images.folder import read_images
from bagstudio.media.images.overlay.geometry import Layout
from bagstudio.media.images.overlay.render import rasterise
from bagstudio.media.shading import Shading, blend

COLOURS = ["#808080", "#ff0000", "#0000ff"]


def heatmap(raster, colours, background, threshold=None):
    return Shading.of(raster, background).paint("heatmap", colours, threshold)


def placed(boxes, width, height):
    """One bag of boxes on one image without a file."""
    boxes = np.array(boxes)
    offsets, frames = np.array([0, len(boxes)]), np.zeros(len(boxes), int)
    return Dataset(
        bags=Bags(np.zeros((len(boxes), 1), np.float32), offsets, boxes=boxes, frames=frames),
        labels=Labels.build(offsets),
        bag_names=("a",),
        columns=(Column("f"),),
        rows=np.arange(len(boxes)),
        sources=(Source("a", None, width, height),),
        medium="images",
    )


def tiled(width, height, side):
    corners = [(x, y) for y in range(0, height, side) for x in range(0, width, side)]
    boxes = [(x, y, min(side, width - x), min(side, height - y)) for x, y in corners]
    return placed(boxes, width, height)


@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 30))
def test_every_pixel_gets_the_value_of_its_own_tile(width, height, side):
    dataset = tiled(width, height, side)
    raster = rasterise(dataset, 0, np.arange(dataset.bags.n_instances)[:, None])[..., 0]
    rows, columns = np.mgrid[:height, :width] // side
    assert np.array_equal(raster, rows * -(-width // side) + columns)


@pytest.mark.parametrize("smooth", [False, True])
def test_a_region_is_that_part_of_the_whole(smooth):
    dataset, values = tiled(100, 70, 10), np.random.default_rng(0).random((70, 2))
    whole = rasterise(dataset, 0, values, smooth=smooth)
    part = rasterise(dataset, 0, values, smooth=smooth, region=(33, 18, 40, 30))
    assert np.allclose(part, whole[18:48, 33:73], atol=1e-5)


@pytest.mark.parametrize("smooth", [False, True])
def test_gaps_and_unpredicted_tiles_stay_empty(smooth):
    dataset = placed([(0, 0, 10, 10), (10, 0, 10, 10), (20, 0, 10, 10)], 40, 10)
    raster = rasterise(dataset, 0, np.array([[1.0], [1.0], [np.nan]]), smooth=smooth)[..., 0]
    assert np.allclose(raster[:, :20], 1)
    assert np.isnan(raster[:, 20:]).all()


def test_smoothing_keeps_the_value_at_a_centre_and_is_linear_between():
    values = np.array([[0.0], [1.0], [0.0]])
    row = rasterise(tiled(45, 15, 15), 0, values, smooth=True)[7, :, 0]
    assert np.allclose(row[7:23], np.linspace(0, 1, 16), atol=1e-5)


def test_an_edge_in_the_picture_sharpens_the_outline():
    down, across = np.mgrid[:96, :96]
    disc = np.hypot(down - 45, across - 50) < 19
    pixels = np.where(disc[..., None], (40, 60, 200), (200, 190, 180)).astype(np.uint8)
    share = disc.reshape(6, 16, 6, 16).mean(axis=(1, 3)).reshape(-1, 1)
    values, dataset = np.hstack([1 - share, share]), tiled(96, 96, 16)
    plain, guided = (rasterise(dataset, 0, values, smooth=True, pixels=p) for p in (None, pixels))
    assert np.abs(guided[..., 1] - disc).mean() < 0.75 * np.abs(plain[..., 1] - disc).mean()
    assert np.allclose(guided.sum(axis=2), 1, atol=1e-3)


def test_a_lone_hot_tile_keeps_its_value_on_a_picture_without_edges():
    values = np.zeros((25, 1))
    values[12] = 0.9
    pixels = np.full((75, 75, 3), 128, np.uint8)
    raster = rasterise(tiled(75, 75, 15), 0, values, smooth=True, pixels=pixels)
    assert raster.max() == pytest.approx(0.9, abs=1e-4)


def test_one_hot_tile_shows_when_tiles_are_smaller_than_pixels():
    values = np.zeros((10_000, 1))
    values[4321] = 1
    assert rasterise(tiled(1000, 1000, 10), 0, values, max_side=20).max() == 1


def test_points_are_drawn_as_dots_that_the_pointer_finds():
    dataset = placed([(100, 100, 0, 0), (300, 200, 0, 0)], 400, 400)
    raster = rasterise(dataset, 0, np.array([[0.25], [0.75]]))[..., 0]
    assert (raster[102, 98], raster[200, 303]) == (0.25, 0.75)
    assert np.isnan(raster[150, 150])
    layout = Layout.of(dataset, 0)
    assert (layout.at(302, 201), layout.at(150, 150)) == (1, None)


def test_a_box_inside_another_stays_visible():
    dataset = placed([(10, 10, 5, 5), (0, 0, 40, 40)], 40, 40)
    raster = rasterise(dataset, 0, np.array([[1.0], [2.0]]), smooth=True)[..., 0]
    assert (raster[12, 12], raster[30, 30]) == (1, 2)


def test_objects_are_drawn_in_their_own_outlines_after_their_bags_are_reordered(tmp_path):
    mask = np.zeros((40, 40), np.uint8)
    mask[np.tril_indices(20)], mask[30:, 25:] = 1, 2
    for folder, pixels in (("images", np.full_like(mask, 99)), ("objects", mask)):
        (tmp_path / folder).mkdir()
        Image.fromarray(pixels).save(tmp_path / folder / "a.png")
    options = DataOptions().having(
        encoder="basic", instances="objects", objects=str(tmp_path / "objects")
    )
    dataset = read_images(tmp_path / "images", options).regroup(
        np.array([1, 0]), np.arange(3), names=("b", "a"), like=np.zeros(2, int)
    )
    raster = rasterise(dataset, 0, np.array([[2.0], [1.0]]), smooth=True)[..., 0]
    assert np.array_equal(np.nan_to_num(raster), mask)
    layout = Layout.of(dataset, 0)
    assert (layout.at(2, 15), layout.at(15, 2), layout.at(30, 35)) == (1, None, 0)


def test_the_heatmap_has_one_fixed_scale_and_a_colour_for_each_class():
    raster = np.array([[[1, 0, 0], [0.8, 0.2, 0], [0.2, 0.1, 0.7], [np.nan] * 3]])
    rgba = heatmap(raster, COLOURS, 0)[0]
    assert rgba[:, 3].tolist() == [0, 51, 204, 0]
    assert rgba[1:3, :3].tolist() == [[255, 0, 0], [0, 0, 255]]
    assert heatmap(raster[:, :2], COLOURS, 0)[0, 1, 3] == 51
    assert heatmap(raster, COLOURS, 0, threshold=0.5)[0, :, 3].tolist() == [0, 0, 204, 0]


@pytest.mark.parametrize("threshold", [None, 0.2, 0.73])
@pytest.mark.parametrize(("classes", "background"), [(2, 0), (2, 1), (2, None), (3, 1), (3, None)])
def test_the_overlay_calls_what_the_prediction_calls(classes, background, threshold):
    proba = np.random.default_rng(0).dirichlet(np.ones(classes), 2000).astype(np.float32)
    called = Shading.of(proba, background).codes(classes, threshold)
    assert np.array_equal(called, decide(proba, background, threshold))


def test_classes_are_solid_outlines_hollow_and_ties_uncertain():
    raster = np.tile([1.0, 0.0], (12, 12, 1))
    raster[2:10, 2:10] = 0.45, 0.55
    painted = Shading.of(raster, 0).paint("classes", COLOURS[:2])
    assert painted[5, [0, 2, 5], 3].tolist() == [0, 255, 255]
    shading = Shading.of(raster, 0)
    assert shading.paint("outlines", COLOURS[:2])[5, [0, 2, 5], 3].tolist() == [0, 255, 0]
    assert shading.paint("uncertainty", COLOURS[:2])[5, [0, 5], 3].tolist() == pytest.approx(
        [0, 230], abs=1
    )


def test_blending_scales_the_overlay_by_its_opacity():
    rgba = np.array([[[200, 0, 0, 255], [200, 0, 0, 0]]], np.uint8)
    blended = blend(np.full((1, 2, 3), 100, np.uint8), rgba, 0.5)
    assert blended[0].tolist() == [[150, 50, 50], [100, 100, 100]]

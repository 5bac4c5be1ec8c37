from contextlib import suppress

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from bagstudio.core.errors import InputError
from bagstudio.media.encoding.encode import encode
from bagstudio.media.images.io import decode
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.options import image_options
from tests.media.images.pictures import features, noise, read, save


def shown(path, **options):
    dataset = read(path, **options)
    return display(dataset.sources[0], image_options(dataset.recipe))


@pytest.mark.parametrize("suffix", ["png", "bmp", "ppm", "webp", "tif", "PNG"])
def test_every_format_gives_the_same_pixels(tmp_path, suffix):
    assert (shown(save(tmp_path / f"é a.{suffix}", noise(), lossless=True)) == noise()).all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_photo_is_shown_upright(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    path = save(tmp_path / f"a.{suffix}", noise(), exif=exif)
    with path.open("rb") as file, Image.open(file) as image:
        image.load()
        upright = np.asarray(ImageOps.exif_transpose(image))
    assert upright.shape[:2] == ((64, 48) if orientation >= 5 else (48, 64))
    assert (shown(path) == upright).all()


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("P", "png"), ("P", "tif"), ("CMYK", "tif"), ("CMYK", "jpg"), ("1", "tif"), ("L", "pgm")],
)
def test_palettes_and_inks_become_rgb(tmp_path, mode, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(noise()).convert(mode).save(path)
    with Image.open(path) as image:
        assert np.abs(shown(path).astype(int) - image.convert("RGB")).max() <= 1


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_what_is_transparent_is_white(tmp_path, suffix):
    pixels = noise(channels=4)
    pixels[:10, :, 3], pixels[10:, :, 3] = 0, 255
    picture = shown(save(tmp_path / f"a.{suffix}", pixels))
    assert (picture[:10] == 255).all()
    assert (picture[10:] == pixels[10:, :, :3]).all()


def test_16_bit_colour_keeps_its_low_bits(tmp_path):
    deep = noise().astype(np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    tifffile.imwrite(tmp_path / "b.tif", deep, byteorder=">")
    for name in ("a.png", "b.tif"):
        assert (shown(tmp_path / name) == noise()).all()


def test_floats_with_gaps_give_finite_features(tmp_path):
    values = noise(channels=1)[..., 0] * np.float32(1e-6) - 5e-5
    values[0, :2] = np.nan, np.inf
    tifffile.imwrite(tmp_path / "a.tif", values)
    assert np.isfinite(features(tmp_path)).all()
    assert np.ptp(shown(tmp_path)) == 255


def test_one_intensity_scale_serves_all_images_and_new_ones_are_not_clipped(tmp_path):
    for name, gain in (("old/dim", 4), ("old/bright", 16), ("new/same", 4), ("new/vivid", 64)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        tifffile.imwrite(tmp_path / f"{name}.tif", noise(channels=1)[..., 0] * np.uint16(gain))
    old = encode(read(tmp_path / "old"))
    new = encode(read(tmp_path / "new", **old.recipe.portable().given()))
    (bright, dim), (same, vivid) = old.bags, new.bags
    assert image_options(old.recipe).intensity == ("0:4080",)
    assert (same == dim).all()
    light = np.array([bag[:, 0].mean() for bag in (dim, bright, vivid)])
    assert light / light[0] == pytest.approx([1, 4, 16], rel=0.01)


@pytest.mark.parametrize("layout", ["imagej", "ome", "last axis"])
def test_every_channel_counts_unless_some_are_chosen(tmp_path, layout):
    pixels = noise(channels=5).astype(np.uint16)
    if layout == "last axis":
        tifffile.imwrite(tmp_path / "a.tif", pixels)
    else:
        planes = pixels.transpose(2, 0, 1)
        tifffile.imwrite(tmp_path / "a.tif", planes, metadata={"axes": "CYX"}, **{layout: True})
    assert features(tmp_path).shape[1] == 2 * features(tmp_path, channels="5,1").shape[1]
    assert shown(tmp_path).shape == (48, 64, 3)
    assert (shown(tmp_path, channels=[4, 2, 1]) == pixels[..., [3, 1, 0]]).all()
    with pytest.raises(InputError, match="no channel 6"):
        features(tmp_path, channels="6")


def test_a_stack_is_one_bag_of_frames(tmp_path):
    frames = noise(channels=6).transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "a.tif", frames, imagej=True, metadata={"axes": "TYX"})
    dataset = read(tmp_path, tile="whole")
    assert (dataset.bag_names, dataset.bags.n_instances, dataset.bags.ordered) == (
        ("a.tif",),
        6,
        True,
    )
    assert (display(dataset.sources[4], image_options(dataset.recipe))[..., 0] == frames[4]).all()


def test_a_region_is_cut_to_the_image_and_never_enlarged(tmp_path):
    dataset = read(save(tmp_path / "a.png", noise()))
    ref, recipe = dataset.sources[0], image_options(dataset.recipe)
    assert (display(ref, recipe, (50, -5, 100, 25), 500) == noise()[:20, 50:]).all()
    assert display(ref, recipe, max_side=16).shape == (12, 16, 3)


def test_an_image_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="past the limit"):
        read(save(tmp_path / "a.png", noise()))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@given(place=st.integers(0, 250), junk=st.binary(min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused_with_a_message(tmp_path_factory, suffix, place, junk):
    path = save(tmp_path_factory.mktemp("damaged") / f"a.{suffix}", noise(16, 16))
    data = path.read_bytes()
    path.write_bytes(data[:place] + junk + data[place + len(junk) :])
    with suppress(InputError):
        dataset = read(path, tile="whole")
        assert (
            display(dataset.sources[0], image_options(dataset.recipe), max_side=8).dtype == np.uint8
        )


def test_published_microscopy_files_are_all_read(real_data):
    dataset = encode(read(real_data / "formats" / "tiff"))
    assert (len(dataset), len(dataset.sources), len(dataset.notes)) == (8, 18, 1)
    assert dataset.notes[0].startswith("No resolution is stated in 'chessboard")


def test_a_model_of_8_bit_images_asks_for_the_range_of_12_bit_ones(tmp_path):
    trained = read(save(tmp_path / "a.png", noise()))
    recipe, path = trained.recipe.portable().given(), tmp_path / "b.tif"
    tifffile.imwrite(path, noise() * np.uint16(257))
    assert (shown(path, like=trained.columns, **recipe) == noise()).all()
    tifffile.imwrite(path, noise() * np.uint16(16))
    with pytest.raises(InputError, match='intensity="0:4095"'):
        read(path, like=trained.columns, **recipe)

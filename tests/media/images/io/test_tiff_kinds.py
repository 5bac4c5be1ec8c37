"""Scales, colour tables and slides as ImageJ, OME writers and scanners store them."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import bagstudio
from bagstudio.media.images.instances.regions import region_map
from bagstudio.media.images.io import tiled_tiff
from bagstudio.media.images.io.decode import read_mask
from bagstudio.media.images.io.slides import read_region
from bagstudio.media.images.measures import mm_per_pixel
from tests.media.images.pictures import noise, read, save, save_slide, scan

GREY = noise(channels=1)[..., 0]
SPOT = np.pad(np.full((4, 4), 255, np.uint8), ((0, 44), (0, 60)))
RAMP = np.tile(np.arange(255, -1, -1, dtype=np.uint8), (3, 1))
AT_20X = {"resolution": (2e4, 2e4), "resolutionunit": "CENTIMETER"}


def imagej(unit, per_unit):
    return {"imagej": True, "resolution": (per_unit, per_unit), "metadata": {"unit": unit}}


def ome(size, **more):
    return {"ome": True, "metadata": {"PhysicalSizeX": size, **more}}


@pytest.mark.parametrize(
    ("keywords", "microns"),
    [
        (imagej("um", 2), 0.5),
        (imagej("\\u00B5m", 2), 0.5),
        (imagej("microns", 4), 0.25),
        (imagej("nm", 0.5), 0.002),
        (imagej("mm", 5), 200),
        (imagej("pixel", 2), None),
        (imagej("inch", 300), None),
        (ome(0.5), 0.5),
        (ome(500, PhysicalSizeXUnit="nm"), 0.5),
        (ome(5e-7, PhysicalSizeXUnit="m"), 0.5),
        (ome(0.25, PhysicalSizeXUnit="µm", PhysicalSizeY=1), 0.5),
        (ome(1, PhysicalSizeXUnit="pixel"), None),
        (AT_20X, 0.5),
        ({"resolution": (72, 72)}, None),
    ],
)
def test_a_stated_pixel_size_gives_areas(tmp_path, keywords, microns):
    tifffile.imwrite(tmp_path / "a.tif", GREY, **keywords)
    dataset = read(tmp_path)
    assert dataset.sources[0].microns_per_pixel == microns
    assert dataset.bags.n_instances == 12
    scale = mm_per_pixel(dataset.sources[0], dataset.recipe)
    assert scale == (microns and pytest.approx(microns / 1000))


def test_a_model_without_a_scale_goes_on_counting_pixels(tmp_path):
    for seed in range(4):
        save(tmp_path / "old" / ("good", "bad")[seed % 2] / f"{seed}.tif", noise(seed=seed))
    model = bagstudio.train(read(tmp_path / "old", label="folder"))
    tifffile.imwrite(tmp_path / "new.tif", noise(), **imagej("um", 2))
    assert len(bagstudio.predict(model, tmp_path / "new.tif").instance_codes) == 12


def with_palette(path, indices, palette):
    image = Image.fromarray(indices)
    image.putpalette(palette.T.tobytes())
    image.save(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.tif", lambda path: tifffile.imwrite(path, SPOT, photometric="miniswhite")),
        ("a.tif", lambda path: tifffile.imwrite(path, SPOT > 0)),
        ("a.tif", lambda path: tifffile.imwrite(path, SPOT, colormap=RAMP * np.uint16(257))),
        ("a.png", lambda path: with_palette(path, SPOT, RAMP)),
        ("a.bmp", lambda path: with_palette(path, SPOT, RAMP)),
        ("a.png", lambda path: with_palette(path, np.uint8(SPOT == 0), RAMP[:, [0, 255]])),
    ],
)
def test_a_masks_colour_table_does_not_invert_it(tmp_path, name, write):
    write(tmp_path / name)
    assert ((read_mask(tmp_path / name) != 0) == (SPOT > 0)).all()


def transparent(pixels):
    """Black where it is see-through, as scanners leave what they skipped."""
    alpha = np.full((*pixels.shape[:2], 1), 255, np.uint8)
    alpha[:, 300:] = 0
    return np.dstack([pixels * (alpha > 0), alpha])


def planes(pixels):
    return pixels.transpose(2, 0, 1)


CHANNELS = {"ome": True, "metadata": {"axes": "CYX", "PhysicalSizeX": 0.5}}


@pytest.mark.parametrize(
    ("arrange", "keywords"),
    [
        (np.asarray, {"photometric": "rgb", **AT_20X}),
        (planes, {"photometric": "rgb", "planarconfig": "separate", **AT_20X}),
        (planes, {"photometric": "minisblack", **CHANNELS}),
        (transparent, {"photometric": "rgb", "extrasamples": ["unassalpha"], **AT_20X}),
        (transparent, {"photometric": "rgb", "extrasamples": ["assocalpha"], **AT_20X}),
    ],
)
def test_a_slide_reads_alike_however_it_is_stored(tmp_path, arrange, keywords):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, arrange(scan(512)), tile=(96, 128), compression="zlib", **keywords)
    expected = scan(512)
    if arrange is transparent:
        expected[:, 300:] = 255
    assert (read_region(path, (0, 0, 512, 512), (512, 512)) == expected).all()
    dataset, plain = read(path, tile=64), read(save_slide(tmp_path / "b.tif", scan(512)), tile=64)
    assert dataset.sources[0].microns_per_pixel == 0.5
    assert dataset.bags.boxes.tolist() == plain.bags.boxes.tolist()


def test_levels_that_are_not_marked_as_such_are_no_pages(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for side in (512, 256):
            file.write(scan(side), tile=(128, 128))
    assert [ref.slide for ref in read(tmp_path).sources] == [True]


def test_tiled_photos_and_fluorescence_are_slides_only_if_too_large(tmp_path, monkeypatch):
    def kinds(folder):
        folder.mkdir()
        tifffile.imwrite(folder / "photo.tif", scan(256), tile=(128, 128))
        dark = planes(255 - scan(256))
        tifffile.imwrite(folder / "dyes.tif", dark, tile=(128, 128), **CHANNELS)
        return [ref.slide for ref in read(folder).sources]

    assert kinds(tmp_path / "small") == [False, False]
    monkeypatch.setattr(tiled_tiff, "MAX_PIXELS", 1000)
    assert kinds(tmp_path / "large") == [True, True]


def test_a_small_slide_can_be_cut_into_superpixels(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", scan(128), tile=(64, 64), **AT_20X)
    assert (region_map(read(tmp_path, instances="superpixels"), 0) >= 0).sum() == 128**2

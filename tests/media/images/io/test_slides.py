import sys

import numpy as np
import pytest

from bagstudio.core.errors import InputError
from bagstudio.formats.readers.images.source_slides import find_slides
from bagstudio.media.encoding.encode import encode
from bagstudio.media.images.io import slides, tiled_tiff
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.options import image_options
from tests.media.images.pictures import read, save_slide, scan


@pytest.mark.parametrize("subifds", [False, True])
def test_a_view_reads_only_what_it_shows(tmp_path, monkeypatch, subifds):
    dataset = read(save_slide(tmp_path / "a.tif", scan(), subifds=subifds))
    ref, reads, original = dataset.sources[0], [], tiled_tiff.TiledTiff.read
    monkeypatch.setattr(
        tiled_tiff.TiledTiff, "read", lambda *a: reads.append(a[1:]) or original(*a)
    )
    assert (
        display(ref, image_options(dataset.recipe), (250, 300, 200, 90)) == scan()[300:390, 250:450]
    ).all()
    assert display(ref, image_options(dataset.recipe), max_side=200).shape == (200, 200, 3)
    assert [level for level, _ in reads] == [0, 2]
    assert max(max(region[2:]) for _, region in reads) <= 256


def test_reading_in_chunks_changes_no_pixel(tmp_path, monkeypatch):
    path = save_slide(tmp_path / "a.tif", scan())
    at_once = slides.read_region(path, (200, 210, 400, 390), (150, 140))
    monkeypatch.setattr(slides, "CHUNK", 64)
    chunked = slides.read_region(path, (200, 210, 400, 390), (150, 140))
    assert np.abs(at_once.astype(int) - chunked).max() <= 1


def test_glass_is_left_out_unless_it_is_asked_for(tmp_path):
    path = save_slide(tmp_path / "a.tif", scan())
    tissue, everything = encode(read(path, tile=64)), encode(read(path, tile=64, glass="keep"))
    inside = ((everything.bags.boxes[:, :2] // 256) == 1).all(axis=1)
    assert (tissue.bags.boxes == everything.bags.boxes[inside]).all()
    assert (everything.bags.X[inside] == tissue.bags.X).all()


def test_an_empty_slide_is_listed_and_skipped(tmp_path):
    save_slide(tmp_path / "a.tif", scan())
    save_slide(tmp_path / "empty.tif", np.full((512, 512, 3), 240, np.uint8))
    dataset = read(tmp_path, tile=64)
    assert dataset.bag_names == ("a.tif",)
    assert "Skipped empty.tif: no tissue" in dataset.notes[0]


def test_scans_at_20_and_40_times_match(tmp_path):
    low = encode(read(save_slide(tmp_path / "20x.tif", scan(1024), 0.5), tile=64))
    path = save_slide(tmp_path / "40x.tif", scan(2048), 0.25)
    high = encode(read(path, **low.recipe.portable().given()))
    assert (high.bags.boxes == 2 * low.bags.boxes).all()
    assert np.abs(high.bags.X - low.bags.X).mean() < 0.02


def test_features_find_their_slides_by_stem(tmp_path):
    for folder in ("slides", "out/h5_files"):
        (tmp_path / folder).mkdir(parents=True)
    save_slide(tmp_path / "slides" / "case.1.tif", scan(512))
    found = find_slides(["case.1", "case.2"], tmp_path / "out" / "h5_files")
    assert {stem: (ref.width, ref.slide) for stem, ref in found.items()} == {"case.1": (512, True)}


def test_without_openslide_the_message_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "openslide", None)
    with pytest.raises(InputError, match="extra 'slides'"):
        read(save_slide(tmp_path / "a.svs", scan(512)))


def test_a_scanner_file_gives_its_tissue_and_its_resolution(real_data):
    pytest.importorskip("openslide")
    dataset = encode(read(real_data / "formats" / "wsi" / "cmu_small_region.svs", tile=64))
    assert image_options(dataset.recipe).microns_per_pixel == 0.499
    assert 0.3 < dataset.bags.n_instances * 64**2 / (2220 * 2967) < 0.5
    assert slides.bounds_offset(dataset.sources[0]) == (0, 0)

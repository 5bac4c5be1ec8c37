import numpy as np

import bagstudio
from bagstudio.media.encoding.encode import _CacheEntries
from bagstudio.workflow.unusual import unusualness
from tests.made import photo_folder, write_rows


def test_photos_with_a_spot_come_first_even_when_they_are_half(tmp_path):
    data = bagstudio.read(photo_folder(tmp_path, 12), encoder="basic", tile=16, labels="none")
    scores = unusualness(data)
    assert scores[1::2].min() > scores[::2].max()


def test_a_photo_that_is_not_encoded_has_no_score(tmp_path):
    data = bagstudio.read(photo_folder(tmp_path, 3, seed=71), encoder="basic", tile=16)
    _CacheEntries(data).jobs[1].path.unlink()
    assert np.isnan(unusualness(data)).tolist() == [False, True, False]
    assert np.isfinite(unusualness(data[:1])).all()


def test_in_a_table_a_small_unit_counts_as_much_as_a_large_one(tmp_path):
    values = np.random.default_rng(0).standard_normal((100, 2)) * [1, 50]
    values[37, 0] = 20
    rows = [[f"b{number // 5}", *row] for number, row in enumerate(values.round(3))]
    write_rows(tmp_path / "t.csv", [["bag", "width", "weight"], *rows])
    assert unusualness(bagstudio.read(tmp_path / "t.csv")).argmax() == 7

from dataclasses import replace

import numpy as np

import bagstudio
from bagstudio.core.bags import Bags
from bagstudio.core.metrics import auc
from bagstudio.learn.registry import create
from bagstudio.media.images.tile_smoothing import TileSmoother
from tests.made import photo_folder


def photos(seed, side):
    """Grids of 12 × 12 tiles; every other one holds a square, whose corner stands out most."""
    rng, (down, across) = np.random.default_rng(seed), np.divmod(np.arange(144), 12)
    y, X = np.arange(30) % 2, rng.standard_normal((30, 144, 8)).astype(np.float32)
    truth = np.zeros((30, 144), bool)
    for bag in np.flatnonzero(y):
        top, left = rng.integers(0, 13 - side, 2)
        truth[bag] = (down >= top) & (down < top + side) & (across >= left) & (across < left + side)
        X[bag, truth[bag], 1] += 2
        X[bag, top * 12 + left, 0] += 8
    boxes = np.tile(16 * np.column_stack([across, down, np.ones((144, 2), int)]), (30, 1))
    return (
        Bags(X.reshape(-1, 8), np.arange(31) * 144, boxes=boxes, smoother=TileSmoother()),
        y,
        truth.ravel(),
    )


def test_on_tiles_the_heatmap_covers_the_object():
    (train, y, _), (bags, _, truth) = photos(0, 5), photos(1, 5)

    def coverage(train_bags):
        found = create("auto-instances").fit(train_bags, y).outputs(bags).instances[:, 1]
        return auc(truth[y[bags.bag_of] == 1], found[y[bags.bag_of] == 1])

    assert coverage(train) > max(0.8, coverage(replace(train, smoother=None)) + 0.1)


def test_an_object_of_one_tile_is_neither_smoothed_away_nor_smeared():
    bags, y, truth = photos(1, 1)
    found = create("auto-instances").fit(*photos(0, 1)[:2]).outputs(bags).instances[:, 1]
    assert truth[bags.argmax(found)][y == 1].all()
    assert ((found > 0.5) != truth).sum() <= 3


def test_a_model_smooths_with_its_mediums_smoother(tmp_path, monkeypatch):
    data = bagstudio.read(
        photo_folder(tmp_path) / "images", labels=tmp_path / "labels.csv", encoder="basic", tile=16
    )
    model = bagstudio.train(data, scenario="MI-SI", assumption="fraction")
    assert "smoothed" in model.describe()
    smoothed = model.predict(data).instance_values
    monkeypatch.setattr(TileSmoother, "__call__", lambda self, logits, broad, bags: logits)
    assert not np.allclose(model.predict(data).instance_values, smoothed)

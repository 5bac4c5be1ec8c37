"""The detector on generated tiles, whose defects are known."""

from dataclasses import replace

import numpy as np
import pytest

import bagstudio
from bagstudio.core import bags as bags_module
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import auc
from bagstudio.core.store import RowStore
from bagstudio.learn import create
from bagstudio.learn.auto import detector
from bagstudio.learn.detection import candidates
from bagstudio.learn.detection.exemplars import Exemplars, cross_fit
from bagstudio.learn.detection.gaussian import fit_whitenings
from bagstudio.learn.detection.peak_curve import PeakCurve
from tests.made import photo_folder

TILES, WIDTH = 60, 24
AXES = {"crack": 0, "stain": 1}


def photos(names, seed=0, size=14.0):
    """A bag for each name. Tile 0 holds its first defect, and tile 1 its second."""
    X = np.random.default_rng(seed).standard_normal((len(names), TILES, WIDTH)).astype(np.float32)
    for bag, name in zip(X, names, strict=True):
        for tile, kind in enumerate([name] if isinstance(name, str) else sorted(name)):
            if kind in AXES:
                bag[tile, AXES[kind]] += size
    return Bags.of(X)


def fitted(bags, labels):
    return create("auto", scenario="MI-SI", assumption="at-least-one", tiles="embedding").fit(
        bags, labels
    )


def chance(learner, bags):
    return 1 - learner.predict_proba(bags)[:, learner.background_]


@pytest.mark.parametrize("count", [1, 2, 10])
def test_good_bags_alone_find_a_defect_and_nothing_around_it(count):
    learner = fitted(photos(["good"] * count), ["good"] * count)
    new = photos(["crack", "good"] * 20, seed=1)
    assert (learner.predict(new)[::2] == "defect").all()
    assert (learner.predict(new)[1::2] == "defect").mean() <= 0.25
    tiles = learner.outputs(new).instances[:, 0].reshape(40, TILES)
    assert (tiles[::2].argmax(axis=1) == 0).all()
    assert np.median(tiles) < 0.01


def test_a_bag_is_as_likely_faulty_as_its_strongest_tile_and_strong_ones_still_rank():
    names = ["good", "crack"] * 5
    learner, new = fitted(photos(names), names), photos(names, 1)
    out = learner.outputs(new)
    assert (out.bags[:, 0] == new.max(out.instances[:, 0])).all()
    strong = [chance(learner, photos(["crack"], 2, size)).astype(np.float32) for size in (30, 60)]
    assert 0.9 < strong[0] < strong[1] < 1


def test_faulty_bags_teach_what_is_too_faint_to_be_novel():
    names = ["good", "crack"] * 30
    new, faulty = photos(names * 3, 1, 4.5), np.tile([False, True], 90)
    draws = [photos(names, seed, 4.5) for seed in (0, 2, 3)]
    alone = np.mean([auc(faulty, chance(fitted(bags[::2], names[::2]), new)) for bags in draws])
    taught = np.mean([auc(faulty, chance(fitted(bags, names), new)) for bags in draws])
    assert taught > alone + 0.1


def test_a_common_kind_of_tile_that_is_not_novel_is_found_by_contrast():
    def tissue(seed):
        X = photos(["good"] * 24, seed).X.reshape(24, TILES, WIDTH).copy()
        X[1::2, :20] *= 0.7
        X[1::2, :20, 0] += 3
        return Bags.of(X)

    learner = fitted(tissue(0), ["good", "tumour"] * 12)
    tiles = learner.outputs(tissue(1)).instances[:, 1].reshape(24, TILES)
    assert auc(np.tile(np.arange(TILES) < 20, 12), tiles[1::2].ravel()) > 0.9


def test_one_faulty_bag_does_not_pull_the_threshold_down_to_it():
    names, new = ["good"] * 10 + ["crack"], photos(["good"] * 200, 1)
    assert (fitted(photos(names, size=3), names).predict(new) == "crack").mean() < 0.2


def test_kinds_of_defect_are_told_apart():
    names = ["good", "crack", "stain"] * 5
    assert fitted(photos(names), names).predict(photos(names, 1))[:3].tolist() == names[:3]


def test_a_bag_may_hold_several_kinds():
    names = [set(), {"crack"}, {"stain"}, {"crack", "stain"}] * 5
    learner = fitted(photos(names), names)
    assert learner.classes_.tolist() == ["crack", "none", "stain"]
    calls = learner.predict_proba(photos(names[:4], 1)) > 0.5
    assert calls.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]]


def marked(bags, names, **rows):
    codes = [None] * bags.n_instances
    for name, row in rows.items():
        codes[row] = name
    return Labels.build(bags.offsets, names, codes)


def test_one_click_says_which_of_two_odd_tiles_is_the_defect():
    both = {"crack", "stain"}
    bags, new = photos(["good"] * 8 + [both]), photos([both] * 5, 1)
    for tile in 0, 1:
        learner = fitted(bags, marked(bags, ["good"] * 8 + [None], bad=8 * TILES + tile))
        assert (new.argmax(learner.outputs(new).instances[:, 0]) % TILES == tile).all()


def test_a_dismissed_false_alarm_lowers_its_like_and_no_other():
    bags, new = photos(["good"] * 8 + ["stain"]), photos(["stain", "crack"] * 5, 1)
    learner = fitted(bags, marked(bags, ["good"] * 8 + [None], good=8 * TILES))
    after, before = chance(learner, new), chance(fitted(bags[:8], ["good"] * 8), new)
    assert (after[::2] < before[::2]).all()
    assert after[::2].max() < after[1::2].min()
    assert after[1::2].min() > 0.9


def test_dismissing_something_glaring_leaves_ordinary_tiles_and_faint_defects_alone():
    bags, new = photos(["good"] * 8 + ["stain"], size=20_000), photos(["good", "crack"] * 10, 1)
    found = chance(fitted(bags, marked(bags, ["good"] * 8 + [None], good=8 * TILES)), new) > 0.5
    assert found[1::2].all() and found[::2].sum() <= 2


def test_without_a_good_bag_or_with_shares_the_joint_scorer_is_used():
    bags = photos(["crack", "good"] * 3)
    assert "detector" not in fitted(bags, [{"good": 9, "crack": 1}, {"good": 1}] * 3).describe()
    with pytest.raises(LabelError, match=r"second class.*make their class the background"):
        fitted(bags, ["crack"] * 6)


def test_blank_photos_give_probabilities():
    blank = Bags.of(np.ones((4, TILES, WIDTH)))
    learner = fitted(blank, ["good"] * 4)
    assert chance(learner, blank).max() < 0.5 < chance(learner, photos(["crack"]))[0]


class Watched:
    """A part of a ``RowStore`` that notes whether it was read."""

    def __init__(self, values):
        self.values, self.rows, self.was_read = values, len(values), False

    def read(self, start, stop):
        self.was_read = True
        return self.values[start:stop]


def in_files(bags):
    parts = tuple(map(Watched, bags))
    return replace(bags, values=RowStore(parts, WIDTH)), parts


def test_streamed_bags_give_the_same_model(monkeypatch):
    names = ["good", "crack"] * 4
    bags = photos(names)
    whole = chance(fitted(bags, names), bags)
    monkeypatch.setattr(bags_module, "IN_MEMORY_BYTES", 1)
    monkeypatch.setattr(candidates, "_BLOCK_ROWS", 25)
    streamed = in_files(bags)[0]
    assert streamed.streamed
    np.testing.assert_allclose(chance(fitted(streamed, names), streamed), whole, atol=1e-3)


def test_among_many_bags_an_update_reads_only_the_changed_one_and_learns_from_it(monkeypatch):
    monkeypatch.setattr(detector, "_SAMPLE", 1000)
    names = ["good", "crack"] * 20
    bags, stains = photos([*names, "stain"]), photos(["stain"] * 5, 1)
    learner = fitted(bags, [*names, None])
    before, (lazy, parts) = chance(learner, stains), in_files(bags)
    learner.update(lazy, [*names, "crack"])
    assert [part.was_read for part in parts] == [False] * 40 + [True]
    assert (chance(learner, stains) > before).all()
    learner.update(lazy, [*names, "good"])
    assert not parts[0].was_read
    assert (chance(learner, stains) < before).all()
    learner.update(lazy[:40], names)
    assert not parts[1].was_read
    np.testing.assert_allclose(chance(learner, stains), before, atol=0.05)


def test_a_whitening_gives_mahalanobis_distances_without_the_own_fold():
    X, folds = photos(["good"] * 3).X * np.arange(1, 25, dtype=np.float32), np.arange(180) % 3
    distances = fit_whitenings(X, folds, 3, False)[1][0](X[:5])[1]
    rest = X[folds != 0]
    inverse = np.linalg.inv(np.cov(rest.T, bias=True) + X.var(axis=0).mean() * np.eye(WIDTH))
    gaps = X[:5] - rest.mean(axis=0)
    np.testing.assert_allclose(distances**2, ((gaps @ inverse) * gaps).sum(axis=1), rtol=1e-3)


def test_closed_form_held_out_outputs_equal_those_of_a_refit():
    X, folds, chosen = photos(["good"]).X, np.arange(TILES) % 4, np.arange(30)
    X = X / np.linalg.norm(X, axis=1, keepdims=True)
    targets, penalties, rest = X[:30, :2], np.full(30, 0.3), folds[:30] != 1
    outputs = cross_fit(X, folds, chosen, targets, penalties, 2.0)[1]
    refit = Exemplars.fit(X[:30][rest], targets[rest], penalties[rest], 2.0)
    np.testing.assert_allclose(outputs[folds == 1], refit(X[folds == 1]), atol=1e-4)


def test_the_curve_is_calibrated_on_many_bags():
    rng, true = np.random.default_rng(0), PeakCurve(6.0, 8.0)
    peaks = rng.uniform(2, 12, 2000)
    positive = rng.logistic(size=2000) < true.log_odds(peaks)
    found = PeakCurve.fit(peaks[~positive], peaks[positive], 1.0)
    assert (found.threshold, found.slope) == pytest.approx((6, 8), rel=0.1)


def test_a_few_obvious_positives_never_raise_the_threshold():
    good = np.linspace(4, 6, 10)
    alone = PeakCurve.fit(good, good[:0], 0).threshold
    assert PeakCurve.fit(good, np.linspace(40, 50, 5), 0.8).threshold == pytest.approx(alone)
    assert PeakCurve.fit(good, np.linspace(4, 7, 5), 0.8).threshold < 0.95 * alone


def test_a_measure_in_small_units_counts_like_the_others():
    X = np.random.default_rng(0).normal(size=(2000, 2)).astype(np.float32) * np.float32([1, 0.03])
    whitening = fit_whitenings(X, np.zeros(len(X), int), 1, mixed_units=True)[0]
    large, small = whitening(np.float32([[5, 0], [0, 0.15]]))[1]
    assert small == pytest.approx(large, rel=0.1)


def test_good_photos_alone_are_trained_on_scored_saved_and_applied(tmp_path):
    folder = photo_folder(tmp_path, 16)
    rows = "".join(f"p{number}.png,good\n" for number in range(0, 12, 2))
    (folder / "labels.csv").write_text("image,label\n" + rows)
    model = bagstudio.train(folder, encoder="basic", tile=16, max_false_alarms=0.1)
    assert model.held_out["bag"]["count"] == 6
    assert model.thresholds.bag is not None
    model.save(tmp_path / "m.bagmodel")
    prediction = bagstudio.predict(bagstudio.load_model(tmp_path / "m.bagmodel"), folder)
    assert prediction.bag_predictions[1::2] == ["defect"] * 8
    assert prediction.bag_predictions[::2].count("good") >= 7

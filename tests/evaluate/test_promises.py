"""Intervals, limits and the score of size alone. benchmarks/promises.py simulates at length."""

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit, logit
from scipy.stats import binomtest, norm

import bagstudio
from bagstudio.evaluate.operating_point import false_alarm_threshold, miss_threshold
from bagstudio.model.summary import score_table, with_interval
from tests.made import witness_data, witness_rows, write_rows


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return bagstudio.train(witness_data(tmp_path_factory.mktemp("old"), shift=6), method="joint")


def test_a_perfect_score_has_the_exact_binomial_interval(model, tmp_path):
    evaluation = bagstudio.score_model(model, witness_data(tmp_path, bags=20, shift=6, seed=1))
    assert evaluation.get("bag", "accuracy").interval == pytest.approx(
        binomtest(20, 20).proportion_ci()
    )
    for level in evaluation.levels.values():
        assert all(np.diff(score.interval) > 0.05 for score in level.scores.values())


@pytest.mark.parametrize("bags", [[1], [0, 1], [0, 1, 2, 4, 6]])
def test_a_class_in_one_bag_gives_no_score(model, tmp_path, bags):
    evaluation = bagstudio.score_model(model, witness_data(tmp_path, seed=1)[bags])
    assert not any(level.scores for level in evaluation.levels.values())
    assert evaluation.headline().startswith("too few") and "at least 3 bags" in evaluation.notes[0]


def test_figures_and_intervals_are_not_rounded_away():
    assert with_interval(0.0004, (0.00036, 0.00044)) == "0.00040 (0.00036–0.00044)"


@pytest.mark.parametrize(("count", "group"), [(6, 1), (15, 1), (50, 1), (60, 6), (200, 1)])
def test_limits_hold_on_fresh_scores(count, group):
    rng, groups, rates = np.random.default_rng(0), np.arange(count) // group, []
    for _ in range(1000):
        held = rng.normal(size=count)[groups]
        low = miss_threshold(expit(held), 0.02, groups)
        high = false_alarm_threshold(expit(held), 0.02, groups)
        rates.append([logit(low), -logit(high)])
    assert norm.cdf(rates).mean(axis=0) == pytest.approx([0.012, 0.012], abs=0.01)


def test_equal_scores_stay_on_their_own_side():
    assert 0.1 < miss_threshold(np.ones(15), 0.02, negatives=np.full(15, 0.1)) < 1
    assert false_alarm_threshold(np.full(99, 0.25), 0.1) > 0.25


def test_bag_size_that_gives_the_label_is_scored_beside_the_constant_guess(tmp_path):
    header, *rows = witness_rows(40, 12, shift=0)
    uneven = [row for n, row in enumerate(rows) if n % 12 < 3 + n // 12 % 3 + 6 * (row[1] == "bad")]
    path = write_rows(tmp_path / "t.csv", [header, *uneven])
    evaluation = bagstudio.cross_validate(path, method="statistics")
    assert "(size alone 1.00)" in evaluation.headline()
    assert "constant guess 0.500, size alone 1.000" in score_table(evaluation.summary())[1][1]
    unrelated = [row for n, row in enumerate(rows) if n % 12 < 3 + n // 24 % 7]
    evaluation = bagstudio.cross_validate(write_rows(path, [header, *unrelated]), method="joint")
    assert evaluation.summary()["bag"]["size_guess"] == {}


def test_image_size_is_found_where_the_tiles_are_equally_many(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(24):
        name, width = ("defect", 62) if number % 2 else ("good", (60, 64)[number // 2 % 2])
        (tmp_path / name).mkdir(exist_ok=True)
        pixels = rng.integers(255, size=(64, width, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(tmp_path / name / f"{number}.png")
    data = bagstudio.read(tmp_path, label="folder", encoder="basic", tile=32)
    assert not np.ptp(data.bags.sizes)
    assert bagstudio.cross_validate(data, method="statistics").get("bag", "auc").size_guess == 1


def test_the_report_gives_the_probability_of_the_class_that_it_names(model, tmp_path):
    data = witness_data(tmp_path, bags=8, seed=1)
    wary = model.with_thresholds(bagstudio.Thresholds(0.0))
    bagstudio.save_predictions(wary, data, tmp_path / "out", ["report"])
    prediction, text = wary.predict(data), (tmp_path / "out/report.html").read_text("utf-8")
    assert prediction.bag_proba[0, 0] < 0.1 and "bad, &gt;99% likely" not in text
    assert prediction.verdict(0).replace("<", "&lt;") in text
    assert "false alarms 4 of 4" in text

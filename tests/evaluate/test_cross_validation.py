from dataclasses import replace

import numpy as np
import pytest

import bagstudio
from bagstudio.core.error_limit import ErrorLimit
from bagstudio.core.errors import LabelError
from bagstudio.core.prediction import Status
from bagstudio.core.settings import Settings
from bagstudio.core.texts import Texts
from bagstudio.evaluate import stored
from bagstudio.evaluate.crossval import score_model, with_held_out
from bagstudio.evaluate.curves import confusion
from bagstudio.evaluate.label_study import study_labels
from bagstudio.evaluate.operating_point import OperatingCurve
from bagstudio.evaluate.stability import agreement, stability
from tests.made import witness_data, witness_rows, write_rows


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return witness_data(tmp_path_factory.mktemp("scores"), bags=40, shift=1.0)


@pytest.fixture(scope="module")
def evaluation(data):
    return bagstudio.cross_validate(data, scenario="MI-SI", method="joint")


def singles(folder, classes, per_class, shift=4.0):
    rng = np.random.default_rng(0)
    rows = [["label", *(f"f{k}" for k in range(classes))]]
    for code in range(classes):
        points = rng.normal(shift * np.eye(classes)[code], 1, (per_class, classes))
        rows += [[f"c{code}", *point.round(3)] for point in points]
    return bagstudio.read(write_rows(folder / "singles.csv", rows))


@pytest.mark.parametrize("scenario", ["MI-MI", "MI-SI", "SI-SI", "SI-MI"])
def test_shuffled_labels_score_at_chance(scenario, tmp_path):
    rows, rng = witness_rows(120, 4), np.random.default_rng(1)
    shuffled = rng.permutation(["good", "bad"] * 60)
    for number, row in enumerate(rows[1:]):
        row[1] = row[2] = shuffled[number // 4]
    rows[0][2] = "instance_label" if scenario.startswith("SI") else "truth"
    data = bagstudio.read(write_rows(tmp_path / "shuffled.csv", rows))
    result = bagstudio.cross_validate(data, scenario=scenario, folds=3)
    assert 0.3 < result.get("instance" if scenario == "SI-SI" else "bag", "auc").value < 0.65


@pytest.mark.parametrize("scenario", ["MI-MI", "MI-SI"])
def test_changing_the_truth_changes_no_prediction(data, scenario):
    lies = Texts.of(["bad", "good", "another"] * (data.bags.n_instances // 3))
    first, *others = (
        bagstudio.cross_validate(replace(data, truth=truth), scenario=scenario, folds=2).prediction
        for truth in (data.truth, lies, None)
    )
    for other in others:
        assert np.array_equal(first.bag_proba, other.bag_proba)
        assert np.array_equal(first.instance_values, other.instance_values)


def test_a_bags_own_labels_do_not_reach_its_prediction(data):
    labels = replace(data.labels, instances=data.truth.codes_in(data.classes))
    flipped = np.where(data.bags.bag_of == 0, 0, labels.instances).astype(np.int32)
    one, other = (
        bagstudio.cross_validate(replace(data, labels=given), method="joint").prediction
        for given in (labels, replace(labels, instances=flipped))
    )
    assert np.array_equal(one.bag_proba[0], other.bag_proba[0])
    assert not np.array_equal(one.bag_proba, other.bag_proba)


def test_groups_stay_in_one_fold_and_the_headline_says_so(tmp_path):
    rows = [[f"p{(n - 1) // 18}" if n else "patient", *row] for n, row in enumerate(witness_rows())]
    data = bagstudio.read(write_rows(tmp_path / "patients.csv", rows))
    result = bagstudio.cross_validate(data, method="joint")
    assert (np.ptp(result.first_round.folds.reshape(10, 3), axis=1) == 0).all()
    assert "split by patient" in result.headline()


def test_every_score_lies_in_its_interval_and_beats_the_constant_guess(evaluation):
    for level in evaluation.levels.values():
        for score in level.scores.values():
            low, high = score.interval
            assert low <= score.value <= high
    auc = evaluation.get("bag", "auc")
    assert 0.02 < np.diff(auc.interval)[0] < 0.4
    assert auc.value > auc.guess == 0.5
    assert evaluation.get("instance", "accuracy").guess == pytest.approx(5 / 6)


def test_the_hit_rate_counts_positive_bags_whose_top_instance_is_a_witness(evaluation):
    top = evaluation.prediction.instance_values[:, 0].reshape(40, 6).argmax(axis=1)
    assert evaluation.get("instance", "hit_rate").value == (top[1::2] < 2).mean()


def test_proportions_are_scored_beside_the_mean_and_called_unverified(tmp_path):
    rng, rows, shares = np.random.default_rng(0), [["bag", "x"]], [["bag", "yes", "no"]]
    for bag in range(20):
        count = int(rng.integers(1, 19))
        rows += [[f"d{bag}", rng.normal(4 * (row < count))] for row in range(20)]
        shares.append([f"d{bag}", count / 20, 1 - count / 20])
    labels = write_rows(tmp_path / "shares.csv", shares)
    data = bagstudio.read(write_rows(tmp_path / "people.csv", rows), labels=labels)
    result, given = bagstudio.cross_validate(data), data.labels.values[:, 0]
    error = result.get("bag", "share_error")
    assert error.value == pytest.approx(np.abs(result.prediction.shares[:, 0] - given).mean())
    assert error.guess == pytest.approx(np.abs(given - given.mean()).mean())
    assert error.value < error.guess / 3
    assert "unverified" in result.notes[0]


def test_single_instances_are_tested_in_sets_of_one_class(tmp_path):
    data = singles(tmp_path, 3, 20)
    result = bagstudio.cross_validate(data, scenario="SI-MI", set_size=5)
    tested = result.tested(data)
    assert tested.bags.sizes.tolist() == [5] * 12
    assert sorted(tested.rows) == list(range(60))
    assert result.get("bag", "accuracy").value == 1


def test_each_class_once_is_scored_all_or_nothing(tmp_path):
    data = singles(tmp_path, 4, 15, shift=1.5)
    result = bagstudio.cross_validate(data, scenario="SI-MI", assumption="each-once")
    right = (result.first_round.prediction.assigned == result.first_round.answers).reshape(15, 4)
    assert result.get("bag", "accuracy").value == right.all(axis=1).mean() < right.mean()


def test_linked_instances_get_only_training_labels(tmp_path):
    rng = np.random.default_rng(0)
    rows = [["id", "label", "x"]] + [
        [f"n{n}", rng.choice(["a", "b"]), rng.normal()] for n in range(200)
    ]
    pairs = [["source", "target"]] + [[f"n{n}", f"n{(n + 1) % 200}"] for n in range(200)]
    links = write_rows(tmp_path / "links.csv", pairs)
    data = bagstudio.read(write_rows(tmp_path / "nodes.csv", rows), links=links)
    for method in ("ica", "mrf"):
        assert bagstudio.cross_validate(data, method=method).score < 0.65


def test_too_few_labels_to_hold_any_out_get_a_clear_message(data):
    with pytest.raises(LabelError, match="at least 3 bags of each class"):
        bagstudio.cross_validate(data[[0, 1, 2, 4]], method="joint")


def test_a_model_scored_on_its_training_bags_is_not_called_held_out(data):
    model = bagstudio.train(data[:20], method="joint")
    assert score_model(model, data[20:]).headline().startswith("held-out")
    assert score_model(model, data[:20]).headline().startswith("training")
    mixed = score_model(model, data)
    assert "trained on 20 of these 40" in mixed.notes[0]
    assert mixed.summary()["bag"] == score_model(model, data[20:]).summary()["bag"]


def test_held_out_rows_replace_those_of_the_trained_bags(data):
    part = replace(data, labels=data.labels.hide([0, 1]), truth=None)
    result = bagstudio.cross_validate(part, method="joint")
    own = bagstudio.train(part, method="joint").predict(part)
    merged = with_held_out(own, result)
    assert merged.status.tolist() == [Status.NEW] * 2 + [Status.HELD_OUT] * 38
    assert np.array_equal(merged.instance_values[:12], own.instance_values[:12])
    assert np.array_equal(merged.instance_values[12:], result.prediction.instance_values[12:])


@pytest.mark.parametrize("miss", [0, 0.1, 0.25])
def test_the_operating_point_misses_no_more_than_asked(evaluation, miss):
    curve = OperatingCurve(evaluation.first_round, "bag")
    thresholds = bagstudio.Thresholds(curve.threshold_for(ErrorLimit("miss", miss)))
    held_out = replace(
        evaluation.first_round, prediction=replace(evaluation.prediction, thresholds=thresholds)
    )
    counts = confusion(held_out.bags)
    assert (counts[0, 1], counts[1, 0]) == curve.errors(thresholds.bag)
    assert counts[0, 1] == max(int(miss * 21) - 1, 0)


@pytest.mark.parametrize("rate", [0.1, 0.25])
def test_the_operating_point_raises_no_more_false_alarms_than_asked(evaluation, rate):
    curve = OperatingCurve(evaluation.first_round, "bag")
    alarms = curve.errors(curve.threshold_for(ErrorLimit("false alarm", rate)))[1]
    assert alarms == int(rate * (len(curve.negatives) + 1)) - 1


def test_an_evaluation_survives_being_stored(evaluation):
    assert (
        stored.from_bytes(stored.to_bytes(evaluation), type(evaluation)).summary()
        == evaluation.summary()
    )


def test_agreement_counts_only_what_either_calls_positive():
    assert agreement(np.array([0, 0, -1, -1, 0]), np.array([0, -1, 0, -1, 0])) == 2 / 4
    assert agreement(np.array([-1]), np.array([-1])) is None


def test_clear_data_is_more_stable_than_noisy_data(tmp_path):
    settings = Settings(scenario="MI-SI", method="joint")
    clear, noisy = (
        stability(witness_data(tmp_path, shift=shift), settings, bagstudio.Thresholds())
        for shift in (6, 0.7)
    )
    assert clear.agreement > 0.9
    assert (noisy.agreement or 0) < clear.agreement


def test_a_comparison_ranks_methods_and_says_when_they_tie(tmp_path):
    data = witness_data(tmp_path, shift=6)
    comparison = bagstudio.compare(data, methods=["statistics", "joint", "mean-map"], folds=3)
    assert [row.leader for row in comparison.rows][:2] == [True, True]
    assert "can't be told apart" in comparison.verdict()
    assert len(comparison.summary()["rows"]) == 3


def test_kinds_of_label_are_compared_against_their_number(data):
    study = study_labels(data[:24], folds=2)
    assert {point.arm.scenario for point in study.points} == {"MI-MI", "MI-SI", "SI-SI"}
    assert len(study.arms) == 6
    assert study.points[-1].count == 72
    assert study.points[-1].instance_auc > 0.8
    assert [chart.title for chart in study.charts()] == ["Bags", "Instances"]


def test_rows_that_agree_by_chance_are_no_copies(tmp_path):
    rng = np.random.default_rng(0)
    y, other = rng.integers(2, size=(2, 100))
    rows = [["label", "a", "b"], *zip(y, y ^ (rng.random(100) < 0.1), other, strict=True)]
    path = write_rows(tmp_path / "t.csv", rows)
    evaluation = bagstudio.cross_validate(path, method="supervised")
    assert evaluation.split == "5 folds split by bag"
    assert evaluation.get("bag", "accuracy").value > 0.8


def test_the_bags_of_a_small_distinct_class_are_no_copies(tmp_path):
    rng = np.random.default_rng(0)
    rows = [[n // 20, n // 20 % 2, *rng.normal(5 * (n // 20 % 2), 1, 16)] for n in range(320)]
    path = write_rows(tmp_path / "t.csv", [["bag", "label", *"abcdefghijklmnop"], *rows])
    assert bagstudio.cross_validate(path, method="statistics").split == "5 folds split by bag"


def test_a_class_that_only_one_fold_has_is_named(tmp_path):
    rows = [*witness_rows(), ["last", "odd", "", 9, 9, 9, 9]]
    evaluation = bagstudio.cross_validate(write_rows(tmp_path / "t.csv", rows), method="statistics")
    assert "'odd' is in one fold" in evaluation.notes[-1]

"""Findings along an axis: where they lie, and that they agree with everything else that is said."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import bagstudio
from bagstudio.core.errors import InputError
from bagstudio.core.prediction import Prediction
from bagstudio.media.lookup import medium_of, with_findings
from bagstudio.media.stretches.track import Track
from tests.made import read_rows, write_rows
from tests.media.stretches import toy


def said(data, log_odds, **more):
    """The findings of a prediction with these log-odds for the first instances of the first bag."""
    data, odds = data[:1], np.full(40, -8.0)
    odds[: len(log_odds)] = log_odds
    chance = 1 / (1 + np.exp(-odds))
    values = np.column_stack([chance, 1 / (1 + np.exp(odds))])
    prediction = Prediction(
        classes=("knock", "none"),
        background="none",
        bag_names=data.bag_names,
        offsets=data.bags.offsets,
        bag_proba=values[[chance.argmax()]],
        instance_values=values,
        instance_output="probability",
        status=np.zeros(1, int),
        unusual=np.zeros(1, bool),
        findings_decide=True,
    )
    empty = medium_of(data).find(prediction).unsearched(1)
    return with_findings(data, replace(prediction, candidates=empty, **more))


def stretches(prediction):
    return sorted((int(x) // 10, int(x + w) // 10) for x, _, w, _ in prediction.findings.boxes)


@pytest.mark.parametrize(
    ("log_odds", "wanted"),
    [
        ([-8, -5, 4, 6, 3, -6], [(2, 5)]),
        ([5, 5, -7, 4, 4], [(0, 2), (3, 5)]),
        # However sure the model is, the windows that only graze an event are left out.
        ([-8, 2, 30, 31, 1], [(2, 4)]),
        # A long event is whole, although it is loud at one moment and falters at another.
        ([4, 5, 4, 6, 5, -4, 4, 5, 14, 5, 4], [(0, 11)]),
        ([-3, -1, -3], []),
    ],
)
def test_one_event_is_one_finding(takes, log_odds, wanted):
    assert stretches(said(bagstudio.read(takes), log_odds)) == wanted


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(-12, 12), min_size=1, max_size=40))
def test_findings_never_overlap_and_agree_with_the_verdict(takes, log_odds):
    prediction = said(bagstudio.read(takes / "take00.take"), log_odds)
    found = stretches(prediction)
    assert bool(found) == (prediction.bag_predictions[0] == "knock")
    assert (np.diff(np.ravel(found)) > 0).all()
    assert prediction.shares[0, 0] == pytest.approx(sum(b - a for a, b in found) / 40)
    assert (prediction.instance_codes == 0).sum() == sum(b - a for a, b in found)


def test_overlapping_windows_meet_halfway_and_a_gap_parts_findings(takes):
    data = bagstudio.read(takes)[:1]
    boxes = data.bags.boxes.copy()
    boxes[:, 2] = 20
    boxes[3:, 0] += 100
    data = replace(data, bags=replace(data.bags, boxes=boxes))
    (track,) = Track.each(medium_of(data), 0)
    assert track.starts[:5].tolist() == [0, 15, 25, 130, 145]
    assert track.length == 40 + 380
    assert said(data, [-8, 5, 5, 5]).findings.boxes[:, ::2].tolist() == [[15, 25], [130, 15]]


def events_in(rows):
    return sorted((r["bag"], float(r["start"]), float(r["end"]), r["class"]) for r in rows)


def test_the_tables_give_the_true_events_and_one_answer(takes, tmp_path):
    data = bagstudio.read(takes)
    prediction = bagstudio.train(data).predict(data)
    found = prediction.finding_frame().to_dicts()
    assert events_in(found) == events_in(read_rows(tmp_path / "truth.csv"))
    for bag in prediction.bag_frame().to_dicts():
        own = [row["end"] - row["start"] for row in found if row["bag"] == bag["bag"]]
        assert bag["prediction"] == ("knock" if own else "none")
        assert (bag["findings_knock"], bag["duration_s_knock"]) == (len(own), sum(own))
        assert bag["share_knock"] == pytest.approx(sum(own) / 20)
    assert prediction.instance_frame()[["start", "end"]].row(3) == (1.5, 2.0)


@pytest.mark.parametrize("least", ["1.5", "1,5 s", "1500ms", "0:01.5"])
def test_a_least_size_drops_short_findings_and_their_verdicts(takes, tmp_path, least):
    data = bagstudio.read(takes, min_size=least)
    prediction = bagstudio.train(data).predict(data)
    long = [one for one in events_in(read_rows(tmp_path / "truth.csv")) if one[2] - one[1] >= 1.5]
    assert events_in(prediction.finding_frame().to_dicts()) == long
    named = zip(data.bag_names, prediction.bag_predictions, strict=True)
    assert {name for name, kind in named if kind == "knock"} == {one[0] for one in long}


@pytest.mark.parametrize("options", [{"min_size": "3 mm2"}, {"min_size": -1}, {"mm_per_pixel": 1}])
def test_an_area_is_refused(takes, options):
    with pytest.raises(InputError, match=r"no length|no area"):
        bagstudio.read(takes, **options)


def test_proportions_are_shares_of_the_duration(takes):
    rows = read_rows(takes / "labels.csv")
    cells = [
        (row["file"], f"knock: {(s := float(row['share'])):.1%};none: {1 - s:.1%}") for row in rows
    ]
    data = bagstudio.read(takes, labels=write_rows(takes / "l.csv", [("file", "label"), *cells]))
    bags = bagstudio.train(data).predict(data).bag_frame()
    assert bags["share_knock"].to_list() == pytest.approx(list(bags["duration_s_knock"] / 20))
    assert bags["share_knock"].to_list() == pytest.approx(
        [float(row["share"]) for row in rows], abs=0.03
    )


def test_background_alone_is_enough(takes, tmp_path):
    data = bagstudio.read(takes)
    model = bagstudio.train(data[::3], max_false_alarms=0.1)
    assert model.predict(data).bag_predictions[1::3] == ["knock"] * 10


def test_a_count_is_of_findings_that_lie_on_the_events(takes, tmp_path):
    data = bagstudio.read(takes, label="count", label_kind="count", events=tmp_path / "truth.csv")
    bagstudio.train(data).save(tmp_path / "m.bagmodel")
    prediction = bagstudio.load_model(tmp_path / "m.bagmodel").predict(data)
    assert np.diff(prediction.findings.offsets).tolist() == prediction.bag_predictions
    scores = bagstudio.cross_validate(data).summary()["instance"]
    assert scores["findings_found"] > 0.85 and scores["findings_false"] < 0.15
    assert scores["pixel_dice"] > 0.8


def test_each_class_of_a_set_has_its_own_findings(tmp_path):
    events = toy.write_takes(tmp_path / "two", 36, ("knock", "squeal"))
    data = bagstudio.read(tmp_path / "two", label_kind="set")
    found = bagstudio.train(data).predict(data).finding_frame().to_dicts()
    assert events_in(found) == sorted(events)


def test_a_brief_event_teaches_nothing_about_the_windows_around_it(tmp_path):
    """Its bag's next highest windows are background, and must not come to look like events."""
    events = toy.write_takes(tmp_path / "many", 60)
    data = bagstudio.read(tmp_path / "many")
    assert len(bagstudio.train(data).predict(data).findings) == len(events)

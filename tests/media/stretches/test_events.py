"""Files of events, as truth and as labels."""

import json

import numpy as np
import pytest

import bagstudio
from bagstudio.core.errors import InputError
from tests.made import witness_data, write_rows

PLAIN = "bag,start,end,class\ntake01.take,1.2,2,knock\ntake02.take,3,3,knock\n"


def read(takes, text, **options):
    (takes.parent / "e.csv").write_text(text, encoding="utf-8")
    return bagstudio.read(takes, events=takes.parent / "e.csv", **options)


def marked(data):
    return np.flatnonzero(data.truth.codes_in(["knock"]) == 0).tolist()


def test_an_instance_that_overlaps_an_event_has_its_class(takes):
    data = read(takes, PLAIN)
    assert marked(data) == [42, 43, 86]
    # The background's bags are known, and others only if the file speaks of them.
    assert [data.truth.at(40 * bag) for bag in range(5)] == ["none", "none", "none", "none", ""]
    assert (data.labels.instances < 0).all()


@pytest.mark.parametrize(
    "text",
    [
        "File;Start;End;Label\ntake01;1,2;2;Knock\ntake02;3;3;KNOCK\n",
        "take01.take\t1.2\t2\tknock\ntake02.take\t3\t3\tknock\n",
        "My events\n\nclass,to,from,clip\nknock,2,1.2,takes/take01.take\n\nknock,,3,TAKE02\n",
        ",filename,onset,offset,event_label\n0,take01,0:01.2,0:02,knock\n1,take02,0:03,0:03,knock\n",
        "event id,recording,Start (ms),duration (ms)\n1,take01,1200,800\n2,take02,3000,0\n",
        "bag,Begin Time (s),End Time (s),who\ntake01,1.2 s,1.5 s,knock\ntake01.take,1.5,2,knock\n"
        "take02,3,3,knock\ntake03,,,\n",
        "Datei,Anfang,Ende,Art\ntake01,1.2,2,knock\ntake02,3,3,knock\n",
    ],
)
def test_the_file_may_be_written_in_many_ways(takes, text):
    assert marked(read(takes, text)) == [42, 43, 86]


def test_audacitys_labels_are_the_events_of_a_single_file(takes, tmp_path):
    (tmp_path / "track.txt").write_text("1.200000\t2.000000\tknock\n")
    assert marked(bagstudio.read(takes / "take01.take", events=tmp_path / "track.txt")) == [2, 3]


def test_where_the_background_is_marked_too_the_rest_is_unknown(takes):
    data = read(takes, PLAIN + "take01.take,5,6,none\n")
    assert np.flatnonzero(data.truth.codes >= 0).tolist() == [42, 43, 50, 51, 86]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PLAIN + "take04,5,4,knock\n", "row 4, column 'end': '4' ends the event before it starts"),
        (PLAIN + "take04,soon,4,knock\n", "row 4, column 'start': 'soon' is no start or end"),
        (PLAIN + ",3,4,knock\n", "the event has no bag"),
        ("bag,start,end\nother,1,2\n", "No row of .* names a bag"),
        ("start,end\n1,2\n", "No column of .* names a bag"),
        ("bag,class\ntake01,knock\n", "no column with the events' start"),
        (
            "bag,start,end\ntake01,1200,2000\n",
            "starts at 1,200, and 'take01.take' runs from 0 to 20",
        ),
    ],
)
def test_a_fault_is_named(takes, text, words):
    with pytest.raises(InputError, match=words):
        read(takes, text)


def test_rows_that_fit_nothing_are_noted(takes):
    notes = " ".join(read(takes, PLAIN + "other,1,2,knock\ntake04,30,31,knock\n").notes)
    assert "'other'" in notes and "row 5" in notes


def test_a_table_has_no_events(tmp_path):
    with pytest.raises(InputError, match="Only recordings and documents have events"):
        witness_data(tmp_path) and bagstudio.read(tmp_path / "data.csv", events="e.csv")


def test_a_folders_own_events_are_found_unless_turned_off(takes):
    (takes / "events.csv").write_text(PLAIN)
    assert marked(bagstudio.read(takes)) == [42, 43, 86]
    assert bagstudio.read(takes, events="none").truth is None


def test_as_labels_they_leave_out_grazed_windows_and_bags_that_nobody_looked_at(takes):
    data = read(takes, "bag,start,end,class\ntake01,1.4,2.5,knock\ntake03,,,\n", labels="none")
    names = [data.classes[code] if code >= 0 else "" for code in data.labels.instances[41:46]]
    assert (names, data.background) == (["none", "", "knock", "knock", "none"], "none")
    assert np.flatnonzero(data.labels.labelled).tolist() == [1, 3]


@pytest.mark.parametrize("scenario", ["SI-SI", "MI-SI"])
def test_findings_are_scored_against_the_events(takes, tmp_path, scenario):
    data = bagstudio.read(takes, events=tmp_path / "truth.csv", events_as="labels")
    scores = json.loads(json.dumps(bagstudio.cross_validate(data, scenario=scenario).summary()))
    assert scores["instance"]["auc"] > 0.99 and scores["bag"]["accuracy"] == 1
    assert scores["instance"]["findings_found"] == 1
    assert scores["instance"]["findings"]["true"] == 30


def test_a_finding_beside_every_event_is_false(takes, tmp_path):
    rows = [(f"take{number:02}", 19.9, 19.9) for number in range(30) if number % 3]
    path = write_rows(tmp_path / "late.csv", [("bag", "start", "end"), *rows])
    scores = bagstudio.cross_validate(bagstudio.read(takes, events=path)).summary()["instance"]
    assert scores["findings_found"] < 0.1 and scores["findings_false"] > 0.9

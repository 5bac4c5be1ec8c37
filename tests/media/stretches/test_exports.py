"""Findings for Audacity, for players and in the report."""

import pytest

import bagstudio
from bagstudio.core.errors import InputError
from bagstudio.export.registry import export
from bagstudio.export.results import Results
from tests.made import read_rows, witness_data
from tests.media.stretches import toy

NAME = "<b>{\\an8} a --> b & c"


@pytest.fixture
def written(tmp_path):
    toy.write_takes(tmp_path / "takes", 12, (NAME,))
    data = bagstudio.read(tmp_path / "takes")
    model = bagstudio.train(data)
    names = ["csv", "audacity", "subtitles", "report"]
    export(Results(data, model.predict(data), model), tmp_path / "out", names)
    return tmp_path / "out"


def test_labels_hold_the_rows_of_the_table_in_order_of_time(written):
    rows = [row for row in read_rows(written / "findings.csv") if row["bag"] == "take02.take"]
    lines = (written / "audacity" / "take02.txt").read_text().splitlines()
    found = [
        (float(start), float(end), name) for start, end, name in (s.split("\t") for s in lines)
    ]
    assert found == sorted((float(row["start"]), float(row["end"]), NAME) for row in rows) != []
    assert (written / "audacity" / "take00.txt").read_text() == ""


def test_a_player_shows_the_class_as_it_is_written(written):
    av = pytest.importorskip("av")
    starts = [r["start"] for r in read_rows(written / "findings.csv") if r["bag"] == "take02.take"]
    with av.open(str(written / "subtitles" / "take02.srt")) as file:
        packets = [packet for packet in file.demux() if packet.size]
        assert [packet.pts / 1000 for packet in packets] == sorted(map(float, starts))
        shown = packets[0].decode()[0].ass.decode()
    assert "<b>{\\an8} a --> b & c" in shown.replace("\u2060", "").replace("\\{", "{")


def test_the_report_gives_times_and_lengths(written):
    report = (written / "report.html").read_text()
    assert "<th>When</th><th>Length</th>" in report.replace("\n", "")
    assert " to 0:" in report and NAME not in report


def test_a_table_has_no_subtitles(tmp_path):
    data = witness_data(tmp_path)
    results = Results(data, bagstudio.train(data, method="statistics").predict(data))
    with pytest.raises(InputError, match="do not lie in recordings"):
        export(results, tmp_path / "out", ["subtitles"])

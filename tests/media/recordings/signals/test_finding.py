"""From signals to verdicts and findings, on data that a model has not seen."""

import json

import numpy as np
import pytest

import bagstudio
from bagstudio.cli.app import main
from bagstudio.core.errors import InputError
from tests.made import read_rows, write_rows
from tests.media.recordings.signals.logs import (
    drive_rows,
    long_rows,
    read,
    write_strip,
    write_strips,
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return bagstudio.train(read(write_strips(tmp_path_factory.mktemp("data") / "strips")))


def found(model, path):
    frame = bagstudio.predict(model, path).finding_frame()
    return list(zip(frame["start"], frame["end"], strict=True))


@pytest.mark.parametrize("rate", [100, 400])
def test_a_burst_is_found_at_its_time_at_any_rate(model, tmp_path, rate):
    ((start, end),) = found(model, write_strip(tmp_path / "new.csv", 5, seed=40, rate=rate))
    assert 4.6 < start < 5.2 < end < 5.8
    assert not found(model, write_strip(tmp_path / "good.csv", seed=41, rate=rate))


def test_columns_may_come_in_another_order_and_spelling(model, tmp_path):
    path = write_strip(tmp_path / "new.csv", 5, seed=40)
    rows = [
        (r["swell"], "x", round(1000 * float(r["seconds"])) + 60_000, r["hum"])
        for r in read_rows(path)
    ]
    other = write_rows(tmp_path / "other.csv", [("Swell", "remark", "time_ms", "HUM"), *rows])
    assert np.array(found(model, other)) == pytest.approx(np.array(found(model, path)) + 60)


def test_a_missing_channel_or_another_unit_of_time_is_refused(model, tmp_path):
    rows = [(10 * n, np.sin(n), np.cos(n)) for n in range(400)]
    with pytest.raises(InputError, match="lacks the numbers of 'swell'"):
        bagstudio.predict(
            model, write_rows(tmp_path / "a.csv", [("seconds", "hum", "other"), *rows])
        )
    with pytest.raises(InputError, match="same unit"):
        bagstudio.predict(model, write_rows(tmp_path / "b.csv", [("time", "hum", "swell"), *rows]))


def test_a_sensor_that_drops_out_raises_no_alarm(model, tmp_path):
    rows = [[*row.values()] for row in read_rows(write_strip(tmp_path / "new.csv", seed=41))]
    for row in rows[300:500]:
        row[1] = ""
    assert not found(model, write_rows(tmp_path / "new.csv", [("seconds", "hum", "swell"), *rows]))


def test_a_model_of_a_log_cuts_the_next_one_alike(tmp_path):
    model = bagstudio.train(read(write_rows(tmp_path / "log.csv", long_rows())))
    later = [row[:2] for row in long_rows(60, bursts=[33])]
    ((start, end),) = found(model, write_rows(tmp_path / "later.csv", later))
    assert 32 < start < 33.2 < end < 34.6


def test_drives_that_warm_up_are_found_with_the_date(tmp_path, capsys):
    fates = ["label", *["failed", "good", "good"] * 8 * 60]
    rows = [(*row, fate) for row, fate in zip(drive_rows(24), fates, strict=True)]
    log, saved = write_rows(tmp_path / "log.csv", rows), tmp_path / "m.bagmodel"
    assert main(["train", str(log), "--as", "signal", "-o", str(saved)]) == 0
    new = write_rows(tmp_path / "new.csv", drive_rows(6))
    capsys.readouterr()
    assert main(["predict", str(saved), str(new), "-o", str(tmp_path / "out"), "--json"]) == 0
    bags = json.loads(capsys.readouterr().out)["results"]
    clear = [bag["prediction"] == "failed" and bag["p"] > 0.95 for bag in bags]
    assert clear == [True, False, False] * 2
    findings = read_rows(tmp_path / "out" / "findings.csv")
    starts = {row["bag"]: row["start_time"] for row in findings}
    assert "2024-02-01" < starts["Z00"] < "2024-02-12" and starts["Z03"] == starts["Z00"]

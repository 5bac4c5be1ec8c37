"""Tables as loggers write them."""

import datetime as dt
import shutil

import numpy as np
import polars as pl
import pytest

import bagstudio
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.core.files import cache_folder
from bagstudio.media.lookup import medium_of
from bagstudio.media.recordings.signals import pieces
from tests.made import write_rows
from tests.media.recordings.signals.logs import (
    drive_rows,
    long_rows,
    read,
    samples,
    waves,
    write_strip,
    write_strips,
)

VALUES = waves(np.arange(300) / 100)[:, 0]
NOON = dt.datetime(2024, 3, 1, 12)
NOON_SECONDS = 1_709_294_400


def whole(tmp_path, header, rows, **options):
    return read(write_rows(tmp_path / "log.csv", [header, *rows]), bag_length=0, **options)


def moment(seconds):
    return NOON + dt.timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("name", "cell", "origin", "step", "clock"),
    [
        ("Time (s)", lambda n: 5 + n / 100, 5, 0.01, "time"),
        ("t", lambda n: f"{n / 360:.3f}", 0, 1 / 360, "time"),
        ("time_ms", lambda n: 2000 + 4 * n, 2, 0.004, "time"),
        ("cycle", lambda n: n + 1, 1, 1, ""),
        ("day", lambda n: 7 * n, 0, 7, ""),
        ("timestamp", lambda n: NOON_SECONDS + n / 50, NOON_SECONDS, 0.02, "date"),
        ("ts", lambda n: NOON_SECONDS * 1000 + 20 * n, NOON_SECONDS, 0.02, "date"),
        (
            "timestamp",
            lambda n: 25_569 + (NOON_SECONDS + 60 * n) / 86_400,
            NOON_SECONDS,
            60,
            "date",
        ),
        ("timestamp", lambda n: 40_000 + n / 100, 40_000, 0.01, "time"),
        ("when", lambda n: moment(n / 4).isoformat() + "Z", NOON_SECONDS, 0.25, "date"),
        ("Datum", lambda n: f"{moment(3600 * n):%d.%m.%Y %H:%M}", NOON_SECONDS, 3600, "date"),
        ("Date", lambda n: f"{moment(3600 * n):%m/%d/%Y %I:%M %p}", NOON_SECONDS, 3600, "date"),
        ("date", lambda n: f"{moment(86400 * n):%Y%m%d}", NOON_SECONDS - 43200, 86400, "date"),
        ("time", lambda n: f"{moment(600 * n):%H:%M:%S}", 43200, 600, "time"),
        ("Elapsed time", lambda n: f"'0:{n / 10:06.3f}'", 0, 0.1, "time"),
        ("time", lambda n: f"{moment(n // 10):%Y-%m-%d %H:%M:%S}", NOON_SECONDS, 0.1, "date"),
    ],
)
def test_times_in_any_spelling(tmp_path, name, cell, origin, step, clock):
    data = whole(tmp_path, ("hum", name), [(value, cell(n)) for n, value in enumerate(VALUES)])
    (source,) = data.sources
    assert (source.origin, source.step) == pytest.approx((origin, step), rel=1e-12)
    assert source.clock == clock and samples(data)[:, 0] == pytest.approx(VALUES)


def test_a_date_and_a_clock_in_two_columns(tmp_path):
    rows = [
        (f"{moment(900 * n):%d/%m/%Y}", f"{moment(900 * n):%H:%M}", v) for n, v in enumerate(VALUES)
    ]
    data = whole(tmp_path, ("Date", "Time", "power"), rows)
    assert (data.sources[0].origin, data.sources[0].step) == (NOON_SECONDS, 900)
    assert medium_of(data).places()["start_time"].at(0) == "2024-03-01 12:00:00"


def test_without_times_places_are_rows_unless_a_rate_is_given(tmp_path):
    rows = [(20 + value, n) for n, value in enumerate(VALUES)]
    data = whole(tmp_path, ("T", "index"), rows)
    assert medium_of(data).options.channels == ("T",) and medium_of(data).places()["end"][-1] == 300
    assert medium_of(whole(tmp_path, ("T", "index"), rows, rate=100)).places()["end"][-1] == 3


def test_unsorted_and_repeated_rows_give_the_same_features(tmp_path):
    rows = [(n / 100, value) for n, value in enumerate(VALUES)]
    clean = whole(tmp_path, ("time", "hum"), rows).bags.X
    shuffled = np.random.default_rng(0).permutation(rows + rows[40:60]).tolist()
    assert np.array_equal(whole(tmp_path, ("time", "hum"), shuffled).bags.X, clean)
    assert np.array_equal(whole(tmp_path, ("time", "hum"), rows[::-1]).bags.X, clean)


def test_a_gap_has_no_windows_and_a_missing_cell_is_bridged(tmp_path):
    rows = [[n + 10**8 * (n >= 200), n] for n in range(300)]
    rows[20][1], rows[21][1], rows[50][1] = "", "NaN", "error"
    data = whole(tmp_path, ("day", "ramp"), rows, window=20)
    starts, ends = (medium_of(data).places()[name] for name in ("start", "end"))
    assert ends[starts < 200].max() == 200 and starts[starts >= 200].min() == 10**8 + 200
    (block,) = medium_of(data).trace(0).blocks(0, 220)
    assert block[:200, 0].tolist() == list(range(200)) and np.isnan(block[200:]).all()
    assert any("'error'" in note for note in data.notes)


def test_uneven_steps_and_a_slower_channel_follow_the_curve(tmp_path):
    times = np.cumsum(np.random.default_rng(0).uniform(0.2, 1.8, 600)).round(3)
    rows = [(t, np.sin(t / 30), "" if n % 20 else t) for n, t in enumerate(times)]
    data = whole(tmp_path, ("time", "quick", "slow"), rows)
    found, source = samples(data)[:560], data.sources[0]
    grid = source.origin + source.step * np.arange(560)
    assert found == pytest.approx(np.column_stack([np.sin(grid / 30), grid]), abs=0.01)


def test_a_log_of_drives_has_a_bag_for_each(tmp_path):
    labels = [("drive", "state"), *((f"Z{n:02}", "good" if n % 3 else "failed") for n in range(12))]
    sheet = write_rows(tmp_path / "fates.csv", labels)
    data = read(write_rows(tmp_path / "log.csv", drive_rows()), labels=sheet)
    assert data.bag_names[:2] == ("Z00", "Z01") and data.labels.codes.tolist() == [0, 1, 1] * 4
    assert medium_of(data).options.channels == ("warmth", "errors")
    assert data.bag_extras["capacity"].at(0) == "4000"


def test_series_are_told_apart_by_any_column_if_their_times_repeat(tmp_path):
    rows = [("date", "which", *drive_rows()[0][2:]), *drive_rows()[1:]]
    assert read(write_rows(tmp_path / "log.csv", rows)).recipe.bag == ("which",)
    nameless = [(n % 50, value) for n, value in enumerate(VALUES)]
    with pytest.raises(InputError, match="same times come again"):
        whole(tmp_path, ("time", "hum"), nameless)


def test_the_trials_of_patients_are_never_mixed(tmp_path):
    rows = [(p, k, n, VALUES[n] * p + k) for p in (1, 2, 3) for k in (0, 1) for n in range(50)]
    path = write_rows(tmp_path / "log.csv", [("patient", "trial", "time", "hum"), *rows])
    data = read(path)
    assert len(data) == 6 and data.bags.groups.tolist() == [0, 0, 1, 1, 2, 2]
    with pytest.raises(InputError, match="all columns that tell them apart"):
        read(path, bag="patient")


def test_a_row_for_each_sensor_gives_a_channel_for_each(tmp_path):
    rows = [(n, name, k * v) for n, v in enumerate(VALUES) for name, k in (("a", 1), ("b", 2))]
    data = whole(tmp_path, ("time", "sensor", "value"), rows)
    assert samples(data) == pytest.approx(np.column_stack([VALUES, 2 * VALUES]))


def test_a_countdown_is_no_channel_and_a_measurement_no_class(tmp_path):
    rows = [(n, value, 300 - n) for n, value in enumerate(VALUES)]
    assert medium_of(whole(tmp_path, ("cycle", "hum", "RUL"), rows)).options.channels == ("hum",)
    with pytest.raises(InputError, match="holds many numbers"):
        whole(tmp_path, ("cycle", "hum", "label"), rows)


@pytest.mark.parametrize("label", [("ok", "fault"), ("", "fault")])
def test_a_long_log_is_cut_labelled_by_its_rows_and_split_in_stretches(tmp_path, label):
    rows = [(*row, int(row[2] == "fault")) for row in long_rows(label=label)[1:]]
    data = read(write_rows(tmp_path / "log.csv", [("time", "hum", "label", "alarm"), *rows]))
    assert medium_of(data).options.channels == ("hum",)
    assert sum(source.width for source in data.sources) == 24_000 and len(data) >= 20
    assert len(data.group_names) == 10 and (np.diff(data.bags.groups) >= 0).all()
    places, fault = medium_of(data).places(), data.classes.index("fault")
    middles = ((places["start"] + places["end"]) / 2)[data.labels.instances == fault]
    assert abs((middles - 7.2 + 11) % 23 - 11).max() < 1
    assert (data.labels.codes == fault).sum() == 11


def test_events_label_a_log_in_its_own_times(tmp_path):
    log = write_rows(tmp_path / "log.csv", [row[:2] for row in long_rows()])
    events = write_rows(tmp_path / "seen.csv", [("start", "end", "class"), (99, 99.4, "fault")])
    data = bagstudio.read(log, events=events)
    starts = medium_of(data).places()["start"][data.labels.instances == data.classes.index("fault")]
    assert len(starts) and 97 < starts.min() <= starts.max() < 99.4


def test_a_patient_column_keeps_the_files_of_a_patient_together(tmp_path):
    for number in range(6):
        rows = [
            (n, value + number, f"p{number // 2}", "ab"[number % 2])
            for n, value in enumerate(VALUES)
        ]
        (folder := tmp_path / f"ward {number // 3}").mkdir(exist_ok=True)
        write_rows(folder / f"{number}.csv", [("time", "hum", "Patient", "label"), *rows])
    data = read(tmp_path)
    assert (
        data.bags.groups.tolist() == [0, 0, 1, 1, 2, 2] and data.labels.codes.tolist() == [0, 1] * 3
    )


def test_unusable_files_are_named_and_the_others_go_on(tmp_path):
    folder = write_strips(tmp_path / "strips", 4)
    (folder / "empty.csv").write_text("")
    (folder / "notes.txt").write_text("Recorded in the morning.\nAll went well.\n")
    write_rows(folder / "other.csv", [("seconds", "hum"), *enumerate(VALUES)])
    data = read(folder)
    assert len(data) == 4 and data.labels.labelled.all()
    notes = " ".join(data.notes)
    assert all(word in notes for word in ("empty.csv", "notes.txt", "other.csv", "'swell'"))


def test_a_frame_is_read_like_its_file(tmp_path):
    path = write_strip(tmp_path / "strip.csv")
    assert np.array_equal(read(pl.read_csv(path)).bags.X, read(path).bags.X)


def test_curves_are_read_again_once_the_cache_has_lost_them(tmp_path):
    data = read(write_rows(tmp_path / "log.csv", drive_rows()))
    before = samples(data, 3)
    shutil.rmtree(cache_folder() / "features")
    pieces._cut.cache_clear()
    assert np.array_equal(samples(data, 3), before)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"window": 0.01}, "would hold 1 samples"),
        ({"window": -1}, "not above 0"),
        ({"channels": "hum,bum"}, "no column of numbers 'bum'"),
        ({"order": "clock"}, "no column 'clock'"),
        ({"truth": "real"}, "no column 'real'"),
        ({"encoder": "resnet18"}, "no encoder of signals"),
    ],
)
def test_wrong_options_are_named(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        read(write_strip(tmp_path / "strip.csv"), **options)


def test_too_many_channels_are_refused(tmp_path):
    rows = np.random.default_rng(0).normal(size=(9, 129)).tolist()
    with pytest.raises(TooLargeError, match="limit is 128"):
        whole(tmp_path, [f"c{n}" for n in range(129)], rows)


def test_a_table_stays_a_table_and_a_note_names_the_signal(tmp_path):
    data = bagstudio.read(write_strip(tmp_path / "strip.csv"))
    assert (data.medium, len(data)) == ("table", 800) and 'as_="signal"' in data.notes[-1]
    assert "signal" not in " ".join(bagstudio.read("sample:musk").notes)


@pytest.mark.parametrize(("days", "hours"), [(20, 2), (200, 4)])
def test_the_windows_of_a_log_suit_its_bags_and_not_the_rhythm_of_the_day(tmp_path, days, hours):
    times = 300 * np.arange(288 * days)
    warmth = np.sin(2 * np.pi * times / 86_400) + np.random.default_rng(0).normal(
        0, 0.1, len(times)
    )
    rows = [("seconds", "warmth"), *zip(times.tolist(), warmth.round(2).tolist(), strict=True)]
    assert medium_of(read(write_rows(tmp_path / "log.csv", rows))).options.window == 3600 * hours


@pytest.mark.parametrize("zones", [("", ""), ("+02:00", "+01:00")])
def test_the_hour_that_comes_twice_in_autumn_keeps_its_order(tmp_path, zones):
    rows = [("time", "level")]
    for minute in range(600):
        winter = minute >= 180
        shown = np.datetime64("2026-10-25T00:00") + np.timedelta64(minute - 60 * winter, "m")
        rows.append((f"{shown}{zones[winter]}", minute))
    data = read(write_rows(tmp_path / "log.csv", rows), bag_length=0)
    level = samples(data)[:, 0]
    assert (np.diff(level) > 0).all()
    assert level[[119, 180, -1]].tolist() == [119, 240, 599]


@pytest.mark.parametrize(
    ("column", "kept"), [("Speaker", True), ("record_id", True), ("lead", False)]
)
def test_what_was_recorded_stays_in_one_fold_unasked(tmp_path, column, kept):
    folder = write_strips(tmp_path, 8)
    rows = [(f"{n}.csv", ("good", "faulty")[n % 2], f"of {n // 2}") for n in range(8)]
    write_rows(folder / "labels.csv", [("file", "label", column), *rows])
    assert read(folder).group_source == (column if kept else None)

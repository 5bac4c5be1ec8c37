"""A watched folder: each file is judged once, with the numbers of predict, whatever happens."""

import json
import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bagstudio
from bagstudio import BagstudioError, Thresholds
from bagstudio.cli.app import main
from bagstudio.workflow.watch import appending, arrivals, judging
from bagstudio.workflow.watch import watcher as watching
from bagstudio.workflow.watch.ledger import Ledger
from bagstudio.workflow.watch.watcher import Watcher
from tests.made import photo_folder, read_rows, witness_data, witness_rows, write_rows


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0.02)
    monkeypatch.setattr(arrivals, "SURVEY_SECONDS", 0.02)
    monkeypatch.setattr(judging, "SETTLE_SECONDS", 0.01)
    monkeypatch.setattr(judging, "TABLE_SETTLE_SECONDS", 0.01)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    photos = photo_folder(tmp_path_factory.mktemp("training") / "photos", 16)
    return bagstudio.train(bagstudio.read(photos, encoder="basic", tile=16), folds=0)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    """New photos, of which the odd ones are defects."""
    folder = photo_folder(tmp_path_factory.mktemp("new") / "photos", 12, seed=1) / "images"
    return [folder / f"p{number}.png" for number in range(12)]


@pytest.fixture
def camera(tmp_path):
    (folder := tmp_path / "camera").mkdir()
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def arrive(folder, *files):
    folder.mkdir(exist_ok=True)
    return [Path(shutil.copy(file, folder)) for file in files]


def once(model, camera, out, *exports, **options):
    return list(bagstudio.watch(model, camera, out, exports, once=True, **options))


def lines_until(watcher, done):
    lines, deadline = [], time.monotonic() + 60
    while not done(lines):
        assert time.monotonic() < deadline
        lines += [judged.line] if (judged := watcher.step()) else []
    return lines


def next_line(watcher):
    return lines_until(watcher, bool)[0]


def lines_within(watcher, seconds):
    end = time.monotonic() + seconds
    return lines_until(watcher, lambda _: time.monotonic() > end)


def bags_in(out):
    return [row["bag"] for row in read_rows(out / "bags.csv")]


def test_the_command_gives_the_lines_and_tables_of_predict(model, new, camera, out, capsys):
    arrive(camera, *new[:2])
    arrive(camera / "night", *new[2:6])
    model.save(path := camera.parent / "m.bagmodel")
    given = [str(path), str(camera), "--mm-per-pixel", "0.5", "--export", "masks,sorted", "-o"]
    batch = out.with_name("batch")
    assert main(["predict", *given, str(batch), "--json"]) == 0
    expected = {entry["bag"]: entry for entry in json.loads(capsys.readouterr().out)["results"]}
    assert main(["watch", *given, str(out), "--once"]) == 0
    printed = capsys.readouterr()
    lines = [json.loads(line) for line in printed.out.splitlines()]
    assert sorted(line["bag"] for line in lines) == sorted(expected)
    for line in lines:
        entry = expected[line["bag"]]
        assert (line["prediction"], line["p"]) == (entry["prediction"], pytest.approx(entry["p"]))
        assert line["findings"] == [pytest.approx(one) for one in entry["findings"]]
    assert (out / "results.jsonl").read_text() == printed.out
    assert "6 files, 3 " in printed.err
    for name in ("bags.csv", "findings.csv", "instances.csv"):
        ours, theirs = (sorted(read_rows(f / name), key=lambda r: r["bag"]) for f in (out, batch))
        assert list(map(numbers, ours)) == [pytest.approx(numbers(r), abs=1e-6) for r in theirs]
    for name in ("masks/night/p3.png", "masks/classes.csv", "sorted/defect/night/p3.png"):
        assert (out / name).read_bytes() == (batch / name).read_bytes()


def numbers(row):
    for name, cell in row.items():
        with suppress(ValueError):
            row[name] = float(cell)
    # It counts the instances of the whole batch.
    return row | {"instance": 0}


def test_a_restart_catches_up_without_a_repeat(model, new, camera, out):
    arrive(camera, *new[:2])
    assert len(once(model, camera, out)) == 2
    arrive(camera, *new[:4])  # The first two are only copied over themselves.
    again = bagstudio.load_model(out / "model.bagmodel")
    assert [line["file"] for line in once(again, camera, out)] == ["p2.png", "p3.png"]
    with Watcher(model, camera, out) as watcher:
        assert (watcher.backlog, watcher.totals.verdicts) == (0, {"good": 2, "defect": 2})


def test_new_only_leaves_out_what_was_there_at_the_first_start(model, new, camera, out):
    arrive(camera, new[0])
    assert once(model, camera, out, new_only=True) == []
    arrive(camera, new[1])
    assert [line["file"] for line in once(model, camera, out, new_only=True)] == ["p1.png"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("moment", range(1, 22, 2))
def test_a_kill_between_any_two_writes_leaves_each_file_once(
    model, new, camera, out, monkeypatch, moment
):
    arrive(camera, *new[:2])
    calls = iter(range(1, 999))

    def mortal(function):
        def call(*arguments, **keywords):
            if next(calls) == moment:
                raise Killed
            return function(*arguments, **keywords)

        return call

    lines = []
    with Watcher(model, camera, out, ["masks"]) as watcher, monkeypatch.context() as patch:
        patch.setattr(Ledger, "transaction", mortal(Ledger.transaction))
        patch.setattr(appending.os, "fsync", mortal(os.fsync))
        with pytest.raises(Killed):
            lines.extend(line for line in watching.lines_of(watcher, once=True))
    lines += once(model, camera, out, "masks")
    assert [line["bag"] for line in lines] == bags_in(out) == ["p0.png", "p1.png"]
    assert list(map(json.loads, (out / "results.jsonl").read_text().splitlines())) == lines
    assert len(read_rows(out / "instances.csv")) == 48
    assert sorted(p.name for p in (out / "masks").iterdir()) == ["classes.csv", "p0.png", "p1.png"]


@pytest.mark.parametrize("kept", [0, 3, 10, 12])
def test_rows_that_were_cut_off_are_completed(tmp_path, kept):
    ledger, path = Ledger(tmp_path), tmp_path / "bags.csv"
    path.write_bytes(b"bag,p\na,1\n" + b"b,0.5\nc,0.7\n"[:kept])
    with ledger.transaction():
        ledger.post({"bags.csv": b"bag,p\nb,0.5\nc,0.7\n"})
    ledger.begin(ledger.parcel("bags.csv"), 10)
    appending.deliver(ledger, path)
    ledger.close()
    assert path.read_bytes() == b"bag,p\na,1\nb,0.5\nc,0.7\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"bag,p,q\r\na,1,2", b"bag,p,q\r\na,1,2\nb,3,4\n"),
        (b"bag,q,note,p\na,2,x,1\n", b"bag,q,note,p\na,2,x,1\nb,4,,3\n"),
        (b"bag,p\na,1\n", b"bag,p,q\na,1,\nb,3,4\n"),
        (b"bag;p;q\na;1;2\n", b"bag,p,q\nb,3,4\n"),
    ],
)
def test_rows_keep_to_their_columns_in_a_table_that_was_edited(tmp_path, before, after):
    ledger, path = Ledger(tmp_path), tmp_path / "bags.csv"
    path.write_bytes(before)
    with ledger.transaction():
        ledger.post({"bags.csv": b"bag,p,q\nb,3,4\n"})
    appending.deliver(ledger, path)
    ledger.close()
    assert path.read_bytes() == after
    assert b";" not in before or (tmp_path / "bags-1.csv").read_bytes() == before


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp"])
def test_a_photo_that_is_still_being_written_is_waited_for(
    model, new, camera, out, monkeypatch, suffix
):
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 60)
    Image.open(new[1]).save(whole := camera.parent / f"whole{suffix}")
    data = whole.read_bytes()
    with Watcher(model, camera, out) as watcher:
        for size in (0, len(data) // 2, len(data) - 20):
            (camera / whole.name).write_bytes(data[:size])
            assert lines_within(watcher, 0.1) == []
        (camera / whole.name).write_bytes(data)
        assert next_line(watcher)["prediction"] == "defect"


def test_a_broken_file_is_reported_once_and_judged_when_it_is_mended(model, new, camera, out):
    (camera / "a.png").write_bytes(b"no picture")
    (camera / "notes.docx").write_text("")
    arrive(camera, new[0])
    told = []
    lines = {line["file"]: line for line in once(model, camera, out, tell=told.append)}
    assert "damaged" in lines["a.png"]["error"] and lines["a.png"]["prediction"] is None
    assert lines["p0.png"]["prediction"] == "good"
    assert "notes.docx" in told[0] and "a.png was not judged" in told[-1]
    assert once(model, camera, out) == []
    with Watcher(model, camera, out) as watcher:
        assert watcher.totals.failed == 1
        shutil.copy(new[1], camera / "a.png")
        assert next_line(watcher)["bag"] == "a.png"
        assert (watcher.totals.judged, watcher.totals.failed) == (2, 0)


def test_new_content_under_an_old_name_is_a_new_file(model, new, camera, out):
    with Watcher(model, camera, out, ["overlays"]) as watcher:
        for source in new[:2]:
            shutil.copy(source, camera / "latest.png")
            line = next_line(watcher)
        Image.open(new[0]).save(camera / "latest.bmp")
        assert next_line(watcher)["exports"] == ["overlays/latest_2.png"]
    assert (line["file"], line["bag"]) == ("latest.png", "latest (2).png")
    assert len(list((out / "overlays").iterdir())) == 3


def test_a_share_whose_folder_times_never_change_is_followed(model, new, camera, out):
    before = camera.stat()
    with Watcher(model, camera, out) as watcher:
        lines_within(watcher, 0.1)
        arrive(camera, new[1])
        os.utime(camera, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert next_line(watcher)["file"] == "p1.png"


def test_its_own_output_is_never_input(model, new, camera):
    arrive(camera, *new[:2])
    out = camera / "results"
    assert len(once(model, camera, out, "overlays", "masks")) == 2
    shutil.copy(new[3], out / "copy.png")
    assert once(model, camera, out) == []
    assert len(bagstudio.predict(model, camera)) == 2
    for folder, output in ((camera, camera), (out / "overlays", out)):
        with pytest.raises(BagstudioError, match="among the watched files"):
            Watcher(model, folder, output)


def test_an_output_folder_has_one_watcher_and_one_model(model, new, camera, out):
    arrive(camera, new[0])
    with Watcher(model, camera, out) as watcher:
        next_line(watcher)
        with pytest.raises(BagstudioError, match="Another watcher"):
            Watcher(model, camera, out)
    with pytest.raises(BagstudioError, match="another model"):
        Watcher(model.with_thresholds(Thresholds(bag=0.9)), camera, out)
    with pytest.raises(BagstudioError, match="another model"):
        Watcher(model, camera, out, mm_per_pixel=2)
    data = bagstudio.read_for(model, camera)
    with pytest.raises(BagstudioError, match="watched folder"):
        bagstudio.save_predictions(model, data, out)
    bagstudio.save_predictions(model, data, batch := out.with_name("batch"))
    with pytest.raises(BagstudioError, match="no watcher wrote"):
        Watcher(model, camera, batch)
    with pytest.raises(BagstudioError, match="cannot export report"):
        Watcher(model, camera, out, ["report"])
    assert bags_in(out) == bags_in(batch) == ["p0.png"]


def test_a_table_that_is_held_open_gets_its_rows_later(model, new, camera, out, monkeypatch):
    def held(path, mode="r", *arguments, opened=Path.open, **keywords):
        if path.name == "bags.csv" and "a" in mode:
            raise PermissionError(13, "The file is being used by another process")
        return opened(path, mode, *arguments, **keywords)

    with Watcher(model, camera, out) as watcher:
        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", held)
            arrive(camera, *new[:3])
            lines_until(watcher, lambda lines: len(lines) == 3)
            assert "open in another program" in watcher.warnings["bags.csv"]
        lines_until(watcher, lambda _: not watcher.warnings)
    assert bags_in(out) == ["p0.png", "p1.png", "p2.png"]


@pytest.mark.parametrize("topic", ["folder", "output"])
def test_a_folder_that_vanishes_is_waited_for(model, new, camera, out, topic):
    lost, away = camera if topic == "folder" else out, out.with_name("away")
    with Watcher(model, camera, out) as watcher:
        arrive(camera, new[0])
        next_line(watcher)
        lost.rename(away)
        arrive(away if topic == "folder" else camera, new[1])
        assert lines_until(watcher, lambda _: topic in watcher.warnings) == []
        assert lines_within(watcher, 0.1) == [] and not lost.exists()
        away.rename(lost)
        assert next_line(watcher)["file"] == "p1.png" and not watcher.warnings
    assert bags_in(out) == ["p0.png", "p1.png"]


def test_darker_photos_are_drift_and_defects_are_not(model, new, camera, out):
    arrive(camera, *new[1::2], *new[::2])
    assert not any(line["drift"] for line in once(model, camera, out))
    for path in new:
        Image.fromarray(np.asarray(Image.open(path)) // 3).save(camera / f"dark {path.name}")
    told = []
    assert once(model, camera, out, tell=told.append)[-1]["drift"]
    assert sum("as they are darker" in text for text in told) == 1


def test_a_table_of_several_bags_gets_one_line(camera, out, tmp_path):
    model = bagstudio.train(witness_data(tmp_path), folds=0)
    for day in (1, 2):
        rows = [[row[0], *row[3:]] for row in witness_rows(4, seed=day)]
        write_rows(camera / f"day{day}.csv", rows)
    (camera / "other.csv").write_text("x,y\n1,2\n")
    first, _, other = once(model, camera, out)
    expected = bagstudio.predict(model, camera / "day1.csv")
    assert [one["prediction"] for one in first["results"]] == list(expected.bag_predictions)
    assert [row["file"] for row in read_rows(out / "bags.csv")] == ["day1.csv"] * 4 + [
        "day2.csv"
    ] * 4
    assert other["error"]


def test_a_table_that_is_one_bag_is_named_by_its_path_and_sorted(camera, out, tmp_path):
    (folder := tmp_path / "training").mkdir()
    rows = witness_rows()
    for bag in range(30):
        own = [row[3:] for row in rows if row[0] in ("bag", f"bag{bag}")]
        write_rows(folder / f"bag{bag}.csv", own)
    write_rows(folder / "labels.csv", [row[:2] for row in (rows[0], *rows[1::6])])
    model = bagstudio.train(bagstudio.read(folder), folds=0)
    arrive(camera / "night", folder / "bag1.csv")
    (line,) = once(model, camera, out, "sorted")
    assert (line["bag"], line["exports"]) == ("night/bag1", ["sorted/bad/bag1.csv"])


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not allow these names")
def test_names_that_are_no_text_or_look_like_formulas_stay_harmless(model, new, camera, out):
    for name in (b"caf\xe9.png", b'=a,"b\n.png'):
        shutil.copy(new[1], camera / os.fsdecode(name))
    assert len(once(model, camera, out, "sorted", "masks")) == 2
    assert once(model, camera, out) == []
    assert sorted(bags_in(out)) == ["'=a,\"b\n.png", "caf\\xe9.png"]


def test_a_table_that_ends_in_mid_line_is_waited_for_and_a_drifted_column_is_named(
    camera, out, tmp_path, monkeypatch
):
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 60)
    model = bagstudio.train(witness_data(tmp_path, shift=1.5), folds=0)
    with Watcher(model, camera, out) as watcher:
        (camera / "part.csv").write_text("bag,a,b,c,d\nx,0,0,0,0\nx,1,1,1,1")
        assert lines_within(watcher, 0.1) == []
        (camera / "part.csv").write_text("bag,a,b,c,d\nx,0,0,0,0\nx,1,1,1,1.5\nx,0,0,0,0\n")
        assert next_line(watcher)["bag"] == "x"
        for number in range(9):
            (camera / f"{number}.csv").write_text(f"bag,a,b,c,d\nn{number},0,0,4,0\n")
        lines_until(watcher, lambda lines: len(lines) == 9)
        assert "'c' is higher" in watcher.warnings["drift"]
    assert read_rows(out / "bags.csv")[0]["instances"] == "3"

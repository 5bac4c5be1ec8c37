"""What is marked along a recording stays at its time, however the recording is cut."""

import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

import bagstudio
from bagstudio.media.lookup import medium_of
from bagstudio.project import Project, edits, read_project
from tests.made import write_rows
from tests.media.contract.cases import CASES, RATE

SOUND = CASES["sound"]


@pytest.fixture
def project(tmp_path):
    folder = SOUND.folder(tmp_path / "data", 2)
    write_rows(folder / "events.csv", [("bag", "start", "end"), ("s0n1.wav", 2.12, 2.18)])
    bagstudio.create_project(folder, tmp_path / "p.bagproj", **SOUND.options)
    with Project.open(tmp_path / "p.bagproj") as opened:
        yield opened


def with_window(project, seconds):
    project.apply(edits.SetRecipe(project.dataset().recipe.having(window=seconds)))
    return read_project(project.path)


def extent(dataset, chosen):
    places = medium_of(dataset).places()
    return places["start"][chosen].min(), places["end"][chosen].max()


def test_the_truth_of_shorter_windows_comes_from_the_events(project, tmp_path):
    recut = with_window(project, 0.1)
    direct = bagstudio.read(tmp_path / "data", encoder="basic", window=0.1)
    assert recut.truth.tolist() == direct.truth.tolist()
    assert extent(recut, recut.truth.codes_in(["defect"]) == 0)[1] < 2.3


def test_a_short_mark_outlasts_long_windows(project):
    fine = with_window(project, 0.1)
    rows = np.arange(fine.bags.offsets[1])
    project.apply(edits.LabelInstances(rows, "good"))
    project.apply(edits.LabelInstances([rows[11]], "defect"))
    marks = project.dataset().labels.instances
    coarse = with_window(project, 1)
    start, end = extent(coarse, coarse.labels.instances == coarse.classes.index("defect"))
    assert start <= np.mean(extent(fine, rows[11:12])) <= end <= start + 1.5
    np.testing.assert_array_equal(with_window(project, 0.1).labels.instances, marks)


def test_marks_keep_their_time_in_a_file_that_was_resampled(project, tmp_path):
    project.apply(edits.LabelInstances([3], "defect"))
    before = extent(project.dataset(), [3])
    with wave.open(str(tmp_path / "data" / "s0n0.wav"), "wb") as file:
        file.setparams((1, 2, 2 * RATE, 0, "NONE", ""))
        file.writeframes(np.arange(6 * RATE).astype("<i2").tobytes())
    project.apply(edits.AcceptChanges())
    dataset = read_project(project.path)
    assert extent(dataset, dataset.labels.instances >= 0) == before


def test_the_events_are_packed_with_the_project(project, tmp_path):
    packed = project.pack(tmp_path / "sent").parent.rename(tmp_path / "arrived")
    rows = (tmp_path / "data/events.csv").read_text()
    shutil.rmtree(tmp_path / "data")
    events = Path(read_project(packed / "p.bagproj").recipe.events)
    assert events.is_relative_to(packed) and events.read_text() == rows


def test_a_file_that_holds_no_events_is_not_packed(project, tmp_path):
    (tmp_path / "data/events.csv").write_text("name,password\nann,secret\n")
    assert not list(project.pack(tmp_path / "sent").parent.rglob("*.csv"))

"""Full disks, read-only folders, vanished drives, second windows and kills lose nothing."""

import os
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from bagstudio.core.errors import BagstudioError, InputError, WriteError
from bagstudio.core.settings import Settings
from bagstudio.project import Project, edits, read_project
from bagstudio.project.storage import database
from benchmarks.stress import kill_rounds
from tests.project.made import bag_labels, content, project_of, table

LABEL = edits.LabelBags([2], "good")


def test_a_project_killed_at_random_moments_holds_every_edit_shown_as_done(tmp_path):
    assert kill_rounds(tmp_path, rounds=4, longest=0.15).edits > 0


def test_a_full_disk_loses_nothing_and_a_retry_works(tmp_path, monkeypatch):
    def with_little_room(path):
        connection = connect(path)
        connection.execute("PRAGMA max_page_count = 400")
        return connection

    large, connect = table([400_000] * 4, first=10), database.connect
    with project_of(tmp_path) as project:
        with monkeypatch.context() as patch:
            patch.setattr(database, "connect", with_little_room)
            with pytest.raises(WriteError, match="disk is full"):
                project.apply(edits.AddData(large))
            assert content(read_project(project.path)) == content(table())
            project.apply(LABEL)
        project.apply(edits.AddData(large))
    stored = read_project(project.path)
    assert (len(stored), stored.labels.bag_label(2)) == (8, "good")


@contextmanager
def read_only(folder):
    """Permissions do not bind the superuser, so a test that runs as one steps down."""
    user = os.geteuid()
    folder.chmod(0o555)
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


@pytest.mark.skipif(not hasattr(os, "geteuid"), reason="needs POSIX permissions")
def test_a_project_in_a_read_only_folder_opens_explains_itself_and_recovers():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with project_of(folder) as project:
            with read_only(folder), pytest.raises(WriteError, match="denied"):
                project.apply(LABEL)
            assert bag_labels(project)["b2"] is None
        with read_only(folder):
            with pytest.raises(WriteError, match="Cannot write"):
                Project.create(folder / "new.bagproj")
            project = Project.open(project.path)
            assert "read-only" in project.read_only_reason
            assert content(project.dataset()) == content(table())
            with pytest.raises(WriteError, match="read-only"):
                project.apply(LABEL)
        with project:
            project.apply(LABEL)
            assert project.read_only_reason is None
        assert read_project(project.path).labels.bag_label(2) == "good"


def test_a_vanished_drive_refuses_edits_until_it_is_back(tmp_path):
    with project_of(tmp_path / "drive") as project:
        project.apply(edits.LabelBags([0], "bad"))
        gone = project.path.rename(tmp_path / "unplugged")
        for attempt in (lambda: project.apply(LABEL), project.undo):
            with pytest.raises(BagstudioError, match="not there"):
                attempt()
        with pytest.raises(WriteError, match="not there"):
            project.set_settings(Settings(seed=4))
        assert not project.path.exists() and bag_labels(project)["b0"] == "bad"
        gone.rename(project.path)
        project.apply(LABEL)
        project.set_view("zoom", 2)
    with Project.open(project.path) as again:
        assert list(bag_labels(again).values()) == ["bad", "bad", "good", "bad"]
        assert again.settings.seed == 4


def test_a_second_window_can_look_but_cannot_write(tmp_path):
    first = project_of(tmp_path)
    with Project.open(first.path) as second:
        assert "another window" in second.read_only_reason
        with pytest.raises(WriteError, match="another window"):
            second.apply(edits.RemoveBags([0]))
        second.set_settings(Settings(seed=4))
        second.set_cached("model", b"x")
        first.apply(edits.AddData(table(first=10)))
        first.close()
        with pytest.raises(WriteError, match="changed in another window"):
            second.apply(LABEL)
    with Project.open(first.path) as third:
        assert content(third.dataset()) == content(table()) | content(table(first=10))
        assert (third.settings.seed, third.cached("model")) == (0, None)


def test_a_second_window_takes_over_once_the_first_has_closed(tmp_path):
    first = project_of(tmp_path)
    with Project.open(first.path) as second:
        first.close()
        second.apply(LABEL)
    assert read_project(first.path).labels.bag_label(2) == "good"


def test_a_newer_format_is_refused_untouched(tmp_path):
    project = project_of(tmp_path)
    project.close()
    with closing(sqlite3.connect(project.path)) as connection:
        connection.executescript("PRAGMA user_version = 3; CREATE TABLE future (x)")
    before = project.path.read_bytes()
    with pytest.raises(InputError, match=r"newer bagstudio.*Update"):
        Project.open(project.path)
    assert project.path.read_bytes() == before and list(tmp_path.iterdir()) == [project.path]


@pytest.mark.parametrize("data", [None, b"", b"bag,label\n" * 200])
def test_what_is_no_project_is_refused_untouched(tmp_path, data):
    path = tmp_path / "x.bagproj"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(InputError, match=r"not there|not a bagstudio project"):
        Project.open(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [data] * (data is not None)

"""A project of an earlier format opens as it is, and its first write migrates it, all or none."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from bagstudio import migrations
from bagstudio.core.errors import WriteError
from bagstudio.project import Project, edits, read_project
from bagstudio.project.reading import Reader
from bagstudio.project.storage import database
from tests.project.made import content

RELEASED = Path(__file__).parents[1] / "stored/fixtures/format-1/table/table.bagproj"
LABEL = edits.LabelBags([0], "bad")


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(RELEASED, tmp_path))


def format_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return database.format_of(connection)


def whole(path):
    with Project.open(path, read_only=True) as project:
        return content(project.dataset()), project.settings, project.thresholds, project.colours


def test_looking_at_an_old_project_leaves_its_file_as_it_is(path):
    with Project.open(path) as project:
        assert (project.thresholds.bag, project.settings.scenario) == (0.25, "MI-SI")
        assert content(read_project(path)) == content(project.dataset())
    assert path.read_bytes() == RELEASED.read_bytes()


@pytest.mark.parametrize(
    "write",
    [
        lambda project: project.set_view("zoom", 2),
        lambda project: project.set_cached("model", b"x"),
        lambda project: (project.apply(LABEL), project.undo()),
    ],
)
def test_the_first_write_migrates_all_of_it(path, write):
    before = whole(path)
    with Project.open(path) as project:
        write(project)
    assert (format_of(path), whole(path)) == (migrations.PROJECT_FORMAT, before)


def test_a_copy_is_of_the_current_format(path, tmp_path):
    with Project.open(path, read_only=True) as project:
        copy = project.save_copy(tmp_path / "copy.bagproj")
    assert (format_of(copy), whole(copy)) == (migrations.PROJECT_FORMAT, whole(path))


def test_a_worker_follows_the_project_across_its_migration(path):
    worker = Reader(path)
    assert worker.read().dataset.labels.bag_label(0) == "good"
    with Project.open(path) as project:
        project.apply(LABEL)
        assert content(worker.read().dataset) == content(project.dataset())
        assert worker.read().dataset.labels.bag_label(0) == "bad"


@pytest.mark.parametrize("failing", ["INSERT INTO blobs", "INSERT OR REPLACE", "COMMIT"])
def test_a_failed_migration_leaves_the_old_project_and_a_retry_works(path, monkeypatch, failing):
    class Full(sqlite3.Connection):
        def check(self, sql):
            reads = super().execute("PRAGMA query_only").fetchone()[0]
            if sql.startswith(failing) and not reads:
                error = sqlite3.OperationalError("database or disk is full")
                error.sqlite_errorcode = sqlite3.SQLITE_FULL
                raise error
            return sql

        def execute(self, sql, *values):
            return super().execute(self.check(sql), *values)

        def executemany(self, sql, values):
            return super().executemany(self.check(sql), values)

    before = whole(path)
    with Project.open(path) as project:
        with monkeypatch.context() as patch, pytest.raises(WriteError, match="disk is full"):
            patch.setattr(database, "connect", lambda file: Full(file, isolation_level=None))
            project.apply(LABEL)
        assert (format_of(path), whole(path)) == (1, before)
        project.apply(LABEL)
    assert read_project(path).labels.bag_label(0) == "bad" and whole(path)[1:] == before[1:]


def test_an_array_that_a_step_replaces_is_written_anew(path, monkeypatch):
    def step(slots):
        migrations.format_2.slots(slots)
        slots["rows"] = slots["rows"] + 100

    rows = read_project(path).rows
    with monkeypatch.context() as patch:
        patch.setitem(migrations._PROJECT_STEPS, 1, step)
        with Project.open(path) as project:
            project.apply(LABEL)
    assert np.array_equal(read_project(path).rows, rows + 100)

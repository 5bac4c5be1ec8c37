import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton

from bagstudio.core.progress import Cancelled
from bagstudio.gui.workers import io_thread, lanes
from bagstudio.gui.workers.io_thread import wait_for
from bagstudio.gui.workers.lanes import Jobs
from tests.gui.drive import wait_until
from tests.gui.workers import work


@pytest.fixture
def jobs(qapp):
    made = Jobs()
    yield made
    made.close()


def result_of(jobs, function, *args):
    results = []
    jobs.run("score", function, *args, on_done=results.append, on_error=results.append)
    wait_until(lambda: results)
    return results[0]


def started(jobs, function, *args, **details):
    job = jobs.run("score", function, *args, **details)
    wait_until(lambda: job.progress)
    return job


def test_a_large_array_goes_to_another_process_and_comes_back(jobs):
    values = np.arange(700_000.0).reshape(-1, 7)
    pid, back = result_of(jobs, work.echo, values)
    assert pid != os.getpid()
    assert np.array_equal(back, values) and back.flags.writeable


def test_errors_become_messages_and_only_our_own_faults_a_traceback(jobs):
    crashes = []
    jobs.crashed.connect(crashes.append)
    assert result_of(jobs, work.refuse) == "That file is empty."
    assert "No space left on device" in result_of(jobs, work.fill_the_disk)
    assert not crashes
    assert "unexpected" in result_of(jobs, work.break_down)
    assert "ZeroDivisionError" in crashes[0]


def test_cancelling_keeps_a_process_that_listens_and_kills_one_that_does_not(jobs, monkeypatch):
    first, told = result_of(jobs, work.echo, 0)[0], []
    with monkeypatch.context() as patch:
        patch.setattr(lanes, "CANCEL_MS", 60_000)
        started(jobs, work.endless, True, on_cancel=lambda: told.append(1)).cancel()
        assert told and not jobs.active
        assert result_of(jobs, work.echo, 0)[0] == first
    started(jobs, work.endless, False).cancel()
    second, _ = result_of(jobs, work.echo, 0)
    assert second != first
    assert len(multiprocessing.active_children()) == 1


def test_a_newer_job_supersedes_and_a_background_job_gives_way(jobs, tmp_path):
    ended = []
    started(jobs, work.until_exists, tmp_path / "go", background=True, on_done=ended.append)
    jobs.run("score", work.echo, "old", on_done=ended.append)
    assert result_of(jobs, work.echo, "new")[1] == "new"
    (tmp_path / "go").touch()
    wait_until(lambda: not jobs.active)
    assert ended == ["resumed"]


def test_a_killed_worker_is_reported_and_replaced(jobs):
    messages = []
    jobs.failed.connect(messages.append)
    started(jobs, work.endless, True, title="Training")
    jobs.lanes["score"].worker.process.kill()
    wait_until(lambda: messages)
    assert "Training stopped" in messages[0] and "labels are safe" in messages[0]
    assert result_of(jobs, work.echo, 5)[1] == 5


def test_a_busy_worker_ends_when_the_window_is_killed(pytestconfig):
    script = (
        "import os; from PySide6.QtCore import QCoreApplication;"
        "from bagstudio.gui.workers.lanes import Jobs; from tests.gui.workers.work import endless;"
        "app = QCoreApplication(); jobs = Jobs();"
        "jobs.run('score', endless, False, on_progress=lambda _: os._exit(9)); app.exec()"
    )
    # The output stays open, and so this waits, for as long as any process of the window lives.
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=120, cwd=pytestconfig.rootpath
    )
    assert ended.returncode == 9


def test_waiting_for_a_thread_gives_its_result_or_raises_its_error(qapp):
    assert wait_for("Adding", lambda: 1 + 1) == 2
    with pytest.raises(ZeroDivisionError):
        wait_for("Dividing", work.break_down)


def test_a_long_wait_shows_a_dialog_that_cancels_it(qapp, monkeypatch):
    monkeypatch.setattr(io_thread, "QUIET_MS", 0)
    QTimer.singleShot(0, lambda: qapp.activeModalWidget().findChild(QPushButton).click())
    with pytest.raises(Cancelled):
        wait_for("Saving", lambda: work.endless(True))
    assert qapp.activeModalWidget() is None

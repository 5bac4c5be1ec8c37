"""The training machine without Qt: each test says when a task ends."""

import subprocess
import sys

import numpy as np
import pytest

import bagstudio
from bagstudio.core.error_limit import ErrorLimit
from bagstudio.core.settings import Settings
from bagstudio.core.thresholds import Thresholds
from bagstudio.project import Project, edits
from bagstudio.workflow.live import result_cache
from bagstudio.workflow.live.machine import Task, TrainingMachine
from bagstudio.workflow.live.phases import Phase
from bagstudio.workflow.live.results import LiveResults
from bagstudio.workflow.live.stamp import Stamp
from bagstudio.workflow.live.tasks import ProjectSource
from tests.made import witness_data

QUICK = Settings(scenario="MI-SI", method="joint")


class Inputs:
    def __init__(self, project):
        self.project, self.settings = project, QUICK
        self.encoded = np.ones(len(project.dataset()), bool)

    dataset = property(lambda self: self.project.dataset())
    labelled = property(lambda self: self.dataset.labels.labelled)
    stamp = property(lambda self: Stamp(self.project.revision, self.settings))

    def source(self):
        return ProjectSource(self.project.path, self.project.structure, self.encoded)

    def bags_in_view(self):
        return np.arange(3)


class Runner(dict):
    def start(self, task, work, done, failed):
        self[task] = lambda: done(work()), failed

    def wait(self, task, done):
        self[task] = done, None

    def stop(self, *tasks):
        for task in tasks:
            self.pop(task, None)

    def is_running(self, *tasks):
        return bool(self.keys() & tasks)


class Machine(TrainingMachine):
    def __init__(self, project):
        super().__init__(Inputs(project), LiveResults(lambda part: None), Runner())
        self.results.start_over(project.dataset())
        self.failures = []

    def on_failure(self, message, awaited):
        self.failures.append((message, awaited))

    def on_result(self, entry):
        project = self.inputs.project
        result_cache.write(project, entry, project.revision, project.structure)

    def load(self):
        self.restore(result_cache.load(self.inputs.project))
        return self

    def label(self, bags, name):
        self.inputs.project.apply(edits.LabelBags(bags, name))
        self.labels_changed()

    def finish(self, *tasks):
        """Each task must be the only one that is running."""
        for task in tasks:
            assert list(self.runner) == [task]
            self.runner.pop(task)[0]()

    def fail(self, task, message):
        self.runner.pop(task)[1](message)


@pytest.fixture
def project(tmp_path):
    bagstudio.create_project(witness_data(tmp_path, bags=12), tmp_path / "a.bagproj")
    with Project.open(tmp_path / "a.bagproj") as opened:
        yield opened


@pytest.fixture
def machine(project):
    return Machine(project).load()


def test_the_machine_needs_no_qt():
    code = "import sys, bagstudio.workflow.live.machine; sys.exit('PySide6' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_train_waits_for_the_cache_then_fits_and_scores(project):
    machine = Machine(project)
    machine.train()
    assert machine.state is Phase.TRAIN_QUEUED and not machine.runner
    assert machine.load().state is Phase.FIT_DUE
    machine.finish(Task.FIT)
    assert machine.up_to_date and machine.results.model_to_save().held_out is None
    machine.finish(Task.SCORE)
    assert machine.state is Phase.READY and not machine.runner
    assert machine.results.model_to_save().held_out["bag"]["count"] == 12


def test_live_pauses_updates_and_once_idle_refits_and_scores(machine):
    machine.set_live(True)
    machine.label([0], None)
    machine.finish(Task.PAUSE, Task.UPDATE)
    assert not machine.results.stale(machine.inputs.stamp) and not machine.up_to_date
    machine.finish(Task.IDLE, Task.REFIT, Task.SCORE)
    assert machine.up_to_date and not machine.runner
    assert [labels for labels, _ in machine.results.curve] == [11]


def test_train_waits_until_the_labelled_bags_are_encoded(machine):
    machine.inputs.encoded[5] = False
    machine.train()
    assert machine.waits_for_encoding and not machine.runner
    machine.inputs.encoded[5] = True
    machine.encoded_changed()
    machine.finish(Task.FIT, Task.SCORE)


def test_a_fit_that_an_edit_overtook_is_stale_and_is_not_scored(machine):
    machine.train()
    machine.label([0], None)
    machine.finish(Task.FIT)
    assert machine.results.stale(machine.inputs.stamp) and not machine.runner


def test_a_failure_is_not_retried_until_something_changes(machine):
    machine.set_live(True)
    machine.fail(Task.UPDATE, "Too few.")
    assert machine.problem == "Too few." and not machine.runner
    machine.train()
    machine.fail(Task.FIT, "Still too few.")
    assert machine.failures == [("Too few.", False), ("Still too few.", True)]
    assert machine.state is Phase.READY and not machine.runner


def test_a_callback_waits_for_the_score_and_an_edit_calls_it_off(machine):
    calls = []
    machine.when_up_to_date(lambda: calls.append("first"), scored=True)
    machine.finish(Task.FIT)
    assert not calls
    machine.finish(Task.SCORE)
    machine.label([0], None)
    machine.when_up_to_date(lambda: calls.append("second"))
    machine.label([1], None)
    machine.finish(Task.FIT)
    assert calls == ["first"]


def test_a_new_model_never_carries_the_last_ones_score(machine):
    machine.train()
    machine.finish(Task.FIT, Task.SCORE)
    machine.label([0], None)
    machine.train()
    machine.finish(Task.FIT)
    machine.fail(Task.SCORE, "No score.")
    assert machine.results.score is None and machine.results.model_to_save().held_out is None
    assert machine.score_problem == "No score."
    machine.label([1], None)
    assert not machine.score_problem


@pytest.mark.parametrize("message", ["No score.", ""])
def test_a_miss_limits_threshold_leaves_with_its_model(machine, message):
    machine.train()
    machine.finish(Task.FIT, Task.SCORE)
    machine.results.set_limit(ErrorLimit("miss", 0.2))
    first = machine.results.thresholds.bag
    machine.label([0], None)
    machine.train()
    machine.finish(Task.FIT)
    machine.fail(Task.SCORE, message)
    assert first is not None and machine.results.model_to_save().thresholds.bag is None
    saved = []
    machine.when_up_to_date(lambda: saved.append(machine.results.model_to_save()), scored=True)
    machine.finish(Task.SCORE)
    assert saved[0].thresholds.bag not in (None, first)


def test_live_shows_a_limits_last_threshold_until_the_next_but_never_saves_it(machine):
    machine.train()
    machine.finish(Task.FIT, Task.SCORE)
    machine.set_live(True)
    machine.results.set_limit(ErrorLimit("false alarm", 0.2))
    first = machine.results.thresholds.bag
    machine.label([0], None)
    machine.finish(Task.PAUSE, Task.UPDATE, Task.IDLE, Task.REFIT)
    assert machine.results.thresholds.bag == first is not None
    assert machine.results.model_to_save().thresholds.bag is None
    machine.fail(Task.SCORE, "No score.")
    assert machine.results.thresholds.bag is None


def test_a_projects_miss_limit_never_passes_on_an_old_threshold(project):
    project.set_thresholds(Thresholds(0.123))
    project.set_view("miss", 0.2)
    assert bagstudio.train(project.path, method="joint").thresholds.bag not in (None, 0.123)
    project.apply(edits.LabelBags(range(2, 12), None))
    assert bagstudio.train(project.path, method="joint").thresholds.bag is None


def test_an_applied_models_score_and_threshold_leave_with_it(machine, tmp_path):
    other = witness_data(tmp_path, seed=1)
    machine.use(bagstudio.train(other, "MI-SI", method="joint", thresholds=Thresholds(0.01)))
    machine.finish(Task.PREDICT, Task.SCORE)
    assert machine.results.score and machine.results.thresholds.bag == 0.01
    machine.train()
    machine.finish(Task.FIT)
    model = machine.results.model_to_save()
    assert (model.held_out, model.thresholds, machine.results.score) == (None, Thresholds(), None)


def test_a_threshold_set_by_hand_survives_labels_but_not_another_background(machine, project):
    machine.train()
    machine.finish(Task.FIT)
    machine.results.set_thresholds(Thresholds(0.05))
    machine.label([0], None)
    machine.train()
    machine.finish(Task.FIT)
    assert machine.results.thresholds.bag == 0.05
    project.apply(edits.SetBackground("bad"))
    machine.train()
    machine.finish(Task.FIT)
    assert machine.results.thresholds == Thresholds()


def test_cached_results_come_back_current_and_nothing_runs(machine, project):
    machine.train()
    machine.finish(Task.FIT, Task.SCORE)
    reopened = Machine(project).load()
    reopened.set_live(True)
    assert reopened.up_to_date and not reopened.runner
    assert reopened.results.model_to_save().held_out == machine.results.model_to_save().held_out

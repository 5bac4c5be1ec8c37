"""Live shows every verdict at once, and outlines the findings bit by bit."""

import pytest

import bagstudio
from bagstudio.core.settings import Settings
from bagstudio.core.thresholds import Thresholds
from bagstudio.project import Project, edits
from bagstudio.workflow.live import tasks
from bagstudio.workflow.live.machine import Task
from tests.made import photo_folder
from tests.workflow.live.test_machine import Machine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "OUTLINED_AT_ONCE", 3 * 24)
    data = bagstudio.read(photo_folder(tmp_path / "photos"), encoder="basic", tile=16)
    bagstudio.create_project(data, tmp_path / "a.bagproj")
    with Project.open(tmp_path / "a.bagproj") as project:
        yield Machine(project).load()


def run(machine, task):
    machine.runner.pop(task)[0]()


def settle(machine):
    while machine.runner:
        run(machine, next(iter(machine.runner)))
    return machine.results.prediction


def test_the_bags_in_view_are_outlined_with_the_fit_and_the_others_follow(machine):
    machine.train()
    run(machine, Task.FIT)
    verdicts = machine.results.prediction.bag_predictions
    assert machine.up_to_date and machine.results.unsearched.tolist() == [False] * 3 + [True] * 5
    run(machine, Task.OUTLINE)
    assert machine.results.unsearched.sum() == 2
    prediction = settle(machine)
    assert prediction.bag_predictions == verdicts == ["good", "defect"] * 4
    assert prediction.findings.bags.tolist() == [1, 3, 5, 7]
    reopened = Machine(machine.inputs.project).load()
    assert not reopened.runner
    assert reopened.results.prediction.findings.boxes.tolist() == prediction.findings.boxes.tolist()


def test_a_least_size_changes_the_verdicts_and_keeps_the_model(machine):
    machine.train()
    settle(machine)
    model = machine.results.shown
    for least, faulty in ("7000 px", 0), (None, 4):
        machine.inputs.project.apply(edits.SetMinSize(least))
        machine.labels_changed()
        assert settle(machine).bag_predictions.count("defect") == faulty
    assert machine.results.shown is model


def test_painted_classes_are_outlined_again_at_another_threshold(machine):
    machine.inputs.settings = Settings(scenario="SI-SI", method="supervised")
    squares = [24 * bag + tile for bag in (1, 3, 5, 7) for tile in (8, 9, 14, 15)]
    machine.inputs.project.apply(edits.LabelInstances(squares, "defect"))
    machine.inputs.project.apply(edits.LabelInstances(list(range(24)), "good"))
    machine.train()
    assert settle(machine).findings.sizes.max() < 96 * 64
    machine.results.set_thresholds(Thresholds(instance=0))
    machine.thresholds_changed()
    assert settle(machine).findings.sizes.tolist() == [96 * 64] * 8

"""A click or an answer to a finding keeps the photo's own label true."""

import pytest

from bagstudio.core.quantities import Count
from bagstudio.learn.advice import check_labels
from bagstudio.project import edits
from tests.project.made import bag_labels, photos, project_of

HERE, THERE = 0, 6


@pytest.fixture
def project(tmp_path):
    with project_of(tmp_path, photos(tmp_path / "photos")) as made:
        made.apply(edits.LabelBags([1], "good"))
        yield made


def mark(project, row, label):
    change = project.apply(edits.Mark([row], label))
    assert not check_labels(project.dataset().labels, "at-least-one", "good")
    return bag_labels(project)["a.png"], change.notes


@pytest.mark.parametrize("before", [None, "good"])
def test_a_marked_defect_makes_the_photo_faulty_in_one_step_of_undo(project, before):
    project.apply(edits.LabelBags([0], before))
    assert mark(project, HERE, "crack") == ("crack", ("'a.png' is now labelled 'crack'.",))
    project.undo()
    assert bag_labels(project)["a.png"] == before
    assert (project.dataset().labels.instances < 0).all()


def test_a_second_kind_of_defect_makes_a_set(project):
    mark(project, HERE, "crack")
    assert set(mark(project, THERE, "dent")[0]) == {"crack", "dent"}
    assert set(mark(project, HERE, "good")[0]) == {"dent"}


def test_a_photo_is_not_called_good_for_a_dismissal_as_a_defect_may_lie_elsewhere(project):
    assert mark(project, HERE, "good") == (None, ())


def test_a_label_of_the_whole_photo_outlasts_a_dismissal_but_not_its_own_mark(project):
    project.apply(edits.LabelBags([0], "crack"))
    assert mark(project, HERE, "good")[0] == "crack"
    mark(project, THERE, "crack")
    assert mark(project, THERE, "good")[0] is None


def test_a_count_outlasts_a_mark(project):
    project.apply(edits.LabelBags([0, 1], Count(2)))
    assert mark(project, HERE, "crack")[0] == Count(2)

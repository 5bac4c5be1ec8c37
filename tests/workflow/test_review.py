"""The order of a review, its answers, and the fairness of the old model against the new."""

from dataclasses import replace

import numpy as np
import pytest

import bagstudio
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.prediction import Prediction
from bagstudio.core.quantities import Grade, Number, RowCount
from bagstudio.core.thresholds import Thresholds
from bagstudio.model.identity import model_id
from bagstudio.project import Project, read_project
from bagstudio.workflow.projects import create_project_for
from bagstudio.workflow.review import answering, kept_models
from bagstudio.workflow.review.order import Pile, review_order
from bagstudio.workflow.review.teach import try_lesson
from tests import made


def predicted(chances, unusual=(), threshold=None):
    count = len(chances)
    return Prediction(
        classes=("bad", "good"),
        background="good",
        bag_names=tuple(map(str, range(count))),
        offsets=np.arange(count + 1),
        bag_proba=np.array([[p, 1 - p] for p in chances]),
        instance_values=None,
        instance_output="nothing",
        status=np.zeros(count, np.int8),
        unusual=np.isin(np.arange(count), unusual),
        thresholds=Thresholds(threshold),
    )


def test_the_doubtful_come_first_then_the_rejects_and_the_least_sure_first_in_each():
    order = review_order(predicted([0.01, 0.99, np.nan, 0.8, 0.3, 0.55, 0.2, 0.001], unusual=[7]))
    assert order.bags.tolist() == [5, 4, 7, 3, 1, 6, 0, 2]
    assert order.piles[order.bags].tolist() == [0, 0, 0, 1, 1, 2, 2, Pile.WAITING]


def test_doubt_is_nearness_to_the_threshold():
    piles = review_order(predicted([0.5, 0.08, 0.01], threshold=0.1)).piles
    assert piles.tolist() == [Pile.REJECTED, Pile.DOUBTFUL, Pile.PASSED]


def data_of(tmp_path, name, label=None, **options):
    (tmp_path / name).mkdir()
    data = made.witness_data(tmp_path / name, **options)
    if label is None:
        return data
    hits = (data.bags.sum((data.bags.X.mean(axis=1) > 1.5).astype(int))).tolist()
    labels = Labels.build(data.bags.offsets, [label(count) for count in hits])
    background = "good" if "good" in labels.classes else None
    return replace(data, labels=labels, truth=None, background=background)


def trained(tmp_path, data):
    bagstudio.create_project(data, path := tmp_path / "training.bagproj")
    return path, bagstudio.train(path)


def test_labels_that_mean_nothing_cannot_make_the_new_model_look_right(tmp_path):
    path, _ = trained(tmp_path, data_of(tmp_path, "a", shift=0))
    with Project.open(path) as project:
        project.set_settings(replace(project.settings, scenario="MI-MI", method="citation-knn"))
    old, batch = bagstudio.train(path), data_of(tmp_path, "b", shift=0, bags=60, seed=1)
    lesson = try_lesson(batch, "b", old, path)
    misses, alarms = lesson.comparison.added
    assert int(misses.new.split()[0]) + int(alarms.new.split()[0]) >= 20
    assert sum(int(one.old.split()[0]) for one in lesson.comparison.earlier) >= 9
    said = np.array(old.predict(batch).bag_predictions)
    bad = batch.labels.codes == batch.classes.index("bad")
    assert misses.old == f"{(said[bad] == 'good').sum()} of 30"
    assert len(read_project(path)) == 30
    with Project.open(path) as project:
        project.apply(lesson.edit)
    assert model_id(bagstudio.train(path)) == model_id(lesson.new) != model_id(old)
    with pytest.raises(InputError, match="already"):
        try_lesson(batch, "b", lesson.new, path)


@pytest.mark.parametrize(
    "label",
    [
        lambda hits: Number(1.5 * hits),
        lambda hits: Grade("high" if hits else "low", ("low", "high")),
        lambda hits: {"bad": hits, "good": 6 - hits},
        lambda hits: RowCount(hits, 6, "bad", "good"),
        lambda hits: {"bad"} if hits else {"good"},
    ],
    ids=["number", "grade", "shares", "rows", "sets"],
)
def test_any_kind_of_answer_can_be_accepted_and_taught(tmp_path, label):
    path, old = trained(tmp_path, data_of(tmp_path, "a", label, bags=20))
    data_of(tmp_path, "b", bags=6, seed=1)
    source, batch = tmp_path / "b/data.csv", tmp_path / "b.bagproj"
    options = old.recipe.having(label="none", ignore=("label",))
    create_project_for(old, source, options, {}, batch)
    said = old.predict(read_project(batch))
    with Project.open(batch) as project:
        project.apply(answering.accept(project.dataset(), said, review_order(said).bags))
    reviewed = read_project(batch)
    assert all(answering.agrees(reviewed, said, bag) for bag in range(6))
    lesson = try_lesson(reviewed, "b", old, path)
    assert lesson.added == 6 and lesson.comparison.added and lesson.comparison.earlier


def test_a_model_is_kept_once_for_each_threshold_and_goes_with_a_copy(tmp_path):
    path, model = trained(tmp_path, data_of(tmp_path, "a"))
    strict = model.with_thresholds(Thresholds(0.2))
    with Project.open(path) as project:
        for kept, use in ((model, "Monday"), (strict, "Tuesday"), (model, "Wednesday")):
            kept_models.keep_model(project, kept, use, trained_here=True)
        copy = project.save_copy(tmp_path / "copy.bagproj")
    with Project.open(copy) as project:
        plain, other = kept_models.kept_models(project)
        assert [use for _, use in plain.uses] == ["Wednesday", "Monday"]
        assert kept_models.load_kept(project, other).to_bytes() == strict.to_bytes()
        kept_models.forget_model(project, other)
        assert kept_models.kept_models(project) == [plain]
    assert kept_models.project_that_trained(model, [tmp_path / "gone.bagproj", copy]) == copy

from dataclasses import replace

import numpy as np

from bagstudio.core.labels import Labels
from bagstudio.core.prediction import Prediction
from bagstudio.workflow.suggest import next_bags, review, summarise
from tests.workflow.test_projection import dataset_of


def prediction_of(dataset, bad, instances=None, **more):
    def both(values):
        return np.column_stack([values, 1 - np.asarray(values, float)])

    return Prediction(
        classes=("bad", "good"),
        background="good",
        bag_names=dataset.bag_names,
        offsets=dataset.bags.offsets,
        bag_proba=both(bad),
        instance_values=None if instances is None else both(instances),
        instance_output="nothing" if instances is None else "probability",
        status=np.zeros(len(dataset), np.int8),
        unusual=np.zeros(len(dataset), bool),
        **more,
    )


def three_clusters(labels=None):
    """Thirty bags of two instances, ten to a cluster."""
    centres = np.repeat(10 * np.eye(3), 20, axis=0)
    return dataset_of(centres + np.random.default_rng(0).normal(size=(60, 3)), 2, labels)


def test_without_a_model_next_visits_every_kind_of_bag():
    dataset = three_clusters()
    assert {bag // 10 for bag in next_bags(dataset, None, summarise(dataset), 3)} == {0, 1, 2}


def test_next_offers_the_bag_that_the_model_is_unsure_of():
    dataset = three_clusters(["bad", *[None] * 9] * 3)
    bad = np.full(30, 0.001)
    bad[[0, 17]] = 0.5
    assert next_bags(dataset, prediction_of(dataset, bad), summarise(dataset)) == [17]
    assert next_bags(dataset, prediction_of(dataset, bad), None) == [17]


def test_of_equally_unsure_bags_next_offers_one_unlike_the_labelled():
    dataset = three_clusters(["bad", *[None] * 19, "good", *[None] * 9])
    prediction = prediction_of(dataset, np.full(30, 0.5))
    assert next_bags(dataset, prediction, summarise(dataset))[0] // 10 == 1


def test_next_finds_the_few_unsure_bags_among_thousands():
    values = np.random.default_rng(0).normal(size=(5000, 3))
    values[4000:4100] += 20
    dataset = dataset_of(values, 1, ["good"] * 20 + [None] * 4980)
    bad = np.where(values[:, 0] > 10, 0.4, 0.01)
    assert next_bags(dataset, prediction_of(dataset, bad), summarise(dataset))[0] // 100 == 40


def test_next_prefers_a_group_without_a_label():
    labels, groups = ["bad", *[None] * 5], np.array([0, 0, 0, 0, 1, 0])
    assert next_bags(dataset_of(np.zeros((6, 1)), 1, labels, groups=groups), None, None) == [4]


def test_next_leaves_out_labelled_and_skipped_bags_and_runs_dry():
    dataset = dataset_of(np.arange(4)[:, None], 1, ["bad", None, None, None])
    prediction, summaries = prediction_of(dataset, [0.5, np.nan, 0.5, 1]), summarise(dataset)
    assert sorted(next_bags(dataset, prediction, summaries, 9, skip=[2])) == [1, 3]
    assert next_bags(dataset, prediction, summaries, skip=[1, 2, 3]) == []


def test_review_lists_the_contradicted_labels_worst_first():
    labels = ["bad", "good", "good", None, "bad", "unknown to the model"]
    dataset = dataset_of(np.zeros((6, 1)), 1, labels)
    doubts = review(dataset, prediction_of(dataset, [0.4, 0.1, 0.9, 0.9, np.nan, 0.9]))
    assert [doubt.bag for doubt in doubts] == [2, 0]
    assert doubts[0].message == "Labelled good, but held out it is predicted bad, 90% likely."


def test_review_compares_proportions_with_shares():
    dataset = dataset_of(np.zeros((4, 1)), 2, [{"bad": 1, "good": 1}, {"bad": 9, "good": 1}])
    (doubt,) = review(dataset, prediction_of(dataset, [0.5, 0.5], [0.9, 0.2, 0.3, 0.1]))
    assert doubt.bag == 1
    assert "share" in doubt.message
    assert "likely" not in doubt.message


def test_review_doubts_sets_and_painted_instances():
    dataset = dataset_of(np.zeros((6, 1)), 2)
    instances = [None, None, None, None, "bad", "bad"]
    labels = Labels.build(dataset.bags.offsets, [{"bad"}, {"bad"}, None], instances, ["good"])
    dataset = replace(dataset, labels=labels)
    held_out = prediction_of(dataset, [0.9, 0.2, 0.1], np.full(6, 0.1), sets=True)
    assert [doubt.bag for doubt in review(dataset, held_out)] == [2, 1]

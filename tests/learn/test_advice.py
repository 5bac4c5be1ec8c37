import numpy as np
import pytest

from bagstudio.core.bags import Bags
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.settings import Settings
from bagstudio.learn.advice import check_labels, recommend, resolve

OFFSETS = np.array([0, 2, 4, 6])
BAGS = Bags(np.zeros((6, 1), "f"), OFFSETS)
TILES = Bags(BAGS.values, OFFSETS, boxes=np.ones((6, 4)), frames=BAGS.bag_of)
CLASSES = Labels.build(OFFSETS, ["good", "bad", "good"])


@pytest.mark.parametrize(
    ("bags", "labels", "expected"),
    [
        (BAGS, CLASSES, ("MI-MI", "none")),
        (TILES, CLASSES, ("MI-SI", "at-least-one")),
        (BAGS, Labels.build(OFFSETS, [{"a": 1, "b": 2}] * 3), ("MI-SI", "proportions")),
        (BAGS, Labels.build(OFFSETS, [{"a"}, {"a", "b"}, None]), ("MI-SI", "at-least-one")),
        (BAGS, Labels.build(OFFSETS, None, [*"aabbaa"]), ("SI-SI", "independent")),
        (BAGS, Labels.build(OFFSETS, ["x", "y", "z"]), ("SI-MI", "all-same")),
    ],
)
def test_the_labels_suggest_a_scenario(bags, labels, expected):
    advice = recommend(labels, bags, "good" if "good" in labels.classes else None)
    assert (advice.scenario, advice.assumption) == expected


def test_data_without_labels_still_gets_advice():
    assert recommend(Labels.build(OFFSETS), TILES, None).scenario == "MI-SI"


def test_a_method_alone_picks_a_scenario_that_it_serves():
    settings = resolve(Settings(method="Mean-Map"), CLASSES, BAGS, "good")
    assert (settings.scenario, settings.assumption) == ("MI-SI", "proportions")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (Settings(scenario="mi-si", assumption="none"), "fits equally well"),
        (Settings(scenario="SI-SI", method="miles"), "It serves MI-MI"),
        (Settings(scenario="MI"), "Use one of: SI-SI"),
        (Settings(method="joint", params={"nope": 1}), "no parameter 'nope'"),
    ],
)
def test_impossible_settings_say_why(settings, message):
    with pytest.raises(InputError, match=message):
        resolve(settings, CLASSES, BAGS, "good")


def test_a_painted_defect_in_a_good_bag_is_a_conflict_only_where_it_is_forbidden():
    painted = ["bad", None, "good", "bad", None, None]
    labels = Labels.build(OFFSETS, ["good", "bad", "good"], painted)
    found = {
        assumption: [conflict.bag for conflict in check_labels(labels, assumption, "good")]
        for assumption in ("at-least-one", "all-same", "fraction")
    }
    assert found == {"at-least-one": [0], "all-same": [0, 1], "fraction": []}


def test_only_fully_painted_bags_suggest_how_sets_are_formed():
    def advised(classes, painted):
        offsets = np.arange(0, 10, 3)
        labels = Labels.build(offsets, classes, [name.strip() or None for name in painted])
        advice = recommend(labels, Bags(np.zeros((9, 1), "f"), offsets), "a")
        return advice.scenario, advice.assumption

    assert advised([*"aba"], "aaabbbaaa") == ("SI-MI", "all-same")
    assert advised([*"aba"], "aa b  aaa") == ("MI-SI", "at-least-one")
    assert advised(None, "abccabbca") == ("SI-MI", "each-once")
    assert advised(None, "ab ca bca") == ("SI-SI", "independent")

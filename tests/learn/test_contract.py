"""What every method promises, and ``auto`` under every assumption. Select one with ``-k ID``."""

import copy
import itertools
import json
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from safetensors.numpy import load, save
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from bagstudio.core.arrays import offsets_of
from bagstudio.core.bags import Bags
from bagstudio.core.errors import BagstudioError, InputError, LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import auc
from bagstudio.core.progress import Cancelled, watch
from bagstudio.core.taxonomy import SCENARIOS
from bagstudio.learn.registry import METHOD_IDS, create, learner_class
from bagstudio.learn.state import pack, unpack
from bagstudio.learn.stored import schema

CLASSES = ("good", "crack", "stain")
# Under its paper's distance, bags that share their background are all neighbours.
UNPUBLISHED = {"citation-knn": {"distance": "mean-min"}}


@dataclass(frozen=True)
class Case:
    method: str
    scenario: str
    assumption: str

    def __str__(self):
        return f"auto-{self.scenario}-{self.assumption}" if self.method == "auto" else self.method

    @property
    def info(self):
        return learner_class(self.method).info

    def new(self, **params):
        """The learner, told the scenario and assumption if it asks, as a model would tell it."""
        learner = create(self.method, **UNPUBLISHED.get(self.method, {}) | params)
        told = {"scenario": self.scenario, "assumption": self.assumption}
        return learner.set_params(**{k: v for k, v in told.items() if k in learner.get_params()})

    def data(self, seed=0, classes=CLASSES, count=24, single=False):
        """Bags, their labels of the kind that the assumption needs, and each instance's class.

        Each class is a cluster. The first is the background that the others are mixed into.
        """
        rng = np.random.default_rng(seed)
        pure = self.scenario.startswith("SI") or self.assumption == "all-same"
        members = []
        for code in np.arange(count) % len(classes):
            size = 1 if single else rng.integers(4, 8)
            members.append(np.where(np.arange(size) < (size if pure else 3), code, 0))
        if self.assumption == "each-once" and not single:
            members = [rng.permutation(len(classes)) for _ in members]
        codes, offsets = np.concatenate(members), offsets_of([len(bag) for bag in members])
        X = rng.normal(size=(len(codes), 6)) + 5 * np.repeat(np.eye(3), 2, axis=1)[codes]
        names = np.array(classes)
        if self.assumption == "proportions":
            y = [dict(zip(classes, np.bincount(bag, minlength=3), strict=False)) for bag in members]
        else:
            y = [classes[bag[0]] for bag in members]
        if self.scenario == "SI-SI" or self.assumption == "each-once":
            labels = Labels.build(offsets, instances=names[codes].tolist())
        else:
            labels = Labels.build(offsets, y)
        return Bags(X.astype(np.float32), offsets), labels, names[codes]


def typical(method):
    scenario, assumptions = next(iter(learner_class(method).info.serves.items()))
    return Case(method, scenario, assumptions[0])


AUTOS = [Case("auto", s.id, name) for s in SCENARIOS.values() for name in s.assumptions]
CASES = [*AUTOS, *(typical(method) for method in METHOD_IDS if method != "auto")]
AT_LEAST_ONE = [
    *(case for case in AUTOS if case.assumption == "at-least-one"),
    *(
        replace(case, scenario=scenarios[0], assumption="at-least-one")
        for case in CASES[len(AUTOS) :]
        if (scenarios := [s for s, names in case.info.serves.items() if "at-least-one" in names])
    ),
]
# A detector of the unusual cannot tell one unusual class from another.
BLIND_TO_CLASSES = {"novelty"}


def over(cases):
    return pytest.mark.parametrize("case", cases, ids=str)


@cache
def fitted(case):
    return case.new().fit(*case.data()[:2])


def assert_same(first, second, tolerance=0.0, rows=slice(None)):
    np.testing.assert_allclose(second.bags, first.bags, rtol=0, atol=tolerance)
    if first.instances is not None:
        np.testing.assert_allclose(second.instances, first.instances[rows], rtol=0, atol=tolerance)


def assert_well_formed(learner, bags):
    out, kind = learner.outputs(bags), learner.fitted_info.instances
    assert out.bags.shape == (len(bags), len(learner.classes_))
    assert (out.instances is None) == (kind == "nothing")
    for values in (out.bags,) if out.instances is None else (out.bags, out.instances):
        assert ((values >= 0) & (values <= 1 + 1e-6)).all()
    if not learner.sets_:
        np.testing.assert_allclose(out.bags.sum(axis=1), 1, atol=1e-5)
    if kind != "nothing":
        assert out.instances.shape == (bags.n_instances, len(learner.classes_))
    if kind == "probability":
        np.testing.assert_allclose(out.instances.sum(axis=1), 1, atol=1e-5)


def shuffled_within_bags(bags, labels):
    rows = np.lexsort((np.random.default_rng(0).random(bags.n_instances), bags.bag_of))
    moved = replace(labels, instances=labels.instances[rows])
    return bags.regroup(rows, bags.offsets), moved, rows


@over(CASES)
def test_declares_itself(case):
    info = case.info
    assert info.id == case.method and info.name and info.summary.endswith(".")
    for scenario, assumptions in info.serves.items():
        assert assumptions and set(assumptions) <= set(SCENARIOS[scenario].assumptions)
    for name, declared in case.new().parameters().items():
        assert declared.help.endswith(".")
        assert declared.parse(name, declared.default) == declared.default
        with pytest.raises(InputError, match=name):
            create(case.method, **{name: "nonsense"}).fit(*case.data()[:2])
    assert fitted(case).describe()


@over(CASES)
def test_learns_several_named_classes_with_probabilities_that_sum_to_one(case):
    learner, (bags, labels, _) = fitted(case), case.data(seed=1)
    assert learner.classes_.tolist() == sorted(CLASSES)
    assert_well_formed(learner, bags)
    assert learner.score(bags, labels) > (0.5 if case.method in BLIND_TO_CLASSES else 0.8)
    assert set(learner.predict(list(bags))) <= set(CLASSES)


@over(CASES)
def test_points_at_the_right_instances(case):
    learner, (bags, _, truth) = fitted(case), case.data(seed=1)
    if learner.fitted_info.instances == "nothing":
        with pytest.raises(InputError, match="nothing about instances"):
            learner.predict_instance_proba(bags)
        return
    values = learner.predict_instance_proba(bags)
    assert [len(bag) for bag in values] == bags.sizes.tolist()
    assert auc(truth == "crack", np.concatenate(values)[:, 0]) > 0.7


@over(CASES)
def test_a_clone_is_unfitted_and_repeats_the_fit_without_touching_the_data(case):
    twin, (bags, labels, _) = clone(fitted(case)), case.data()
    assert is_classifier(twin) and twin.get_params() == fitted(case).get_params()
    with pytest.raises(NotFittedError):
        twin.predict(bags)
    for array in (bags.values, bags.offsets, labels.values, labels.instances, labels.kinds):
        array.flags.writeable = False
    assert_same(fitted(case).outputs(bags), twin.fit(bags, labels).outputs(bags))


@over([case for case in CASES if case.method != "crf"])
def test_the_order_of_instances_matters_neither_in_prediction_nor_in_training(case):
    bags, labels, _ = case.data(seed=1)
    expected, (moved, _, rows) = fitted(case).outputs(bags), shuffled_within_bags(bags, labels)
    assert_same(expected, fitted(case).outputs(moved), 1e-4, rows)
    retrained = case.new().fit(*shuffled_within_bags(*case.data()[:2])[:2])
    assert_same(expected, retrained.outputs(bags), 0.01)


@over(CASES)
def test_a_bag_gets_the_same_answer_alone_as_among_others(case):
    bags = case.data(seed=1)[0]
    together, alone = fitted(case).outputs(bags), fitted(case).outputs(bags[4])
    assert_same(replace(together, bags=together.bags[4:5]), alone, 1e-4, bags.rows(4))


@over(CASES)
def test_learns_from_bags_of_one(case):
    learner = case.new().fit(*case.data(single=True, classes=CLASSES[:2])[:2])
    bags, labels, _ = case.data(seed=1, single=True, classes=CLASSES[:2])
    assert_well_formed(learner, bags)
    assert_well_formed(fitted(case), bags)
    assert learner.score(bags, labels) > 0.7


@over(CASES)
def test_constant_features_do_no_harm(case):
    bags, labels, _ = case.data(classes=CLASSES[:2], count=12)
    padded = bags.map(lambda X: np.pad(X, ((0, 0), (1, 1)), constant_values=(0, 1e6)))
    assert case.new().fit(padded, labels).score(padded, labels) > 0.8
    flat = bags.map(np.ones_like)
    assert_well_formed(case.new().fit(flat, labels), bags)


@over(CASES)
@pytest.mark.parametrize("classes", [("a", "b"), (7, 3)], ids=["first", "last"])
def test_either_class_can_be_the_background(case, classes):
    learner = case.new(background=classes[0]).fit(*case.data(classes=classes, count=16)[:2])
    assert learner.classes_[learner.background_] == classes[0]
    bags, labels, truth = case.data(seed=1, classes=classes)
    assert learner.score(bags, labels) > 0.8
    if learner.fitted_info.instances != "nothing":
        found = learner.outputs(bags).instances[:, 1 - learner.background_]
        assert auc(truth == classes[1], found) > 0.7


@over(CASES)
def test_copes_with_two_labelled_bags_among_others_and_an_unused_class(case):
    bags, labels, _ = case.data(count=6)
    labels = labels.hide(np.arange(2, 6)).with_classes([*CLASSES, "dent"])
    try:
        learner = case.new().fit(bags, labels)
    except LabelError:
        assert case.method != "auto"
        return
    assert learner.classes_.tolist() == sorted([*CLASSES, "dent"])
    assert_well_formed(learner, bags)


@over([case for case in CASES if "set" in case.info.labels and case.scenario.startswith("MI")])
def test_learns_sets_of_classes(case):
    def made(seed):
        rng = np.random.default_rng(seed)
        held = [(), (1,), (2,), (1, 2)] * 8
        centres = 5 * np.repeat(np.eye(3), 2, axis=1)
        means = [centres[[0, 0, *codes, *codes]] for codes in held]
        return Bags.of([rng.normal(m) for m in means]), [{CLASSES[c] for c in h} for h in held]

    learner = case.new().fit(*made(0))
    bags, sets = made(1)
    assert learner.sets_ and learner.classes_.tolist() == ["crack", "none", "stain"]
    assert_well_formed(learner, bags)
    for name, present in zip(CLASSES[1:], learner.predict_proba(bags).T[[0, 2]], strict=True):
        least = 0.5 if case.method in BLIND_TO_CLASSES else 0.85
        assert auc(np.array([name in held for held in sets]), present) > least


@over(CASES)
def test_is_saved_and_loaded_exactly(case):
    arrays, bags = {}, case.data(seed=1)[0]
    text = json.dumps(pack(fitted(case), arrays))
    loaded = unpack(json.loads(text), load(save(arrays)))
    assert_same(fitted(case).outputs(bags), loaded.outputs(bags))
    assert loaded.describe() == fitted(case).describe()
    assert loaded.fitted_info == fitted(case).fitted_info


@over(CASES)
def test_no_fitted_attribute_escapes_the_schema(case):
    learner = getattr(fitted(case), "chosen_", fitted(case))
    assert {name for name in vars(learner) if name.endswith("_")} <= schema(type(learner)).keys()


@over(CASES)
def test_an_update_follows_changed_labels(case):
    learner, (bags, labels, _) = copy.deepcopy(fitted(case)), case.data(seed=2)
    swapped = bags.map(lambda X: X[:, [0, 1, 4, 5, 2, 3]])
    assert_well_formed(learner.update(swapped, labels), swapped)
    assert learner.score(swapped, labels) > (0.5 if case.method in BLIND_TO_CLASSES else 0.8)


@over(CASES)
def test_can_be_cancelled_after_it_has_started(case):
    asked = itertools.count()
    with watch(cancelled=lambda: next(asked) >= 1), pytest.raises(Cancelled):
        case.new().fit(*case.data()[:2])


@over(CASES)
def test_refuses_bad_input_with_a_message(case):
    bags, labels, _ = case.data()
    with pytest.raises(InputError, match="features"):
        fitted(case).predict(bags.map(lambda X: X[:, :3]))
    with pytest.raises(InputError, match="NaN"):
        case.new().fit(bags.map(lambda X: np.where(X > 6, np.nan, X)), labels)
    with pytest.raises(BagstudioError):
        case.new().fit(bags, labels.hide(np.arange(len(bags))))


@over(CASES)
def test_works_in_scikit_learns_model_selection(case):
    bags, labels, _ = case.data(classes=CLASSES[:2], count=16, single=case.scenario == "SI-SI")
    scores = cross_val_score(case.new(), bags, labels, cv=2, error_score="raise")
    assert scores.mean() > 0.6
    search = GridSearchCV(case.new(), {"random_state": [1]}, cv=2, error_score="raise")
    assert search.fit(bags, labels).best_estimator_.random_state == 1
    assert len(search.predict(bags)) == len(bags)


def decoy_bags(count, decoy_in, rng):
    """Raff and Holt (2023), with the decoy in the bags of class ``decoy_in``."""
    bags, y = [], np.arange(count) % 2
    for label in y:
        parts = [rng.normal(size=(rng.integers(1, 5 if label else 10), 16))]
        if label:
            parts.append(rng.normal(0, 3, (rng.integers(1, 4), 16)))
        if label == decoy_in:
            parts.append(rng.normal(-10, 0.1, (1, 16)))
        bags.append(np.concatenate(parts))
    return bags, y


@over(AT_LEAST_ONE)
def test_at_least_one_never_learns_from_what_is_absent(case):
    rng = np.random.default_rng(0)
    learner = case.new().fit(*decoy_bags(300, 0, rng))
    bags, y = decoy_bags(300, 1, rng)
    assert auc(y == 1, learner.predict_proba(bags)[:, 1]) > 0.5

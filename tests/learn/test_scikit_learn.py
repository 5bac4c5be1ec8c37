"""Learners among scikit-learn's parts: frames, pipelines, groups and outside classifiers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from bagstudio.core.errors import InputError
from bagstudio.learn import InstanceTransformer, Learner, MethodInfo, Regressor, create
from bagstudio.learn.classifiers.fitting import fit_classifier
from bagstudio.learn.state import NotStorableError, pack, unpack

RANDOM = np.random.default_rng(0)
Y = np.array(["bad", "good"] * 15)
BAGS = [RANDOM.normal(size=(5, 4)) + np.array([3, 0, 0, 0]) * (y == "bad") for y in Y]
NAMES = [*"abcd"]


def frames(library, names=NAMES):
    return [library.DataFrame({n: bag[:, NAMES.index(n)] for n in names}) for bag in BAGS]


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("method", ["auto", "joint", "set-kernel"])
def test_columns_are_matched_by_name(library, method):
    learner = create(method).fit(frames(library), Y)
    wanted, backwards = learner.predict_proba(BAGS), frames(library, NAMES[::-1])
    assert learner.feature_names_in_.tolist() == NAMES
    np.testing.assert_allclose(learner.predict_proba(backwards), wanted, atol=1e-5)
    mixed = frames(library)[:7] + backwards[7:]
    np.testing.assert_allclose(learner.predict_proba(mixed), wanted, atol=1e-5)
    assert learner.score(backwards, Y) == 1
    with pytest.raises(InputError, match="lacks the columns 'a'"):
        learner.predict(frames(library, NAMES[1:]))
    assert not hasattr(learner.fit(BAGS, Y), "feature_names_in_")


@pytest.mark.parametrize("library", [pd, pl])
def test_a_regressor_and_single_rows_are_matched_by_name(library):
    regressor = Regressor().fit(frames(library), [bag[:, 0].mean() for bag in BAGS])
    backwards = regressor.predict(frames(library, NAMES[::-1]))
    np.testing.assert_allclose(backwards, regressor.predict(BAGS), atol=1e-5)
    rows = library.DataFrame({name: np.vstack(BAGS)[:, at] for at, name in enumerate(NAMES)})
    learner = create("supervised").fit(rows, np.repeat(Y, 5))
    assert learner.score(rows[NAMES[::-1]], np.repeat(Y, 5)) > 0.85


def test_fit_hands_the_groups_to_the_method():
    class Watching(Learner):
        info = MethodInfo(id="w", name="W", summary="", serves={}, labels=("class",))

        def _fit(self, bags, labels):
            self.seen = bags.groups.tolist()

    assert Watching().fit(BAGS[:4], Y[:4], groups=["p2", "p1", "p2", "p3"]).seen == [1, 0, 1, 2]
    with pytest.raises(InputError, match="one group for each"):
        Watching().fit(BAGS, Y, groups=[1, 2])
    groups = {"groups": np.arange(30) // 2}
    assert cross_val_score(create("auto"), BAGS, Y, cv=3, params=groups).mean() > 0.9


@pytest.mark.parametrize("transformer", [StandardScaler(), PCA(2), SelectKBest(k=1)])
def test_a_transformer_of_instances_is_a_step_of_a_pipeline(transformer):
    pipeline = make_pipeline(InstanceTransformer(transformer), create("set-kernel"))
    assert cross_val_score(pipeline, BAGS, Y, cv=3).mean() > 0.9
    assert pipeline.fit(BAGS, Y).predict_proba(BAGS[:2]).shape == (2, 2)


def test_a_transformer_gets_frames_as_one_frame():
    worded = [frame.assign(word=y) for frame, y in zip(frames(pd, ["b"]), Y, strict=True)]
    coder = make_column_transformer((OneHotEncoder(), ["word"]), remainder="passthrough")
    pipeline = make_pipeline(InstanceTransformer(coder), create("set-kernel")).fit(worded, Y)
    assert pipeline.score([frame[["word", "b"]] for frame in worded], Y) == 1


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("base", [LogisticRegression(), LinearDiscriminantAnalysis(), GaussianNB()])
def test_an_outside_base_gives_its_own_probabilities(base, classes):
    codes = np.arange(90) % classes
    X = (RANDOM.normal(size=(90, 3)) + np.eye(3)[codes]).astype(np.float32)
    wanted = clone(base).fit(X, codes).predict_proba(X)
    np.testing.assert_allclose(fit_classifier(base, X, codes, classes).proba(X), wanted, atol=1e-4)
    assert not hasattr(base, "classes_"), "the user's object stays as it was"


@pytest.mark.parametrize("method", ["inherit", "statistics", "witness-rate", "vote"])
@pytest.mark.parametrize(
    ("base", "storable"),
    [
        (LogisticRegression(), True),
        (LinearSVC(), True),
        (RandomForestClassifier(10), True),
        (SVC(), False),
        (make_pipeline(PCA(2), KNeighborsClassifier(3)), False),
    ],
)
def test_an_outside_base_learns_and_is_stored_or_says_why_not(method, base, storable):
    learner, arrays = create(method, base=base).fit(BAGS, Y), {}
    assert learner.score(BAGS, Y) > 0.9
    if not storable:
        with pytest.raises(NotStorableError, match=f"{type(base).__name__}, cannot be stored"):
            pack(learner, arrays)
        return
    loaded = unpack(pack(learner, arrays), arrays)
    np.testing.assert_array_equal(loaded.predict_proba(BAGS), learner.predict_proba(BAGS))
    with pytest.raises(InputError, match="give that classifier itself"):
        loaded.fit(BAGS, Y)


def test_a_grid_search_reaches_the_base():
    learner = create("statistics", base=DummyClassifier())
    grid = {"base": [LogisticRegression()], "base__C": [1e-9, 1.0]}
    search = GridSearchCV(learner, grid, cv=3, scoring="neg_log_loss").fit(BAGS, Y)
    assert search.best_estimator_.base.C == 1


@pytest.mark.parametrize("base", [LinearRegression(), LogisticRegression, PCA()])
def test_what_is_no_classifier_is_refused(base):
    with pytest.raises(InputError, match="base"):
        create("inherit", base=base).fit(BAGS, Y)

"""A researcher's work in Python: their own learner, frames of scores, and a paper's table."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from typer.testing import CliRunner

import bagstudio
from bagstudio.cli.app import app
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.learn import Learner, MethodInfo, Outputs, create, learned, param
from tests.made import read_rows, witness_rows, write_rows


class Highest(Learner):
    """The bag's highest value, against the midpoint of the classes' means of it."""

    info = MethodInfo(
        id="highest",
        name="Highest",
        summary="",
        serves={"MI-MI": ("none",)},
        labels=("class",),
        instances="nothing",
    )
    slope: float = param(1.0, "", -9.0, 9.0)
    middle_: float = learned()

    def _fit(self, bags, labels):
        top = bags.max(bags.X).sum(axis=1)
        self.middle_ = np.mean([top[labels.codes == code].mean() for code in (0, 1)])

    def _predict(self, bags, known):
        bad = 1 / (1 + np.exp(self.slope * (self.middle_ - bags.max(bags.X).sum(axis=1))))
        return Outputs(np.column_stack([bad, 1 - bad]))


@pytest.fixture
def files(tmp_path):
    made = [tmp_path / "easy_1.csv", tmp_path / "50% hard.csv"]
    for path, shift in zip(made, (6, 1.5), strict=True):
        write_rows(path, witness_rows(shift=shift))
    return made


def test_an_own_learner_trains_scores_and_says_that_it_cannot_be_saved(files, tmp_path):
    learner = Highest(slope=2)
    model = bagstudio.train(files[0], method=learner)
    assert model.learner.slope == 2 and not hasattr(learner, "middle_")
    prediction = model.predict(data := bagstudio.read(files[0]))
    assert prediction.bag_frame()["prediction"].to_list() == ["good", "bad"] * 15
    assert json.dumps(bagstudio.describe(model))
    assert pickle.loads(pickle.dumps(model)).predict(data).bag_predictions[1] == "bad"
    with pytest.raises(BagstudioError, match="cannot be saved: Highest is your own code"):
        model.save(tmp_path / "own.bagmodel")
    assert sorted(tmp_path.iterdir()) == sorted(files)
    for slope, auc in ((1, 1), (-1, 0)):
        scored = bagstudio.cross_validate(data, method=Highest, params={"slope": slope})
        assert scored.get("bag", "auc").value == pytest.approx(auc, abs=0.01)
    compared = bagstudio.compare(data, methods=[Highest(slope=-1), "joint", Highest()])
    assert compared.rows[-1].label == "highest slope=-1"


def test_a_learner_from_create_is_its_method_with_its_parameters(files):
    model = bagstudio.train(files[0], method=create("bag-knn", k=3, random_state=4))
    assert (model.settings.method, model.settings.params, model.settings.seed) == (
        "bag-knn",
        {"k": 3},
        4,
    )
    assert bagstudio.train(files[0], method=create("auto", scenario="MI-SI")).settings.scenario == (
        "MI-SI"
    )
    with pytest.raises(InputError, match="can be the parameter base"):
        bagstudio.train(files[0], method=SVC())


def test_a_model_with_a_linear_base_is_saved(files, tmp_path):
    data = bagstudio.read(files[1])
    model = bagstudio.train(data, method="inherit", params={"base": LogisticRegression(C=3)})
    model.save(tmp_path / "m.bagmodel")
    loaded = bagstudio.load_model(tmp_path / "m.bagmodel")
    np.testing.assert_array_equal(loaded.predict(data).bag_proba, model.predict(data).bag_proba)
    assert "LogisticRegression(C=3)" in loaded.settings.params["base"]


def test_scores_are_frames_and_show_in_a_notebook(files):
    frame = pd.read_csv(files[1]).replace("bad", "<b>bad")
    scored = bagstudio.cross_validate(frame, method="joint", background="good")
    auc, table = scored.get("bag", "auc"), scored.score_frame().set_index(["level", "metric"])
    assert table.loc["bag", "auc"][["score", "low", "high"]].tolist() == [auc.value, *auc.interval]
    assert set(scored.prediction.bag_frame()["status"]) == {"held-out"}
    assert f"{auc.value:.3f}" in scored._repr_html_()
    for prediction in (scored.prediction, scored.prediction[:3]):
        shown = prediction._repr_html_()
        assert "&lt;b&gt;bad" in shown and "<b>bad" not in shown
    compared = bagstudio.compare(frame, methods=["joint", "bag-knn"], background="good")
    assert compared.score_frame().method.tolist() == [r.settings.method for r in compared.rows]
    assert "bag-knn" in compared._repr_html_()


def test_a_league_has_the_mean_and_deviation_of_the_repeats(files):
    asked = {"methods": ["bag-knn", "joint"], "params": {"k": [1, 3]}, "metric": "accuracy"}
    league = bagstudio.compare(files, repeats=2, **asked)
    assert set(league.cells()) == {"bag-knn k=1", "bag-knn k=3", "joint"}
    alone = {"method": "bag-knn", "params": {"k": 3}}
    first, mean = (
        bagstudio.cross_validate(files[1], repeats=n, **alone).get("bag", "accuracy").value
        for n in (1, 2)
    )
    cell = league.cells()["bag-knn k=3"][1]
    assert cell.mean == pytest.approx(mean)
    assert cell.spread == pytest.approx(np.std([first, 2 * mean - first], ddof=1))
    assert sum(league.mean_ranks().values()) == 6
    assert league.score_frame()["data"].to_list() == ["easy_1"] * 3 + ["50% hard"] * 3
    latex = league.to_latex()
    assert r"method & easy\_1 & 50\% hard & mean & mean rank \\" in latex
    assert rf"{cell.mean:.3f} $\pm$ {cell.spread:.3f}" in latex


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"metric": "f7"}, "no metric 'f7'"),
        ({"metric": "rmse"}, "gives no RMSE"),
        ({"params": {"joint.k": 1}}, "has the parameter 'joint.k'"),
        ({"params": {"k": [1, "many"]}}, "cannot be 'many'"),
    ],
)
def test_a_wrong_metric_or_parameter_is_named(files, asked, message):
    with pytest.raises(InputError, match=message):
        bagstudio.compare(files[0], methods=["bag-knn"], **asked)


def test_the_command_writes_the_table(files, tmp_path):
    words = ["compare", *map(str, files), "--method", "bag-knn", "--set", "k=1,3"]
    run = CliRunner().invoke(app, [*words, "--metric", "AUC", "-o", str(tmp_path / "out")])
    assert run.exit_code == 0, run.output
    table = read_rows(tmp_path / "out" / "comparison-table.csv")
    long = read_rows(tmp_path / "out" / "comparison.csv")
    cells = {(row["name"], row["data"]): (row["score"], row["spread"]) for row in long}
    for row in table:
        mean, spread = map(float, cells[row["method"], "50% hard"])
        assert row["50% hard"] == f"{mean:.3f} ± {spread:.3f}" and row["50% hard"] in run.output
    assert "standard error" in (tmp_path / "out" / "comparison-table.tex").read_text()

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

import bagstudio
from bagstudio.__main__ import COMMANDS
from bagstudio.cli.app import app, main
from bagstudio.core.settings import Settings
from bagstudio.project import Project, edits
from bagstudio.workflow.command import command_line
from bagstudio.workflow.samples import SAMPLES
from tests.made import photo_folder, read_rows, witness_rows, write_rows


@pytest.fixture
def run(capsys):
    def run_for_json(*words):
        code, printed = main([*map(str, words), "--json"]), capsys.readouterr()
        assert code == 0, printed.err
        return json.loads(printed.out)

    return run_for_json


@pytest.fixture
def table(tmp_path):
    return write_rows(tmp_path / "my data é.csv", witness_rows(shift=1.5))


def column(path, name):
    return np.array([row[name] for row in read_rows(path)])


def test_the_program_knows_its_commands():
    assert sorted(command.callback.__name__ for command in app.registered_commands) == [*COMMANDS]


def test_info_counts_the_data(run, table):
    info = run("info", table)
    assert [info[key] for key in ("bags", "instances", "features")] == [30, 180, 4]
    assert info["classes"] == {"bad": 15, "good": 15}


def test_methods_are_listed_by_scenario(run):
    assert len(run("methods")) == 34
    ids = {method["id"] for method in run("methods", "--scenario", "si-mi")}
    assert {"auto", "vote", "full-class"} <= ids
    assert "miles" not in ids


def test_the_command_line_python_and_a_project_give_the_same_probabilities(run, table, tmp_path):
    data, settings = bagstudio.read(table), Settings(scenario="MI-SI")
    expected = bagstudio.train(data, scenario="MI-SI").predict(data).bag_proba[:, 0]
    with Project.create(tmp_path / "p.bagproj") as project:
        project.apply(edits.AddData(data))
        project.set_settings(settings)
    for source in ([table, "--scenario", "MI-SI"], [tmp_path / "p.bagproj"]):
        run("train", *source, "--folds", 0, "-o", tmp_path / "m.bagmodel")
        run("predict", tmp_path / "m.bagmodel", source[0], "-o", tmp_path / "out")
        assert np.array_equal(column(tmp_path / "out/bags.csv", "p_bad").astype(float), expected)


@pytest.mark.parametrize("kinds", [1, 3])
def test_the_scores_equal_scikit_learns_on_the_exported_predictions(run, tmp_path, kinds):
    rows = witness_rows(48, shift=1.5)
    for number, row in enumerate(rows[1:]):
        kind = number // 12 % kinds
        row[1:3] = [f"bad{kind}" if cell == "bad" else cell for cell in row[1:3]]
        row[3 + kind] += 2 * (row[2] != "good")
    source = write_rows(tmp_path / "data.csv", rows)
    scores = run("evaluate", source, "--scenario", "MI-SI", "--method", "joint", "-o", tmp_path)
    for level, answer in (("bag", "label"), ("instance", "truth")):
        path = tmp_path / f"{level}s.csv"
        wanted, called = column(path, answer), column(path, "prediction")
        classes = sorted(set(wanted)) if kinds > 1 else ["bad0"]
        pairs = [(wanted == name, column(path, f"p_{name}").astype(float)) for name in classes]
        expected = {
            "accuracy": metrics.accuracy_score(wanted, called),
            "balanced_accuracy": metrics.balanced_accuracy_score(wanted, called),
            "auc": np.mean([metrics.roc_auc_score(*pair) for pair in pairs]),
            "average_precision": np.mean([metrics.average_precision_score(*p) for p in pairs]),
        }
        assert {name: scores[level][name] for name in expected} == pytest.approx(expected)
        assert set(column(path, "status")) == {"held-out"}
    found = [name for name in classes if name != "good"]
    dice = metrics.f1_score(wanted, called, labels=found, average="macro")
    assert scores["instance"]["dice"] == pytest.approx(dice)
    assert set(column(tmp_path / "folds.csv", "fold")) == set("12345")


def test_a_model_carries_its_score_and_uses_its_threshold(run, table, tmp_path):
    model = tmp_path / "model"
    run("train", table, "--method", "joint", "--max-miss", "0%", "-o", model)
    info = run("info", model)
    assert info["held_out"]["bag"]["auc"] > 0.7
    assert info["contains_training_instances"] is False
    run("predict", model, table, "-o", tmp_path)
    likely = column(tmp_path / "bags.csv", "p_bad").astype(float) >= info["thresholds"]["bag"]
    assert np.array_equal(column(tmp_path / "bags.csv", "prediction") == "bad", likely)
    assert run("train", table, "--method", "bag-knn", "-o", model)["contains_training_instances"]


def test_a_model_trained_on_photos_is_applied_to_another_folder(run, tmp_path):
    old, new = photo_folder(tmp_path / "old", 20), photo_folder(tmp_path / "new", 6, seed=1)
    run("train", old, "--encoder", "basic", "-o", tmp_path / "m.bagmodel")
    exports = "overlays,masks,geojson,xlsx,report"
    run("predict", tmp_path / "m.bagmodel", new / "images", "-o", tmp_path, "--export", exports)
    assert column(tmp_path / "bags.csv", "prediction").tolist() == ["good", "defect"] * 3
    assert len(list((tmp_path / "overlays").iterdir())) == 6
    assert run("evaluate", new, "--model", tmp_path / "m.bagmodel")["instance"]["pixel_dice"] > 0.9


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sample_trains_and_beats_a_constant_guess(run, name):
    scores = run("evaluate", f"sample:{name}", "--folds", 2)
    assert scores["scenario"] == SAMPLES[name].scenario
    level = scores["instance" if scores["scenario"].endswith("SI") else "bag"]
    assert level["balanced_accuracy" if level["auc"] else "accuracy"] > 0.6


def test_a_copied_command_runs(run, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = Settings(scenario="MI-MI", method="statistics", params={"base": "logistic"}, seed=3)
    words = shlex.split(command_line(table, settings))
    trained = run(*words[1:])
    assert (trained["params"], trained["seed"]) == ({"base": "logistic"}, 3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("info missing.csv", "missing.csv"),
        ("info empty.csv", "empty.csv"),
        ("info corrupt.csv.gz", "corrupt.csv.gz"),
        ("info corrupt.bagproj", "corrupt.bagproj"),
        ("info sample:nope", "musk"),
        ("predict corrupt.bagproj pets.csv -o out", "not a bagstudio model"),
        ("train one.csv -o m", "second class"),
        ("train unlabelled.csv -o m", "Nothing is labelled"),
        ("train pets.csv --scenario MI-SI -o m", "--background"),
        ("train pets.csv --method nope -o m", "miles"),
        ("train pets.csv --method statistics --set base=nope -o m", "logistic"),
        ("train pets.csv -o pets.csv", "is no model"),
        ("train pets.csv --method statistics --folds 0 -o pets.csv/m", "Cannot write"),
        ("evaluate pets.csv --scenario SI-SI", "instances"),
        ("evaluate pets.csv --group nope", "nope"),
        ("compare pets.csv --label-kinds --truth none", "--truth"),
    ],
)
def test_bad_input_exits_2_with_one_message(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "pets.csv", witness_rows(classes=("cat", "dog")))
    write_rows(tmp_path / "one.csv", witness_rows(classes=("good", "good")))
    write_rows(tmp_path / "unlabelled.csv", [[row[0], *row[3:]] for row in witness_rows()])
    (tmp_path / "empty.csv").touch()
    for name in ("corrupt.csv.gz", "corrupt.bagproj"):
        (tmp_path / name).write_bytes(b"\x1f\x8b" + bytes(range(200)))
    assert main(words.split()) == 2
    printed = capsys.readouterr()
    assert not printed.out
    assert printed.err.count("Error:") == 1
    assert message in printed.err
    assert not (tmp_path / "m").exists()


def test_help_and_prediction_do_not_import_what_they_do_not_need(table, tmp_path):
    bagstudio.train(table).save(tmp_path / "m.bagmodel")
    for words, unwanted in (
        (["--help"], "numpy"),
        (["predict", tmp_path / "m.bagmodel", table, "-o", tmp_path], "sklearn"),
    ):
        command = [sys.executable, "-X", "importtime", "-m", "bagstudio", *words]
        imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert unwanted not in imported
        assert "PySide6" not in imported

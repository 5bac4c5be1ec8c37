import doctest
import json

import numpy as np
import pytest

import bagstudio
from bagstudio.cli.app import main
from tests.made import witness_rows, write_rows

QUICK = {"scenario": "MI-SI", "method": "joint"}
FLAGS = "--scenario", "MI-SI", "--method", "joint"


@pytest.fixture
def sheet(tmp_path):
    return write_rows(tmp_path / "parts.csv", witness_rows(bags=20))


@pytest.fixture
def command(capsys):
    def run(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def as_json(value):
    return json.loads(json.dumps(value))


def test_descriptions_are_those_of_the_commands(sheet, tmp_path, command):
    model = bagstudio.train(sheet, **QUICK, thresholds=bagstudio.Thresholds(bag=0.2))
    model.save(tmp_path / "a.bagmodel")
    assert as_json(bagstudio.describe(model)) == command("info", tmp_path / "a.bagmodel")
    assert bagstudio.describe(model)["thresholds"] == {"bag": 0.2, "instance": None}
    assert as_json(bagstudio.describe(bagstudio.read(sheet))) == command("info", sheet)
    assert bagstudio.list_samples() == command("samples")


def test_an_evaluation_is_saved_as_the_command_saves_it(sheet, tmp_path, command):
    data = bagstudio.read(sheet)
    files = bagstudio.save_evaluation(bagstudio.cross_validate(data, **QUICK), data, tmp_path / "a")
    printed = command("evaluate", sheet, *FLAGS, "--stability", "-o", tmp_path / "b")
    assert {file.name for file in files} == {file.name for file in (tmp_path / "b").glob("[!.]*")}
    assert (tmp_path / "a/bags.csv").read_bytes() == (tmp_path / "b/bags.csv").read_bytes()
    assert json.loads((tmp_path / "b/scores.json").read_text()) == printed
    assert printed["stability"] == bagstudio.measure_stability(data, **QUICK).agreement


def test_a_model_is_not_held_out_from_its_own_bags(sheet):
    data = bagstudio.read(sheet)
    model = bagstudio.train(data[np.arange(10)], **QUICK)
    assert bagstudio.score_model(model, data[np.arange(10, 20)]).held_out
    assert not bagstudio.score_model(model, data[np.arange(10)]).held_out


def test_comparisons_are_saved(sheet, tmp_path):
    data = bagstudio.read(sheet)
    methods = bagstudio.compare(data, methods="joint", folds=2)
    kinds = bagstudio.compare_label_kinds(data, folds=2)
    files = [bagstudio.save_comparison(each, data, tmp_path / "out") for each in (methods, kinds)]
    assert [written[0].name for written in files] == ["comparison.csv", "label-kinds.csv"]


def test_converted_data_and_a_new_project_hold_the_same_bags(sheet, tmp_path):
    data = bagstudio.read(sheet)
    bagstudio.convert(sheet, tmp_path / "parts.arff")
    bagstudio.create_project(data, tmp_path / "v1.2")
    for name in ("parts.arff", "v1.2.bagproj"):
        np.testing.assert_allclose(bagstudio.read(tmp_path / name).bags.X, data.bags.X)
    with pytest.raises(bagstudio.BagstudioError, match="exists already"):
        bagstudio.create_project(sheet, tmp_path / "v1.2.bagproj")


def test_a_miss_limit_is_a_part_and_not_a_percentage(sheet):
    with pytest.raises(bagstudio.BagstudioError, match="miss limit"):
        bagstudio.train(sheet, max_miss=2)
    with pytest.raises(bagstudio.BagstudioError, match="cannot keep two limits"):
        bagstudio.train(sheet, max_miss=0.1, max_false_alarms=0.1)


@pytest.mark.parametrize("name", ["Dataset", "describe", "list_methods", "list_samples", "read"])
def test_quick_examples_print_what_they_show(name):
    subject = getattr(bagstudio, name)
    names = {name: subject, "bagstudio": bagstudio}
    example = doctest.DocTestParser().get_doctest(subject.__doc__, names, name, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted and not outcome.failed

"""The window, the command line and Python share one workflow, so their models are the same."""

import numpy as np
import pytest

import bagstudio
from bagstudio.cli.app import main
from bagstudio.core.error_limit import ErrorLimit
from bagstudio.core.settings import Settings
from tests.gui.drive import open_dataset, settle
from tests.made import witness_rows, write_rows


@pytest.fixture
def noisy_file(tmp_path):
    """Classes that overlap, so that the score and the threshold are not the trivial ones."""
    return write_rows(tmp_path / "noisy.csv", witness_rows(bags=40, shift=0.9))


def trained_by_command(data, output, *flags):
    assert main(["train", str(data), "-o", str(output), "--folds", "5", *flags]) == 0
    return bagstudio.load_model(output)


def assert_same(model, other, data):
    np.testing.assert_allclose(model.predict(data).bag_proba, other.predict(data).bag_proba, 1e-6)
    assert model.thresholds.bag == pytest.approx(other.thresholds.bag)
    assert model.held_out["headline"] == other.held_out["headline"]
    assert model.held_out["bag"]["auc"] == pytest.approx(other.held_out["bag"]["auc"])


def test_all_fronts_give_the_same_model_score_and_threshold(session, train, noisy_file, tmp_path):
    data, project, saved = bagstudio.read(noisy_file), tmp_path / "a.bagproj", tmp_path / "model"
    in_python = bagstudio.train(data, "MI-SI", method="joint", max_miss=0.1)
    assert 0 < in_python.thresholds.bag < 1 and 0.6 < in_python.held_out["bag"]["auc"] < 1

    flags = "--scenario", "MI-SI", "--method", "joint", "--max-miss", "10%"
    assert_same(trained_by_command(noisy_file, saved, *flags), in_python, data)

    open_dataset(session, data, project)
    session.set_settings(Settings(scenario="MI-SI", method="joint"))
    session.results.set_limit(ErrorLimit("miss", 0.1))
    train(session)
    assert_same(session.model, in_python, data)

    session.label_bags(None, range(10))
    settle(session)
    of_project = trained_by_command(project, saved)
    train(session)
    assert session.model.thresholds.bag != pytest.approx(in_python.thresholds.bag)
    assert_same(of_project, session.model, data)

from dataclasses import replace

import numpy as np
import pytest

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.settings import Settings
from bagstudio.core.thresholds import Thresholds
from bagstudio.model.model import Model
from bagstudio.project import Project, edits
from bagstudio.workflow.live import tasks
from bagstudio.workflow.train import train as train_model
from tests.gui.drive import open_dataset, settle, wait_until

QUICK = Settings(scenario="MI-SI", method="joint")


@pytest.fixture
def table(table_session):
    table_session.set_settings(QUICK)
    return table_session


@pytest.mark.parametrize("scenario", ["MI-MI", "MI-SI"])
def test_the_window_trains_the_model_that_the_command_line_trains(
    table_session, table_file, train, scenario
):
    session = table_session
    session.set_settings(Settings(scenario=scenario))
    train(session)
    data = formats.read(table_file, DataOptions())
    expected = train_model(data, scenario).predict(data).bag_proba
    np.testing.assert_allclose(session.prediction.bag_proba, expected, atol=1e-6)
    saved = Model.from_bytes(session.model.to_bytes())
    np.testing.assert_allclose(saved.predict(data).bag_proba, expected, atol=1e-6)
    assert saved.held_out and session.evaluation.score > 0.9


def test_an_edit_makes_the_results_stale_but_a_colour_does_not(table, train):
    train(table)
    table.apply(edits.RecolourClass("bad", "#112233"))
    assert not table.stale and not table.evaluation_stale
    table.label_bags("bad", [0])
    assert table.stale and table.evaluation_stale


def test_a_result_for_older_labels_never_passes_as_current(table):
    table.training.train()
    table.label_bags(None, [0])
    settle(table)
    assert table.prediction is not None and table.stale


def test_live_updates_warm_then_trains_cold_and_scores(table, train):
    train(table)
    table.training.set_live(True)
    kept = table.results.final
    table.label_bags(None, [0, 1])
    wait_until(lambda: not table.stale)
    assert not table.results.shown.cold and table.results.final is kept
    settle(table)
    assert table.training.up_to_date and not table.evaluation_stale
    table.label_bags("good", [0])
    settle(table)
    assert [labels for labels, _ in table.results.curve] == [22, 23]


def test_on_large_data_the_bag_on_screen_comes_first(table, monkeypatch):
    monkeypatch.setattr(tasks, "SMALL", 0)
    table.set_current_bag(9)
    seen = []
    table.prediction_changed.connect(lambda: seen.append(np.flatnonzero(table.predicted).tolist()))
    table.training.set_live(True)
    wait_until(lambda: table.predicted.all())
    assert seen[0] == [9, 10, 11]
    assert table.prediction.instance_values.shape == (144, 2)


def test_live_keeps_quiet_about_too_few_labels_but_train_says_so(table, errors):
    table.training.set_live(True)
    table.label_bags(None, range(1, 24))
    settle(table)
    assert not errors and "second class" in table.training.problem
    table.training.train()
    settle(table)
    assert errors == [table.training.problem]


def test_reopening_restores_the_model_the_overlay_and_the_scores(table, train):
    train(table)
    table.set_thresholds(Thresholds(0.3, 0.6))
    table.set_current_bag(7)
    path, before, headline = table.project.path, table.prediction, table.evaluation.headline()
    table.open(None)
    table.jobs.run = table.run = lambda *args, **details: pytest.fail(
        "nothing should need computing"
    )
    table.open(Project.open(path))
    settle(table)
    assert np.array_equal(table.prediction.instance_values, before.instance_values)
    assert table.prediction.thresholds == table.model.thresholds == Thresholds(0.3, 0.6)
    assert (table.evaluation.headline(), table.current_bag) == (headline, 7)
    assert (
        table.settings == QUICK and table.results.curve and not table.stale and table.model.held_out
    )


def test_a_damaged_stored_model_counts_as_none(table, train):
    train(table)
    path = table.project.path
    table.project.set_cached("model", b"\nnot a model")
    table.open(None)
    table.open(Project.open(path))
    settle(table)
    assert table.model is None and table.prediction is None
    train(table)


def test_the_prediction_follows_the_bags_when_they_change(table, train):
    train(table)
    table.set_current_bag(5)
    table.apply(edits.RemoveBags([0, 1]))
    assert table.prediction is None and table.dataset.bag_names[table.current_bag] == "bag05"
    settle(table)
    assert table.prediction.bag_names == table.dataset.bag_names and table.stale


def test_other_tiles_put_the_model_aside_until_undo(image_session, train):
    session = image_session
    session.set_settings(QUICK)
    train(session)
    session.apply(edits.SetRecipe(session.dataset.recipe.having(tile=32)))
    settle(session)
    assert session.prediction is None and not session.training.problem
    session.undo()
    settle(session)
    assert session.predicted.all()


def test_training_over_an_applied_model_ends_its_score_and_threshold(table, table_file, train):
    model = train_model(table_file, "MI-SI", method="joint", thresholds=Thresholds(0.01), folds=2)
    table.training.use(model)
    settle(table)
    assert table.model.thresholds.bag == 0.01 and table.model.held_out == model.held_out
    assert train_model(table.project.path, method="joint", folds=0).thresholds == Thresholds()
    table.label_bags(None, range(2, 24))
    train(table)
    assert table.model.thresholds == table.prediction.thresholds == Thresholds()
    assert table.model.held_out is None and table.evaluation is None


def test_cancelling_live_does_not_start_it_again(table):
    table.training.set_live(True)
    table.jobs.cancel_all()
    settle(table)
    assert table.prediction is None


def test_the_overlay_covers_the_bags_that_are_encoded_so_far(image_session):
    session = image_session
    session.set_settings(QUICK)
    session.encoded = np.arange(8) < 4
    session.training.set_live(True)
    settle(session)
    assert session.predicted.tolist() == [True] * 4 + [False] * 4
    assert np.isnan(session.prediction.instance_values[-1]).all() and session.model is None
    session.encoding.resume()
    settle(session)
    assert session.predicted.all() and session.training.up_to_date


@pytest.mark.parametrize("damage", ["deleted", "overwritten"])
def test_training_works_after_a_cache_entry_is_lost(image_session, train, damage):
    session = image_session
    session.set_settings(QUICK)
    entry = session.dataset.bags.values.parts[2].path
    if damage == "deleted":
        entry.unlink()
    else:
        entry.write_bytes(b"x" * entry.stat().st_size)
    session.training.train()
    settle(session)
    train(session)
    assert session.prediction.bag_predictions == ["good", "defect"] * 4


def test_a_project_with_an_unknown_method_opens_with_the_default(session, table_file, tmp_path):
    open_dataset(session, formats.read(table_file, DataOptions()), tmp_path / "a.bagproj")
    session.project.set_settings(replace(QUICK, method="from-the-future"))
    session.open(None)
    session.open(Project.open(tmp_path / "a.bagproj"))
    assert session.resolved_settings().method == "auto"

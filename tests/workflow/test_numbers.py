"""Counts, numbers and grades, from a file to what is handed over."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from python_calamine import load_workbook

import bagstudio
from bagstudio.cli.app import main
from bagstudio.core.errors import InputError, LabelError
from bagstudio.core.quantities import Count, Grade, Number, RowCount
from bagstudio.evaluate import stored
from bagstudio.evaluate.curves import charts
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.explain.basis import basis_of
from bagstudio.model.identity import model_id
from bagstudio.project import Project, edits
from bagstudio.workflow.suggest import next_bags, review
from tests.formats.tables import write
from tests.made import photo_folder

SCALE = ("low", "moderate", "high")


def table(path, name="y", label=lambda v, rng: round(v.mean() - 5 + rng.normal(0, 0.1), 3), **more):
    """Bags of 3 to 12 rows, whose values follow the feature a. ``more`` adds columns per bag."""
    rng = np.random.default_rng(more.pop("seed", 0))
    count, (fewest, most) = more.pop("bags", 60), more.pop("sizes", (3, 12))
    rows = [["bag", name, "a", "b", *more]]
    for bag in range(count):
        X = rng.normal(size=(rng.integers(fewest, most + 1), 2)) + np.array([rng.normal(), 0])
        y = label(2 * X[:, 0], rng)
        extra = [column(y, bag) for column in more.values()]
        rows += [[f"b{bag}", y, *row.round(3), *extra] for row in X]
    return write(path, rows)


def graded(values, rng):
    return SCALE[np.digitize(values.mean() + rng.normal(0, 0.4), [-1, 1])]


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def run(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_measurement_is_trained_on_and_handed_over_as_a_number(tmp_path, capsys):
    data, new = table(tmp_path / "t.csv"), table(tmp_path / "n.csv", seed=1)
    model, out = tmp_path / "m.bagmodel", tmp_path / "out"
    held_out = run(capsys, "train", data, "--label=y", "--folds=5", "-o", model)["held_out"]["bag"]
    assert held_out["mae"] < held_out["rmse"] < held_out["constant_guess"]["rmse"] / 5
    said = run(capsys, "predict", model, new, "-o", out, "--export", "xlsx,report")
    bags, instances = rows_of(out / "bags.csv"), rows_of(out / "instances.csv")
    assert list(bags[0])[:4] == ["bag", "prediction", "low", "high"]
    for row, record in zip(bags, said["results"], strict=True):
        assert record["low"] < record["prediction"] == float(row["prediction"]) < record["high"]
        values = [float(own["value"]) for own in instances if own["bag"] == row["bag"]]
        assert np.mean(values) == pytest.approx(record["prediction"], abs=1e-4)
        assert float(row["label"]) == pytest.approx(record["prediction"], abs=0.5)
    book = load_workbook(str(out / "predictions.xlsx"))
    sheet = book.get_sheet_by_name("Bags", load_merged_cells=False).to_python()
    assert sheet[1][1] == said["results"][0]["prediction"] < 0
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "Predicted against given" in report and "Background" not in report


@pytest.mark.parametrize("aggregate", ["mean", "sum", "max"])
def test_an_aggregate_that_is_asked_for_holds_exactly(tmp_path, aggregate):
    data = bagstudio.read(table(tmp_path / "t.csv"), label="y")
    estimates = bagstudio.train(data, aggregate=aggregate).predict(data).estimates
    pooled = getattr(data.bags, aggregate)(estimates.instances)
    assert estimates.aggregate == aggregate and pooled == pytest.approx(estimates.value, abs=1e-4)


def test_worded_grades_keep_their_order_and_are_scored_by_kappa(tmp_path, capsys):
    data, out = table(tmp_path / "t.csv", label=graded), tmp_path / "out"
    assert bagstudio.read(data, label="y").classes == ("high", "low", "moderate")
    scores = run(capsys, "evaluate", data, "--label", "y", "--label-kind", "grade", "-o", out)
    rows = rows_of(out / "bags.csv")
    given, found, low, high = (
        [SCALE.index(row[key]) for row in rows] for key in ("label", "prediction", "low", "high")
    )
    from sklearn.metrics import cohen_kappa_score

    assert scores["bag"]["kappa"] == pytest.approx(
        cohen_kappa_score(given, found, weights="quadratic")
    )
    assert scores["bag"]["kappa"] > 0.7 and (np.array(low) <= found).all()
    assert scores["bag"]["coverage"] == pytest.approx(
        np.mean((np.array(low) <= given) & (np.array(given) <= high))
    )


def test_new_grades_are_scored_on_the_scale_of_the_model(tmp_path):
    model = bagstudio.train(table(tmp_path / "t.csv", label=graded), label="y", label_kind="grade")
    upper = table(tmp_path / "n.csv", label=lambda v, _: "High" if v.mean() > 1 else "Moderate")
    held_out = bagstudio.score_model(model, upper).first_round
    assert held_out.labels.grades == SCALE and set(held_out.numbers[1]) == {1, 2}


def test_a_count_of_rows_agrees_with_the_rows_that_are_given_the_class(tmp_path, capsys):
    def buyers(values, _):
        return int((values > 1).sum())

    data = table(tmp_path / "t.csv", "buyers", buyers, sizes=(20, 40))
    model, out = tmp_path / "m.bagmodel", tmp_path / "out"
    kind = "--label=buyers", "--label-kind=count", "--folds=5"
    held_out = run(capsys, "train", data, *kind, "-o", model)["held_out"]["bag"]
    assert held_out["mae"] < held_out["constant_guess"]["mae"] / 4 and held_out["coverage"] > 0.75
    new = table(tmp_path / "n.csv", "buyers", buyers, sizes=(20, 40), seed=1)
    run(capsys, "predict", model, new, "-o", out, "--export", "report")
    instances = rows_of(out / "instances.csv")
    for row in rows_of(out / "bags.csv"):
        own = [each for each in instances if each["bag"] == row["bag"]]
        assert int(row["low"]) <= int(row["prediction"]) <= int(row["high"])
        assert row["prediction"] == row["count_buyers"] and row["verdict"] == row["label"]
        assert sum(float(each["value"]) for each in own) == int(row["prediction"])
        assert sum(each["prediction"] == "buyers" for each in own) == int(row["prediction"])


def test_counts_that_exceed_the_rows_are_sums_of_values_from_0_up(tmp_path):
    def events(values, _):
        return int(np.maximum(values + 4, 0).sum())

    data = bagstudio.read(table(tmp_path / "t.csv", "n", events), label="n", label_kind="count")
    estimates = bagstudio.train(data).predict(data).estimates
    assert isinstance(data.labels.bag_label(0), Count) and estimates.instances.min() >= 0
    assert data.bags.sum(estimates.instances) == pytest.approx(estimates.value, abs=0.501)


@pytest.mark.parametrize("sizes", [(3, 12), (1, 1)])
def test_columns_that_restate_the_number_are_no_features(tmp_path, sizes):
    copies = {
        "IC50_nM": lambda y, _: f"{10 ** (3 - y):.4g}",
        "potent": lambda y, _: "yes" if y > -4.5 else "no",
        "band": lambda y, _: int(np.digitize(y, [-6, -4])),
        "hit": lambda y, _: 1 if y > -4 else "",
        "batch_ph": lambda _, bag: bag * 7 % 11 + 0.5,
    }
    data = bagstudio.read(table(tmp_path / "t.csv", sizes=sizes, **copies), label="y", bag="bag")
    assert [column.name for column in data.columns] == ["a", "b", "batch_ph"]


def test_folds_keep_groups_whole_and_spread_the_numbers(tmp_path):
    path = table(tmp_path / "t.csv", patient=lambda _, bag: f"p{bag // 2}")
    evaluation = bagstudio.cross_validate(path, label="y", method="statistics")
    folds, numbers = evaluation.first_round.folds, evaluation.first_round.labels.numbers
    assert "patient" in evaluation.split and (folds[::2] == folds[1::2]).all()
    assert np.std([numbers[folds == fold].mean() for fold in range(5)]) < numbers.std() / 5
    again = stored.from_bytes(stored.to_bytes(evaluation), Evaluation)
    (chart,) = charts(again.first_round, "bag")
    assert again.summary() == evaluation.summary()
    assert 0 <= chart.series[0].x.min() < chart.series[0].x.max() <= 1


def test_methods_are_compared_by_their_error(tmp_path):
    compared = bagstudio.compare(table(tmp_path / "t.csv", bags=25), label="y", folds=3)
    errors = [row.scores["bag", "mae"].value for row in compared.rows]
    assert compared.key == ("bag", "mae") and errors == sorted(errors) and len(errors) > 6


def test_review_finds_a_slipped_digit_and_next_offers_unlabelled_bags(tmp_path):
    data = bagstudio.read(table(tmp_path / "t.csv"), label="y")
    data.labels.numbers[7] += 9
    assert review(data, bagstudio.cross_validate(data, method="joint").prediction)[0].bag == 7
    data = type(data)(**{**vars(data), "labels": data.labels.hide(np.arange(50, 60))})
    assert min(next_bags(data, bagstudio.train(data).predict(data), None, 3)) >= 50


@pytest.mark.parametrize(
    "label", [Number(-6.5), Count(12), Grade("moderate", SCALE), RowCount(2, 4, "buyer", "other")]
)
def test_a_project_keeps_a_label_and_undoes_it(tmp_path, label):
    data = bagstudio.read(table(tmp_path / "t.csv", bags=6, sizes=(4, 4)), ignore="y")
    with Project.create(tmp_path / "p.bagproj") as project:
        project.apply(edits.AddData(data))
        project.apply(edits.LabelBags([1, 2], label))
        project.apply(edits.LabelBags([2], None))
        project.undo()
    with Project.open(tmp_path / "p.bagproj") as project:
        labels = project.dataset().labels
    assert [labels.bag_label(bag) for bag in range(4)] == [None, label, label, None]


@pytest.mark.parametrize(("label", "merged"), [(Count(3), Count(6)), (Number(2.5), Number(2.5))])
def test_merged_bags_add_their_counts(tmp_path, label, merged):
    data = bagstudio.read(table(tmp_path / "t.csv", bags=6), ignore="y")
    with Project.create(tmp_path / "p.bagproj") as project:
        project.apply(edits.AddData(data))
        project.apply(edits.LabelBags([0, 1, 2], label))
        project.apply(edits.MergeBags([0, 1]))
        project.apply(edits.MergeBags([1, 2]))
        labels = project.dataset().labels
    assert (labels.bag_label(0), labels.bag_label(1)) == (merged, None)


def test_what_makes_no_sense_for_a_number_is_refused_by_name(tmp_path):
    data = bagstudio.read(table(tmp_path / "t.csv", bags=12), label="y")
    for choice, message in [
        ({"method": "mi-svm"}, "mi-svm cannot learn a count"),
        ({"method": "statistics", "aggregate": "max"}, "no aggregate 'max'"),
        ({"aggregate": "median"}, "mean, sum, max, none"),
        ({"thresholds": bagstudio.Thresholds(0.3)}, "has no threshold"),
    ]:
        with pytest.raises(InputError, match=message):
            bagstudio.train(data, **choice)
    with pytest.raises(LabelError, match="has no misses"):
        bagstudio.train(data, max_miss=0.1)
    with pytest.raises(LabelError, match="at least 3 bags"):
        bagstudio.train(data[:2])
    with pytest.raises(InputError, match="An aggregate is for a count"):
        bagstudio.train("sample:musk", aggregate="mean")


def test_grades_on_photos_are_reported_with_their_tiles(tmp_path, capsys):
    folder = photo_folder(tmp_path / "photos")
    sheet = [["image", "grade"], *([f"p{n}.png", 1 + n % 2] for n in range(8))]
    write(folder / "labels.csv", sheet)
    options = "--encoder=basic", "--tile=16", "--label-kind=grade", "--folds=2"
    assert run(capsys, "evaluate", folder, *options, "-o", tmp_path / "out")["bag"]["kappa"] == 1
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<img" in report.partition("Highest values")[2]


def test_a_model_of_numbers_keeps_its_id_when_saved(tmp_path):
    model = bagstudio.train(table(tmp_path / "t.csv"), method="joint", label="y")
    model.save(tmp_path / "m.bagmodel")
    assert model_id(bagstudio.load_model(tmp_path / "m.bagmodel")) == model_id(model)


def test_a_count_of_rows_refuses_any_aggregate_but_the_sum(tmp_path):
    path = table(tmp_path / "t.csv", label=lambda values, _: int((values > 0).sum()))
    data = bagstudio.read(path, label="y", label_kind="count")
    assert bagstudio.train(data, method="joint", aggregate="sum").quantity == "count"
    with pytest.raises(InputError, match="always their sum"):
        bagstudio.train(data, method="joint", aggregate="max")


def test_an_explanation_refits_with_the_aggregate_of_its_model(tmp_path):
    data = bagstudio.read(table(tmp_path / "t.csv"), label="y")
    model = bagstudio.train(data, method="joint", aggregate="sum")
    chosen = replace(model, settings=replace(model.settings, aggregate=None))
    assert {fold.model.learner.aggregate_ for fold in basis_of(chosen, data).folds} == {"sum"}


def test_a_method_without_a_rival_is_not_called_the_best(tmp_path):
    path = table(tmp_path / "t.csv", label=lambda values, _: int((values > 0).sum()))
    data = bagstudio.read(path, label="y", label_kind="count")
    assert "nothing to compare" in bagstudio.compare(data, (), ["joint", "statistics"]).verdict()

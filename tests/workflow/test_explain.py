import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import bagstudio
from bagstudio.cli.app import main
from bagstudio.core.errors import InputError
from bagstudio.evaluate.explain.subgroups import subgroups_of
from bagstudio.export.explanation.charts import rate_chart
from tests.made import photo_folder, read_rows, write_rows

QUICK = {"method": "joint"}


def people(seed=0, bags=60, size=20):
    """Buyers are higher on 'up', lower on 'down', and mostly 'red'. 'site' is one per bag."""
    rng = np.random.default_rng(seed)
    bag = np.repeat(np.arange(bags), size)
    buyer = rng.random(len(bag)) < rng.uniform(0, 0.8, bags)[bag]
    columns = {"bag": [f"d{seed}-{number}" for number in bag]}
    columns |= {f"noise{number}": rng.normal(size=len(bag)) for number in range(6)}
    columns |= {"up": rng.normal(2 * buyer), "down": rng.normal(-2.0 * buyer)}
    red = rng.random(len(bag)) < np.where(buyer, 0.85, 0.1)
    columns["colour"] = np.where(red, "red", rng.choice(["<b>blue", "=green"], len(bag)))
    columns["site"] = np.array(["north", "south"])[bag % 2]
    return columns, buyer, bag


def table(path, columns):
    return write_rows(path, [list(columns), *zip(*columns.values(), strict=True)])


def districts(path, seed=0, kind="fraction"):
    columns, buyer, bag = people(seed)
    counts = np.bincount(bag, buyer).astype(int)
    columns["buyer"] = {"fraction": counts / 20, "number": counts / 3, "grade": counts // 5}[kind][
        bag
    ]
    options = {"label": "buyer", "label_kind": kind, "ignore": ["site"]}
    return bagstudio.read(table(path, columns), **options), buyer


def unlabelled(data):
    return replace(data, labels=data.labels.hide(np.arange(len(data))))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("districts")
    data, buyer = districts(folder / "people.csv")
    model = bagstudio.train(data, **QUICK)
    model.save(folder / "people.bagmodel")
    return model, data, buyer, folder


def assert_planted(explanation):
    first = {feature.name: feature for feature in explanation.features[:3]}
    assert first.keys() == {"up", "down", "colour"}
    assert (first["up"].direction, first["down"].direction) == (1, -1)
    assert first["colour"].raises == ("red",)


@pytest.mark.parametrize("kind", ["fraction", "number", "grade"])
def test_planted_columns_come_first_in_folds_and_on_new_data_without_labels(tmp_path, kind):
    data, _ = districts(tmp_path / "old.csv", kind=kind)
    model = bagstudio.train(data, **QUICK)
    in_folds = bagstudio.explain(model, data, "colour")
    assert "held-out bags, refitted" in in_folds.measured_on
    assert_planted(in_folds)
    assert max(in_folds.groups, key=lambda group: group["rate"])["value"] == "red"
    new = bagstudio.explain(model, unlabelled(districts(tmp_path / "new.csv", 1, kind)[0]))
    assert "not trained on" in new.measured_on
    assert_planted(new)


def test_a_method_that_judges_only_bags_is_explained_too(tmp_path):
    columns, _, bag = people()
    witness = (bag % 2 == 1) & (np.arange(len(bag)) % 20 < 3)
    columns = {name: cells for name, cells in columns.items() if name[0] in "bn"}
    columns |= {
        "noise0": columns["noise0"] - 5 * witness,
        "label": np.where(bag % 2, "bad", "good"),
    }
    data = bagstudio.read(table(tmp_path / "parts.csv", columns))
    explanation = bagstudio.explain(bagstudio.train(data, method="statistics"), data)
    best = explanation.features[0]
    assert (best.name, best.direction, best.towards, best.clear) == ("noise0", -1, "bad", True)
    assert witness[explanation.instances[0].row]


def test_a_column_that_the_model_only_learned_by_heart_is_not_called_important(tmp_path):
    rng = np.random.default_rng(0)
    columns = {f"noise{number}": rng.normal(size=80) for number in range(3)}
    columns |= {"bag": range(80), "label": rng.choice(["good", "bad"], 80)}
    data = bagstudio.read(table(tmp_path / "noise.csv", columns))
    model = bagstudio.train(data, method="supervised", params={"base": "knn"})
    assert bagstudio.explain(model, data).headline().startswith("No column matters")


def test_known_shares_are_used_marked_and_bound_the_truth(trained):
    model, data, buyer, _ = trained
    (rates,) = bagstudio.explain(model, data, "Colour").rates
    colours = np.array(subgroups_of(data, "colour").cells.tolist())
    for row in rates.rows:
        true = buyer[colours == row.value].mean()
        assert row.bounds[0] <= row.low <= true <= row.high <= row.bounds[1]
        assert row.rate == pytest.approx(true, abs=0.05)
    assert rates.overall == pytest.approx(buyer.mean(), abs=1e-4)
    assert "known shares of 60 bags" in rates.source
    (plain,) = bagstudio.explain(model, unlabelled(data), "colour").rates
    assert not plain.known and not plain.bounded
    assert "can be the reverse" in plain.conclusion


def test_bounds_are_those_worked_by_hand_and_a_wide_pair_settles_nothing(tmp_path):
    rows = [["bag", "buyer", "age"]]
    for bag, (old, buyers) in enumerate([(2, 3), (8, 6), (5, 5), (4, 4)]):
        rows += [[bag, buyers / 10, "old" if row < old else "young"] for row in range(10)]
    data = bagstudio.read(
        write_rows(tmp_path / "few.csv", rows), label="buyer", label_kind="fraction"
    )
    (rates,) = bagstudio.explain(bagstudio.train(data, **QUICK), data, "age").rates
    bounds = {row.value: row.bounds for row in rates.rows}
    assert bounds["old"] == pytest.approx((4 / 19, 17 / 19))
    assert bounds["young"] == pytest.approx((1 / 21, 14 / 21))
    assert rates.conclusion.startswith("The bounds are too wide")


def test_a_column_that_is_no_feature_and_one_per_bag_gets_exact_rates(trained):
    model, data, buyer, _ = trained
    north, _ = bagstudio.explain(model, data, "site").groups
    true = buyer[data.bags.bag_of % 2 == 0].mean()
    assert [north["rate"], *north["bounds"]] == pytest.approx([true] * 3)


def test_rates_without_labels_agree_with_the_predicted_shares(trained, tmp_path):
    new = unlabelled(districts(tmp_path / "new.csv", 1)[0])
    groups = bagstudio.explain(trained[0], new, "bag").groups
    assert [g["rate"] for g in groups] == pytest.approx(
        trained[0].predict(new).shares[:, 0], abs=0.5 / 20
    )


@pytest.mark.parametrize(
    ("cells", "asked", "bands"),
    [
        (np.arange(18, 66), "x", ["under 30", "30 to 39", "40 to 49", "50 to 59", "60 and over"]),
        (np.arange(18, 66), "x:21,60", ["under 21", "21 to 59", "60 and over"]),
        ([1, 2, 3, ""] * 5, "x", ["1", "2", "3", "(missing)"]),
        (np.arange(20) / 10, "x:0.7", ["under 0.7", "0.7 and over"]),
        ([0] * 200 + [*range(1, 61)], "x", ["under 1", "1 to 19", "20 to 39", "40 and over"]),
    ],
)
def test_numbers_are_cut_at_round_values(tmp_path, cells, asked, bands):
    columns = {"bag": np.arange(len(cells)) % 2, "x": cells, "y": np.sin(np.arange(len(cells)))}
    for options in ({}, {"ignore": ["x"]}):
        data = bagstudio.read(table(tmp_path / "x.csv", columns), **options)
        found = subgroups_of(data, asked).cells
        assert [found.values[code] for code in np.unique(found.codes)] == bands


def test_slips_are_named(trained):
    with pytest.raises(InputError, match="Did you mean 'colour'"):
        bagstudio.explain(*trained[:2], "color")
    for edges in ("1e400", "1-2"):
        with pytest.raises(InputError, match="no list of numbers"):
            bagstudio.explain(*trained[:2], f"up:{edges}")
    with pytest.raises(InputError, match="holds no numbers"):
        bagstudio.explain(*trained[:2], "colour:1,2")
    with pytest.raises(InputError, match="No instance or bag is called 'nobody'"):
        bagstudio.explain(*trained[:2], instance="nobody")


def test_an_instance_is_pushed_up_and_down_by_its_own_cells(trained, tmp_path):
    columns = people(1)[0]
    columns["up"][4], columns["down"][4] = 4, 3
    (reasons,) = bagstudio.explain(
        trained[0], table(tmp_path / "new.csv", columns), instance=5
    ).instances
    pushes = {push.name: push for push in reasons.pushes[:2]}
    assert pushes["up"].push > 0 > pushes["down"].push
    assert (reasons.instance, pushes["up"].value) == ("5", "4")


def test_the_command_prints_json_and_writes_tables_and_charts(trained, tmp_path, capsys):
    folder, out = trained[3], tmp_path / "out"
    command = ["explain", str(folder / "people.bagmodel"), str(folder / "people.csv")]
    assert main([*command, "--by", "colour", "--by", "up", "-o", str(out), "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert {"name", "importance", "direction"} <= said["features"][0].keys()
    assert {"column", "value", "class", "rate", "low", "high", "bounds"} <= said["groups"][0].keys()
    assert "'=green" in {row["value"] for row in read_rows(out / "groups.csv")}
    with (out / "bag_groups.csv").open() as file:
        own = [r for r in csv.DictReader(file) if (r["bag"], r["column"]) == ("d0-0", "colour")]
    buyers = sum(float(row["rate"]) * int(row["size"]) for row in own)
    assert buyers == pytest.approx(trained[2][:20].sum(), abs=0.01)
    chart = ElementTree.parse(out / "charts" / "rate_of_buyer_by_colour.svg")
    assert "<b>blue" in chart.getroot().itertext()
    assert main([*command, "-o", str(out)]) == 0
    assert "higher: more buyer" in capsys.readouterr().out
    assert not (out / "groups.csv").exists()


def test_images_are_explained_by_similar_labelled_examples(tmp_path):
    photo_folder(tmp_path / "photos")
    data = bagstudio.read(tmp_path / "photos", encoder="basic", tile=16)
    model = bagstudio.train(data)
    explanation = bagstudio.explain(model, data, output=tmp_path / "out")
    reasons = explanation.instances[0]
    nearest = reasons.similar[0]
    assert not explanation.features
    assert nearest.label == reasons.towards and nearest.bag != reasons.bag
    assert 16 <= nearest.box[0] < 64 and nearest.box[1] < 48
    assert {example.label for example in reasons.similar} == set(data.classes)
    assert "data:image/jpeg" in (tmp_path / "out" / "explanation.html").read_text()
    new = unlabelled(data[:2])
    assert not bagstudio.explain(model, new).instances[0].similar
    assert bagstudio.explain(model, new, examples=data[2:]).instances[0].similar


def test_a_chart_of_rates_ranks_categories_and_speaks_of_districts():
    data = bagstudio.read("sample:districts")
    model = bagstudio.train(data, folds=0)
    (rates,) = bagstudio.explain(model, data, by=["marital_status"]).rates
    chart = rate_chart(rates)
    ranked = sorted(rates.rows, key=lambda row: -row.rate)
    assert ranked == sorted(rates.rows, key=lambda row: chart.index(f">{row.value}<"))
    assert "people, using the known shares of 60 districts" in rates.source

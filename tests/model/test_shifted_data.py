"""New data in another spelling, unit or size than the training data."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import bagstudio
from bagstudio.cli.app import main
from bagstudio.core.errors import InputError
from bagstudio.core.units import conversion
from bagstudio.model.categories import matched
from bagstudio.model.model import Model
from bagstudio.project import Project, edits
from tests.made import photo_folder, write_rows


def table(path, cell="{:.4f}".format, name="x", *, seed=0, bags=60, size=8, lift=25, only=None):
    """Bags that are bad if one row's ``x``, usually about 50, is raised by ``lift``."""
    rng, rows = np.random.default_rng(seed), [["bag", "label", name, "noise"]]
    for bag in range(bags):
        bad = bag % 2 if only is None else only
        x = rng.normal(50, 5, size) + lift * bad * (np.arange(size) == 0)
        rows += [[f"b{bag}", ["good", "bad"][bad], cell(v), round(rng.normal(), 3)] for v in x]
    return write_rows(path, rows)


def trained(path, **choices):
    model = bagstudio.train(path, "MI-SI", folds=0, **({"method": "joint"} | choices))
    return Model.from_bytes(model.to_bytes())


def words(low, high):
    return lambda value: high if value > 65 else low


def unit(text, factor=1.0, offset=0.0):
    return lambda value: text.format(f"{value * factor + offset:.6f}")


PLAIN = unit("{}")


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ((words("no", "yes"), "x"), (words("N", "Y"), "x")),
        ((words("no", "yes"), "x"), (words("0", "1"), "x")),
        ((words("not seen", "Seen"), "x"), (words("NOT_SEEN", "seen"), "x")),
        ((unit("{} lb"), "x"), (unit("{} kg", 0.45359237), "x")),
        ((unit("{}mm"), "x"), (unit("{}cm", 0.1), "x")),
        ((PLAIN, "x (°C)"), (unit("{}", 1.8, 32), "x (°F)")),
        ((PLAIN, "x_mm"), (unit("{}", 0.1), "x_cm")),
        ((PLAIN, "x (%)"), (unit("{}%"), "x (%)")),
        ((unit("€{}"), "x"), (unit("{} EUR"), "x")),
    ],
)
def test_what_is_certain_is_mapped(tmp_path, then, now):
    model = trained(table(tmp_path / "train.csv", *then))
    expected = bagstudio.predict(model, table(tmp_path / "same.csv", *then, seed=1)).bag_proba
    new = table(tmp_path / "new.csv", *now, seed=1)
    assert np.allclose(bagstudio.predict(model, new).bag_proba, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (unit("€{}"), unit("${}", 1.1)),
        (unit("{} kg"), unit("{} cm")),
        (PLAIN, unit("{}", 0.4536)),
        (unit("{}", 1, -50), unit("{}", 1000, -50_000)),
        (unit("{}", 1, -50), unit("{}", 0.001, -0.05)),
        (PLAIN, unit("")),
        (PLAIN, unit("{}", 1.3)),
        (words("0", "1"), words("1", "2")),
        (words("low", "high"), words("low", "hi")),
        (words("no", "yes"), words("", "yes")),
        (words("no", "yes"), words("nein", "ja")),
        (words("no", "yes"), words("1", "2")),
    ],
)
def test_the_rest_is_refused_by_column_until_accepted(tmp_path, capsys, then, now):
    model = trained(table(tmp_path / "train.csv", then))
    new = table(tmp_path / "new.csv", now, seed=1)
    with pytest.raises(InputError, match=r"The column 'x' .*accept_shift=\"x\""):
        bagstudio.predict(model, new)
    model.save(tmp_path / "m.bagmodel")
    command = ["predict", str(tmp_path / "m.bagmodel"), str(new), "-o", str(tmp_path / "out")]
    assert main(command) == 2
    assert "--accept-shift x" in capsys.readouterr().err
    assert main([*command, "--accept-shift", "x"]) == 0


def test_a_project_remembers_its_units(tmp_path):
    bagstudio.create_project(table(tmp_path / "t.csv", unit("€{}")), tmp_path / "p.bagproj")
    model = trained(tmp_path / "p.bagproj")
    with pytest.raises(InputError, match=r"is in \$, but was in €"):
        model.predict(bagstudio.read(table(tmp_path / "new.csv", unit("${}"))))


@pytest.mark.parametrize("batch", [{"bags": 1}, {"only": 1}, {"only": 0}, {"size": 1, "only": 1}])
def test_honest_batches_pass(tmp_path, batch):
    model = trained(table(tmp_path / "train.csv", size=batch.get("size", 8)))
    prediction = bagstudio.predict(model, table(tmp_path / "new.csv", seed=1, **batch))
    assert prediction.unusual.mean() < 0.1


@pytest.mark.parametrize("batch", [{"cell": unit("{}", 1, 3)}, {"only": 1, "lift": 60}])
def test_a_drift_or_worse_defects_are_no_other_unit(tmp_path, batch):
    new = table(tmp_path / "new.csv", seed=1, **batch)
    assert "bad" in bagstudio.predict(trained(table(tmp_path / "train.csv")), new).bag_predictions


def test_case_and_signs_that_tell_categories_apart_are_not_merged():
    assert matched(["aa", "Aa", "A-", "1 2"], ["AA", "Aa", "A", "12"]).tolist() == [-1, 1, -1, -1]
    assert matched(["Y"], ["yes", "maybe"]).tolist() == [-1]


def test_units_convert_only_within_a_quantity():
    assert conversion("mg/dL", "g/L") == pytest.approx((0.01, 0))
    assert conversion("µm²", "mm2") == pytest.approx((1e-6, 0))
    assert conversion("mg/dL", "mmol/L") is None


def test_larger_bags_raise_no_more_false_alarms(tmp_path):
    model = trained(table(tmp_path / "train.csv", bags=200, lift=17))

    def alarms(**batch):
        path = table(tmp_path / "new.csv", seed=1, bags=300, **batch)
        return np.mean(np.array(bagstudio.predict(model, path).bag_predictions) == "bad")

    assert alarms(only=0, size=80) <= alarms(only=0) + 0.03
    assert alarms(only=1, size=80, lift=35) > 0.9


def test_larger_bags_are_flagged_where_nothing_corrects_for_them(tmp_path):
    model = bagstudio.train(table(tmp_path / "t.csv"), "MI-MI", method="statistics", folds=0)
    assert bagstudio.predict(model, table(tmp_path / "new.csv", size=80, bags=4)).unusual.all()


@pytest.mark.parametrize("wild", ["1e30", "-3e38", "99999999", "9999"])
def test_one_wild_cell_spoils_neither_training_nor_other_predictions(tmp_path, wild):
    def spoiled(path):
        lines = path.read_text().splitlines()
        lines[2] = f"b0,good,{wild},0"
        path.write_text("\n".join(lines))
        return path

    model = trained(spoiled(table(tmp_path / "train.csv")))
    prediction = bagstudio.predict(model, spoiled(table(tmp_path / "new.csv", seed=1)))
    assert np.mean(np.array(prediction.bag_predictions) == ["good", "bad"] * 30) > 0.9
    assert np.flatnonzero(prediction.unusual).tolist() == [0]


def in_12_bits(data, folder):
    folder.mkdir()
    for ref in data.sources:
        pixels = np.asarray(Image.open(ref.path), float) * 4095 / 255
        tifffile.imwrite(folder / f"{ref.path.stem}.tif", pixels.round().astype(np.uint16))
    return folder


def test_the_advice_for_12_bit_images_gives_the_answers_of_8_bit_ones(tmp_path):
    folder = photo_folder(tmp_path / "photos")
    model = trained(folder, encoder="basic", tile=16)
    deep = in_12_bits(data := bagstudio.read_for(model, folder), tmp_path / "deep")
    with pytest.raises(InputError, match='intensity="0:4095"'):
        bagstudio.predict(model, deep)
    found = bagstudio.predict(model, deep, intensity="0:4095")
    assert sorted(found.bag_predictions) == sorted(model.predict(data).bag_predictions)


def test_added_data_takes_the_projects_units(tmp_path):
    def added(*column):
        return edits.AddData(bagstudio.read(table(tmp_path / "more.csv", *column, seed=1)))

    bagstudio.create_project(table(tmp_path / "t.csv", name="x_mm"), tmp_path / "p.bagproj")
    with Project.open(tmp_path / "p.bagproj") as project:
        with pytest.raises(InputError, match="is in kg in the new data, but in mm"):
            project.apply(added(unit("{} kg"), "x_mm"))
        project.apply(added(unit("{}", 0.1), "x_cm"))
    lengths = bagstudio.read(tmp_path / "p.bagproj").bags.X[:, 0]
    assert len(lengths) == 960 and 30 < lengths.min() < lengths.max() < 100

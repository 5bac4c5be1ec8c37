"""From a count per photo to marks on new photos, which are the count in every export."""

import csv
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage
from typer.testing import CliRunner

import bagstudio
from bagstudio.cli.app import app
from bagstudio.evaluate import stored
from bagstudio.media.images.search_region import region_of_mask
from tests.made import write_rows
from tests.media.images.pictures import save_slide

READING = {"encoder": "basic", "tile": 16, "glass": "keep"}
SIDE = 160


def dotted(folder, counts, seed=0, radius=5, step=40, label=str):
    """Photos with so many blue dots and some dark specks. Returns each photo's dots."""
    rng, dots = np.random.default_rng(seed), []
    folder.mkdir()
    places = np.mgrid[step // 2 : SIDE : step, step // 2 : SIDE : step].reshape(2, -1).T
    for number, count in enumerate(counts):
        picture = Image.fromarray(rng.integers(190, 210, (SIDE, SIDE, 3), np.uint8))
        taken = rng.permutation(places)[: count + rng.integers(3)]
        taken += rng.integers(-(step // 8), step // 8 + 1, taken.shape)
        for at, place in enumerate(taken.tolist()):
            colour = (60, 60, 220) if at < count else "black"
            ImageDraw.Draw(picture).circle(place, radius + (at == 0), colour)
        picture.save(folder / f"p{number:02}.png")
        dots.append(taken[:count])
    rows = [[f"p{number:02}.png", label(count)] for number, count in enumerate(counts)]
    write_rows(folder / "labels.csv", [["image", "amount"], *rows])
    return dots


def trained(folder, kind="count", **options):
    options = {"label": "amount", "label_kind": kind, **READING, **options}
    return bagstudio.train(bagstudio.read(folder, **options), folds=0)


def near_a_dot(findings, dots, reach):
    centres = findings.boxes[:, :2] + findings.boxes[:, 2:] / 2
    pairs = zip(centres, findings.bags, strict=True)
    return np.mean([np.hypot(*(dots[bag] - centre).T).min() <= reach for centre, bag in pairs])


def cli(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sparse")
    dotted(folder / "train", [1, 2, 3, 4] * 4, step=53)
    trained(folder / "train").save(folder / "m.bagmodel")
    dots = dotted(folder / "new", [3, 0, 7, 1], 1, step=53)
    return bagstudio.load_model(folder / "m.bagmodel"), folder / "new", dots


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowded")
    dotted(folder / "train", range(40, 130, 6), radius=3, step=12)
    trained(folder / "train").save(folder / "m.bagmodel")
    dots = dotted(folder / "new", [50, 110], 1, radius=3, step=12)
    return bagstudio.load_model(folder / "m.bagmodel"), folder / "new", dots


def test_sparse_objects_are_found_one_by_one_and_specks_are_not(sparse):
    model, folder, dots = sparse
    prediction = bagstudio.predict(model, folder)
    assert "one by one" in model.describe()
    assert prediction.bag_predictions == [3, 0, 7, 1]
    assert near_a_dot(prediction.findings, dots, 4) == 1


def test_a_crowd_is_counted_by_its_density_and_marked(crowded):
    model, folder, dots = crowded
    prediction = bagstudio.predict(model, folder)
    assert "density" in model.describe()
    assert prediction.bag_predictions == pytest.approx([50, 110], abs=6)
    assert near_a_dot(prediction.findings, dots, 3) > 0.9


@pytest.mark.parametrize("case", ["sparse", "crowded"])
def test_every_export_gives_the_same_count(case, request, tmp_path):
    model, folder, _ = request.getfixturevalue(case)
    exports = "masks,geojson,overlays,report,coco"
    cli("predict", model.loaded_from, folder, "-o", tmp_path, "--export", exports)
    found, tiles = rows_of(tmp_path / "findings.csv"), rows_of(tmp_path / "instances.csv")
    assert "% likely" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    for row in rows_of(tmp_path / "bags.csv"):
        count, stem = int(row["prediction"]), row["bag"].removesuffix(".png")
        shapes = json.loads((tmp_path / f"geojson/{stem}.geojson").read_text())["features"]
        mask = np.asarray(Image.open(tmp_path / f"masks/{stem}.png"))
        assert int(row["low"]) <= count == int(row["findings_object"]) <= int(row["high"])
        assert sum(one["bag"] == row["bag"] for one in found) == count
        assert sum(one["properties"]["objectType"] == "annotation" for one in shapes) == count
        assert ndimage.label(mask, np.ones((3, 3)))[1] == count
        values = [float(tile["value"]) for tile in tiles if tile["bag"] == row["bag"]]
        assert min(values) >= 0
        assert sum(values) == pytest.approx(count, abs=0.01)
        assert not [name for name in row if name.startswith(("p_", "share_"))]


@pytest.mark.parametrize("case", ["sparse", "crowded"])
def test_objects_under_the_least_size_leave_the_count(case, request):
    model, folder, _ = request.getfixturevalue(case)
    before = bagstudio.predict(model, folder)
    least = int(before.findings.sizes.max())
    data = bagstudio.read(folder, label="amount", label_kind="count", min_size=least, **READING)
    after = model.predict(data, findings=False)
    estimates = stored.from_bytes(stored.to_bytes(after), type(after)).estimates
    assert 0 < len(after.findings) == (before.findings.sizes >= least).sum() < len(before.findings)
    assert estimates.value.tolist() == np.diff(after.findings.offsets).tolist()
    assert data.bags.sum(estimates.instances) == pytest.approx(estimates.value, abs=0.01)
    assert (estimates.low <= estimates.value).all()


@pytest.mark.parametrize("case", ["sparse", "crowded"])
def test_only_objects_in_the_search_region_count(case, request):
    model, folder, dots = request.getfixturevalue(case)
    region = region_of_mask(np.tile(np.arange(SIDE) >= 108, (SIDE, 1)))
    prediction = bagstudio.predict(model, folder, region=region)
    assert prediction.findings.boxes[:, 0].min() >= 108
    assert prediction.bag_predictions == np.diff(prediction.findings.offsets).tolist()
    inside = [(own[:, 0] >= 108).sum() for own in dots]
    assert prediction.bag_predictions == pytest.approx(inside, rel=0.3)


@pytest.mark.parametrize("case", ["sparse", "crowded"])
def test_a_slide_has_as_many_marks_as_its_count(case, request, tmp_path):
    model, folder, dots = request.getfixturevalue(case)
    pixels = np.tile(Image.open(folder / "p00.png"), (4, 4, 1))
    prediction = bagstudio.predict(model, save_slide(tmp_path / "slide.tif", pixels))
    assert prediction.bag_predictions == [len(prediction.findings)]
    assert len(prediction.findings) == pytest.approx(16 * len(dots[0]), rel=0.15)


def test_of_given_objects_those_of_the_counted_kind_are_marked(tmp_path):
    counts = [1, 2, 3, 4] * 4
    dots = dotted(tmp_path / "photos", counts)
    (tmp_path / "objects").mkdir()
    for path in (tmp_path / "photos").glob("*.png"):
        numbers = ndimage.label(np.asarray(Image.open(path))[..., 0] < 100)[0]
        Image.fromarray(numbers.astype(np.uint8)).save(tmp_path / "objects" / path.name)
    model = trained(tmp_path / "photos", objects=tmp_path / "objects")
    prediction = bagstudio.predict(model, tmp_path / "photos", objects=tmp_path / "objects")
    assert prediction.bag_predictions == counts
    assert near_a_dot(prediction.findings, dots, 1) == 1


@pytest.mark.parametrize("options", [{}, {"instances": "superpixels"}])
@pytest.mark.parametrize("method", ["auto", "joint"])
def test_a_bag_of_several_photos_has_as_many_marks_as_its_count(tmp_path, options, method):
    counts = np.random.default_rng(0).integers(0, 12, 12)
    dotted(tmp_path / "train", counts.tolist())
    rows = [[f"p{n:02}.png", f"s{n // 2}", counts[n - n % 2 :][:2].sum()] for n in range(12)]
    write_rows(tmp_path / "train/labels.csv", [["image", "slide", "count"], *rows])
    options = {"labels": tmp_path / "train/labels.csv", "bag": "slide", **READING, **options}
    data = bagstudio.read(tmp_path / "train", label="count", label_kind="count", **options)
    model = bagstudio.train(data, method=method, folds=0)
    counted = model.predict(data, findings=False).bag_predictions
    assert np.diff(model.predict(data).findings.offsets).tolist() == counted


def test_blank_photos_get_a_count_without_a_failure(tmp_path):
    for number in range(4):
        Image.new("RGB", (48, 48), (number,) * 3).save(tmp_path / f"{number}.png")
    write_rows(tmp_path / "labels.csv", [["image", "amount"], *([f"{n}.png", n] for n in range(4))])
    prediction = bagstudio.predict(trained(tmp_path), tmp_path)
    assert np.diff(prediction.findings.offsets).tolist() == prediction.bag_predictions


@pytest.mark.parametrize(
    ("kind", "label"),
    [("number", lambda n: n * 0.7 + 5), ("grade", lambda n: ("low", "medium", "high")[n // 4])],
)
def test_the_overlay_of_a_number_or_a_grade_is_strongest_on_its_cause(tmp_path, kind, label):
    dotted(tmp_path / "train", [*range(12)] * 2, label=label)
    (dots,) = dotted(tmp_path / "new", [6], 1, label=label)
    trained(tmp_path / "train", kind).save(tmp_path / "m.bagmodel")
    out = tmp_path / "out"
    cli("predict", tmp_path / "m.bagmodel", tmp_path / "new", "-o", out, "--export", "overlays")
    drawn = np.asarray(Image.open(out / "overlays/p00.png"))[:SIDE, :SIDE].astype(int)
    change = abs(drawn - np.asarray(Image.open(tmp_path / "new/p00.png"))).sum(axis=2)
    assert change[dots[:, 1], dots[:, 0]].mean() > 2 * np.median(change)


def test_a_column_called_count_beside_one_of_words_is_the_label(tmp_path):
    dotted(tmp_path / "photos", [1, 2, 3])
    rows = [[f"p0{n}.png", n + 1, "AAB"[n]] for n in range(3)]
    write_rows(tmp_path / "photos/labels.csv", [["image", "count", "slide"], *rows])
    data = bagstudio.read(tmp_path / "photos", label_kind="count", **READING)
    assert data.labels.numbers.tolist() == [1, 2, 3]
    assert bagstudio.read(tmp_path / "photos", **READING).labels.numbers.tolist() == [1, 2, 3]

"""What an inspector sets: the scale, the least size of a finding, and the search region."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

import bagstudio
from bagstudio.cli.app import app
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.core.shapes import Shape
from bagstudio.media.images.measures import least_area, mm_per_pixel, parse_area
from bagstudio.media.images.options import ImageOptions, image_options
from bagstudio.media.images.search_region import region_of_shapes, searched, shape_pixels
from bagstudio.media.lookup import medium_of
from bagstudio.project import Project, edits
from bagstudio.project.sources.region import set_region
from bagstudio.project.state import State
from bagstudio.workflow.apply import read_for
from bagstudio.workflow.export import export_shown
from bagstudio.workflow.live import tasks
from bagstudio.workflow.projects import adopt_model_measures
from tests.made import photo_folder

QUICK = {"encoder": "basic", "tile": 16}


@pytest.fixture
def photos(tmp_path):
    return photo_folder(tmp_path / "photos")


def mask_file(path, left=16, right=80, size=(96, 64)):
    mask = np.zeros(size[::-1], np.uint8)
    mask[:, left:right] = 255
    Image.fromarray(mask).save(path)
    return path


def least(data):
    return least_area(data.sources[0], data.recipe)


@pytest.mark.parametrize(
    ("typed", "area"),
    [("40", (40, None)), ("40 PX", (40, "px²")), ("2mm^2", (2, "mm²")), ("1e6 µm²", (1, "mm²"))],
)
def test_an_area_is_read_with_its_unit(typed, area):
    assert parse_area(typed) == area


@pytest.mark.parametrize(
    "options",
    [{"min_size": m} for m in ("-1", "nan", "big", "1,500", "2 mm2")]
    + [{"mm_per_pixel": m} for m in (0, -1, float("nan"))]
    + [{"region": "absent.png"}],
)
def test_bad_values_are_refused(photos, options):
    with pytest.raises(InputError):
        bagstudio.read(photos, **QUICK, **options)


def test_a_scale_leaves_the_features_and_may_change_at_prediction(photos):
    plain, scaled = (bagstudio.read(photos, **QUICK, mm_per_pixel=mm) for mm in (None, 0.1))
    assert np.array_equal(plain.bags.X, scaled.bags.X)
    model = bagstudio.train(scaled, folds=0)
    for source in (photos, plain):
        for typed, scale in ((None, 0.1), (0.5, 0.5)):
            data = read_for(model, source, mm_per_pixel=typed)
            assert mm_per_pixel(data.sources[0], data.recipe) == scale


def test_a_least_size_keeps_its_unit_when_the_scale_changes(photos):
    in_pixels = bagstudio.train(photos, folds=0, **QUICK, min_size=50)
    assert least(read_for(in_pixels, photos, mm_per_pixel=0.1)) == 50
    assert least(read_for(in_pixels, photos, mm_per_pixel=0.1, min_size=2)) == 200
    in_mm = bagstudio.train(photos, folds=0, **QUICK, min_size=1, mm_per_pixel=0.1)
    assert least(read_for(in_mm, photos)) == 100
    assert least(read_for(in_mm, photos, mm_per_pixel=0.05)) == 400


@pytest.mark.parametrize("cut", [{"tile": 16}, {"tile": "whole"}, {"instances": "superpixels"}])
def test_nothing_outside_the_region_reaches_the_features(photos, tmp_path, cut):
    options = {"encoder": "basic", "region": mask_file(tmp_path / "region.png", 20, 76), **cut}
    before = bagstudio.read(photos, **options)
    pixels = np.array(Image.open(photos / "images/p0.png"))
    pixels[:, :8] = 255
    Image.fromarray(pixels).save(photos / "images/p0.png")
    after = bagstudio.read(photos, **options)
    if "tile" in cut:
        assert np.array_equal(before.bags.X, after.bags.X)
    if cut.get("tile") != "whole":
        centres = after.bags.boxes[:, 0] + after.bags.boxes[:, 2] / 2
        assert centres.min() >= 20
        assert centres.max() <= 76


def test_a_model_keeps_its_region_and_fits_it_to_other_sizes(photos, tmp_path):
    region = mask_file(tmp_path / "region.png")
    bagstudio.train(photos, folds=0, **QUICK, region=region).save(tmp_path / "m.bagmodel")
    region.unlink()
    model = bagstudio.load_model(tmp_path / "m.bagmodel")
    Image.open(photos / "images/p1.png").resize((192, 64)).save(tmp_path / "wide.png")
    data = read_for(model, tmp_path / "wide.png")
    assert set(data.bags.boxes[:, 0]) == set(range(32, 160, 16))
    assert any("stretched" in note for note in data.notes)
    with pytest.raises(InputError, match="region"):
        model.predict(bagstudio.read(photos, **QUICK))


def test_a_model_that_was_trained_within_a_region_refuses_any_other(photos, tmp_path):
    region, moved = mask_file(tmp_path / "region.png"), mask_file(tmp_path / "moved.png", 32, 96)
    model = bagstudio.train(photos, folds=0, **QUICK, region=region)
    for source in (photos, np.array(Image.open(photos / "images/p0.png"))):
        for other in ("none", moved):
            with pytest.raises(InputError, match="train again with the new region"):
                bagstudio.predict(model, source, region=other)
    assert not bagstudio.predict(model, photos, region=region)[0::2].findings


def test_shapes_make_a_region_at_the_size_that_they_were_drawn_on(photos, tmp_path):
    shape = {"label": "part", "shape_type": "rectangle", "points": [[32, 0], [160, 64]]}
    drawn = {"shapes": [shape], "imageWidth": 192, "imageHeight": 128}
    (tmp_path / "region.json").write_text(json.dumps(drawn))
    data = bagstudio.read(photos, **QUICK, region=tmp_path / "region.json")
    inside = searched(data.sources[0], image_options(data.recipe))
    assert inside[:32, 16:80].all()
    assert inside.sum() == 32 * 64


def test_a_region_narrower_than_half_a_tile_is_still_searched(photos, tmp_path):
    data = bagstudio.read(photos, **QUICK, region=mask_file(tmp_path / "seam.png", 34, 38))
    assert set(data.bags.boxes[:, 0]) == {32}


def test_an_empty_region_or_a_photo_is_refused(photos, tmp_path):
    with pytest.raises(InputError, match="empty"):
        bagstudio.read(photos, **QUICK, region=mask_file(tmp_path / "none.png", 0, 0))
    with pytest.raises(InputError, match="photo, not a mask"):
        bagstudio.read(photos, **QUICK, region=photos / "images/p0.png")


@given(st.lists(st.tuples(*[st.integers(-5, 25).map(lambda n: n + 0.123)] * 2), min_size=3))
def test_a_polygon_fills_the_pixels_that_it_contains(points):
    shape = Shape("polygon", tuple((x, 1.07 * y) for x, y in points))
    centres = np.stack(np.meshgrid(np.arange(20), np.arange(10)), -1).reshape(-1, 2) + 0.5
    filled = shape_pixels([shape], (0, 0, 20, 10), (20, 10))
    assert np.array_equal(filled.ravel(), shape.contains(centres))


def test_a_project_sets_all_three_and_undoes_them(photos, tmp_path):
    with Project.create(tmp_path / "a.bagproj") as project:
        project.apply(edits.AddData(bagstudio.read(photos, **QUICK)))
        whole, structure = project.dataset(), project.structure
        project.apply(edits.SetMinSize(30))
        project.apply(edits.SetScale(0.1))
        assert (project.structure, least(project.dataset())) == (structure, 30)
        left = Shape("polygon", ((0, 0), (32, 0), (32, 64), (0, 64)))
        project.apply(edits.SetRegion(region_of_shapes(whole.sources[0], [left])))
        stored = bagstudio.read(project.path)
        assert stored.bags.sizes.tolist() == [8] * 8
        assert stored.recipe.measures() == {"mm_per_pixel": 0.1, "min_size": "30 px²"}
        assert set(stored.truth.tolist()) == {"good"}
        project.apply(edits.SetRegion(None))
        assert project.dataset().truth.tolist() == whole.truth.tolist()
        for _ in range(4):
            project.undo()
        assert project.dataset().recipe == whole.recipe


def test_without_a_region_everything_is_searched():
    assert searched(Source("a", None, 4, 4), ImageOptions(region="none")) is None


def test_a_project_takes_over_an_applied_models_settings_and_then_overrules_them(photos, tmp_path):
    options = {"region": mask_file(tmp_path / "region.png"), "mm_per_pixel": 0.1, "min_size": 900}
    model = bagstudio.train(photos, folds=0, **QUICK, **options)
    every = np.arange(8)
    with Project.create(tmp_path / "a.bagproj") as project:
        project.apply(edits.AddData(bagstudio.read(photos, **QUICK)))
        data = project.dataset()
        recut = edits.SetRecipe(data.recipe.having(**medium_of(data).differences(model.recipe)))
        project.apply(edits.Together([recut, *adopt_model_measures(model, data)], "Apply"))
        data = bagstudio.read(project.path)
        assert data.recipe.portable() == model.recipe
        assert not tasks.predict(data, model, every, every)[1].findings
        project.apply(edits.SetMinSize(None))
        data = bagstudio.read(project.path)
        prediction = tasks.predict(data, model, every, every)[1]
        assert prediction.findings
        parts = {"prediction": prediction, "model": model}
        [file] = export_shown(data, parts, tmp_path / "out", ["model"], False)
        assert bagstudio.load_model(file).recipe.measures() == {"mm_per_pixel": 0.1}


def test_a_region_that_is_first_given_at_prediction_changes_no_feature(photos, tmp_path):
    model, region = bagstudio.train(photos, **QUICK), mask_file(tmp_path / "region.png")
    whole = bagstudio.read(photos / "images/p0.png", **QUICK)
    inside = whole.bags.X[np.isin(whole.bags.boxes[:, 0], range(16, 80))]
    for source in (photos / "images/p0.png", np.array(Image.open(photos / "images/p0.png"))):
        assert np.array_equal(read_for(model, source, region=region).bags.X, inside)
    assert not bagstudio.predict(model, photos, region=region)[0::2].findings
    hidden = bagstudio.read(photos, **QUICK, region=region)
    assert medium_of(hidden).differences(model.recipe) == {"outside": "keep"}


def boxed(photos, **lefts):
    (photos / "boxes").mkdir()
    for name, left in lefts.items():
        ends = {"xmin": left, "ymin": 10, "xmax": left + 24, "ymax": 40}
        box = "".join(f"<{end}>{at}</{end}>" for end, at in ends.items())
        (photos / f"boxes/{name}.xml").write_text(
            f"<annotation><filename>{name}.png</filename><object><name>dent</name>"
            f"<bndbox>{box}</bndbox></object></annotation>"
        )
    return photos / "boxes"


def test_a_photo_whose_boxes_all_lie_outside_the_region_is_good(photos, tmp_path):
    options = {"shapes": boxed(photos, p1=2, p3=50), **QUICK}
    before = bagstudio.read(photos, **options).labels
    data = bagstudio.read(photos, **options, region=mask_file(tmp_path / "region.png", 32, 96))
    assert data.labels.bag_label(1) == "good" != before.bag_label(1)
    assert data.labels.bag_label(3) == before.bag_label(3)
    assert any("outside the region" in note and "p1" in note for note in data.notes)


def test_a_project_names_the_photos_whose_marks_a_region_leaves_out(photos, tmp_path):
    state = State(dataset=bagstudio.read(photos, shapes=boxed(photos, p1=2, p3=50), **QUICK))
    [remark] = set_region(state, mask_file(tmp_path / "region.png", 32, 96)).remarks
    assert "p1" in remark
    assert "p3" not in remark


def test_an_area_may_have_a_decimal_comma_that_cannot_part_thousands():
    assert [parse_area(typed)[0] for typed in ("2,5 mm2", "0,125", "12,25")] == [2.5, 0.125, 12.25]
    with pytest.raises(InputError, match="no area"):
        parse_area("1,500")


def test_a_scale_may_have_a_decimal_comma_too(photos):
    recipe = bagstudio.read(photos, **QUICK, mm_per_pixel="0,1").recipe
    assert image_options(recipe).mm_per_pixel == 0.1
    saved = photos.parent / "m.bagmodel"
    command = ["train", str(photos), "-o", str(saved), "--encoder=basic", "--tile=16"]
    command.append("--mm-per-pixel")
    assert CliRunner().invoke(app, [*command, "0,1"]).exit_code == 0
    assert bagstudio.load_model(saved).recipe.measures() == {"mm_per_pixel": 0.1}
    assert CliRunner().invoke(app, [*command, "1,500"]).exit_code == 2

"""Verdicts, outlines, areas, shares and instance classes come from one decision."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bagstudio
from bagstudio.core.candidates import with_candidates
from bagstudio.core.findings import Findings
from bagstudio.core.prediction import Prediction
from bagstudio.core.thresholds import Thresholds
from bagstudio.evaluate import stored
from bagstudio.media.images.findings.pieces import class_raster
from bagstudio.media.images.findings.tracing import polygons
from bagstudio.media.images.overlay.geometry import Layout, Window
from bagstudio.media.images.search_region import region_of_mask
from bagstudio.media.lookup import medium_of
from tests.made import photo_folder
from tests.media.images.pictures import read, save, save_slide, scan

CLASSES = ("crack", "good", "hole")


def searched(dataset, crack, hole=0.0, sets=False, decide=True):
    """The prediction whose instances have these probabilities, and each bag its highest."""
    values = np.zeros((dataset.bags.n_instances, 3), np.float32)
    values[:, 0], values[:, 2] = np.ravel(crack), np.ravel(hole)
    values[:, 1] = 1 - values.sum(axis=1)
    rows = map(dataset.bags.rows, range(len(dataset)))
    proba = np.array([values[own][values[own, 1].argmin()] for own in rows], float)
    if sets:
        proba[:, ::2] = dataset.bags.max(values[:, ::2])
    said = Prediction(
        classes=CLASSES,
        background="good",
        bag_names=dataset.bag_names,
        offsets=dataset.bags.offsets,
        bag_proba=proba,
        instance_values=values,
        instance_output="probability",
        status=np.zeros(len(dataset), np.int8),
        unusual=np.zeros(len(dataset), bool),
        sets=sets,
        candidates=Findings.unsearched(len(dataset)),
        findings_decide=decide,
    )
    return with_candidates(said, medium_of(dataset).find(said))


def at(prediction, bag=None, instance=None):
    return replace(prediction, thresholds=Thresholds(bag, instance))


def assert_one_answer(dataset, prediction):
    found, others = prediction.findings, prediction.foreground_codes
    count = len(prediction.classes)
    counts, areas = found.tally(count), found.tally(count, found.sizes)
    calls = prediction.bag_calls[:, others]
    assert (calls.any(axis=1) == counts.any(axis=1)).all() and (counts[:, others] >= calls).all()
    assert np.allclose(prediction.shares[:, others] * found.totals[:, None], areas[:, others])
    painted, touched = np.zeros(count), np.zeros(dataset.bags.n_instances, bool)
    for image, ref in enumerate(dataset.sources):
        mask, layout = (
            class_raster(found.on_frame(image), Window.of(ref)),
            Layout.of(dataset, image),
        )
        painted += np.bincount(mask[mask >= 0], minlength=count)
        touched[layout.rows[layout.index(Window.of(ref))[mask >= 0]]] = True
    assert painted.tolist() == areas.sum(axis=0).tolist()
    assert (touched == (prediction.instance_codes != prediction.background_code)).all()
    for bag in np.flatnonzero(counts.any(axis=1)) if not prediction.sets else ():
        good = prediction.bag_proba[bag, prediction.background_code]
        assert found.of_bag(bag)[0].p == pytest.approx(1 - good)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two plain photos of 8 × 5 tiles, the last of which are narrower."""
    folder = tmp_path_factory.mktemp("photos")
    for seed in range(2):
        save(folder / f"{seed}.png", np.full((75, 121, 3), 100 + seed, np.uint8))
    return folder


@pytest.fixture(scope="module")
def photos(folder):
    return read(folder)


def two_spots():
    """On the first photo a sure spot of one tile, and a less sure one of six."""
    crack = np.full((2, 5, 8), 0.001)
    crack[0, 1, 1], crack[0, 2:4, 4:7] = 0.9, 0.7
    return crack


def having(dataset, **options):
    return replace(dataset, recipe=dataset.recipe.having(**options))


def test_each_peak_is_a_finding_with_its_own_probability(photos):
    prediction = searched(photos, two_spots())
    sure, large = prediction.findings
    assert (sure.p, large.p) == pytest.approx((0.9, 0.7))
    assert np.allclose(large.box, (64, 32, 48, 32), atol=6) and large.size > 4 * sure.size
    assert large.length == pytest.approx(np.hypot(48, 32), abs=12)
    assert prediction.bag_predictions == ["crack", "good"]
    assert [len(at(prediction, cut).findings) for cut in (0.95, 0.8, 0.6)] == [0, 1, 2]


def test_the_instance_threshold_only_thins_the_further_findings(photos):
    prediction = at(searched(photos, two_spots()), instance=0.99)
    assert prediction.bag_predictions[0] == "crack" and len(prediction.findings) == 1


@given(
    st.integers(0, 999),
    st.sampled_from([None, 0.0, 0.2, 0.6, 1.0]),
    st.sampled_from([None, 0.1, 0.9]),
    st.sampled_from([None, "400 px²"]),
    st.booleans(),
)
def test_everything_agrees_at_any_threshold(photos, seed, bag, instance, least, sets):
    crack, hole = np.random.default_rng(seed).random((2, 80)) ** 12
    dataset = having(photos, min_size=least)
    prediction = searched(dataset, crack, hole * (1 - crack), sets)
    assert_one_answer(dataset, at(prediction, bag, instance))


def test_a_photo_is_as_likely_as_what_a_least_size_leaves(photos):
    prediction = searched(having(photos, min_size="700 px²"), two_spots())
    assert prediction.bag_proba[0] == pytest.approx([0.7, 0.3, 0])
    nothing = searched(having(photos, min_size="5000 px²"), two_spots())
    assert nothing.bag_predictions[0] == "good" and nothing.bag_proba[0, 1] == pytest.approx(1)


def test_outlines_and_shares_end_at_the_search_region(photos):
    inside = np.tile(np.arange(121) >= 85, (75, 1))
    dataset = having(photos, region=region_of_mask(inside))
    prediction = searched(dataset, two_spots())
    (found,) = prediction.findings
    assert found.box[0] == 85 and prediction.findings.totals[0] == inside.sum()
    assert_one_answer(dataset, prediction)


def test_classes_side_by_side_are_findings_of_their_own(photos):
    crack, hole = np.zeros((2, 2, 5, 8))
    crack[0, 1:3, 1:3], hole[0, 1:3, 3:5] = 0.9, 0.8
    prediction = searched(photos, crack, hole, sets=True)
    assert prediction.bag_predictions[0] == "crack;hole"
    assert prediction.findings.codes.tolist() == [0, 2]
    assert_one_answer(photos, prediction)


@pytest.mark.parametrize("options", [{"instances": "superpixels"}, {"tile": "whole"}])
def test_other_kinds_of_instance_agree_too(folder, options):
    dataset = read(folder, **options)
    crack = np.random.default_rng(0).random(dataset.bags.n_instances) ** 8
    crack[0] = 0.95
    prediction = searched(dataset, crack)
    assert prediction.bag_predictions[0] == "crack"
    assert_one_answer(dataset, prediction)


def test_a_bag_of_two_photos_has_the_findings_of_both(photos):
    both = photos.regroup(np.arange(80), np.array([0, 80]), names=("part",), like=np.array([0]))
    crack = two_spots()
    crack[1, 4, 7] = 0.8
    prediction = searched(both, crack)
    assert prediction.findings.frames.tolist() == [0, 1, 0]
    assert prediction.findings.totals.tolist() == [2 * 75 * 121]
    assert_one_answer(both, prediction)


def test_findings_on_a_slide_stay_on_its_tissue(tmp_path):
    slide = read(save_slide(tmp_path / "slide.tif", scan()), tile=32)
    prediction = searched(slide, np.where(slide.bags.boxes[:, 0] < 380, 0.9, 0.001))
    assert len(prediction.findings) == 1 and 0.3 < prediction.shares[0, 0] < 0.7
    assert_one_answer(slide, prediction)


def test_regions_of_painted_classes_wait_for_a_new_search_when_the_threshold_moves(photos):
    prediction = searched(photos, two_spots(), decide=False)
    assert len(prediction.findings) == 2
    assert not at(prediction, instance=0.8).findings.searched.any()


def test_findings_are_sliced_merged_and_stored_with_their_bags(photos):
    prediction = searched(photos, two_spots())
    swapped = prediction.blank(photos.bag_names, photos.bags.offsets)
    swapped = swapped.with_bags(np.array([1]), prediction[:1])
    again = stored.from_bytes(stored.to_bytes(swapped), Prediction).findings
    assert again.bags.tolist() == [1, 1] and again.searched.tolist() == [False, True]
    assert again.boxes.tolist() == [list(one.box) for one in prediction.findings]


def test_polygons_enclose_exactly_the_pixels_around_a_hole(photos):
    crack = np.full((2, 5, 8), 0.001)
    crack[0, :, 1:6] = 0.9
    crack[0, 1:4, 2:5] = 0.001
    (ring,) = searched(photos, crack).findings
    ((outer, hole),) = polygons(ring)

    def area(points):
        return abs(points[:-1, 0] @ points[1:, 1] - points[1:, 0] @ points[:-1, 1]) / 2

    assert area(outer) - area(hole) == ring.size


def test_verdicts_are_the_same_before_and_after_outlining(tmp_path):
    data = bagstudio.read(photo_folder(tmp_path), encoder="basic", tile=16)
    model = bagstudio.train(data)
    quick = model.predict(data, findings=False)
    whole = model.with_findings(data, quick)
    assert not quick.findings.searched.any() and whole.findings.searched.all()
    assert np.array_equal(quick.bag_proba, whole.bag_proba)
    assert whole.bag_predictions == ["good", "defect"] * 4
    assert_one_answer(data, whole)

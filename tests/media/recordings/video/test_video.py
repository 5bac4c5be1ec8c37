import numpy as np
import pytest
from PIL import Image

import bagstudio
from bagstudio.core.dataset import Source
from bagstudio.media.recordings.video.sampling import affordable_tile
from tests.made import read_rows
from tests.media.recordings.video.clips import BLUE, RED, scene, write_clips, write_video


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return write_clips(tmp_path_factory.mktemp("clips"))


@pytest.fixture(scope="module")
def data(clips):
    return bagstudio.read(clips, encoder="basic", tile=16)


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.bagmodel"
    bagstudio.train(data).save(path)
    return bagstudio.load_model(path)


def spans(prediction):
    return sorted(prediction.finding_frame().select("bag", "start", "end").rows())


def test_a_clip_is_a_bag_of_the_tiles_of_its_sampled_frames(data):
    assert (data.medium, data.bag_names[1], data.classes) == ("video", "01.mp4", ("cart", "normal"))
    assert data.recipe.given()["window"] == 0.25
    assert data.bags.sizes.tolist() == [12 * 48] * 8


def test_one_passing_thing_is_one_finding_with_its_time_and_its_box(model, tmp_path):
    new = tmp_path / "new"
    write_video(new / "one.mp4", scene(20, (0.5, 2, 60, RED)))
    write_video(new / "none.avi", scene(21), "libx264")
    write_video(new / "twice.mov", scene(22, (0, 0.5, 8, RED), (2, 3, 8, RED)))
    bagstudio.save_predictions(
        model, bagstudio.read_for(model, new, min_size=0.5), tmp_path / "out", ["csv"]
    )
    found = read_rows(tmp_path / "out/findings.csv")
    assert sorted((row["bag"], float(row["start"]), float(row["end"])) for row in found) == [
        ("one.mp4", 0.5, 2),
        ("twice.mov", 0, 0.5),
        ("twice.mov", 2, 3),
    ]
    left = 8 + 5 * (int(float(found[0]["time"]) * 10) - 5)
    box = [int(found[0][name]) for name in ("x", "y", "width", "height")]
    assert np.abs(np.subtract(box, [left, 60, 20, 20])).max() <= 4
    bags = read_rows(tmp_path / "out/bags.csv")
    assert [(r["prediction"], int(r["findings_cart"])) for r in bags] == [
        ("normal", 0),
        ("cart", 1),
        ("cart", 2),
    ]
    assert float(bags[1]["duration_s_cart"]) == 1.5


def test_a_least_size_is_in_seconds_and_takes_the_verdict_along(model, tmp_path):
    write_video(tmp_path / "brief.mp4", scene(20, (1, 1.5, 30, RED)))
    write_video(tmp_path / "long.mp4", scene(21, (1, 2, 30, RED)))
    prediction = model.predict(bagstudio.read_for(model, tmp_path, min_size=1))
    assert list(prediction.bag_predictions) == ["normal", "cart"]
    assert spans(prediction) == [("long.mp4", 1, 2)]


@pytest.mark.parametrize("tile", [16, "whole"])
def test_background_clips_are_enough(clips, tile):
    data = bagstudio.read(clips, encoder="basic", tile=tile, min_size=0.5)
    prediction = bagstudio.train(data[::2]).predict(data[1::2])
    names, starts, ends = zip(*spans(prediction), strict=True)
    assert (set(names), min(starts)) == (set(prediction.bag_names), 1)
    assert max(ends) <= 2.5  # Until its next key frame, the codec leaves a trace of the square.


@pytest.mark.parametrize(
    ("size", "frames", "tile"),
    [
        ((360, 240), 800, 16),
        ((1920, 1080), 600, 48),
        ((1920, 1080), 50_000, 192),
        ((640, 480), 150_000, "whole"),
    ],
)
def test_the_default_tile_is_one_that_is_affordable(size, frames, tile):
    assert affordable_tile([Source("a@", None, *size)] * frames) == tile


def test_events_alone_teach_where_in_the_frames_the_thing_is(clips):
    data = bagstudio.read(clips, encoder="basic", tile=16, labels="none", min_size=0.5)
    prediction = bagstudio.train(data[:6]).predict(data[6:])
    assert prediction.finding_frame().select("bag", "start", "end").row(0) == ("07.mp4", 1, 2)
    assert abs(prediction.findings[0].box[1] - 44) <= 4 and prediction.shares[1, 0] < 0.1


def test_a_count_is_of_things_that_pass_and_not_of_their_frames(tmp_path):
    lines = ["clip,count"]
    for n in range(15):
        passes = [(1.5 * k, 1.5 * k + 0.8, 8 + (7 * n + 20 * k) % 60, RED) for k in range(n % 3)]
        write_video(tmp_path / f"{n:02}.mp4", scene(n, *passes))
        lines.append(f"{n:02}.mp4,{n % 3}")
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    data = bagstudio.read(tmp_path, encoder="basic", tile=16, label_kind="count")
    prediction = bagstudio.train(data[:12]).predict(data[12:])
    assert list(prediction.bag_predictions) == [0, 1, 2]
    names, starts, ends = zip(*spans(prediction), strict=True)
    assert names == ("13.mp4", "14.mp4", "14.mp4") and max(np.subtract(ends, starts)) > 0.25
    assert max(ends[:2]) <= 0.75 and 1.5 <= starts[2] < ends[2] <= 2.25


def test_events_score_frames_and_findings(data):
    scores = bagstudio.cross_validate(data, folds=2).summary()["instance"]
    assert (scores["count"], scores["hit_rate"], scores["findings_found"]) == (8 * 12, 1, 1)
    assert scores["auc"] > 0.95


def test_marked_frames_teach_a_classifier_of_tiles_only_those_with_the_thing(clips):
    data = bagstudio.read(clips, encoder="basic", tile=16, events_as="labels")
    prediction = bagstudio.train(data[:6], scenario="SI-SI", method="auto").predict(data[6:])
    assert list(prediction.bag_predictions) == ["normal", "cart"]
    assert prediction.shares[1, 0] < 0.1


def test_shares_are_of_time_unless_a_tile_is_given(clips, tmp_path):
    labels = tmp_path / "shares.csv"
    labels.write_text("clip,cart\n" + "".join(f"{n:02}.mp4,{33 * (n % 2)}%\n" for n in range(8)))
    data = bagstudio.read(clips, encoder="basic", labels=labels)
    assert spans(bagstudio.train(data[:6]).predict(data[6:])) == [("07.mp4", 1, 2)]
    assert any("each clip's time" in note for note in data.notes)
    assert bagstudio.read(clips, encoder="basic", labels=labels, tile=16).bags.sizes[0] == 12 * 48


def test_a_clip_gets_only_the_classes_that_pass_and_each_has_its_duration(tmp_path):
    lines = ["clip,label"]
    for n in range(16):
        passes = {"cart": (0.5, 1.5, 4 + n, RED)} if n % 2 else {}
        passes |= {"bike": (1, 2, 56 + n, BLUE)} if n % 4 > 1 else {}
        write_video(tmp_path / f"in/{n:02}.mp4", scene(n, *passes.values(), seconds=2))
        lines.append(f"{n:02}.mp4,{';'.join(sorted(passes)) or 'normal'}")
    (tmp_path / "in/labels.csv").write_text("\n".join(lines))
    data = bagstudio.read(tmp_path / "in", encoder="basic", tile=32)
    bags = bagstudio.train(data[:12]).predict(data[12:]).bag_frame()
    assert bags["prediction"].to_list() == ["normal", "cart", "bike", "bike;cart"]
    durations = bags.select("duration_s_bike", "duration_s_cart", "duration_s_normal").row(3)
    assert durations == (1, 1, 0.5)


def test_overlays_and_masks_are_of_the_frames_with_a_finding(model, tmp_path):
    write_video(tmp_path / "new/one.mp4", scene(20, (1, 1.5, 60, RED)))
    write_video(tmp_path / "new/none.mp4", scene(21))
    new = bagstudio.read_for(model, tmp_path / "new", min_size=0.5)
    bagstudio.save_predictions(model, new, tmp_path / "out", ["overlays", "masks"])
    names = ["none.mp4@1.625s.png", "one.mp4@1.125s.png", "one.mp4@1.375s.png"]
    for folder in ("overlays", "masks"):
        assert sorted(path.name for path in (tmp_path / "out" / folder).glob("*.png")) == names
    masks = [np.asarray(Image.open(tmp_path / "out/masks" / name)) for name in names]
    assert not masks[0].any()
    assert masks[1][62:78, 15:31].all() and masks[1].sum() < 600

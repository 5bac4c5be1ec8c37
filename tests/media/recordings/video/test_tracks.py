"""Joining the findings of single frames, on hand-worked cases."""

from types import SimpleNamespace

import numpy as np

from bagstudio.core.dataset import Source
from bagstudio.core.findings import Finding
from bagstudio.media.recordings.video.clips import seconds_added
from bagstudio.media.recordings.video.sampling import sampled
from bagstudio.media.recordings.video.tracks import tracks_of


def tracks(*spots, window=0.25, sets=False):
    """The frames of each track, given the frame, x, probability and class of each 20 px spot."""
    clips = [Source(f"{name}@", None, 400, 300, step=10 * window) for name in "ab"]
    found = [
        Finding(
            code=code[0] if code else 1,
            p=p,
            frame=frame,
            pieces=np.array([[x, 100, 20, 20]]),
            length=20,
            members=np.array([number]),
        )
        for number, (frame, x, p, *code) in enumerate(sorted(spots))
    ]
    prediction = SimpleNamespace(findings_decide=True, sets=sets)
    joined = tracks_of(found, [one for clip in clips for one in sampled(clip, window)], prediction)
    return sorted((one.frame, sorted(one.piece_frames.tolist())) for one in joined)


def test_a_fast_thing_is_one_finding_on_the_frame_that_shows_it_best():
    assert tracks((0, 0, 0.7), (1, 60, 0.9), (2, 120, 0.8)) == [(1, [0, 1, 2])]


def test_two_things_at_once_stay_two():
    left, right = [(0, 0, 0.9), (1, 30, 0.8)], [(0, 90, 0.7), (1, 120, 0.8), (2, 150, 0.9)]
    assert tracks(*left, *right) == [(0, [0, 1]), (2, [0, 1, 2])]


def test_what_appears_far_away_or_in_the_next_clip_is_another_thing():
    assert len(tracks((0, 0, 0.9), (1, 380, 0.9))) == 2
    assert len(tracks((9, 0, 0.9), (10, 0, 0.9))) == 2


def test_a_brief_miss_is_bridged_and_a_long_one_is_not():
    assert tracks((0, 0, 0.9), (2, 40, 0.8)) == [(0, [0, 2])]
    assert len(tracks((0, 0, 0.9), (2, 40, 0.8), window=1)) == 2
    assert len(tracks((0, 0, 0.9), (3, 40, 0.8))) == 2


def test_a_faint_trail_neither_lengthens_a_finding_nor_becomes_one():
    assert tracks((0, 0, 0.9), (1, 5, 0.6), (2, 10, 0.35), (3, 15, 0.2)) == [(0, [0, 1])]


def test_a_class_may_flicker_unless_a_bag_can_have_several():
    spots = (0, 0, 0.9, 1), (1, 10, 0.8, 2), (2, 20, 0.8, 1)
    assert tracks(*spots) == [(0, [0, 1, 2])]
    assert tracks(*spots, sets=True) == [(0, [0, 2]), (1, [1])]


def test_time_in_which_two_things_are_found_counts_once():
    frames = sampled(Source("a@", None, 400, 300, step=5), 0.5)
    box = {"code": 1, "p": 1, "pieces": np.ones((2, 4)), "length": 1, "members": np.r_[0]}
    both = [Finding(frame=a, piece_frames=np.r_[a, b], **box) for a, b in ((0, 3), (2, 4))]
    assert seconds_added(both, frames) == [2, 0.5]

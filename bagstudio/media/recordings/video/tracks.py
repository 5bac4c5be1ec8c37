"""The findings of videos: those of each frame, joined where they show one thing as it moves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.prediction import Prediction
from bagstudio.core.progress import report
from bagstudio.media.heights import FAINTEST
from bagstudio.media.images.findings.scene import Scene
from bagstudio.media.images.findings.search import candidates
from bagstudio.media.recordings.video.clips import clip_name, end_of, span_of

# A track goes on while it keeps this part of its highest probability.
_LEVEL = 0.5
# The fastest that a thing is followed, in diagonals of the picture per second.
_SPEED = 0.5
# A track survives one frame without a finding, if that stands for no more than so many seconds.
_LONGEST_MISS = 0.5
# Durations are sums of rounded seconds.
_TOLERANCE = 1e-6


def find(dataset: Dataset, prediction: Prediction, least: float) -> Findings:
    """See ``Medium.find``. Findings that last less than ``least`` seconds are dropped."""
    assert prediction.instance_values is not None
    values = prediction.instance_values[:, prediction.foreground_codes]
    strength = values.sum(axis=1)
    peaks = values if prediction.sets else strength[:, None]
    counted = prediction if prediction.counts_findings else None
    prediction = (
        replace(prediction, estimated=None, findings_decide=True) if counted else prediction
    )
    # A density has no edge, so the track of what it counts would spread over the whole clip.
    followed = not (counted and counted.estimated and counted.estimated.span)
    by_bag, totals = [], np.zeros(len(dataset))
    for bag in range(len(dataset)):
        # A frame without a candidate need not be decoded.
        floor = np.minimum(peaks[dataset.bags.rows(bag)].max(axis=0), FAINTEST)
        found: list[Finding] = []
        marks: list[Finding] = []
        for scene in Scene.each(dataset, bag, strength):
            report("Outlining", bag, len(dataset))
            totals[bag] += scene.area()
            promising = not prediction.findings_decide or (peaks[scene.layout.rows] >= floor).any()
            if followed and promising:
                found += candidates(scene, prediction, bag)
            marks += candidates(scene, counted, bag) if counted else ()
        tracks = tracks_of(found, dataset.sources, prediction)
        tracks = _followed(marks, list(tracks)) if counted else tracks
        by_bag.append(
            [one for one in tracks if np.ptp(span_of(one, dataset.sources)) >= least - _TOLERANCE]
        )
    return Findings.of(by_bag, totals)


def tracks_of(
    found: Sequence[Finding], frames: Sequence[Source], prediction: Prediction
) -> Iterator[Finding]:
    """Join the findings of single frames, starting from the likeliest.

    As on a photo, what is too doubtful to add to a finding that it touches is no finding itself.
    """
    level = _LEVEL if prediction.findings_decide else 0
    by_class = prediction.sets or not prediction.findings_decide
    links = _links(found, frames, level, by_class)
    owners = [-1] * len(found)
    for seed in sorted(range(len(found)), key=lambda at: -found[at].p):
        if owners[seed] >= 0:
            continue
        owners[seed], track, on_flank = seed, [seed], False
        for at in track:
            for other in links[at]:
                on_flank |= owners[other] not in (-1, seed)
                if owners[other] < 0 and found[other].p >= level * found[seed].p:
                    owners[other] = seed
                    track.append(other)
        if not on_flank:
            yield _joined([found[at] for at in track])


def _followed(marks: Sequence[Finding], tracks: list[Finding]) -> Iterator[Finding]:
    """Each counted thing as the track that it lies on. Of two on one track, the fainter stays on
    its own frame, so that there are as many findings as things."""
    owners = {row: at for at, one in enumerate(tracks) for row in one.members.tolist()}
    taken = set()
    for mark in sorted(marks, key=lambda one: -one.p):
        under = (owners[row] for row in mark.members.tolist() if row in owners)
        at = next((at for at in under if at not in taken), None)
        taken.add(at)
        yield mark if at is None else replace(tracks[at], p=mark.p)


def _links(
    found: Sequence[Finding], frames: Sequence[Source], level: float, by_class: bool
) -> list[list[int]]:
    """For each finding, those on the frames before and after it that show the same thing: any that
    it touches, and the nearest one of like strength if it is that one's nearest too."""
    links: list[list[int]] = [[] for _ in found]
    on = np.array([one.frame for one in found], int)
    numbers, starts = np.unique(on, return_index=True)
    spans = dict(zip(numbers.tolist(), pairwise([*starts, len(on)]), strict=False))
    boxes = np.array([one.box for one in found]).reshape(-1, 4)
    p, codes = np.array([one.p for one in found]), np.array([one.code for one in found])
    followed, following = np.zeros((2, len(found)), bool)
    for skip in (1, 2) if level else (1,):
        for number, span in spans.items():
            if number + skip not in spans or not _in_a_row(frames[number : number + skip + 1]):
                continue
            before, after = np.arange(*span), np.arange(*spans[number + skip])
            first, second = frames[number], frames[number + skip]
            apart, gaps = _distances(boxes[before], boxes[after])
            allowed = (codes[before, None] == codes[after]) | (not by_class)
            low, high = (pick.outer(p[before], p[after]) for pick in (np.minimum, np.maximum))
            alike = allowed & (low >= level * high) & ~followed[before, None] & ~following[after]
            reach = _SPEED * np.hypot(first.width, first.height) * (second.origin - first.origin)
            apart = np.where(alike & (gaps <= reach), apart, np.inf)
            nearest = (apart == apart.min(axis=0)) & (apart == apart.min(axis=1, keepdims=True))
            linked = (nearest & np.isfinite(apart)) | (allowed & (gaps <= 0) & (skip == 1))
            for one, other in np.argwhere(linked):
                links[before[one]].append(int(after[other]))
                links[after[other]].append(int(before[one]))
            followed[before] |= (linked & alike).any(axis=1)
            following[after] |= (linked & alike).any(axis=0)
    return links


def _in_a_row(frames: Sequence[Source]) -> bool:
    """Whether frames follow each other in one clip, with little time between the outer two."""
    first, last = frames[0], frames[-1]
    missed = last.origin - end_of(first)
    return clip_name(first) == clip_name(last) and -_TOLERANCE <= missed <= _LONGEST_MISS


def _distances(before: Array, after: Array) -> tuple[Array, Array]:
    """How far apart the centres of each pair of boxes are, and how far their edges."""
    centres = [boxes[:, :2] + boxes[:, 2:] / 2 for boxes in (before, after)]
    shifts = np.abs(centres[0][:, None] - centres[1])
    gaps = (shifts - (before[:, None, 2:] + after[:, 2:]) / 2).clip(0)
    return np.linalg.norm(shifts, axis=2), np.linalg.norm(gaps, axis=2)


def _joined(parts: Sequence[Finding]) -> Finding:
    """One finding of all the parts, with the class, the frame and the length of the first."""
    return replace(
        parts[0],
        pieces=np.concatenate([part.pieces for part in parts]),
        piece_frames=np.repeat([part.frame for part in parts], [len(p.pieces) for p in parts]),
        members=np.unique(np.concatenate([part.members for part in parts])),
    )

"""The findings of a prediction on a one-dimensional medium, track by track."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.prediction import Prediction
from bagstudio.core.progress import report
from bagstudio.media.images.findings.peaks import heights_of, peak_regions
from bagstudio.media.stretches.track import Axis, Track


class Stretch(NamedTuple):
    """The positions ``first:stop`` of a track, their class and their highest value."""

    first: int
    stop: int
    code: int
    peak: float


def find(medium: Axis, prediction: Prediction, least: Array) -> Findings:
    """See ``Medium.find``. ``least`` is for each source the steps below which one is dropped."""
    dataset, peaks = medium.dataset, prediction.findings_decide or prediction.counts_findings
    by_bag: list[list[Finding]] = [[] for _ in range(len(dataset))]
    totals = np.zeros(len(dataset))
    for bag, found in enumerate(by_bag):
        report("Outlining", bag, len(dataset))
        for track in Track.each(medium, bag):
            totals[bag] += track.length
            for one in (_around_peaks if peaks else _class_runs)(track, prediction):
                start = track.starts[one.first]
                length = track.ends[one.stop - 1] - start
                if length >= least[track.source]:
                    finding = Finding(
                        code=one.code,
                        p=one.peak,
                        frame=track.source,
                        pieces=np.array([[start, 0, length, 1]]),
                        length=float(length),
                        members=track.rows[one.first : one.stop] - dataset.bags.offsets[bag],
                    )
                    found.append(finding)
    return Findings.of(by_bag, totals)


def _class_runs(track: Track, prediction: Prediction) -> Iterator[Stretch]:
    assert prediction.instance_codes is not None and prediction.instance_values is not None
    codes, values = prediction.instance_codes[track.rows], prediction.instance_values[track.rows]
    for first, stop in zip(*track.runs(codes), strict=True):
        if (code := int(codes[first])) != prediction.background_code:
            yield Stretch(first, stop, code, float(values[first:stop, code].max()))


def _around_peaks(track: Track, prediction: Prediction) -> Iterator[Stretch]:
    assert prediction.instance_values is not None
    others, every = prediction.foreground_codes, prediction.instance_values[track.rows]
    strength = every[:, others].sum(axis=1)
    groups = peak_regions(heights_of(strength, every[:, prediction.background_code])[None])[0]
    for first, stop in zip(*track.runs(groups), strict=True):
        top = first + strength[first:stop].argmax()
        if groups[first] and strength[top] >= min(0.05, strength.max()):
            yield Stretch(first, stop, others[every[top, others].argmax()], float(strength[top]))

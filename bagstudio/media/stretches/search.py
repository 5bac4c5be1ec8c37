"""The findings of a prediction on a one-dimensional medium, track by track."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.prediction import Prediction
from bagstudio.core.progress import report
from bagstudio.media.stretches.marks import marks
from bagstudio.media.stretches.peaks import Stretch, around_peaks
from bagstudio.media.stretches.track import AxisMedium, Track


def find(medium: AxisMedium, prediction: Prediction, least: Array) -> Findings:
    """See ``Medium.find``. ``least`` is for each source the steps below which one is dropped."""
    dataset = medium.dataset
    by_bag: list[list[Finding]] = [[] for _ in range(len(dataset))]
    totals = np.zeros(len(dataset))
    for bag, found in enumerate(by_bag):
        report("Outlining", bag, len(dataset))
        tracks = list(Track.each(medium, bag))
        totals[bag] = sum(track.length for track in tracks)
        for track, one in _stretches(tracks, prediction):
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


def _stretches(tracks: list[Track], prediction: Prediction) -> Iterator[tuple[Track, Stretch]]:
    """What the tracks of one bag hold, by the rule that suits the kind of prediction."""
    if prediction.counts_findings:
        assert prediction.estimates and prediction.estimates.instances is not None
        values = prediction.estimates.instances
        # Rounding running sums makes the counts of a bag's tracks add up to its own.
        sums = np.cumsum([0, *(values[track.rows].sum(dtype=float) for track in tracks)]).round()
        for track, count in zip(tracks, np.diff(sums), strict=True):
            yield from ((track, one) for one in marks(track, prediction, int(count)))
        return
    search = around_peaks if prediction.findings_decide else _class_runs
    for track in tracks:
        yield from ((track, one) for one in search(track, prediction))


def _class_runs(track: Track, prediction: Prediction) -> Iterator[Stretch]:
    assert prediction.instance_codes is not None and prediction.instance_values is not None
    codes, values = prediction.instance_codes[track.rows], prediction.instance_values[track.rows]
    for first, stop in zip(*track.runs(codes), strict=True):
        if (code := int(codes[first])) != prediction.background_code:
            yield Stretch(first, stop, code, float(values[first:stop, code].max()))

"""Lay the findings in recordings and documents over the true events, and count what they share."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.core.matches import Match
from bagstudio.core.prediction import Prediction
from bagstudio.formats.annotations.events import Events, shared_lengths
from bagstudio.formats.spelling import named
from bagstudio.media.lookup import medium_of


def matches(dataset: Dataset, prediction: Prediction) -> Iterator[Match]:
    """A ``Match`` for each predicted bag whose events are known.

    A finding is false if it lies on no event. Where the rest of a bag is unknown, only findings on
    some event are judged, and those must have its class.
    """
    findings, path = prediction.findings, named(dataset.recipe.events)
    assert findings is not None
    if path is None:
        return
    try:
        events = Events.of(dataset, Path(path))
    except BagstudioError:
        # A project outlives the files that its truth came from.
        return
    places = medium_of(dataset).finding_places(findings)
    extents = np.column_stack([np.asarray(places[name], float) for name in ("start", "end")])
    true_codes, complete = events.classes.codes_in(prediction.classes), events.complete(dataset)
    for bag in np.flatnonzero(prediction.predicted & (complete | events.listed)).tolist():
        own, some = slice(*findings.offsets[bag : bag + 2]), list(events.of_bag(bag))
        true = np.column_stack([events.starts[some], events.ends[some]])
        found = extents[own], findings.codes[own]
        yield _match(bag, *found, true, true_codes[some], prediction, complete[bag])


def _match(
    bag: int,
    found: Array,
    codes: Array,
    true: Array,
    true_codes: Array,
    prediction: Prediction,
    complete: bool,
) -> Match:
    wanted = true_codes != prediction.background_code
    judged, real = np.full(len(found), complete), np.zeros(len(found), bool)
    hit = classed = right = 0
    for (start, end), code, counts in zip(true, true_codes, wanted, strict=True):
        shared = shared_lengths(found[:, 0], found[:, 1], start, end)
        judged |= shared >= 0
        fitting = (shared >= 0) & (complete | (codes == code)) & counts
        real |= fitting
        hit += bool(fitting.any())
        if fitting.any() and code >= 0 and complete:
            classed += 1
            right += bool(codes[shared.argmax()] == code)
    true, found = true[wanted], found[judged]
    sizes = [_covered(some) for some in (found, true, np.concatenate([found, true]))]
    return Match(
        bag,
        shared_size=sizes[0] + sizes[1] - sizes[2],
        found_size=sizes[0],
        true_size=sizes[1],
        objects=len(true),
        hit=hit,
        classed=classed,
        right_class=right,
        findings=len(found),
        false=int((judged & ~real).sum()),
    )


def _covered(extents: Array) -> float:
    """The length that some of these stretches cover.

    >>> _covered(np.array([[0.0, 4], [1, 2], [3, 5], [7, 8]]))
    6.0
    """
    starts, ends = extents[np.argsort(extents[:, 0])].T
    reach = np.maximum.accumulate(ends)
    return float((reach - np.maximum(starts, np.append(starts[:1], reach[:-1]))).sum())

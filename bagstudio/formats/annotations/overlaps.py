"""Lay the findings on images over the truth, and count what they share."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding
from bagstudio.core.matches import Match
from bagstudio.core.prediction import Prediction
from bagstudio.formats.annotations.true_pixels import TruePixels, true_pixels
from bagstudio.formats.spelling import class_key
from bagstudio.media.images.findings.pieces import finding_raster


def matches(dataset: Dataset, prediction: Prediction) -> Iterator[Match]:
    """A ``Match`` for each image of a predicted bag whose truth is known."""
    findings = prediction.findings
    assert findings is not None
    for truth in true_pixels(dataset, prediction.predicted):
        found = [one for one in findings.of_bag(truth.bag) if one.frame == truth.image]
        yield (
            _match(truth, found, prediction)
            if truth.objects
            else Match(truth.bag, findings=len(found), false=len(found))
        )


def _match(truth: TruePixels, found: list[Finding], prediction: Prediction) -> Match:
    """With a background, a finding of any class may lie on an object. Without one every pixel has
    some class, so only the right class counts."""
    if truth.boxes:
        found = [replace(one, pieces=np.array([one.box])) for one in found]
    owners = finding_raster(found, truth.window)
    keys = [class_key(name) for name in prediction.classes]
    codes = np.array([*(one.code for one in found), -1])
    true, shared, excused = np.zeros((3, *owners.shape), bool)
    touched = np.zeros(len(found) + 1, bool)
    counted = hit = classed = right = 0
    for one in truth.objects:
        key, under = class_key(one.label or ""), owners[one.part]
        own = codes[under] == (keys.index(key) if key in keys else -2)
        covered = one.pixels & (own if prediction.background is None else under >= 0)
        touched[under[covered]] = True
        if not one.counted:
            excused[one.part] |= one.pixels
            continue
        true[one.part] |= one.pixels
        shared[one.part] |= covered
        counted, hit = counted + 1, hit + bool(covered.any())
        if covered.any() and key in keys and prediction.background is not None:
            classed += 1
            right += bool(2 * (own & covered).sum() > covered.sum())
    if truth.boxes:
        # Boxes overlap, so one may be hidden in the raster by another.
        for number in np.flatnonzero(~touched[:-1]):
            touched[number] = ((finding_raster([found[number]], truth.window) >= 0) & true).any()
    pixel = 1 / truth.window.scale.prod()
    return Match(
        truth.bag,
        shared_size=shared.sum() * pixel,
        found_size=((owners >= 0) & (true | ~excused)).sum() * pixel,
        true_size=true.sum() * pixel,
        objects=counted,
        hit=hit,
        classed=classed,
        right_class=right,
        findings=len(found),
        false=int((~touched[:-1]).sum()),
        by_boxes=truth.boxes,
    )

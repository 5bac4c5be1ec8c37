"""The scores of findings against true outlines: how well they overlap, and how many are right."""

from dataclasses import replace
from pkgutil import resolve_name

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.matches import Match
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.intervals import Resampler, Score, interval_of, ratio
from bagstudio.evaluate.scores import FEWEST_BAGS, Level
from bagstudio.media.lookup import medium_of


def with_finding_scores(level: Level, held_out: HeldOutRound, dataset: Dataset) -> Level:
    """The level of instances, with the findings' scores if the dataset has true outlines.

    Every bag that is not predicted to be background must have been searched.
    """
    prediction, matcher = held_out.prediction, medium_of(dataset).matcher
    if prediction.findings is None or not matcher:
        return level
    rows = np.array(list(resolve_name(matcher)(dataset, prediction)), float)
    if not len(rows):
        return level
    bags, place = np.unique(rows[:, 0].astype(int), return_inverse=True)
    sums = {
        name: np.bincount(place, cells) for name, cells in zip(Match._fields, rows.T, strict=True)
    }
    resampler = Resampler(held_out.groups, prediction.predicted)
    faulty = sums["true_size"] > 0
    dice = 2 * sums["shared_size"] / (sums["found_size"] + sums["true_size"]).clip(1e-9)
    parts = {
        "pixel_dice": (dice * faulty, faulty.astype(float)),
        "findings_found": (sums["hit"], sums["objects"]),
        "findings_false": (sums["false"], sums["findings"]),
    }
    if len(prediction.foreground_codes) > 1:
        parts["findings_right_class"] = sums["right_class"], sums["classed"]
    scores = {
        name: _part(resampler, bags, above, below)
        for name, (above, below) in parts.items()
        if np.count_nonzero(below) >= FEWEST_BAGS
    }
    names = {"true": "objects", "found": "hit", "reported": "findings", "false": "false"}
    counts = {title: int(sums[name].sum()) for title, name in names.items()}
    counts |= {"bags": len(bags), "bags_with_boxes": int(np.count_nonzero(sums["by_boxes"]))}
    return replace(level, scores=level.scores | scores, findings=counts)


def _part(resampler: Resampler, bags: Array, above: Array, below: Array) -> Score:
    """The quotient of two sums over bags."""
    cells = np.zeros(len(bags), int)
    values = ratio(*(resampler.sums(bags, cells, 1, side) for side in (above, below)))[:, 0]
    value, trials = float(values[0]), resampler.trials(np.repeat(bags, below.astype(int)))
    return Score(value, values[1:], None, interval_of(value, values[1:], trials))

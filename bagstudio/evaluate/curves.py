"""What the plots show. The window and the report both draw these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.metrics import tallies
from bagstudio.core.ticks import round_step
from bagstudio.evaluate.held_out import Cases, HeldOutRound

_MAX_POINTS = 400
_MAX_SERIES = 14


@dataclass(frozen=True, eq=False)
class ChartSeries:
    name: str
    x: Array
    y: Array


@dataclass(frozen=True)
class Chart:
    """Both axes run from 0 to 1. The ticks say what places along them stand for."""

    title: str
    x_label: str
    y_label: str
    series: list[ChartSeries]
    style: Literal["line", "points", "both"] = "line"
    diagonal: bool = True
    x_ticks: tuple[tuple[float, str], ...] = ((0, "0"), (0.5, "0.5"), (1, "1"))
    y_ticks: tuple[tuple[float, str], ...] = ((0, "0"), (0.5, "0.5"), (1, "1"))


def charts(held_out: HeldOutRound, level: str) -> list[Chart]:
    """The charts that can be drawn for ``bag`` or ``instance``."""
    if level == "bag" and len(held_out.numbers[0]):
        return [number_chart(held_out)]
    if held_out.prediction.estimated:
        return []
    cases = held_out.cases(level)
    roc, recall, calibration, shares = [], [], [], []
    for code in held_out.foreground[:_MAX_SERIES]:
        name, wanted, values = held_out.classes[code], cases.wanted[:, code], cases.values[:, code]
        if level == "bag" and len(held_out.shares[0]):
            shares.append(
                ChartSeries(name, held_out.shares[1][:, code], held_out.shares[2][:, code])
            )
        if wanted.all() or not wanted.any():
            continue
        hits, alarms = (np.cumsum(counts) for counts in tallies(wanted, values)[1:])
        along = hits / hits[-1] + alarms / alarms[-1]
        kept = np.unique(np.searchsorted(along, np.linspace(0, 2, _MAX_POINTS)))
        hits, alarms = hits[kept], alarms[kept]
        found = np.append(0, hits / hits[-1])
        roc.append(ChartSeries(name, np.append(0, alarms / alarms[-1]), found))
        precision = hits / (hits + alarms)
        recall.append(ChartSeries(name, found, np.append(precision[0], precision)))
        if level == "bag" or held_out.prediction.instance_output == "probability":
            calibration.append(_calibration(name, wanted, values))
    drawn = [
        Chart("Shares", "Given share", "Predicted", shares, "points"),
        Chart("ROC", "False alarms", "Found", roc),
        Chart("Precision and recall", "Found", "Right", recall, diagonal=False),
        Chart("Calibration", "Predicted probability", "Observed", calibration, "both"),
    ]
    return [chart for chart in drawn if chart.series]


def number_chart(held_out: HeldOutRound) -> Chart:
    """Each bag's predicted count, number or grade against its label, on one scale."""
    estimates, (_, given, found) = held_out.prediction.estimates, held_out.numbers
    assert estimates is not None
    low, high = min(given.min(), found.min()), max(given.max(), found.max())
    if estimates.grades:
        steps = np.arange(len(estimates.grades))
        low, high, marks = -0.5, steps[-1] + 0.5, steps[:: len(steps) // 7 + 1]
        # Spread out, or all the bags of one cell would be one dot.
        across, up = np.random.default_rng(0).uniform(-0.2, 0.2, (2, len(given)))
        given, found = given + across, found + up
        names = [estimates.grades[mark][:10] for mark in marks]
    else:
        marks = _round_marks(low, high, whole=estimates.kind == "count")
        low, high, names = marks[0], marks[-1], [f"{mark + 0.0:,.7g}" for mark in marks]
    ticks = tuple(zip(((marks - low) / (high - low)).tolist(), names, strict=True))
    series = ChartSeries("", (given - low) / (high - low), (found - low) / (high - low))
    labels = f"Given {estimates.kind}", "Predicted"
    return Chart("Predicted against given", *labels, [series], "points", True, ticks, ticks)


def _round_marks(low: float, high: float, *, whole: bool) -> Array:
    """Three to six round numbers, equally far apart, from ``low`` or less to ``high`` or more."""
    step = round_step(max((high - low) / 4, whole) or 1.0)
    first = np.floor(low / step)
    return np.asarray(step * np.arange(first, max(np.ceil(high / step), first + 1) + 1))


def grade_confusion(held_out: HeldOutRound) -> Array | None:
    """Counts by given grade (rows) and predicted grade (columns); None without grades."""
    (bags, given, found), width = held_out.numbers, len(held_out.labels.grades)
    if not width or not len(bags):
        return None
    cells = (given * width + found).astype(int)
    return np.bincount(cells, minlength=width * width).reshape(width, width)


def learning_chart(curve: Sequence[tuple[int, float]], title: str) -> Chart:
    """Scores against the number of labels, on axes that fit them."""
    counts, scores = np.array(curve, float).T
    (up, y_ticks), most = score_axis(scores), int(counts.max())
    x_ticks = tuple((n / most, f"{n:,}") for n in (0, most // 2, most))
    series = ChartSeries("", counts / most, up)
    return Chart(title, "Labels", "", [series], "both", False, x_ticks, y_ticks)


def score_axis(scores: Array) -> tuple[Array, tuple[tuple[float, str], ...]]:
    """The scores' places on an axis that runs from just under the lowest to 1, and its ticks."""
    low = np.floor(np.nanmin(np.append(scores, 0.9)) * 10) / 10
    return (scores - low) / (1 - low), ((0, f"{low:g}"), (0.5, f"{(low + 1) / 2:g}"), (1, "1"))


def confusion(cases: Cases) -> Array | None:
    """Counts by true class (rows) and predicted class (columns); None for sets of classes."""
    if not len(cases) or max(cases.wanted.sum(), cases.called.sum()) > len(cases):
        return None
    width = cases.wanted.shape[1]
    cells = cases.wanted.argmax(axis=1) * width + cases.called.argmax(axis=1)
    return np.bincount(cells, minlength=width * width).reshape(width, width)


def _calibration(name: str, wanted: Array, values: Array) -> ChartSeries:
    count = 10 if len(values) >= 200 else 5
    bins = np.clip((values * count).astype(int), 0, count - 1)
    sizes = np.bincount(bins)
    filled = sizes > 0
    x, y = (np.bincount(bins, column)[filled] / sizes[filled] for column in (values, wanted))
    return ChartSeries(name, x, y)

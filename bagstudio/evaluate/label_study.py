"""Which labels are worth collecting: each kind derived from the truth, in growing numbers."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import find_background
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.parallel import run_all
from bagstudio.core.settings import Settings
from bagstudio.core.targets.registry import CLASS, PROPORTIONS, SET
from bagstudio.evaluate.crossval import run_splits
from bagstudio.evaluate.curves import Chart, ChartSeries, score_axis
from bagstudio.evaluate.splitting import FOLDS, Protocol, Split, make_splits

_STEPS = 4
_FEWEST = 8
_RARE_DRAWS = 2


@dataclass(frozen=True)
class Arm:
    """One way to spend a number of labels, and the scenario that learns from them."""

    labels: str
    scenario: str
    assumption: str
    bags: bool = False
    instances: bool = False

    @property
    def name(self) -> str:
        return f"{self.labels}, {self.scenario}"


@dataclass(frozen=True)
class Point:
    arm: Arm
    count: int
    bag_auc: float | None
    instance_auc: float | None


@dataclass(frozen=True)
class Study:
    points: list[Point]
    split: str

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(point.arm.name for point in self.points))

    def charts(self) -> list[Chart]:
        """Bag and instance AUC against the number of labels on a log scale."""
        counts = np.array([point.count for point in self.points])
        decades = range(int(np.log10(counts.min())), int(np.log10(counts.max())) + 2)
        across = (np.log10(counts) - decades[0]) / (len(decades) - 1)
        x_ticks = tuple((i / (len(decades) - 1), _power(d)) for i, d in enumerate(decades))
        names, charts = np.array([point.arm.name for point in self.points]), []
        for level in ("bag", "instance"):
            aucs = np.array([getattr(point, f"{level}_auc") for point in self.points], float)
            up, y_ticks = score_axis(aucs)
            picks = {name: (names == name) & ~np.isnan(up) for name in self.arms}
            series = [
                ChartSeries(name, across[at], up[at]) for name, at in picks.items() if at.any()
            ]
            title = f"{level.title()}s"
            charts.append(Chart(title, "Labels", "AUC", series, "both", False, x_ticks, y_ticks))
        return [chart for chart in charts if chart.series]

    def summary(self) -> dict[str, Any]:
        rows = [
            {
                "labels": point.arm.labels,
                "scenario": point.arm.scenario,
                "count": point.count,
                "bag_auc": point.bag_auc,
                "instance_auc": point.instance_auc,
            }
            for point in self.points
        ]
        return {"split": self.split, "rows": rows}


def study_labels(dataset: Dataset, folds: int = FOLDS, seed: int = 0) -> Study:
    """Train every scenario that the truth allows on the same folds, and score it on the truth.

    A bag's class, a bag's proportions and an instance's class each count as one label.
    """
    known = _labelled_by_truth(dataset)
    splits = make_splits(known, Settings(seed=seed), Protocol(folds=folds))
    part = 1 - 1 / len(splits[0].folds)
    bags = int(known.labels.labelled.sum() * part)
    instances = int((known.labels.instances >= 0).sum() * part)
    counts = np.unique(np.geomspace(min(_FEWEST, bags), bags, _STEPS).round().astype(int))
    jobs = [(arm, int(count)) for arm in _arms(known) for count in counts]
    few = next(arm for arm in _arms(known) if arm.scenario == "SI-SI")
    if instances > 10 * bags:
        jobs.append((few, int(np.sqrt(bags * instances))))
    jobs.append((replace(few, labels="All instance labels"), instances))
    work = (partial(_point, known, splits, arm, count, seed) for arm, count in jobs)
    points = run_all(work, "Comparing kinds of label")
    return Study([point for point in points if point is not None], splits[0].description)


def _labelled_by_truth(dataset: Dataset) -> Dataset:
    """The dataset with every instance labelled by the truth, and each bag by what it holds."""
    if dataset.truth is None or not (dataset.truth.codes >= 0).any():
        raise LabelError(
            "Comparing kinds of label needs instance truth.",
            "Open the data with {truth} or {masks}.",
        )
    names = {dataset.truth.values[code] for code in np.unique(dataset.truth.codes) if code >= 0}
    classes = sorted(names | ({dataset.background} if dataset.background else set()))
    background = dataset.background or find_background(classes)
    blank = Labels.build(dataset.bags.offsets, classes=classes)
    labels = replace(blank, instances=dataset.truth.codes_in(classes))
    counts = labels.instance_counts()
    held = (counts > 0) & (labels.classes != background)
    if background is None:
        held = counts.argmax(axis=1)[:, None] == np.arange(len(classes))
    else:
        held[:, classes.index(background)] = ~held.any(axis=1)
    target = SET if held.sum(axis=1).max() > 1 else CLASS
    labels = labels.with_values(target, held & counts.any(axis=1, keepdims=True))
    return replace(dataset, labels=labels, background=background)


def _arms(known: Dataset) -> list[Arm]:
    pure = (known.labels.instance_counts() > 0).sum(axis=1).max() == 1
    assumption = "all-same" if pure or known.background is None else "at-least-one"
    arms = [
        Arm("Bag classes", "MI-MI", "none", bags=True),
        Arm("Bag classes", "MI-SI", assumption, bags=True),
        Arm("Proportions", "MI-SI", "proportions", bags=True),
        Arm("Instance labels", "SI-SI", "independent", instances=True),
        Arm("Half bags, half instances", "MI-SI", assumption, bags=True, instances=True),
    ]
    return arms + ([Arm("Instance labels", "SI-MI", "all-same", instances=True)] if pure else [])


def _point(known: Dataset, splits: list[Split], arm: Arm, count: int, seed: int) -> Point | None:
    settings = Settings(scenario=arm.scenario, assumption=arm.assumption, seed=seed)
    try:
        evaluation = run_splits(known, splits, settings, partial(_revealed, arm, count, seed))
    except LabelError:  # These labels show one class only, as when every bag holds a positive.
        return None
    bag, instance = (evaluation.get(level, "auc") for level in ("bag", "instance"))
    return Point(arm, count, bag.value if bag else None, instance.value if instance else None)


def _revealed(arm: Arm, count: int, seed: int, part: Dataset) -> Labels:
    """``count`` labels of an arm's kind, drawn at random from a training part."""
    rng, full = np.random.default_rng(seed), part.labels
    each = count // 2 if arm.instances and arm.bags else count
    labels = full.hide(np.arange(len(full)))
    if arm.bags:
        shown = _draw(np.asarray(full), each, rng)
        if arm.assumption == "proportions":
            counts = full.instance_counts()
            full = full.with_values(PROPORTIONS, counts / counts.sum(axis=1)[:, None].clip(1))
        labels.kinds[shown], labels.values[shown] = full.kinds[shown], full.values[shown]
    if arm.instances:
        shown = _draw(full.instances, each, rng)
        labels.instances[shown] = full.instances[shown]
    return labels


def _draw(codes: Array, count: int, rng: np.random.Generator) -> Array:
    """Random labelled items, starting with a couple of each class, as a person would."""
    order = rng.permutation(np.flatnonzero(codes >= 0))
    first = [order[codes[order] == code][:_RARE_DRAWS] for code in np.unique(codes[order])]
    return np.asarray(
        order[np.argsort(~np.isin(order, np.concatenate(first)), kind="stable")][:count]
    )


def _power(decade: int) -> str:
    return f"{10 ** (decade % 3)}{['', 'k', 'M', 'G'][decade // 3]}"

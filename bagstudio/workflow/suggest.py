"""Which bag or stretch to label next, and which labels deserve a second look."""

from collections.abc import Iterable

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction
from bagstudio.core.targets.base import Doubt
from bagstudio.core.targets.quantities import number_doubts
from bagstudio.workflow.projection import principal

_CANDIDATES = 1000
_COMPONENTS = 16
# What a bag is still worth once another of its group has a label.
_SAME_GROUP = 0.25
# So many instances on either side of one that was seen show much the same.
_NEIGHBOURS = 3


def summarise(dataset: Dataset) -> Array:
    """A short vector per bag, close for bags that are alike. It uses no labels, so keep it until
    the bags or their features change."""
    points, _ = principal(dataset, _COMPONENTS)
    bags = dataset.bags
    return np.hstack([bags.mean(points), bags.max(points) / 2, bags.min(points) / 2])


def next_bags(
    dataset: Dataset,
    prediction: Prediction | None,
    summaries: Array | None,
    count: int = 1,
    skip: Iterable[int] = (),
) -> list[int]:
    """The unlabelled bags most worth labelling: each is typical of bags that the model is unsure
    of, and that are unlike the labelled ones. Before there is a model, all count as unsure.

    The most unsure bag itself is often just an odd one, and teaches little about the others.

    Parameters
    ----------
    prediction : in the order of the dataset, with NaN for bags that are not predicted yet.
    summaries : from ``summarise``.
    skip : bags that the user passed over.
    """
    labelled = dataset.labels.labelled
    free = ~labelled
    free[list(skip)] = False
    doubt = _uncertainty(prediction, len(dataset))
    pool, known = _candidates(np.flatnonzero(free), doubt), np.flatnonzero(labelled)
    if not len(pool):
        return []
    # Ranks, because probabilities from a few labels are far from calibrated.
    weights = 0.1 + np.searchsorted(np.sort(doubt[pool]), doubt[pool]) / len(pool)
    between, gaps = 1.0 - np.eye(len(pool)), np.ones(len(pool))
    if summaries is not None:
        between = _distances(summaries[pool], summaries[pool])
        gaps *= between.max()
        if len(known):
            some = known[:: -(-len(known) // _CANDIDATES)]
            gaps = _distances(summaries[pool], summaries[some]).min(axis=1)
    groups = dataset.bags.fold_groups
    chosen: list[int] = []
    for _ in range(min(count, len(pool))):
        # How much nearer a label on each bag would bring the unsure bags to a label.
        gain = np.maximum(gaps - between, 0) @ weights + 1e-9 * weights
        gain[np.isin(groups[pool], groups[[*known, *pool[chosen]]])] *= _SAME_GROUP
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        gaps = np.minimum(gaps, between[best])
    return [int(pool[place]) for place in chosen]


def next_instance(dataset: Dataset, prediction: Prediction, skip: Iterable[int] = ()) -> int | None:
    """Of instances that lie in order, the one that the model is least sure of, if any is left.

    Those in bags of background are known, as are those beside a labelled one or one in ``skip``.
    """
    if (values := prediction.instance_values) is None or values.shape[1] < 2:
        return None
    bags, labels = dataset.bags, dataset.labels
    seen = np.r_[np.flatnonzero(labels.instances >= 0), list(skip)].astype(int)
    near = (seen[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)).clip(0, len(values) - 1)
    second, first = np.sort(values, axis=1)[:, -2:].T
    margins = np.nan_to_num(first - second, nan=np.inf)
    margins[near[bags.bag_of[near] == bags.bag_of[seen, None]]] = np.inf
    if dataset.background in dataset.classes:
        clear = labels.values[:, labels.classes != dataset.background].sum(axis=1) == 0
        margins[(clear & labels.stated & ~labels.measured)[bags.bag_of]] = np.inf
    return int(margins.argmin()) if np.isfinite(margins.min()) else None


def telling_instance(prediction: Prediction, bag: int) -> int | None:
    """The instance that decides a bag's label: its strongest of a class that is no background."""
    values, (first, stop) = prediction.instance_values, prediction.offsets[bag : bag + 2]
    if values is None or not prediction.predicted[bag]:
        return None
    return int(first + values[first:stop, prediction.foreground_codes].max(axis=1).argmax())


def _candidates(free: Array, doubt: Array) -> Array:
    """Of many bags, the most unsure and as many others. They are shuffled, or ties would walk
    through one folder or class first."""
    shuffled = np.random.default_rng(0).permutation(free)
    unsure = np.argsort(-doubt[shuffled], kind="stable")[: _CANDIDATES // 2]
    return np.concatenate([shuffled[unsure], np.delete(shuffled, unsure)])[:_CANDIDATES]


def _uncertainty(prediction: Prediction | None, n_bags: int) -> Array:
    """From 0 to 1, for a bag whose two likeliest answers tie or that has none yet. For a count,
    a number or a grade, it follows the width of the interval."""
    if prediction is not None and prediction.estimates:
        widths = prediction.estimates.high - prediction.estimates.low
        # Rounded, so that equal widths are not ranked by their rounding errors.
        parts = (widths / np.nanmax(np.append(widths, 1e-30))).round(6)
        return np.asarray(np.nan_to_num(parts, nan=1))
    if prediction is None or len(prediction.classes) < 2:
        return np.ones(n_bags)
    if prediction.sets:
        margins = np.abs(2 * prediction.bag_proba - 1).min(axis=1)
    else:
        ranked = np.sort(prediction.bag_proba, axis=1)
        margins = ranked[:, -1] - ranked[:, -2]
    return np.asarray(1 - np.nan_to_num(margins))


def _distances(first: Array, second: Array) -> Array:
    squares = np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(squares - 2 * first @ second.T, 0)))


def review(dataset: Dataset, held_out: Prediction) -> list[Doubt]:
    """The labelled bags that the held-out predictions disagree with, the worst first.

    Bags that were not held out, and labels of a class that the model did not know, are left out.
    """
    if estimates := held_out.estimates:
        numbers = dataset.labels.with_grades(estimates.grades).numbers
        return sorted(number_doubts(estimates, numbers), key=lambda doubt: -doubt.disagreement)
    classes = sorted({*dataset.classes, *held_out.classes})
    labels = dataset.labels.with_classes(classes)
    columns = np.searchsorted(labels.classes, held_out.classes)
    given = labels.values[:, columns]
    comparable = np.isclose(given.sum(axis=1), labels.values.sum(axis=1))
    comparable &= ~np.isnan(held_out.bag_proba).any(axis=1)
    doubts = [
        doubt
        for target, bags in labels.by_target().items()
        for doubt in target.doubts(held_out, given, bags & comparable)
    ]
    if held_out.instance_proba is not None and held_out.instance_codes is not None:
        painted = np.isin(labels.instances, columns) & comparable[dataset.bags.bag_of]
        wrong = painted & (labels.instances != columns[held_out.instance_codes])
        totals, misses = (dataset.bags.sum(flags.astype(int)) for flags in (painted, wrong))
        for bag in np.flatnonzero(2 * misses > totals):
            message = (
                f"Held out, {misses[bag]} of {totals[bag]} labelled instances get another class."
            )
            doubts.append(Doubt(int(bag), float(misses[bag] / totals[bag]), message))
    worst: dict[int, Doubt] = {}
    for doubt in sorted(doubts, key=lambda doubt: -doubt.disagreement):
        worst.setdefault(doubt.bag, doubt)
    return list(worst.values())

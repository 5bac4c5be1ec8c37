"""Accepting or overruling what a model says of bags. Either gives them a label."""

from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction
from bagstudio.core.quantities import Count, Grade, Number, RowCount
from bagstudio.core.words import counted
from bagstudio.project import edits


def accept(dataset: Dataset, prediction: Prediction, bags: Array) -> edits.Edit:
    """The edit that labels bags as they are predicted."""
    return _labelling(dataset, {bag: _as_label(prediction, bag) for bag in bags.tolist()}, "Accept")


def overrule(dataset: Dataset, prediction: Prediction, bags: Array) -> edits.Edit:
    """The edit that gives each bag its ``opposite``, which all of them must have."""
    labels = {bag: opposite(prediction, bag) for bag in bags.tolist()}
    return _labelling(dataset, labels, "Overrule")


def agrees(dataset: Dataset, prediction: Prediction, bag: int) -> bool:
    """Whether a bag's label is what accepting would give it."""
    given, said = dataset.labels.bag_label(bag), _as_label(prediction, bag)
    if isinstance(given, dict) and isinstance(said, dict):
        return all(abs(given.get(name, 0) - share) < 1e-6 for name, share in said.items())
    if isinstance(said, frozenset):
        return bool(dataset.labels.tagged[bag]) and said == set(dataset.labels.weights(bag))
    return bool(given == said)


def opposite(prediction: Prediction, bag: int) -> str | None:
    """The background for a reject, and otherwise the likeliest class that the bag was not given.
    None for amounts and shares, where only the user can say what is right."""
    if prediction.estimates or prediction.leads_with_shares or len(prediction.classes) < 2:
        return None
    calls, background = prediction.bag_calls[bag], prediction.background_code
    if background is not None and not calls[background]:
        return prediction.background
    if prediction.sets and background is None:
        return None
    return prediction.classes[int(np.where(calls, -1, prediction.bag_proba[bag]).argmax())]


def _as_label(prediction: Prediction, bag: int) -> Any:
    if estimates := prediction.estimates:
        value = float(estimates.value[bag])
        if prediction.counted is not None:
            rest = next(name for name in prediction.classes if name != prediction.counted)
            rows = int(prediction.offsets[bag + 1] - prediction.offsets[bag])
            return RowCount(value, rows, prediction.counted, rest)
        if estimates.kind == "grade":
            return Grade(estimates.grades[round(value)], estimates.grades)
        return Count(round(value)) if estimates.kind == "count" else Number(float(f"{value:.6g}"))
    if prediction.leads_with_shares and prediction.shares is not None:
        return dict(zip(prediction.classes, prediction.shares[bag].tolist(), strict=True))
    names = [prediction.classes[code] for code in np.flatnonzero(prediction.bag_calls[bag])]
    return frozenset(names) if prediction.sets else names[0]


def _labelling(dataset: Dataset, labels: dict[int, Any], verb: str) -> edits.Edit:
    steps = [edits.LabelEach(labels)] if labels else []
    if dataset.background is not None:
        # A finding that was confirmed earlier would contradict a bag that is now let pass.
        clear = dataset.background, frozenset([dataset.background])
        passed = [bag for bag, label in labels.items() if label in clear]
        codes = dataset.labels.instances
        marked = np.flatnonzero((codes >= 0) & (codes != dataset.classes.index(dataset.background)))
        if len(marked := marked[np.isin(dataset.bags.bag_of[marked], passed)]):
            steps.append(edits.LabelInstances(marked, None))
    return edits.Together(steps, f"{verb} {counted(len(labels), 'bag')}")

"""One prediction over all bags, put together from predictions for a few at a time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, select_runs
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction


@dataclass(frozen=True, eq=False)
class PartialPrediction:
    """A prediction for some of a dataset's bags, which ``bags`` lists in rising order."""

    bags: Array
    prediction: Prediction


def merge(new: PartialPrediction, dataset: Dataset, earlier: Prediction | None) -> Prediction:
    """A prediction of the whole dataset. Bags that ``new`` lacks keep their ``earlier`` values if
    those have the same classes and meaning, and else are NaN."""
    part, bags = new.prediction, new.bags
    if len(bags) == len(dataset):
        return part
    if earlier is not None and _meaning(earlier) != _meaning(part):
        earlier = None
    offsets = dataset.bags.offsets
    rows = select_runs(offsets, bags)[0]

    def spread(name: str, at: Array, length: int, blank: float) -> Any:
        given = getattr(part, name)
        if given is None:
            return None
        if earlier is None:
            whole = np.full((length, *given.shape[1:]), blank, given.dtype)
        else:
            whole = getattr(earlier, name).copy()
        whole[at] = given
        return whole

    return replace(
        part,
        bag_names=dataset.bag_names,
        offsets=offsets,
        bag_proba=spread("bag_proba", bags, len(dataset), np.nan),
        status=spread("status", bags, len(dataset), 0),
        unusual=spread("unusual", bags, len(dataset), 0),
        instance_values=spread("instance_values", rows, offsets[-1], np.nan),
        assigned=spread("assigned", rows, offsets[-1], 0),
    )


def _meaning(said: Prediction) -> tuple[object, ...]:
    return said.classes, said.background, said.instance_output, said.sets, said.assigned is None

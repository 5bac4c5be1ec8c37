"""What the workers do for training. Each task reads the project itself, so no features travel.

A task gives None if the project's bags are no longer those that the window meant.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction
from bagstudio.core.settings import Settings
from bagstudio.model.model import Model
from bagstudio.project import snapshot

if TYPE_CHECKING:
    from bagstudio.evaluate.evaluation import Evaluation

# Up to this many feature values, predicting every bag is as quick as a second trip to the worker.
SMALL = 2_000_000


@dataclass(frozen=True, eq=False)
class Source:
    """A project's data as the window sees it, and which bags have their features."""

    path: Path
    structure: int
    encoded: Array

    def dataset(self) -> Dataset | None:
        state = snapshot(self.path)
        return state.dataset if state.structure == self.structure else None


@dataclass(frozen=True, eq=False)
class Predicted:
    """A prediction for some of the bags, which ``bags`` lists in rising order."""

    bags: Array
    prediction: Prediction


def fit(
    source: Source, settings: Settings, first: Array, cold: bool, warm: Model | None
) -> tuple[Model, Predicted | None] | None:
    """Train on the labelled bags that are encoded, and predict at least the bags ``first``."""
    if (dataset := source.dataset()) is None:
        return None
    taught = replace(dataset, labels=dataset.labels.hide(~source.encoded))
    if cold:
        model = Model.fit(taught, settings)
    else:
        model = warm.updated(taught, settings) if warm else Model.fit_fold(taught, settings)
    small = dataset.bags.n_instances * dataset.bags.n_features <= SMALL
    bags = np.flatnonzero(source.encoded) if small else first[source.encoded[first]]
    return model, _predicted(model, dataset, bags) if len(bags) else None


def predict(source: Source, model: Model, bags: Array) -> Predicted | None:
    dataset = source.dataset()
    return None if dataset is None else _predicted(model, dataset, bags)


def score(source: Source, settings: Settings) -> "Evaluation | None":
    from bagstudio.evaluate.crossval import cross_validate

    dataset = source.dataset()
    return None if dataset is None else cross_validate(dataset, settings)


def score_applied(source: Source, model: Model) -> "Evaluation | None":
    """None also where the model was trained on some of these bags, and so cannot be scored."""
    from bagstudio.evaluate.crossval import score_model

    dataset = source.dataset()
    evaluation = None if dataset is None else score_model(model, dataset)
    return evaluation if evaluation is not None and evaluation.held_out else None


def _predicted(model: Model, dataset: Dataset, bags: Array) -> Predicted:
    # Cutting out some bags would cut their links, and so change the answer.
    if len(bags) == len(dataset) or dataset.bags.links_cross_bags:
        return Predicted(np.arange(len(dataset)), model.predict(dataset))
    return Predicted(bags, model.predict(dataset[bags]))

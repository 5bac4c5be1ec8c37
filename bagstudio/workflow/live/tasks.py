"""What the workers do for training. Each task reads the project itself, so no features travel.

A task gives None if the project's bags are no longer those that the window meant.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.settings import Settings
from bagstudio.evaluate.crossval import cross_validate, score_model
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.model.model import Model
from bagstudio.project import snapshot
from bagstudio.workflow.live.partial_predictions import PartialPrediction
from bagstudio.workflow.train import FOLDS

# Up to this many feature values, predicting every bag is as quick as a second trip to the worker.
SMALL = 2_000_000


@dataclass(frozen=True, eq=False)
class ProjectSource:
    """A project's data as the window sees it, and which bags have their features."""

    path: Path
    structure: int
    encoded: Array

    def dataset(self) -> Dataset | None:
        state = snapshot(self.path)
        return state.dataset if state.structure == self.structure else None


Fitted = tuple[Model, PartialPrediction | None] | None


def on_dataset(source: ProjectSource, function: Callable[..., Any], *args: Any) -> Any:
    """``function(dataset, *args)`` on the project's present data."""
    dataset = source.dataset()
    if dataset is None:
        raise InputError("The bags changed in the meantime. Try again.")
    return function(replace(dataset, inputs=(*dataset.inputs, source.path)), *args)


def fit(
    source: ProjectSource, settings: Settings, first: Array, cold: bool, warm: Model | None
) -> Fitted:
    """Train on the labelled bags that are encoded, and predict at least the bags ``first``."""
    if (dataset := source.dataset()) is None:
        return None
    usable = replace(dataset, labels=dataset.labels.hide(~source.encoded))
    if cold:
        model = Model.fit(usable, settings)
    else:
        model = warm.updated(usable, settings) if warm else Model.fit_fold(usable, settings)
    small = dataset.bags.n_instances * dataset.bags.n_features <= SMALL
    bags = np.flatnonzero(source.encoded) if small else first[source.encoded[first]]
    return model, _predicted(model, dataset, bags) if len(bags) else None


def predict(source: ProjectSource, model: Model, bags: Array) -> PartialPrediction | None:
    dataset = source.dataset()
    return None if dataset is None else _predicted(model, dataset, bags)


def score(source: ProjectSource, settings: Settings) -> Evaluation | None:
    dataset = source.dataset()
    return None if dataset is None else cross_validate(dataset, settings, FOLDS)


def score_applied(source: ProjectSource, model: Model) -> Evaluation | None:
    """None also where the model was trained on some of these bags, and so cannot be scored."""
    dataset = source.dataset()
    evaluation = None if dataset is None else score_model(model, dataset)
    return evaluation if evaluation is not None and evaluation.held_out else None


def _predicted(model: Model, dataset: Dataset, bags: Array) -> PartialPrediction:
    # Cutting out some bags would cut their links, and so change the answer.
    if len(bags) == len(dataset) or dataset.bags.links_cross_bags:
        return PartialPrediction(np.arange(len(dataset)), model.predict(dataset))
    return PartialPrediction(bags, model.predict(dataset[bags]))

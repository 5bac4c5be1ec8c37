"""What the workers do for training. Each task reads the project itself, so no features travel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.prediction import Prediction
from bagstudio.core.settings import Settings
from bagstudio.evaluate.crossval import score_model
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.learn.threads import threads_for
from bagstudio.model.model import Model
from bagstudio.project import snapshot

# Up to this many feature values, predicting every bag is as quick as a second trip to the worker.
SMALL = 2_000_000
# Bags with about this many instances are outlined in one job, which takes a second or so.
OUTLINED_AT_ONCE = 30_000
# Live shares the cores with the window and the other workers, so threads pay only on data that is
# this many times larger than elsewhere.
_LIVE_HANDICAP = 16


@dataclass(frozen=True, eq=False)
class ProjectSource:
    """A project's data as the window sees it, and which bags have their features."""

    path: Path
    structure: int
    encoded: Array

    def dataset(self) -> Dataset | None:
        state = snapshot(self.path)
        return state.dataset if state.structure == self.structure else None


# The rising positions of some bags, and their prediction.
Predicted = tuple[Array, Prediction]
Fitted = tuple[Model, Predicted | None] | None


def unless_outdated(source: ProjectSource, function: Callable[..., Any], *args: Any) -> Any:
    """``function(dataset, *args)``; None if the bags are no longer those that the window meant."""
    dataset = source.dataset()
    return None if dataset is None else function(dataset, *args)


def on_dataset(source: ProjectSource, function: Callable[..., Any], *args: Any) -> Any:
    """``function(dataset, *args)`` on the project's present data."""
    dataset = source.dataset()
    if dataset is None:
        raise InputError("The bags changed in the meantime. Try again.")
    return function(replace(dataset, inputs=(*dataset.inputs, source.path)), *args)


def fit(
    dataset: Dataset,
    settings: Settings,
    encoded: Array,
    first: Array,
    cold: bool,
    warm: Model | None,
) -> Fitted:
    """Train on the labelled bags that are ``encoded``, and predict at least the bags ``first``."""
    usable = replace(dataset, labels=dataset.labels.hide(~encoded))
    if cold:
        model = Model.fit(usable, settings)
    else:
        values = dataset.bags.sizes[usable.labels.labelled].sum() * dataset.bags.n_features
        with threads_for(values // _LIVE_HANDICAP):
            model = warm.updated(usable, settings) if warm else Model.fit_fold(usable, settings)
    small = dataset.bags.n_instances * dataset.bags.n_features <= SMALL
    bags = np.flatnonzero(encoded) if small else first[encoded[first]]
    return model, predict(dataset, model, bags, first) if len(bags) else None


def predict(dataset: Dataset, model: Model, bags: Array, first: Array) -> Predicted:
    """Predict some bags. Only those that are ``first`` get their findings; see ``outline``."""
    model = _for_project(model, dataset)
    # Cutting out some bags would cut their links, and so change the answer.
    if len(bags) == len(dataset) or dataset.bags.links_cross_bags:
        bags = np.arange(len(dataset))
    else:
        dataset = dataset[bags]
    prediction = model.predict(dataset, findings=False)
    return bags, model.with_findings(dataset, prediction, np.flatnonzero(np.isin(bags, first)))


def outline(dataset: Dataset, model: Model, bags: Array, part: Prediction) -> Predicted:
    """Add the findings to the prediction of some bags."""
    return bags, _for_project(model, dataset).with_findings(dataset[bags], part)


def shifts(dataset: Dataset, model: Model) -> str | None:
    """What to ask about before a model is applied to columns that are not as in training."""
    error = model.shift_error(dataset)
    return None if error is None else error.message


def score_applied(dataset: Dataset, model: Model) -> Evaluation | None:
    """None where the model was trained on some of these bags, and so cannot be scored."""
    evaluation = score_model(_for_project(model, dataset), dataset)
    return evaluation if evaluation.held_out else None


def _for_project(model: Model, dataset: Dataset) -> Model:
    """The window asks about shifted columns once, before it applies a model. And the project's
    scale and least size hold, even where the user has cleared those that the model has."""
    return model.accepting("all").with_measures(dataset.recipe)

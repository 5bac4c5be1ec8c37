"""Applying a model to new data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction
from bagstudio.evaluate.crossval import score_model
from bagstudio.export.registry import export
from bagstudio.export.results import Results
from bagstudio.model import Model
from bagstudio.workflow.open import Source, open_data, with_features


def read_for(model: Model, source: Source, **options: Any) -> Dataset:
    """Read data the way the model's training data was read. Labels may be absent."""
    return with_features(open_data(source, options, model.recipe, model.columns).dataset)


def predict(model: Model, data: Source | Dataset, **options: Any) -> Prediction:
    """Predict a dataset, or a file or folder, which is read with the model's recipe."""
    return model.predict(data if isinstance(data, Dataset) else read_for(model, data, **options))


def save_predictions(
    model: Model, data: Dataset, folder: Source, exports: Sequence[str] = ("csv",)
) -> list[Path]:
    """Predict a dataset and write the named exports into a folder."""
    return export(applied(model, data), Path(folder), exports)


def applied(model: Model, dataset: Dataset, scored: bool = False) -> Results:
    """The prediction, ready to export; if asked, ``scored`` against the labels of new data."""
    scorable = scored and bool(dataset.labels.labelled.any())
    evaluation = score_model(model, dataset) if scorable else None
    held_out = evaluation is not None and evaluation.held_out
    return Results(dataset, model.predict(dataset), model, evaluation if held_out else None)

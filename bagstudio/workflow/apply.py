"""Applying a model to new data."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError, NoBagsError
from bagstudio.core.labels import Labels
from bagstudio.core.messages import Message
from bagstudio.core.prediction import Prediction
from bagstudio.core.words import listed
from bagstudio.evaluate.crossval import labels_are_foreign, score_model
from bagstudio.export.results import Results
from bagstudio.formats.frames import AnyDataFrame, is_frame
from bagstudio.formats.table.table import TableError
from bagstudio.media.lookup import holds_arrays, measured, read_arrays
from bagstudio.model.model import Model
from bagstudio.workflow.open import AnyPath, bagged, open_data, with_features

NewData = AnyPath | Dataset | AnyDataFrame | Array | Sequence[Array]


def read_for(model: Model, source: NewData, **options: Any) -> Dataset:
    """Read new data the way a model's training data was read. Labels may be absent.

    Parameters
    ----------
    model, source, **options
        As in ``predict``. A ``Dataset`` only gets the bags that the model's rules make, and a
        scale and a least size.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> data = read_for(model, "new photos/")  # doctest: +SKIP
    """
    if isinstance(source, Dataset):
        source = measured(source, DataOptions.of(options), model.recipe)
        rules = model.missing_rules(source)
        return bagged(source, rules) if rules else source
    if is_frame(source):
        return with_features(open_for(model, source, options))
    if not isinstance(source, str | os.PathLike):
        if not holds_arrays(source):
            raise InputError(
                "Give a path, a dataset, a DataFrame, an image array or a list of them."
            )
        return read_arrays(source, model.recipe.having(**DataOptions.of(options).given()))
    return with_features(open_for(model, source, options))


def open_for(model: Model, source: AnyPath | AnyDataFrame, options: dict[str, Any]) -> Dataset:
    """Open new data with a model's recipe, doing without its bag or label column if need be.
    No image is encoded."""
    recipe = model.recipe.having(label_kind=model.quantity)
    try:
        dataset = open_data(source, options, recipe, model.columns).dataset
    except NoBagsError as error:
        if options.get("bag") or str(model.settings.scenario).endswith("MI"):
            raise
        if model.recipe.rule and not options.get("rule"):
            return open_for(model, source, options | {"rule": "none"}).with_notes(error.message)
        note = f"There is no column {listed(model.recipe.bag)}, so each row is a bag of one."
        return open_for(model, source, options | {"bag": "none"}).with_notes(note)
    except TableError as error:
        if options.get("label") or error.problems[0].column != model.recipe.label:
            raise
        note = Message("The labels were left out, as a prediction needs none.", error.message)
        return open_for(model, source, options | {"label": "none"}).with_notes(note)
    if dataset.recipe.label == "folder" and labels_are_foreign(model, dataset):
        # These folders only sort the new images; their names are no classes.
        dataset = replace(dataset, labels=Labels.build(dataset.bags.offsets), background=None)
    dataset = dataset.with_notes(model.caution) if model.caution else dataset
    bags = dataset.bags
    alone = bags.links is None and not bags.ordered and bags.boxes is None
    if alone and model.learner.fitted_info.uses_neighbours:
        return dataset.with_notes(
            Message(
                "The model uses neighbours, and this data has none.",
                "Add them with {order} or {links}.",
            )
        )
    return dataset


def predict(
    model: Model, data: NewData, *, accept_shift: str | Sequence[str] = (), **options: Any
) -> Prediction:
    """Predict every bag and instance of a dataset, a file or a folder.

    Parameters
    ----------
    model : Model
    data : Dataset, path, DataFrame, image array or list of arrays
        A path is read the way the model's training data was read. An array is a picture, grey or
        RGB, of any depth, and gets the answer that its file would.
    accept_shift : str or list of str
        Columns whose values really have changed since training, or "all". Without it, a column
        in another range, vocabulary or currency is refused.
    **options
        Data options as in ``read``, which take precedence over the model's own.

    Returns
    -------
    Prediction

    Examples
    --------
    >>> predict(model, "new.csv").bag_predictions  # doctest: +SKIP
    """
    return model.accepting(accept_shift).predict(read_for(model, data, **options))


def results_for(model: Model, dataset: Dataset, exports: Sequence[str] = ()) -> Results:
    """The prediction, ready to export. A report scores it against the labels of new data."""
    dataset = measured(dataset, DataOptions(), model.recipe)
    labelled = dataset.labels.labelled.any() and not labels_are_foreign(model, dataset)
    scorable = "report" in exports and labelled
    if not scorable or model.recognises(dataset).any():
        return Results(dataset, model.predict(dataset), model)
    evaluation = score_model(model, dataset)
    return Results(dataset, evaluation.prediction, model, evaluation)

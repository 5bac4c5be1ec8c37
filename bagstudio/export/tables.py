"""Predictions as columns: one table of bags, one of instances."""

from typing import TypeAlias

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Status
from bagstudio.core.texts import Texts
from bagstudio.export.results import Results
from bagstudio.formats.labels.bag_labels import label_texts
from bagstudio.media.lookup import medium_of

Table: TypeAlias = dict[str, Array | Texts]
_STATUS_WORDS = tuple(status.word for status in Status)


def bag_table(results: Results) -> Table:
    dataset, prediction = results.dataset, results.prediction
    table: Table = {"bag": names_of(dataset), "prediction": Texts.of(prediction.bag_predictions)}
    counts = prediction.tally()
    figures = {
        "p": prediction.bag_proba,
        "share": prediction.shares,
        "count": None if counts is None else counts.astype(np.int64),
        **{name: prediction.tally(sizes) for name, sizes in medium_of(dataset).sizes().items()},
    }
    for prefix, values in figures.items():
        if values is not None:
            table.update(_by_class(prefix, prediction.classes, values))
    table["instances"] = dataset.bags.sizes
    table["status"] = Texts(prediction.status, _STATUS_WORDS)
    table["unusual"] = Texts(prediction.unusual.astype(int), ("no", "yes"))
    if dataset.labels.kinds.any():
        table["label"] = Texts.of(label_texts(dataset.labels))
    if dataset.bags.groups is not None:
        table["group"] = Texts(dataset.bags.groups, dataset.group_names)
    return table


def instance_table(results: Results, *, features: bool = False) -> Table:
    """A row per instance, in the input's order: its bag, prediction if any, place and labels."""
    dataset, prediction = results.dataset, results.prediction
    bags = dataset.bags
    table: Table = {
        "bag": names_of(dataset)[bags.bag_of],
        "instance": dataset.rows + 1 if dataset.instance_names is None else dataset.instance_names,
    }
    if prediction.instance_values is not None and prediction.instance_codes is not None:
        table["prediction"] = Texts(prediction.instance_codes, prediction.classes)
        prefix = "p" if prediction.instance_output == "probability" else "score"
        table.update(_by_class(prefix, prediction.classes, prediction.instance_values))
    table.update(medium_of(dataset).places())
    table["status"] = Texts(prediction.status[bags.bag_of], _STATUS_WORDS)
    if (codes := dataset.labels.instance_codes()).max() >= 0:
        table["instance_label"] = Texts(codes, dataset.classes)
    if dataset.truth is not None:
        table["truth"] = dataset.truth
    for name in dataset.recipe.ignore:
        if name in dataset.extras:
            add_column(table, name, dataset.extras[name])
    if features:
        add_features(table, dataset)
    return in_input_order(table, dataset)


def fold_table(dataset: Dataset, folds: Array, groups: Array) -> Table:
    """The group and the fold of each held-out bag, both counted from 1."""
    held = np.flatnonzero(folds >= 0)
    group_numbers = np.unique(groups[held], return_inverse=True)[1]
    return {"bag": names_of(dataset)[held], "group": group_numbers + 1, "fold": folds[held] + 1}


def names_of(dataset: Dataset) -> Texts:
    return Texts(np.arange(len(dataset)), dataset.bag_names)


def add_column(table: Table, name: str, cells: Array | Texts) -> None:
    """Add one of the user's columns, renamed if one of ours has its name."""
    while name in table:
        name += "_input"
    table[name] = cells


def add_features(table: Table, dataset: Dataset) -> None:
    """Add the raw features, with categories and text as words."""
    for column, cells in zip(dataset.columns, dataset.bags.X.T, strict=True):
        if column.kind == "number":
            add_column(table, column.name, cells)
        else:
            codes = np.nan_to_num(cells, nan=-1).astype(np.int32)
            add_column(table, column.name, Texts(codes, column.values))


def in_input_order(table: Table, dataset: Dataset) -> Table:
    if (np.diff(dataset.rows) > 0).all():
        return table
    order = np.argsort(dataset.rows, kind="stable")
    return {name: cells[order] for name, cells in table.items()}


def _by_class(prefix: str, classes: tuple[str, ...], values: Array) -> Table:
    return {f"{prefix}_{name}": column for name, column in zip(classes, values.T, strict=True)}

"""Predictions as columns: one table of bags, one of instances."""

from typing import TypeAlias

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Status
from bagstudio.core.texts import Texts
from bagstudio.export.results import Results
from bagstudio.formats.labels.bag_labels import label_texts
from bagstudio.media.images.options import image_options

Table: TypeAlias = dict[str, Array | Texts]
_STATUS_WORDS = tuple(status.word for status in Status)


def bag_table(results: Results) -> Table:
    dataset, prediction = results.dataset, results.prediction
    table: Table = {"bag": names_of(dataset), "prediction": Texts.of(prediction.bag_predictions)}

    def per_class(prefix: str, values: Array | None) -> None:
        if values is not None:
            table.update(_by_class(prefix, prediction.classes, values))

    per_class("p", prediction.bag_proba)
    per_class("share", prediction.shares)
    counts = prediction.tally()
    per_class("count", None if counts is None else counts.astype(np.int64))
    if (pixels := instance_areas(dataset)) is not None and dataset.bags.frames is not None:
        per_class("area_px", prediction.tally(pixels))
        microns = np.array([ref.microns_per_pixel or np.nan for ref in dataset.images])
        if not np.isnan(microns).any():
            per_class(
                "area_mm2", prediction.tally(pixels * microns[dataset.bags.frames] ** 2 / 1e6)
            )
    table["instances"] = dataset.bags.sizes
    table["status"] = Texts(prediction.status, _STATUS_WORDS)
    table["unusual"] = Texts(prediction.unusual.astype(int), ("no", "yes"))
    if dataset.labels.kinds.any():
        table["label"] = Texts.of(label_texts(dataset.labels))
    if dataset.bags.groups is not None:
        table["group"] = Texts(dataset.bags.groups, dataset.group_names)
    return table


def instance_table(results: Results, *, features: bool = False) -> Table:
    """In the input's order. Without instance outputs, it only says which bag each row is in."""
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
    table.update(place_columns(dataset))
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
    """Which bags were held out together. Both count from 1."""
    held = np.flatnonzero(folds >= 0)
    group_numbers = np.unique(groups[held], return_inverse=True)[1]
    return {"bag": names_of(dataset)[held], "group": group_numbers + 1, "fold": folds[held] + 1}


def names_of(dataset: Dataset) -> Texts:
    return Texts(np.arange(len(dataset)), dataset.bag_names)


def place_columns(dataset: Dataset) -> Table:
    """Where each instance lies; the image is named only where the bag's name does not say it."""
    bags = dataset.bags
    if bags.boxes is None:
        return {}
    table: Table = dict(zip(("x", "y", "width", "height"), bags.boxes.T, strict=True))
    images = tuple(ref.name for ref in dataset.images)
    if bags.frames is not None and images != dataset.bag_names:
        table["image"] = Texts(bags.frames, images)
    return table


def instance_areas(dataset: Dataset) -> Array | None:
    """Each instance's area in pixels, where instances are parts of images."""
    boxes, frames = dataset.bags.boxes, dataset.bags.frames
    if boxes is None or frames is None or not boxes[:, 2:].any():
        return None
    areas = np.prod(boxes[:, 2:], axis=1, dtype=np.float64)
    if image_options(dataset.recipe).instances in ("superpixels", "objects"):
        from bagstudio.media.images.instances.regions import region_map

        for image in np.unique(frames):
            if (regions := region_map(dataset, int(image))) is not None:
                rows, counts = np.unique(regions[regions >= 0], return_counts=True)
                areas[rows] = counts
    return np.asarray(areas)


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

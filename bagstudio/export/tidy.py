"""The dataset itself as a tidy CSV file, which reads back without options."""

from pathlib import Path

from bagstudio.core.dataset import Dataset
from bagstudio.core.targets.registry import PROPORTIONS
from bagstudio.core.texts import Texts
from bagstudio.export.csv_file import write_csv
from bagstudio.export.tables import Table, add_features, names_of
from bagstudio.formats.labels import stated_kind
from bagstudio.formats.labels.bag_labels import label_texts


def write_tidy(dataset: Dataset, path: Path) -> None:
    """One row per instance: its bag, the labels that there are, and its raw features."""
    bags, labels = dataset.bags, dataset.labels
    kind = stated_kind.statement(labels)
    if labels.counted and not kind:
        # Among other labels, a bare count would read as a class.
        labels = labels.with_values(PROPORTIONS, labels.values)
    table: Table = {"bag": names_of(dataset)[bags.bag_of]}
    if labels.kinds.any():
        table["label"] = Texts.of(label_texts(labels))[bags.bag_of]
    if kind:
        table[stated_kind.COLUMN] = Texts.of([kind] * len(bags))[bags.bag_of]
    if bags.groups is not None:
        table["group"] = Texts(bags.groups[bags.bag_of], dataset.group_names)
    if dataset.instance_names is not None:
        table["id"] = dataset.instance_names
    if labels.instances.max() >= 0:
        table["instance_label"] = Texts(labels.instances, dataset.classes)
    if dataset.truth is not None:
        table["truth"] = dataset.truth
    add_features(table, dataset)
    write_csv(table, path)

"""Small datasets and projects for the tests."""

from dataclasses import replace

import numpy as np
from PIL import Image

from bagstudio.core.arrays import offsets_of
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.shapes import Shape
from bagstudio.project import Project, edits


def table(sizes=(2, 3, 1, 2), labels=("good", "bad", None, "bad"), first=0, width=2, **parts):
    """Each instance's first feature is its number, so it can be told wherever it ends up."""
    offsets = offsets_of(sizes)
    count = int(offsets[-1])
    values = (first + np.arange(count)[:, None] + np.arange(width) / 4).astype(np.float32)
    known = Labels.build(offsets, labels)
    dataset = Dataset(
        bags=Bags(values, offsets),
        labels=known,
        bag_names=tuple(f"b{first + bag}" for bag in range(len(sizes))),
        columns=tuple(Column(f"f{number}") for number in range(width)),
        rows=np.arange(count),
        background="good" if "good" in known.classes.tolist() else None,
    )
    return replace(dataset, **parts)


def project_of(folder, dataset=None, name="work.bagproj"):
    project = Project.create(folder / name)
    project.apply(edits.AddData(table() if dataset is None else dataset))
    return project


def content(dataset):
    """Each bag's name, with its label and its instances' numbers and labels."""
    names = (*dataset.classes, None)
    numbers = np.asarray(dataset.bags.values)[:, :1].ravel().astype(int).tolist()
    rows = list(zip(numbers, (names[code] for code in dataset.labels.instances), strict=True))
    return {
        name: (dataset.labels.bag_label(bag), rows[dataset.bags.rows(bag)])
        for bag, name in enumerate(dataset.bag_names)
    }


def bag_labels(project):
    dataset = project.dataset()
    return {name: dataset.labels.bag_label(bag) for bag, name in enumerate(dataset.bag_names)}


def photos(folder, names=("a.png", "b.png", "c.png"), seed=0, **options):
    """Write noisy 64 × 48 photos and read their folder."""
    from bagstudio import formats

    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    for name in names:
        Image.fromarray(random.integers(0, 255, (48, 64, 3), np.uint8)).save(folder / name)
    return formats.read(folder, DataOptions.of({"encoder": "basic", "tile": 16} | options))


def rectangle(left, top, right, bottom, label=None):
    return Shape("polygon", ((left, top), (right, top), (right, bottom), (left, bottom)), label)

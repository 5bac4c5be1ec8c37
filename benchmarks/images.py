"""Accuracy on images with default settings apart from the tile size, in 5 folds.

python -m benchmarks.images [PART]...

The first run encodes the images; later runs find them in the feature cache.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import bagstudio
from bagstudio.core.dataset import Dataset
from bagstudio.core.settings import Settings
from bagstudio.core.targets.registry import PROPORTIONS
from bagstudio.evaluate.crossval import cross_validate
from bagstudio.evaluate.evaluation import Evaluation
from benchmarks.datasets import data_folder, print_table, run_parts
from benchmarks.instances import figure

SETTINGS = Settings(scenario="MI-SI")
HEADER = ["Work", "Image AUC", "Tile AUC", "Hit rate", "Seconds", "Targets"]


def read(name: str, **options: Any) -> Dataset:
    folder = data_folder() / "images" / name
    files = {"labels": folder / "labels.csv", "masks": folder / "masks"}
    dataset = bagstudio.read(folder / "images", **files, **options)
    return replace(dataset, bags=dataset.bags.loaded())


def row(work: str, result: Evaluation, targets: str = "") -> list[Any]:
    asked = (("bag", "auc"), ("instance", "auc"), ("instance", "hit_rate"))
    return [work, *(figure(result, *one) for one in asked), f"{result.seconds:.0f}", targets]


def magnetic_tile() -> None:
    dataset = read("magnetic_tile", tile=16, group="part")
    assert dataset.truth is not None
    painted = replace(dataset.labels, instances=dataset.truth.codes_in(dataset.classes))
    cases = (
        ("Split by part", dataset, "0.94, –, 0.87"),
        ("Given the masks as labels of tiles", replace(dataset, labels=painted), ""),
    )
    rows = (row(work, cross_validate(data, SETTINGS), targets) for work, data, targets in cases)
    print_table(HEADER, rows, "Magnetic tile")


def defect_kinds() -> None:
    result = cross_validate(read("magnetic_tile", tile=16, group="part", label="kind"), SETTINGS)
    print_table(
        HEADER, [row("Mean over the kinds", result)], "Magnetic tile's five kinds of defect"
    )


def colon() -> None:
    dataset = read("colon", tile=20)
    assert dataset.truth is not None
    tiles = np.eye(len(dataset.classes))[dataset.truth.codes_in(dataset.classes)]
    kinds = np.full_like(dataset.labels.kinds, PROPORTIONS.code)
    shares = replace(dataset.labels, kinds=kinds, values=dataset.bags.mean(tiles))
    cases = (
        ("A class per image", dataset, "0.95, 0.90"),
        ("The share of tiles in the mask", replace(dataset, labels=shares), "–, 0.92"),
    )
    rows = (row(work, cross_validate(data, SETTINGS), targets) for work, data, targets in cases)
    print_table(HEADER, rows, "Colon")


PARTS: dict[str, Callable[[], None]] = {
    "magnetic-tile": magnetic_tile,
    "defect-kinds": defect_kinds,
    "colon": colon,
}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)

"""Accuracy on sound, signals and documents at default settings, in five grouped folds.

python -m benchmarks.media [scores] [labels]

The data is read from BAGSTUDIO_TEST_DATA. The first run encodes it, with the default encoders.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import bagstudio
from bagstudio.core.dataset import Dataset
from benchmarks.datasets import data_folder, print_table, run_parts, selected
from benchmarks.instances import SEEDS, figure

# Each set's folder, its data options and its settings.
SETS: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "spoken_digits": ("recordings/spoken_digits", {"group": "speaker"}, {}),
    "ecg": ("recordings/ecg", {"group": "record", "as_": "signal"}, {}),
    "reviews": ("documents/reviews", {}, {"assumption": "fraction"}),
}
SCORES = {
    "Bag AUC": ("bag", "auc"),
    "Instance AUC": ("instance", "auc"),
    "Hit rate": ("instance", "hit_rate"),
    "Events found": ("instance", "findings_found"),
    "False findings": ("instance", "findings_false"),
    "Dice": ("instance", "pixel_dice"),
}


def read(name: str, **more: Any) -> Dataset:
    folder = data_folder() / SETS[name][0]
    dataset = bagstudio.read(folder, events=folder / "events.csv", **SETS[name][1], **more)
    return replace(dataset, bags=dataset.bags.loaded())


def figures(dataset: Dataset, **settings: Any) -> list[float]:
    result = bagstudio.cross_validate(dataset, **settings)
    return [figure(result, *asked) for asked in SCORES.values()]


def scores() -> None:
    def rows() -> Iterator[list[Any]]:
        for name in selected(SETS):
            dataset = read(name)
            each = [figures(dataset, seed=seed, **SETS[name][2]) for seed in SEEDS]
            yield [name, "0", *each[0]]
            yield [name, f"mean of {len(SEEDS)}", *np.mean(each, axis=0).tolist()]

    print_table(["Data", "Seed", *SCORES], rows(), "From the labels of bags")


def labels() -> None:
    def rows() -> Iterator[list[Any]]:
        for name in selected(["spoken_digits", "ecg"]):
            dataset = read(name, events_as="labels")
            for scenario in ("SI-SI", "MI-SI"):
                yield [name, scenario, *figures(dataset, scenario=scenario)]

    print_table(["Data", "Scenario", *SCORES], rows(), "With the events as labels")


PARTS: dict[str, Callable[[], None]] = {"scores": scores, "labels": labels}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)

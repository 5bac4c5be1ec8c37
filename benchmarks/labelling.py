"""Labelling in the order of Next, against labelling at random, on two real image sets.

    python -m benchmarks.labelling [magnetic_tile] [colon] [--seeds 3]

Each seed cuts five folds. The bags of four are labelled, five at a time, under a model that is
updated as Live does it. Models trained cold on the first labels are scored on the fifth fold.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import bagstudio
from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.folds import splits
from bagstudio.core.metrics import auc
from bagstudio.core.settings import Settings
from bagstudio.model.model import Model
from bagstudio.workflow.suggest import next_bags, summarise
from benchmarks.datasets import data_folder, print_table

SETS: dict[str, dict[str, Any]] = {
    "magnetic_tile": {"tile": 16, "group": "part"},
    "colon": {"tile": 20},
}
SETTINGS = Settings(scenario="MI-SI")
STEP = 5
RUNS = (("Next", 30), ("Next", 50), ("random", 30), ("random", 50), ("random", 80))


def order_of_next(pool: Dataset, count: int) -> Array:
    summaries, order = summarise(pool), np.zeros(0, int)
    model = prediction = None
    while len(order) < count:
        known = replace(pool, labels=pool.labels.hide(np.setdiff1d(np.arange(len(pool)), order)))
        if known.labels.used().all():
            model = model.updated(known, SETTINGS) if model else Model.fit_fold(known, SETTINGS)
            prediction = model.predict(known)
        order = np.append(order, next_bags(known, prediction, summaries, STEP))
    return order


def score(labelled: Dataset, test: Dataset) -> float:
    prediction = Model.fit_fold(labelled, SETTINGS).predict(test)
    background = test.classes.index(str(test.background))
    return auc(test.labels.codes == background, prediction.bag_proba[:, background])


def simulate(name: str, seeds: int) -> list[Any]:
    dataset = bagstudio.read(data_folder() / "images" / name, **SETS[name])
    dataset = replace(dataset, bags=dataset.bags.loaded())

    def folds() -> Iterator[list[float]]:
        for seed in range(seeds):
            random = np.random.default_rng(seed)
            for train, held in splits(dataset.labels.codes, dataset.bags.groups, 5, seed):
                pool, test = dataset[train], dataset[held]
                orders = {"Next": order_of_next(pool, 50), "random": random.permutation(len(pool))}
                yield [score(pool[np.sort(orders[how][:count])], test) for how, count in RUNS]

    scores = np.array(list(folds()))
    lead = scores[:, 1] - scores[:, -1]
    error = lead.std(ddof=1) / np.sqrt(len(lead))
    return [name, *scores.mean(axis=0).tolist(), f"{lead.mean():+.3f} ± {error:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), metavar="SET", help=", ".join(SETS))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    header = ["Data", *(f"{count} {how}" for how, count in RUNS), "50 Next − 80 random (± s.e.)"]
    rows = (simulate(name, arguments.seeds) for name in arguments.sets)
    print_table(header, rows, f"Held-out image AUC by labels, {arguments.seeds} × 5 folds")


if __name__ == "__main__":
    main()

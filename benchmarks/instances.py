"""How well instances are found from the labels of their bags, in 5 folds.

python -m benchmarks.instances [PART]... [--only SET,...]
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.settings import Settings
from bagstudio.evaluate.crossval import checked_splits, cross_validate, run_splits
from bagstudio.evaluate.evaluation import Evaluation
from bagstudio.evaluate.splitting import Protocol
from bagstudio.model.fitting import settings_for
from benchmarks.datasets import load, print_table, run_parts, selected

TARGETS = {"hockey": 0.97, "birds": 0.88, "adult": 0.885}
OTHERS = {
    "hockey": ("joint", "milboost", "novelty", "inherit"),
    "birds": ("joint", "milboost", "inherit"),
    "adult": ("joint", "mean-map", "proportion-svm"),
}
SEEDS = range(3)


def figure(evaluation: Evaluation, level: str, name: str) -> float:
    score = evaluation.get(level, name)
    return np.nan if score is None else score.value


def taught_by(
    dataset: Dataset, settings: Settings, teacher: Callable[[Dataset], Labels]
) -> Evaluation:
    """Cross-validate with other labels on each fold's training part."""
    settings = settings_for(dataset, settings)
    splits = checked_splits(dataset, settings, Protocol(folds=5))
    return run_splits(dataset, splits, settings, teacher)


def from_bags() -> None:
    def rows() -> Iterator[list[Any]]:
        for name in selected(TARGETS):
            for method in ("auto", *OTHERS[name]):
                settings = [Settings(scenario="MI-SI", method=method, seed=s) for s in SEEDS]
                scores = [
                    figure(cross_validate(load(name), s), "instance", "auc") for s in settings
                ]
                target = TARGETS[name] if method == "auto" else ""
                yield [name, method, scores[0], float(np.mean(scores)), target]

    header = ["Data", "Method", "Seed 0", f"Mean of {len(SEEDS)} seeds", "Target"]
    print_table(header, rows(), "Instance AUC from bag labels alone")


def mixed_labels() -> None:
    def score(name: str, seed: int, tags: bool, share: float) -> float:
        def teacher(part: Dataset) -> Labels:
            assert part.truth is not None
            shown = np.random.default_rng(seed).random(part.bags.n_instances) < share
            labels = part.labels if tags else part.labels.hide(np.arange(len(part)))
            return replace(labels, instances=np.where(shown, part.truth.codes_in(part.classes), -1))

        settings = Settings(scenario="MI-SI", method="joint", seed=seed)
        return figure(taught_by(load(name), settings, teacher), "instance", "auc")

    kinds = ((True, 0.0), (False, 0.02), (True, 0.02))
    rows = (
        [name, *(float(np.mean([score(name, seed, *kind) for seed in SEEDS])) for kind in kinds)]
        for name in selected(("birds", "adult"))
    )
    header = ["Data", "Bag labels", "2% of the instance labels", "Both"]
    print_table(header, rows, f"Instance AUC of joint, mean of {len(SEEDS)} seeds")


PARTS: dict[str, Callable[[], None]] = {"instances": from_bags, "mixed-labels": mixed_labels}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)

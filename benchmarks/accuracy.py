"""Accuracy with default settings, beside the published figures.

python -m benchmarks.accuracy [PART]... [--only METHOD,...]
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bagstudio.core.metrics import auc
from bagstudio.core.settings import Settings
from bagstudio.evaluate.crossval import cross_validate
from bagstudio.learn.registry import create
from benchmarks import collective, instances
from benchmarks.datasets import CLASSIC, load, print_table, rare, run_parts, selected

# Means over the five sets, from Carbonneau et al. (2018), supplementary Table 4.
PUBLISHED = {
    "dissimilarity": 82.9,
    "miles": 80.7,
    "witness-svm": 77.9,
    "em-dd": 76.5,
    "citation-knn": 76.1,
    "mi-graph": 75.8,
    "mi-svm": 75.0,
    "set-kernel": 74.5,
}
OTHERS = (
    "statistics",
    "divergence-kernel",
    "subspace-kernel",
    "bag-knn",
    "bag-of-words",
    "two-level",
)
# Not among the seeds on which the methods were developed.
SEED = 1000


def accuracies(names: tuple[str, ...], repeats: int, **chosen: Any) -> list[str]:
    """Each set's 10-fold accuracy in %, their mean, and the CPU seconds of a fold."""
    settings = Settings(scenario="MI-MI", seed=SEED, **chosen)
    datasets, scores = [load(name) for name in names], []
    started = time.process_time()
    for dataset in datasets:
        score = cross_validate(dataset, settings, folds=10, repeats=repeats).get("bag", "accuracy")
        assert score is not None
        scores.append(100 * score.value)
    seconds = (time.process_time() - started) / (10 * repeats * len(names))
    return [*(f"{score:.1f}" for score in (*scores, np.mean(scores))), f"{seconds:.2f}"]


def auto() -> None:
    print_table(
        ["Method", *CLASSIC, "Mean", "CPU s a fold"],
        [["auto", *accuracies(CLASSIC, 5)]],
        "MI-MI accuracy in %, 5 × 10 folds (the target is a mean of 84.5)",
    )


def reference() -> None:
    print_table(
        ["Method", *CLASSIC, "Mean", "CPU s a fold", "Published mean"],
        (
            [method, *accuracies(CLASSIC, 3, method=method), str(PUBLISHED.get(method, ""))]
            for method in selected([*PUBLISHED, *OTHERS])
        ),
        "MI-MI accuracy in %, 3 × 10 folds",
    )


def assumptions() -> None:
    names = (*CLASSIC, "hockey", "mutagenesis")
    chosen = selected(["none", "concepts", "at-least-one", "fraction", "all-same"])
    print_table(
        ["Assumption", *names, "Mean", "CPU s a fold"],
        ([name, *accuracies(names, 1, assumption=name)] for name in chosen),
        "MI-MI accuracy of auto in %, 10 folds",
    )


def rare_witnesses() -> None:
    def rows() -> Iterator[list[Any]]:
        for seed in range(SEED, SEED + 5):
            bags, y, truth = rare(seed=seed)
            learner = create("auto", scenario="MI-MI").fit(bags[:800], y[:800])
            out, found = learner.outputs(bags[800:]), truth[bags.offsets[800] :] == 1
            assert out.instances is not None
            # The likelihood ratio of the model that generated the bags, for one witness.
            ideal = bags[800:].sum(np.exp(bags[800:].X[:, :16].sum(axis=1) - 8))
            scores = (auc(y[800:] == 1, values) for values in (out.bags[:, 1], ideal))
            yield [seed, *scores, auc(found, out.instances[:, 1])]

    table = list(rows())
    print_table(
        ["Seed", "Bag AUC", "Bag AUC knowing the true direction", "Instance AUC"],
        [*table, ["Mean", *np.mean(table, axis=0)[1:]]],
        "auto for MI-MI on Rare (the target is a bag AUC of 0.97)",
    )


PARTS: dict[str, Callable[[], None]] = {
    "auto": auto,
    "reference": reference,
    "assumptions": assumptions,
    "rare-bags": rare_witnesses,
    **instances.PARTS,
    **collective.PARTS,
}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)

"""Time and peak memory as the data grows. Each figure comes from a process of its own.

python -m benchmarks.scale [PART]... [--only METHOD,...]
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import auc
from bagstudio.learn.registry import METHOD_IDS, create, learner_class
from benchmarks import scale_files
from benchmarks.datasets import print_table, rare, run_parts, selected
from benchmarks.measure import Work, measure

Shape = tuple[int, int, int]
RARE, TILES, SMALL = (1000, 100, 128), (710, 465, 384), (200, 25, 32)
AUTOS = {
    "auto-MI-MI": ("MI-MI", "none"),
    "auto-MI-SI": ("MI-SI", "at-least-one"),
    "auto-proportions": ("MI-SI", "proportions"),
    "auto-SI-SI": ("SI-SI", "independent"),
    "auto-SI-MI": ("SI-MI", "all-same"),
}
CASES = [*AUTOS, *(method for method in METHOD_IDS if method != "auto")]
_COSTS = ["s", "CPU s", "Peak MB"]


def task(case: str) -> tuple[str, str, str]:
    """The method, and the scenario and assumption most typical of it."""
    if case in AUTOS:
        return "auto", *AUTOS[case]
    scenario, assumptions = next(iter(learner_class(case).info.serves.items()))
    return case, scenario, assumptions[0]


def labelled(shape: Shape, scenario: str, assumption: str) -> tuple[Bags, Labels, Array]:
    """Rare, with the kind of label that the task needs, and what the answer is scored against."""
    bags, y, truth = rare(*shape)
    if scenario == "SI-MI":
        # These need bags of one class, or of one instance per class.
        truth = np.arange(bags.n_instances) % 2 if assumption == "each-once" else y[bags.bag_of]
        bags.X[:, -8:] += 0.2 * truth[:, None].astype(np.float32)
        if assumption == "each-once":
            bags = Bags(bags.X, np.arange(0, bags.n_instances + 1, 2))
    if scenario.startswith("SI") and assumption != "all-same":
        bags = Bags(bags.X, bags.offsets, ordered=assumption == "neighbours")
        return bags, Labels.build(bags.offsets, instances=truth.tolist()), truth
    if assumption == "proportions":
        shares = [{0: 1 - share, 1: share} for share in bags.mean(truth)]
        return bags, Labels.build(bags.offsets, shares), truth
    return bags, Labels.build(bags.offsets, y.tolist()), y if scenario.endswith("MI") else truth


def training(case: str, shape: Shape, predict: bool = True) -> Work:
    """Train on four fifths and predict the rest, or only train, on everything."""
    method, scenario, assumption = task(case)
    bags, labels, truth = labelled(shape, scenario, assumption)
    learner, told = create(method), {"scenario": scenario, "assumption": assumption}
    learner.set_params(**{name: told[name] for name in told.keys() & learner.get_params().keys()})
    cut = 4 * len(bags) // 5

    def work() -> float | None:
        if not predict:
            learner.fit(bags, labels)
            return None
        out = learner.fit(bags[:cut], labels[:cut]).outputs(bags[cut:])
        values = out.bags if len(truth) == len(bags) else out.instances
        assert values is not None
        return auc(truth[-len(values) :] == 1, values[:, 1])

    return work


def at_size(shape: Shape, cases: list[str], title: str) -> None:
    rows = ([case, *measure(training, case, shape).cells()] for case in selected(cases))
    print_table(["Method", *_COSTS, "AUC"], rows, f"{title}: training and prediction")


def every_method() -> None:
    at_size(RARE, CASES, "Rare, 1,000 bags × 100 × 128 (the limits are 60 s and 2 GB)")


def tiles() -> None:
    cases = [case for case in CASES if task(case)[1].startswith("MI")]
    at_size(TILES, cases, "The size of tiled images, 710 bags × 465 × 384")


def growth() -> None:
    def rows() -> Iterator[list[str]]:
        shapes = [SMALL, *(tuple(np.multiply(SMALL, 1 + 9 * row)) for row in np.eye(3, dtype=int))]
        for case in selected(CASES):
            costs = [measure(training, case, shape) for shape in shapes]
            yield [case, *(cost.beside(costs[0]) for cost in costs)]

    header = ["Method", "200 bags × 25 × 32", "10× the bags", "10× as large", "10× the features"]
    print_table(header, rows(), "Training and prediction: CPU time and peak memory")


def million() -> None:
    def rows() -> Iterator[list[Any]]:
        for case in selected(AUTOS):
            tenth, whole = (measure(training, case, (n, 100, 128), False) for n in (1000, 10_000))
            ratio = f"{whole.seconds / tenth.seconds:.1f}"
            yield [case, f"{tenth.seconds:.2f}", *whole.cells()[:3], ratio, whole.result]

    header = ["Method", "s for a tenth", *_COSTS, "Time ratio", ""]
    print_table(header, rows(), "Training on 1,000,000 × 128 (512 MB) in 10,000 bags")


PARTS: dict[str, Callable[[], None]] = {
    "rare": every_method,
    "growth": growth,
    "million": million,
    "tiles": tiles,
    **scale_files.PARTS,
}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)

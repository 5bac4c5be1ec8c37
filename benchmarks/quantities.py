"""Counts, numbers and grades: python -m benchmarks.quantities [PART]...

The parts are conformers, grades, rows, coverage and scale. The first three need the public data.
"""

import time
from dataclasses import replace
from itertools import product

import numpy as np

import bagstudio
from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.dataset import Dataset
from bagstudio.core.metrics import weighted_kappa
from bagstudio.core.quantities import RowCount
from bagstudio.learn import Bags, Grade, Labels, Regressor, list_methods
from benchmarks.datasets import data_folder, load, print_table, run_parts, selected
from benchmarks.measure import Work, measure

DRAWS = 20


def molecules(part: str) -> Dataset:
    return bagstudio.read(data_folder() / f"numbers/conformers/{part}.csv.gz", label="pKi")


def relabelled(data: Dataset, labels: list[object]) -> Dataset:
    return replace(data, labels=Labels.build(data.bags.offsets, labels))


def conformers() -> None:
    """Each method on the published split."""
    train, test, rows = molecules("train"), molecules("test"), []
    for method in selected(info.id for info in list_methods() if "number" in info.labels):
        started = time.process_time()
        model = bagstudio.train(train, method=method)
        seconds = time.process_time() - started
        scores = bagstudio.score_model(model, test).summary()["bag"]
        rows.append([method, *(scores[k] for k in ("rmse", "mae", "coverage")), f"{seconds:.1f}"])
    rows.append(["constant", *(scores["constant_guess"][k] for k in ("rmse", "mae")), "", ""])
    print_table(["Method", "RMSE", "Mean error", "Coverage", "CPU s"], rows, "Conformers")


def grades() -> None:
    """The same pKi, cut at the training quartiles, learned as grades and as unordered classes."""
    train, test, scale = molecules("train"), molecules("test"), ("1", "2", "3", "4")
    cuts = np.quantile(train.labels.numbers, [0.25, 0.5, 0.75])
    steps, wanted = (np.digitize(part.labels.numbers, cuts) for part in (train, test))
    rows = []
    for name, label in (("grades", lambda step: Grade(step, scale)), ("classes", str)):
        model = bagstudio.train(relabelled(train, [label(scale[step]) for step in steps]))
        prediction = model.predict(test)
        found = np.array(prediction.bag_predictions, int) - 1
        ends = prediction.estimates
        covered = np.mean((ends.low <= wanted) & (wanted <= ends.high)) if ends else ""
        rows.append([name, weighted_kappa(wanted, found), abs(wanted - found).mean(), covered])
    print_table(["Learned as", "Weighted kappa", "Mean error", "Coverage"], rows, "Grades")


def rows() -> None:
    """Adult's bags of 128, with the number of people of high income."""
    data = load("adult")
    shares = data.labels.values[:, data.classes.index("high")]
    pairs = zip(shares.tolist(), data.bags.sizes.tolist(), strict=True)
    counts = [RowCount(round(share * size), size, "high", "low") for share, size in pairs]
    scores = bagstudio.cross_validate(relabelled(data, counts)).summary()["bag"]
    row = scores["mae"], scores["constant_guess"]["mae"], scores["coverage"]
    print_table(["Mean error", "Constant", "Coverage"], [row], "A count of rows")


def generated(count: int, sizes: tuple[int, int], width: int, aggregate: str, seed: int):
    """Bags and their numbers. The noise has heavy tails, and a third of the signal's spread."""
    rng = np.random.default_rng(seed)
    offsets = offsets_of(rng.integers(*sizes, count, endpoint=True))
    bags = Bags(rng.standard_normal((offsets[-1], width), np.float32), offsets)
    y: Array = getattr(bags, aggregate)(bags.X[:, 0] + abs(bags.X[:, 1])).astype(float)
    return bags, y + y.std() / 3 * rng.standard_t(4, count) / 2**0.5


def coverage() -> None:
    """The part of 1,000 new bags inside their interval: the mean, and the range over the draws."""

    def row(aggregate: str, count: int) -> list[object]:
        covered, right = [], 0
        for seed in range(DRAWS):
            bags, y = generated(count + 1000, (3, 30), 10, aggregate, seed)
            found, y = Regressor().fit(bags[:count], y[:count]).estimates(bags[count:]), y[count:]
            covered.append(np.mean((found.low <= y) & (y <= found.high)))
            right += found.aggregate == aggregate
        ends = f"{min(covered):.2f}–{max(covered):.2f}"
        return [aggregate, count, np.mean(covered), ends, f"{right} of {DRAWS}"]

    cases = product(selected(("mean", "sum", "max")), (10, 30, 200))
    header = ["Aggregate", "Training bags", "Coverage", "Range", "Aggregate found"]
    print_table(header, (row(*case) for case in cases), "90% intervals")


def fit_and_predict(count: int, size: int) -> Work:
    bags, y = generated(count, (size // 2, size + size // 2), 50, "sum", 0)

    def work() -> str:
        regressor = Regressor().fit(bags, y)
        started = time.process_time()
        regressor.estimates(bags)
        predicted = time.process_time()
        regressor.update(bags, y)
        return f"{predicted - started:.1f} and {time.process_time() - predicted:.1f}"

    return work


def scale() -> None:
    """A million instances of 50 features: a fit, a prediction of all, and an update."""
    shapes = (200, 5000), (10_000, 100), (250_000, 4)
    found = ([count, *measure(fit_and_predict, count, size).cells()] for count, size in shapes)
    header = ["Bags", "Seconds", "CPU s", "MB", "Of that, prediction and update"]
    print_table(header, found, "A million instances")


if __name__ == "__main__":
    run_parts(
        {part.__name__: part for part in (conformers, grades, rows, coverage, scale)}, __doc__
    )

"""Whether intervals cover and limits hold, by simulation: python -m benchmarks.promises [PART]...

The parts are intervals, limits and trained. The first two draw held-out scores directly. The last
trains on generated bags, and measures the final model on fresh ones.
"""

import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit

import bagstudio
from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.prediction import Prediction
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.operating_point import false_alarm_threshold, miss_threshold
from bagstudio.evaluate.scores import Level, score_round

Generator = np.random.Generator
RUNS = 300
INSTANCES = 10
LIMIT = 0.02
# Log odds of positive bags. Those of background bags are their mirror image.
SHAPES = {
    "normal": lambda rng, n: rng.normal(2, 1.5, n),
    "heavy tails": lambda rng, n: 2 + rng.standard_t(3, n),
    "a tenth look normal": lambda rng, n: rng.normal(np.where(rng.random(n) < 0.1, -2, 4), 1),
    "saturated": lambda rng, n: rng.normal(20, 15, n),
}


def drawn_round(rng: Generator, bags: int, group: int, gap: float, shares: bool) -> HeldOutRound:
    """Every second group is positive. Half the variance of a score is its group's."""
    groups, offsets = np.arange(bags) // group, np.arange(bags + 1) * INSTANCES
    positive = groups % 2
    luck = (rng.normal(size=bags)[groups] + rng.normal(size=bags)) / np.sqrt(2)
    witness = positive[:, None] * (np.arange(INSTANCES) < 2)
    noise = (luck[:, None] + rng.normal(size=witness.shape)) / np.sqrt(2)
    of_bags, of_instances = (
        expit(gap * (positive - 0.5) + luck),
        expit(gap * (witness - 0.5) + noise),
    )
    given = [
        {"good": 1 - 0.2 * p, "ill": 0.2 * p} if shares else ("good", "ill")[p] for p in positive
    ]
    prediction = Prediction(
        classes=("good", "ill"),
        background="good",
        bag_names=("",) * bags,
        offsets=offsets,
        bag_proba=np.column_stack([1 - of_bags, of_bags]),
        instance_values=np.column_stack([1 - of_instances.ravel(), of_instances.ravel()]),
        instance_output="probability",
        status=np.zeros(bags, np.int8),
        unusual=np.zeros(bags, bool),
    )
    labels = Labels.build(offsets, given)
    return HeldOutRound(prediction, labels, witness.ravel(), True, groups, groups % 5)


def covered(levels: dict[str, Level], truth: dict[str, Level]) -> dict[str, tuple[bool, float]]:
    """For each score, whether its interval holds the true value, and how wide it is."""
    return {
        f"{name} {key}": (ends[0] <= truth[name].scores[key].value <= ends[1], ends[1] - ends[0])
        for name, level in levels.items()
        for key, score in level.scores.items()
        if (ends := score.interval)
    }


def intervals() -> None:
    rng, table = np.random.default_rng(0), defaultdict(list)
    sizes = [(10, 1), (20, 1), (50, 1), (20, 2), (50, 5), (200, 1)]
    for gap, shares in product((1, 2.7, 4.5), (False, True)):
        truth = score_round(drawn_round(rng, 20_000, 1, gap, shares))
        for size in sizes:
            rounds = (drawn_round(rng, *size, gap, shares) for _ in range(RUNS))
            runs = [covered(score_round(held_out), truth) for held_out in rounds]
            for key in runs[0]:
                table[key, size].append(np.mean([run[key] for run in runs], axis=0))
    print("Lowest coverage, and mean width, for (bags, bags in a group):", *sizes)
    for key in dict.fromkeys(key for key, _ in table):
        cells = (np.array(table[key, size]).T for size in sizes)
        print(key, *(f"{held.min():.0%}, {width.mean():.2f}" for held, width in cells), sep=" | ")


def limits() -> None:
    rng = np.random.default_rng(0)
    sizes = [(6, 1), (15, 1), (50, 1), (200, 1), (50, 5)]
    print("Fresh misses, and mirrored false alarms, for (examples, examples in a group):", *sizes)
    for name, draw in SHAPES.items():
        cells = []
        for count, group in sizes:
            groups, rates = np.arange(count) // group, []
            fresh = np.sort(expit(draw(rng, 100_000) + rng.normal(0, 0.5, 100_000)))
            for _ in range(10 * RUNS):
                held, others = (
                    draw(rng, count)[groups] + rng.normal(0, 0.5, count),
                    draw(rng, count),
                )
                low = miss_threshold(expit(held), LIMIT, groups, expit(-others))
                high = false_alarm_threshold(expit(-held), LIMIT, groups)
                rates.append(np.searchsorted(fresh, [low, 1 - high]) / len(fresh))
            cells.append("{:.1%}, {:.1%}".format(*np.mean(rates, axis=0)))
        print(name, *cells, sep=" | ")


def generated(rng: Generator, form: Dataset, shift: float) -> Dataset:
    """New values for the bags of ``form``: noise, and two shifted instances in a positive bag."""
    values: Array = rng.normal(size=form.bags.X.shape).astype(np.float32)
    for row in form.bags.offsets[1:-1:2]:
        values[row : row + 2] += shift
    return replace(form, bags=replace(form.bags, values=values))


def trained(runs: int = 40) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, noise = Path(folder) / "form.csv", np.random.default_rng(0).normal
        rows = (
            f"b{n},{('good', 'ill')[n % 2]}," + ",".join(map(str, noise(size=4)))
            for n in np.arange(1000).repeat(INSTANCES)
        )
        path.write_text("\n".join(["bag,label,a,b,c,d", *rows]))
        form = bagstudio.read(path)
    print("Positives, shift | misses | false alarms | coverage of accuracy | of AUC")
    for count, shift in product((6, 15, 50), (1.5, 2.2)):
        rng, found = np.random.default_rng(count), []
        for _ in range(runs):
            model = bagstudio.train(generated(rng, form[: 2 * count], shift), max_miss=LIMIT)
            fresh = generated(rng, form, shift)
            called = model.predict(fresh).bag_codes
            true = bagstudio.score_model(model.with_thresholds(bagstudio.Thresholds()), fresh)
            ends = dict(model.held_out or {})["bag"]["interval"]
            values = {key: true.levels["bag"].scores[key].value for key in ("accuracy", "auc")}
            held = [ends[key][0] <= value <= ends[key][1] for key, value in values.items()]
            found.append([1 - called[1::2].mean(), called[::2].mean(), *held])
        error = np.std(found, axis=0)[0] / np.sqrt(runs)
        misses, *others = (f"{mean:.1%}" for mean in np.mean(found, axis=0))
        print(f"{count}, {shift}", f"{misses} ± {error:.1%}", *others, sep=" | ", flush=True)


if __name__ == "__main__":
    parts = {"intervals": intervals, "limits": limits, "trained": trained}
    for part in sys.argv[1:] or parts:
        parts[part]()

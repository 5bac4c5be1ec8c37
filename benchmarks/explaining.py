"""Explanations: planted features, rates by subgroup against the truth, and a million instances.

python -m benchmarks.explaining [planted] [literacy] [districts] [scale]
"""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import bagstudio
from bagstudio.core.dataset import Dataset
from bagstudio.evaluate.explain.subgroups import subgroups_of
from bagstudio.export.explanation.files import explanation_tables
from benchmarks.datasets import data_folder, print_table, run_parts, selected

NOISE, DRAWS = 50, 3
SUBGROUPS = ("age", "sex", "race", "education", "marital_status", "occupation", "hours_per_week")
# Each case's kind of label, and how it is trained.
CASES: list[tuple[str, dict[str, str]]] = [
    ("class", {"scenario": "MI-SI"}),
    ("class", {"scenario": "MI-MI"}),
    ("class", {"method": "mi-svm"}),
    ("class", {"method": "attention"}),
    ("class", {"method": "miles"}),
    ("set", {}),
    ("proportions", {}),
    ("instance", {"scenario": "SI-SI"}),
    ("pure", {"scenario": "SI-MI"}),
    ("count", {}),
    ("number", {}),
    ("grade", {}),
]


def planted(kind: str, seed: int, bags: int = 150, size: int = 12) -> Dataset:
    """Bags in which the instances of class 'hit' are higher on ``up``, lower on ``down``, and more
    often 'red'. The other columns are noise."""
    rng = np.random.default_rng(seed)
    bag = np.repeat(np.arange(bags), size)
    positive = np.arange(bags) % 2 == 1
    hit = positive[bag] & ((np.arange(len(bag)) % size < max(size // 5, 2)) | (kind == "pure"))
    if kind not in ("class", "set", "pure"):
        hit = rng.random(len(bag)) < rng.uniform(0, 0.8, bags)[bag]
    noise = rng.normal(size=(NOISE + 2, len(bag))).astype(np.float32)
    columns: dict[str, Any] = {"bag": np.char.add("b", bag.astype(str))}
    columns |= {f"noise{number}": cells for number, cells in enumerate(noise[:NOISE])}
    columns |= {"up": noise[-2] + 2 * hit, "down": noise[-1] - 2 * hit}
    red = rng.random(len(bag)) < np.where(hit, 0.8, 0.1)
    columns["colour"] = np.where(red, "red", rng.choice(["blue", "green", "grey"], len(bag)))
    counts, options = np.bincount(bag, hit).astype(int), {}
    if kind in ("instance", "pure"):
        columns["instance_label"] = np.where(hit, "hit", "normal")
    elif kind == "proportions":
        columns["hit"], options = (counts / size)[bag], {"label": "hit", "label_kind": "fraction"}
    elif kind in ("count", "number", "grade"):
        values = {"count": counts, "number": counts / 2 + rng.normal(0, 0.3, bags)}
        columns["hit"] = values.get(kind, counts * 4 // size)[bag]
        options = {"label": "hit", "label_kind": kind}
    elif kind == "set":
        extra = np.arange(bags) % 4 > 1
        names = np.char.add(np.where(positive, "hit;", ""), np.where(extra, "spot;", ""))
        columns["label"] = np.where(names == "", "normal", names)[bag]
        columns["spotty"] = rng.normal(size=len(bag)) + 4 * (
            extra[bag] & (np.arange(len(bag)) % size == size - 1)
        )
    else:
        columns["label"] = np.where(positive, "hit", "normal")[bag]
    return _read(pl.DataFrame(columns), **options)


def _read(table: pl.DataFrame, **options: Any) -> Dataset:
    with tempfile.TemporaryDirectory() as folder:
        table.write_parquet(path := Path(folder, "table.parquet"))
        return bagstudio.read(path, **options)


def found(explanation: bagstudio.Explanation) -> bool:
    """Whether the planted columns come first, each with its direction."""
    first = {f.name: f for f in [f for f in explanation.features if f.name != "spotty"][:3]}
    if first.keys() != {"up", "down", "colour"}:
        return False
    directions = first["up"].direction, first["down"].direction, first["colour"].raises[:1]
    return directions == (1, -1, ("red",))


def planted_rows() -> Iterator[list[Any]]:
    for kind, settings in (case for case in CASES if selected([case[0]])):
        right, seconds = np.zeros(2, int), 0.0
        for seed in range(DRAWS):
            data, new = planted(kind, seed), planted(kind, seed + DRAWS)
            model = bagstudio.train(data, **settings)  # type: ignore[arg-type]
            started = time.process_time()
            right[0] += found(bagstudio.explain(model, data))
            seconds += (time.process_time() - started) / DRAWS
            right[1] += found(bagstudio.explain(model, _unlabelled(new)))
        how = f"{model.settings.scenario}, {model.settings.method}"
        yield [kind, how, *(f"{count} of {DRAWS}" for count in right), f"{seconds:.1f}"]


def _unlabelled(data: Dataset) -> Dataset:
    return replace(data, labels=data.labels.hide(np.arange(len(data))))


def literacy_rows() -> Iterator[list[Any]]:
    folder = data_folder() / "numbers" / "literacy"
    data = bagstudio.read(folder / "people.csv.gz", bag="county", labels=folder / "labels.csv")
    model, truth = bagstudio.train(data), pl.read_csv(folder / "truth.csv")
    for words, given in (("known", data), ("withheld", _unlabelled(data))):
        table: Any = explanation_tables(bagstudio.explain(model, given, "race"))["bag_groups"]
        for race in ("black", "white"):
            own = np.array(table["value"].tolist()) == race
            true = dict(truth.select("county", race).iter_rows())
            errors = np.abs(table["rate"][own] - [true[c] for c in table["bag"][own].tolist()])
            weighted = np.average(errors, weights=table["size"][own])
            yield [words, race, f"{weighted:.4f}", f"{errors.mean():.4f}"]


def district_rows() -> Iterator[list[Any]]:
    """Adult's people in districts of 150, which are sorted by nothing, by features, or partly by
    the class itself, as no model can know."""
    people = pl.read_csv(data_folder() / "tables" / "adult.csv.gz").drop("bag")
    rich, years = pl.col("truth") == "high", (pl.col("education_num") - 10) / 2.6
    keys = {"chance": 0 * years, "age and education": years + pl.col("age") / 27}
    keys["education and income"] = years / 2 + rich
    for name, key in keys.items():
        noise = pl.Series(np.random.default_rng(0).normal(size=len(people)))
        table = people.sort(key + noise).with_columns(bag=pl.int_range(pl.len()) // 150)
        data = _read(
            table.with_columns(rich=rich.mean().over("bag")), label="rich", label_kind="fraction"
        )
        yield [f"Shares, sorted by {name}", *_against_truth(bagstudio.train(data), data)]
    table = people.with_columns(bag=pl.int_range(pl.len()) // 150)
    old = _read(table[:10_000].rename({"truth": "instance_label"}))
    yield ["Instances; new people", *_against_truth(bagstudio.train(old), _read(table[10_000:]))]


def _against_truth(model: bagstudio.Model, data: Dataset) -> list[Any]:
    truth, found = np.array(data.truth.tolist() if data.truth else ()) == "high", []
    for rates in bagstudio.explain(model, data, SUBGROUPS).rates:
        cells = np.array(subgroups_of(data, rates.column).cells.tolist())
        for row in rates.rows if rates.of != "low" else ():
            true, (lowest, highest) = truth[cells == row.value].mean(), row.bounds or (0, 1)
            errors = abs(row.rate - true), abs(row.predicted - true), row.high - row.low
            found.append([*errors, row.low <= true <= row.high, lowest <= true <= highest])
    return [len(found), *np.mean(found, axis=0).tolist()]


def scale_rows() -> Iterator[list[Any]]:
    for kind in ("proportions", "class"):
        data = planted(kind, 0, 10_000, 100)
        started = time.process_time()
        model = bagstudio.train(data)
        trained = time.process_time()
        explanation = bagstudio.explain(model, data, ["up", "colour"])
        ended = time.process_time()
        yield [kind, f"{trained - started:.1f}", f"{ended - trained:.1f}", found(explanation)]


def _planted() -> None:
    header = ["Labels", "Model", "In folds", "New, unlabelled", "CPU s"]
    print_table(header, planted_rows(), "Planted columns ranked first, with their direction")


def _literacy() -> None:
    header = ["Shares", "Race", "Error per person", "Error per county"]
    print_table(header, literacy_rows(), "Each county's literacy by race")


def _districts() -> None:
    header = [
        "Labels",
        "Subgroups",
        "Error",
        "Without shares",
        "Interval's width",
        "In interval",
    ]
    print_table([*header, "In bounds"], district_rows(), "Rates by subgroup in Adult's districts")


def _scale() -> None:
    header = ["Labels", "Train, CPU s", "Explain, CPU s", "Planted found"]
    print_table(header, scale_rows(), "A million instances of 53 columns")


if __name__ == "__main__":
    run_parts(
        {"planted": _planted, "literacy": _literacy, "districts": _districts, "scale": _scale},
        __doc__,
    )

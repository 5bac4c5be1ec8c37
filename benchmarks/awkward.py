"""Tables of awkward shapes, through the command line: many categories, classes or tiny bags.

python -m benchmarks.awkward [PART]...
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import bagstudio
from benchmarks.datasets import print_table, run_parts
from benchmarks.measure import Work, measure
from benchmarks.scale_files import command

_HEADER = ["Work", "s", "CPU s", "Peak MB", ""]


def witnesses(bags: int, size: int, width: int = 10, categories: int = 0) -> pl.DataFrame:
    """Every other bag has one shifted row. Three more columns may hold random categories."""
    rng, bag = np.random.default_rng(0), np.arange(bags * size) // size
    X = rng.normal(size=(len(bag), width))
    X[size :: 2 * size, :3] += 2
    table = pl.DataFrame(X.round(4)).with_columns(bag=bag, label=np.where(bag % 2, "bad", "good"))
    for column in range(3 if categories else 0):
        codes = pl.Series(rng.integers(categories, size=len(bag))).cast(pl.String)
        table = table.with_columns(("k" + codes).alias(f"code_{column}"))
    return table


def training(classes: int) -> Work:
    """Ten bags of ten rows for each class."""
    rng, bag = np.random.default_rng(0), np.arange(100 * classes) // 10
    X = rng.normal(size=(len(bag), 20)) + 0.7 * rng.normal(size=(classes, 20))[bag % classes]
    names = [f"c{number % classes}" for number in bag]
    data = bagstudio.read(pl.DataFrame(X).with_columns(bag=bag, label=pl.Series(names)))
    return lambda: bagstudio.train(data) and None


def timed(title: str, name: str, *shape: int) -> list[object]:
    with TemporaryDirectory() as folder:
        witnesses(*shape).write_csv(path := Path(folder, "data.csv"))
        words = ["-m", "bagstudio", name, path, "-o", path.with_suffix(".bagmodel")]
        return [title, *measure(command, words).cells()]


def categories() -> None:
    rows = (timed(f"{20 * n:,} rows", "train", n, 20, 5, 3000) for n in (10_000, 20_000))
    print_table(_HEADER, rows, "train, with three columns of 3,000 categories")


def classes() -> None:
    rows = ([f"{count} classes", *measure(training, count).cells()] for count in (20, 200))
    print_table(_HEADER, rows, "bagstudio.train, with ten bags a class")


def tiny() -> None:
    print_table(_HEADER, [timed("100,000 bags of 3", "train", 100_000, 3)], "train")


def comparing() -> None:
    print_table(_HEADER, [timed("10,000 bags of 5", "compare", 10_000, 5)], "compare")


PARTS: dict[str, Callable[[], None]] = {
    "categories": categories,
    "classes": classes,
    "tiny": tiny,
    "compare": comparing,
}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)
